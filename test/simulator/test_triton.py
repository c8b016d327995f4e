"""Triton's PTX is right on hardware, so here it must give NumPy's answers and draw no report."""

import re

import numpy as np
import pytest
import triton
import triton.language as tl
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from peer import attend, multiply, ran, run
from simulate import Reported


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("dtype", "accumulator", "gpu", "instruction"),
    [
        (np.float16, np.float32, 80, "m16n8k16.row.col.f32.f16.f16.f32"),
        (np.float16, np.float16, 80, "m16n8k16.row.col.f16.f16.f16.f16"),
        (bfloat16, np.float32, 80, "m16n8k16.row.col.f32.bf16.bf16.f32"),
        (np.float32, np.float32, 80, "m16n8k8.row.col.f32.tf32.tf32.f32"),
        (np.float64, np.float64, 80, "m8n8k4.row.col.f64.f64.f64.f64"),
        (np.int8, np.int32, 80, "m16n8k32.row.col.satfinite.s32.s8.s8.s32"),
        (float8_e4m3fn, np.float32, 89, "m16n8k32.row.col.f32.e4m3.e4m3.f32"),
        (float8_e5m2, np.float32, 89, "m16n8k32.row.col.f32.e5m2.e5m2.f32"),
    ],
)
def test_matmul(dtype, accumulator, gpu, instruction, transposed):
    outcome = multiply(dtype, accumulator, transposed=transposed, gpu=gpu)
    assert ran(outcome, instruction) and ran(outcome, "cp.async.cg")


@pytest.mark.parametrize("seed", range(3))
def test_matmul_with_unaligned_rows(seed):
    assert ran(multiply(np.float16, np.float32, (67, 99, 75), seed=seed, warps=8), r"ldmatrix.*trans")


@pytest.mark.parametrize("seed", range(3))
def test_matmul_without_its_barriers(seed):
    with pytest.raises(Reported, match=r"peer\.py:\d+:\d+\): (race|.* in flight|read of unwritten)"):
        multiply(np.float16, np.float32, seed=seed, edit=lambda ptx: re.sub(r"bar\.sync\s+0;", "", ptx))


@pytest.mark.parametrize("seed", range(3))
def test_matmul_without_the_barrier_after_its_wait(seed):
    def edit(ptx):
        return re.sub(r"(cp\.async\.wait_group\s+[1-9];\s*)bar\.sync\s+0;", r"\1", ptx)

    with pytest.raises(Reported, match=r"race|in flight|unwritten"):
        multiply(np.float16, np.float32, seed=seed, edit=edit)


@pytest.mark.parametrize("replacement", ["", "cp.async.wait_group 3;"])
def test_matmul_without_its_wait(replacement):
    with pytest.raises(Reported, match=r"(?s)while a copy to there is in flight.*ldmatrix.*cp\.async"):
        multiply(np.float16, np.float32, edit=lambda ptx: re.sub(r"cp\.async\.wait_group\s+2;", replacement, ptx))


@triton.jit
def softmax(x, y, n, WIDTH: tl.constexpr):
    columns = tl.arange(0, WIDTH)
    offsets = tl.program_id(0) * n + columns
    row = tl.load(x + offsets, columns < n, -float("inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row))
    tl.store(y + offsets, weights / tl.sum(weights), columns < n)


@pytest.mark.parametrize(("dtype", "width", "tolerance"), [(np.float32, 1024, 2e-6), (np.float16, 781, 1e-3)])
def test_softmax(dtype, width, tolerance):
    x = np.random.default_rng(2).uniform(-1, 1, (7, width)).astype(dtype)
    outcome = run(softmax, x, np.zeros_like(x), width, grid=7, WIDTH=1024)
    weights = np.exp(x.astype(float))
    np.testing.assert_allclose(outcome.arrays[1], weights / weights.sum(1, keepdims=True), rtol=tolerance)
    assert ran(outcome, "shfl.sync.bfly")


def test_softmax_past_the_last_row():
    x = np.zeros((7, 1024), np.float32)
    with pytest.raises(Reported, match=r"(?s)test_triton\.py:.*out-of-bounds .* of global buffer 0.*block \(7, 0, 0\)"):
        run(softmax, x, x, 1024, grid=8, WIDTH=1024)


@triton.jit
def transpose(x, y, m, n, TILE: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * TILE + tl.arange(0, TILE)
    tile = tl.load(x + rows[:, None] * n + columns[None, :])
    tl.store(y + columns[:, None] * m + rows[None, :], tl.trans(tile))


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64])
def test_transpose(dtype):
    x = np.random.default_rng(3).integers(-99, 99, (128, 192)).astype(dtype)
    outcome = run(transpose, x, np.zeros((192, 128), dtype), 128, 192, grid="2,3", TILE=64)
    np.testing.assert_array_equal(outcome.arrays[1], x.T)
    assert outcome.counters["sectors_moved"] == outcome.counters["sectors_needed"] == 2 * x.nbytes // 32
    assert outcome.counters["bank_conflicts"] == 0


def test_attention():
    assert ran(attend(), "mma.sync")


@triton.jit
def scan_and_sort(x, sums, ordered, summary, SIZE: tl.constexpr):
    index = tl.arange(0, SIZE)
    values = tl.load(x + index)
    tl.store(sums + index, tl.cumsum(values))
    tl.store(ordered + index, tl.sort(values))
    tl.store(summary, tl.argmax(values, 0))
    tl.store(summary + 1, tl.min(values))
    tl.store(summary + 32 + tl.arange(0, 32), tl.histogram(values & 31, 32))


def test_scan_sort_and_histogram():
    x = np.random.default_rng(5).integers(-999, 999, 512, np.int32)
    outcome = run(scan_and_sort, x, x, x, np.zeros(64, np.int32), SIZE=512)
    _, sums, ordered, summary = outcome.arrays
    np.testing.assert_array_equal(sums, x.cumsum())
    np.testing.assert_array_equal(ordered, np.sort(x))
    assert list(summary) == [x.argmax(), x.min(), *[0] * 30, *np.bincount(x & 31)]
    assert ran(outcome, "shfl.sync.up") and ran(outcome, "redux")


@triton.jit
def add_in_turn(turn, order, totals, SIZE: tl.constexpr):
    """The last block goes first, so the others must wait for blocks that have not started."""
    own = tl.num_programs(0) - 1 - tl.program_id(0)
    while tl.atomic_cas(turn, own, own) != own:
        pass
    index = tl.arange(0, SIZE)
    tl.store(order + index, tl.load(order + index) * 3 + own)
    tl.atomic_add(totals + index % 4, tl.full((SIZE,), 1, totals.dtype.element_ty))
    tl.debug_barrier()
    tl.atomic_xchg(turn, own + 1)


@pytest.mark.parametrize(("seed", "dtype"), [(0, np.float16), (1, np.float32), (2, np.int32)])
def test_blocks_that_wait_for_each_other(seed, dtype):
    arrays = np.zeros(1, np.int32), np.zeros(128, np.int32), np.zeros(4, dtype)
    _, order, totals = run(add_in_turn, *arrays, grid=17, seed=seed, SIZE=128).arrays
    assert set(order) == {sum(turn * 3 ** (16 - turn) for turn in range(17))}
    assert set(totals) == {17 * 32}


def test_blocks_whose_turn_never_comes():
    with pytest.raises(Reported, match="deadlock"):
        run(add_in_turn, np.full(1, -1, np.int32), np.zeros(128, np.int32), np.zeros(4, np.int32), grid=9, SIZE=128)
