"""Every case gives NumPy's answer in the simulator and on the CPU."""

from argparse import Namespace

import pytest

from case import select_cases
from differential.machines import CPUS
from run import run_case


@pytest.mark.parametrize("case", select_cases([]), ids=lambda case: case.name)
@pytest.mark.parametrize(
    ("gpu_name", "seed", "opt_level"), [("sm_80", 0, 3), ("sm_90", 1, 3), ("sm_90", 2, 1), ("sm_90", 3, 0)]
)
def test_case(case, gpu_name, seed, opt_level, tmp_path):
    options = Namespace(tile_run="tile-run", device="sim", bytecode_version="13.5", timeout=300, stage_only=False)
    assert (
        run_case(case, Namespace(gpu_name=gpu_name, seed=seed, opt_level=opt_level, **vars(options)), tmp_path) is None
    )


@pytest.mark.parametrize("case", select_cases([]), ids=lambda case: case.name)
@pytest.mark.parametrize("cpu", CPUS)
def test_case_on_the_cpu(case, cpu, tmp_path):
    options = Namespace(tile_run="tile-run", device="cpu", bytecode_version="13.5", timeout=300, stage_only=False)
    assert run_case(case, Namespace(cpu=cpu, seed=0, **vars(options)), tmp_path) is None
