"""What the optimization levels change, and the shape of the code for large inputs."""

import re

import pytest

import scaling


def ptx(folder, text, flags=""):
    return folder.run(f"tilec - --gpu-name=sm_90 --emit=ptx {flags}", stdin=text.encode())


def test_each_low_level_gives_a_shorter_program(folder):
    code = [ptx(folder, scaling.loops(1, side=128), f"-O{level}") for level in range(4)]
    assert len(code[0]) < len(code[1]) < len(code[2]) and code[2] == code[3]
    assert ["wgmma" in text for text in code] == [False, True, True, True]
    assert ["cp.async" in text for text in code] == [False, False, True, True]


def test_remarks_name_the_level(folder):
    done = folder.start("tilec - --gpu-name=sm_90 --emit=ptx -O0 --remarks=all", stdin=scaling.loops(1).encode())
    assert b"-O0 does not use wgmma" in done.stderr and b"not copied ahead: that takes -O2" in done.stderr


def test_the_pass_takes_a_level(folder):
    assert "array<i32: 1024, 1, 1>" in folder.run("tile-opt axpy.mlir --lower-to-nvvm=opt-level=0")
    assert "levels are 0 to 3, not 4" in folder.refuse("tile-opt axpy.mlir --lower-to-nvvm=opt-level=4")


def test_each_of_many_loops_is_pipelined_like_a_single_one(folder):
    one, many = (ptx(folder, scaling.loops(count)) for count in (1, 12))
    assert many.count("cp.async.bulk.tensor") == 12 * one.count("cp.async.bulk.tensor") > 0


@pytest.mark.parametrize("case", ["elementwise-tile", "scanned-tile"])
def test_the_code_does_not_grow_with_a_tile_that_runs_in_parts(case, folder):
    small, large = (ptx(folder, scaling.CASES[case][0](length)).count("\n") for length in (1 << 16, 1 << 24))
    assert large < 1.1 * small


def test_a_transpose_loads_and_stores_16_bytes_at_a_time(folder):
    kernel = scaling.Kernel()
    tile = kernel.load("64x64", "%x")
    kernel.store(kernel.op(f"permute {tile} [1, 0] : tile<64x64xf32> -> tile<64x64xf32>"), "64x64")
    accesses = re.findall(r"\b(?:ld|st)\.global\S*", ptx(folder, kernel.entry()))
    assert accesses and all(".v4.b32" in access for access in accesses)
