"""Matrix products, from production tile shapes to every operand type."""

import cuda.tile as ct
import ml_dtypes
import numpy as np

from case import Launch, case
from cases._data import any_integers, bfloat16, f64, normal, poisoned, ulps

Size = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
ACCUMULATION_ERROR = 1e-3
"""Absolute, for f32 sums of a few hundred products of unit normals. One lost product is about 1."""


def product_tile(a, b, i, j, acc, TK):
    """Adds tile (i, j) of a @ b to `acc`."""
    TM, TN = acc.shape
    for k in range(ct.num_tiles(a, 1, (TM, TK))):
        left = ct.load(a, (i, k), (TM, TK), padding_mode=ZERO)
        right = ct.load(b, (k, j), (TK, TN), padding_mode=ZERO)
        acc = ct.mma(left, right, acc)
    return acc


@ct.kernel
def matmul(a, b, c, TM: Size, TN: Size, TK: Size):
    i, j = ct.bid(0), ct.bid(1)
    ct.store(c, (i, j), product_tile(a, b, i, j, ct.zeros((TM, TN), ct.float32), TK).astype(c.dtype))


@ct.kernel
def matmul_in_output_type(a, b, c, TM: Size, TN: Size, TK: Size):
    i, j = ct.bid(0), ct.bid(1)
    ct.store(c, (i, j), product_tile(a, b, i, j, ct.zeros((TM, TN), c.dtype), TK))


def operands(rng, m, n, k, dtype):
    return normal(rng, (m, k), dtype), normal(rng, (k, n), dtype)


def matmul_launch(kernel, a, b, out_type, tile, rtol=None, atol=ACCUMULATION_ERROR):
    want = f64(a) @ f64(b)
    grid = (ct.cdiv(want.shape[0], tile[0]), ct.cdiv(want.shape[1], tile[1]))
    rtol = max(ulps(1, out_type), 1e-5) if rtol is None else rtol
    return Launch(kernel, grid, (a, b, poisoned(want.shape, out_type), *tile), {2: want}, rtol, atol)


@case("core", "bench")
def matmul_f16_128x128x64(rng):
    return matmul_launch(matmul, *operands(rng, 256, 256, 384, np.float16), np.float16, (128, 128, 64))


@case("core", "bench")
def matmul_f16_128x256x64(rng):
    return matmul_launch(matmul, *operands(rng, 256, 256, 384, np.float16), np.float16, (128, 256, 64))


@case("core")
def matmul_f16_ragged_and_unaligned(rng):
    return matmul_launch(matmul, *operands(rng, 77, 101, 171, np.float16), np.float32, (64, 64, 32))


@case("core")
def matmul_bf16_ragged_with_aligned_rows(rng):
    return matmul_launch(matmul, *operands(rng, 150, 88, 200, bfloat16), bfloat16, (128, 64, 32))


@case("wide")
def matmul_f32(rng):
    """The tolerance rules out tf32."""
    return matmul_launch(matmul, *operands(rng, 50, 40, 90, np.float32), np.float32, (32, 32, 16), atol=1e-4)


@case("wide")
def matmul_f64(rng):
    a, b = operands(rng, 40, 50, 90, np.float64)
    return matmul_launch(matmul_in_output_type, a, b, np.float64, (32, 32, 16), 1e-13, 1e-12)


@case("wide")
def matmul_i8(rng):
    a, b = any_integers(rng, (100, 336), np.int8), any_integers(rng, (336, 80), np.int8)
    return matmul_launch(matmul_in_output_type, a, b, np.int32, (64, 64, 64), 0, 0)


@case("wide")
def matmul_u8_by_i8(rng):
    a, b = any_integers(rng, (32, 170), np.uint8), any_integers(rng, (170, 45), np.int8)
    return matmul_launch(matmul_in_output_type, a, b, np.int32, (32, 32, 32), 0, 0)


def small_whole_operands(rng, m, n, k, dtype):
    """Operands whose every partial sum is exact even in a narrow accumulator."""
    return (rng.integers(-3, 4, shape).astype(np.float32).astype(dtype) for shape in [(m, k), (k, n)])


@case("wide")
def matmul_with_f16_accumulator(rng):
    a, b = small_whole_operands(rng, 64, 128, 192, np.float16)
    return matmul_launch(matmul_in_output_type, a, b, np.float16, (64, 64, 32), 0, 0)


@case("wide", "fp8")
def matmul_fp8_e4m3(rng):
    """Tensor cores may keep only about 14 bits while they sum fp8 products."""
    a, b = operands(rng, 128, 128, 320, ml_dtypes.float8_e4m3fn)
    return matmul_launch(matmul, a, b, np.float32, (128, 64, 64), 4e-3, 0.1)


@case("wide", "fp8")
def matmul_fp8_e5m2(rng):
    a, b = small_whole_operands(rng, 70, 64, 176, ml_dtypes.float8_e5m2)
    return matmul_launch(matmul, a, b, np.float32, (64, 64, 32), 0, 0)


@ct.kernel
def matmul_as_tf32(a, b, c, TM: Size, TN: Size, TK: Size):
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((TM, TN), ct.float32)
    for k in range(ct.cdiv(a.shape[1], TK)):
        left = ct.load(a, (i, k), (TM, TK), padding_mode=ZERO).astype(ct.tfloat32)
        right = ct.load(b, (k, j), (TK, TN), padding_mode=ZERO).astype(ct.tfloat32)
        acc = ct.mma(left, right, acc)
    ct.store(c, (i, j), acc)


