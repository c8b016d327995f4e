"""Run by `python -m tilec --device=sim -m pytest`. Each line at fault ends in a comment that says so."""

import cuda.tile as ct
import numpy as np
import pytest

import tilec


def report(kernel, blocks, *arguments):
    with pytest.raises(tilec.KernelError) as raised:
        ct.launch(None, (blocks,), kernel, arguments)
    assert str(raised.value).startswith(f"{__file__}:")
    return str(raised.value)


def helper(values, offset):
    ct.scatter(values, ct.arange(16, dtype=ct.int32) + offset, 1, check_bounds=False)  # stray


@pytest.mark.parametrize(("offset", "byte"), [(-1, -4), (1, 64)])
def test_a_stray_store_stops_at_the_edge_of_a_view(offset, byte):
    @ct.kernel
    def fill(views, offset):
        helper(views[0], offset)

    whole = np.zeros(18, "i4")
    message = report(fill, 1, [whole[1:17]], offset)
    assert f"out-of-bounds access to 4 bytes at offset {byte} of 'views[0]' (64 bytes long)" in message
    assert message.endswith("# stray") and whole[0] == whole[17] == 0


def test_blocks_that_store_to_one_tile():
    @ct.kernel
    def fill(result, step):
        ct.store(result, (0,), ct.full((16,), 1 + step * ct.bid(0), ct.int32))  # both

    message = report(fill, 2, np.zeros(16, "i4"), 1)
    assert "race" in message and message.endswith("# both")
    ct.launch(None, (9,), fill, (np.zeros(16, "i4"), 0))


def test_a_block_that_reads_what_another_stores():
    @ct.kernel
    def shift(source, result):
        tile = ct.load(source, (ct.bid(0),), (16,))  # reads
        ct.store(result, (ct.bid(0),), tile)  # writes

    values = np.arange(80)
    message = report(shift, 4, values[1:], values[:-1])
    assert "race" in message and "'result' and 'source'" in message and "# reads" in message and "# writes" in message


@pytest.mark.parametrize("locked", [True, False])
def test_a_sum_needs_its_lock(locked):
    @ct.kernel
    def count(lock, total, locked: ct.Constant[bool]):
        if locked:
            while ct.atomic_cas(lock, 0, 0, 1, memory_order=ct.MemoryOrder.ACQUIRE) == 1:
                pass
        ct.store(total, (0,), ct.load(total, (0,), (256,)) + 1)  # unlocked
        if locked:
            ct.atomic_xchg(lock, 0, 0, memory_order=ct.MemoryOrder.RELEASE)

    lock, total = np.zeros(1, "i4"), np.zeros(256, "i4")
    if locked:
        ct.launch(None, (9,), count, (lock, total, True))
        assert (total == 9).all()
    else:
        assert report(count, 9, lock, total, False).endswith("# unlocked")


def test_atomics_do_not_race():
    @ct.kernel
    def count(totals):
        ct.atomic_add(totals, ct.bid(0) % 2, 1, memory_order=ct.MemoryOrder.RELAXED)

    totals = np.zeros(2, "f2")
    ct.launch(None, (9,), count, (totals,))
    assert list(totals) == [5, 4]
