"""Tiles that outgrow the registers, which run as a loop over their parts."""

import numpy as np
import pytest

from text_kernels import loaded, run, stored

pytestmark = pytest.mark.parametrize("gpu", ["sm_80", "sm_90"])


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape)


def test_rows_less_their_sums_with_a_second_output(gpu):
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
    _, out, sums = run(text, ("i32", x), ("i32", np.ones((256, 512))), ("i32", np.ones(512)), gpu=gpu).arrays
    np.testing.assert_array_equal(sums, x.sum(1))
    np.testing.assert_array_equal(out, (x - x.sum(1, keepdims=True)).T)


def test_product_of_256_by_512(gpu):
    text = f"""entry @k(%pa: tile<ptr<f16>>, %pb: tile<ptr<f16>>, %out: tile<ptr<f32>>) {{
        {loaded("a", "%pa", "f16", "256x16")} {loaded("b", "%pb", "f16", "16x512")}
        %none = constant <f32: 0.0> : tile<256x512xf32>
        %sum = mmaf %a, %b, %none : tile<256x16xf16>, tile<16x512xf16>, tile<256x512xf32>
        {stored("sum", "%out", "f32", "256x512")}
    }}"""
    a, b = whole(256, 16), whole(16, 512)
    found = run(text, ("f16", a), ("f16", b), ("f32", np.ones((256, 512))), gpu=gpu).arrays[2]
    np.testing.assert_array_equal(found, a @ b)


def test_tile_too_large_to_hold_at_once(gpu):
    text = f"""entry @k(%px: tile<ptr<i8>>, %out: tile<ptr<i8>>) {{
        {loaded("x", "%px", "i8", "4194304")}
        %twice = addi %x, %x : tile<4194304xi8>
        {stored("twice", "%out", "i8", "4194304")}
    }}"""
    x = whole(1 << 22)
    np.testing.assert_array_equal(run(text, ("i8", x), ("i8", np.ones(1 << 22)), gpu=gpu).arrays[1], 2 * x)


def test_parts_of_a_product_read_their_own_rows_of_a_ragged_view(gpu):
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
        found = run(text, ("f16", a), ("f16", b), ("f32", np.ones((m, n))), block, gpu=gpu).arrays[2]
        np.testing.assert_array_equal(found, wanted)
