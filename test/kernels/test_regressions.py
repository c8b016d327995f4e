"""Kernels that the random tester once found to be compiled wrongly, each with its right answer."""

import numpy as np
import pytest

from text_kernels import MACHINES, loaded, pointers, run, stored

pytestmark = pytest.mark.parametrize("machine", MACHINES)


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape)


def test_slice_of_a_carried_tile_as_a_factor(machine):
    text = f"""entry @k(%pa: tile<ptr<f16>>, %pb: tile<ptr<f16>>, %out: tile<ptr<f32>>, %trips: tile<i32>) {{
        {loaded("a", "%pa", "f16", "128x16")} {loaded("b", "%pb", "f16", "64x64")}
        %zero = constant <i32: 0> : tile<i32>
        %one = constant <i32: 1> : tile<i32>
        %none = constant <f32: 0.0> : tile<128x64xf32>
        %sum, %last = for %i in (%zero to %trips, step %one) : tile<i32>
            iter_values(%acc = %none, %rows = %b) -> (tile<128x64xf32>, tile<64x64xf16>) {{
          %slice = extract %rows[%one, %zero] : tile<64x64xf16> -> tile<16x64xf16>
          %more = mmaf %a, %slice, %acc : tile<128x16xf16>, tile<16x64xf16>, tile<128x64xf32>
          %doubled = addf %rows, %rows : tile<64x64xf16>
          continue %more, %doubled : tile<128x64xf32>, tile<64x64xf16>
        }}
        {stored("sum", "%out", "f32", "128x64")}
    }}"""
    a, b = whole(128, 16), whole(4, 16, 64)
    found = run(text, ("f16", a), ("f16", b), ("f32", np.ones((128, 64))), 3, machine=machine).arrays[2]
    np.testing.assert_array_equal(found, a @ b[1] * (1 + 2 + 4))


def test_slice_of_a_splat_as_a_factor(machine):
    text = f"""entry @k(%pb: tile<ptr<bf16>>, %out: tile<ptr<f32>>, %i: tile<i32>) {{
        {loaded("b", "%pb", "bf16", "32x16")}
        %twos = constant <bf16: 2.0> : tile<4x32x32xbf16>
        %slice = extract %twos[%i, %i, %i] : tile<4x32x32xbf16> -> tile<4x4x32xbf16>
        %a = reshape %slice : tile<4x4x32xbf16> -> tile<16x32xbf16>
        %none = constant <f32: 0.0> : tile<16x16xf32>
        %sum = mmaf %a, %b, %none : tile<16x32xbf16>, tile<32x16xbf16>, tile<16x16xf32>
        {stored("sum", "%out", "f32", "16x16")}
    }}"""
    b = whole(32, 16)
    found = run(text, ("bf16", b), ("f32", np.ones((16, 16))), 0, machine=machine).arrays[1]
    np.testing.assert_array_equal(found, np.full((16, 32), 2) @ b)


def test_pipelined_load_without_a_token(machine):
    tensor = "tensor_view<256x64xf16, strides=[64,1]>"
    view = f"partition_view<tile=(64x64), {tensor}>"
    text = f"""entry @k(%pa: tile<ptr<f16>>, %out: tile<ptr<f32>>, %trips: tile<i32>) {{
        %aligned = assume div_by<16>, %pa : tile<ptr<f16>>
        %tensor = make_tensor_view %aligned, shape = [256, 64], strides = [64, 1] : {tensor}
        %view = make_partition_view %tensor : {view}
        %zero = constant <i32: 0> : tile<i32>
        %one = constant <i32: 1> : tile<i32>
        %none = constant <f32: 0.0> : tile<64x64xf32>
        %sum = for %i in (%zero to %trips, step %one) : tile<i32> iter_values(%acc = %none) -> (tile<64x64xf32>) {{
          %a, %done = load_view_tko weak %view[%i, %zero] : {view}, tile<i32> -> tile<64x64xf16>, token
          %more = mmaf %a, %a, %acc : tile<64x64xf16>, tile<64x64xf16>, tile<64x64xf32>
          continue %more : tile<64x64xf32>
        }}
        {stored("sum", "%out", "f32", "64x64")}
    }}"""
    a = whole(4, 64, 64)
    found = run(text, ("f16", a), ("f32", np.ones((64, 64))), 4, machine=machine).arrays[1]
    np.testing.assert_array_equal(found, (a @ a).sum(0))


