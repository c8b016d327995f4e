"""The wheel that `make wheel` built, installed into a new environment outside the checkout."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/vector_add.py"


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    """The environment's `bin`. Its dependencies are links to those that run the tests."""
    environment = tmp_path_factory.mktemp("wheel") / "my [new] {env}"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python", "install", "--quiet", "--no-deps"]
    subprocess.run([*pip, "--no-compile", wheel], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    for name in ("cuda", "cutile_cache", "nvidia", "numpy", "numpy.libs", "typing_extensions.py"):
        (packages / name).symlink_to(Path(sysconfig.get_path("purelib"), name))
    return environment / "bin"


@pytest.fixture(autouse=True)
def bare_machine(monkeypatch):
    for name in set(os.environ) - {"HOME"}:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", "")


def test_each_tool_runs(folder, programs):
    folder.run(f"'{programs}/tile-translate' --mlir-to-cudatilebc axpy.mlir -o axpy.tilebc")
    assert "gpu.module" in folder.run(f"'{programs}/tile-opt' axpy.tilebc --lower-to-nvvm")
    folder.run(f"'{programs}/tilec' axpy.tilebc -o axpy.cubin")
    assert (folder / "axpy.cubin").read_bytes().startswith(b"\x7fELF")
    folder.run(f"'{programs}/tile-run' axpy.tilebc --grid=3 -- 2 x.npy y.npy:sum.npy 3000")
    assert folder.load("sum.npy") == pytest.approx(2 * folder.x + folder.y, abs=1e-6)
    assert "cannot read absent" in folder.refuse(f"'{programs}/tilec' absent -o out.cubin")


@pytest.mark.parametrize("device", ["cpu", "sim"])
def test_the_readmes_example(folder, programs, device):
    assert folder.run(f"'{programs}/python' -m tilec --device={device} {EXAMPLE}") == "[1994. 1996. 1998.]\n"


def test_the_tag_is_true(folder, wheel):
    shown = " ".join(folder.run(f"{sys.executable} -m auditwheel show {wheel}").split())
    assert f'consistent with the following platform tag: "{wheel.stem.rpartition("-")[2]}"' in shown
