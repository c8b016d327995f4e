"""Reductions that choose an element, among ties and NaNs."""

import cuda.tile as ct
import numpy as np

from case import Launch, case


@ct.kernel
def extremes(x, out, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int]):
    tile = ct.load(x, (0, 0), (ROWS, COLUMNS))
    ct.store(out, (0, 0), ct.argmax(tile, 1)[None, :])
    ct.store(out, (1, 0), ct.argmin(tile, 1)[None, :])
    ct.store(out, (2, 0), ct.argmax(tile.transpose(), 0, propagate_nan=True)[None, :])


def launch(rng, shape, dtype):
    x = np.clip(np.rint(rng.standard_normal(shape)), -2, 2).astype(dtype)
    x[::2][rng.random(x[::2].shape) < 0.01] = np.nan
    want = np.array([np.nanargmax(x, 1), np.nanargmin(x, 1), x.argmax(1)], np.int32)
    return Launch(extremes, (1,), (x, np.full_like(want, -1), *shape), {1: want})


@case()
def first_extremes_of_long_rows(rng):
    return launch(rng, (4, 4096), np.float32)


@case()
def first_extremes_of_short_rows(rng):
    return launch(rng, (64, 128), np.float16)
