"""The bundle that `make gpu-check` builds, run against the stand-in driver."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

BUNDLER = Path(__file__).parents[1] / "acceptance/bundle.py"
CASES = ["axpy_ragged_tail", "matmul_bf16_ragged_with_aligned_rows", "softmax_ragged_f16", "transpose_ragged_f16"]


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    built = tmp_path_factory.mktemp("gpu-check") / "built"
    subprocess.run([sys.executable, BUNDLER, built, *CASES, "--no-peer"], check=True)
    return f"{sys.executable} -S {built.rename(built.with_name('moved'))}/check.py"


def rows(printed):
    return {words[0]: words[1:] for words in map(str.split, printed.splitlines()) if words and words[0] in CASES}


@pytest.mark.parametrize(("capability", "columns"), [(80, 1), (86, 1), (90, 2)])
def test_every_build_passes(folder, check, stand_in, capability, columns):
    printed = folder.run(check, **stand_in, STAND_IN_CAPABILITY=capability, PATH="")
    assert printed.startswith(f"Stand-in, sm_{capability}, CUDA 13.0\n")
    assert rows(printed) == dict.fromkeys(CASES, ["ok"] * columns)


def test_both_forms_of_the_one_thread_launch_are_tried(folder, check, stand_in):
    printed = folder.run(f"{check} {CASES[0]}", **stand_in)
    assert "block (1,1,1) with .reqntid: ERROR cuLaunchKernelEx: CUDA_ERROR_INVALID_VALUE" in printed
    assert "block (1,1,1) with .blocksareclusters: ok" in printed


def test_the_table_goes_on_after_a_fault_a_hang_and_a_wrong_result(folder, check, stand_in):
    planted = dict(zip(["STAND_IN_FAULT", "STAND_IN_HANG", "STAND_IN_SKIP"], CASES))
    done = folder.start(f"{check} --timeout=5", **stand_in, **planted, STAND_IN_CAPABILITY=80)
    assert done.returncode == 1
    assert list(rows(done.stdout.decode()).values()) == [["ERROR"], ["HANG"], ["WRONG"], ["ok"]]
    assert re.search(r"softmax_ragged_f16, tilec sm_80: argument 1: \d+ wrong, first at 0: nan", done.stdout.decode())


@pytest.mark.parametrize(("capability", "cause"), [(0, "CUDA_ERROR_NO_DEVICE"), (120, "make gpu-check CARDS=sm_120")])
def test_the_wrong_machine(folder, check, stand_in, capability, cause):
    done = folder.start(check, **stand_in, STAND_IN_CAPABILITY=capability)
    assert done.returncode == 1 and cause in done.stderr.decode()


def test_cutile_launches_from_the_bundles_wheel(folder, stand_in, wheel):
    folder.run(f"{sys.executable} {BUNDLER} bundle {CASES[0]} --no-peer --cards=sm_90 --wheels {wheel}")
    printed = folder.run(f"{sys.executable} bundle/drop_in.py", **stand_in, CUDA_TILE_CACHE_DIR="off")
    assert printed == "ct.launch: ok\nautotuner: ok\nautotuner's worker process: ok\n"


def test_a_folder_in_use_is_left_alone(folder):
    before = folder.files()
    assert b"neither empty nor an earlier bundle" in folder.start(f"{sys.executable} {BUNDLER} . --no-peer").stderr
    assert folder.files() == before


TORCH_PYTHON = os.environ.get("TORCH_PYTHON")
needs_torch = pytest.mark.skipif(not TORCH_PYTHON, reason="TORCH_PYTHON does not name a Python with torch and Triton")
TIMED = ["axpy_aligned", "matmul_f16_128x128x64", "softmax_row_4096", "transpose_64x64_f32"]


@pytest.fixture(scope="module")
def timed_bundle(tmp_path_factory):
    built = tmp_path_factory.mktemp("gpu-speed")
    subprocess.run([sys.executable, BUNDLER, built, *TIMED, "--cards=sm_90"], check=True)
    return built


@pytest.fixture
def speed(folder, timed_bundle, stand_in):
    def run(options, **planted):
        path = f"{Path(__file__).with_name('torch_on_cpu')}:{timed_bundle}"
        environment = stand_in | {"PYTHONPATH": path, "TRITON_INTERPRET": 1} | planted
        done = folder.start(f"{TORCH_PYTHON} {timed_bundle}/speed.py --tiny {options}", **environment)
        blocks = (block.splitlines() for block in done.stdout.decode().split("\n\n"))
        table = {lines[0].split()[0]: {x[:16].strip(): " ".join(x[16:].split()) for x in lines[1:]} for lines in blocks}
        return done.returncode, table

    return run


def test_a_kernel_with_tma_is_also_built_without(timed_bundle):
    def uses_tma(name):
        builds = json.loads(ZipFile(timed_bundle / f"cases/{name}.zip").read("case.json"))["timed"]["sm_90"]
        return {column: build.get("tma") for column, build in builds.items() if "cubin" in build}

    assert uses_tma("matmul_f16_128x128x64") == {"tilec": True, "tilec no tma": False, "tileiras": None}
    assert uses_tma("axpy_aligned") == {"tilec": False, "tileiras": None}


def test_timing_without_torch(folder, timed_bundle):
    assert "timing needs torch" in folder.refuse(f"{sys.executable} -B -S {timed_bundle}/speed.py")


@needs_torch
def test_rates_and_ratios_with_a_peer_that_fails(speed):
    """The stand-in loads no cubin of tileiras."""
    status, table = speed("matmul_f16_128x128x64 axpy_aligned")
    assert status == 0
    assert table["copy"] == {"torch": "40000.0 us 0.0 GB/s"}
    assert table["axpy_aligned"]["tilec"] == "40000.0 us 0.0 GB/s 150% of copy"
    assert table["axpy_aligned"]["tileiras"].startswith("ERROR: cuLibraryLoadData")
    for column in ["tilec no tma", "triton", "triton tma", "torch"]:
        assert table["matmul_f16_128x128x64"][column] == "40000.0 us 0.0 TFLOP/s 1.00x"
    assert table["tilec's"]["torch"] == "1.00x in geometric mean of 2, 1.00x at worst"


@needs_torch
def test_timing_goes_on_after_a_fault_a_hang_and_a_wrong_result(speed):
    names = ["axpy_aligned", "softmax_row_4096", "transpose_64x64_f32"]
    planted = dict(zip(["STAND_IN_FAULT", "STAND_IN_HANG", "STAND_IN_SKIP"], names))
    status, table = speed(f"--timeout=20 {' '.join(names)}", **planted)
    assert status == 1
    assert [table[name]["tilec"].partition(":")[0] for name in names] == ["ERROR", "HANG", "WRONG"]
    assert all(" GB/s" in table[name][peer] for name in names for peer in ["triton", "torch"])


@needs_torch
def test_nothing_starts_that_could_outlast_the_budget(speed):
    status, table = speed("--budget=30 --timeout=30 axpy_aligned")
    assert status == 1 and set(table["axpy_aligned"].values()) == {"skipped: the time budget is spent"}
