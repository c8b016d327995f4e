"""Math functions. One that may be a few units off is followed by a step that hides so small an error."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .arithmetic import binary, computable, constant, unary
from .builder import Builder
from .elements import ARITHMETIC_FLOATS, I1, INTEGERS, Array, Number, require
from .ir import Value, types
from .shapes import placeholders
from .values import convert, obtain, pick, small

Function = Callable[..., Any]
OF_ANY: dict[str, Function] = {
    name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "exp2")
}
OF_POSITIVE: dict[str, Function] = {"log": np.log, "log2": np.log2, "rsqrt": lambda x: x**-0.5}
OF_TWO: dict[str, Function] = {"pow": np.power, "atan2": np.arctan2, "fpowi": np.power}


def applied(g: Builder, name: str, operands: list[Value], meaning: Function) -> Value:
    return g.pure(f"{name} {placeholders(0, len(operands))} : {operands[0].type}", operands, operands[0].type, meaning)


def stepped(g: Builder, name: str, operands: list[Value], function: Function) -> Value:
    """`floor(function * scale + shift)`, as one op here so that shrinking cannot expose the error."""
    tile, number = operands[0].tile, operands[0].number
    scale, shift = 64 if number.bits > 16 else 2, 0.4375
    # CUDA's bounds in units of the last place, and half a unit for `fit`.
    error = (4.5 if number.bits > 16 else 1.5) * 2.0 ** (1 - number.precision)

    def meaning(*values: Array) -> Any:
        exact = function(*values)
        require(np.isfinite(exact) & (values[0] != 0), "depends on the sign of a zero, or is not finite")
        low, high = (np.floor(number.fit(number.fit(exact * (1 + off)) * scale + shift)) for off in (-error, error))
        require(low == high, "too near a step")
        return low

    lines = [
        f"$r0_near = {name} {placeholders(0, len(operands))} : {types(operands) if name == 'fpowi' else tile}",
        f"$r0_scale = constant <{number}: {number.literal(scale)}> : {tile}",
        f"$r0_shift = constant <{number}: {number.literal(shift)}> : {tile}",
        f"$r0_scaled = mulf $r0_near, $r0_scale : {tile}",
        f"$r0_shifted = addf $r0_scaled, $r0_shift : {tile}",
        f"$r0 = floor $r0_shifted : {tile}",
    ]
    return g.pure("\n".join(lines), operands, tile, meaning)


def fused(a: Array, b: Array, c: Array) -> Any:
    require([np.all((abs(each) < 2**10) & (each * 2**10 % 1 == 0)) for each in (a, b, c)], "inexact in float64")
    return a * b + c


def high_half(number: Number) -> Function:
    def meaning(a: Array, b: Array) -> Array:
        whole = number.unsigned(a).astype(object) * number.unsigned(b).astype(object)
        return np.asarray(whole >> number.bits, np.uint64)

    return meaning


def near_zero(g: Builder, value: Value) -> Value:
    """Odd quarters from -1.75 to 2.25."""
    halved = binary(g, "mulf", small(g, value), constant(g, value.tile, 0.5))
    return binary(g, "addf", halved, constant(g, value.tile, 0.25))


def math_function(g: Builder) -> None:
    value = computable(g, pick(g))
    name = g.one_of(*OF_ANY, *OF_POSITIVE, *OF_TWO, "sqrt", "remf", "fma", "fma", "mulhii", "mulhii")
    if name == "mulhii":
        value = convert(g, value, g.one_of(*INTEGERS)) if value.number.is_float or value.number is I1 else value
        return g.offer(applied(g, name, [value, obtain(g, value.tile)], high_half(value.number)))
    value = value if value.number.is_float else convert(g, value, g.one_of(*ARITHMETIC_FLOATS))
    if name == "sqrt":
        return g.offer(applied(g, name, [unary(g, "absf", value)], np.sqrt))
    if name == "remf":
        return g.offer(applied(g, name, [value, near_zero(g, obtain(g, value.tile))], np.fmod))
    operands = [near_zero(g, value)]
    if name == "fma":
        wide = binary(g, "mulf", operands[0], constant(g, value.tile, 251))
        return g.offer(applied(g, name, [wide, near_zero(g, obtain(g, value.tile)), obtain(g, value.tile)], fused))
    if name in OF_POSITIVE or name == "pow":
        operands = [unary(g, "absf", operands[0])]
    if name == "fpowi":
        operands.append(small(g, obtain(g, value.tile.of(g.one_of(*INTEGERS[:3])))))
    elif name in OF_TWO:
        operands.append(near_zero(g, obtain(g, value.tile)))
    g.offer(stepped(g, name, operands, (OF_ANY | OF_POSITIVE | OF_TWO)[name]))
