"""Tiles that outgrow the registers, which run as a loop over their parts."""

import numpy as np
import pytest

from text_kernels import MACHINES, loaded, run, stored

pytestmark = pytest.mark.parametrize("machine", MACHINES)


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape)


def test_rows_less_their_sums_with_a_second_output(machine):
    text = f"""entry @k(%px: tile<ptr<i32>>, %out: tile<ptr<i32>>, %sums: tile<ptr<i32>>) {{
        {loaded("x", "%px", "i32", "512x256")}
        %sum = reduce %x dim=1 identities=[0 : i32] : tile<512x256xi32> -> tile<512xi32>
          (%a: tile<i32>, %b: tile<i32>) {{ %c = addi %a, %b : tile<i32>  yield %c : tile<i32> }}
        %column = reshape %sum : tile<512xi32> -> tile<512x1xi32>
        %spread = broadcast %column : tile<512x1xi32> -> tile<512x256xi32>
        %rest = subi %x, %spread : tile<512x256xi32>
        %turned = permute %rest [1, 0] : tile<512x256xi32> -> tile<256x512xi32>
        {stored("sum", "%sums", "i32", "512").removesuffix("return")}
        {stored("turned", "%out", "i32", "256x512")}
    }}"""
    x = whole(512, 256)
    _, out, sums = run(text, ("i32", x), ("i32", np.ones((256, 512))), ("i32", np.ones(512)), machine=machine).arrays
    np.testing.assert_array_equal(sums, x.sum(1))
    np.testing.assert_array_equal(out, (x - x.sum(1, keepdims=True)).T)


def test_product_of_256_by_512(machine):
    text = f"""entry @k(%pa: tile<ptr<f16>>, %pb: tile<ptr<f16>>, %out: tile<ptr<f32>>) {{
        {loaded("a", "%pa", "f16", "256x16")} {loaded("b", "%pb", "f16", "16x512")}
        %none = constant <f32: 0.0> : tile<256x512xf32>
        %sum = mmaf %a, %b, %none : tile<256x16xf16>, tile<16x512xf16>, tile<256x512xf32>
        {stored("sum", "%out", "f32", "256x512")}
    }}"""
    a, b = whole(256, 16), whole(16, 512)
    found = run(text, ("f16", a), ("f16", b), ("f32", np.ones((256, 512))), machine=machine).arrays[2]
    np.testing.assert_array_equal(found, a @ b)


def test_tile_too_large_to_hold_at_once(machine):
    text = f"""entry @k(%px: tile<ptr<i8>>, %out: tile<ptr<i8>>) {{
        {loaded("x", "%px", "i8", "4194304")}
        %twice = addi %x, %x : tile<4194304xi8>
        {stored("twice", "%out", "i8", "4194304")}
    }}"""
    x = whole(1 << 22)
    np.testing.assert_array_equal(run(text, ("i8", x), ("i8", np.ones(1 << 22)), machine=machine).arrays[1], 2 * x)


