"""Kernels that fit in shared memory only if some tiles pass through it in parts."""

import numpy as np
import pytest

from text_kernels import loaded, run, stored


@pytest.mark.parametrize(
    ("machine", "matrices"),
    [
        ("sm_75", [(128, "f32"), (128, "f16"), (64, "f32")]),
        ("sm_86", [(128, "f32"), (128, "f16"), (128, "f16"), (64, "f32")]),
    ],
)
def test_a_large_transpose_before_smaller_ones(machine, matrices):
    loads, stores = [], []
    for n, (side, number) in enumerate(matrices):
        shape, tile = f"{side}x{side}", f"tile<{side}x{side}x{number}>"
        loads.append(loaded(f"x{n}", f"%p{n}", number, shape))
        stores += [
            f"%turned{n} = permute %x{n} [1, 0] : {tile} -> {tile}",
            f"%sum{n} = addf %x{n}, %turned{n} : {tile}",
            stored(f"sum{n}", f"%p{n}", number, shape, after=f"%x{n}_done"),
        ]
    parameters = ", ".join(f"%p{n}: tile<ptr<{number}>>" for n, (_, number) in enumerate(matrices))
    text = "\n".join([f"entry @k({parameters}) {{", *loads, *stores, "}"])
    arguments = [(number, np.random.default_rng(0).integers(-9, 9, (side, side))) for side, number in matrices]
    for found, (_, x) in zip(run(text, *arguments, machine=machine).arrays, arguments):
        np.testing.assert_array_equal(found, x + x.T)


def test_a_factor_that_is_written_just_in_time_beside_a_passage():
    types = "tile<64x256xf16>, tile<256x128xf16>, tile<64x128xf32>"
    text = f"""entry @k(%a: tile<ptr<f16>>, %b: tile<ptr<f16>>, %c: tile<ptr<f16>>,
                        %out: tile<ptr<f32>>, %n: tile<i32>) {{
        %zero = constant <i32: 0> : tile<i32>
        %one = constant <i32: 1> : tile<i32>
        %none = constant <f32: 0.0> : tile<64x128xf32>
        {loaded("x0", "%a", "f16", "64x256")} {loaded("y0", "%b", "f16", "256x128")}
        {loaded("y1", "%c", "f16", "256x128")}
        %sum = for %i in (%zero to %n, step %one) : tile<i32> iter_values(%acc = %none) -> (tile<64x128xf32>) {{
          %first = mmaf %x0, %y0, %acc : {types}
          %second = mmaf %x0, %y1, %first : {types}
          %moved = offset %b, %i : tile<ptr<f16>>, tile<i32> -> tile<ptr<f16>>
          {loaded("x", "%moved", "f16", "64x256")} {loaded("y", "%moved", "f16", "256x128")}
          %third = mmaf %x, %y, %second : {types}
          continue %third : tile<64x128xf32>
        }}
        {stored("sum", "%out", "f32", "64x128", after="%x0_done")}
    }}"""
    a, b, c = (np.random.default_rng(seed).integers(-2, 3, (256, 128)) for seed in range(3))
    found = run(text, ("f16", a), ("f16", b), ("f16", c), ("f32", np.ones((64, 128))), 1, machine="sm_90").arrays[3]
    np.testing.assert_array_equal(found, a[:128].reshape(64, 256) @ (b + c) + b[:128].reshape(64, 256) @ b)
