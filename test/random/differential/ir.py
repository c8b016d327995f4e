"""Kernels as trees of ops, each with its text and its meaning."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

from .elements import Number

Shape = tuple[int, ...]
ONE_BLOCK = (1, 1, 1)


@dataclass(frozen=True)
class Tile:
    shape: Shape
    number: Number
    is_pointer: bool = False

    def __str__(self) -> str:
        element = f"ptr<{self.number}>" if self.is_pointer else self.number
        return f"tile<{''.join(f'{extent}x' for extent in self.shape)}{element}>"

    @property
    def size(self) -> int:
        return prod(self.shape)

    def shaped(self, shape: Sequence[int]) -> "Tile":
        return Tile(tuple(shape), self.number, self.is_pointer)

    def of(self, number: Number) -> "Tile":
        return Tile(self.shape, number)


# Tokens and views are known by their text.
Type = Tile | str
TOKEN = "token"


@dataclass(frozen=True)
class Buffer:
    """An array without end, whose elements are drawn from `choices`, or from all of the type's values."""

    identity: int
    number: Number
    choices: Sequence[float] | None


@dataclass(eq=False)
class Value:
    type: Type
    # What a parameter of the kernel is given.
    argument: Buffer | int | None = None

    @property
    def tile(self) -> Tile:
        assert isinstance(self.type, Tile)
        return self.type

    @property
    def shape(self) -> Shape:
        return self.tile.shape

    @property
    def number(self) -> Number:
        return self.tile.number


@dataclass
class Promise:
    """Texts that an op may state, each with a test of its operands. The generator drops those that prove false."""

    options: list[tuple[str, Callable[..., Any]]]
    otherwise: str = ""

    def __str__(self) -> str:
        return self.options[0][0] if self.options else self.otherwise


@dataclass(eq=False)
class Region:
    parameters: list[Value]
    ops: list["Op"] = field(default_factory=list)


@dataclass(eq=False)
class Op:
    """In `text`, `$0` is an operand, `$r0` a result and `$?` the promise. Control flow has only its name there."""

    text: str
    operands: list[Value]
    results: list[Value]
    # Takes the memory and the operands, and gives the results.
    meaning: Callable[..., Sequence[Any]] | None = None
    promise: Promise | None = None
    regions: list[Region] = field(default_factory=list)
    writes: bool = False
    # What the op needs in the module.
    declaration: str = ""


@dataclass
class Kernel:
    """With several blocks, a pitch follows each pointer parameter, and each block moves on by it before `ops` run."""

    ops: list[Op]
    hints: str
    grid: Shape = ONE_BLOCK

    @property
    def parameters(self) -> list[Value]:
        operands = (value for op in walk(self.ops) for value in op.operands)
        return list(dict.fromkeys(value for value in operands if value.argument is not None))

    def __str__(self) -> str:
        printer = Printer()
        signature, prologue = [], [] if self.grid == ONE_BLOCK else list(BLOCK_NUMBER)
        for value in self.parameters:
            name = printer.name(value)
            if prologue and value.tile.is_pointer:
                signature += [f"{name}_all: {value.type}", f"{name}_pitch: tile<i32>"]
                prologue += [
                    f"{name}_start = muli %block, {name}_pitch : tile<i32>",
                    f"{name} = offset {name}_all, {name}_start : {value.type}, tile<i32> -> {value.type}",
                ]
            else:
                signature.append(f"{name}: {value.type}")
        body = [*(f"  {line}" for line in prologue), *printer.block(self.ops)]
        declarations = [op.declaration for op in walk(self.ops) if op.declaration]
        module = [*declarations, f"entry @kernel({', '.join(signature)}){self.hints} {{", *body, "}"]
        return "\n".join(["cuda_tile.module @random {", *(f"  {line}" for line in module), "}", ""])


BLOCK_NUMBER = (
    "%x, %y, %z = get_tile_block_id : tile<i32>",
    "%xs, %ys, %zs = get_num_tile_blocks : tile<i32>",
    "%plane = muli %x, %ys : tile<i32>",
    "%row = addi %plane, %y : tile<i32>",
    "%first = muli %row, %zs : tile<i32>",
    "%block = addi %first, %z : tile<i32>",
)


def walk(ops: Sequence[Op]) -> Iterator[Op]:
    for op in ops:
        yield op
        for region in op.regions:
            yield from walk(region.ops)


def types(values: Sequence[Value]) -> str:
    return ", ".join(str(value.type) for value in values)


class Printer:
    def __init__(self) -> None:
        self.numbers: dict[Value, int] = {}

    def name(self, value: Value) -> str:
        return f"%v{self.numbers.setdefault(value, len(self.numbers))}"

    def names(self, values: Sequence[Value]) -> str:
        return ", ".join(map(self.name, values))

    def block(self, ops: Sequence[Op]) -> list[str]:
        return [f"  {line}" for op in ops for line in self.op(op)]

    def op(self, op: Op) -> list[str]:
        results = f"{self.names(op.results)} = " if op.results and "$r" not in op.text else ""
        if op.regions:
            bodies = [self.block(region.ops) for region in op.regions]
            rest = [line for body in bodies[1:] for line in ["} else {", *body]]
            return [f"{results}{self.header(op)} {{", *bodies[0], *rest, "}"]
        if op.meaning is None:
            return [f"{op.text} {self.names(op.operands)} : {types(op.operands)}" if op.operands else op.text]
        text = op.text.replace("$?", str(op.promise))
        text = re.sub(r"\$(r?)(\d+)", lambda at: self.name((op.results if at[1] else op.operands)[int(at[2])]), text)
        return (results + text).split("\n")

    def header(self, op: Op) -> str:
        if op.text == "if":
            return f"if {self.name(op.operands[0])}" + (f" -> ({types(op.results)})" if op.results else "")
        parameters = op.regions[0].parameters
        pairs = list(zip(reversed(parameters), reversed(op.operands[0 if op.text == "loop" else 3 :])))
        carried = ", ".join(f"{self.name(inner)} = {self.name(outer)}" for inner, outer in reversed(pairs))
        if op.text == "loop":
            return f"loop iter_values({carried}) : {types(op.operands)} -> {types(op.results)}"
        first, end, step = map(self.name, op.operands[:3])
        counting = f"{op.text} {self.name(parameters[0])} in ({first} to {end}, step {step}) : {parameters[0].type}"
        return counting + (f" iter_values({carried}) -> ({types(op.results)})" if pairs else "")
