"""Loads, stores and atomics, and their meanings."""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

import numpy as np

from .arithmetic import literal
from .builder import Builder
from .elements import Array, Number, require
from .ir import TOKEN, Buffer, Op, Promise, Shape, Tile, Value, types
from .memory import Memory, are_distinct, initial_elements
from .shapes import placeholders

PADDINGS = {"zero": 0.0, "neg_zero": -0.0, "nan": np.nan, "pos_inf": np.inf, "neg_inf": -np.inf}
UPDATES: dict[str, np.ufunc] = {
    "add": np.add,
    "addf": np.add,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "max": np.maximum,
    "min": np.minimum,
    "umax": np.maximum,
    "umin": np.minimum,
}


def make_token(g: Builder) -> Value:
    return g.pure("make_token : token", [], TOKEN, lambda: 0)


def join_tokens(g: Builder, tokens: list[Value]) -> Value:
    return g.pure(f"join_tokens {placeholders(0, len(tokens))} : token", tokens, TOKEN, lambda *each: reduce(or_, each))


def alloca(g: Builder, tile: Tile) -> Value:
    """Room for the tile, to be written before it is read."""
    pointer = g.buffer(tile.number)
    buffer, scope = pointer.argument, g.one_of("", " global")
    assert isinstance(buffer, Buffer)

    def meaning(memory: Memory) -> list[Array]:
        memory.contents.pop(buffer.identity, None)
        return [memory.address(buffer)]

    text = f"alloca num_elem = {tile.size}, alignment = 128{scope} : {pointer.type}"
    return g.add(Op(text, [], [Value(pointer.type)], meaning))[0]


def global_table(g: Builder, tile: Tile) -> Value:
    """A global with as many elements as the tile, only to be read."""
    pointer = g.buffer(tile.number)
    buffer, qualifiers = pointer.argument, g.one_of("", "private ", "private constant ")
    assert isinstance(buffer, Buffer)
    name, contents = f"@table{buffer.identity}", literal(tile.shaped([tile.size]), initial_elements(buffer, tile.size))
    op = Op(f"get_global {name} : {pointer.type}", [], [Value(pointer.type)], lambda memory: [memory.address(buffer)])
    op.declaration = f"global {qualifiers}{name} alignment = 128 {contents}"
    return g.add(op)[0]


def waiting(g: Builder, token: Value, position: int) -> str:
    """An op can do without a token that waits for nothing."""
    is_new = any(op.text.startswith("make_token") and op.results == [token] for op in g.scope.ops[-1:])
    return "" if is_new and g.chance(0.3) else f" token = ${position}"


def ordering(g: Builder, strong: str) -> str:
    return f"{g.one_of('relaxed', strong)} {g.one_of('tl_blk', 'device', 'sys')}" if g.chance(0.05) else "weak"


def latency(g: Builder) -> str:
    return f" optimization_hints = <default = {{latency = {g.between(1, 10)}}}>" if g.chance(0.1) else ""


@dataclass
class Pointers:
    pointers: Value
    mask: Value | None

    @property
    def operands(self) -> list[Value]:
        return [self.pointers, self.mask] if self.mask else [self.pointers]

    def locate(self, pointers: Array, mask: Array | None = None) -> tuple[Array, Array]:
        return pointers, np.ones(pointers.shape, bool) if mask is None else np.asarray(mask != 0)


@dataclass
class View:
    """How a view cuts its tensor. The lists have an entry for each axis of the tile."""

    tile: Tile
    steps: Shape
    dim_map: list[int]
    padding: str | None
    sparse_axis: int | None


@dataclass
class ViewTile:
    view: View
    operands: list[Value]

    def coordinates(self, indices: tuple[Array, ...]) -> list[Array]:
        return [
            index if axis == self.view.sparse_axis else index * step + np.arange(extent)
            for axis, (index, step, extent) in enumerate(zip(indices, self.view.steps, self.view.tile.shape))
        ]

    def locate(self, tensor: tuple[Array, list[int], list[int]], *indices: Array) -> tuple[Array, Array]:
        (base, extents, strides), view = tensor, self.view
        pointers, mask = base, np.array(True)
        for axis, at in enumerate(np.ix_(*self.coordinates(indices))):
            extent, stride = extents[view.dim_map[axis]], strides[view.dim_map[axis]]
            require(at.min() >= 0 and (axis == view.sparse_axis or at.min() < extent), "no such tile")
            pointers, mask = pointers + at * stride * view.tile.number.bytes, mask & (at < extent)
        return pointers, mask

    def inbounds(self, g: Builder) -> Promise:
        promised = [g.chance(0.7) for _ in self.view.steps]

        def holds(tensor: tuple[Array, list[int], list[int]], *rest: Array) -> list[bool]:
            ends = [at.max() < tensor[1][axis] for at, axis in zip(self.coordinates(rest), self.view.dim_map)]
            return [is_inside or not is_promised for is_inside, is_promised in zip(ends, promised)]

        return Promise([(f" inbounds = {str(promised).lower()}", holds)] if g.chance(0.15) else [])

    def text(self) -> tuple[str, str]:
        """The view with its indices, and their types."""
        typed = self.operands if self.view.sparse_axis is not None else self.operands[:2]
        return f"$0[{placeholders(1, len(self.operands) - 1)}]", types(typed)


Place = Pointers | ViewTile


