"""Block-scaled products, which cuTile Python exports only for sm_100 and later."""

import cuda.tile as ct
import ml_dtypes

from case import Launch, case
from cases._data import f64, normal, poisoned


@ct.kernel
def scaled_matmul(a, a_scales, b, b_scales, c):
    i = ct.bid(0)
    acc = ct.zeros((128, 128), ct.float32)
    for k in range(ct.num_tiles(a, 1, (128, 128))):
        left, left_scales = ct.load(a, (i, k), (128, 128)), ct.load(a_scales, (i, k), (128, 4))
        right, right_scales = ct.load(b, (k, 0), (128, 128)), ct.load(b_scales, (k, 0), (4, 128))
        acc = ct.mma_scaled(left, left_scales, right, right_scales, acc)
    ct.store(c, (i, 0), acc)


@case("wide", "fp8", "blackwell")
def matmul_fp8_with_block_scales(rng):
    a, b = normal(rng, (256, 640), ml_dtypes.float8_e4m3fn), normal(rng, (640, 128), ml_dtypes.float8_e4m3fn)
    a_scales, b_scales = (2.0 ** rng.integers(-2, 2, shape) for shape in [(256, 20), (20, 128)])
    want = (f64(a) * a_scales.repeat(32, 1)) @ (f64(b) * b_scales.repeat(32, 0))
    e8m0 = ml_dtypes.float8_e8m0fnu
    args = (a, a_scales.astype(e8m0), b, b_scales.astype(e8m0), poisoned(want.shape))
    return Launch(scaled_matmul, (2,), args, {4: want}, 1e-3, 0.05)
