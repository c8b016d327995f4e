"""Kernels that read what they write, so that only tokens and barriers keep them right."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import poisoned


def whole(rng, shape, dtype=np.float32):
    return rng.integers(-3, 4, shape).astype(dtype)


@ct.kernel
def gather_reduce_scatter(x, sources, targets):
    columns = ct.arange(128, dtype=ct.int32)[None, :]
    for step in range(sources.shape[0]):
        rows = ct.gather(x, (ct.load(sources, (step, 0), (1, 32)).reshape((32, 1)), columns))
        rows = (rows + ct.sum(rows, 0, keepdims=True) - ct.max(rows, 1, keepdims=True)) % 1000
        ct.scatter(x, (ct.load(targets, (step, 0), (1, 32)).reshape((32, 1)), columns), rows)


@case()
def gather_reduce_and_scatter_on_one_array(rng):
    x = whole(rng, (48, 128), np.int32)
    sources = rng.integers(48, size=(4, 32), dtype=np.int32)
    targets = np.array([rng.permutation(48)[:32] for _ in sources], np.int32)
    want = x.copy()
    for source, target in zip(sources, targets):
        rows = want[source]
        want[target] = (rows + rows.sum(0) - rows.max(1, keepdims=True)) % 1000
    return Launch(gather_reduce_scatter, (1,), (x, sources, targets), {0: want})


@ct.kernel
def pointers_and_views(x, out):
    rows, columns = ct.arange(64, dtype=ct.int32)[:, None], ct.arange(64, dtype=ct.int32)[None, :]
    tile = ct.load(x, (0, 0), (64, 64))
    ct.scatter(x, (columns, rows), tile + 1)
    sums = ct.sum(ct.load(x, (0, 0), (64, 64)), 1, keepdims=True)
    ct.store(x, (0, 0), ct.gather(x, (63 - rows, columns)) + sums)
    ct.store(out, (0, 0), ct.gather(x, (rows, 63 - columns)))


@case()
def pointer_and_view_of_one_buffer_around_a_reduction(rng):
    x = whole(rng, (64, 64))
    turned = x.T + 1
    want = turned[::-1] + turned.sum(1, keepdims=True)
    return Launch(pointers_and_views, (1,), (x, poisoned(x.shape)), {0: want, 1: want[:, ::-1]})


@ct.kernel
def invariant_loads(x, scale, out):
    for row in range(out.shape[0]):
        tile = ct.load(x, (0, 0), (32, 32)) * ct.load(scale, (0,), ())
        ct.store(out, (row, 0, 0), tile.reshape((1, 32, 32)))
        ct.store(x, (0, 0), tile.transpose() + row)
        ct.store(scale, (0,), ct.load(scale, (0,), ()) + 1)


@case()
def loop_invariant_loads_beside_stores(rng):
    x = last = whole(rng, (32, 32), np.int32)
    want = np.zeros((5, 32, 32), np.int32)
    for row in range(5):
        want[row] = last * (row + 1)
        last = want[row].T + row
    args = (x, np.array([1], np.int32), poisoned(want.shape, np.int32))
    return Launch(invariant_loads, (1,), args, {0: last, 1: np.array([6]), 2: want})


@ct.kernel
def pass_along(a, b, c, d, e, trips):
    for _ in range(trips):
        ct.store(b, (0, 0), ct.load(a, (0, 0), (32, 32)).transpose() + 1)
        ct.store(c, (0, 0), ct.cumsum(ct.load(b, (0, 0), (32, 32)), 0))
        ct.store(d, (0, 0), ct.load(c, (0, 0), (32, 32), order="F"))
        ct.store(e, (0, 0), ct.load(d, (0, 0), (32, 32)) - ct.load(e, (0, 0), (32, 32), order="F"))
        ct.store(a, (0, 0), ct.load(e, (0, 0), (32, 32)) % 7)


@case()
def loop_that_carries_five_tokens(rng):
    arrays = tuple(whole(rng, (32, 32), np.int32) for _ in range(5))
    a, b, c, d, e = arrays
    for _ in range(3):
        b = a.T + 1
        c = b.cumsum(0)
        d = c.T
        e = d - e.T
        a = e % 7
    return Launch(pass_along, (1,), (*arrays, 3), dict(enumerate((a, b, c, d, e))))


@ct.kernel
def scatter_rows(x, rows, out):
    lanes = ct.bid(0) * 32 + ct.arange(32, dtype=ct.int32)
    targets = ct.gather(rows, lanes, padding_value=-1)
    tile = ct.load(x, (ct.bid(0), 0), (32, 64), padding_mode=ct.PaddingMode.ZERO)
    ct.scatter(out, (targets[:, None], ct.arange(64, dtype=ct.int32)[None, :]), tile)


@case()
def scatter_to_rows_from_a_masked_load(rng):
    x, rows = whole(rng, (75, 48), np.float16), rng.permutation(90)[:75].astype(np.int32)
    want = poisoned((90, 48), np.float16)
    want[rows] = x
    return Launch(scatter_rows, (3,), (x, rows, poisoned(want.shape, np.float16)), {2: want})


@ct.kernel
def drain(queue, a, out):
    total = ct.zeros((64, 64), ct.float32)
    for k in range(queue.shape[0]):
        total = ct.mma(ct.load(a, (ct.load(queue, (k,), ()), 0), (64, 64)), ct.load(a, (k, 0), (64, 64)), total)
    ct.store(queue, (0,), ct.zeros((16,), ct.int32))
    ct.store(out, (0, 0), total)


@case()
def a_queue_of_tiles_is_cleared_after_their_product(rng):
    queue, a = rng.permutation(16).astype(np.int32), rng.integers(-2, 3, (16, 64, 64)).astype(np.float16)
    want = {0: 0 * queue, 2: (a[queue].astype(np.float32) @ a).sum(0)}
    return Launch(drain, (1,), (queue, a.reshape(-1, 64), np.ones((64, 64), np.float32)), want)
