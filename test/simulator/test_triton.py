"""Triton's PTX is right on hardware, so here it must give NumPy's answers and draw no report."""

import re

import numpy as np
import pytest
import triton
import triton.language as tl
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from simulate import Reported, simulate
from triton.backends.compiler import GPUTarget

TRITON_TYPES = {
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8e4nv",
    "float8_e5m2": "fp8e5",
    "int8": "i8",
    "int32": "i32",
}


def run(function, *arguments, grid=1, gpu=80, warps=4, stages=3, seed=0, edit=lambda ptx: ptx, **constants):
    signature = dict.fromkeys(function.arg_names, "constexpr")
    aligned = {}
    for index, (name, argument) in enumerate(zip(function.arg_names, arguments, strict=False)):
        is_array = isinstance(argument, np.ndarray)
        signature[name] = "*" + TRITON_TYPES[argument.dtype.name] if is_array else "i32"
        if is_array or argument % 16 == 0:
            aligned[(index,)] = [["tt.divisibility", 16]]
    source = triton.compiler.ASTSource(function, signature, constants, aligned)
    options = {"num_warps": warps, "num_stages": stages, "enable_fp_fusion": True}
    compiled = triton.compile(source, target=GPUTarget("cuda", gpu, 32), options=options)
    launch = {"grid": grid, "block": 32 * warps, "shared_bytes": compiled.metadata.shared, "seed": seed}
    # Triton adds two pointers to scratch memory.
    return simulate(edit(compiled.asm["ptx"]), *arguments, 0, 0, **launch)


def ran(outcome, pattern):
    return any(re.search(pattern, opcode) for opcode in outcome.counters["opcodes"])


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, STEP: tl.constexpr, TRANSPOSED_B: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), c.dtype.element_ty)
    for start in range(0, k, STEP):
        across, down = start + tl.arange(0, STEP)[None, :], start + tl.arange(0, STEP)[:, None]
        left = tl.load(a + rows * k + across, (rows < m) & (across < k), 0.0)
        offsets = columns * k + down if TRANSPOSED_B else down * n + columns
        right = tl.load(b + offsets, (down < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total, out_dtype=c.dtype.element_ty)
    tl.store(c + rows * n + columns, total, (rows < m) & (columns < n))


def multiply(dtype, accumulator, shape=(96, 80, 208), transposed=False, step=32, **options):
    """Small integers, so that every product and sum is exact."""
    (m, n, k), rng = shape, np.random.default_rng(1)
    limit = 127 if dtype == np.int8 else 3
    a, b = (rng.integers(-limit, limit + 1, size).astype(dtype) for size in [(m, k), (k, n)])
    arguments = a, b.T if transposed else b, np.zeros((m, n), accumulator), m, n, k
    outcome = run(matmul, *arguments, grid="2,2", TILE=64, STEP=step, TRANSPOSED_B=transposed, **options)
    np.testing.assert_array_equal(outcome.arrays[2], a.astype(float) @ b.astype(float))
    return outcome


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
    with pytest.raises(Reported, match=r"test_triton\.py:\d+:\d+\): (race|.* in flight|read of unwritten)"):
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


@triton.jit
def attention(q, k, v, out, length, SIZE: tl.constexpr):
    square = tl.arange(0, SIZE)[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    queries = tl.load(q + square)
    total, weight = tl.zeros((SIZE, SIZE), tl.float32), tl.zeros((SIZE,), tl.float32)
    for start in range(0, length, SIZE):
        scores = tl.exp(tl.dot(queries, tl.trans(tl.load(k + start * SIZE + square))))
        total = tl.dot(scores.to(tl.float16), tl.load(v + start * SIZE + square), total)
        weight += tl.sum(scores, 1)
    tl.store(out + square, total / weight[:, None])


def test_attention():
    rng = np.random.default_rng(4)
    q, k, v = (rng.uniform(-0.5, 0.5, (rows, 64)).astype(np.float16) for rows in (64, 256, 256))
    outcome = run(attention, q, k, v, np.zeros((64, 64), np.float32), 256, SIZE=64)
    scores = np.exp(q.astype(float) @ k.astype(float).T)
    np.testing.assert_allclose(outcome.arrays[3], scores @ v / scores.sum(1, keepdims=True), atol=1e-4)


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
