"""Loops that use TMA on sm_90, at the edges of what it can describe."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import f64, poisoned

ZERO = ct.PaddingMode.ZERO


def whole(rng, shape):
    return rng.integers(-3, 4, shape).astype(np.float16)


@ct.kernel
def ragged_depths(a, b, depths, c):
    """Each block has a depth of its own, and some leave before the loop or after it."""
    block, acc = ct.bid(0), ct.zeros((64, 64), ct.float32)
    trips = ct.load(depths, (block,), ())
    if trips < 0:
        return
    for k in range(trips):
        left = ct.load(a, (0, k), (64, 16), padding_mode=ZERO)
        acc = ct.mma(left, ct.load(b, (k, 0), (16, 64), padding_mode=ZERO), acc)
    if trips == 0:
        return
    ct.store(c, (block, 0), ct.sum(acc, 0, keepdims=True))


def ragged_launch(a, b, depths):
    sums = [(f64(a[:, : 16 * trips]) @ f64(b[: 16 * trips])).sum(0) for trips in range(depths.max() + 1)]
    want = np.where((depths <= 0)[:, None], np.nan, np.array(sums)[depths])
    return Launch(ragged_depths, (len(depths),), (a, b, depths, poisoned(want.shape)), {3: want})


@case()
def early_return_gives_back_its_tensor_maps(rng):
    """More blocks leave early than the pool of tensor maps has slots."""
    depths = np.repeat(np.array([0, 2, -1, 1, 6], np.int32), [8300, 2, 2, 2, 2])
    return ragged_launch(whole(rng, (64, 96)), whole(rng, (96, 64)), depths)


@case()
def tensors_smaller_than_a_tile(rng):
    return ragged_launch(whole(rng, (1, 16))[:, :3], whole(rng, (3, 16))[:, :5], np.array([1, 0], np.int32))


@case()
def tensors_with_no_depth(rng):
    return ragged_launch(whole(rng, (64, 16))[:, :0], whole(rng, (16, 64))[:0], np.array([0], np.int32))


@case()
def tensor_with_a_stride_of_zero(rng):
    rows = np.broadcast_to(whole(rng, (1, 80)), (50, 80))
    return ragged_launch(rows, whole(rng, (80, 64)), np.array([5, 1], np.int32))


@ct.kernel
def grouped(a, b, starts, c):
    """A persistent loop whose views change on each trip, and whose inner loop can be empty."""
    for group in range(ct.bid(0), starts.shape[0] - 1, ct.num_blocks(0)):
        start, stop = ct.load(starts, (group,), ()) * 8, ct.load(starts, (group + 1,), ()) * 8
        left, right = a.slice(0, start, stop), b.slice(0, start, stop)
        acc = ct.zeros((64, 64), ct.float32)
        for k in range(ct.num_tiles(right, 0, (32, 64))):
            turned = ct.load(left, (k, 0), (32, 64), padding_mode=ZERO).transpose()
            acc = ct.mma(turned, ct.load(right, (k, 0), (32, 64), padding_mode=ZERO), acc)
        ct.store(c, (group, 0), acc)


@case()
def groups_of_any_depth(rng):
    starts = np.cumsum([0, 5, 0, 0, 37, 1, 4, 0, 13], dtype=np.int32)
    a, b = whole(rng, (8 * starts[-1], 64)), whole(rng, (8 * starts[-1], 64))
    want = np.vstack([f64(a[start:stop]).T @ f64(b[start:stop]) for start, stop in zip(8 * starts, 8 * starts[1:])])
    return Launch(grouped, (2,), (a, b, starts, poisoned(want.shape)), {3: want})
