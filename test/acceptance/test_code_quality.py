"""What can be said of the tuned path's speed without a GPU."""

import json
import re
import subprocess

import numpy as np
import pytest

import main_loop
from case import export_bytecode, select_cases
from run import stage_arguments

TUNED = [case for case in select_cases(["bench"]) if "core" in case.tags]


@pytest.mark.parametrize("case", TUNED, ids=lambda case: case.name)
def test_no_bank_conflicts_wasted_sectors_or_spills(case, tmp_path):
    launch = case.build(np.random.default_rng(0))
    export_bytecode(case, launch, tmp_path / "k.tilebc", "13.5")
    grid = ",".join(map(str, launch.grid))
    command = ["tile-run", "k.tilebc", "--gpu-name=sm_80", f"--grid={grid}", "--stats=stats.json", "--"]
    subprocess.run(command + stage_arguments(launch, tmp_path), cwd=tmp_path, check=True)
    counts = json.loads((tmp_path / "stats.json").read_text())
    assert counts["bank_conflicts"] == 0
    assert counts["sectors_needed"] >= 0.95 * counts["sectors_moved"] > 0

    subprocess.run(["tilec", "k.tilebc", "--gpu-name=sm_80", "-o", "k.cubin"], cwd=tmp_path, check=True)
    resources = subprocess.check_output(["cuobjdump", "-res-usage", "k.cubin"], cwd=tmp_path, text=True)
    assert re.findall(r"STACK:(\d+)", resources) == ["0"]


@pytest.mark.parametrize("tile", main_loop.TRITON_WARPS, ids=str)
def test_the_main_loop_is_nearly_as_short_as_tritons(tile):
    ratios = {
        level: main_loop.per_mma(ours) / main_loop.per_mma(peer)
        for level, (ours, peer) in main_loop.compare(tile).items()
    }
    assert ratios["PTX"] <= 1.2 and ratios["SASS"] <= 1.2


def test_a_loop_is_counted_whatever_the_order_of_its_blocks():
    ptx = """
        mma.sync {%r1}, {%r2}; // before the loop
        bra.uni $body;
    $latch:
        add.s32 %r3, %r3, 1;
        @!%p1 bra $done;
    $body:
        .loc 1 2 3
        mma.sync {%r1}, {%r2};
        cp.async.cg.shared.global.L2::128B [%r4], [%rd1], 16;
        bra.uni $latch;
    $done:
        ret;
    """
    assert main_loop.main_loop(ptx) == {"add": 1, "bra": 2, "mma": 1, "cp": 1}
