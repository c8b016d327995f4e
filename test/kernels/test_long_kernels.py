"""Kernels so long that LLVM works less hard on them still give right answers."""

import numpy as np
import pytest

from text_kernels import CPUS, loaded, run, stored

VIEW = "partition_view<tile=(1x256), padding_value = zero, tensor_view<?x?xf32, strides=[?,1]>>"


def running_sums(rows):
    lines = ["%zero = constant <i32: 0> : tile<i32>", "%sum0 = constant <f32: 0.0> : tile<1x256xf32>"]
    for name in ("in", "out"):
        lines += [
            f"%{name}_all = make_tensor_view %{name}, shape = [%rows, %columns], strides = [%columns, 1]"
            " : tile<i32> -> tensor_view<?x?xf32, strides=[?,1]>",
            f"%{name}_rows = make_partition_view %{name}_all : {VIEW}",
        ]
    for row in range(rows):
        lines += [
            f"%at{row} = constant <i32: {row}> : tile<i32>",
            f"%row{row}, %read{row} = load_view_tko weak %in_rows[%at{row}, %zero]"
            f" : {VIEW}, tile<i32> -> tile<1x256xf32>, token",
            f"%sum{row + 1} = addf %sum{row}, %row{row} : tile<1x256xf32>",
            f"store_view_tko weak %sum{row + 1}, %out_rows[%at{row}, %zero]"
            f" : tile<1x256xf32>, {VIEW}, tile<i32> -> token",
        ]
    parameters = "%in: tile<ptr<f32>>, %out: tile<ptr<f32>>, %rows: tile<i32>, %columns: tile<i32>"
    return "\n".join([f"entry @sums({parameters}) {{", *lines, "}"])


@pytest.mark.parametrize("machine", CPUS)
@pytest.mark.parametrize("rows", [150, 600])
def test_a_load_and_a_store_for_each_of_many_rows(rows, machine):
    values = np.random.default_rng(0).integers(-9, 9, (rows, 250)).astype(np.float32)
    found = run(running_sums(rows), ("f32", values), ("f32", 0 * values), rows, 250, machine=machine).arrays[1]
    np.testing.assert_array_equal(found.reshape(values.shape), values.cumsum(0))


def test_a_large_frame_fits_the_stacks_of_other_threads():
    values = np.ones((2500, 250), np.float32)
    found = run(running_sums(2500), ("f32", values), ("f32", 0 * values), *values.shape, machine="native", grid="64")
    np.testing.assert_array_equal(found.arrays[1].reshape(values.shape), values.cumsum(0))


def test_a_long_chain_of_slices():
    rounds = "".join(
        f"""%square{n} = broadcast %row{n} : tile<1x2xi32> -> tile<2x2xi32>
        %turned{n} = permute %square{n} [1, 0] : tile<2x2xi32> -> tile<2x2xi32>
        %row{n + 1} = extract %turned{n}[%which, %zero] : tile<2x2xi32> -> tile<1x2xi32>
        """
        for n in range(3000)
    )
    text = f"""entry @k(%in: tile<ptr<i32>>, %out: tile<ptr<i32>>, %which: tile<i32>) {{
        %zero = constant <i32: 0> : tile<i32>
        {loaded("row0", "%in", "i32", "1x2")} {rounds} {stored("row3000", "%out", "i32", "1x2")}
    }}"""
    assert run(text, ("i32", [4, 5]), ("i32", [0, 0]), 1, machine="native").arrays[1].tolist() == [5, 5]
