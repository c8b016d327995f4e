"""Runs random kernels in the simulator, and saves each that fails, shrunk."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

from differential.check import Failure, Setup, check
from differential.generate import generate
from differential.ir import Kernel
from differential.shrink import shrink

GPUS = ("sm_75", "sm_80", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90", "sm_90", "sm_100", "sm_120")
OPTIMIZATIONS = ("--canonicalize", "--cse", "--loop-invariant-code-motion", "--loop-split", "--canonicalize")


def setup_for(seed: int, gpu: str | None = None, is_thorough: bool = False) -> Setup:
    random = Random(seed)
    passes = random.choice([(), (), OPTIMIZATIONS[:2], OPTIMIZATIONS])
    return Setup(gpu or random.choice(GPUS), passes, seed, is_thorough, as_bytecode=random.random() < 0.2)


def outcome(kernel: Kernel, setup: Setup) -> Failure | None:
    with tempfile.TemporaryDirectory() as folder:
        return check(kernel, setup, Path(folder))


def save(kernel: Kernel, setup: Setup, failure: Failure, folder: Path, seconds: float) -> None:
    def fails(smaller: Kernel) -> bool:
        other = outcome(smaller, setup)
        return other is not None and other.kind == failure.kind

    kernel = shrink(kernel, fails, seconds)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "failure").write_text((check(kernel, setup, folder) or failure).message + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many kernels to run")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--gpu-name", help="by default, the seed picks one")
    parser.add_argument("--thorough", action="store_true", help="also verify each stage, and run ptxas")
    parser.add_argument("--shrink-seconds", type=float, default=30, help="for each failure")
    parser.add_argument("--shrink-each", type=int, default=2, help="how many failures of one kind to shrink")
    parser.add_argument("--failures", type=Path, default=Path("build/random"), help="where failures go")
    options = parser.parse_args()
    kinds: Counter[str] = Counter()
    passed, deadline = 0, time.monotonic() + 60 * options.minutes
    for seed in range(options.first, options.first + options.count):
        if time.monotonic() > deadline:
            break
        kernel, setup = generate(seed), setup_for(seed, options.gpu_name, options.thorough)
        if not (failure := outcome(kernel, setup)):
            passed += 1
            continue
        print(f"seed {seed}, {setup.gpu}: {failure.message.splitlines()[0][:240]}", flush=True)
        kinds[failure.kind] += 1
        seconds = options.shrink_seconds if kinds[failure.kind] <= options.shrink_each else 0
        save(kernel, setup, failure, options.failures / str(seed), seconds)
    print(f"{passed} passed, {kinds.total()} failed")
    return 1 if kinds else 0


if __name__ == "__main__":
    sys.exit(main())
