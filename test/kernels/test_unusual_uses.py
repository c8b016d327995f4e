"""Values that reach an op by a way that random kernels seldom take."""

import numpy as np
import pytest

from text_kernels import MACHINES, loaded, run, stored

pytestmark = pytest.mark.parametrize("machine", MACHINES)

NUMBERS = "\n".join(f"%c{number} = constant <i32: {number}> : tile<i32>" for number in (0, 1, 4, 8, 1000))


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-2, 3, shape)


def tiles(name, number, shape, tile):
    """The lines that cut the matrix `%name` into `%name_tiles`, and the type of that view."""
    tensor = f"tensor_view<{shape[0]}x{shape[1]}x{number}, strides=[{shape[1]}, 1]>"
    view = f"partition_view<tile=({tile}), {tensor}>"
    lines = f"""%{name}_base = assume div_by<16>, %{name} : tile<ptr<{number}>>
        %{name}_all = make_tensor_view %{name}_base, shape = {list(shape)}, strides = [{shape[1]}, 1] : {tensor}
        %{name}_tiles = make_partition_view %{name}_all : {view}"""
    return lines, view


def spread(name, scalar, element, shape):
    return f"""%{name}_one = reshape {scalar} : tile<{element}> -> tile<1x1x{element}>
        %{name} = broadcast %{name}_one : tile<1x1x{element}> -> tile<{shape}x{element}>"""


@pytest.mark.parametrize(("leaving", "trips"), [("continue %next,", (0, 2, 3)), ("break %next,", (0,))])
def test_an_exit_between_a_load_and_its_product(leaving, trips, machine):
    tile, (making, view) = "tile<64x64xf32>", tiles("a", "f32", (320, 64), "64x64")
    text = f"""entry @k(%a: tile<ptr<f32>>, %out: tile<ptr<f32>>, %left_at: tile<i32>) {{
        {NUMBERS} {making}
        %none = constant <f32: 0.0> : {tile}
        %count, %sum = loop iter_values(%i = %c0, %acc = %none) : tile<i32>, {tile} -> tile<i32>, {tile} {{
          %ends = cmpi equal %i, %c4, signed : tile<i32> -> tile<i1>
          if %ends {{ break %i, %acc : tile<i32>, {tile} }}
          %x, %read = load_view_tko weak %a_tiles[%i, %c0] : {view}, tile<i32> -> {tile}, token
          %next = addi %i, %c1 : tile<i32>
          %leaves = cmpi equal %i, %left_at, signed : tile<i32> -> tile<i1>
          if %leaves {{ {leaving} %acc : tile<i32>, {tile} }}
          %more = mmaf %x, %x, %acc : {tile}, {tile}, {tile}
          continue %next, %more : tile<i32>, {tile}
        }}
        %y, %last = load_view_tko weak %a_tiles[%c4, %c0] : {view}, tile<i32> -> {tile}, token
        %total = mmaf %y, %y, %sum : {tile}, {tile}, {tile}
        {stored("total", "%out", "f32", "64x64")}
    }}"""
    a = whole(5, 64, 64)
    found = run(text, ("f32", a), ("f32", np.ones((64, 64))), 1, machine=machine).arrays[1]
    np.testing.assert_array_equal(found, sum(a[trip] @ a[trip] for trip in (*trips, 4)))


@pytest.mark.parametrize(("op", "result"), [("reduce %y dim=1", "256"), ("scan %y dim=1 reverse=false", "256x4")])
def test_a_combiner_that_uses_an_element_of_another_tile(op, result, machine):
    text = f"""entry @k(%px: tile<ptr<i32>>, %py: tile<ptr<i32>>, %out: tile<ptr<i32>>) {{
        {NUMBERS} {loaded("x", "%px", "i32", "1024")} {loaded("y", "%py", "i32", "256x4")}
        %element = extract %x[%c1000] : tile<1024xi32> -> tile<1xi32>
        %modulus = reshape %element : tile<1xi32> -> tile<i32>
        %sums = {op} identities=[0 : i32] : tile<256x4xi32> -> tile<{result}xi32> (%a: tile<i32>, %b: tile<i32>) {{
          %sum = addi %a, %b : tile<i32>
          %rest = remi %sum, %modulus unsigned : tile<i32>
          yield %rest : tile<i32>
        }}
        {stored("sums", "%out", "i32", result)}
    }}"""
    y = np.arange(1024).reshape(256, 4)
    sums = (y.sum(1) if result == "256" else y.cumsum(1)) % 1031
    found = run(text, ("i32", np.arange(1024) + 31), ("i32", y), ("i32", 0 * sums), machine=machine).arrays[2]
    np.testing.assert_array_equal(found, sums)


