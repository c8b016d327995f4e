"""Elementwise ops and their meanings."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .builder import Builder
from .elements import ARITHMETIC_FLOATS, F32, I1, I32, Array, Number, require
from .ir import Promise, Tile, Value, types

COMPARISONS = {
    "equal": np.equal,
    "not_equal": np.not_equal,
    "less_than": np.less,
    "less_than_or_equal": np.less_equal,
    "greater_than": np.greater,
    "greater_than_or_equal": np.greater_equal,
}
WRAPPING = {"addi": np.add, "subi": np.subtract, "muli": np.multiply}
BITWISE = {"andi": np.bitwise_and, "ori": np.bitwise_or, "xori": np.bitwise_xor}
FLOAT_BINARY = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "maxf": np.fmax, "minf": np.fmin}
UNARY = {"absf": np.abs, "negf": np.negative, "floor": np.floor, "ceil": np.ceil, "absi": np.abs, "negi": np.negative}


def literal(tile: Tile, elements: Array) -> str:
    def nested(array: Array) -> str:
        return f"[{', '.join(map(nested, array))}]" if array.ndim else tile.number.literal(array)

    return f"<{tile.number}: {nested(elements)}> : {tile}"


def constant(g: Builder, tile: Tile, values: Any) -> Value:
    elements = tile.number.fit(values)
    return g.pure(f"constant {literal(tile, elements)}", [], tile, lambda: elements)


def iota(g: Builder, count: int, number: Number = I32) -> Value:
    require(count <= 2**number.bits, "too many to count")
    tile = Tile((count,), number)
    return g.pure(f"iota : {tile}", [], tile, lambda: np.arange(count))


def read_as(sign: str, number: Number, values: Array) -> Array:
    return number.unsigned(values) if sign == "unsigned" else values


def unary(g: Builder, name: str, value: Value) -> Value:
    return g.pure(f"{name} $0 : {value.type}", [value], value.type, UNARY[name])


def binary(g: Builder, name: str, lhs: Value, rhs: Value) -> Value:
    """An op that needs no signedness."""
    number, function, promise = lhs.number, (WRAPPING | BITWISE | FLOAT_BINARY)[name], Promise([])

    def never_wraps(sign: str) -> Callable[[Array, Array], Any]:
        def holds(a: Array, b: Array) -> Any:
            exact = function(*(read_as(sign, number, side).astype(float) for side in (a, b)))
            return (exact == read_as(sign, number, number.fit(function(a, b)))) & (abs(exact) < 2**53)

        return holds

    if name in WRAPPING and g.chance(0.3):
        sign = g.one_of("signed", "unsigned")
        promise.options.append((f" overflow<no_{sign}_wrap>", never_wraps(sign)))
    return g.pure(f"{name} $0, $1$? : {lhs.type}", [lhs, rhs], lhs.type, function, promise)


def signed_binary(g: Builder, name: str, sign: str, lhs: Value, rhs: Value, rounding: str = "zero") -> Value:
    number = lhs.number

    def meaning(*sides: Array) -> Any:
        a, b = (read_as(sign, number, side) for side in sides)
        if name in ("maxi", "mini"):
            return np.maximum(a, b) if name == "maxi" else np.minimum(a, b)
        if name in ("shli", "shri"):
            require((b >= 0) & (b < number.bits), "shift too far")
            return a << b if name == "shli" else a >> b
        require((b != 0) & ((b != -1) | (a != -(2 ** (number.bits - 1)))), "division overflows")
        if name == "remi":
            return np.fmod(a, b)
        rounds_up = {"zero": (a < 0) != (b < 0), "negative_inf": False, "positive_inf": True}[rounding]
        return a // b + ((a % b != 0) & rounds_up)

    modifiers = ("" if name == "shli" else f" {sign}") + ("" if rounding == "zero" else f" rounding<{rounding}>")
    return g.pure(f"{name} $0, $1{modifiers} : {lhs.type}", [lhs, rhs], lhs.type, meaning)


def divide_floats(g: Builder, lhs: Value, rhs: Value) -> Value:
    def meaning(a: Array, b: Array) -> Any:
        require(b != 0, "the sign of a zero can depend on the order of a sum")
        return a / b

    return g.pure(f"divf $0, $1 : {lhs.type}", [lhs, rhs], lhs.type, meaning)


def compare(g: Builder, predicate: str, lhs: Value, rhs: Value, sign: str = "signed") -> Value:
    number, result, function = lhs.number, lhs.tile.of(I1), COMPARISONS[predicate]
    ordering = g.one_of("ordered", "unordered")

    def meaning(a: Array, b: Array) -> Any:
        if number.is_float:
            return np.where(np.isnan(a) | np.isnan(b), ordering == "unordered", function(a, b))
        return function(read_as(sign, number, a), read_as(sign, number, b))

    text = f"cmpf {predicate} {ordering} $0, $1" if number.is_float else f"cmpi {predicate} $0, $1, {sign}"
    return g.pure(f"{text} : {lhs.type} -> {result}", [lhs, rhs], result, meaning)


def select(g: Builder, condition: Value, yes: Value, no: Value) -> Value:
    return g.pure(f"select $0, $1, $2 : {types([condition, yes])}", [condition, yes, no], yes.type, np.where)


def cast(g: Builder, value: Value, to: Number, sign: str = "signed") -> Value:
    source, result = value.number, value.tile.of(to)
    if source is to:
        return value
    if to is I1 and source.is_float:
        return cast(g, cast(g, value, I32), I1)

    def meaning(values: Array) -> Any:
        if source.is_float and not to.is_float:
            whole, low = np.trunc(values), 0 if sign == "unsigned" else -(2 ** (to.bits - 1))
            require((whole >= low) & (whole < min(low + 2**to.bits, 2**62)), "out of range")
            return whole
        exact = values if source.is_float else read_as(sign, source, values)
        require(source.is_float or not to.is_float or abs(exact.astype(float)) < 2**53, "rounded twice here")
        return exact

    if source.is_float:
        text = "ftof $0" if to.is_float else f"ftoi $0 {sign}"
    else:
        text = f"itof $0 {sign}" if to.is_float else f"exti $0 {sign}" if to.bits > source.bits else "trunci $0"
    return g.pure(f"{text} : {value.type} -> {result}", [value], result, meaning)


def computable(g: Builder, value: Value) -> Value:
    """In a type that has arithmetic."""
    is_only_stored = value.number.is_float and value.number not in ARITHMETIC_FLOATS
    return cast(g, value, F32) if is_only_stored else value


def reinterpret(g: Builder, name: str, value: Value, result: Tile) -> Value:
    """`bitcast`, `pack` or `unpack`."""

    def meaning(values: Array) -> Array:
        stored = np.ascontiguousarray(value.number.encode(values)).reshape(-1)
        decoded = result.number.decode(stored).reshape(result.shape)
        require(not np.isnan(values).any() and not np.isnan(decoded).any(), "the bits of a NaN are not fixed")
        return decoded

    return g.pure(f"{name} $0 : {value.type} -> {result}", [value], result, meaning)


def offset(g: Builder, pointers: Value, offsets: Value) -> Value:
    text, size = f"offset $0, $1 : {types([pointers, offsets])} -> {pointers.type}", pointers.number.bytes
    return g.pure(text, [pointers, offsets], pointers.type, lambda base, count: base + count * size)
