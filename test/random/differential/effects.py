"""Statements that compute nothing: `print`, `assert`, and ops from one token to the next."""

from typing import Any

from .arithmetic import compare, constant
from .builder import Builder
from .elements import I32, Array, require
from .ir import ONE_BLOCK, TOKEN, Op, Tile
from .memory import Memory
from .values import adapt, pick, small


def show(g: Builder) -> None:
    # On a GPU, other blocks' text may come between the pieces of a longer print.
    index_bits = g.between(0, 8 if g.grid == ONE_BLOCK else 4)
    value = adapt(g, pick(g), Tile(g.split(index_bits, g.between(1, 3)) if g.chance(0.7) else (), I32))
    label = g.between(0, 999)

    def meaning(memory: Memory, elements: Array) -> list[Any]:
        memory.printed += (f"{label}: {elements.tolist()}",)
        return []

    g.add(Op(f'print_tko "{label}: %d\\n", $0 : {value.type} -> token', [value], [], meaning))


def assert_true(g: Builder) -> None:
    value = pick(g)
    whole = small(g, adapt(g, value, value.tile.of(I32)))
    holds = compare(g, "less_than", whole, constant(g, whole.tile, 5))

    def meaning(_: Memory, elements: Array) -> list[Any]:
        require(elements, "fails")
        return []

    g.add(Op(f'assert $0, "small" : {holds.type}', [holds], [], meaning))


def pass_token(g: Builder) -> None:
    require(len(g.scope.tokens) > 0, "no buffer has a token")
    buffer = g.one_of(*g.scope.tokens)
    text = g.one_of(
        "gdc_wait_tko token = $0 -> token",
        "gdc_launch_dependents_tko token = $0 -> token",
        "memory_fence_alias_tko $0",
    )
    g.scope.tokens[buffer] = g.pure(text, [g.scope.tokens[buffer]], TOKEN, lambda same: same)