def test_a_product_as_the_bound_of_a_loop(machine):
    text = f"""entry @k(%px: tile<ptr<i8>>, %out: tile<ptr<i32>>) {{
        {NUMBERS} {loaded("row", "%px", "i8", "1x32")}
        %column = reshape %row : tile<1x32xi8> -> tile<32x1xi8>
        %none = constant <i32: 0> : tile<1x1xi32>
        %dot = mmai %row, %column, %none signed signed : tile<1x32xi8>, tile<32x1xi8>, tile<1x1xi32>
        %end = reshape %dot : tile<1x1xi32> -> tile<i32>
        %sum = for %i in (%c0 to %end, step %c1) : tile<i32> iter_values(%acc = %c0) -> (tile<i32>) {{
          %more = addi %acc, %i : tile<i32>
          continue %more : tile<i32>
        }}
        store_ptr_tko weak %out, %sum : tile<ptr<i32>>, tile<i32> -> token
    }}"""
    assert run(text, ("i8", np.ones(32)), ("i32", [0]), machine=machine).arrays[1] == sum(range(32))


def test_a_persistent_loop_loads_the_rows_that_its_inner_loop_gathers(machine):
    (making_b, b_view), (making_out, out_view) = (
        tiles("b", "f16", (128, 64), "32x64"),
        tiles("out", "f32", (128, 64), "64x64"),
    )
    ints, halves, total = "tile<64x32xi32>", "tile<64x32xptr<f16>>", "tile<64x64xf32>"
    text = f"""entry @k(%a: tile<ptr<f16>>, %b: tile<ptr<f16>>, %out: tile<ptr<f32>>, %order: tile<ptr<i32>>,
                        %count: tile<i32>, %step: tile<i32>) {{
        {NUMBERS} {making_b} {making_out}
        %a_base = assume div_by<16>, %a : tile<ptr<f16>>
        {spread("a_all", "%a_base", "ptr<f16>", "64x32")} {spread("order_all", "%order", "ptr<i32>", "64x32")}
        %down = iota : tile<64xi32>
        %column = reshape %down : tile<64xi32> -> tile<64x1xi32>
        %rows = broadcast %column : tile<64x1xi32> -> {ints}
        %across = iota : tile<32xi32>
        %row = reshape %across : tile<32xi32> -> tile<1x32xi32>
        %columns = broadcast %row : tile<1x32xi32> -> {ints}
        {" ".join(f"%by{number} = constant <i32: {number}> : {ints}" for number in (32, 64, 128))}
        %none = constant <f32: 0.0> : {total}
        for %j in (%c0 to %count, step %step) : tile<i32> {{
          {spread("js", "%j", "i32", "64x32")}
          %top = muli %js, %by64 : {ints}
          %places = addi %top, %rows : {ints}
          %order_at = offset %order_all, %places : tile<64x32xptr<i32>>, {ints} -> tile<64x32xptr<i32>>
          %chosen, %t0 = load_ptr_tko weak %order_at : tile<64x32xptr<i32>> -> {ints}, token
          %sum = for %i in (%c0 to %c4, step %c1) : tile<i32> iter_values(%acc = %none) -> ({total}) {{
            {spread("is", "%i", "i32", "64x32")}
            %left = muli %is, %by32 : {ints}
            %depths = addi %left, %columns : {ints}
            %starts = muli %chosen, %by128 : {ints}
            %offsets = addi %starts, %depths : {ints}
            %a_at = offset %a_all, %offsets : {halves}, {ints} -> {halves}
            %x, %t1 = load_ptr_tko weak %a_at : {halves} -> tile<64x32xf16>, token
            %y, %t2 = load_view_tko weak %b_tiles[%i, %c0] : {b_view}, tile<i32> -> tile<32x64xf16>, token
            %more = mmaf %x, %y, %acc : tile<64x32xf16>, tile<32x64xf16>, {total}
            continue %more : {total}
          }}
          store_view_tko weak %sum, %out_tiles[%j, %c0] : {total}, {out_view}, tile<i32> -> token
        }}
    }}"""
    a, b, order = whole(256, 128), whole(128, 64), np.arange(128) * 37 % 256
    arguments = ("f16", a), ("f16", b), ("f32", np.ones((128, 64))), ("i32", order), 2, 1
    np.testing.assert_array_equal(run(text, *arguments, machine=machine).arrays[2], a[order] @ b)