def test_parts_of_a_product_read_their_own_rows_of_a_ragged_view(machine):
    m, n, k = 300, 264, 520
    left, right = "tensor_view<300x520xf16, strides=[520,1]>", "tensor_view<520x264xf16, strides=[264,1]>"
    views = {
        "a": (left, f"partition_view<tile=(256x64), padding_value = zero, {left}>", f"{m}, {k}", k),
        "b": (right, f"partition_view<tile=(64x256), padding_value = zero, {right}>", f"{k}, {n}", n),
    }
    tensor = "tensor_view<300x264xf32, strides=[264,1]>"
    views["c"] = (tensor, f"partition_view<tile=(256x256), {tensor}>", f"{m}, {n}", n)
    opening = "\n".join(
        f"""%{name}16 = assume div_by<16>, %p{name} : tile<ptr<{"f32" if name == "c" else "f16"}>>
        %{name}_all = make_tensor_view %{name}16, shape = [{shape}], strides = [{pitch}, 1] : {whole_type}
        %{name} = make_partition_view %{name}_all : {tiled}"""
        for name, (whole_type, tiled, shape, pitch) in views.items()
    )
    text = f"""entry @k(%pa: tile<ptr<f16>>, %pb: tile<ptr<f16>>, %pc: tile<ptr<f32>>, %i: tile<i32>) {{
        {opening}
        %zero = constant <i32: 0> : tile<i32>
        %one = constant <i32: 1> : tile<i32>
        %nine = constant <i32: 9> : tile<i32>
        %none = constant <f32: 0.0> : tile<256x256xf32>
        %sum = for %k in (%zero to %nine, step %one) : tile<i32> iter_values(%acc = %none) -> (tile<256x256xf32>) {{
          %x, %t0 = load_view_tko weak %a[%i, %k] : {views["a"][1]}, tile<i32> -> tile<256x64xf16>, token
          %y, %t1 = load_view_tko weak %b[%k, %i] : {views["b"][1]}, tile<i32> -> tile<64x256xf16>, token
          %more = mmaf %x, %y, %acc : tile<256x64xf16>, tile<64x256xf16>, tile<256x256xf32>
          continue %more : tile<256x256xf32>
        }}
        %t2 = store_view_tko weak %sum, %c[%i, %i] : tile<256x256xf32>, {views["c"][1]}, tile<i32> -> token
        return
    }}"""
    a, b = whole(m, k), whole(k, n)
    for block, part in enumerate([np.s_[:256, :256], np.s_[256:, 256:]]):
        wanted = np.ones((m, n))
        wanted[part] = (a @ b)[part]
        found = run(text, ("f16", a), ("f16", b), ("f32", np.ones((m, n))), block, machine=machine).arrays[2]
        np.testing.assert_array_equal(found, wanted)


# Composes maps `x -> scale * x + shift`, which is associative and does not commute.
COMPOSE = """(%s1: tile<i32>, %s0: tile<i32>, %t1: tile<i32>, %t0: tile<i32>) {
    %s = muli %s1, %s0 : tile<i32>  %moved = muli %s1, %t0 : tile<i32>  %t = addi %moved, %t1 : tile<i32>
    yield %s, %t : tile<i32>, tile<i32> }"""


def composed(scales, shifts):
    """The shift of each prefix. Each scale is 1 or -1."""
    signs = np.cumprod(scales, -1)
    return signs * np.cumsum(signs * shifts, -1)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(("rows", "length", "in_parts"), [(1, 1 << 20, True), (2, 1 << 16, True), (1, 1 << 15, False)])
def test_long_scan_keeps_its_order(rows, length, in_parts, reverse, machine):
    shape = f"{rows}x{length}"
    tile = f"tile<{shape}xi32>"
    text = f"""entry @k(%pa: tile<ptr<i32>>, %pb: tile<ptr<i32>>, %out: tile<ptr<i32>>) {{
        {loaded("a", "%pa", "i32", shape)} {loaded("b", "%pb", "i32", shape)}
        %scale, %shift = scan %a, %b dim=1 reverse={str(reverse).lower()} identities=[1 : i32, 0 : i32]
          : {tile}, {tile} -> {tile}, {tile} {COMPOSE}
        {stored("shift", "%out", "i32", shape, after="" if in_parts else "%b_done")}
    }}"""
    shifts = whole(rows, length)
    scales = np.where(np.roll(shifts, 7) == 3, -1, 1)
    found = run(text, ("i32", scales), ("i32", shifts), ("i32", np.ones_like(shifts)), machine=machine).arrays[2]
    order = np.s_[:, ::-1] if reverse else np.s_[:]
    np.testing.assert_array_equal(found[order], composed(scales[order], shifts[order]))


def test_long_reduction_keeps_its_order(machine):
    length = 1 << 17
    tile = f"tile<1x{length}xi32>"
    text = f"""entry @k(%pa: tile<ptr<i32>>, %pb: tile<ptr<i32>>, %out: tile<ptr<i32>>) {{
        {loaded("a", "%pa", "i32", f"1x{length}")} {loaded("b", "%pb", "i32", f"1x{length}")}
        %scale, %shift = reduce %a, %b dim=1 identities=[1 : i32, 0 : i32]
          : {tile}, {tile} -> tile<1xi32>, tile<1xi32> {COMPOSE}
        {stored("shift", "%out", "i32", "1")}
    }}"""
    shifts = whole(length)
    scales = np.where(np.roll(shifts, 7) == 3, -1, 1)
    found = run(text, ("i32", scales), ("i32", shifts), ("i32", [0]), machine=machine).arrays[2]
    assert found[0] == composed(scales, shifts)[-1]
