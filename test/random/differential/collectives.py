"""`reduce` and `scan`, with their bodies and meanings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .accesses import require_exact_sum
from .arithmetic import BITWISE, binary, cast, computable, constant, iota, read_as
from .builder import Builder
from .elements import F32, I1, I32, Array, Number, require
from .ir import Op, Tile, Value, types
from .shapes import along, broadcast, placeholders


@dataclass
class Combiner:
    """The body takes the elements `%e0`... and the accumulators `%a0`..., and defines `%r0`..."""

    body: list[str]
    identities: list[float]
    # Takes all the elements, then all the accumulators.
    meaning: Callable[..., Sequence[Array]]


def single(name: str, number: Number, identity: float, function: Callable[..., Array], suffix: str = "") -> Combiner:
    return Combiner([f"%r0 = {name} %e0, %a0{suffix} : tile<{number}>"], [identity], lambda e, a: [function(e, a)])


def greater(number: Number, lhs: str, rhs: str, predicate: str = "greater_than") -> str:
    compared = f"cmpf {predicate} ordered {lhs}, {rhs}" if number.is_float else f"cmpi {predicate} {lhs}, {rhs}, signed"
    return f"{compared} : tile<{number}> -> tile<i1>"


def lowest(number: Number) -> float:
    return -np.inf if number.is_float else -(2 ** (number.bits - 1))


def branching_maximum(number: Number) -> Combiner:
    kind = f"tile<{number}>"
    branch = f"%r0 = if %wins -> ({kind}) {{ yield %e0 : {kind} }} else {{ yield %a0 : {kind} }}"
    return Combiner(
        [f"%wins = {greater(number, '%e0', '%a0')}", branch], [lowest(number)], lambda e, a: [np.maximum(e, a)]
    )


def first_maximum(number: Number) -> Combiner:
    body = [
        f"%above = {greater(number, '%e0', '%a0')}",
        f"%level = {greater(number, '%e0', '%a0', 'equal')}",
        f"%sooner = {greater(I32, '%a1', '%e1')}",
        "%ties = andi %level, %sooner : tile<i1>",
        "%wins = ori %above, %ties : tile<i1>",
        f"%r0 = select %wins, %e0, %a0 : tile<i1>, tile<{number}>",
        "%r1 = select %wins, %e1, %a1 : tile<i1>, tile<i32>",
    ]

    def meaning(e0: Array, e1: Array, a0: Array, a1: Array) -> list[Array]:
        wins = (e0 > a0) | ((e0 == a0) & (e1 < a1))
        return [np.where(wins, e0, a0), np.where(wins, e1, a1)]

    return Combiner(body, [lowest(number), 2**31 - 1], meaning)


def latest_nonzero(number: Number) -> Combiner:
    """Not commutative."""
    body = [
        f"%zero = constant <{number}: {number.literal(0)}> : tile<{number}>",
        f"%wins = {greater(number, '%e0', '%zero', 'not_equal')}",
        f"%r0 = select %wins, %e0, %a0 : tile<i1>, tile<{number}>",
    ]

    def meaning(e: Array, a: Array) -> list[Array]:
        return [np.where(e != 0, e, a)]

    return Combiner(body, [0], meaning)


def recurrence(number: Number) -> Combiner:
    """Composes the maps `x * e0 + e1`, which is not commutative."""
    kind = f"tile<{number}>"
    body = [f"%r0 = muli %a0, %e0 : {kind}", f"%scaled = muli %a1, %e0 : {kind}", f"%r1 = addi %scaled, %e1 : {kind}"]
    return Combiner(body, [1, 0], lambda e0, e1, a0, a1: [a0 * e0, a1 * e0 + e1])


def commutative(g: Builder, number: Number) -> Combiner:
    if number.is_float:
        extremes = single("maxf", number, -np.inf, np.fmax), single("minf", number, np.inf, np.fmin)
        return g.one_of(*[single("addf", number, 0, np.add)] * 4, *extremes, branching_maximum(number))

    def unsigned_minimum(e: Array, a: Array) -> Array:
        return np.minimum(read_as("unsigned", number, e), read_as("unsigned", number, a))

    return g.one_of(
        *[single("addi", number, 0, np.add)] * 4,
        *(single(name, number, -1 if name == "andi" else 0, function) for name, function in BITWISE.items()),
        single("maxi", number, lowest(number), np.maximum, " signed"),
        single("mini", number, -1, unsigned_minimum, " unsigned"),
        branching_maximum(number),
    )


def prefixes(combiner: Combiner, numbers: list[Number], tiles: list[Array]) -> list[Array]:
    """Along the first axis."""
    distance = 1
    while distance < len(tiles[0]):
        combined = combiner.meaning(*(tile[distance:] for tile in tiles), *(tile[:-distance] for tile in tiles))
        tiles = [np.concatenate([tile[:distance], n.fit(new)]) for tile, new, n in zip(tiles, combined, numbers)]
        distance *= 2
    return tiles


def aggregate(g: Builder, name: str, value: Value, axis: int) -> list[Value]:
    value = computable(g, value)
    if value.number.is_float and abs(g.peek(value)).sum(axis).max() > 2**value.number.precision:
        value = cast(g, value, F32)
    number, shape, operands = value.number, value.shape, [value]
    combiner, reverse = commutative(g, number), name == "scan" and g.chance(0.4)
    if g.chance(0.2):
        combiner = first_maximum(number)
        operands.append(broadcast(g, along(g, iota(g, shape[axis]), axis, len(shape)), shape))
    elif name == "scan" and g.chance(0.3):
        combiner = latest_nonzero(number)
    elif name == "scan" and not number.is_float and number is not I1 and g.chance(0.5):
        combiner = recurrence(number)
        operands = [binary(g, "ori", value, constant(g, value.tile, 1)), value]
    numbers, captured = [operand.number for operand in operands], []
    if len(operands) == 1 and not number.is_float and g.chance(0.1):
        # The body uses a value from outside.
        captured.append(Value(Tile((), number), 0))
        body = [line.replace("%r0 =", "%plain =") for line in combiner.body]
        combiner.body = [*body, f"%r0 = xori %plain, $1 : tile<{number}>"]

    def meaning(_: Any, *given: Array) -> list[Array]:
        tiles = given[: len(operands)]
        require(not np.isnan(tiles[0]).any(), "a NaN makes the order matter")
        if "addf" in combiner.body[0]:
            require_exact_sum(number, abs(tiles[0]).sum(axis), tiles[0])
        step = -1 if reverse else 1
        done = prefixes(combiner, numbers, [np.moveaxis(tile, axis, 0)[::step] for tile in tiles])
        return [np.moveaxis(tile[::step], 0, axis) if name == "scan" else np.asarray(tile[-1]) for tile in done]

    kept = shape if name == "scan" else shape[:axis] + shape[axis + 1 :]
    results = [Value(operand.tile.shaped(kept)) for operand in operands]
    identities = ", ".join(
        n.literal(identity) + ("" if n is I1 else f" : {n}") for n, identity in zip(numbers, combiner.identities)
    )
    direction = f" reverse={str(reverse).lower()}" if name == "scan" else ""
    lines = [
        f"{name} {placeholders(0, len(operands))} dim={axis}{direction} identities=[{identities}]"
        f" : {types(operands)} -> {types(results)}",
        f"({', '.join(f'%e{at}: tile<{n}>, %a{at}: tile<{n}>' for at, n in enumerate(numbers))}) {{",
        *(f"  {line}" for line in combiner.body),
        f"  yield {', '.join(f'%r{at}' for at in range(len(numbers)))} : {', '.join(f'tile<{n}>' for n in numbers)}",
        "}",
    ]
    return g.add(Op("\n".join(lines), operands + captured, results, meaning))
