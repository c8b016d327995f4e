"""Run by `python -m tilec --device=DEVICE -m pytest`, for each device that needs no GPU."""

import dataclasses
import mmap
import os
import threading
import tracemalloc
from types import SimpleNamespace
from unittest import mock

import cuda.tile as ct
import ml_dtypes
import numpy as np
import pytest
from cuda.tile import _compile
from cuda.tile import launch as imported_launch

import tilec


@ct.kernel
def copy(source, result):
    index = (ct.bid(0), ct.bid(1))
    ct.store(result, index, ct.load(source, index, (4, 16)))


def copied(source, result=None):
    result = np.zeros(source.shape, source.dtype) if result is None else result
    ct.launch(None, (ct.cdiv(source.shape[0], 4), ct.cdiv(source.shape[1], 16)), copy, (source, result))
    return result


def matrix(dtype=np.float32):
    return np.arange(1, 1 + 7 * 37).reshape(7, 37).astype(dtype)


NARROW = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float8_e8m0fnu]


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", *NARROW])
def test_each_dtype_is_read_as_itself(dtype):
    @ct.kernel
    def widen(source, result):
        ct.store(result, (0,), ct.load(source, (0,), (8,)).astype(ct.float32))

    source, result = (
        np.array([1, 2, 4, 64, -8, 0.5]).astype(int if np.dtype(dtype).kind in "iu" else float),
        np.zeros(6, "f4"),
    )
    source = source.astype(dtype)
    ct.launch(None, (1,), widen, (source, result))
    np.testing.assert_array_equal(result, source.astype("f4"))


@pytest.mark.parametrize("view", [np.transpose, lambda a: a[1:, 3:], lambda a: a[::2, ::3], lambda a: a[2:3]])
def test_views_are_read_and_written_in_place(view):
    result, expected = np.zeros_like(matrix()), np.zeros_like(matrix())
    view(expected)[...] = view(matrix())
    copied(view(matrix()), view(result))
    np.testing.assert_array_equal(result, expected)


def test_views_of_one_array():
    both, expected = matrix(), matrix()
    expected[:, 1:36:2] = expected[:, 0:36:2]
    copied(both[:, 0:36:2], both[:, 1:36:2])
    np.testing.assert_array_equal(both, expected)
    np.testing.assert_array_equal(copied(both, both), expected)


def test_any_array_with_dlpack():
    result = np.zeros_like(matrix())
    copied(matrix(), SimpleNamespace(__dlpack__=result.__dlpack__))
    np.testing.assert_array_equal(result, matrix())


def test_an_empty_array():
    result = matrix()
    ct.launch(None, (1,), copy, (matrix(), result[:0]))
    np.testing.assert_array_equal(result, matrix())


def test_a_read_only_array_is_read_but_never_written(tmp_path):
    repeated = np.broadcast_to(matrix()[0], (7, 37))
    np.testing.assert_array_equal(copied(repeated), repeated)
    (tmp_path / "zeros").write_bytes(bytes(matrix().nbytes))
    with (tmp_path / "zeros").open("rb") as file:
        mapped = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), "f4").reshape(7, 37)
    with pytest.raises(ValueError, match="read-only"):
        copied(matrix(), mapped)
    assert not mapped.any()


def test_a_read_only_array_is_not_copied_for_a_kernel_that_only_loads_it():
    source, result = np.ones((4, 1 << 18), "f4"), np.zeros((4, 16), "f4")
    source.flags.writeable = False
    ct.launch(None, (1,), copy, (source, result))
    tracemalloc.start()
    ct.launch(None, (1,), copy, (source, result))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.all() and (peak < source.nbytes or os.environ["TILEC_INSTALLED"].startswith("sim"))


@pytest.mark.parametrize("way", range(4))
def test_no_way_of_storing_reaches_a_read_only_array(way):
    @ct.kernel
    def change(array, rows, way: ct.Constant[int]):
        if way == 0:
            ct.scatter(array, ct.arange(4, dtype=ct.int32), 1)
        elif way == 1:
            ct.atomic_add(array, 0, 1)
        elif way == 2:
            ct.store(rows[0], (0,), ct.ones((4,), ct.int32))
        else:
            chosen = array if ct.bid(0) == 0 else array.slice(0, 0, 4)
            ct.store(chosen, (0,), ct.ones((4,), ct.int32))

    array = np.frombuffer(bytes(32), "i4")
    with pytest.raises(ValueError, match="read-only"):
        ct.launch(None, (1,), change, (array, [array if way == 2 else array.copy()], way))
    assert not array.any()


class OnGpu:
    shape, dtype = (1, 1), "f4"

    def __init__(self):
        self.__cuda_array_interface__ = {"shape": self.shape, "typestr": "<f4", "data": (256, False)}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (matrix()[::-1], "negative strides"),
        (np.broadcast_to(matrix()[0, ::-1], (7, 37)), "negative strides"),
        (matrix(">f4"), "byte order"),
        (np.zeros(65, "u1")[1:].view("f4").reshape(4, 4), "not aligned"),
        (OnGpu(), "not in the CPU's memory"),
    ],
)
def test_arrays_that_no_kernel_can_take(source, reason):
    with pytest.raises(ValueError, match=f"argument #0 .*{reason}"):
        copied(source)


