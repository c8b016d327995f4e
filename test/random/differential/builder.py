"""The state of a kernel that is being generated."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

import numpy as np

from .elements import ARITHMETIC_FLOATS, F16, F32, I1, I32, INTEGERS, STORAGE_FLOATS, Array, Number, Undefined
from .interpreter import Exit, Interpreter
from .ir import ONE_BLOCK, Buffer, Op, Promise, Region, Shape, Tile, Type, Value
from .memory import Memory

T = TypeVar("T")
SMALL = (-3, -2, -1, 0, 1, 2, 3)
GRIDS = ((2, 1, 1), (3, 1, 1), (1, 2, 1), (2, 1, 2), (1, 1, 3), (2, 2, 1))


@dataclass(frozen=True)
class Index:
    """An i32 scalar from 0 to `limit`."""

    value: Value
    limit: int


@dataclass
class Scope:
    ops: list[Op] = field(default_factory=list)
    tiles: list[Value] = field(default_factory=list)
    used: set[Value] = field(default_factory=set)
    counters: list[Index] = field(default_factory=list)
    # For each buffer that is both read and written, a token for all accesses so far, and one for its stores.
    tokens: dict[Value, Value] = field(default_factory=dict)
    store_tokens: dict[Value, Value] = field(default_factory=dict)
    enclosing: tuple[str, ...] = ()
    may_write: bool = True
    # Ends a region by leaving this trip of the innermost loop.
    leave_trip: Callable[[], None] | None = None

    def copy(self) -> "Scope":
        lists = list(self.ops), list(self.tiles), set(self.used), list(self.counters)
        return Scope(
            *lists, dict(self.tokens), dict(self.store_tokens), self.enclosing, self.may_write, self.leave_trip
        )


class Builder:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.scope = Scope()
        self.grid: Shape = self.one_of(*GRIDS) if self.chance(0.2) else ONE_BLOCK
        self.interpreter = Interpreter(Memory(grid=self.grid), weakens_promises=True)
        self.buffer_count = 0
        self.favours_views = self.chance(0.35)
        self.index_arithmetic = self.one_of(0, 0.15, 0.4, 0.65)
        self.disorder = self.one_of(0.03, 0.1, 0.3, 1, 1)
        # A few types and one scale for each kernel, so that its values fit each other.
        every = (I1, I32, F16, F32, *INTEGERS, *ARITHMETIC_FLOATS, *STORAGE_FLOATS)
        self.numbers = self.random.sample(every, 3)
        self.index_bits = self.weighted(
            {2: 3, 5: 6, 7: 10, 8: 10, 9: 14, 10: 20, 11: 14, 12: 10, 13: 3, 14: 1.5, 15: 0.5, 16: 0.5}
        )

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def spoils(self, probability: float) -> bool:
        """Whether to do something that keeps the compiler off its fast paths."""
        return self.chance(probability * self.disorder)

    def one_of(self, *choices: T) -> T:
        return self.random.choice(choices)

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def power_of_two(self, limit: int) -> int:
        return 1 << self.between(0, limit.bit_length() - 1)

    def split(self, index_bits: int, rank: int) -> Shape:
        cuts = sorted(self.between(0, index_bits) for _ in range(rank - 1))
        return tuple(1 << (end - start) for start, end in zip([0, *cuts], [*cuts, index_bits]))

    def shape(self) -> Shape:
        rank = self.weighted({0: 1, 1: 5, 2: 12, 3: 4, 4: 2})
        return self.split(max(self.index_bits - self.one_of(0, 0, 0, 1, 2, 4), 0), rank) if rank else ()

    def buffer(self, number: Number, choices: Sequence[float] | None = None) -> Value:
        self.buffer_count += 1
        contents = Buffer(self.buffer_count, number, choices or (SMALL if number.is_float else None))
        return Value(Tile((), number, is_pointer=True), contents)

    def peek(self, value: Value) -> Array:
        """The value, in the first block, on the first trip of each loop."""
        return np.asarray(self.interpreter.get(value))

    def add(self, op: Op) -> list[Value]:
        # The generator goes on past an exit, to write the code that it skips.
        try:
            self.interpreter.run(op)
        except Exit:
            if op.results:
                raise Undefined("no results to go on with") from None
        self.scope.ops.append(op)
        self.scope.used.update(op.operands)
        return list(op.results)

    def pure(
        self,
        text: str,
        operands: Sequence[Value],
        result: Type,
        meaning: Callable[..., Any],
        promise: Promise | None = None,
    ) -> Value:
        def fitted(_: Any, *values: Any) -> list[Any]:
            computed = meaning(*values)
            if not isinstance(result, Tile):
                return [computed]
            return [np.broadcast_to(computed if result.is_pointer else result.number.fit(computed), result.shape)]

        return self.add(Op(text, list(operands), [Value(result)], fitted, promise))[0]

    def offer(self, *values: Value) -> None:
        """Lets later statements use the values."""
        self.scope.tiles.extend(values)

    def attempt(self, statement: Callable[["Builder"], object]) -> bool:
        scope, memory = self.scope.copy(), self.interpreter.memory.copy()
        with suppress(Undefined):
            statement(self)
            return True
        self.scope, self.interpreter.memory = scope, memory
        return False

    @contextmanager
    def region(self, kind: str, first_arguments: Sequence[Value] = ()) -> Iterator[Region]:
        outer, memory = self.scope, self.interpreter.memory.copy()
        region = Region([Value(value.type) for value in first_arguments])
        self.interpreter.values.update(zip(region.parameters, map(self.interpreter.get, first_arguments)))
        self.scope = outer.copy()
        self.scope.ops, self.scope.enclosing = [], (*outer.enclosing, kind)
        yield region
        region.ops = self.scope.ops
        outer.used |= self.scope.used
        self.scope, self.interpreter.memory = outer, memory
