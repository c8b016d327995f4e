"""Atomic updates. No expectation depends on the order in which blocks or lanes arrive."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import any_integers, f64, normal, poisoned


@ct.kernel
def histogram(samples, weights, counts, totals):
    positions = 256 * ct.bid(0) + ct.arange(256, dtype=ct.int32)
    bins = ct.gather(samples, positions, padding_value=-1)
    ct.atomic_add(counts, bins, 1, memory_order=ct.MemoryOrder.RELAXED)
    ct.atomic_add(totals, bins, ct.gather(weights, positions))


@case("core")
def weighted_histogram(rng):
    samples, weights = rng.integers(-2, 40, 900, np.int32), normal(rng, 900)
    counts, totals = rng.integers(0, 9, 37, np.int32), normal(rng, 37)
    hits = samples == np.arange(37)[:, None]
    want = {2: counts + hits.sum(1), 3: totals + hits @ f64(weights)}
    return Launch(histogram, (4,), (samples, weights, counts, totals), want, 1e-5, 2e-5)


@ct.kernel
def count_once(x, total, calls):
    """A scalar or small atomic happens once per block, however many threads hold its operand."""
    ct.atomic_add(total, 0, ct.sum(ct.load(x, (ct.bid(0),), (1024,))))
    ct.atomic_add(calls, ct.arange(4, dtype=ct.int32), ct.bid(0) + 1)


@case("core")
def scalar_atomic_after_a_reduction(rng):
    x = rng.integers(-(2**40), 2**40, 3072, np.int64)
    want = {1: x.sum(keepdims=True) + 5, 2: np.full(4, 6)}
    return Launch(count_once, (3,), (x, np.full(1, 5, np.int64), np.zeros(4, np.int32)), want)


@ct.kernel
def every_update(operands, cells, previous):
    block = ct.bid(0)
    lanes = 64 * block + ct.arange(64, dtype=ct.int32)
    v = ct.load(operands, (block,), (64,))
    old = (
        ct.atomic_add(cells, (0, lanes), v),
        ct.atomic_min(cells, (1, lanes), v),
        ct.atomic_max(cells, (2, lanes), v, memory_scope=ct.MemoryScope.SYS),
        ct.atomic_and(cells, (3, lanes), v, memory_scope=ct.MemoryScope.BLOCK),
        ct.atomic_or(cells, (4, lanes), v, memory_order=ct.MemoryOrder.ACQUIRE),
        ct.atomic_xor(cells, (5, lanes), v, memory_order=ct.MemoryOrder.RELEASE),
        ct.atomic_xchg(cells, (6, lanes), v),
        ct.atomic_cas(cells, (7, lanes), v, ~v),
    )
    for row, value in ct.static_iter(enumerate(old)):
        ct.store(previous, (row, block), value[None, :])


def every_update_launch(rng, dtype):
    v, c = any_integers(rng, 128, dtype), any_integers(rng, (8, 128), dtype)
    c[7, ::3] = v[::3]
    after = [c[0] + v, np.minimum(c[1], v), np.maximum(c[2], v), c[3] & v, c[4] | v, c[5] ^ v, v]
    after.append(np.where(c[7] == v, ~v, c[7]))
    return Launch(every_update, (2,), (v, c, poisoned(c.shape, dtype)), {1: np.stack(after), 2: c})


@case("wide")
def atomic_results_i32(rng):
    return every_update_launch(rng, np.int32)


@case("wide")
def atomic_results_u64(rng):
    return every_update_launch(rng, np.uint64)


@ct.kernel
def merge_tiles(x, sums, peaks):
    tile = ct.load(x, (ct.bid(0), 0), (16, 32), padding_mode=ct.PaddingMode.ZERO)
    sums.tiled_view((16, 32)).atomic_store_add((0, 0), tile)
    peaks.tiled_view((16, 32)).atomic_store_max((0, 0), tile.astype(ct.int32))


@case("wide")
def atomic_stores_through_a_view(rng):
    """Small whole numbers make the f16 sums exact in any order."""
    x = rng.integers(-50, 50, (64, 24)).astype(np.float16)
    tiles = f64(x).reshape(4, 16, 24)[:, :13]
    args = (x, np.ones((13, 24), np.float16), np.full((13, 24), -99, np.int32))
    return Launch(merge_tiles, (4,), args, {1: tiles.sum(0) + 1, 2: tiles.max(0)})


@ct.kernel
def split_k_under_a_lock(a, b, c, locks):
    column, share = ct.bid(0), ct.bid(1)
    acc = ct.zeros((64, 32), ct.float32)
    for k in range(share, ct.num_tiles(a, 1, (64, 32)), ct.num_blocks(1)):
        acc = ct.mma(ct.load(a, (0, k), (64, 32)), ct.load(b, (k, column), (32, 32)), acc)
    while ct.atomic_cas(locks, column, 0, 1, memory_order=ct.MemoryOrder.ACQUIRE) != 0:
        pass
    ct.store(c, (0, column), ct.load(c, (0, column), (64, 32)) + acc)
    ct.atomic_xchg(locks, column, 0, memory_order=ct.MemoryOrder.RELEASE)


@case("wide")
def split_k_with_a_spin_lock(rng):
    a, b, c = normal(rng, (64, 512), np.float16), normal(rng, (512, 64), np.float16), normal(rng, (64, 64))
    args = (a, b, c, np.zeros(2, np.int32))
    return Launch(split_k_under_a_lock, (2, 3), args, {2: c + f64(a) @ f64(b)}, 1e-4, 1e-3)
