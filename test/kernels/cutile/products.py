"""Matrix products in awkward surroundings. The inputs are small whole numbers, so the answers are exact."""

import cuda.tile as ct
import ml_dtypes
import numpy as np

from case import Case, Launch, case
from cases._data import f64, poisoned

ZERO = ct.PaddingMode.ZERO


def whole(rng, shape, dtype=np.float16):
    return rng.integers(-3, 4, shape).astype(dtype)


@ct.kernel
def follow_pages(x, weights, following, pages, slots, out):
    lanes, columns = ct.arange(32, dtype=ct.int32), ct.arange(64, dtype=ct.int32)[None, :]
    node = ct.bid(0)
    while node >= 0:
        rows = ct.gather(slots, ct.gather(pages, (node, lanes)))
        tile = ct.gather(x, (rows[:, None], columns))
        product = ct.mma(tile, ct.load(weights, (0, 0), (64, 64)), ct.zeros((32, 64), ct.float32))
        ct.scatter(out, ((node * 32 + 31 - lanes)[:, None], columns), product)
        node = ct.load(following, (node,), ())


@case()
def while_loop_with_two_gathers_a_product_and_a_scatter(rng):
    x, weights, following = whole(rng, (100, 64)), whole(rng, (64, 64)), np.array([3, -1, 4, 2, -1], np.int32)
    pages, slots = rng.integers(70, size=(5, 32), dtype=np.int32), rng.integers(100, size=70, dtype=np.int32)
    want = (f64(x)[slots[pages[:, ::-1]]] @ f64(weights)).reshape(160, 64)
    return Launch(follow_pages, (2,), (x, weights, following, pages, slots, poisoned(want.shape)), {5: want})


@ct.kernel
def two_products(a, b, middle, c, out):
    block, acc = ct.bid(0), ct.zeros((64, 64), ct.float32)
    for k in range(ct.num_tiles(a, 1, (64, 32))):
        left, right = ct.load(a, (block, k), (64, 32)), ct.load(b, (k, 0), (32, 64))
        acc = ct.mma(left.astype(ct.tfloat32), right.astype(ct.tfloat32), acc)
    ct.store(middle, (block, 0), acc)
    if block == 1:
        acc = acc.transpose()
    for k in range(ct.num_tiles(middle, 1, (64, 16))):
        left, right = ct.load(middle, (block, k), (64, 16)), ct.load(c, (k, 0), (16, 64))
        acc = ct.mma(left.astype(ct.tfloat32), right.astype(ct.tfloat32), acc)
    ct.store(out, (block, 0), acc)


@case()
def two_tf32_loops_with_a_store_and_a_branch_between(rng):
    a, b, c = (whole(rng, shape, np.float32) for shape in [(128, 160), (160, 64), (64, 64)])
    middle = a @ b
    want = np.vstack([middle[:64], middle[64:].T]) + middle @ c
    return Launch(two_products, (2,), (a, b, poisoned(want.shape), c, poisoned(want.shape)), {2: middle, 4: want})


@ct.kernel
def matmul(a, b, c, width: ct.Constant[int]):
    acc = ct.zeros((width, width), ct.float32)
    for k in range(ct.num_tiles(a, 1, (width, 32))):
        left = ct.load(a, (ct.bid(0), k), (width, 32), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, ct.bid(1)), (32, width), padding_mode=ZERO), acc)
    ct.store(c, (ct.bid(0), ct.bid(1)), acc)


@case()
def matmul_of_depth_1023(rng):
    a, b = whole(rng, (130, 1023)), whole(rng, (1023, 72))
    return Launch(matmul, (2, 1), (a, b, poisoned((130, 72)), 128), {2: f64(a) @ f64(b)})


@case()
def matmul_of_depth_1023_in_aligned_rows(rng):
    a, b = whole(rng, (130, 1024))[:, :1023], whole(rng, (1023, 80))[:, :75]
    return Launch(matmul, (2, 1), (a, b, poisoned((130, 75)), 128), {2: f64(a) @ f64(b)})


@case()
def occupancy_of_two_on_tiles_32_wide(rng):
    a, b = whole(rng, (80, 208)), whole(rng, (208, 48))
    return Launch(matmul.replace_hints(occupancy=2), (3, 2), (a, b, poisoned((80, 48)), 32), {2: f64(a) @ f64(b)})


@ct.kernel
def scaled_matmul(a, a_scales, b, b_scales, c, width: ct.Constant[int]):
    acc = ct.zeros((128, width), ct.float32)
    for k in range(ct.num_tiles(a, 1, (128, 128))):
        left, left_scales = ct.load(a, (0, k), (128, 128)), ct.load(a_scales, (0, k), (128, 4))
        right, right_scales = ct.load(b, (k, 0), (128, width)), ct.load(b_scales, (k, 0), (4, width))
        acc = ct.mma_scaled(left, left_scales, right, right_scales, acc)
    ct.store(c, (0, 0), acc)


def scaled_case(width, trips):
    def build(rng):
        a, b = (whole(rng, shape, ml_dtypes.float8_e4m3fn) for shape in [(128, 128 * trips), (128 * trips, width)])
        scales = [2.0 ** rng.integers(-2, 2, shape) for shape in [(128, 4 * trips), (4 * trips, width)]]
        want = (f64(a) * scales[0].repeat(32, 1)) @ (f64(b) * scales[1].repeat(32, 0))
        a_scales, b_scales = (each.astype(ml_dtypes.float8_e8m0fnu) for each in scales)
        return Launch(scaled_matmul, (1,), (a, a_scales, b, b_scales, poisoned(want.shape), width), {4: want})

    return Case(f"scaled_matmul_{width}_wide_in_{trips}_trips", frozenset(["blackwell"]), build)


scaled_32_odd, scaled_32_even = scaled_case(32, 3), scaled_case(32, 4)
scaled_64_odd, scaled_64_even = scaled_case(64, 1), scaled_case(64, 2)
scaled_128_odd, scaled_128_even = scaled_case(128, 5), scaled_case(128, 2)