def test_a_product_of_columns_from_two_to_the_31st_on(machine):
    tensor, total = "tensor_view<64x?xf16, strides=[512, 1]>", "tile<64x64xf32>"
    a_view, (making, b_view) = f"partition_view<tile=(64x64), {tensor}>", tiles("b", "f16", (512, 64), "64x64")
    text = f"""entry @k(%a: tile<ptr<f16>>, %b: tile<ptr<f16>>, %out: tile<ptr<f32>>, %width: tile<i32>) {{
        {NUMBERS} {making}
        %back = constant <i64: {-(2**31)}> : tile<i64>
        %first = constant <i32: {2**31 // 64}> : tile<i32>
        %a_start = offset %a, %back : tile<ptr<f16>>, tile<i64> -> tile<ptr<f16>>
        %a_base = assume div_by<16>, %a_start : tile<ptr<f16>>
        %a_all = make_tensor_view %a_base, shape = [64, %width], strides = [512, 1] : tile<i32> -> {tensor}
        %a_tiles = make_partition_view %a_all : {a_view}
        %none = constant <f32: 0.0> : {total}
        %sum = for %i in (%c0 to %c8, step %c1) : tile<i32> iter_values(%acc = %none) -> ({total}) {{
          %k = addi %i, %first : tile<i32>
          %x, %t0 = load_view_tko weak %a_tiles[%c0, %k] : {a_view}, tile<i32> -> tile<64x64xf16>, token
          %y, %t1 = load_view_tko weak %b_tiles[%i, %c0] : {b_view}, tile<i32> -> tile<64x64xf16>, token
          %more = mmaf %x, %y, %acc : tile<64x64xf16>, tile<64x64xf16>, {total}
          continue %more : {total}
        }}
        {stored("sum", "%out", "f32", "64x64")}
    }}"""
    a, b = whole(64, 512), whole(512, 64)
    found = run(text, ("f16", a), ("f16", b), ("f32", np.ones((64, 64))), 512 - 2**31, machine=machine).arrays[2]
    np.testing.assert_array_equal(found, a @ b)


def test_indices_that_are_used_again_after_a_small_product(machine):
    ints, floats = "tile<4x16xi32>", "tile<4x16xptr<f32>>"
    text = f"""entry @k(%order: tile<ptr<i32>>, %px: tile<ptr<f32>>, %py: tile<ptr<f32>>, %pc: tile<ptr<f32>>,
                        %out: tile<ptr<i32>>) {{
        {NUMBERS} {loaded("chosen", "%order", "i32", "4")} {spread("x_all", "%px", "ptr<f32>", "4x16")}
        %column = reshape %chosen : tile<4xi32> -> tile<4x1xi32>
        %rows = broadcast %column : tile<4x1xi32> -> {ints}
        %width = constant <i32: 16> : {ints}
        %starts = muli %rows, %width : {ints}
        %across = iota : tile<16xi32>
        %row = reshape %across : tile<16xi32> -> tile<1x16xi32>
        %columns = broadcast %row : tile<1x16xi32> -> {ints}
        %offsets = addi %starts, %columns : {ints}
        %x_at = offset %x_all, %offsets : {floats}, {ints} -> {floats}
        %x, %read = load_ptr_tko weak %x_at : {floats} -> tile<4x16xf32>, token
        {loaded("a", "%px", "f32", "2x4")} {loaded("b", "%px", "f32", "4x8")}
        %none = constant <f32: 0.0> : tile<2x8xf32>
        %c = mmaf %a, %b, %none : tile<2x4xf32>, tile<4x8xf32>, tile<2x8xf32>
        %sum = reduce %chosen dim=0 identities=[0 : i32] : tile<4xi32> -> tile<i32>
          (%u: tile<i32>, %v: tile<i32>) {{ %w = addi %u, %v : tile<i32>  yield %w : tile<i32> }}
        %first = extract %chosen[%c0] : tile<4xi32> -> tile<1xi32>
        %second = reshape %sum : tile<i32> -> tile<1xi32>
        %both = cat %first, %second dim = 0 : tile<1xi32>, tile<1xi32> -> tile<2xi32>
        {stored("x", "%py", "f32", "4x16")} {stored("c", "%pc", "f32", "2x8")} {stored("both", "%out", "i32", "2")}
    }}"""
    floats = (("f32", np.ones(size)) for size in (64, 64, 16))
    assert run(text, ("i32", [3, 1, 2, 0]), *floats, ("i32", [0, 0]), machine=machine).arrays[4].tolist() == [3, 6]


