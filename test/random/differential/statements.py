"""Random statements without control flow."""

from collections.abc import Callable
from functools import reduce

from . import accesses, arithmetic, nibbles
from .accesses import UPDATES
from .arithmetic import binary, cast, compare, computable, constant, reinterpret, select, signed_binary, unary
from .builder import Builder
from .collectives import aggregate
from .effects import assert_true, pass_token, show
from .elements import ARITHMETIC_FLOATS, E2M1, E4M3, F32, F64, I1, I4, I8, I32, I64, INTEGERS, STORAGE_FLOATS, require
from .functions import math_function
from .ir import Tile, Value
from .places import place, pointer_place, whole_place
from .products import factor, four_bit_product, initial_sum, multiply, random_product
from .shapes import broadcast, cat, extract, insert, permute, reshape
from .stencils import shifted_places
from .values import adapt, convert, fresh, load_from, obtain, part_of, pick, slice_indices, small, source

Statement = Callable[[Builder], None]


def load(g: Builder) -> None:
    g.offer(fresh(g, Tile(g.shape(), g.one_of(*g.numbers))))


def combine(g: Builder, lhs: Value, rhs: Value) -> Value:
    """A result that depends on nearly every element of both."""
    number, lhs, rhs = lhs.number, computable(g, lhs), computable(g, rhs)
    name = g.one_of("addf", "subf") if number.is_float else g.one_of("addi", "subi", "xori")
    return convert(g, binary(g, name, lhs, rhs), number)


def elementwise(g: Builder) -> None:
    lhs = computable(g, pick(g))
    rhs = constant(g, lhs.tile, g.one_of(0, 1, -1, 2, 7, 8, 127, 255, 256)) if g.chance(0.2) else obtain(g, lhs.tile)
    sign = g.one_of("signed", "unsigned")
    kind = g.weighted({"combine": 4, "binary": 3, "unary": 1, "select": 2, "divide": 1, "convert": 2, "compare": 0.5})
    if kind == "combine":
        result = combine(g, lhs, rhs)
    elif kind == "convert":
        result = convert(g, combine(g, lhs, rhs), g.one_of(*g.numbers))
    elif kind in ("select", "compare"):
        result = compare(g, g.one_of(*arithmetic.COMPARISONS), lhs, rhs, sign)
        result = select(g, result, lhs, obtain(g, lhs.tile)) if kind == "select" else result
    elif lhs.number.is_float:
        if kind == "divide":
            result = unary(g, g.one_of("floor", "ceil"), arithmetic.divide_floats(g, lhs, constant(g, lhs.tile, 1.5)))
        else:
            result = binary(g, g.one_of(*arithmetic.FLOAT_BINARY), lhs, rhs)
            result = unary(g, g.one_of("absf", "negf"), result) if kind == "unary" else result
    elif kind == "divide":
        name = g.one_of("divi", "remi", "shli", "shri")
        if name.startswith("sh"):
            rhs = binary(g, "andi", rhs, constant(g, rhs.tile, lhs.number.bits - 1))
        else:
            rhs = binary(g, "ori", rhs, constant(g, rhs.tile, 1))
        rounding = g.one_of("zero", "positive_inf", "negative_inf" if sign == "signed" else "zero")
        result = signed_binary(g, name, sign, lhs, rhs, rounding if name == "divi" else "zero")
    elif kind == "unary":
        result = unary(g, g.one_of("absi", "negi"), signed_binary(g, g.one_of("maxi", "mini"), sign, lhs, rhs))
    else:
        result = binary(g, g.one_of(*arithmetic.WRAPPING, *arithmetic.BITWISE), lhs, rhs)
    g.offer(result)


def arithmetic_chain(g: Builder) -> None:
    """Long enough for LLVM to combine ops, and to choose instructions that no single op needs."""
    for _ in range(g.between(3, 10)):
        g.attempt(g.one_of(elementwise, conversion))


def conversion(g: Builder) -> None:
    value, number = pick(g), g.one_of(I1, *INTEGERS, *ARITHMETIC_FLOATS, *STORAGE_FLOATS)
    g.offer(cast(g, value, number, g.one_of("signed", "unsigned")))


