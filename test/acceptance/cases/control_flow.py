"""Branches and loops that carry tiles."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import f64, normal, poisoned


@ct.kernel
def choose_operation(x, choices, out):
    block = ct.bid(0)
    choice = ct.load(choices, (block,), ())
    if choice < 0:
        return
    tile = ct.load(x, (block, 0), (16, 16))
    if choice == 0:
        tile = tile.transpose()
    elif choice == 1:
        tile = tile - ct.max(tile, 1, keepdims=True)
    elif choice % 2 == 0 and block > 0:
        tile = tile + ct.load(x, (block - 1, 0), (16, 16))
    ct.store(out, (block, 0), tile)


@case("core")
def branches_and_early_return(rng):
    x, choices = normal(rng, (96, 16)), np.array([2, 0, -1, 1, 4, 3], np.int32)
    t = np.split(f64(x), 6)
    want = np.vstack([t[0], t[1].T, t[2] * np.nan, t[3] - t[3].max(1, keepdims=True), t[4] + t[3], t[5]])
    return Launch(choose_operation, (6,), (x, choices, poisoned(x.shape)), {2: want}, 1e-7)


@ct.kernel
def fold_rows(x, ranges, out):
    block = ct.bid(0)
    start, stop = ct.load(ranges, (block, 0), ()), ct.load(ranges, (block, 1), ())
    state = ct.full((1, 128), 7, ct.int32)
    for row in range(start, stop, ct.load(ranges, (block, 2), ())):
        state = state * 3 + ct.load(x, (row + 4, 0), (1, 128)) - row
    ct.store(out, (block, 0), state)


@case("core")
def loops_of_zero_one_and_many_trips(rng):
    x = rng.integers(-99, 99, (24, 128), np.int32)
    ranges = np.array([(0, 0, 1), (9, 2, 1), (5, 6, 4), (0, 2, 1), (-4, 19, 3), (1, 12, 1)], np.int32)
    want = np.full((6, 128), 7)
    for block, bounds in enumerate(ranges):
        for row in range(*bounds):
            want[block] = want[block] * 3 + x[row + 4] - row
    return Launch(fold_rows, (6,), (x, ranges, poisoned(want.shape, np.int32)), {2: want})


@ct.kernel
def fill_until_limit(x, limits, out, rows_read):
    """Adds the rows whose sum is not a multiple of three, until an element passes the limit."""
    block = ct.bid(0)
    limit = ct.load(limits, (block,), ())
    total, row = ct.zeros((1, 64), ct.int32), 0
    while row < x.shape[0]:
        tile = ct.load(x, (row, 0), (1, 64))
        row += 1
        if ct.sum(tile) % 3 == 0:
            continue
        total += tile
        if ct.max(total) > limit:
            break
    ct.store(out, (block, 0), total)
    ct.store(rows_read, (block,), row)


@case("wide")
def while_with_break_and_continue(rng):
    x, limits = rng.integers(0, 100, (20, 64), np.int32), np.array([0, 450, 10**6], np.int32)
    totals = np.cumsum(x * (x.sum(1, keepdims=True) % 3 != 0), 0)
    last = np.minimum(np.searchsorted(totals.max(1), limits, "right"), 19)
    args = (x, limits, poisoned((3, 64), np.int32), poisoned(3, np.int32))
    return Launch(fill_until_limit, (3,), args, {2: totals[last], 3: last + 1})


@ct.kernel
def nested_recurrence(x, out, rounds: int):
    """The carried tiles swap places on every inner trip, and one is transposed on odd outer trips."""
    a, b = ct.load(x, (0, 0), (16, 16)), ct.load(x, (1, 0), (16, 16))
    for outer in range(rounds):
        for inner in range(outer):
            a, b = b, a + b * (inner + 1)
        a, b = b, a
        if outer % 2 == 1:
            a = a.transpose() - ct.min(b, 0, keepdims=True)
    ct.store(out, (0, 0), ct.cat((a, b), 0))


@case("wide")
def nested_loops_carrying_tiles(rng):
    x = rng.integers(-9, 9, (32, 16), np.int64)
    a, b = x[:16], x[16:]
    for outer in range(6):
        for factor in range(1, outer + 1):
            a, b = b, a + b * factor
        a, b = (b.T - a.min(0) if outer % 2 else b), a
    return Launch(nested_recurrence, (1,), (x, poisoned(x.shape, np.int64), 6), {1: np.vstack([a, b])})
