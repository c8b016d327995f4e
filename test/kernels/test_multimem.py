"""Multicast views, which the simulator runs as a group of one GPU."""

import numpy as np
import pytest

from text_kernels import DTYPES, assert_same_floats, loaded, run, start, stored


def unsigned(function):
    return lambda a, b: function(a.view(f"u{a.itemsize}"), b.view(f"u{a.itemsize}")).view(a.dtype)


INTEGER_REDUCTIONS = {"add": np.add, "min": np.minimum, "max": np.maximum, "and": np.bitwise_and}
INTEGER_REDUCTIONS |= {"or": np.bitwise_or, "xor": np.bitwise_xor}
INTEGER_REDUCTIONS |= {"umin": unsigned(np.minimum), "umax": unsigned(np.maximum)}
REDUCTIONS = [(number, name) for number in ("i32", "i64") for name in INTEGER_REDUCTIONS]
REDUCTIONS += [(number, "add") for number in ("f16", "bf16", "f32", "f64")]
# A tensor of whole aligned tiles, and one whose rows start and end inside a word.
EACH_TENSOR = pytest.mark.parametrize(("rows", "columns", "stride"), [(16, 64, 64), (13, 57, 59)])


def kernel(number, rows, columns, stride, access):
    """`access` uses `%view`, its type `VIEW`, and `%tile` of the type `TILE`."""
    pointer = f"tile<ptr<{number}, <multicast>>>"
    tensor = f"tensor_view<{rows}x{columns}x{number}, strides=[{stride},1], #cuda_tile.ptr_attr<multicast>>"
    view = f"partition_view<tile=(16x64), padding_value = zero, {tensor}>"
    return f"""entry @k(%group: {pointer}, %own: tile<ptr<{number}>>) {{
        %base = assume div_by<16>, %group : {pointer}
        %tensor = make_tensor_view %base, shape = [{rows}, {columns}], strides = [{stride}, 1] : {pointer} -> {tensor}
        %view = make_partition_view %tensor : {view}
        %zero = constant <i32: 0> : tile<i32>
        {loaded("tile", "%own", number, "16x64")}
        {access.replace("VIEW", view).replace("TILE", f"tile<16x64x{number}>")}
    }}"""


def arrays(number, stride):
    rng = np.random.default_rng(0)
    return (rng.integers(-60, 60, shape).astype(DTYPES[number]) for shape in [(16, stride), (16, 64)])


@EACH_TENSOR
@pytest.mark.parametrize(("number", "name"), [*REDUCTIONS, ("f16", "max"), ("bf16", "min")])
def test_load_and_reduce(number, name, rows, columns, stride):
    access = f"""%sum, %done = multimem_load_reduce_view_tko relaxed sys %view[%zero, %zero] reduction<{name}>
        : VIEW, tile<i32> -> TILE, token
        {stored("sum", "%own", number, "16x64", after="%tile_done")}"""
    group, own = arrays(number, stride)
    text = kernel(number, rows, columns, stride, access)
    found = run(text, (number, group), (number, own), machine="sm_90").arrays[1]
    expected = np.pad(group[:rows, :columns].astype(float), [(0, 16 - rows), (0, 64 - columns)])
    assert_same_floats(found.ravel(), expected.ravel(), name)


@EACH_TENSOR
@pytest.mark.parametrize(("number", "name"), REDUCTIONS)
def test_reduce(number, name, rows, columns, stride):
    access = (
        f"multimem_reduce_view_tko relaxed sys %view, %tile[%zero, %zero] reduction<{name}> : VIEW, TILE, tile<i32>"
    )
    group, own = arrays(number, stride)
    text = kernel(number, rows, columns, stride, f"{access} -> token")
    found = run(text, (number, group), (number, own), machine="sm_90").arrays[0]
    group[:rows, :columns] = INTEGER_REDUCTIONS[name](group[:rows, :columns].copy(), own[:rows, :columns].copy())
    assert_same_floats(found.ravel(), group.ravel(), name)


STORE = "%stored = multimem_store_view_tko weak %view, %tile[%zero, %zero] : VIEW, TILE, tile<i32> -> token"


@EACH_TENSOR
@pytest.mark.parametrize("number", ["i32", "i64", "f16", "bf16", "f32", "f64"])
def test_store(number, rows, columns, stride):
    group, own = arrays(number, stride)
    found = run(kernel(number, rows, columns, stride, STORE), (number, group), (number, own), machine="sm_90").arrays[0]
    group[:rows, :columns] = own[:rows, :columns]
    assert_same_floats(found.ravel(), group.ravel(), number)


def test_alias_fence_orders_a_store_before_a_load():
    access = f"""{STORE}
        %fenced = memory_fence_alias_tko %stored
        %back, %done = multimem_load_reduce_view_tko weak %view[%zero, %zero] token = %fenced
          : VIEW, tile<i32>, token -> TILE, token
        %turned = permute %back [1, 0] : TILE -> tile<64x16xf32>
        {stored("turned", "%own", "f32", "64x16", after="%tile_done")}"""
    group, own = arrays("f32", 64)
    found = run(kernel("f32", 16, 64, 64, access), ("f32", group), ("f32", own), machine="sm_90").arrays[1]
    np.testing.assert_array_equal(found.ravel(), own.T.ravel())


@pytest.mark.parametrize("machine", ["sm_80", "native"])
def test_older_gpus_and_cpus_refuse(machine):
    group, own = arrays("f32", 64)
    outcome = start(kernel("f32", 16, 64, 64, STORE), ("f32", group), ("f32", own), machine=machine)
    assert outcome.status == 1 and "sm_90" in outcome.errors
