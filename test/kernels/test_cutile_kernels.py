"""cuTile Python kernels give NumPy's answers: production kernels, and shapes that trouble tile compilers."""

from argparse import Namespace
from pathlib import Path

import pytest

from case import select_cases
from run import run_case


@pytest.mark.parametrize("case", select_cases([], Path(__file__).with_name("cutile")), ids=lambda case: case.name)
@pytest.mark.parametrize("gpu_name", ["sm_75", "sm_80", "sm_90", "sm_120"])
def test_kernel(case, gpu_name, tmp_path):
    options = Namespace(tile_run="tile-run", device="sim", bytecode_version="13.5", timeout=300, stage_only=False)
    assert run_case(case, Namespace(gpu_name=gpu_name, seed=0, opt_level=3, **vars(options)), tmp_path) is None
