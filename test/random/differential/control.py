"""Random branches and loops."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .accesses import Pointers, make_token, store
from .arithmetic import binary, cast, compare, offset
from .builder import Builder, Index
from .elements import F32, I8, I16, I32, I64, Number, require
from .ir import Op, Tile, Value
from .places import bound, condition, place, pointer_place, scalar, splat
from .products import factor, initial_sum, multiply, random_product
from .statements import STRAIGHT, Statement, combine
from .values import adapt, convert, load_from, obtain, pick, small, source


def statements(g: Builder, count: int) -> None:
    nested: dict[Statement, float] = {branch: 1.5, loop: 3, early_return: 0.15}
    weights = STRAIGHT | {each: weight / 3 ** len(g.scope.enclosing) for each, weight in nested.items()}
    for _ in range(count):
        statement = g.weighted(weights)
        any(g.attempt(statement) for _ in range(3))


def holds_numbers(value: Value) -> bool:
    return isinstance(value.type, Tile) and not value.type.is_pointer


def tokens(g: Builder, buffers: list[Value]) -> list[Value]:
    return [g.scope.tokens[buffer] for buffer in buffers]


def take_tokens(g: Builder, buffers: list[Value], values: list[Value]) -> list[Value]:
    """Gives the values before the tokens."""
    count = len(values) - len(buffers)
    for known in g.scope.tokens, g.scope.store_tokens:
        known.update(zip(buffers, values[count:]))
    return values[:count]


def leave(g: Builder, kind: str, values: list[Value]) -> None:
    g.add(Op(kind, values, []))


def decision(g: Builder) -> Value:
    """Sometimes it depends on data, on which all threads must agree."""
    if g.scope.tiles and g.chance(0.3):
        return bound(g, adapt(g, pick(g), Tile((), I32)))
    return condition(g)


def branch(g: Builder) -> None:
    chooser, buffers = decision(g), list(g.scope.tokens)
    tiles, regions = [pick(g).tile for _ in range(g.between(0, 2))], []
    leaving_side = g.between(0, 5)
    for side in range(2):
        with g.region("if") as region:
            statements(g, g.between(0, 2))
            if side == leaving_side and g.scope.leave_trip:
                g.scope.leave_trip()
            else:
                yielded = [obtain(g, tile, 0.9) for tile in tiles] + tokens(g, buffers)
                leave(g, "yield", yielded)
        regions.append(region)
    results = g.add(Op("if", [chooser], [Value(value.type) for value in yielded], regions=regions))
    g.offer(*take_tokens(g, buffers, results))


def leave_if(g: Builder, chooser: Value, ending: Callable[[], None]) -> None:
    with g.region("if") as region:
        statements(g, g.one_of(0, 0, 1))
        ending()
    g.add(Op("if", [chooser], [], regions=[region]))


def early_return(g: Builder) -> None:
    require("for" not in g.scope.enclosing, "cannot leave a `for`")
    chooser = decision(g)
    require(not g.peek(chooser) or g.chance(0.2), "leaves little to check")
    leave_if(g, chooser, lambda: leave(g, "return", []))


@dataclass
class Carried:
    initial: list[Value]
    advance: Callable[[list[Value]], list[Value]]


def carried_tile(g: Builder) -> Carried:
    def advance(current: list[Value]) -> list[Value]:
        if len(current) == 2 and g.chance(0.5):
            return current[::-1]
        new = [obtain(g, value.tile, 0.8) for value in current]
        return [combine(g, old, value) if g.chance(0.8) else value for old, value in zip(current, new)]

    first = pick(g)
    return Carried([first, obtain(g, first.tile)] if g.chance(0.2) else [first], advance)


def stream(g: Builder, tile: Tile) -> tuple[Value, Callable[[Value], tuple[Value, Value]]]:
    """Pointers to carry, and what loads through them and moves them on."""
    buffer = source(g, tile.number)
    first = pointer_place(g, buffer, tile.shape, is_injective=False)
    distance = g.one_of(1, 2, 4) if g.spoils(0.3) else g.one_of(*tile.shape[-1:], tile.size, 16, 64)

    def advance(pointers: Value) -> tuple[Value, Value]:
        moved = offset(g, pointers, splat(g, tile.of(g.one_of(I32, I64)), distance))
        return load_from(g, buffer, Pointers(g.one_of(pointers, pointers, pointers, moved), first.mask)), moved

    return first.pointers, advance


def carried_pointers(g: Builder) -> Carried:
    first, step = stream(g, Tile(g.shape(), g.one_of(*g.numbers)))

    def advance(current: list[Value]) -> list[Value]:
        value, moved = step(current[0])
        g.offer(value)
        return [moved]

    return Carried([first], advance)


def carried_product(g: Builder) -> Carried:
    shapes = random_product(g, pick(g) if g.scope.tiles and g.spoils(0.4) else None)
    tiles = shapes.lhs, shapes.rhs
    streams = {side: stream(g, tile) for side, tile in enumerate(tiles) if g.chance(0.05 if g.favours_views else 0.3)}
    invariant = {side: factor(g, tile, 0.5) for side, tile in enumerate(tiles) if g.chance(0.1)}

    def advance(current: list[Value]) -> list[Value]:
        total, factors, moved = current[0], dict(invariant), []
        for (side, (_, step)), pointers in zip(streams.items(), current[1:]):
            factors[side], following = step(pointers)
            moved.append(following)
        lhs, rhs = (factors.get(side) or factor(g, tile, 0.2) for side, tile in enumerate(tiles))
        if g.chance(0.15):
            total = combine(g, total, small(g, obtain(g, total.tile)))
        total = multiply(g, lhs, rhs, total)
        g.offer(*(value for value in (lhs, rhs, total) if g.chance(0.3)))
        return [total, *moved]

    return Carried([initial_sum(g, shapes.acc), *(first for first, _ in streams.values())], advance)


def loop_range(g: Builder, number: Number, is_unsigned: bool, trips: int) -> tuple[int, int, int]:
    """Sometimes at a limit of the counter's type, where looking some trips ahead would wrap."""
    step, half = g.one_of(1, 1, 2, 3), 2 ** (number.bits - 1)
    low, high = (0, 2 * half - 1) if is_unsigned else (-half, half - 1)
    extremes = [low + 2, high - trips * step, half - 2 if is_unsigned else -3]
    first = g.one_of(*extremes) if g.chance(0.25) else g.one_of(0, 0, 0, 1)
    return first, max(first + trips * step - g.between(0, step - 1), low), step


