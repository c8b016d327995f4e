#!/usr/bin/env python3
"""Takes bytecode to text and back. NVIDIA's tools must print the result as they print the original, and compile it."""

from __future__ import annotations

import argparse
import difflib
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path


def output(*command: str | Path, stdin: bytes = b"") -> bytes:
    return subprocess.run(command, input=stdin, capture_output=True, check=True).stdout


def find_fault(original: Path, gpu_name: str) -> str | None:
    major, minor = original.read_bytes()[8:10]
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / original.name
        try:
            text = output("tile-translate", "--cudatilebc-to-mlir", "--mlir-print-debuginfo", original)
            output(
                "tile-translate", "--mlir-to-cudatilebc", f"--bytecode-version={major}.{minor}", "-o", copy, stdin=text
            )
            before, after = (output("tileirdisasm", "-g", path).decode().splitlines() for path in (original, copy))
            output("tileiras", copy, "-o", copy.with_suffix(".cubin"), "--gpu-name", gpu_name, "--lineinfo")
        except subprocess.CalledProcessError as failure:
            return f"{failure.cmd[0]} failed: {failure.stderr.decode()}"
    return "\n".join(islice(difflib.unified_diff(before, after, n=0, lineterm=""), 10)) or None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="Tile IR bytecode")
    parser.add_argument("--gpu-name", default="sm_120", help="what tileiras compiles for")
    options = parser.parse_args()
    failures = 0
    for path in options.files:
        if fault := find_fault(path, options.gpu_name):
            failures += 1
            print(f"FAIL {path}: {fault}", flush=True)
    print(f"{len(options.files) - failures} of {len(options.files)} files came back the same")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
