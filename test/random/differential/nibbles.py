"""Tiles of 4-bit elements. Few ops take them, so they start and end within one statement."""

import numpy as np

from .builder import Builder
from .elements import E2M1, I4, I8, Array, require
from .ir import Tile, Value
from .shapes import reshape

E2M1_VALUES = np.array([sign * size for sign in (1, -1) for size in (0.0, 0.5, 1, 1.5, 2, 3, 4, 6)])


def unpack(g: Builder, packed: Value, tile: Tile) -> Value:
    def meaning(values: Array) -> Array:
        codes = np.stack([values & 15, values >> 4 & 15], -1).reshape(-1)
        return codes if tile.number is I4 else np.asarray(E2M1_VALUES[codes])

    packed, flat = reshape(g, packed, [packed.tile.size]), tile.shaped([tile.size])
    return reshape(g, g.pure(f"unpack $0 : {packed.type} -> {flat}", [packed], flat, meaning), tile.shape)


def pack(g: Builder, value: Value) -> Value:
    def meaning(values: Array) -> Array:
        if value.number is E2M1:
            values = np.searchsorted(E2M1_VALUES[:8], abs(values)) + 8 * np.signbit(values)
        return np.asarray(values[::2] & 15 | values[1::2] << 4)

    require(value.tile.size > 1, "half a byte")
    flat, result = reshape(g, value, [value.tile.size]), Tile((value.tile.size // 2,), I8)
    return g.pure(f"pack $0 : {flat.type} -> {result}", [flat], result, meaning)
