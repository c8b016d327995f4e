"""Matrix products and their meanings."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from . import nibbles
from .accesses import require_exact_sum
from .arithmetic import binary, constant, read_as
from .builder import Builder
from .elements import ARITHMETIC_FLOATS, BF16, E2M1, E4M3, E5M2, E8M0, F16, F32, F64, I8, I32, TF32, Array, Number
from .ir import Shape, Tile, Value, types
from .places import view_place, whole_place
from .shapes import permute
from .values import convert, fresh, load_from, obtain, small, source

FACTORS = {F16: 10, BF16: 3, TF32: 3, F32: 2, F64: 1.5, I8: 3, E4M3: 1, E5M2: 1}


@dataclass
class Product:
    lhs: Tile
    rhs: Tile
    acc: Tile


def random_product(g: Builder, like: Value | None = None) -> Product:
    """If there is a matrix `like`, one factor has its shape."""
    written = {buffer.number for buffer in g.scope.tokens}
    factor = g.weighted({number: weight + 10 * (number in written) for number, weight in FACTORS.items()})
    half_sum = factor in (F16, E4M3, E5M2) and g.chance(0.2)
    total = I32 if factor is I8 else F64 if factor is F64 else F16 if half_sum else F32
    largest = min(max(g.index_bits // 2 + 1, 4), 6 if factor in (F32, F64) else 7)
    m, n, k = (1 << (g.between(0, largest) if g.spoils(0.35) else g.between(4, largest)) for _ in range(3))
    if not g.spoils(0.8):
        # Tall enough for the instructions of a group of four warps.
        m = g.one_of(64, 64, 128, 128, 256) if factor not in (F32, F64) else m
    elif g.chance(0.2):
        m, n, k = g.random.sample([g.one_of(128, 256, 512), g.one_of(1, 8, 16, 32, 64), g.one_of(1, 8, 16, 32)], 3)
    batch: Shape = (g.one_of(1, 2, 2, 4, 8),) if g.spoils(0.25) and max(m * n, m * k, n * k) <= 1024 else ()
    if like and len(like.shape) in (2, 3) and max(like.shape) <= 128:
        batch = like.shape[:-2]
        m, k, n = g.one_of((*like.shape[-2:], n), (*like.shape[-2:], n), (m, *like.shape[-2:]))
        if batch and batch[0] * max(m * n, m * k, n * k) > 8192:
            batch = ()
    return Product(Tile((*batch, m, k), factor), Tile((*batch, k, n), factor), Tile((*batch, m, n), total))


def factor(g: Builder, tile: Tile, reuse: float) -> Value:
    kind = g.weighted({"plain": 6, "view": 6, "transposed": 3, "converted": 2, "shifted": 1})
    if g.favours_views and not g.spoils(1):
        kind = g.weighted({"view": 4, "transposed": 1})
    if kind == "transposed":
        axes = [*range(len(tile.shape) - 2), len(tile.shape) - 1, len(tile.shape) - 2]
        return permute(g, factor(g, tile.shaped([tile.shape[axis] for axis in axes]), reuse), axes)
    if kind == "converted":
        return convert(g, fresh(g, tile.of(g.one_of(F32, F16, BF16, E4M3, I8))), tile.number)
    if kind == "view":
        buffer = source(g, tile.number)
        value = load_from(g, buffer, view_place(g, buffer, tile.shape, "load"))
    else:
        value = obtain(g, tile, reuse)
    if tile.number.is_float:
        value = small(g, value)
    if kind == "shifted" and tile.number in ARITHMETIC_FLOATS:
        return binary(g, "addf", value, constant(g, tile, 1))
    return value


def exact_product(total: Number, a: Array, b: Array, c: Array) -> Any:
    # Tensor cores keep fewer bits of a sum than its type has.
    require_exact_sum(total, 2 * (abs(a) @ abs(b) + abs(c)), a, b, c)
    return a @ b + c


def multiply(g: Builder, lhs: Value, rhs: Value, acc: Value) -> Value:
    operands, signs = [lhs, rhs, acc], [g.one_of("signed", "unsigned") for _ in range(2)]

    def whole(a: Array, b: Array, c: Array) -> Any:
        return (read_as(signs[0], I8, a).astype(float) @ read_as(signs[1], I8, b).astype(float)).astype(np.int64) + c

    def scaled(a: Array, b: Array, c: Array, a_scale: Array, b_scale: Array) -> Any:
        return exact_product(F32, a * a_scale.repeat(32, -1), b * b_scale.repeat(32, -2), c)

    if lhs.number is I8:
        return g.pure(f"mmai $0, $1, $2 {' '.join(signs)} : {types(operands)}", operands, acc.type, whole)
    *batch, m, k = lhs.shape
    if lhs.number.bits == 8 and acc.number is F32 and k >= 32 and g.chance(0.5):
        for shape in (*batch, m, k // 32), (*batch, k // 32, rhs.shape[-1]):
            buffer = g.buffer(E8M0, (1, 2, 4))
            operands.append(load_from(g, buffer, whole_place(g, buffer, shape)))
        return g.pure(f"mmaf_scaled $0, $1, $2, $3, $4 : {types(operands)}", operands, acc.type, scaled)
    return g.pure(f"mmaf $0, $1, $2 : {types(operands)}", operands, acc.type, partial(exact_product, acc.number))


def four_bit_product(g: Builder) -> None:
    (m, n, k), run = (g.power_of_two(8) * 16 for _ in range(3)), g.one_of(16, 32)
    k, factors, scales = max(k, run), [], []
    scale = E8M0 if run == 32 or g.chance(0.5) else E4M3
    for shape, scale_shape in ((m, k), (m, k // run)), ((k, n), (k // run, n)):
        is_transposed = g.chance(0.5)
        rows, columns = shape[::-1] if is_transposed else shape
        unpacked = nibbles.unpack(g, obtain(g, Tile((rows, columns // 2), I8), 0.2), Tile((rows, columns), E2M1))
        factors.append(permute(g, unpacked, [1, 0]) if is_transposed else unpacked)
        buffer = g.buffer(scale, (2, 4, 8))
        scales.append(load_from(g, buffer, whole_place(g, buffer, scale_shape)))

    def meaning(a: Array, b: Array, c: Array, a_scale: Array, b_scale: Array) -> Any:
        return exact_product(F32, a * a_scale.repeat(run, 1), b * b_scale.repeat(run, 0), c)

    operands = [*factors, initial_sum(g, Tile((m, n), F32)), *scales]
    g.offer(g.pure(f"mmaf_scaled $0, $1, $2, $3, $4 : {types(operands)}", operands, operands[2].type, meaning))


def initial_sum(g: Builder, tile: Tile) -> Value:
    return constant(g, tile, 0) if g.chance(0.6) else small(g, obtain(g, tile))
