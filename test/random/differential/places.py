"""Random places in memory: tiles of pointers from index arithmetic, and tiles of views."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from typing import Any

import numpy as np

from .accesses import PADDINGS, Place, Pointers, View, ViewTile, load, make_token
from .arithmetic import COMPARISONS, binary, cast, compare, constant, iota, offset, select, signed_binary
from .assumptions import assume
from .builder import Builder, Index
from .elements import I1, I8, I16, I32, I64, Number, require
from .ir import ONE_BLOCK, Op, Shape, Tile, Value
from .memory import Memory
from .shapes import along, broadcast, cat, extract, insert, permute, reshape


def scalar(g: Builder, value: int, number: Number = I32) -> Value:
    """A constant, or a parameter."""
    if g.chance(0.5):
        return constant(g, Tile((), number), value)
    parameter = Value(Tile((), number), int(number.fit(value)))
    return parameter if g.spoils(0.2) else assume(g, parameter)


def splat(g: Builder, tile: Tile, value: int) -> Value:
    return constant(g, tile, value) if g.chance(0.5) else broadcast(g, scalar(g, value, tile.number), tile.shape)


def grid_index(g: Builder) -> Index:
    """The block's position along one axis of the grid, or that axis's length."""
    axis, is_position = g.one_of(g.grid.index(max(g.grid)), g.between(0, 2)), g.chance(0.8)

    def meaning(memory: Memory) -> list[Any]:
        return [np.array(each) for each in (memory.block if is_position else memory.grid)]

    text = f"{'get_tile_block_id' if is_position else 'get_num_tile_blocks'} : tile<i32>"
    return Index(g.add(Op(text, [], [Value(Tile((), I32)) for _ in g.grid], meaning))[axis], g.grid[axis] - is_position)


def index(g: Builder, limit: int) -> Index:
    """A scalar from 0 to `limit`, which often changes from trip to trip, or from block to block."""
    by_trip = bool(g.scope.counters) and g.chance(0.6)
    if by_trip or (g.grid != ONE_BLOCK and g.chance(0.4)):
        counter = g.one_of(g.scope.counters[-1], *g.scope.counters) if by_trip else grid_index(g)
        if counter.limit <= limit:
            return counter
        return Index(signed_binary(g, "remi", "signed", counter.value, scalar(g, limit + 1)), limit)
    if limit and g.chance(0.08):
        return Index(loaded_indices(g, (), limit + 1), limit)
    value = g.between(0, min(limit, g.one_of(0, 2, 64)))
    return Index(scalar(g, value), value)


def loaded_indices(g: Builder, shape: Shape, count: int) -> Value:
    buffer = g.buffer(I32, range(count))
    pointers = offset(g, buffer, index(g, 40).value) if g.scope.counters else buffer
    if shape:
        pointers = offset(g, broadcast(g, pointers, shape), reshape(g, iota(g, prod(shape)), shape))
    return load(g, Pointers(pointers, None), make_token(g))[0]


def disturbed(g: Builder, indices: Value, is_injective: bool) -> Value:
    """One step of index arithmetic."""
    tile, sign = indices.tile, g.one_of("signed", "unsigned")
    amount = g.one_of(1, 2, 3, 4, 4, 6, 8, 8, 12, 16, 16, 32, 64)
    kinds = ["add", "add", "subtract", "reverse", "xori", "scale", "assume", "rotate", "narrow", "select", "shli"]
    kind = g.one_of(
        *kinds, *([] if is_injective else ["divi", "divi", "remi", "remi", "shri", "bits", "clamp", "load"])
    )
    match kind:
        case "add" | "subtract":
            return binary(g, "addi" if kind == "add" else "subi", indices, splat(g, tile, amount))
        case "reverse":
            return binary(g, "subi", splat(g, tile, tile.size - 1), indices)
        case "xori":
            return binary(g, "xori", indices, splat(g, tile, amount))
        case "scale":
            return binary(g, "muli", indices, splat(g, tile, g.one_of(1, 1, 2, 3, -1)))
        case "rotate":
            moved = binary(g, "addi", indices, splat(g, tile, amount))
            return signed_binary(g, "remi", sign, moved, splat(g, tile, tile.size + g.one_of(0, 0, 1, 4, 8)))
        case "narrow":
            narrow = cast(g, indices, g.one_of(I8, I16, I32))
            moved = binary(g, "addi", narrow, splat(g, narrow.tile, g.one_of(0, 0, 120, 124, 126, -4, -8)))
            return cast(g, moved, tile.number, sign)
        case "select":
            return select(g, bound(g, indices), indices, disturbed(g, indices, is_injective))
        case "shli" | "shri":
            return signed_binary(g, kind, sign, indices, splat(g, tile, g.between(0, 2)))
        case "divi":
            rounding = g.one_of("zero", "zero", "positive_inf", "negative_inf" if sign == "signed" else "zero")
            return signed_binary(g, kind, sign, indices, splat(g, tile, amount), rounding)
        case "remi":
            return signed_binary(g, kind, sign, indices, splat(g, tile, amount))
        case "bits":
            return binary(g, g.one_of("andi", "ori"), indices, splat(g, tile, g.one_of(amount - 1, -amount, amount)))
        case "clamp":
            return signed_binary(g, g.one_of("mini", "maxi"), sign, indices, splat(g, tile, amount - g.between(0, 1)))
        case "load":
            return cast(g, loaded_indices(g, tile.shape, amount), tile.number)
    return assume(g, indices)


def bound(g: Builder, indices: Value) -> Value:
    """A comparison that is likely to hold for some of the indices."""
    limit = int(g.random.choice(g.peek(indices).reshape(-1))) // (unit := g.one_of(1, 1, 4, 8, 16)) * unit
    predicate = "less_than" if g.chance(0.5) else g.one_of(*COMPARISONS)
    sides = [indices, splat(g, indices.tile, limit + g.one_of(0, 0, unit, unit, -1, 1))]
    if g.chance(0.2):
        sides.reverse()
    return compare(g, predicate, sides[0], sides[1], g.one_of("signed", "signed", "unsigned"))


def condition(g: Builder) -> Value:
    counters = g.scope.counters
    if g.grid != ONE_BLOCK and g.chance(0.3):
        return bound(g, grid_index(g).value)
    return bound(g, g.one_of(*counters).value if counters and g.chance(0.8) else Value(Tile((), I32), g.between(0, 9)))


def strides_for(g: Builder, extents: Sequence[int], may_overlap: bool) -> list[int]:
    axes, strides = list(reversed(range(len(extents)))), [0] * len(extents)
    if g.chance(0.3):
        g.random.shuffle(axes)
    stride, unit = g.one_of(2, 3) if g.spoils(0.1) else 1, g.one_of(1, 2, 4, 8) if g.spoils(0.5) else 16
    for axis in axes:
        strides[axis] = stride
        if may_overlap and stride > 1 and g.chance(0.02):
            strides[axis] = 0
        elif not (may_overlap and g.chance(0.05)):
            stride = -(-(stride * extents[axis] + g.one_of(0, 0, 0, 1)) // unit) * unit
    return strides


def base_pointer(g: Builder, buffer: Value, margin: int = 0) -> Value:
    pointer = buffer if g.spoils(0.1) else assume(g, buffer)
    if margin or g.chance(0.15):
        pointer = offset(
            g, pointer, scalar(g, margin + (g.one_of(1, 2, 4, 8) if g.spoils(0.6) else 16), g.one_of(I32, I64))
        )
    return pointer


def pointer_place(g: Builder, buffer: Value, shape: Shape, is_injective: bool) -> Pointers:
    number, masks, terms = g.one_of(I32, I32, I64), [], []
    # The arithmetic often works on another shape than the tile's.
    grid = shape if g.chance(0.8) or not shape else g.split(prod(shape).bit_length() - 1, g.between(1, 3))
    order = list(range(len(grid)))
    if g.chance(0.1):
        g.random.shuffle(order)
    built = tuple(grid[order.index(axis)] for axis in range(len(grid)))
    wildness, masking = g.one_of(0, g.index_arithmetic, g.index_arithmetic), g.one_of(0, 0.4, 0.8)
    for axis, (extent, stride) in enumerate(zip(built, strides_for(g, built, not is_injective))):
        indices = iota(g, extent, number)
        if g.chance(0.4):
            start = binary(g, "muli", cast(g, index(g, 8).value, number), constant(g, Tile((), number), extent))
            indices = binary(g, "addi", indices, broadcast(g, start, [extent]))
        while g.chance(wildness):
            indices = disturbed(g, indices, is_injective)
        indices = along(g, indices, axis, len(built))
        if g.chance(0.2):
            indices = broadcast(g, indices, built)
        if g.chance(masking):
            masks.append(broadcast(g, bound(g, indices), built))
        if stride != 1 or g.chance(0.2):
            indices = binary(g, "muli", indices, splat(g, indices.tile, stride))
        terms.append(broadcast(g, indices, built))
    if not terms or g.spoils(0.2):
        terms.append(broadcast(g, cast(g, index(g, 40).value, number), built))
    if g.chance(0.7):
        terms = [reduce(lambda a, b: binary(g, "addi", a, b), terms)]
        if g.chance(wildness / 2):
            terms = [disturbed(g, terms[0], is_injective)]
    if g.chance(masking / 4):
        masks.append(g.one_of(bound(g, terms[0]), broadcast(g, condition(g), built)))
    if g.chance(masking / 8):
        masks.append(cast(g, loaded_indices(g, built, 2), I1))
    lowest = int(np.min(sum(g.peek(term) for term in terms)))
    require(lowest > -(2**18), "far out of bounds")
    base = base_pointer(g, buffer, -(min(lowest, 0) // 16) * 16)
    if g.chance(0.08):
        far = g.one_of(2**30, -(2**31), 2**31 - 1 - int(g.peek(terms[0]).max()) % 2**31) * (4 if number is I64 else 1)
        terms[0], base = (
            binary(g, "addi", terms[0], splat(g, terms[0].tile, far)),
            offset(g, base, scalar(g, -far, I64)),
        )
    pointers = broadcast(g, base, built)
    for term in terms:
        pointers = offset(g, pointers, assume(g, term) if g.chance(0.1) else term)
    if g.chance(0.08):
        pointers = g.one_of(through_addresses, through_bytes)(g, pointers)
    if g.chance(0.2):
        pointers = assume(g, pointers)
    operands = [pointers]
    if masks:
        operands.append(reduce(lambda a, b: binary(g, g.weighted({"andi": 8, "ori": 1, "xori": 1}), a, b), masks))
    if order != sorted(order):
        operands = [permute(g, operand, order) for operand in operands]
    operands = [reshape(g, operand, shape) for operand in operands]
    return Pointers(operands[0], operands[1] if masks else None)


def through_addresses(g: Builder, pointers: Value) -> Value:
    """One op here, since only the compiler knows the addresses in between."""
    tile, whole = pointers.tile, pointers.tile.of(I64)
    distance = g.one_of(0, 1, 4, 16) * tile.number.bytes
    text = f"$r0_address = ptr_to_int $0 : {tile} -> {whole}\n$r0_moved = addi $r0_address, $1 : {whole}\n"
    text += f"$r0 = int_to_ptr $r0_moved : {whole} -> {tile}"
    return g.pure(text, [pointers, splat(g, whole, distance)], tile, np.add)


def through_bytes(g: Builder, pointers: Value) -> Value:
    tile, raw, whole = pointers.tile, Tile(pointers.shape, I8, is_pointer=True), pointers.tile.of(I32)
    distance = g.one_of(0, 1, 4, 16) * tile.number.bytes
    text = f"$r0_raw = ptr_to_ptr $0 : {tile} -> {raw}\n$r0_moved = offset $r0_raw, $1 : {raw}, {whole} -> {raw}\n"
    text += f"$r0 = ptr_to_ptr $r0_moved : {raw} -> {tile}"
    return g.pure(text, [pointers, splat(g, whole, distance)], tile, np.add)


def tensor_view(g: Builder, base: Value, extents: list[int], strides: list[int]) -> Value:
    number, dynamism, operands = I64 if g.spoils(0.4) else I32, g.one_of(0, 0.5, 1, 1), [base]
    stated, given = [], []
    for position, size in enumerate(extents + strides):
        is_dynamic = g.spoils(0.1) if size == 1 and position >= len(extents) else not size or g.chance(dynamism)
        stated.append("?" if is_dynamic else str(size))
        given.append(f"${len(operands)}" if is_dynamic else str(size))
        operands += [scalar(g, size, number)] if is_dynamic else []
    rank = len(extents)
    kind = f"tensor_view<{'x'.join(stated[:rank])}x{base.number}, strides=[{','.join(stated[rank:])}]>"
    text = f"make_tensor_view $0, shape = [{', '.join(given[:rank])}], strides = [{', '.join(given[rank:])}] : "

    def meaning(pointer: Any, *dynamic: Any) -> tuple[Any, list[int], list[int]]:
        rest = iter(dynamic)
        sizes = [int(next(rest) if size == "?" else size) for size in stated]
        require(min(sizes[:rank]) > 0, "empty tensor")
        return pointer, sizes[:rank], sizes[rank:]

    return g.pure(text + (f"tile<{number}> -> {kind}" if operands[1:] else kind), operands, kind, meaning)


def offer_extents(g: Builder, tensor: Value, view: Value, steps: Shape, dim_map: list[int]) -> None:
    def tile_counts(_: Any, viewed: tuple[Any, list[int], list[int]]) -> list[Any]:
        return [np.array(-(-viewed[1][axis] // step)) for axis, step in zip(dim_map, steps)]

    tile = Tile((), g.one_of(I32, I64))
    name, subject, meaning = g.one_of(
        ("get_index_space_shape", view, tile_counts),
        ("get_tensor_shape", tensor, lambda _, viewed: [np.array(extent) for extent in viewed[1]]),
    )
    g.offer(*g.add(Op(f"{name} $0 : {subject.type} -> {tile}", [subject], [Value(tile) for _ in steps], meaning)))


def view_place(g: Builder, buffer: Value, shape: Shape, use: str) -> ViewTile:
    """`use` is "load", "store" or "atomic"."""
    rank, number = len(shape), buffer.number
    kind = g.weighted({"partition": 8, "strided": 2, "gather_scatter": 0 if use == "atomic" else 2 * g.disorder})
    sparse_axis = g.between(0, rank - 1) if kind == "gather_scatter" else None
    steps = tuple(g.one_of(1, 3, extent, extent + 8, 2 * extent) for extent in shape) if kind == "strided" else shape
    steps = steps if sparse_axis is None else (1,) * rank
    dim_map = g.random.sample(range(rank), rank) if sparse_axis is None and g.chance(0.25) else list(range(rank))
    padding = None
    if use == "load" and g.chance(0.7):
        padding = g.one_of(*PADDINGS) if number.is_float and number.bits > 8 and g.spoils(0.25) else "zero"
    raggedness = g.one_of(0, 0.5, 1) if padding or use != "load" else 0
    indices, extents, index_number = [], [0] * rank, I64 if g.spoils(0.4) else I32
    for axis, (extent, step) in enumerate(zip(shape, steps)):
        unit = min(g.one_of(1, 1, 8, 16), extent)
        last = g.between(1, extent // unit) * unit if g.chance(raggedness) else extent
        if axis == sparse_axis:
            rows = loaded_indices(g, (extent,), 2 * extent) if use == "load" else iota(g, extent)
            indices.append(binary(g, "xori", rows, splat(g, rows.tile, g.between(0, extent - 1))))
            extents[axis] = extent + last if use == "load" else last
        else:
            # Accesses to a buffer that is written stay close, so that they overlap.
            chosen = index(g, 12 if rank < 3 and prod(shape) <= 8192 and buffer not in g.scope.tokens else 1)
            indices.append(cast(g, chosen.value, index_number))
            extents[dim_map[axis]] = chosen.limit * step + last
    base, strides = base_pointer(g, buffer), strides_for(g, extents, use == "load")
    if sparse_axis is None and g.chance(0.08):
        # The tensor starts far before the buffer, so that offsets pass 32 bits.
        axis = g.between(0, rank - 1)
        skipped = min(2**30, 2**34 // max(strides[dim_map[axis]], 1)) // steps[axis]
        indices[axis] = binary(g, "addi", indices[axis], scalar(g, skipped, index_number))
        extents[dim_map[axis]] += skipped * steps[axis]
        base = offset(g, base, scalar(g, -skipped * steps[axis] * strides[dim_map[axis]], I64))
    tensor = tensor_view(g, base, extents, strides)
    fields = [f"tile=({'x'.join(map(str, shape))})"]
    fields += [f"traversal_strides={list(steps)}"] if kind == "strided" else []
    fields += [f"padding_value = {padding}"] if padding else []
    fields += [str(tensor.type), f"dim_map={dim_map}" if sparse_axis is None else f"sparse_dim={sparse_axis}"]
    view_type = f"{kind}_view<{', '.join(fields)}>"
    view = g.pure(f"make_{kind}_view $0 : {view_type}", [tensor], view_type, lambda same: same)
    if sparse_axis is None and g.chance(0.03):
        offer_extents(g, tensor, view, steps, dim_map)
    return ViewTile(View(Tile(shape, number), steps, dim_map, padding, sparse_axis), [view, *indices])


def spliced_place(g: Builder, buffer: Value, shape: Shape, is_injective: bool) -> Pointers:
    """Pointers and their mask, cut from a larger tile or put together from two."""

    def operands(shape: Shape) -> list[Value]:
        part = pointer_place(g, buffer, shape, is_injective)
        return [part.pointers, part.mask or constant(g, Tile(shape, I1), 1)]

    axis, kind = g.between(0, len(shape) - 1), g.one_of("extract", "select", "cat", "insert")
    half, double = ((*shape[:axis], extent, *shape[axis + 1 :]) for extent in (shape[axis] // 2, shape[axis] * 2))
    indices = [index(g, int(each == axis)).value for each in range(len(shape))]
    if kind == "extract" or shape[axis] == 1:
        spliced = [extract(g, whole, shape, indices) for whole in operands(double)]
    elif kind == "select":
        chooser = broadcast(g, along(g, bound(g, iota(g, shape[axis])), axis, len(shape)), shape)
        spliced = [select(g, chooser, yes, no) for yes, no in zip(operands(shape), operands(shape))]
    elif kind == "cat":
        spliced = [cat(g, lhs, rhs, axis) for lhs, rhs in zip(operands(half), operands(half))]
    else:
        spliced = [insert(g, part, whole, indices) for part, whole in zip(operands(half), operands(shape))]
    return Pointers(spliced[0], spliced[1])


def place(g: Builder, buffer: Value, shape: Shape, use: str) -> Place:
    if shape and g.chance(0.5):
        return view_place(g, buffer, shape, use)
    if shape and g.spoils(0.2):
        return spliced_place(g, buffer, shape, is_injective=use == "store")
    return pointer_place(g, buffer, shape, is_injective=use == "store")


def whole_place(g: Builder, buffer: Value, shape: Shape) -> Pointers:
    """Every element, in row-major order."""
    pointers = broadcast(g, assume(g, buffer), shape)
    return Pointers(offset(g, pointers, reshape(g, iota(g, prod(shape)), shape)) if shape else pointers, None)
