#!/usr/bin/env python3
"""Runs cuTile Python kernels through `tile-run` and compares the results with NumPy's."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cuda.tile import TileError

from case import (
    CASES,
    Case,
    Launch,
    element_strides,
    expected_storage,
    export_bytecode,
    runtime_args,
    select_cases,
    storage,
)


def stage_arguments(launch: Launch, folder: Path) -> list[str]:
    """Saves each buffer and returns one command-line word per parameter of the Tile IR entry."""
    words: list[str] = []
    for position, arg in runtime_args(launch):
        if isinstance(arg, np.ndarray):
            np.save(folder / f"in{position}.npy", storable(storage(arg)))
            words.append(f"{folder}/in{position}.npy:{folder}/out{position}.npy")
            words += map(str, [*arg.shape, *element_strides(arg)])
        else:
            words.append(str(int(arg) if isinstance(arg, bool) else arg))
    return words


def storable(array: np.ndarray) -> np.ndarray:
    """`.npy` has no name for bf16 or fp8, so they travel as unsigned integers of the same width."""
    native = array.dtype.type.__module__ == "numpy"
    return array if native else array.view(f"u{array.itemsize}")


def find_mismatch(launch: Launch, position: int, after: np.ndarray) -> str | None:
    """Compares one argument's whole buffer after the launch with what it must hold."""
    want, written = expected_storage(launch, position)
    got = after.reshape(-1).view(want.dtype)
    if got.shape != want.shape:
        return f"argument {position}: {got.size} elements came back, not {want.size}"
    bits = f"u{want.itemsize}"
    good = got.view(bits) == want.view(bits)
    if want.dtype.kind not in "iub":
        with np.errstate(all="ignore"):
            close = np.isclose(got.astype(float), want.astype(float), launch.rtol, launch.atol, equal_nan=True)
        good |= close & written
    if good.all():
        return None
    first = int(np.argmin(good))
    return f"argument {position}: {(~good).sum()} wrong, first at {first}: {got[first]}, not {want[first]}"


def run_case(case: Case, options: argparse.Namespace, folder: Path) -> str | None:
    """Returns why the case failed, or None."""
    launch = case.build(np.random.default_rng(options.seed))
    bytecode = folder / f"{case.name}.tilebc"
    try:
        export_bytecode(case, launch, bytecode, options.bytecode_version)
    except TileError as error:
        return f"cuTile Python cannot export it: {str(error).splitlines()[0]}"
    command = [options.tile_run, str(bytecode), f"--device={options.device}"]
    if options.device != "cpu":
        command += [f"--gpu-name={options.gpu_name}", f"--opt-level={options.opt_level}"]
    elif cpu := getattr(options, "cpu", None):
        command.append(f"--cpu={cpu}")
    command += [f"--grid={','.join(map(str, launch.grid))}", "--", *stage_arguments(launch, folder)]
    (folder / "command").write_text(" ".join(command) + "\n")
    if options.stage_only:
        return None
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=options.timeout, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        return type(error).__name__
    if done.returncode != 0:
        return f"exit {done.returncode}: {done.stderr.strip()[:300]}"
    for position, arg in runtime_args(launch):
        if isinstance(arg, np.ndarray):
            try:
                mismatch = find_mismatch(launch, position, np.load(folder / f"out{position}.npy"))
            except (OSError, EOFError, ValueError) as error:
                return f"argument {position}: not saved as it should be: {error}"
            if mismatch:
                return mismatch
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("select", nargs="*", help="case names or tags (default: all)")
    parser.add_argument("--tile-run", default="tile-run", help="the runner under test")
    parser.add_argument("--device", choices=["cpu", "sim", "cuda"], default="sim")
    parser.add_argument("--gpu-name", default="sm_80")
    parser.add_argument("-O", "--opt-level", type=int, default=3)
    parser.add_argument("--cpu", help="for --device=cpu, such as x86-64-v3")
    parser.add_argument("--bytecode-version", default="13.5")
    parser.add_argument("--cases", type=Path, default=CASES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=float, default=120, help="seconds for one launch")
    parser.add_argument("--keep", type=Path, help="keep each case's bytecode, arrays and command here")
    parser.add_argument("--stage-only", action="store_true", help="write the files, run nothing")
    options = parser.parse_args()

    try:
        cases = select_cases(options.select, options.cases)
    except LookupError as error:
        parser.error(str(error))
    if not options.stage_only and not shutil.which(options.tile_run):
        parser.error(f"{options.tile_run} is not on PATH")
    failed = 0
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            folder = (options.keep or Path(scratch)) / case.name
            folder.mkdir(parents=True, exist_ok=True)
            for stale in folder.glob("out*.npy"):
                stale.unlink()
            if reason := run_case(case, options, folder):
                failed += 1
                print(f"FAIL {case.name}: {reason}", flush=True)
    print(f"{len(cases)} staged" if options.stage_only else f"{len(cases) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
