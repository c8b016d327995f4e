"""Globals, constants, `print`, `assert` and atomics, in forms that cuTile Python does not emit."""

import numpy as np
import pytest

from text_kernels import MACHINES, assert_same_floats, elementwise, pointers, run, start

pytestmark = pytest.mark.parametrize("machine", MACHINES)

ELEMENTS = {
    "i1": [1, 0, 0, 1],
    "i8": [-128, 127, 0, -1],
    "i16": [-32768, 32767, 256, -1],
    "i32": [-(2**31), 2**31 - 1, 65536, -1],
    "i64": [-(2**63), 2**62, 2**32, -1],
    "f16": [65504.0, -0.0, 2.0**-24, 1.5],
    "bf16": [2.0**127, -0.0, 2.0**-133, 1.5],
    "f32": [2.0**127, -0.0, 2.0**-149, 1.5],
    "tf32": [2.0**127, -0.0, 1 + 2.0**-10, 1.5],
    "f64": [2.0**1023, -0.0, 2.0**-1074, 1.5],
    "f8E4M3FN": [448.0, -0.0, 2.0**-9, 1.5],
    "f8E5M2": [57344.0, -0.0, 2.0**-16, 1.5],
    "f8E8M0FNU": [2.0**127, 1.0, 2.0**-127, 4.0],
}


def literal(number, values):
    spell = (
        (lambda value: str(bool(value)).lower()) if number == "i1" else str if number[0] == "i" else "{:.17e}".format
    )
    return f"<{number}: [{', '.join(map(spell, values))}]>"


@pytest.mark.parametrize("number", ELEMENTS)
def test_constant_of_many_elements(number, machine):
    values = [ELEMENTS[number][at] for at in np.random.default_rng(0).integers(4, size=256)]
    op = f"constant {literal(number, values)} : tile<Nx{number}>", number
    assert_same_floats(elementwise([op], [("i32", range(256))], machine)[0], values, number)


@pytest.mark.parametrize("qualifiers", ["", "private constant"])
@pytest.mark.parametrize("number", ELEMENTS)
def test_initial_value_of_a_global(number, qualifiers, machine):
    text = f"""
        global {qualifiers} @table {literal(number, ELEMENTS[number])} : tile<4x{number}>
        entry @copy(%out: tile<ptr<{number}>>) {{
          %table = get_global @table : tile<ptr<{number}>>
          {pointers("from", "%table", number, 4)} {pointers("to", "%out", number, 4)}
          %values, %done = load_ptr_tko weak %from : tile<4xptr<{number}>> -> tile<4x{number}>, token
          store_ptr_tko weak %to, %values : tile<4xptr<{number}>>, tile<4x{number}> -> token
        }}"""
    assert_same_floats(run(text, (number, np.ones(4)), machine=machine).arrays[0], ELEMENTS[number], number)


def test_blocks_share_a_global(machine):
    text = """
        global @next alignment = 128 <i32: 3> : tile<2xi32>
        entry @tickets(%out: tile<ptr<i32>>) {
          %next = get_global @next : tile<ptr<i32>>
          %one = constant <i32: 1> : tile<i32>
          %ticket, %done = atomic_rmw_tko relaxed device %next, add, %one
            : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
          %place = offset %out, %ticket : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
          store_ptr_tko weak %place, %ticket : tile<ptr<i32>>, tile<i32> -> token
        }"""
    assert run(text, ("i32", np.zeros(16)), machine=machine, grid="3,2,2").arrays[0].tolist() == [
        0,
        0,
        0,
        *range(3, 15),
        0,
    ]


@pytest.mark.parametrize(
    ("tile", "form", "printed"),
    [
        ("<i32: -7> : tile<i32>", "%d%%", "-7%"),
        ("<i32: -7> : tile<i32>", "%u", "4294967289"),
        ("<i8: -1> : tile<i8>", "%#x", "0xff"),
        ("<i64: -9223372036854775808> : tile<i64>", "%lld", "-9223372036854775808"),
        ("<i1: [true, false]> : tile<2xi1>", "%d", "[1, 0]"),
        ("<i16: [[1, -2], [30, 4]]> : tile<2x2xi16>", "größe %+04d", "größe [[+001, -002], [+030, +004]]"),
        ("<f16: [[[0.5]], [[-2.0]]]> : tile<2x1x1xf16>", "%.2f", "[[[0.50]], [[-2.00]]]"),
        ("<bf16: 0x7F80> : tile<bf16>", "%f", "inf"),
        ("<f64: 1.0e-300> : tile<f64>", "%g", "1e-300"),
        ("<f8E4M3FN: 448.0> : tile<f8E4M3FN>", "%e", "4.480000e+02"),
    ],
)
def test_print_formats(tile, form, printed, machine):
    text = f"""entry @show() {{
        %tile = constant {tile}
        print_tko "{form}\\n", %tile : {tile.rpartition(" : ")[2]} -> token
    }}"""
    assert run(text, machine=machine).printed == printed + "\n"