def test_a_loop_clears_each_index_that_it_has_taken(machine):
    factor, total, (making, view) = "tile<64x64xf16>", "tile<64x64xf32>", tiles("a", "f16", (256, 64), "64x64")
    text = f"""entry @k(%a: tile<ptr<f16>>, %queue: tile<ptr<i32>>, %out: tile<ptr<f32>>) {{
        {NUMBERS} {making}
        %none = constant <f32: 0.0> : {total}
        %sum = for %i in (%c0 to %c4, step %c1) : tile<i32> iter_values(%acc = %none) -> ({total}) {{
          %entry = offset %queue, %i : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
          %j, %taken = load_ptr_tko weak %entry : tile<ptr<i32>> -> tile<i32>, token
          store_ptr_tko weak %entry, %c0 token=%taken : tile<ptr<i32>>, tile<i32> -> token
          %x, %t0 = load_view_tko weak %a_tiles[%j, %c0] : {view}, tile<i32> -> {factor}, token
          %y, %t1 = load_view_tko weak %a_tiles[%i, %c0] : {view}, tile<i32> -> {factor}, token
          %more = mmaf %x, %y, %acc : {factor}, {factor}, {total}
          continue %more : {total}
        }}
        {stored("sum", "%out", "f32", "64x64")}
    }}"""
    a, queue = whole(4, 64, 64), [3, 1, 2, 1]
    _, left, found = run(text, ("f16", a), ("i32", queue), ("f32", np.ones((64, 64))), machine=machine).arrays
    np.testing.assert_array_equal(found, (a[queue] @ a).sum(0))
    assert not left.any()


@pytest.mark.parametrize("number", ["f16", "f8E4M3FN"])
def test_a_product_between_two_prints(number, machine):
    types = f"tile<1x32x{number}>, tile<32x1x{number}>, tile<1x1xf32>"
    text = f"""entry @k(%p: tile<ptr<{number}>>) {{
        {loaded("row", "%p", number, "1x32")} {loaded("column", "%p", number, "32x1")}
        %none = constant <f32: 0.0> : tile<1x1xf32>
        %once = mmaf %row, %column, %none : {types}
        %shown = print_tko "%g", %once : tile<1x1xf32> -> token
        %twice = mmaf %row, %column, %once : {types}
        print_tko "%F", %twice token=%shown : tile<1x1xf32> -> token
    }}"""
    machine = "sm_120" if machine == "sm_90" else machine
    assert run(text, (number, np.ones(32)), machine=machine).printed == "[[32]][[64.000000]]"


def test_a_large_assert_beside_a_large_product(machine):
    text = f"""entry @k(%p: tile<ptr<f16>>, %out: tile<ptr<f32>>, %n: tile<i32>) {{
        {loaded("a", "%p", "f16", "256x32")} {loaded("b", "%p", "f16", "32x256")}
        {spread("ns", "%n", "i32", "1x131072")}
        %flat = iota : tile<131072xi32>
        %all = reshape %flat : tile<131072xi32> -> tile<1x131072xi32>
        %holds = cmpi less_than %all, %ns, signed : tile<1x131072xi32> -> tile<1x131072xi1>
        assert %holds, "below n" : tile<1x131072xi1>
        %none = constant <f32: 0.0> : tile<256x256xf32>
        %c = mmaf %a, %b, %none : tile<256x32xf16>, tile<32x256xf16>, tile<256x256xf32>
        {stored("c", "%out", "f32", "256x256", after="%a_done")}
    }}"""
    a = whole(256, 32)
    found = run(text, ("f16", a), ("f32", np.ones((256, 256))), 131072, machine=machine).arrays[1]
    np.testing.assert_array_equal(found, a @ a.reshape(32, 256))


def test_an_address_as_an_offset_from_null(machine):
    text = """entry @k(%p: tile<ptr<i8>>, %value: tile<i8>) {
        %zero = constant <i64: 0> : tile<i64>
        %null = int_to_ptr %zero : tile<i64> -> tile<ptr<i8>>
        %address = ptr_to_int %p : tile<ptr<i8>> -> tile<i64>
        %same = offset %null, %address : tile<ptr<i8>>, tile<i64> -> tile<ptr<i8>>
        store_ptr_tko weak %same, %value : tile<ptr<i8>>, tile<i8> -> token
    }"""
    assert run(text, ("i8", [0]), 5, machine=machine).arrays[0] == 5


