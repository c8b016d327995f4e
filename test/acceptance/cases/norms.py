"""Row-wise normalisations: a reduction whose result is spread back over the row."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import bfloat16, f64, normal, poisoned, softmax, ulps

Size = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
EPSILON = 1e-5


@ct.kernel
def row_softmax(x, out, ROWS: Size, WIDTH: Size):
    where = (ct.bid(0), 0)
    logits = ct.load(x, where, (ROWS, WIDTH), padding_mode=ct.PaddingMode.NEG_INF).astype(ct.float32)
    weights = ct.exp(logits - ct.max(logits, 1, keepdims=True))
    ct.store(out, where, (weights / ct.sum(weights, 1, keepdims=True)).astype(out.dtype))


@case("core", "bench")
def softmax_row_4096(rng):
    """The logits are large enough to overflow unless the maximum is subtracted."""
    x = normal(rng, (4, 4096), scale=3, mean=100)
    return Launch(row_softmax, (4,), (x, poisoned(x.shape), 1, 4096), {1: softmax(f64(x))}, 2e-5)


@case("core")
def softmax_ragged_f16(rng):
    x = normal(rng, (19, 203), np.float16, 2, -6)
    args = (x, poisoned(x.shape, np.float16), 8, 256)
    return Launch(row_softmax, (3,), args, {1: softmax(f64(x))}, ulps(1, np.float16), 1e-7)


@ct.kernel
def layer_norm(x, gain, shift, out, ROWS: Size, WIDTH: Size):
    """Three passes over rows that may be longer than a tile."""
    rows, length = ct.bid(0), x.shape[1]
    parts = ct.cdiv(length, WIDTH)
    sums = ct.zeros((ROWS, WIDTH), ct.float32)
    for part in range(parts):
        sums += ct.load(x, (rows, part), (ROWS, WIDTH), padding_mode=ZERO).astype(ct.float32)
    mean = ct.sum(sums, 1, keepdims=True) / length
    squares = ct.zeros((ROWS, WIDTH), ct.float32)
    for part in range(parts):
        centred = ct.load(x, (rows, part), (ROWS, WIDTH)).astype(ct.float32) - mean
        inside = part * WIDTH + ct.arange(WIDTH, dtype=ct.int32) < length
        squares += ct.where(inside[None, :], centred * centred, 0.0)
    inverse_spread = ct.rsqrt(ct.sum(squares, 1, keepdims=True) / length + EPSILON)
    for part in range(parts):
        centred = ct.load(x, (rows, part), (ROWS, WIDTH)).astype(ct.float32) - mean
        result = centred * inverse_spread * ct.load(gain, (part,), (WIDTH,)) + ct.load(shift, (part,), (WIDTH,))
        ct.store(out, (rows, part), result.astype(out.dtype))


def layer_norm_launch(rng, shape, dtype, tile):
    x = normal(rng, shape, dtype, rng.uniform(0.5, 3, (shape[0], 1)), rng.uniform(-4, 4, (shape[0], 1)))
    gain, shift = normal(rng, shape[1], dtype), normal(rng, shape[1], dtype)
    centred = f64(x) - f64(x).mean(1, keepdims=True)
    want = centred / np.sqrt(f64(x).var(1, keepdims=True) + EPSILON) * f64(gain) + f64(shift)
    args = (x, gain, shift, poisoned(shape, dtype), *tile)
    return Launch(layer_norm, (ct.cdiv(shape[0], tile[0]),), args, {3: want}, max(ulps(1, dtype), 1e-5), 2e-5)


@case("core", "bench")
def layer_norm_f16(rng):
    return layer_norm_launch(rng, (4, 5120), np.float16, (1, 1024))


@case("core")
def layer_norm_ragged_f32(rng):
    return layer_norm_launch(rng, (10, 333), np.float32, (4, 64))


@ct.kernel
def rms_norm(x, gain, out):
    where = (ct.bid(0), 0)
    row = ct.load(x, where, (1, 4096)).astype(ct.float32)
    scale = ct.rsqrt(ct.sum(row * row, 1, keepdims=True) / 4096 + EPSILON)
    ct.store(out, where, (row * scale * ct.load(gain, (0,), (4096,)).astype(ct.float32)).astype(out.dtype))


@case("core", "bench")
def rms_norm_bf16(rng):
    """The row's scale varies along it, so that a mean over only part of the row is far off."""
    x = normal(rng, (4, 4096), bfloat16, np.outer([0.1, 1, 5, 40], np.linspace(0.2, 2, 4096)))
    gain = normal(rng, 4096, bfloat16)
    want = f64(x) / np.sqrt(np.mean(f64(x) ** 2, 1, keepdims=True) + EPSILON) * f64(gain)
    return Launch(rms_norm, (4,), (x, gain, poisoned(x.shape, bfloat16)), {2: want}, ulps(1, bfloat16))
