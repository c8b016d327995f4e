"""Ops that rearrange tiles, and their meanings."""

from collections.abc import Sequence

import numpy as np

from .builder import Builder
from .elements import Array, require
from .ir import Shape, Value, types


def reshape(g: Builder, value: Value, shape: Sequence[int]) -> Value:
    result = value.tile.shaped(shape)
    if result == value.type:
        return value
    return g.pure(f"reshape $0 : {value.type} -> {result}", [value], result, lambda tile: tile.reshape(shape))


def broadcast(g: Builder, value: Value, shape: Sequence[int]) -> Value:
    value = reshape(g, value, value.shape or [1] * len(shape))
    result = value.tile.shaped(shape)
    if result == value.type:
        return value
    return g.pure(f"broadcast $0 : {value.type} -> {result}", [value], result, lambda tile: tile)


def along(g: Builder, vector: Value, axis: int, rank: int) -> Value:
    return reshape(g, vector, [vector.tile.size if each == axis else 1 for each in range(rank)])


def permute(g: Builder, value: Value, axes: list[int]) -> Value:
    if len(axes) < 2:
        return value
    result = value.tile.shaped([value.shape[axis] for axis in axes])
    return g.pure(f"permute $0 {axes} : {value.type} -> {result}", [value], result, lambda tile: tile.transpose(axes))


def cat(g: Builder, lhs: Value, rhs: Value, axis: int) -> Value:
    result = lhs.tile.shaped([extent * (2 if each == axis else 1) for each, extent in enumerate(lhs.shape)])
    text = f"cat $0, $1 dim = {axis} : {types([lhs, rhs])} -> {result}"
    return g.pure(text, [lhs, rhs], result, lambda *halves: np.concatenate(halves, axis))


def placeholders(first: int, count: int) -> str:
    return ", ".join(f"${first + position}" for position in range(count))


def slices(whole: Shape, part: Shape, indices: Sequence[Array]) -> tuple[slice, ...]:
    require([0 <= index < outer // inner for outer, inner, index in zip(whole, part, indices)], "no such slice")
    return tuple(slice(index * extent, (index + 1) * extent) for index, extent in zip(indices, part))


def extract(g: Builder, value: Value, shape: Shape, indices: list[Value]) -> Value:
    result = value.tile.shaped(shape)
    text = f"extract $0[{placeholders(1, len(shape))}] : {value.type} -> {result}"
    return g.pure(text, [value, *indices], result, lambda tile, *at: tile[slices(value.shape, shape, at)])


def insert(g: Builder, part: Value, whole: Value, indices: list[Value]) -> Value:
    def meaning(new: Array, old: Array, *at: Array) -> Array:
        result = old.copy()
        result[slices(whole.shape, part.shape, at)] = new
        return result

    text = f"insert $0, $1[{placeholders(2, len(indices))}] : {types([part, whole])}"
    return g.pure(text, [part, whole, *indices], whole.type, meaning)
