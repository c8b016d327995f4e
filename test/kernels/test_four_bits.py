"""Views of `f4E2M1FN`, whose elements are packed in pairs, the first in the low half of its byte."""

import ml_dtypes
import numpy as np
import pytest

from differential.machines import CPUS
from exact_floats import as_floats, samples
from text_kernels import assert_same_floats, elementwise, loaded, run, stored
from text_kernels import start as launch

MACHINES = ("sm_80", "sm_120", *CPUS)


def packed(codes):
    return (codes[..., ::2] | codes[..., 1::2] << 4).astype(np.int8)


def view(tile, order):
    """Of a tensor of 20 rows and 44 columns, in rows of 48."""
    tensor = "tensor_view<20x44xf4E2M1FN, strides=[48,1]>"
    kind = f"partition_view<tile=({tile}), padding_value = zero, {tensor}, dim_map={order}>"
    lines = f"""%tensor = make_tensor_view %packed, shape = [20, 44], strides = [48, 1] : {tensor}
        %view = make_partition_view %tensor : {kind}"""
    return lines, kind


def covered(shape, order):
    """The rows and columns of the tile with the indices (1, 1)."""
    rows, columns = (shape[axis] for axis in order)
    return np.s_[rows : 2 * rows, columns : 2 * columns]


EACH_TILING = pytest.mark.parametrize(("shape", "order"), [((16, 32), [0, 1]), ((32, 16), [1, 0]), ((4, 2), [0, 1])])


@EACH_TILING
@pytest.mark.parametrize("machine", MACHINES)
def test_load(shape, order, machine):
    tile = "x".join(map(str, shape))
    lines, kind = view(tile, order)
    text = f"""entry @k(%packed: tile<ptr<f4E2M1FN>>, %out: tile<ptr<f32>>, %i: tile<i32>) {{
        {lines}
        %narrow, %done = load_view_tko weak %view[%i, %i] : {kind}, tile<i32> -> tile<{tile}xf4E2M1FN>, token
        %wide = ftof %narrow : tile<{tile}xf4E2M1FN> -> tile<{tile}xf32>
        {stored("wide", "%out", "f32", tile)}
    }}"""
    codes = np.random.default_rng(0).integers(16, size=(20, 48), dtype=np.uint8)
    values = np.pad(codes[:, :44].view(ml_dtypes.float4_e2m1fn).astype(float), (0, 32))
    found = run(text, ("i8", packed(codes)), ("f32", np.ones(shape)), 1, machine=machine).arrays[1]
    assert_same_floats(found.ravel(), values[covered(shape, order)].transpose(order).ravel(), tile)


@EACH_TILING
@pytest.mark.parametrize("machine", MACHINES)
def test_store_rounds_and_spares_its_neighbours(shape, order, machine):
    tile = "x".join(map(str, shape))
    lines, kind = view(tile, order)
    text = f"""entry @k(%packed: tile<ptr<f4E2M1FN>>, %in: tile<ptr<f32>>, %i: tile<i32>) {{
        {lines} {loaded("wide", "%in", "f32", tile)}
        %narrow = ftof %wide : tile<{tile}xf32> -> tile<{tile}xf4E2M1FN>
        store_view_tko weak %narrow, %view[%i, %i] : tile<{tile}xf4E2M1FN>, {kind}, tile<i32> -> token
    }}"""
    rng = np.random.default_rng(0)
    codes, values = rng.integers(16, size=(20, 48), dtype=np.uint8), rng.integers(-60, 61, shape) / 8
    found = run(text, ("i8", packed(codes)), ("f32", values), 1, machine=machine).arrays[0]
    whole = np.pad(codes, (0, 32))
    whole[covered(shape, order)] = values.transpose(order).astype(ml_dtypes.float4_e2m1fn).view(np.uint8)
    codes[:, :44] = whole[:20, :44]
    np.testing.assert_array_equal(found, packed(codes))


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("source", ["f16", "bf16", "f32", "f64", "f8E4M3FN"])
def test_rounding_saturates(source, machine):
    values = samples(source)
    values = values[~np.isnan(as_floats(values))]
    text = f"ftof %x0 : tile<Nx{source}> -> tile<Nxf4E2M1FN>"
    ops = [(f"%narrow = {text}\nftof %narrow : tile<Nxf4E2M1FN> -> tile<Nxf32>", "f32")]
    sizes, exact = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6]), np.clip(as_floats(values), -6, 6)
    ties = (sizes[1:] + sizes[:-1]) / 2
    below, above = (np.searchsorted(ties, abs(exact), side) for side in ("left", "right"))
    expected = np.copysign(sizes[np.where(below % 2, above, below)], exact)
    assert_same_floats(elementwise(ops, [(source, values)], machine)[0], expected, source, values)


@pytest.mark.parametrize(
    ("skipped", "stride", "start"), [(20, 16, 4), (-2, 16, 2), (8, 16, -2), (3, 16, 0), (0, 15, 0), (0, 16, 1)]
)
@pytest.mark.parametrize("machine", MACHINES)
def test_offsets_strides_and_starts_count_elements_and_must_be_even(skipped, stride, start, machine):
    tensor = "tensor_view<2x8xf4E2M1FN, strides=[?,1]>"
    kind = f"gather_scatter_view<tile=(2x4), padding_value = zero, {tensor}, sparse_dim=0>"
    text = f"""entry @k(%packed: tile<ptr<f4E2M1FN>>, %out: tile<ptr<f32>>,
                        %skipped: tile<i32>, %stride: tile<i32>, %start: tile<i32>) {{
        %base = offset %packed, %skipped : tile<ptr<f4E2M1FN>>, tile<i32> -> tile<ptr<f4E2M1FN>>
        %tensor = make_tensor_view %base, shape = [2, 8], strides = [%stride, 1] : tile<i32> -> {tensor}
        %view = make_gather_scatter_view %tensor : {kind}
        %rows = iota : tile<2xi32>
        %narrow, %done = load_view_tko weak %view[%rows, %start]
          : {kind}, tile<2xi32>, tile<i32> -> tile<2x4xf4E2M1FN>, token
        %wide = ftof %narrow : tile<2x4xf4E2M1FN> -> tile<2x4xf32>
        {stored("wide", "%out", "f32", "2x4")}
    }}"""
    codes = np.random.default_rng(0).integers(16, size=64, dtype=np.uint8)
    outcome = launch(text, ("i8", packed(codes)), ("f32", np.ones(8)), skipped, stride, start, machine=machine)
    if skipped % 2 or stride % 2 or start % 2:
        assert outcome.status == 1 and "whole byte" in outcome.errors
    else:
        places = skipped + start + np.add.outer([0, stride], range(4)).ravel()
        expected = np.where(np.tile(start + np.arange(4), 2) < 0, 0, codes[places]).view(ml_dtypes.float4_e2m1fn)
        assert_same_floats(outcome.arrays[1], expected.astype(float), "elements")