@pytest.mark.parametrize("shape", [(128,), (64, 64), (1, 2, 1, 4096), (512, 1, 1), (8, 4, 8, 2), (256, 256)])
def test_print_of_a_large_tile(shape, machine):
    count, tile = np.prod(shape), f"tile<{'x'.join(map(str, shape))}xi32>"
    values = np.random.default_rng(0).integers(-99, 99, shape)
    text = f"""entry @show(%in: tile<ptr<i32>>, %n: tile<i32>) {{
        {pointers("from", "%in", "i32", count)}
        %flat, %done = load_ptr_tko weak %from : tile<{count}xptr<i32>> -> tile<{count}xi32>, token
        %tile = reshape %flat : tile<{count}xi32> -> {tile}
        print_tko "%d: %d and %d.\\n", %n, %tile, %n : tile<i32>, {tile}, tile<i32> -> token
    }}"""
    assert run(text, ("i32", values.ravel()), 7, machine=machine).printed == f"7: {values.tolist()} and 7.\n"


def test_print_and_assert_of_a_large_tile_that_is_in_no_memory(machine):
    text = """entry @show() {
        %all = iota : tile<131072xi32>
        %none = constant <i32: -1> : tile<131072xi32>
        %holds = cmpi greater_than %all, %none, signed : tile<131072xi32> -> tile<131072xi1>
        assert %holds, "counts from 0" : tile<131072xi1>
        print_tko "%d", %all : tile<131072xi32> -> token
    }"""
    assert run(text, machine=machine).printed == str(list(range(131072)))


def test_prints_follow_their_tokens_once_for_the_block(machine):
    values = np.arange(512) * 3
    text = f"""entry @show(%in: tile<ptr<i32>>, %trips: tile<i32>) {{
        {pointers("from", "%in", "i32", 512)}
        %values, %first = load_ptr_tko weak %from : tile<512xptr<i32>> -> tile<512xi32>, token
        %zero = constant <i32: 0> : tile<i32>
        %one = constant <i32: 1> : tile<i32>
        %last = for %trip in (%zero to %trips, step %one) : tile<i32> iter_values(%before = %first) -> (token) {{
          %after = print_tko "%d: %d\\n", %trip, %values token=%before : tile<i32>, tile<512xi32> -> token
          continue %after : token
        }}
        print_tko "done\\n" token=%last -> token
    }}"""
    assert (
        run(text, ("i32", values), 2, machine=machine).printed == f"0: {values.tolist()}\n1: {values.tolist()}\ndone\n"
    )


@pytest.mark.parametrize("false_at", [None, 0, 777, 1023])
def test_assert(false_at, machine):
    text = f"""entry @check(%in: tile<ptr<i1>>) {{
        {pointers("from", "%in", "i1", 1024)}
        %holds, %done = load_ptr_tko weak %from : tile<1024xptr<i1>> -> tile<1024xi1>, token
        assert %holds, "100% sure" : tile<1024xi1>
    }}"""
    outcome = start(text, ("i1", np.arange(1024) != false_at), machine=machine)
    assert outcome.status == (false_at is not None)
    assert ("100% sure" in outcome.errors and "kernel.mlir:9" in outcome.errors) == (false_at is not None)


@pytest.mark.parametrize("number", ["f32", "f64"])
def test_compare_and_swap_goes_by_bits_and_gives_masked_elements_their_comparand(number, machine):
    tile, address = f"tile<4x{number}>", f"tile<4xptr<{number}>>"
    text = f"""entry @swap(%memory: tile<ptr<{number}>>, %comparands: tile<ptr<{number}>>) {{
        {pointers("at", "%memory", number, 4)} {pointers("from", "%comparands", number, 4)}
        %expected, %read = load_ptr_tko weak %from : {address} -> {tile}, token
        %new = constant <{number}: 9.0> : {tile}
        %mask = constant <i1: [true, true, true, false]> : tile<4xi1>
        %old, %done = atomic_cas_tko relaxed device %at, %expected, %new, %mask
          : {address}, {tile}, tile<4xi1> -> {tile}, token
        store_ptr_tko weak %from, %old token=%read : {address}, {tile} -> token
    }}"""
    memory, old = run(text, (number, [0.0, np.nan, 1, 2]), (number, [-0.0, np.nan, 1, 5]), machine=machine).arrays
    assert_same_floats(memory, [0.0, 9, 9, 2], "memory")
    assert_same_floats(old, [0.0, np.nan, 1, 5], "old values")