def rearrange(g: Builder) -> None:
    value = pick(g)
    shape, size, rank = value.shape, value.tile.size, len(value.shape)
    kind = g.one_of("reshape", "permute", "permute", "broadcast", "extract", "insert", "cat") if rank else "broadcast"
    part = part_of(g, shape, max(size // g.one_of(1, 2, 2, 4, 16, size), 1))
    if kind == "reshape":
        g.offer(reshape(g, value, g.split(size.bit_length() - 1, g.between(1, 4))))
    elif kind == "permute":
        g.offer(permute(g, value, g.random.sample(range(rank), rank)))
    elif kind == "extract":
        g.offer(extract(g, value, part, slice_indices(g, shape, part)))
    elif kind == "insert":
        g.offer(insert(g, obtain(g, value.tile.shaped(part)), value, slice_indices(g, shape, part)))
    elif kind == "cat" and size <= 1 << g.index_bits:
        g.offer(cat(g, value, obtain(g, value.tile), g.between(0, rank - 1)))
    else:
        g.offer(adapt(g, value, value.tile.shaped(g.shape())))


def repack(g: Builder) -> None:
    value = computable(g, pick(g))
    require(value.number is not I1, "has no bytes")
    if value.number.is_float:
        # This gives a zero a known sign.
        value = binary(g, "addf", value, constant(g, value.tile, 0))
    number = g.one_of(*INTEGERS)
    if number.bits == value.number.bits and value.number.is_float:
        return g.offer(reinterpret(g, "bitcast", value, value.tile.of(number)))
    count = value.tile.size * value.number.bytes
    require(number.bytes <= count <= 4 << g.index_bits, "does not fit")
    value = reshape(g, value, [value.tile.size])
    if value.number is not I8:
        value = reinterpret(g, "pack", value, Tile((count,), I8))
    if number is not I8:
        value = reinterpret(g, "unpack", value, Tile((count // number.bytes,), number))
    g.offer(reshape(g, value, g.split(value.tile.size.bit_length() - 1, g.between(1, 3))))


def four_bits(g: Builder) -> None:
    value = pick(g)
    if g.chance(0.5):
        value = convert(g, value, I8)
        shape = g.split(value.tile.size.bit_length(), g.between(1, 3))
        value = nibbles.unpack(g, value, Tile(shape, g.one_of(I4, E2M1)))
    elif value.number.is_float:
        # Adding gives a zero a known sign.
        value = small(g, computable(g, value))
        value = cast(g, binary(g, "addf", value, constant(g, value.tile, g.one_of(0, 0.25, 0.75))), E2M1)
    else:
        value = cast(g, convert(g, value, g.one_of(*INTEGERS)), I4)
    for _ in range(g.between(0, 2) if value.shape else 0):
        shape, rank = value.shape, len(value.shape)
        part = part_of(g, shape, max(value.tile.size // 2, 1))
        match g.one_of("permute", "extract", "cat"):
            case "permute":
                value = permute(g, value, g.random.sample(range(rank), rank))
            case "extract":
                value = extract(g, value, part, slice_indices(g, shape, part))
            case _:
                value = cat(g, value, value, g.between(0, rank - 1))
    wider = g.one_of(*(INTEGERS if value.number is I4 else (*ARITHMETIC_FLOATS, E4M3)))
    g.offer(nibbles.pack(g, value) if g.chance(0.5) else cast(g, value, wider, g.one_of("signed", "unsigned")))


def through_local_memory(g: Builder) -> None:
    value = pick(g)
    shape, rank = value.shape, len(value.shape)
    buffer = accesses.alloca(g, value.tile)
    done = accesses.store(g, whole_place(g, buffer, shape), value, accesses.make_token(g))
    pointers = permute(g, whole_place(g, buffer, shape).pointers, g.random.sample(range(rank), rank))
    g.offer(accesses.load(g, accesses.Pointers(pointers, None), done)[0])


def collective(g: Builder) -> None:
    value, name = pick(g), g.one_of("reduce", "reduce", "scan")
    require(len(value.shape) > 0, "has no axis")
    axis = g.between(0, len(value.shape) - 1)
    results = aggregate(g, name, small(g, value) if value.number.is_float else value, axis)
    if name == "reduce" and g.chance(0.5):
        kept = reshape(g, results[0], [1 if each == axis else extent for each, extent in enumerate(value.shape)])
        results[0] = combine(g, broadcast(g, kept, value.shape), convert(g, value, kept.number))
    g.offer(*results)


def product(g: Builder) -> None:
    shapes = random_product(g, pick(g) if g.scope.tiles and g.chance(0.6) else None)
    g.offer(multiply(g, factor(g, shapes.lhs, 0.5), factor(g, shapes.rhs, 0.3), initial_sum(g, shapes.acc)))


def written_buffer(g: Builder) -> Value:
    require(g.scope.may_write and len(g.scope.tokens) > 0, "no buffer to write")
    return g.one_of(*g.scope.tokens)


def store(g: Builder) -> None:
    buffer = written_buffer(g)
    value = convert(g, pick(g), buffer.number)
    done = accesses.store(g, place(g, buffer, value.shape, "store"), value, g.scope.tokens[buffer])
    g.scope.tokens[buffer] = g.scope.store_tokens[buffer] = done
    if g.chance(0.4):
        shape = g.one_of(value.shape, value.shape[::-1], g.shape())
        g.offer(load_from(g, buffer, place(g, buffer, shape, "load")))


def stencil(g: Builder) -> None:
    """If the array is one that is written, the result often goes back into it."""
    buffer, shape, reach = source(g, g.one_of(F32, *g.numbers)), g.shape(), g.one_of(1, 1, 2, 9)
    shifted = shifted_places(g, buffer, shape, reach)
    taps = [shifted([g.between(-reach, reach) * g.between(0, 1) for _ in shape]) for _ in range(g.between(2, 5))]
    total = reduce(lambda a, b: combine(g, a, b), [load_from(g, buffer, tap) for tap in taps])
    if g.scope.may_write and buffer in g.scope.tokens and g.chance(0.7):
        done = accesses.store(g, shifted([0] * len(shape)), convert(g, total, buffer.number), g.scope.tokens[buffer])
        g.scope.tokens[buffer] = g.scope.store_tokens[buffer] = done
    elif not g.scope.enclosing and g.chance(0.7):
        where = shifted_places(g, g.buffer(total.number), shape, reach)([0] * len(shape))
        accesses.store(g, where, total, accesses.make_token(g))
    else:
        g.offer(total)


def atomic(g: Builder) -> None:
    buffer = written_buffer(g)
    number, gives_old = buffer.number, g.chance(0.5)
    require(number in (I32, I64, *ARITHMETIC_FLOATS), "has no atomics")
    value = convert(g, pick(g), number)
    if number.is_float:
        value, mode = small(g, value), "xchg" if number in (F32, F64) and g.chance(0.3) else "addf"
    else:
        mode = g.one_of("xchg", "cas", *(mode for mode in UPDATES if mode != "addf"))
    if gives_old or mode in ("xchg", "cas"):
        where: accesses.Place = pointer_place(g, buffer, value.shape, is_injective=True)
    else:
        where = place(g, buffer, value.shape, "atomic")
    data = [value]
    if mode == "cas":
        current, g.scope.tokens[buffer] = accesses.load(g, where, g.scope.tokens[buffer])
        data.insert(0, binary(g, "xori", current, binary(g, "andi", value, constant(g, value.tile, 1))))
    *old, done = accesses.atomic(g, where, mode, data, g.scope.tokens[buffer], gives_old)
    g.scope.tokens[buffer] = g.scope.store_tokens[buffer] = done
    g.offer(*old)


STRAIGHT: dict[Statement, float] = {
    load: 2,
    elementwise: 4,
    arithmetic_chain: 1,
    rearrange: 4,
    repack: 0.7,
    four_bits: 0.5,
    through_local_memory: 0.3,
    collective: 3,
    product: 2,
    four_bit_product: 0.2,
    store: 2.5,
    stencil: 1.5,
    atomic: 1,
    math_function: 1.5,
    show: 0.3,
    assert_true: 0.2,
    pass_token: 0.5,
}
