"""`assume` ops that are true, and as strong as they can be."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .builder import Builder
from .elements import Array
from .ir import Promise, Tile, Value

Option = tuple[str, Callable[[Array], Any]]
DIVISORS = (128, 32, 16, 8, 4, 2, 1)


def divisible(divisor: int) -> Option:
    return f"div_by<{divisor}>", lambda values: values % divisor == 0


def counting(tile: Tile, divisor: int, every: int, axis: int) -> Option:
    def holds(values: Array) -> bool:
        runs = np.moveaxis(values, axis, -1).reshape(-1, every)
        steps = np.arange(every) * (tile.number.bytes if tile.is_pointer else 1)
        return bool((runs[:, 0] % divisor == 0).all() and (runs == runs[:, :1] + steps).all())

    return f"div_by<{divisor}, every {every} along {axis}>", holds


def repeating(tile: Tile, length: int, axis: int) -> Option:
    lengths = [length if each == axis else 1 for each in range(len(tile.shape))]

    def holds(values: Array) -> Any:
        runs = np.moveaxis(values, axis, -1).reshape(-1, length)
        return runs == runs[:, :1]

    return f"same_elements<{lengths}>", holds


def bounded(low: int, high: int | None) -> Option:
    text = f"bounded<{low}, {'?' if high is None else high}>"
    return text, lambda values: (values >= low) & (high is None or values <= high)


def assume(g: Builder, value: Value) -> Value:
    tile, options = (
        value.tile,
        [divisible(divisor) for divisor in DIVISORS[3 if g.spoils(0.2) else g.one_of(0, 2, 2) : -1]],
    )
    if tile.shape and g.chance(0.8):
        axes = g.random.sample(range(len(tile.shape)), len(tile.shape))
        runs = [(length, axis) for length in (64, 16, 8, 4, 2) for axis in axes if length <= tile.shape[axis]]
        counts = [counting(tile, divisor, *run) for run in runs for divisor in DIVISORS[2:]]
        repeats = [repeating(tile, *run) for run in runs]
        options = g.one_of(counts + repeats, repeats + counts) + options
    elif not tile.is_pointer and tile.number.bits >= 32 and g.chance(0.3):
        low, high = (min(max(int(end(g.peek(value))), -(2**30)), 2**30) for end in (np.min, np.max))
        options = [bounded(low, high), bounded(0, None)][g.between(0, 1) :]
    return g.pure(f"assume $?, $0 : {tile}", [value], tile, lambda same: same, Promise(options, "div_by<1>"))
