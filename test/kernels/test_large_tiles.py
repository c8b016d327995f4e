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