@case("core")
def matmul_tf32_ragged(rng):
    return matmul_launch(matmul_as_tf32, *operands(rng, 100, 72, 172, np.float32), np.float32, (64, 64, 32), 2e-3, 0.05)


@ct.kernel
def linear_gelu(x, weights, bias, out):
    """A linear layer whose weights are stored one output feature per row, then the tanh form of GELU."""
    i, j = ct.bid(0), ct.bid(1)
    acc = ct.zeros((128, 128), ct.float32)
    for k in range(ct.num_tiles(x, 1, (128, 64))):
        acc = ct.mma(ct.load(x, (i, k), (128, 64)), ct.load(weights, (j, k), (128, 64)).transpose(), acc)
    z = acc + ct.load(bias, (j,), (128,)).astype(ct.float32)[None, :]
    gelu = 0.5 * z * (1.0 + ct.tanh(0.7978845608 * z * (1.0 + 0.044715 * z * z)))
    ct.store(out, (i, j), gelu.astype(out.dtype))


@case("core", "bench")
def matmul_transposed_b_bias_gelu(rng):
    x, weights = normal(rng, (128, 320), bfloat16), normal(rng, (256, 320), bfloat16, 0.08)
    bias = normal(rng, 256, bfloat16)
    z = f64(x) @ f64(weights).T + f64(bias)
    want = z / (1 + np.exp(-np.sqrt(8 / np.pi) * (z + 0.044715 * z**3)))
    args = (x, weights, bias, poisoned(want.shape, bfloat16))
    return Launch(linear_gelu, (1, 2), args, {3: want}, ulps(1, bfloat16), 1e-4)


@ct.kernel
def accumulate_transposed_a(a, b, c, trips):
    """c += a.T @ b over as many K tiles as the block's entry of `trips` says."""
    i = ct.bid(0)
    acc = ct.load(c, (i, 0), (64, 64))
    for k in range(ct.load(trips, (i,), ())):
        acc = ct.mma(ct.load(a, (i, k), (64, 32), order=(1, 0)), ct.load(b, (k, 0), (32, 64)), acc)
    ct.store(c, (i, 0), acc)


@case("core")
def matmul_transposed_a_with_short_loops(rng):
    """K loops that are shorter than, as long as and longer than any software pipeline."""
    trips = np.array([0, 1, 2, 3, 4, 9], np.int32)
    a, b, c = normal(rng, (288, 384), np.float16), normal(rng, (288, 64), np.float16), normal(rng, (384, 64))
    used = np.arange(288)[:, None] < np.repeat(32 * trips, 64)
    want = c + (f64(a) * used).T @ f64(b)
    return Launch(accumulate_transposed_a, (6,), (a, b, c, trips), {2: want}, 1e-5, ACCUMULATION_ERROR)


@ct.kernel
def persistent_matmul(a, b, c):
    columns = ct.cdiv(c.shape[1], 128)
    for tile in range(ct.bid(0), ct.cdiv(c.shape[0], 64) * columns, ct.num_blocks(0)):
        i, j = tile // columns, tile % columns
        ct.store(c, (i, j), product_tile(a, b, i, j, ct.zeros((64, 128), ct.float32), 64).astype(c.dtype))


@case("core", "bench")
def matmul_persistent(rng):
    a, b = operands(rng, 192, 384, 320, np.float16)
    args = (a, b, poisoned((192, 384), np.float16))
    return Launch(persistent_matmul, (2,), args, {2: f64(a) @ f64(b)}, ulps(1, np.float16), ACCUMULATION_ERROR)


@ct.kernel
def batched_matmul(a, b, c):
    batch, i = ct.bid(0), ct.bid(1)
    acc = ct.zeros((64, 64), ct.float32)
    for k in range(ct.cdiv(a.shape[2], 32)):
        left = ct.load(a, (batch, i, k), (1, 64, 32), padding_mode=ZERO).reshape((64, 32))
        right = ct.load(b, (batch, k, 0), (1, 32, 64), padding_mode=ZERO).reshape((32, 64))
        acc = ct.mma(left, right, acc)
    ct.store(c, (batch, i, 0), acc[None, :, :])


@case("core")
def matmul_batched(rng):
    a, b = normal(rng, (3, 80, 176), np.float16), normal(rng, (3, 176, 48), np.float16)
    args = (a, b, poisoned((3, 80, 48)))
    return Launch(batched_matmul, (3, 2), args, {2: f64(a) @ f64(b)}, 1e-5, ACCUMULATION_ERROR)


@ct.kernel
def stacked_matmul(a, b, c):
    acc = ct.zeros((4, 16, 32), ct.float32)
    for k in range(ct.cdiv(a.shape[2], 16)):
        acc = ct.mma(ct.load(a, (0, 0, k), (4, 16, 16)), ct.load(b, (0, k, 0), (4, 16, 32)), acc)
    ct.store(c, (0, 0, 0), acc)


@case("wide")
def mma_on_rank_3_tiles(rng):
    a, b = normal(rng, (4, 16, 80), bfloat16), normal(rng, (4, 80, 32), bfloat16)
    return Launch(stacked_matmul, (1,), (a, b, poisoned((4, 16, 32))), {2: f64(a) @ f64(b)}, 1e-5, ACCUMULATION_ERROR)
