"""Integer arithmetic at the edges of every width, against Python's unbounded integers."""

import itertools

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import any_integers, poisoned


@ct.kernel
def integer_operators(xs, ys, amounts, out):
    block = ct.bid(0)
    x, y, n = ct.load(xs, (block,), (128,)), ct.load(ys, (block,), (128,)), ct.load(amounts, (block,), (128,))
    results = (
        ct.wrapping_add(x, y), ct.wrapping_sub(x, y), ct.wrapping_mul(x, y),
        x // y, x % y, ct.cdiv(x, y), x // 7, x % 10, x // 16,
        x << n, x >> n, x & y, x | y, x ^ y, ~x,
        ct.minimum(x, y), ct.maximum(x, y), ct.abs(x >> 1), -(x | 1),
        (x < y).astype(x.dtype), (x >= y).astype(x.dtype), (x == y).astype(x.dtype),
    )  # fmt: skip
    for row, result in ct.static_iter(enumerate(results)):
        ct.store(out, (row, block), result[None, :])


def exact_results(x, y, n):
    return (
        x + y, x - y, x * y,
        x // y, x % y, -(-x // y), x // 7, x % 10, x // 16,
        x << n, x >> n, x & y, x | y, x ^ y, ~x,
        min(x, y), max(x, y), abs(x >> 1), -(x | 1),
        x < y, x >= y, x == y,
    )  # fmt: skip


def integer_launch(rng, dtype):
    """Every pair of edge values, then random ones; never a division that is undefined."""
    limits = np.iinfo(dtype)
    edges = [limits.min, limits.min + 1, -7, -1, 0, 1, 2, 7, limits.max // 2 + 1, limits.max - 1, limits.max]
    pairs = list(itertools.product([e for e in edges if e >= limits.min], repeat=2))
    x, y = any_integers(rng, 256, dtype), any_integers(rng, 256, dtype)
    y >>= rng.integers(0, limits.bits - 1, 256, dtype)
    x[: len(pairs)], y[: len(pairs)] = np.array(pairs, dtype).T
    y[(y == 0) | ((x == limits.min) & (y == -1))] = 3
    amounts = rng.permutation(np.arange(256) % limits.bits).astype(dtype)
    columns = map(exact_results, x.tolist(), y.tolist(), amounts.tolist())
    want = np.array([[value % 2**64 for value in column] for column in columns], np.uint64).T
    return Launch(integer_operators, (2,), (x, y, amounts, poisoned(want.shape, dtype)), {3: want.astype(dtype)})


@case("core")
def integer_operators_i32(rng):
    return integer_launch(rng, np.int32)


@case("core")
def integer_operators_i64(rng):
    return integer_launch(rng, np.int64)


@case("wide")
def integer_operators_i8(rng):
    return integer_launch(rng, np.int8)


@case("wide")
def integer_operators_i16(rng):
    return integer_launch(rng, np.int16)


@case("wide")
def integer_operators_u8(rng):
    return integer_launch(rng, np.uint8)


@case("wide")
def integer_operators_u32(rng):
    return integer_launch(rng, np.uint32)


@case("wide")
def integer_operators_u64(rng):
    return integer_launch(rng, np.uint64)