def load(g: Builder, place: Place, token: Value, padding: Value | None = None) -> list[Value]:
    count, semantics = len(place.operands), ordering(g, "acquire")
    operands = [*place.operands, *([padding] if padding else []), token]
    last, promise = len(operands) - 1, None
    if isinstance(place, ViewTile):
        tile, (indexed, typed), promise = place.view.tile, place.text(), place.inbounds(g)
        text = f"load_view_tko {semantics} {indexed}{waiting(g, token, last)}{latency(g)}$? : {typed} -> {tile}, token"
        fill = PADDINGS.get(place.view.padding or "")
    else:
        tile, fill = place.pointers.tile.of(place.pointers.number), None
        text = f"load_ptr_tko {semantics} {placeholders(0, last)}{waiting(g, token, last)}{latency(g)}"
        text += f" : {types(operands[:-1])} -> {tile}, token"
        if place.mask and not padding:
            fill, text = 0, zeroed(text, tile, place.mask, "$1")

    def meaning(memory: Memory, *values: Any) -> tuple[Array, int]:
        pointers, mask = place.locate(*values[:count])
        require(padding is not None or fill is not None or mask, "no padding")
        return memory.load(pointers, mask, values[count] if padding else tile.number.fit(fill or 0), values[-1])

    return g.add(Op(text, operands, [Value(tile), Value(TOKEN)], meaning, promise))


def zeroed(text: str, tile: Tile, mask: Value, mask_name: str) -> str:
    """What a mask leaves out has no value, so the same op here replaces it."""
    zero = f"$r0_zero = constant <{tile.number}: {tile.number.literal(0)}> : {tile}"
    return f"$r0_raw, $r1 = {text}\n{zero}\n$r0 = select {mask_name}, $r0_raw, $r0_zero : {mask.type}, {tile}"


def store(g: Builder, place: Place, value: Value, token: Value) -> Value:
    count, semantics, promise = len(place.operands), ordering(g, "release"), None
    options = waiting(g, token, count + 1) + latency(g)
    if isinstance(place, ViewTile):
        (indexed, typed), promise = place.text(), place.inbounds(g)
        text = f"store_view_tko {semantics} ${count}, {indexed}{options}$? : {value.type}, {typed}"
    else:
        text = f"store_ptr_tko {semantics} $0, ${count}{', $1' if place.mask else ''}{options}"
        text += f" : {types([place.pointers, value, *place.operands[1:]])}"

    def meaning(memory: Memory, *values: Any) -> list[int]:
        return [memory.store(*place.locate(*values[:count]), *values[count:])]

    return g.add(
        Op(f"{text} -> token", [*place.operands, value, token], [Value(TOKEN)], meaning, promise, writes=True)
    )[0]


def require_exact_sum(number: Number, magnitude: Array, *terms: Array) -> None:
    """Whole numbers whose magnitudes have a small sum give one result in any order."""
    require(magnitude <= 2**number.precision, "inexact sum")
    require([np.all(term == np.rint(term)) for term in terms], "inexact sum")


def update(elements: Array, places: Array, mode: str, number: Number, values: Array, expected: Array) -> None:
    if mode in ("xchg", "cas"):
        require(are_distinct(places), "two exchanges of one element")
        elements[places] = (
            values if mode == "xchg" else np.where(elements[places] == expected, values, elements[places])
        )
        return
    if mode == "addf":
        magnitude = abs(elements)
        np.add.at(magnitude, places, abs(values))
        require_exact_sum(number, magnitude[places], values, elements[places])
    if mode in ("umax", "umin"):
        elements, values = elements.view(np.uint64), values.view(np.uint64)
    UPDATES[mode].at(elements, places, values)
    if mode == "add":
        elements[places] = number.fit(elements[places])


def atomic(g: Builder, place: Place, mode: str, data: list[Value], token: Value, gives_old: bool) -> list[Value]:
    """Gives the old values if asked, and then the token. `data` is the argument, after what `cas` compares with."""
    count, tile = len(place.operands), data[0].tile
    operands = [*place.operands, *data, token]
    last = len(operands) - 1
    if isinstance(place, ViewTile):
        indexed, typed = place.text()
        text = (
            f"atomic_red_view_tko relaxed device {indexed}, {mode}, ${count} token = ${last} : {tile}, {typed} -> token"
        )
    else:
        semantics = f"{g.one_of('relaxed', 'acquire', 'release', 'acq_rel')} {g.one_of('tl_blk', 'device', 'sys')}"
        text = f"atomic_cas_tko {semantics} $0" if mode == "cas" else f"atomic_rmw_tko {semantics} $0, {mode}"
        text += f", {placeholders(count, len(data))}{', $1' if place.mask else ''}{waiting(g, token, last)}"
        text += f" : {types([place.pointers, data[0], *place.operands[1:]])} -> {tile}, token"
        if not gives_old:
            text = f"$r0_unused, $r0 = {text}"
        elif place.mask:
            text = zeroed(text, tile, place.mask, "$1")

    def meaning(memory: Memory, *values: Any) -> list[Any]:
        pointers, mask = place.locate(*values[:count])
        elements, places, done = memory.access(pointers[mask], values[-1], writes=True)
        require(not gives_old or are_distinct(places), "the old values depend on the order")
        old = tile.number.fit(np.zeros(tile.shape))
        old[mask] = elements[places]
        if places.size:
            update(elements, places, mode, tile.number, values[-2][mask], values[count][mask])
        return [old, done] if gives_old else [done]

    results = [Value(tile), Value(TOKEN)] if gives_old else [Value(TOKEN)]
    return g.add(Op(text, operands, results, meaning, writes=True))
