"""The `bench` cases at real sizes: their data, their answers, and the same work in torch and Triton."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, bfloat16, float16, float32
from torch.nn import functional

Shape = tuple[int, ...]
EPSILON = 1e-5


class TritonCall(NamedTuple):
    kernel: str
    grid: Shape
    arguments: Sequence[Any]
    warps: Shape = (4, 8)
    """Each is timed, and the fastest counts."""

    def launches(self) -> list[Callable[[], object]]:
        # Imported late, so that a broken Triton fails only its own rows.
        triton, kernels = map(importlib.import_module, ["triton", "triton_kernels"])
        triton.set_allocator(lambda size, _alignment, _stream: torch.empty(size, dtype=torch.int8))
        launch = getattr(kernels, self.kernel)[self.grid]
        return [partial(launch, *self.arguments, num_warps=warps, num_stages=3) for warps in self.warps]


@dataclass
class Problem:
    """The case's kernel takes the inputs, the output and the scalars, in that order."""

    inputs: Sequence[Tensor]
    output: Tensor
    grid: Shape
    in_torch: Callable[..., Tensor]
    """On f32 copies of the inputs, it also gives the answer."""
    in_triton: dict[str, TritonCall]
    scalars: Sequence[float] = ()


def normal(dtype: torch.dtype, *shape: int) -> Tensor:
    return torch.randn(shape, dtype=dtype)


