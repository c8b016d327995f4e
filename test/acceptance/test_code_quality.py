"""What can be said of the tuned path's speed without a GPU."""

import functools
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


@pytest.mark.parametrize("case", select_cases(["bench"]), ids=lambda case: case.name)
def test_on_sm_90_nothing_spills_and_no_wgmma_is_serialized(case, tmp_path):
    ptx = main_loop.tilec_ptx(case.name, "sm_90", tmp_path)
    assert ("wgmma.mma_async" in ptx) == case.name.startswith(("matmul", "attention"))
    (tmp_path / "k.ptx").write_text(ptx)
    command = ["ptxas", "-v", "--gpu-name=sm_90a", "k.ptx", "-o", "k.cubin"]
    report = subprocess.check_output(command, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
    assert set(re.findall(r"(\d+) bytes spill", report)) == {"0"}, report
    assert not re.search(r"C75\d\d|serialized", report), report


compare = functools.cache(main_loop.compare)
LIMITS = {"sm_80": 1.2, "sm_90": 1.0}


@pytest.mark.parametrize("level", ["PTX", "SASS"])
@pytest.mark.parametrize(("gpu", "name"), main_loop.PEERS)
def test_the_main_loop_beside_tritons(gpu, name, level, request):
    if (gpu, name, level) == ("sm_90", "matmul_f16_128x256x64", "SASS"):
        request.applymarker(pytest.mark.xfail(strict=True, reason="five TMA copies a step, where Triton has two"))
    loops = compare(gpu, name)[level]
    assert main_loop.per_mma(loops["tilec"]) <= LIMITS[gpu] * main_loop.per_mma(loops["triton"])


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


def test_only_a_wgmma_that_multiplies_counts_and_inline_labels_may_repeat():
    wait = "{ wait: mbarrier.try_wait p, [%r1], 0; @!p bra wait; }\n"
    body = "wgmma.fence.sync; wgmma.mma_async.sync {%r2}, %rd1, %rd2; @%p1 bra $body;\n"
    loop = main_loop.main_loop(f"{wait} add.s32 %r1, %r1, 8;\n$body:\n{wait}{body}{wait}ret;")
    assert loop == {"mbarrier": 1, "bra": 2, "wgmma.fence": 1, "wgmma.mma_async": 1}
    assert main_loop.per_mma(loop) == 5