@dataclasses.dataclass(frozen=True)
class Scaled:
    values: object
    factor: float


def test_every_kind_of_argument():
    @ct.kernel
    def total(rows, pair, scaled, count: ct.ScalarInt64, negate, result, tile: ct.Constant[int]):
        sums = ct.load(pair[0], (0,), (tile,)) + pair[1] + ct.load(scaled.values, (0,), (tile,)) * scaled.factor
        for index in range(len(rows)):
            sums += ct.load(rows[index], (0,), (tile,))
        sums += count >> 40
        ct.store(result, (0,), -sums if negate else sums)

    rows, result = matrix()[:, :16], np.zeros(16, "f4")
    for length in (7, 2):
        imported_launch(
            0, (1,), total, (list(rows[:length]), (rows[1], -3), Scaled(rows[2], 0.5), 5 << 40, True, result, 16)
        )
        np.testing.assert_array_equal(result, -(rows[:length].sum(0) + rows[1] - 3 + rows[2] / 2 + 5))


def test_a_kernel_is_compiled_once():
    copied(matrix())
    with mock.patch.object(_compile, "compile_tile", side_effect=AssertionError("compiled again")):
        np.testing.assert_array_equal(copied(2 * matrix()), 2 * matrix())


def test_threads_keep_their_own_lists():
    @ct.kernel
    def last(rows, result):
        ct.store(result, (0,), ct.load(rows[len(rows) - 1], (0,), (16,)))

    def work(number):
        for _ in range(50):
            results[number] = 0
            ct.launch(None, (1,), last, ([np.full(16, number, "i4")] * (1 + number), results[number]))
            totals[number] += results[number, 0]

    results, totals = np.zeros((4, 16), "i4"), [0] * 4
    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for action in (threading.Thread.start, threading.Thread.join):
        list(map(action, threads))
    assert totals == [0, 50, 100, 150]


def test_a_failed_assertion_is_an_exception_and_the_next_launch_works():
    @ct.kernel
    def only_first():
        ct.assert_(ct.bid(0) == 0, "a later block")

    with pytest.raises(tilec.KernelError) as raised:
        ct.launch(None, (2,), only_first, ())
    assert "a later block" in str(raised.value) and "ct.assert_(ct.bid(0) == 0" in str(raised.value)
    ct.launch(None, (1,), only_first, ())


def test_grids_have_a_gpus_limits():
    with pytest.raises(ValueError, match=r"Grid\[1\] is too big"):
        ct.launch(None, (1, 65536), copy, (matrix(), matrix()))


@pytest.mark.parametrize("timeout", [None, 60])
def test_the_autotuner(timeout):
    @ct.kernel
    def fill(result, tile: ct.Constant[int]):
        ct.store(result, (ct.bid(0),), ct.ones((tile,), ct.float32))

    result = np.zeros(64, "f4")
    tuned = ct.tune.exhaustive_search(
        [16, 24, 64],
        None,
        lambda tile: (64 // tile,),
        fill,
        lambda tile: (result, tile),
        single_run_timeout_sec=timeout,
    )
    assert {success.config for success in tuned.successes} == {16, 64} and tuned.best.mean_us > 0
    assert result.all()


def test_the_autotuner_outlives_a_kernel_that_never_ends():
    @ct.kernel
    def wait(flag):
        while ct.atomic_add(flag, 0, 0) == 0:
            pass

    tuned = ct.tune.exhaustive_search(
        [0, 1], None, lambda _: (1,), wait, lambda flag: (np.full(1, flag, "i4"),), single_run_timeout_sec=3
    )
    assert tuned.best.config == 1 and [failure[0] for failure in tuned.failures] == [0]


def test_the_autotuner_outlives_a_kernel_that_crashes():
    @ct.kernel
    def stray(values, step: ct.Constant[int]):
        ct.scatter(values, ct.arange(16, dtype=ct.int64) * step * step, 1, check_bounds=False)

    tuned = ct.tune.exhaustive_search(
        [1, 1 << 23], None, lambda _: (1,), stray, lambda step: (np.zeros(16, "i4"), step), single_run_timeout_sec=60
    )
    assert tuned.best.config == 1 and [failure[:2] for failure in tuned.failures] == [(1 << 23, tilec.KernelError)]


def test_an_array_past_32_bits():
    @ct.kernel
    def fill_last(values: ct.IndexedWithInt64):
        ct.store(values, (values.shape[0] // 64,), ct.full((64,), 7, ct.int8))

    # Only the pages that are touched take memory.
    values = np.frombuffer(mmap.mmap(-1, (1 << 32) + 5, flags=mmap.MAP_PRIVATE), "i1")
    ct.launch(None, (1,), fill_last, (values,))
    assert values[-6:].tolist() == [0, 7, 7, 7, 7, 7] and not values[:64].any()
