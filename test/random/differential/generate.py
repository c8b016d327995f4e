"""A whole kernel from a seed."""

from contextlib import suppress
from functools import partial
from itertools import count

from .accesses import make_token, store
from .builder import Builder
from .control import loop, statements
from .elements import F32, I32, Undefined
from .interpreter import final_memories
from .ir import Kernel, Value
from .places import place, whole_place
from .rewrite import without_dead_ops


def observe(g: Builder, value: Value, anywhere: bool) -> None:
    buffer = g.buffer(value.number)
    where = place(g, buffer, value.shape, "store") if anywhere else whole_place(g, buffer, value.shape)
    store(g, where, value, make_token(g))


def hints(g: Builder) -> str:
    choices = {"occupancy": (1, 2, 4, 16), "num_worker_warps_per_cta": (1, 2, 4, 8, 16)}
    chosen = [f"{name} = {g.one_of(*values)}" for name, values in choices.items() if g.chance(0.2)]
    return f" optimization_hints=<default = {{{', '.join(chosen)}}}>" if chosen else ""


def draft(g: Builder) -> Kernel:
    for _ in range(g.one_of(0, 1, 1, 2, 3)):
        buffer = g.buffer(g.one_of(*g.numbers, I32, F32))
        g.scope.tokens[buffer] = g.scope.store_tokens[buffer] = make_token(g)
    statements(g, g.between(0, 3))
    if g.favours_views or g.chance(0.4):
        any(g.attempt(loop) for _ in range(3))
    statements(g, g.between(0, 3))
    for value in list(g.scope.tiles):
        if value in g.scope.used and g.chance(0.85):
            continue
        if g.chance(0.5) or not g.attempt(partial(observe, value=value, anywhere=True)):
            observe(g, value, anywhere=False)
    return Kernel(without_dead_ops(g.scope.ops), hints(g), g.grid)


def generate(seed: int) -> Kernel:
    for attempt in count():
        with suppress(Undefined):
            kernel = draft(Builder(seed * 100 + attempt))
            final_memories(kernel, weakens_promises=True)
            if kernel.parameters:
                return kernel
    raise AssertionError