def test_bf16_atomics_on_both_halves_of_a_word(machine):
    text = f"""entry @k(%out: tile<ptr<bf16>>) {{
        {pointers("at", "%out", "bf16", 256)}
        %ones = constant <bf16: 1.0> : tile<256xbf16>
        %old, %done = atomic_rmw_tko relaxed device %at, addf, %ones
          : tile<256xptr<bf16>>, tile<256xbf16> -> tile<256xbf16>, token
    }}"""
    x = whole(256)
    np.testing.assert_array_equal(run(text, ("bf16", x), machine=machine, grid=3).arrays[0].astype(int), x + 3)


@pytest.mark.parametrize("depth", [16, 128])
def test_narrow_unaligned_factor(machine, depth):
    text = f"""entry @k(%pa: tile<ptr<f16>>, %pb: tile<ptr<f16>>, %out: tile<ptr<f32>>) {{
        {loaded("a", "%pa", "f16", f"64x{depth}")} {loaded("b", "%pb", "f16", f"{depth}x16")}
        %none = constant <f32: 0.0> : tile<64x16xf32>
        %sum = mmaf %a, %b, %none : tile<64x{depth}xf16>, tile<{depth}x16xf16>, tile<64x16xf32>
        {stored("sum", "%out", "f32", "64x16")}
    }}"""
    a, b = whole(64, depth), whole(depth, 16)
    np.testing.assert_array_equal(
        run(text, ("f16", a), ("f16", b), ("f32", np.ones((64, 16))), machine=machine).arrays[2], a @ b
    )


def scalar_result(machine, lines, parameter, argument, number):
    """`lines` compute `%result` from `%x`."""
    text = f"""entry @k(%x: tile<{parameter}>, %out: tile<ptr<{number}>>) {{
        {lines}
        store_ptr_tko weak %out, %result : tile<ptr<{number}>>, tile<{number}> -> token
    }}"""
    return run(text, argument, (number, [7]), machine=machine).arrays[0][0]


@pytest.mark.parametrize("is_widened", [False, True])
@pytest.mark.parametrize("number", ["f16", "bf16", "f32", "f64"])
def test_true_as_a_signed_number(machine, number, is_widened):
    lines = f"""%zero = constant <i32: 0> : tile<i32>
        %negative = cmpi less_than %x, %zero, signed : tile<i32> -> tile<i1>
        %odd = trunci %x : tile<i32> -> tile<i1>
        %true = xori %negative, %odd : tile<i1>
        %wide = exti %true signed : tile<i1> -> tile<i8>
        %result = itof {"%wide signed : tile<i8>" if is_widened else "%true signed : tile<i1>"} -> tile<{number}>"""
    assert scalar_result(machine, lines, "i32", 5, number) == -1


def test_negative_number_read_as_unsigned_is_rounded(machine):
    lines = """%whole = ftoi %x signed : tile<f16> -> tile<i32>
        %rounded = itof %whole unsigned : tile<i32> -> tile<f32>
        %result = ftoi %rounded signed : tile<f32> -> tile<i64>"""
    assert scalar_result(machine, lines, "f16", -3, "i64") == 2**32


def test_unused_result_of_a_loop_over_large_tiles(machine):
    tile = "tile<512x128xf32>"
    text = f"""entry @k(%in: tile<ptr<f32>>, %out: tile<ptr<f32>>, %trips: tile<i32>) {{
        {loaded("x", "%in", "f32", "512x128")}
        %zero = constant <i32: 0> : tile<i32>
        %one = constant <i32: 1> : tile<i32>
        %sum, %unused = for %i in (%zero to %trips, step %one) : tile<i32>
            iter_values(%acc = %x, %term = %x) -> ({tile}, {tile}) {{
          %more = addf %acc, %term : {tile}
          %doubled = addf %term, %term : {tile}
          continue %more, %doubled : {tile}, {tile}
        }}
        {stored("sum", "%out", "f32", "512x128")}
    }}"""
    x = whole(512, 128)
    np.testing.assert_array_equal(run(text, ("f32", x), ("f32", np.ones(x.shape)), 3, machine=machine).arrays[1], 8 * x)


