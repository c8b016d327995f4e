"""With --lineinfo, each instruction points at the Python line that it came from."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

from case import export_bytecode, select_cases


def source_lines(ptx):
    """Each instruction, with the text of its source line."""
    files = {number: Path(name) for number, name in re.findall(r'\.file\s+(\d+) "(.*)"', ptx)}
    source = ""
    for line in ptx.splitlines():
        if place := re.match(r"\s*\.loc\s+(\d+) (\d+)", line):
            source = ["", *files[place[1]].read_text().splitlines()][int(place[2])].strip()
        else:
            yield line, source


@pytest.mark.parametrize("through_text", [False, True])
def test_instructions_point_at_python_lines(through_text, tmp_path):
    [case] = select_cases(["attention_d128_causal"])
    export_bytecode(case, case.build(np.random.default_rng(0)), tmp_path / "k.tilebc", "13.5")
    kernel = (tmp_path / "k.tilebc").read_bytes()
    if through_text:
        kernel = subprocess.check_output(["tile-opt", "--mlir-print-debuginfo"], input=kernel)
    ptx = subprocess.check_output(["tilec", "-", "--emit=ptx", "--lineinfo", "--gpu-name=sm_80"], input=kernel).decode()
    lines = list(source_lines(ptx))

    def starts(opcode):
        return {source.split("(")[0] for instruction, source in lines if opcode in instruction}

    assert starts("mma.sync") == {"scores = ct.mma", "acc = ct.mma"}
    assert starts("ex2.") == {"weights = ct.exp2", "fade = ct.exp2"}
    assert starts("st.global") == {"ct.store"}
    # The loads are in a helper, which cuTile Python inlines.
    assert starts("cp.async.cg") == {"return ct.load"}
