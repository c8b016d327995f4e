"""Some acceptance cases on other CPUs than this one. `make cross` runs them all."""

import platform

import pytest

from case import select_cases
from run_exported import Machine, run_exported

CASES = [
    "atomic_results_i32",
    "axpy_ragged_tail",
    "embedding_gather",
    "f32_to_f16_and_bf16",
    "math_functions_f32",
    "matmul_f16_ragged_and_unaligned",
    "softmax_ragged_f16",
    "split_k_with_a_spin_lock",
]
MACHINES = [Machine("x86_64", "x86-64"), Machine("x86_64"), Machine("aarch64"), Machine("aarch64", "neoverse-v2")]

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only AArch64 is emulated")


@pytest.fixture(scope="module", params=MACHINES, ids=lambda machine: machine.cpu or machine.target)
def machine(request, tmp_path_factory):
    return request.param, request.param.build_caller(tmp_path_factory.mktemp("caller"))


@pytest.mark.parametrize("case", select_cases(CASES), ids=lambda case: case.name)
def test_case(case, machine, tmp_path):
    assert run_exported(case, *machine, tmp_path) is None


@pytest.mark.parametrize(
    ("options", "present", "absent"),
    [
        ("--cpu=x86-64", "xmm", "ymm"),
        ("--target=x86_64", "ymm", "zmm"),
        ("--target=x86_64-unknown-linux-gnu --cpu=x86-64 --features=+avx2,+fma", "ymm", "zmm"),
        ("--cpu x86-64-v4", "zmm", "aarch64"),
        ("--cpu x86-64-v4 --features -avx512f", "ymm", "zmm"),
        ("--target=aarch64", ".4s", "xmm"),
    ],
)
def test_the_options_choose_the_instructions(folder, options, present, absent):
    folder.run(f"tilec axpy.mlir --emit=object -o k.o {options}")
    folder.run(f"tilec axpy.mlir --emit=llvm -o k.ll {options}")
    for listing in (folder.run("llvm-objdump-22 --disassemble k.o"), folder.run("llc-22 k.ll -o -")):
        assert present in listing and absent not in listing
