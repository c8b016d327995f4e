"""Compiles kernels with Triton, whose PTX is right on hardware, and simulates them."""

import re

import numpy as np
import triton
import triton.language as tl
from simulate import simulate
from triton.backends.compiler import GPUTarget
from triton.experimental.gluon._runtime import GluonASTSource

TRITON_TYPES = {
    "float16": "fp16",
    "bfloat16": "bf16",
    "float32": "fp32",
    "float64": "fp64",
    "float8_e4m3fn": "fp8e4nv",
    "float8_e5m2": "fp8e5",
    "int8": "i8",
    "uint8": "u8",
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
    source = (GluonASTSource if function.is_gluon() else triton.compiler.ASTSource)(
        function, signature, constants, aligned
    )
    options = {"num_warps": warps, "num_stages": stages, "enable_fp_fusion": True}
    compiled = triton.compile(source, target=GPUTarget("cuda", gpu, 32), options=options)
    launch = {"grid": grid, "block": 32 * warps, "shared_bytes": compiled.metadata.shared, "seed": seed}
    # Triton adds two pointers to scratch memory. The first is for tensor maps.
    size = compiled.metadata.global_scratch_size * np.prod([int(extent) for extent in str(grid).split(",")])
    return simulate(edit(compiled.asm["ptx"]), *arguments, np.zeros(size, np.uint8) if size else 0, 0, **launch)


def replacing(pattern, replacement):
    """An edit for `run`."""

    def edit(ptx):
        edited, count = re.subn(pattern, replacement, ptx)
        assert count > 0
        return edited

    return edit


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


def attend(**options):
    rng = np.random.default_rng(4)
    q, k, v = (rng.uniform(-0.5, 0.5, (rows, 64)).astype(np.float16) for rows in (64, 256, 256))
    outcome = run(attention, q, k, v, np.zeros((64, 64), np.float32), 256, SIZE=64, **options)
    scores = np.exp(q.astype(float) @ k.astype(float).T)
    np.testing.assert_allclose(outcome.arrays[3], scores @ v / scores.sum(1, keepdims=True), atol=1e-4)
    return outcome
