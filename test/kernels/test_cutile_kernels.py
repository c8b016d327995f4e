"""cuTile Python kernels give NumPy's answers: production kernels, and shapes that trouble tile compilers."""

from argparse import Namespace
from pathlib import Path

import pytest

from case import select_cases
from differential.machines import CPUS, is_gpu
from run import run_case


@pytest.mark.parametrize("case", select_cases([], Path(__file__).with_name("cutile")), ids=lambda case: case.name)
@pytest.mark.parametrize("machine", ["sm_75", "sm_80", "sm_90", "sm_120", *CPUS])
def test_kernel(case, machine, tmp_path):
    options = Namespace(tile_run="tile-run", bytecode_version="13.5", timeout=300, stage_only=False, seed=0)
    where = {"device": "sim", "gpu_name": machine} if is_gpu(machine) else {"device": "cpu", "cpu": machine}
    assert run_case(case, Namespace(opt_level=3, **where, **vars(options)), tmp_path) is None
