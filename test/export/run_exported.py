#!/usr/bin/env python3
"""Exports the acceptance cases as shared libraries, calls them from C, and compares the results with NumPy's.

Code for another architecture runs under qemu-user.
"""

from __future__ import annotations

import argparse
import platform
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tvm_ffi
from tvm_ffi import libinfo

sys.path.append(str(Path(__file__).parents[1] / "acceptance"))

from case import Case, element_strides, export_bytecode, runtime_args, select_cases, storage
from run import find_mismatch


@dataclass(frozen=True)
class Machine:
    target: str
    cpu: str | None = None

    def build_caller(self, folder: Path) -> list[str]:
        """Gives the command that starts call.c."""
        is_native = self.target == platform.machine()
        includes = [f"-I{libinfo.find_include_path()}", f"-I{libinfo.find_dlpack_include_path()}"]
        compiler = "cc" if is_native else f"{self.target}-linux-gnu-gcc"
        subprocess.run([compiler, *includes, Path(__file__).with_name("call.c"), "-o", folder / "call"], check=True)
        emulator = [] if is_native else [f"qemu-{self.target}", "-L", f"/usr/{self.target}-linux-gnu"]
        return [*emulator, str(folder / "call")]

    def options(self) -> list[str]:
        return [f"--target={self.target}", *([f"--cpu={self.cpu}"] if self.cpu else [])]


def run_exported(case: Case, machine: Machine, caller: list[str], folder: Path) -> str | None:
    """Returns why the case failed, or None."""
    launch = case.build(np.random.default_rng(0))
    bytecode, library = folder / "case.tilebc", folder / "case.so"
    export_bytecode(case, launch, bytecode, "13.5")
    words: list[object] = [word for extent in (*launch.grid, 1, 1)[:3] for word in ("int", extent)]
    arrays = []
    for position, arg in runtime_args(launch):
        if isinstance(arg, np.ndarray):
            file, dtype = folder / f"array{position}", tvm_ffi.dtype(arg.dtype.name)
            storage(arg).tofile(file)
            arrays.append((position, file))
            words += ["tensor", file, dtype.type_code, dtype.bits, arg.ndim, *arg.shape, *element_strides(arg)]
        else:
            words += ["float", arg] if isinstance(arg, float) else ["int", int(arg)]
    compile_it = ["tilec", bytecode, "--emit=shared", "-o", library, *machine.options()]
    for command in (compile_it, [*caller, library, f"__tvm_ffi_{case.name}", *words]):
        done = subprocess.run(list(map(str, command)), capture_output=True, errors="replace", timeout=600, check=False)
        if done.returncode != 0:
            return f"exit {done.returncode}: {done.stderr.strip()[:300]}"
    mismatches = (find_mismatch(launch, position, np.fromfile(file, np.uint8)) for position, file in arrays)
    return next(filter(None, mismatches), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("select", nargs="*", help="case names or tags (default: all)")
    parser.add_argument("--target", choices=["x86_64", "aarch64"], default=platform.machine())
    parser.add_argument("--cpu", help="as for tilec (default: the target's baseline)")
    options = parser.parse_args()
    machine, cases, failed = Machine(options.target, options.cpu), select_cases(options.select), 0
    with tempfile.TemporaryDirectory() as scratch:
        caller = machine.build_caller(Path(scratch))
        for case in cases:
            if reason := run_exported(case, machine, caller, Path(scratch)):
                failed += 1
                print(f"FAIL {case.name}: {reason}", flush=True)
    print(f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
