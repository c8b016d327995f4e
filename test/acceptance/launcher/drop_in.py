#!/usr/bin/env python3
"""Unpacks the bundle's wheels, and runs cuTile Python on this machine's GPU with tilec as its compiler."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

BUNDLE = Path(__file__).resolve().parent


def main() -> int:
    with tempfile.TemporaryDirectory() as packages:
        # The machine may have no pip.
        for python in ("py3", f"cp{sys.version_info.major}{sys.version_info.minor}"):
            for wheel in BUNDLE.glob(f"wheels/*-{python}-*.whl"):
                ZipFile(wheel).extractall(packages)
        for program in Path(packages).glob("tilec/bin/*"):
            program.chmod(0o755)
        environment = {"CUDA_HOME": "/usr/local/cuda"} | os.environ | {"PYTHONPATH": packages}
        return subprocess.run([sys.executable, "-m", "tilec", BUNDLE / "cutile_launch.py"], env=environment).returncode


if __name__ == "__main__":
    sys.exit(main())
