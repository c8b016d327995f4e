"""Hints and oversized tiles, which may change a kernel's speed but never its results."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import f64, normal, poisoned

ZERO = ct.PaddingMode.ZERO


@ct.kernel(num_ctas=2, occupancy=2, num_worker_warps=4)
def clustered_matmul(a, b, c):
    acc = ct.zeros((128, 128), ct.float32)
    for k in range(ct.num_tiles(a, 1, (128, 64))):
        left = ct.load(a, (ct.bid(0), k), (128, 64), padding_mode=ZERO, latency=10)
        right = ct.load(b, (k, ct.bid(1)), (64, 128), padding_mode=ZERO, latency=1, allow_tma=False)
        acc = ct.mma(left, right, acc)
    ct.store(c, (ct.bid(0), ct.bid(1)), acc)


@case("wide")
def matmul_with_every_hint_on_an_odd_grid(rng):
    a, b = normal(rng, (304, 208), np.float16), normal(rng, (208, 112), np.float16)
    return Launch(clustered_matmul, (3, 1), (a, b, poisoned((304, 112))), {2: f64(a) @ f64(b)}, 1e-5, 1e-3)


@ct.kernel(occupancy=16)
def crowded_rms_norm(x, out):
    for rows in range(ct.bid(0), ct.num_tiles(x, 0, (4, 4096)), ct.num_blocks(0)):
        tile = ct.load(x, (rows, 0), (4, 4096), allow_tma=False)
        ct.store(out, (rows, 0), tile * ct.rsqrt(ct.sum(tile * tile, 1, keepdims=True) / 4096))


@case("wide")
def occupancy_that_the_tile_cannot_fit(rng):
    x = normal(rng, (20, 4096))
    want = f64(x) / np.sqrt((f64(x) ** 2).mean(1, keepdims=True))
    return Launch(crowded_rms_norm, (2,), (x, poisoned(x.shape)), {1: want}, 1e-5, 1e-6)


@ct.kernel
def subtract_the_largest(x, out):
    tile = ct.load(x, (0,), (1 << 19,), padding_mode=ZERO)
    ct.store(out, (0,), tile - ct.max(tile))


@case("wide")
def tile_larger_than_registers_and_shared_memory(rng):
    x = rng.integers(1, 1 << 30, 500_000, np.int32)
    return Launch(subtract_the_largest, (1,), (x, poisoned(x.shape, np.int32)), {1: x - x.max()})
