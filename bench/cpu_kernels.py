"""Ordinary cuTile kernels for the CPU benchmark, and the same work in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import cuda.tile as ct
import numpy as np

Size: TypeAlias = ct.Constant[int]
ZERO = ct.PaddingMode.ZERO
EPSILON = 1e-5


@ct.kernel
def matmul_kernel(a: ct.Array, b: ct.Array, out: ct.Array, rows: Size, columns: Size, depth: Size) -> None:
    row, column = ct.bid(0), ct.bid(1)
    total = ct.zeros((rows, columns), ct.float32)
    for step in range(ct.cdiv(a.shape[1], depth)):
        left = ct.load(a, (row, step), (rows, depth), padding_mode=ZERO)
        right = ct.load(b, (step, column), (depth, columns), padding_mode=ZERO)
        total = ct.mma(left, right, total)
    ct.store(out, (row, column), total)


@ct.kernel
def softmax_kernel(x: ct.Array, out: ct.Array, width: Size) -> None:
    row = ct.load(x, (ct.bid(0), 0), (1, width), padding_mode=ct.PaddingMode.NEG_INF)
    powers = ct.exp(row - ct.max(row, 1, keepdims=True))
    ct.store(out, (ct.bid(0), 0), powers / ct.sum(powers, 1, keepdims=True))


@ct.kernel
def layer_norm_kernel(x: ct.Array, weight: ct.Array, bias: ct.Array, out: ct.Array, width: Size) -> None:
    row = ct.load(x, (ct.bid(0), 0), (1, width), padding_mode=ZERO)
    mean = ct.sum(row, 1, keepdims=True) / x.shape[1]
    centered = ct.where(ct.arange(width, dtype=ct.int32) < x.shape[1], row - mean, 0.0)
    scale = ct.rsqrt(ct.sum(centered * centered, 1, keepdims=True) / x.shape[1] + EPSILON)
    ct.store(out, (ct.bid(0), 0), centered * scale * ct.load(weight, 0, width) + ct.load(bias, 0, width))


@ct.kernel
def blur_kernel(x: ct.Array, out: ct.Array, rows: Size, columns: Size) -> None:
    place = ct.bid(1), ct.bid(0)
    total = ct.zeros((rows, columns), ct.float32)
    for down in ct.static_iter(range(3)):
        for right in ct.static_iter(range(3)):
            shifted = x.slice(0, down, x.shape[0]).slice(1, right, x.shape[1])
            total += ct.load(shifted, place, (rows, columns), padding_mode=ZERO)
    ct.store(out, place, total * (1 / 9))


@dataclass
class Workload:
    """The last array is the result."""

    kernel: Any
    grid: tuple[int, int]
    arrays: list[np.ndarray]
    constants: tuple[int, ...]
    numpy: Callable[..., object]


def arrays(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


def row_tile(width: int) -> int:
    return 1 << (width - 1).bit_length()


def matmul(m: int, n: int, k: int, tile: tuple[int, int, int] = (128, 128, 64)) -> Workload:
    grid = ct.cdiv(m, tile[0]), ct.cdiv(n, tile[1])
    return Workload(matmul_kernel, grid, arrays((m, k), (k, n), (m, n)), tile, np.matmul)


def softmax(m: int, n: int) -> Workload:
    def in_numpy(x: np.ndarray, out: np.ndarray) -> None:
        np.exp(np.subtract(x, x.max(1, keepdims=True), out), out)
        out /= out.sum(1, keepdims=True)

    return Workload(softmax_kernel, (m, 1), arrays((m, n), (m, n)), (row_tile(n),), in_numpy)


def layer_norm(m: int, n: int) -> Workload:
    def in_numpy(x: np.ndarray, weight: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
        np.subtract(x, x.mean(1, keepdims=True), out)
        out *= 1 / np.sqrt(np.vecdot(out, out)[:, None] / n + EPSILON)
        out *= weight
        out += bias

    return Workload(layer_norm_kernel, (m, 1), arrays((m, n), (n,), (n,), (m, n)), (row_tile(n),), in_numpy)


def blur(m: int, n: int, tile: tuple[int, int] = (32, 256)) -> Workload:
    def in_numpy(x: np.ndarray, out: np.ndarray) -> None:
        across = x[:, :-2] + x[:, 1:-1]
        across += x[:, 2:]
        np.add(across[:-2], across[1:-1], out)
        out += across[2:]
        out *= 1 / 9

    grid = ct.cdiv(n, tile[1]), ct.cdiv(m, tile[0])
    return Workload(blur_kernel, grid, arrays((m + 2, n + 2), (m, n)), tile, in_numpy)
