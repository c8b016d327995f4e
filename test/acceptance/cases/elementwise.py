"""Streaming kernels: one tile in, one tile out."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import bfloat16, f64, normal, poisoned, ulps


@ct.kernel
def scaled_sum(x, y, out, alpha: float, TILE: ct.Constant[int]):
    block = ct.bid(0)
    result = ct.load(x, (block,), (TILE,)) * alpha + ct.load(y, (block,), (TILE,))
    ct.store(out, (block,), result)


def scaled_sum_launch(rng, length, tile):
    x, y = normal(rng, length), normal(rng, length)
    args = (x, y, poisoned(length), 1.5, tile)
    return Launch(scaled_sum, (ct.cdiv(length, tile),), args, {2: f64(x) * 1.5 + y}, 1e-6, 1e-6)


@case("core", "bench")
def axpy_aligned(rng):
    return scaled_sum_launch(rng, 4096, 1024)


@case("core")
def axpy_ragged_tail(rng):
    return scaled_sum_launch(rng, 1003, 256)


@case("wide")
def axpy_tile_smaller_than_a_warp(rng):
    return scaled_sum_launch(rng, 19, 4)


@case("wide")
def axpy_tile_of_16384(rng):
    return scaled_sum_launch(rng, 20001, 16384)


@ct.kernel
def gated_silu(gate, value, out):
    where = (ct.bid(0), ct.bid(1))
    g = ct.load(gate, where, (4, 512)).astype(ct.float32)
    v = ct.load(value, where, (4, 512)).astype(ct.float32)
    ct.store(out, where, (v * g / (1.0 + ct.exp(-g))).astype(out.dtype))


@case("core", "bench")
def swiglu_bf16(rng):
    gate, value = normal(rng, (16, 1024), bfloat16, 2), normal(rng, (16, 1024), bfloat16)
    want = f64(value) * f64(gate) / (1 + np.exp(-f64(gate)))
    return Launch(gated_silu, (4, 2), (gate, value, poisoned(gate.shape, bfloat16)), {2: want}, ulps(1, bfloat16))


@ct.kernel
def scale_rows_shift_columns(x, row_scale, column_shift):
    i, j = ct.bid(0), ct.bid(1)
    scaled = ct.load(x, (i, j), (32, 64)) * ct.load(row_scale, (i,), (32,))[:, None]
    ct.store(x, (i, j), ct.maximum(scaled + ct.load(column_shift, (j,), (64,))[None, :], 0.0))


@case("core")
def broadcast_in_place_f16(rng):
    x, scale, shift = (normal(rng, shape, np.float16) for shape in [(45, 101), 45, 101])
    want = np.maximum(f64(x) * f64(scale)[:, None] + f64(shift), 0)
    return Launch(scale_rows_shift_columns, (2, 2), (x, scale, shift), {0: want}, ulps(2, np.float16), 2e-3)


@ct.kernel
def combine_masks(x, enabled, chosen, out, invert: bool):
    block = (ct.bid(0),)
    values, on = ct.load(x, block, (128,)), ct.load(enabled, block, (128,))
    mask = ((values > 0.25) & on) | (~on & (values <= -1.0))
    mask = mask ^ invert
    ct.store(chosen, block, mask)
    ct.store(out, block, ct.where(mask, values, -values) * on.astype(ct.float32))


@case("core")
def boolean_masks(rng):
    x, on = normal(rng, 300), rng.random(300) < 0.6
    mask = ~np.where(on, x > 0.25, x <= -1)
    want = {2: mask, 3: np.where(mask, x, -x) * on}
    return Launch(combine_masks, (3,), (x, on, ~mask, poisoned(300), True), want)


@ct.kernel
def scalars_only(x, counts, out, position, bias: float):
    i, j, k = ct.bid(0), ct.bid(1), ct.bid(2)
    value = ct.load(x, (i, j, k), ())
    count = ct.load(counts, (k,), (1,)).item()
    ct.store(out, (i, j, k), ct.sqrt(ct.abs(value)) * count.astype(ct.float32) + bias)
    ct.store(position, (i, j, k), (i * ct.num_blocks(1) + j) * ct.num_blocks(2) + k + 100 * ct.num_blocks(0))


@case("wide")
def scalar_tiles_on_a_3d_grid(rng):
    x, counts = normal(rng, (2, 2, 3)), rng.integers(1, 9, 3, np.int32)
    want = {2: np.sqrt(np.abs(f64(x))) * counts + 0.5, 3: 200 + np.arange(12).reshape(x.shape)}
    args = (x, counts, poisoned(x.shape), poisoned(x.shape, np.int32), 0.5)
    return Launch(scalars_only, x.shape, args, want, 1e-6)
