"""The bundle that `make gpu-check` builds, run against the stand-in driver by a Python that has no packages."""

import re
import subprocess
import sys
from pathlib import Path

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


def test_a_folder_in_use_is_left_alone(folder):
    before = folder.files()
    assert b"neither empty nor an earlier bundle" in folder.start(f"{sys.executable} {BUNDLER} . --no-peer").stderr
    assert folder.files() == before
