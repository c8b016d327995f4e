"""The ways of addressing global memory, and the order of accesses within a block."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import any_integers, f64, normal, poisoned


@ct.kernel
def embed(table, tokens, out):
    block = ct.bid(0)
    rows = ct.load(tokens, (block,), (16,), padding_mode=ct.PaddingMode.ZERO)
    columns = ct.arange(64, dtype=ct.int32)
    ct.store(out, (block, 0), ct.gather(table, (rows[:, None], columns[None, :]), padding_value=-2.0))


@case("core")
def embedding_gather(rng):
    """Tokens outside the table, negative ones too, read as the padding value."""
    table, tokens = normal(rng, (90, 56), np.float16), rng.integers(0, 90, 41, np.int32)
    tokens[[3, 17, 40]] = [-1, 90, 2**30]
    want = np.array([table[t] if 0 <= t < 90 else np.full(56, -2.0) for t in tokens])
    return Launch(embed, (3,), (table, tokens, poisoned(want.shape, np.float16)), {2: want})


@ct.kernel
def place_rows(x, destinations, out):
    block = ct.bid(0)
    rows = ct.load(destinations, (block,), (8,))
    values = ct.load(x, (block, 0), (8, 32))
    ct.scatter(out, (rows[:, None], ct.arange(32, dtype=ct.int64)[None, :]), values, mask=values > -1.0)


@case("core")
def masked_scatter_with_i64_indices(rng):
    x, destinations = normal(rng, (24, 32)), rng.permutation(40)[:24].astype(np.int64)
    destinations[[2, 11]] = [-5, 2**32 + 1]
    want = poisoned((40, 27))
    for row, destination in zip(x[:, :27], destinations):
        if 0 <= destination < 40:
            want[destination, row > -1] = row[row > -1]
    return Launch(place_rows, (3,), (x, destinations, poisoned(want.shape)), {2: want})


@ct.kernel
def show_padding(x, out):
    modes = (
        ct.PaddingMode.ZERO, ct.PaddingMode.NEG_ZERO, ct.PaddingMode.POS_INF, ct.PaddingMode.NEG_INF,
        ct.PaddingMode.NAN,
    )  # fmt: skip
    for plane, mode in ct.static_iter(enumerate(modes)):
        tile = ct.load(x, (1, 1), (16, 32), padding_mode=mode)
        ct.store(out, (plane, 0, 0), ct.where(ct.isnan(tile), -1, ct.bitcast(tile, ct.int16))[None, :, :])


@case("wide")
def padding_modes(rng):
    x = normal(rng, (27, 48), np.float16)
    want = np.empty((5, 16, 32), np.uint16)
    want[:] = np.array([0x0000, 0x8000, 0x7C00, 0xFC00, 0xFFFF])[:, None, None]
    want[:, :11, :16] = x[16:, 32:].view(np.uint16)
    return Launch(show_padding, (1,), (x, poisoned(want.shape, np.int16)), {1: want.view(np.int16)})


@ct.kernel
def difference(x, y, out):
    where = (ct.bid(0), ct.bid(1))
    ct.store(out, where, ct.load(x, where, (16, 32)) - ct.load(y, where, (16, 32)))


def difference_launch(x, y, out):
    grid = (ct.cdiv(out.shape[0], 16), ct.cdiv(out.shape[1], 32))
    return Launch(difference, grid, (x, y, out), {2: f64(x) - y}, 1e-7)


@case("core")
def views_with_a_row_pitch(rng):
    """The gaps between the output's rows must stay as they were."""
    x, y, out = (normal(rng, (30, pitch))[:, :50] for pitch in (64, 53, 56))
    out[:] = np.nan
    return difference_launch(x, y, out)


@case("wide")
def views_without_a_unit_stride(rng):
    x, y = normal(rng, (60, 150))[::2, ::3], normal(rng, (50, 30)).T
    return difference_launch(x, y, poisoned((100, 31))[::2, :30].T)


@case("wide")
def views_with_stride_zero(rng):
    x, y = np.broadcast_to(normal(rng, 48), (20, 48)), np.broadcast_to(normal(rng, (20, 1)), (20, 48))
    return difference_launch(x, y, poisoned((20, 48)))


@ct.kernel
def reorder_axes(x, out):
    block = ct.bid(0)
    tile = ct.load(x, (0, block, 0), (32, 4, 8), order=(2, 0, 1), latency=2, allow_tma=False)
    ct.store(out, (0, block, 0), tile, order="F")


@case("wide")
def load_and_store_with_axis_orders(rng):
    x = any_integers(rng, (7, 6, 29), np.int8)
    return Launch(reorder_axes, (2,), (x, poisoned((6, 7, 29), np.int8)), {1: x.transpose(1, 0, 2)})


