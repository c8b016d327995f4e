"""Finds a value of a wanted type: an earlier one, rearranged and converted, or one from memory."""

from math import prod

import numpy as np

from . import accesses
from .accesses import Place, Pointers, join_tokens, make_token
from .arithmetic import cast, constant, iota, signed_binary
from .builder import SMALL, Builder
from .collectives import aggregate
from .elements import I1, I32, I64, Number
from .ir import Shape, Tile, Value
from .places import index, place, whole_place
from .shapes import broadcast, cat, extract, permute, reshape


def load_from(g: Builder, buffer: Value, where: Place) -> Value:
    padding = None
    if isinstance(where, Pointers) and where.mask and g.chance(0.85):
        tile = where.pointers.tile.of(buffer.number)
        padding = obtain(g, tile) if g.chance(0.1) else constant(g, tile, g.one_of(0, 0, 0, 1))
    if buffer not in g.scope.tokens:
        return accesses.load(g, where, make_token(g), padding)[0]
    # Loads wait only for stores, so that several can run side by side.
    waits_for_all = g.scope.may_write and g.chance(0.5)
    value, done = accesses.load(g, where, (g.scope.tokens if waits_for_all else g.scope.store_tokens)[buffer], padding)
    g.scope.tokens[buffer] = done if waits_for_all else join_tokens(g, [g.scope.tokens[buffer], done])
    return value


def source(g: Builder, number: Number) -> Value:
    written = [buffer for buffer in g.scope.tokens if buffer.number is number]
    return g.one_of(*written) if written and g.chance(0.6) else g.buffer(number)


def fresh(g: Builder, tile: Tile) -> Value:
    is_short = tile.size <= 256
    kind = g.weighted({"load": 12, "table": is_short, "global": is_short / 2, "splat": 0.5, "iota": 0.5})
    if kind == "global":
        return accesses.load(g, whole_place(g, accesses.global_table(g, tile), tile.shape), make_token(g))[0]
    if kind == "load":
        buffer = source(g, tile.number)
        return load_from(g, buffer, place(g, buffer, tile.shape, "load"))
    if kind == "iota":
        return convert(g, reshape(g, iota(g, tile.size), tile.shape), tile.number)
    table = np.reshape(g.random.choices(SMALL, k=tile.size), tile.shape)
    return constant(g, tile, table if kind == "table" else g.one_of(*SMALL))


def pick(g: Builder) -> Value:
    """Favours values that nothing uses yet, and recent ones."""
    tiles = g.scope.tiles
    if not tiles:
        return fresh(g, Tile(g.shape(), g.one_of(*g.numbers)))
    unused = [value for value in tiles if value not in g.scope.used]
    return unused[-1] if unused and g.chance(0.6) else g.one_of(*tiles, *tiles[-3:])


def obtain(g: Builder, tile: Tile, reuse: float = 0.6) -> Value:
    if not g.scope.tiles or not g.chance(reuse):
        return fresh(g, tile)
    alike = [value for value in g.scope.tiles if value.shape == tile.shape]
    return adapt(g, g.one_of(*alike) if alike and g.chance(0.5) else pick(g), tile)


def adapt(g: Builder, value: Value, tile: Tile) -> Value:
    if g.chance(0.5):
        return convert(g, resize(g, value, tile.shape), tile.number)
    return resize(g, convert(g, value, tile.number), tile.shape)


def small(g: Builder, value: Value) -> Value:
    """Whole numbers from -4 to 4 that depend on the value, in its type."""
    seen = g.peek(value)
    if value.number is I1 or (np.isin(seen, range(-4, 5)).all() and not (g.scope.counters and g.chance(0.3))):
        return value
    wide = cast(g, value, I32 if abs(seen).max() < 2**24 or not value.number.is_float else I64)
    return cast(g, signed_binary(g, "remi", "signed", wide, constant(g, wide.tile, 5)), value.number)


def convert(g: Builder, value: Value, number: Number) -> Value:
    if value.number is number:
        return value
    if not value.number.is_float and not number.is_float:
        return cast(g, value, number, g.one_of("signed", "unsigned"))
    is_risky = number.bits <= 16 or not value.number.is_float or abs(g.peek(value)).max() > 2**20
    return cast(g, small(g, value) if is_risky else value, number)


def part_of(g: Builder, shape: Shape, size: int) -> Shape:
    """A shape of `size` elements that fits in `shape`."""
    part = list(shape)
    while prod(part) > size:
        axis = g.one_of(*(axis for axis, extent in enumerate(part) if extent > 1))
        part[axis] //= min(part[axis], prod(part) // size)
    return tuple(part)


def slice_indices(g: Builder, whole: Shape, part: Shape) -> list[Value]:
    counts = [outer // inner for outer, inner in zip(whole, part)]
    if g.chance(0.5):
        return [constant(g, Tile((), I32), g.between(0, count - 1)) for count in counts]
    return [index(g, count - 1).value for count in counts]


def resize(g: Builder, value: Value, shape: Shape) -> Value:
    size, rank = prod(shape), len(value.shape)
    if value.tile.size > size:
        part = part_of(g, value.shape, size)
        if g.chance(0.5):
            value = extract(g, value, part, slice_indices(g, value.shape, part))
        else:
            inner = g.power_of_two(size)
            number = value.number
            summed = reshape(g, small(g, value), [size // inner, value.tile.size // size, inner])
            value = convert(g, aggregate(g, "reduce", summed, 1)[0], number)
    elif value.tile.size * 2 == size and rank and g.chance(0.4):
        value = cat(g, value, obtain(g, value.tile, 0.3), g.between(0, rank - 1))
    elif value.tile.size < size:
        part = part_of(g, shape, value.tile.size)
        if all(inner in (1, outer) for inner, outer in zip(part, shape)):
            return broadcast(g, reshape(g, value, part), shape)
        inner = g.power_of_two(value.tile.size)
        value = reshape(g, value, [value.tile.size // inner, 1, inner])
        value = broadcast(g, value, [value.shape[0], size // value.tile.size, inner])
    elif value.shape != shape and g.chance(0.6):
        value = permute(g, value, g.random.sample(range(rank), rank))
    return reshape(g, value, shape)