def nested_product(g: Builder) -> Carried:
    """As in a persistent kernel: each trip sums a product in a loop of its own, and stores it."""
    output = g.buffer(F32)

    def advance(current: list[Value]) -> list[Value]:
        run_loop(g, [carried_product(g)])
        total = convert(g, [value for value in g.scope.tiles if value.shape][-1], F32)
        return [store(g, place(g, output, total.shape, "store"), total, current[0])]

    return Carried([make_token(g)], advance)


def loop(g: Builder) -> None:
    kinds = {
        carried_tile: 3,
        carried_product: 12 if g.favours_views else 4,
        carried_pointers: 1,
        nested_product: 0 if g.scope.enclosing else 6 if g.favours_views else 1,
    }
    run_loop(g, [g.weighted(kinds)(g) for _ in range(g.one_of(2, 2, 3) if g.spoils(0.7) else 1)])


def run_loop(g: Builder, plans: list[Carried]) -> None:
    buffers, may_write = list(g.scope.tokens) if g.chance(0.8) else [], g.scope.may_write and g.chance(0.6)
    initial = [value for plan in plans for value in plan.initial] + tokens(g, buffers)
    is_counted, trips = not g.spoils(0.4), g.one_of(0, 1, 2, 3, 3, 4, 5, 5, 8, 11)
    number, is_unsigned = g.weighted({I32: 8, I64: 2, I16: 0.5, I8: 0.5}), is_counted and g.chance(0.2)
    first, end, step = loop_range(g, number, is_unsigned, trips)
    bounds = [scalar(g, int(number.fit(np.uint64(value % 2**64))), number) for value in (first, end, step)]
    with g.region("for" if is_counted else "loop", [bounds[0], *initial]) as body:
        earlier_stores = dict(g.scope.store_tokens)
        counter, current = body.parameters[0], take_tokens(g, buffers, body.parameters[1:])
        if not may_write:
            # Loads then wait for nothing in the loop, and can run ahead.
            g.scope.store_tokens, g.scope.may_write = earlier_stores, False
        if not buffers:
            g.scope.tokens = {}
        if first in (0, 1):
            g.scope.counters.append(Index(cast(g, counter, I32), max(end - 1, first)))
        else:
            g.scope.counters.append(Index(cast(g, binary(g, "subi", counter, bounds[0]), I32), max(end - 1 - first, 0)))
        following = [] if is_counted else [binary(g, "addi", counter, bounds[2])]

        def ending(kinds: list[str], head: list[Value]) -> Callable[[], None]:
            return lambda: leave(g, g.one_of(*kinds), head + current + tokens(g, buffers))

        g.scope.leave_trip = leave_trip = ending(["continue"] if is_counted else ["continue", "break"], following)
        if not is_counted:
            leave_if(g, compare(g, "greater_than_or_equal", counter, bounds[1]), ending(["break"], [counter]))
        g.offer(*(value for value in current if holds_numbers(value) and g.chance(0.5)))
        position = 0
        for plan in plans:
            statements(g, g.between(1, 2) if g.spoils(0.6) else 0)
            span = slice(position, position := position + len(plan.initial))
            current[span] = plan.advance(current[span])
            if g.spoils(0.15):
                leave_if(g, decision(g), leave_trip)
        statements(g, int(g.spoils(0.4)))
        ending(["continue"], following)()
    name = "loop" if not is_counted else "for unsigned" if is_unsigned else "for"
    operands = [*bounds, *initial] if is_counted else [bounds[0], *initial]
    results = [Value(value.type) for value in (initial if is_counted else operands)]
    results = g.add(Op(name, operands, results, regions=[body]))
    g.offer(*(value for value in take_tokens(g, buffers, results) if holds_numbers(value)))