@ct.kernel
def churn(scratch, out, rounds: int):
    """Each round reads what other lanes have just stored, and overwrites what they have just read."""
    block = ct.bid(0)
    mirrored = 31 - ct.arange(32, dtype=ct.int32)
    for step in range(rounds):
        tile = ct.load(scratch, (0, block), (32, 32), order="F")
        ct.store(scratch, (block, 0), tile + step)
        tile = ct.gather(scratch, (32 * block + mirrored[:, None], (mirrored[None, :] + 5) % 32))
        ct.store(scratch, (block, 0), tile * 3)
    ct.store(out, (block,), ct.load(scratch, (32 * block + 9, 0), (1, 32)).reshape((32,)))


@case("wide")
def store_then_load_within_a_block(rng):
    scratch = rng.integers(-1000, 1000, (64, 32), np.int32)
    want = scratch.reshape(2, 32, 32)
    for step in range(5):
        want = 3 * np.roll((want.swapaxes(1, 2) + step)[:, ::-1, ::-1], 5, axis=2)
    args = (scratch, poisoned(64, np.int32), 5)
    return Launch(churn, (2,), args, {0: want.reshape(64, 32), 1: want[:, 9].ravel()})


@ct.kernel
def move_rows(x, sources, targets, out, first_column: int):
    block = (ct.bid(0),)
    wanted = (ct.load(sources, block, (8,)), ct.Slice(first_column, 32))
    tile = ct.load_advanced_indexing(x, wanted, padding_mode=ct.PaddingMode.ZERO)
    ct.store_advanced_indexing(out, (ct.load(targets, block, (8,)), ct.Slice(4, 32)), tile)


@case("wide")
def advanced_indexing(rng):
    x, sources = normal(rng, (50, 40)), rng.integers(0, 50, 16, np.int32)
    sources[5] = 57
    targets = rng.permutation(20)[:16].astype(np.int32)
    want = poisoned((20, 40))
    want[targets, 4:36] = np.pad(x, (0, 16))[sources, 12:44]
    return Launch(move_rows, (2,), (x, sources, targets, poisoned(want.shape), 12), {3: want})


@ct.kernel
def overlapping_windows(x, out):
    """Reads windows that overlap, and writes them with gaps in between."""
    windows = x.tiled_view((4, 16), traversal_steps=(3, 6), padding_mode=ct.PaddingMode.ZERO)
    spaced = out.tiled_view((4, 16), traversal_steps=(5, 20))
    for column in range(windows.num_tiles(1)):
        spaced.store((ct.bid(0), column), windows.load((ct.bid(0), column)))


@case("wide")
def traversal_steps(rng):
    x = normal(rng, (9, 36))
    padded, want = np.pad(x, (0, 16)), poisoned((15, 120))
    for i, j in np.ndindex(3, 6):
        want[5 * i : 5 * i + 4, 20 * j : 20 * j + 16] = padded[3 * i : 3 * i + 4, 6 * j : 6 * j + 16]
    return Launch(overlapping_windows, (3,), (x, poisoned(want.shape)), {1: want})


@ct.kernel
def reverse_segments(x, bounds, out):
    block = ct.bid(0)
    start, stop = ct.load(bounds, (block,), ()), ct.load(bounds, (block + 1,), ())
    segment = x.slice(0, start, stop)
    lanes = ct.arange(32, dtype=ct.int32)
    for part in range(ct.num_tiles(segment, 0, (32,))):
        offsets = stop - 1 - (32 * part + lanes)
        out.get_raw_memory().store_offset(offsets, ct.load(segment, (part,), (32,)), mask=offsets >= start)


@case("wide")
def array_slices_and_raw_offsets(rng):
    x, bounds = normal(rng, 240, np.float64), np.array([0, 3, 3, 171, 240], np.int32)
    want = np.concatenate([segment[::-1] for segment in np.split(x, bounds[1:-1])])
    return Launch(reverse_segments, (4,), (x, bounds, poisoned(240, np.float64)), {2: want})


@ct.kernel
def copy_with_promises(x, out, start: int):
    ct.grid_dependency_control_wait()
    tail = x.slice(0, ct.assume_divisible_by(start, 8), x.shape[0])
    tile = ct.load(tail, (ct.bid(0),), (64,), check_bounds=False)
    ct.assert_(tile >= 0, "negative input")
    ct.printf("block %d\n", ct.bid(0))
    ct.store(out, (ct.bid(0),), tile, check_bounds=False)
    ct.grid_dependency_control_launch_dependents()


@case("wide")
def assumptions_assertions_and_printing(rng):
    x = rng.integers(0, 2**31, 152, np.int32)
    return Launch(copy_with_promises, (2,), (x, poisoned(128, np.int32), 24), {1: x[24:]})