def test_bits_are_packed_eight_to_a_byte(machine):
    text = f"""entry @k(%pbits: tile<ptr<i1>>, %pbytes: tile<ptr<i8>>) {{
        {loaded("bits", "%pbits", "i1", "1024")} {loaded("bytes", "%pbytes", "i8", "128")}
        %packed = pack %bits : tile<1024xi1> -> tile<128xi8>
        %unpacked = unpack %bytes : tile<128xi8> -> tile<1024xi1>
        {stored("packed", "%pbytes", "i8", "128", "%bytes_done")}
        {stored("unpacked", "%pbits", "i1", "1024", "%bits_done")}
    }}"""
    bits, raw = whole(1024) > 0, np.random.default_rng(0).integers(256, size=128, dtype=np.uint8)
    unpacked, packed = run(text, ("i1", bits), ("i8", raw.view(np.int8)), machine=machine).arrays
    np.testing.assert_array_equal(packed.view(np.uint8), np.packbits(bits, bitorder="little"))
    np.testing.assert_array_equal(unpacked, np.unpackbits(raw, bitorder="little"))


@pytest.mark.parametrize("start", [-63, -8, -1, 0, 5, 39])
def test_a_slice_that_starts_before_its_axis(start, machine):
    tensor = "tensor_view<4x40xf32, strides=[40, 1]>"
    view = f"gather_scatter_view<tile=(4x64), padding_value = zero, {tensor}, sparse_dim=0>"
    place, types = "%view[%rows, %start]", f"{view}, tile<4xi32>, tile<i32>"
    text = f"""entry @k(%p: tile<ptr<f32>>, %out: tile<ptr<f32>>, %start: tile<i32>) {{
        %all = make_tensor_view %p, shape = [4, 40], strides = [40, 1] : {tensor}
        %view = make_gather_scatter_view %all : {view}
        %rows = iota : tile<4xi32>
        %x, %read = load_view_tko weak {place} : {types} -> tile<4x64xf32>, token
        %negated = negf %x : tile<4x64xf32>
        store_view_tko weak %negated, {place} token=%read : tile<4x64xf32>, {types} -> token
        {stored("x", "%out", "f32", "4x64")}
    }}"""
    x = np.arange(1, 161).reshape(4, 40)
    changed, found = run(text, ("f32", x), ("f32", np.ones((4, 64))), start, machine=machine).arrays
    np.testing.assert_array_equal(found, np.pad(x, [(0, 0), (64, 64)])[:, 64 + start : 128 + start])
    np.testing.assert_array_equal(changed, np.where(np.isin(np.arange(40), range(start, start + 64)), -x, x))


@pytest.mark.parametrize("count", [8, 4096])
@pytest.mark.parametrize(
    ("op", "identity", "element", "prefix"), [("maxf", "0xFF800000", np.nan, -np.inf), ("addf", "0.0", -0.0, 0.0)]
)
def test_each_prefix_starts_from_the_identity(op, identity, element, prefix, count, machine):
    tile = f"tile<{count}xf32>"
    text = f"""entry @k(%p: tile<ptr<f32>>) {{
        {loaded("x", "%p", "f32", str(count))}
        %y = scan %x dim=0 reverse=false identities=[{identity} : f32] : {tile} -> {tile}
          (%a: tile<f32>, %b: tile<f32>) {{ %c = {op} %a, %b : tile<f32>  yield %c : tile<f32> }}
        {stored("y", "%p", "f32", str(count), after="%x_done")}
    }}"""
    found = run(text, ("f32", np.full(count, element)), machine=machine).arrays[0]
    assert found.tobytes() == np.full(count, prefix, np.float32).tobytes()


def test_a_count_that_is_added_to_its_own_permutations(machine):
    tile, rng = f"tile<{'2x' * 10}i32>", np.random.default_rng(0)
    lines, expected = [], np.arange(1024).reshape((2,) * 10)
    for n in range(20):
        order = rng.permutation(10).tolist()
        lines += [f"%p{n} = permute %x{n} {order} : {tile} -> {tile}", f"%x{n + 1} = addi %x{n}, %p{n} : {tile}"]
        expected = expected + expected.transpose(order)
    text = f"""entry @k(%out: tile<ptr<i32>>) {{
        %count = iota : tile<1024xi32>
        %x0 = reshape %count : tile<1024xi32> -> {tile}
        {" ".join(lines)} {stored("x20", "%out", "i32", "x".join("2" * 10))}
    }}"""
    np.testing.assert_array_equal(run(text, ("i32", np.ones(1024)), machine=machine).arrays[0], expected.ravel())
