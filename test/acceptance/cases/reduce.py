"""Reductions along every kind of axis."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import f64, normal, poisoned


@ct.kernel
def row_and_column_statistics(x, row_sums, column_maxima, totals):
    block = ct.bid(0)
    tile = ct.load(x, (block, 0), (32, 128), padding_mode=ct.PaddingMode.ZERO)
    ct.store(row_sums, (block,), ct.sum(tile, 1))
    ct.store(totals, (block,), ct.sum(tile))
    tile = ct.load(x, (block, 0), (32, 128), padding_mode=ct.PaddingMode.NEG_INF)
    ct.store(column_maxima, (block, 0), ct.max(tile, 0, keepdims=True))


@case("core")
def sums_and_maxima_ragged(rng):
    x = normal(rng, (75, 100), mean=-3)
    parts = np.split(f64(x), [32, 64])
    want = {1: f64(x).sum(1), 2: np.stack([p.max(0) for p in parts]), 3: np.array([p.sum() for p in parts])}
    return Launch(row_and_column_statistics, (3,), (x, poisoned(75), poisoned((3, 100)), poisoned(3)), want, 1e-5)


@ct.kernel
def find_extremes(x, row_argmax, column_argmin):
    tile = ct.load(x, (ct.bid(0), 0), (16, 256))
    ct.store(row_argmax, (ct.bid(0),), ct.argmax(tile, 1))
    ct.store(column_argmin, (ct.bid(0), 0), ct.argmin(tile, 0, keepdims=True))


@case("core")
def argmax_and_argmin_with_ties(rng):
    x = rng.integers(-40, 40, (32, 256)).astype(np.float32)
    want = {1: x.argmax(1), 2: x.reshape(2, 16, 256).argmin(1)}
    return Launch(find_extremes, (2,), (x, poisoned(32, np.int32), poisoned((2, 256), np.int32)), want)


@ct.kernel
def reduce_each_axis(x, middle, outer, inner):
    tile = ct.load(x, (0, 0, 0), (8, 16, 4))
    ct.store(middle, (0, 0), ct.sum(tile, 1))
    ct.store(outer, (0,), ct.min(tile, (0, 2)))
    ct.store(inner, (0, 0), ct.prod(tile % 1000 + 1, 2))


@case("core")
def integer_reductions_rank_3(rng):
    x = rng.integers(-(2**50), 2**50, (8, 16, 4), np.int64)
    want = {1: x.sum(1), 2: x.min((0, 2)), 3: (x % 1000 + 1).prod(2)}
    return Launch(reduce_each_axis, (1,), (x, *(poisoned(w.shape, np.int64) for w in want.values())), want)


def merge_two_best(best_a, second_a, bits_a, best_b, second_b, bits_b):
    second = ct.maximum(ct.minimum(best_a, best_b), ct.maximum(second_a, second_b))
    return ct.maximum(best_a, best_b), second, bits_a ^ bits_b


@ct.kernel
def two_best_and_checksum(x, margins, checksums):
    tile = ct.load(x, (ct.bid(0), 0), (4, 512))
    operands = (tile, ct.full((4, 512), -1e30, ct.float32), ct.bitcast(tile, ct.int32).astype(ct.uint8))
    best, second, bits = ct.reduce(operands, 1, merge_two_best, (-1e30, -1e30, 0))
    ct.store(margins, (ct.bid(0),), best - second)
    ct.store(checksums, (ct.bid(0),), bits)


@case("wide")
def custom_reduction_with_three_results(rng):
    x = normal(rng, (8, 512))
    ranked = np.sort(f64(x))
    want = {1: ranked[:, -1] - ranked[:, -2], 2: np.bitwise_xor.reduce(x.view(np.uint32) & 0xFF, 1)}
    return Launch(two_best_and_checksum, (2,), (x, poisoned(8), poisoned(8, np.uint8)), want, 1e-7)


@ct.kernel
def extremes_among_nans(x, values, positions):
    tile = ct.load(x, (0, 0), (8, 64))
    for row, propagate in ct.static_iter(enumerate((False, True))):
        ct.store(values, (row, 0), ct.max(tile, 1, propagate_nan=propagate)[None, :])
        ct.store(positions, (row, 0), ct.argmin(tile, 1, propagate_nan=propagate)[None, :])


@case("wide")
def reductions_over_nan(rng):
    x = normal(rng, (8, 64), np.float16)
    x[:5][rng.random((5, 64)) < 0.1] = np.nan
    x[0, 0], x[1, 63], x[2, 7], x[6, 9] = np.nan, np.nan, np.inf, -np.inf
    want = {1: np.stack([np.nanmax(x, 1), x.max(1)]), 2: np.stack([np.nanargmin(x, 1), x.argmin(1)])}
    return Launch(extremes_among_nans, (1,), (x, np.full((2, 8), 91, np.float16), poisoned((2, 8), np.int32)), want)