def test_division_behind_a_break_that_guards_it(machine):
    text = """entry @k(%out: tile<ptr<i32>>, %flag: tile<i32>, %x: tile<i32>, %y: tile<i32>, %n: tile<i32>) {
        %zero = constant <i32: 0> : tile<i32>
        %runs = cmpi greater_than %flag, %zero, signed : tile<i32> -> tile<i1>
        %divisor = select %runs, %y, %zero : tile<i1>, tile<i32>
        %total = loop iter_values(%sum = %zero) : tile<i32> -> tile<i32> {
          %limit = select %runs, %n, %zero : tile<i1>, tile<i32>
          %done = cmpi greater_than_or_equal %sum, %limit, signed : tile<i32> -> tile<i1>
          if %done { break %sum : tile<i32> }
          %quotient = divi %x, %divisor signed : tile<i32>
          %more = addi %sum, %quotient : tile<i32>
          continue %more : tile<i32>
        }
        %stored = store_ptr_tko weak %out, %total : tile<ptr<i32>>, tile<i32> -> token
        return
    }"""
    totals = [run(text, ("i32", np.ones(1)), flag, 12, 3, 5, machine=machine).arrays[0][0] for flag in (0, 1)]
    assert totals == [0, 8]


@pytest.mark.parametrize("start", ["%x", "%none"])
def test_half_precision_sum_as_its_own_left_factor(start, machine):
    tile = "tile<256x32xf16>"
    text = f"""entry @k(%pa: tile<ptr<f16>>, %pb: tile<ptr<f16>>, %trips: tile<i32>) {{
        {loaded("a", "%pa", "f16", "256x32")} {loaded("b", "%pb", "f16", "32x32")}
        %zero = constant <i32: 0> : tile<i32>
        %one = constant <i32: 1> : tile<i32>
        %none = constant <f16: 0.0> : {tile}
        %last = for %i in (%zero to %trips, step %one) : tile<i32> iter_values(%x = %a) -> ({tile}) {{
          %next = mmaf %x, %b, {start} : {tile}, tile<32x32xf16>, {tile}
          continue %next : {tile}
        }}
        {stored("last", "%pa", "f16", "256x32", after="%a_done")}
    }}"""
    a, b = whole(256, 32), np.roll(np.eye(32), 17, 1)
    found = run(text, ("f16", a), ("f16", b), 3, machine=machine).arrays[0]
    np.testing.assert_array_equal(found, a @ np.linalg.matrix_power(b + np.eye(32) * (start == "%x"), 3))


def test_mask_whose_upper_half_is_a_constant(machine):
    text = f"""entry @k(%px: tile<ptr<f32>>, %out: tile<ptr<f32>>, %n: tile<i8>) {{
        {pointers("flat", "%px", "f32", 256)}
        %at = reshape %flat : tile<256xptr<f32>> -> tile<16x16xptr<f32>>
        %across = iota : tile<16xi64>
        %eight = constant <i64: 8> : tile<16xi64>
        %near = cmpi less_than %across, %eight, unsigned : tile<16xi64> -> tile<16xi1>
        %row = reshape %near : tile<16xi1> -> tile<1x16xi1>
        %left = broadcast %row : tile<1x16xi1> -> tile<16x16xi1>
        %two = constant <i8: 2> : tile<i8>
        %few = cmpi less_than %n, %two, signed : tile<i8> -> tile<i1>
        %one = reshape %few : tile<i1> -> tile<1x1xi1>
        %all = broadcast %one : tile<1x1xi1> -> tile<16x16xi1>
        %fifteen = constant <i64: 15> : tile<16xi64>
        %high = cmpi less_than %across, %fifteen, signed : tile<16xi64> -> tile<16xi1>
        %column = reshape %high : tile<16xi1> -> tile<16x1xi1>
        %top = broadcast %column : tile<16x1xi1> -> tile<16x16xi1>
        %corner = andi %top, %left : tile<16x16xi1>
        %mask = andi %corner, %all : tile<16x16xi1>
        %none = constant <f32: 0.0> : tile<16x16xf32>
        %x, %read = load_ptr_tko weak %at, %mask, %none
          : tile<16x16xptr<f32>>, tile<16x16xi1>, tile<16x16xf32> -> tile<16x16xf32>, token
        {stored("x", "%out", "f32", "16x16")}
    }}"""
    found = run(text, ("f32", np.ones((16, 16))), ("f32", np.ones((16, 16))), 0, machine=machine).arrays[1]
    np.testing.assert_array_equal(found, np.outer(np.arange(16) < 15, np.arange(16) < 8))