def matmul(tile: Shape, m: int, n: int, k: int) -> Problem:
    a, b, c = normal(float16, m, k), normal(float16, k, n), normal(float16, m, n)
    grid, warps = (m // tile[0], n // tile[1]), (8,) if tile[1] > 128 else (4, 8)
    forms = {"triton": "matmul", "triton tma": "matmul_tma"}
    calls = {form: TritonCall(kernel, grid, (a, b, c, m, n, k, *tile), warps) for form, kernel in forms.items()}
    return Problem((a, b), c, grid, torch.mm, calls)


def persistent_matmul(m: int, n: int, k: int) -> Problem:
    a, b, c = normal(float16, m, k), normal(float16, k, n), normal(float16, m, n)
    grid = (2 * torch.cuda.get_device_properties(0).multi_processor_count,)
    call = TritonCall("persistent_matmul_tma", grid, (a, b, c, m, n, k, 64, 128, 64), (4,))
    return Problem((a, b), c, grid, torch.mm, {"triton tma": call})


def linear_gelu(m: int, n: int, k: int) -> Problem:
    def in_torch(x: Tensor, weights: Tensor, bias: Tensor) -> Tensor:
        return functional.gelu(functional.linear(x, weights, bias), approximate="tanh")

    inputs = normal(bfloat16, m, k), normal(bfloat16, n, k) / math.sqrt(k), normal(bfloat16, n)
    out, grid = normal(bfloat16, m, n), (m // 128, n // 128)
    call = TritonCall("linear_gelu_tma", grid, (*inputs, out, m, n, k, 128, 128, 64))
    return Problem(inputs, out, grid, in_torch, {"triton tma": call})


def attention(dtype: torch.dtype, causal: bool, heads: int, length: int, depth: int) -> Problem:
    def in_torch(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        # The fused kernels need a batch axis.
        return functional.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=causal)[0]

    q, k, v, out = (normal(dtype, heads, length, depth) for _ in range(4))
    grid, scale_log2 = (length // 128, heads), math.log2(math.e) / math.sqrt(depth)
    calls = {
        form: TritonCall("attention", grid, (q, k, v, out, length, scale_log2, 128, 64, depth, causal, tma), (8,))
        for form, tma in [("triton", False), ("triton tma", True)]
    }
    return Problem((q, k, v), out, grid, in_torch, calls, [scale_log2])


def axpy(length: int) -> Problem:
    x, y, out = (normal(float32, length) for _ in range(3))
    grid = (length // 1024,)
    call = TritonCall("axpy", grid, (x, y, out, 1.5, 1024))
    return Problem((x, y), out, grid, lambda x, y: torch.add(y, x, alpha=1.5), {"triton": call}, [1.5])


def swiglu(rows: int, width: int) -> Problem:
    gate, value, out = (normal(bfloat16, rows, width) for _ in range(3))
    call = TritonCall("swiglu", (rows * width // 2048,), (gate, value, out, 2048))
    return Problem((gate, value), out, (rows // 4, width // 512), lambda g, v: functional.silu(g) * v, {"triton": call})


def softmax(rows: int, width: int) -> Problem:
    x, out = normal(float32, rows, width), normal(float32, rows, width)
    call = TritonCall("softmax", (rows,), (x, out, width))
    return Problem((x,), out, (rows,), partial(torch.softmax, dim=1), {"triton": call})


def layer_norm(rows: int, width: int) -> Problem:
    def in_torch(x: Tensor, gain: Tensor, shift: Tensor) -> Tensor:
        return functional.layer_norm(x, (width,), gain, shift, EPSILON)

    inputs = normal(float16, rows, width) * 2 + 1, normal(float16, width), normal(float16, width)
    out = normal(float16, rows, width)
    call = TritonCall("layer_norm", (rows,), (*inputs, out, width, EPSILON, 1 << (width - 1).bit_length()))
    return Problem(inputs, out, (rows,), in_torch, {"triton": call})


def rms_norm(rows: int, width: int) -> Problem:
    x, gain, out = normal(bfloat16, rows, width) * 3, normal(bfloat16, width), normal(bfloat16, rows, width)
    call = TritonCall("rms_norm", (rows,), (x, gain, out, EPSILON, width))
    return Problem((x, gain), out, (rows,), lambda x, g: functional.rms_norm(x, (width,), g, EPSILON), {"triton": call})


def transpose(rows: int, columns: int) -> Problem:
    x, out, grid = normal(float32, rows, columns), normal(float32, columns, rows), (rows // 64, columns // 64)
    call = TritonCall("transpose", grid, (x, out, rows, columns, 64))
    return Problem((x,), out, grid, lambda x: x.T.contiguous(), {"triton": call})


def copy(length: int) -> Problem:
    return Problem((normal(float32, length),), normal(float32, length), (), torch.clone, {})


class Workload(NamedTuple):
    build: Callable[..., Problem]
    shapes: list[Shape]
    """Multiples of the case's tiles. Those of memory-bound kernels are several times the size of the L2 cache."""
    tiny: Shape
    operations: Callable[..., int] | None = None
    """Of a shape. Without it, the kernel's rate is the bytes of its inputs and output."""


def product(m: int, n: int, k: int) -> int:
    return 2 * m * n * k


def two_products(heads: int, length: int, depth: int) -> int:
    return 2 * heads * product(length, length, depth)


def causal_products(heads: int, length: int, depth: int) -> int:
    return two_products(heads, length, depth) // 2


CUBES: list[Shape] = [(4096, 4096, 4096), (8192, 8192, 8192)]
HEADS: list[Shape] = [(64, 4096, 128)]
WORKLOADS = {
    "copy": Workload(copy, [(2**26,)], (4096,)),
    "matmul_f16_128x128x64": Workload(partial(matmul, (128, 128, 64)), CUBES, (256, 128, 192), product),
    "matmul_f16_128x256x64": Workload(partial(matmul, (128, 256, 64)), CUBES, (128, 512, 192), product),
    "matmul_transposed_b_bias_gelu": Workload(linear_gelu, CUBES[:1], (128, 256, 192), product),
    "matmul_persistent": Workload(persistent_matmul, CUBES[:1], (192, 256, 128), product),
    "attention_d128": Workload(partial(attention, float16, False), HEADS, (2, 128, 128), two_products),
    "attention_d128_causal": Workload(partial(attention, bfloat16, True), HEADS, (2, 256, 128), causal_products),
    "axpy_aligned": Workload(axpy, [(2**26,)], (4096,)),
    "swiglu_bf16": Workload(swiglu, [(16384, 8192)], (16, 1024)),
    "softmax_row_4096": Workload(softmax, [(16384, 4096)], (4, 4096)),
    "layer_norm_f16": Workload(layer_norm, [(32768, 5120)], (4, 5120)),
    "rms_norm_bf16": Workload(rms_norm, [(32768, 4096)], (4, 4096)),
    "transpose_64x64_f32": Workload(transpose, [(8192, 8192)], (128, 192)),
}
"""By the name of the case, after the copy that memory-bound kernels are held against."""
