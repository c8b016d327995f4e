"""Kernels for which a CPU shares loads, skips work or works in place, and near misses for which it must not."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import f64, normal, poisoned, softmax

ZERO = ct.PaddingMode.ZERO


def whole_numbers(rng, shape):
    """Sums and products of these are exact."""
    return rng.integers(-8, 9, shape).astype(np.float32)


def block_coordinates():
    rows, columns = ct.bid(0) * 16 + ct.arange(16, dtype=ct.int32), ct.bid(1) * 64 + ct.arange(64, dtype=ct.int32)
    return rows[:, None], columns[None, :]


def weighted_neighbours(padded, shape):
    places = [(down, right) for down in range(3) for right in range(3)]
    return sum((3 * i + j + 1) * padded[i : i + shape[0], j : j + shape[1]] for i, j in places)


@ct.kernel
def stencil_of_slices(x, out):
    place, total = (ct.bid(0), ct.bid(1)), ct.zeros((16, 64), ct.float32)
    for i in range(3):
        for j in range(3):
            shifted = x.slice(0, i, x.shape[0]).slice(1, j, x.shape[1])
            total += (3 * i + j + 1) * ct.load(shifted, place, (16, 64), padding_mode=ZERO)
    ct.store(out, place, total)


@case()
def stencil_with_ragged_edges(rng):
    x = whole_numbers(rng, (45, 171))
    return Launch(stencil_of_slices, (3, 3), (x, poisoned((43, 169))), {1: weighted_neighbours(x, (43, 169))})


@case()
def stencil_on_every_other_column(rng):
    x = whole_numbers(rng, (34, 260))[:, ::2]
    return Launch(stencil_of_slices, (2, 2), (x, poisoned((32, 128))), {1: weighted_neighbours(x, (32, 128))})


@ct.kernel
def stencil_of_gathers(x, out, border: ct.Constant[int]):
    (rows, columns), total = block_coordinates(), ct.zeros((16, 64), ct.float32)
    for i in range(3):
        for j in range(3):
            row, column = rows + (i - 1), columns + (j - 1)
            if border == 1:
                row = ct.minimum(ct.maximum(row, 0), x.shape[0] - 1)
                column = ct.minimum(ct.maximum(column, 0), x.shape[1] - 1)
            elif border == 2:
                row, column = row % x.shape[0], column % x.shape[1]
            total += (3 * i + j + 1) * ct.gather(x, (row, column))
    ct.scatter(out, (rows, columns), total)


def bordered(rng, border):
    x = whole_numbers(rng, (50, 200))
    want = weighted_neighbours(np.pad(x, 1, ["constant", "edge", "wrap"][border]), x.shape)
    return Launch(stencil_of_gathers, (4, 4), (x, poisoned(x.shape), border), {1: want})


@case()
def stencil_with_a_border_of_zeros(rng):
    return bordered(rng, 0)


@case()
def stencil_with_a_clamped_border(rng):
    return bordered(rng, 1)


@case()
def stencil_that_wraps_around(rng):
    return bordered(rng, 2)


def product_tile(a, b):
    total = ct.zeros((32, 64), ct.float32)
    for step in range(ct.cdiv(a.shape[1], 16)):
        left = ct.load(a, (ct.bid(0), step), (32, 16), padding_mode=ZERO)
        total = ct.mma(left, ct.load(b, (step, ct.bid(1)), (16, 64), padding_mode=ZERO), total)
    return total


@ct.kernel
def two_products_to_three_places(a, b, c, tall, wide, sums):
    first, second = product_tile(a, b), product_tile(a, c)
    ct.store(tall, (ct.bid(0), ct.bid(1)), first)
    ct.store(wide, (ct.bid(0), ct.bid(1)), first + second)
    ct.store(sums, (ct.bid(0), ct.bid(1)), ct.sum(second, 1, keepdims=True))


@case()
def products_whose_stores_have_other_edges(rng):
    a, b, c = whole_numbers(rng, (64, 40)), whole_numbers(rng, (40, 128)), whole_numbers(rng, (40, 128))
    want = {3: (a @ b)[:57, :9], 4: (a @ b + a @ c)[:3, :101], 5: (a @ c).reshape(64, 2, 64).sum(2)}
    return Launch(two_products_to_three_places, (2, 2), (a, b, c, *(poisoned(w.shape) for w in want.values())), want)


@ct.kernel
def products_that_share_a_store(a, b, c, out):
    first, second = ct.zeros((32, 64), ct.float32), ct.zeros((32, 64), ct.float32)
    for step in range(ct.cdiv(a.shape[1], 16)):
        left = ct.load(a, (0, step), (32, 16))
        first = ct.mma(left, ct.load(b, (step, 0), (16, 64)), first)
        second = ct.mma(left, ct.load(c, (step, 0), (16, 64)), second)
    ct.store(out, (0, 0), first * second)


@case()
def gated_products_on_a_ragged_tile(rng):
    a, b, c = whole_numbers(rng, (32, 32)), whole_numbers(rng, (32, 64)), whole_numbers(rng, (32, 64))
    return Launch(products_that_share_a_store, (1,), (a, b, c, poisoned((11, 20))), {3: (a @ b * (a @ c))[:11, :20]})


@ct.kernel
def running_products(a, b, out):
    total = ct.zeros((32, 64), ct.float32)
    for step in range(out.shape[0]):
        total = ct.mma(ct.load(a, (0, step), (32, 16)), ct.load(b, (step, 0), (16, 64)), total)
        ct.store(out.slice(1, 0, 1 + 10 * step), (step, 0, 0), total[None])


@case()
def product_stored_with_an_edge_that_moves(rng):
    a, b, want = whole_numbers(rng, (32, 64)), whole_numbers(rng, (64, 64)), poisoned((4, 32, 64))
    for step in range(4):
        want[step, : 1 + 10 * step] = (a[:, : 16 * step + 16] @ b[: 16 * step + 16])[: 1 + 10 * step]
    return Launch(running_products, (1,), (a, b, poisoned(want.shape)), {2: want})


@ct.kernel
def softmax_with_its_padding(x, out):
    powers = ct.exp(ct.load(x, (ct.bid(0), 0), (1, 1024), padding_mode=ZERO))
    ct.store(out, (ct.bid(0), 0), powers / ct.sum(powers, 1, keepdims=True))


@case()
def padding_that_counts_in_a_sum(rng):
    x = normal(rng, (3, 70))
    want = softmax(np.pad(f64(x), ((0, 0), (0, 954))))
    return Launch(softmax_with_its_padding, (3,), (x, poisoned(want.shape)), {1: want}, 1e-5)


@ct.kernel
def rotate_tiles(x, out, trips: int):
    a, b, c = ct.load(x, (0, 0), (32, 32)), ct.load(x, (1, 0), (32, 32)), ct.load(x, (2, 0), (32, 32))
    for _ in range(trips):
        a, b, c = b + 1, a - c, ct.transpose(c) + a
    ct.store(out, (0, 0), a + 3 * b + 9 * c)


@case()
def tiles_that_trade_places_in_a_loop(rng):
    x = whole_numbers(rng, (96, 32))
    a, b, c = np.split(x, 3)
    for _ in range(5):
        a, b, c = b + 1, a - c, c.T + a
    return Launch(rotate_tiles, (1,), (x, poisoned(a.shape), 5), {1: a + 3 * b + 9 * c})


@ct.kernel
def narrow_product(a, b, out, columns: ct.Constant[int]):
    total = ct.ones((2, 8, columns), out.dtype)
    for step in range(ct.cdiv(a.shape[2], 128)):
        left = ct.load(a, (0, 0, step), (2, 8, 128), padding_mode=ZERO)
        total = ct.mma(left, ct.load(b, (0, step, 0), (2, 128, columns), padding_mode=ZERO), total)
    ct.store(out, (0, 0, 0), total)


def narrow(rng, columns, factor, result):
    a, b = whole_numbers(rng, (2, 7, 300)), whole_numbers(rng, (2, 300, columns))
    arguments = a.astype(factor), b.astype(factor), poisoned((2, 7, columns), result), columns
    return Launch(narrow_product, (1,), arguments, {2: a @ b + 1})


@case()
def matrix_times_vector(rng):
    return narrow(rng, 1, np.float32, np.float32)


@case()
def matrix_times_four_columns_of_bytes(rng):
    return narrow(rng, 4, np.int8, np.int32)
