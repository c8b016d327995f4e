"""Writes one TOSA op, in generic form, as a function of its own."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Operand:
    type: str
    definition: str = ""
    """The op that makes it. Without one it is an argument of the function."""


@dataclass(frozen=True)
class Case:
    op: str
    label: str
    text: str
    """Top-level ops on one line, in which `$` stands for a name that no other case has."""


def tensor(shape: str, element: str) -> str:
    return f"tensor<{shape}x{element}>" if shape else f"tensor<{element}>"


def argument(shape: str, element: str) -> Operand:
    return Operand(tensor(shape, element))


def constant(shape: str, element: str, value: object = None) -> Operand:
    kind = tensor(shape, element)
    if element.startswith("!"):
        values = "dense_resource<blob>"
    else:
        values = f"dense<{value if value is not None else '0.0' if 'f' in element else 0}>"
    return Operand(kind, f'"tosa.const"() <{{values = {values} : {kind}}}> : () -> {kind}')


def shape(*extents: int) -> Operand:
    kind = f"!tosa.shape<{len(extents)}>"
    values = f"dense<{list(extents) or ''}> : tensor<{len(extents)}xindex>"
    return Operand(kind, f'"tosa.const_shape"() <{{values = {values}}}> : () -> {kind}')


def array(*values: int) -> str:
    return f"array<i64: {', '.join(map(str, values))}>"


def case(
    op: str, label: str, operands: Sequence[Operand], results: Sequence[str], properties: str = "", regions: str = ""
) -> Case:
    named = [(f"%v{index}", operand) for index, operand in enumerate(operands)]
    arguments = ", ".join(f"{name}: {operand.type}" for name, operand in named if not operand.definition)
    definitions = "".join(f"{name} = {operand.definition} " for name, operand in named if operand.definition)
    call = (f"%r:{len(results)} = " if results else "") + f'"tosa.{op}"({", ".join(name for name, _ in named)})'
    call += (f" <{{{properties}}}>" if properties else "") + (f" ({regions})" if regions else "")
    signature = f"({', '.join(operand.type for operand in operands)}) -> ({', '.join(results)})"
    return Case(op, label, f"func.func @f$({arguments}) {{ {definitions}{call} : {signature} return }}")
