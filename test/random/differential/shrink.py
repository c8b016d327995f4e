"""Makes a failing kernel small."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from .accesses import load, make_token
from .arithmetic import constant
from .builder import Builder
from .elements import Undefined
from .generate import observe
from .ir import ONE_BLOCK, TOKEN, Kernel, Op, Region, Tile, Value, walk
from .places import whole_place
from .rewrite import rewritten, without_dead_ops

# The ops to put in an op's place, and the values to use in place of others.
Edit = tuple[list[Op], dict[Value, Value]]


def size(kernel: Kernel) -> int:
    extras = bool(kernel.hints) + (kernel.grid != ONE_BLOCK)
    return sum(2 + len(op.operands) + 10 * len(op.regions) for op in walk(kernel.ops)) + extras


class Shrinker:
    def __init__(self, kernel: Kernel, fails: Callable[[Kernel], bool], seconds: float) -> None:
        self.best, self.fails, self.deadline = kernel, fails, time.monotonic() + seconds
        self.g = Builder(0)
        self.g.buffer_count = 10_000

    def accepts(self, kernel: Kernel) -> bool:
        kernel = replace(kernel, ops=without_dead_ops(kernel.ops))
        with suppress(Undefined):
            if time.monotonic() < self.deadline and size(kernel) < size(self.best) and self.fails(kernel):
                self.best = kernel
                return True
        return False

    def built(self) -> list[Op]:
        ops, self.g.scope.ops = self.g.scope.ops, []
        return ops

    def drop_stores(self) -> None:
        """Many at a time, since most have nothing to do with the failure."""
        count = len(self.stores())
        while count := count // 2:
            for start in reversed(range(0, len(self.stores()), count)):
                dropped = self.stores()[start : start + count]
                tokens: dict[Value, Value] = {}
                for op in dropped:
                    tokens[op.results[0]] = tokens.get(op.operands[-1], op.operands[-1])
                edits: dict[Op, list[Op]] = {op: [] for op in dropped}
                self.accepts(replace(self.best, ops=rewritten(self.best.ops, edits.get, tokens)))

    def stores(self) -> list[Op]:
        return [op for op in walk(self.best.ops) if op.writes and len(op.results) == 1]

    def cut_short(self) -> None:
        """Stores an early value, and drops all that follows it."""
        for position, op in enumerate(self.best.ops):
            for value in op.results if op.regions or op.text.startswith(("load", "mma", "reduce", "scan")) else []:
                if isinstance(value.type, Tile) and not value.type.is_pointer:
                    self.g.interpreter.values[value] = np.zeros(value.shape)
                    observe(self.g, value, anywhere=False)
                    if self.accepts(replace(self.best, ops=self.best.ops[: position + 1] + self.built())):
                        return

    def stand_ins(self, op: Op, value: Value) -> Iterator[Edit]:
        for operand in op.operands:
            if operand.type == value.type:
                yield [op], {value: operand}
        if value.type == TOKEN or not isinstance(value.type, Tile) or not op.operands:
            return
        if value.type.is_pointer or value.number.bits == 4:
            return
        for choice in (1, 0) if value.number.precision != 1 else (1,):
            new = constant(self.g, value.type, choice)
            yield [*self.built(), op], {value: new}
        if value.type.size > 1 and value.number.precision != 1:
            new = load(self.g, whole_place(self.g, self.g.buffer(value.number), value.shape), make_token(self.g))[0]
            yield [*self.built(), op], {value: new}

    def edits(self, op: Op) -> Iterator[Edit]:
        if op.writes:
            tokens = {op.results[-1]: op.operands[-1]}
            if len(op.results) == 1:
                yield [], tokens
            else:
                yield [], tokens | {op.results[0]: op.operands[-2]}
            if op.text.startswith("store"):
                value = op.operands[-2]
                self.g.interpreter.values[value] = np.zeros(value.shape)
                observe(self.g, value, anywhere=False)
                yield self.built(), tokens
        elif op.text == "if":
            yield from branch_edits(op)
        elif op.regions:
            yield from loop_edits(op)
        elif op.meaning and not op.results:
            yield [], {}
        else:
            for value in op.results:
                yield from self.stand_ins(op, value)

    def simplify(self) -> None:
        position = len(list(walk(self.best.ops)))
        while position > 0 and time.monotonic() < self.deadline:
            position -= 1
            ops = list(walk(self.best.ops))
            for new, values in self.edits(ops[position]):
                edited = rewritten(self.best.ops, {ops[position]: new}.get, values)
                if self.accepts(replace(self.best, ops=edited)):
                    position = max(position + 1 - (len(ops) - len(list(walk(self.best.ops)))), position // 2)
                    position = min(position, len(list(walk(self.best.ops))))
                    break


def branch_edits(op: Op) -> Iterator[Edit]:
    if not op.results:
        yield [], {}
    for region in op.regions:
        if region.ops[-1].text == "yield":
            yield region.ops[:-1], dict(zip(op.results, region.ops[-1].operands))
    for position in range(len(op.results)):
        yield from without_result(op, position)


def own_exits(op: Op) -> list[Op]:
    def inside(ops: list[Op]) -> Iterator[Op]:
        for inner in ops:
            if inner.text in ("break", "continue"):
                yield inner
            elif inner.text == "if":
                for region in inner.regions:
                    yield from inside(region.ops)

    if op.text == "if":
        return [region.ops[-1] for region in op.regions if region.ops[-1].text == "yield"]
    return list(inside(op.regions[0].ops))


def without(values: list[Value], position: int) -> list[Value]:
    return values[:position] + values[position + 1 :]


def without_result(op: Op, position: int) -> Iterator[Edit]:
    """A loop's result becomes its initial value. A branch's must be unused, or the interpreter refuses."""
    exits = {each: [replace(each, operands=without(each.operands, position))] for each in own_exits(op)}
    back = position - len(op.results)
    regions, operands, values = [], op.operands, {}
    for region in op.regions:
        parameters = region.parameters
        if op.text != "if":
            values = {parameters[back]: operands[back], op.results[position]: operands[back]}
            parameters, operands = without(parameters, len(parameters) + back), without(operands, len(operands) + back)
        regions.append(Region(parameters, rewritten(region.ops, exits.get, {})))
    if len(op.results) > 1 or op.text != "loop":
        yield [replace(op, operands=operands, results=without(op.results, position), regions=regions)], values


def loop_edits(op: Op) -> Iterator[Edit]:
    body, initial = op.regions[0], op.operands[len(op.operands) - len(op.results) :]
    yield [], dict(zip(op.results, initial))
    if len(own_exits(op)) == 1:
        arguments = dict(zip(body.parameters, [op.operands[0], *initial]))
        yield body.ops[:-1], arguments | dict(zip(op.results, body.ops[-1].operands))
    for position in range(len(op.results)):
        yield from without_result(op, position)


def is_closed(kernel: Kernel) -> bool:
    defined = {value for op in walk(kernel.ops) for value in op.results}
    defined |= {value for op in walk(kernel.ops) for region in op.regions for value in region.parameters}
    return all(value in defined or value.argument is not None for op in walk(kernel.ops) for value in op.operands)


def shrink(kernel: Kernel, fails: Callable[[Kernel], bool], seconds: float) -> Kernel:
    shrinker = Shrinker(kernel, lambda smaller: is_closed(smaller) and fails(smaller), seconds)
    shrinker.accepts(replace(kernel, hints=""))
    shrinker.accepts(replace(shrinker.best, grid=ONE_BLOCK))
    shrinker.drop_stores()
    shrinker.cut_short()
    before = None
    while shrinker.best is not before:
        before = shrinker.best
        shrinker.simplify()
    return shrinker.best
