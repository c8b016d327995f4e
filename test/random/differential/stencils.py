"""Several shifted loads of one array, which a compiler may want to share."""

from collections.abc import Callable, Sequence
from functools import reduce

from .accesses import Place, Pointers, View, ViewTile
from .arithmetic import binary, compare, constant, iota, offset
from .builder import Builder
from .elements import I32, require
from .ir import Shape, Tile, Value
from .places import base_pointer, index, scalar, splat, strides_for, tensor_view
from .shapes import along, broadcast

# Gives the place of the tile, moved by some elements along each axis.
Shifted = Callable[[Sequence[int]], Place]


def known(g: Builder, value: int) -> Value:
    """Nearly always a constant, since only then can the compiler tell how the loads relate."""
    return scalar(g, value) if g.spoils(0.1) else constant(g, Tile((), I32), value)


def shifted_places(g: Builder, buffer: Value, shape: Shape, reach: int) -> Shifted:
    """The array may be smaller than the tile, or hold all that `reach` gets to."""
    require(len(shape) > 0, "has no axis")
    extents = [g.one_of(g.between(1, extent), extent, extent + reach, extent + 2 * reach + 1) for extent in shape]
    strides = strides_for(g, [extent + 2 * reach for extent in extents], may_overlap=False)
    base, starts = base_pointer(g, buffer), [index(g, reach).value for _ in shape]
    steps = [known(g, stride) if stride == 1 else scalar(g, stride) for stride in strides]
    tensor = tensor_view(g, base, extents, strides)

    def by_pointers(shift: Sequence[int]) -> Place:
        terms, masks = [], []
        for axis, extent in enumerate(shape):
            at = binary(g, "addi", iota(g, extent), broadcast(g, starts[axis], [extent]))
            at = along(g, binary(g, "addi", at, broadcast(g, known(g, shift[axis]), at.shape)), axis, len(shape))
            masks.append(broadcast(g, compare(g, "less_than", at, splat(g, at.tile, extents[axis]), "unsigned"), shape))
            terms.append(broadcast(g, binary(g, "muli", at, broadcast(g, steps[axis], at.shape)), shape))
        pointers = offset(g, broadcast(g, base, shape), reduce(lambda a, b: binary(g, "addi", a, b), terms))
        return Pointers(pointers, reduce(lambda a, b: binary(g, "andi", a, b), masks))

    def viewed(kind: str, traversal: str, tensor: Value, steps: Shape, indices: list[Value]) -> Place:
        tile, order = "x".join(map(str, shape)), list(range(len(shape)))
        text = f"{kind}_view<tile=({tile}), {traversal}padding_value = zero, {tensor.type}>"
        view = g.pure(f"make_{kind}_view $0 : {text}", [tensor], text, lambda same: same)
        return ViewTile(View(Tile(shape, buffer.number), steps, order, "zero", None), [view, *indices])

    def by_indices(shift: Sequence[int]) -> Place:
        indices = [known(g, min(abs(each), extent - 1)) for each, extent in zip(shift, extents)]
        return viewed("strided", f"traversal_strides={[1] * len(shape)}, ", tensor, (1,) * len(shape), indices)

    def by_slices(shift: Sequence[int]) -> Place:
        moved = offset(g, base, known(g, sum(abs(each) * stride for each, stride in zip(shift, strides))))
        return viewed("partition", "", tensor_view(g, moved, extents, strides), shape, [known(g, 0) for _ in shape])

    return g.one_of(by_pointers, by_pointers, by_indices, by_slices)
