"""A slice of `make round-trip`, at every version of the bytecode."""

from pathlib import Path

import numpy as np
import pytest

from case import export_bytecode, select_cases
from round_trip import find_fault, output


@pytest.mark.parametrize("version", ["13.1", "13.2", "13.3", "13.4", "13.5"])
@pytest.mark.parametrize("name", ["attention_d64_causal_ragged", "masked_scatter_with_i64_indices"])
def test_bytecode_comes_back_the_same(name, version, tmp_path):
    [case] = select_cases([name])
    export_bytecode(case, case.build(np.random.default_rng(0)), tmp_path / "k.tilebc", version)
    assert find_fault(tmp_path / "k.tilebc", "sm_120") is None


def test_nvidia_reads_rare_ops_as_they_were_written(tmp_path):
    source = Path(__file__).parents[1] / "bytecode/rare-ops.mlir"
    output("tile-translate", "--mlir-to-cudatilebc", source, "-o", tmp_path / "k.tilebc")
    printed = output("tileirdisasm", tmp_path / "k.tilebc")
    assert output("tile-opt", stdin=printed) == output("tile-opt", source)
