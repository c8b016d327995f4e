"""`tilec --remarks`."""

import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
MATMUL = ROOT / "test/passes/Inputs/matmul.mlir"


def remarks(source, *flags):
    command = ["tilec", source, "--emit=ptx", *flags]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()


def test_each_access_and_product_has_a_remark_at_its_line():
    found = [line.removeprefix(f"remark: {MATMUL}:") for line in remarks(MATMUL, "--gpu-name=sm_90", "--remarks=all")]
    assert [line.split(": ", 1)[1] for line in found[1:]] == [
        "Load: TMA, in 3 stages",
        "Load: TMA, in 3 stages",
        "Matmul: wgmma on f16, lhs from shared memory, in flight across trips",
        "Store: 16 bytes at a time",
    ]
    assert [int(line.split(":")[0]) for line in found] == [3, 20, 21, 22, 26]


def test_both_factors_of_a_small_tile_are_copied_ahead(tmp_path):
    small = tmp_path / "small.mlir"
    small.write_text(MATMUL.read_text().replace("128", "64"))
    loads = [line for line in remarks(small, "--gpu-name=sm_90", "--remarks=all") if "Load: " in line]
    assert len(loads) == 2 and all("Load: TMA" in line for line in loads)


def test_a_missed_path_has_its_reason():
    assert remarks(MATMUL, "--remarks-missed=all") == []
    found = remarks(MATMUL, "--gpu-name=sm_75", "--remarks-missed=memory")
    assert len(found) == 2
    assert all("this GPU has no asynchronous copies" in line for line in found)
    assert "not known to be aligned" in remarks(ROOT / "examples/axpy.mlir", "--remarks=memory")[0]


def test_yaml_keeps_an_odd_file_name_as_text(tmp_path):
    source, output = tmp_path / "it's: {é} #1.mlir", tmp_path / "remarks.yaml"
    source.write_bytes(MATMUL.read_bytes())
    assert remarks(source, "--remark-format=yaml", "--remarks=tensorcore", f"--remarks-output-file={output}") == []
    [document] = yaml.load_all(output.read_text(), yaml.BaseLoader)
    assert document["DebugLoc"]["File"] == str(source)
    assert document["Args"] == [{"Remark": "mma.sync m16n8k16 on f16"}]
