"""Stock mlir-opt finishes what `tile-opt --lower-to-nvvm` starts."""

import re
import subprocess
import sys

import numpy as np
import pytest

import export_corpus
from case import export_bytecode, select_cases


def gpu_object(bytecode, object_format):
    lowered = subprocess.check_output(["tile-opt", "--lower-to-nvvm", bytecode])
    printed = subprocess.check_output(["mlir-opt-22", f"--gpu-module-to-binary=format={object_format}"], input=lowered)
    [escaped] = re.findall(rb'(?:assembly|bin) = "([^"]*)"', printed)
    return re.sub(rb"\\(\\|..)", lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), escaped)


def test_a_matmul_becomes_tensor_core_ptx(tmp_path):
    [case] = select_cases(["matmul_f16_128x128x64"])
    export_bytecode(case, case.build(np.random.default_rng(0)), tmp_path / "k.tilebc", "13.5")
    ptx = gpu_object(tmp_path / "k.tilebc", "isa").decode()
    assert "mma.sync" in ptx and "ldmatrix" in ptx and "cp.async" in ptx


@pytest.mark.parametrize(
    "name", ["tg.matmul.matmul_kernel", "tg.attention.fmha_kernel", "tg.softmax.softmax_kernel", "tg.gelu.gelu_kernel"]
)
def test_production_kernels_become_cubins(name, tmp_path):
    bytecode = tmp_path / f"{name}.tilebc"
    subprocess.run([sys.executable, export_corpus.__file__, tmp_path, name], check=True)
    (tmp_path / "k.cubin").write_bytes(gpu_object(bytecode, "bin"))
    listing = subprocess.check_output(["nvdisasm", tmp_path / "k.cubin"], text=True)
    assert name.rpartition(".")[2] in listing and "STG" in listing
    assert ("HMMA" in listing) == ("matmul" in name or "attention" in name)
