"""Runs random kernels in the simulator and on the CPU, and saves each that fails, shrunk."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from differential.check import Failure, Setup, Trial
from differential.generate import generate
from differential.ir import Kernel
from differential.machines import CPUS, GPUS
from differential.shrink import shrink

OPTIMIZATIONS = ("--canonicalize", "--cse", "--loop-invariant-code-motion", "--loop-split", "--canonicalize")


def setups_for(seed: int, machines: Sequence[str] = (), is_thorough: bool = False) -> list[Setup]:
    """By default, one GPU and one CPU."""
    random = Random(seed)
    passes = random.choice([(), (), OPTIMIZATIONS[:2], OPTIMIZATIONS])
    gpu, as_bytecode, cpu = random.choice(GPUS), random.random() < 0.2, random.choice(CPUS)
    opt_level = random.choice([3] * 8 + [1, 0])
    chosen = [{"gpu": gpu, "cpu": cpu}.get(machine, machine) for machine in machines or ("gpu", "cpu")]
    return [Setup(machine, passes, seed, is_thorough, as_bytecode, opt_level) for machine in chosen]


def both_ways(setups: list[Setup]) -> list[Setup]:
    """Each as the kernel was written, and after `--canonicalize`."""
    written = [replace(setup, passes=()) for setup in setups]
    return written + [replace(setup, passes=setup.passes or OPTIMIZATIONS[:1]) for setup in setups]


def failures(kernel: Kernel, setups: list[Setup]) -> list[tuple[Setup, Failure]]:
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(kernel, Path(folder))
        return [(setup, failure) for setup in setups if (failure := trial.check(setup))]


def outcome(kernel: Kernel, setup: Setup) -> Failure | None:
    return next((failure for _, failure in failures(kernel, [setup])), None)


def save(kernel: Kernel, setup: Setup, failure: Failure, folder: Path, seconds: float) -> None:
    def fails(smaller: Kernel) -> bool:
        other = outcome(smaller, setup)
        return other is not None and other.kind == failure.kind

    kernel = shrink(kernel, fails, seconds)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "failure").write_text((Trial(kernel, folder).check(setup) or failure).message + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many kernels to run")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--on", nargs="+", default=[], help="GPUs and CPUs; for `gpu` and `cpu` the seed picks one")
    parser.add_argument("--both-ways", action="store_true", help="run each with and without --canonicalize")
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
        kernel, setups = generate(seed), setups_for(seed, options.on, options.thorough)
        if not (failed := failures(kernel, both_ways(setups) if options.both_ways else setups)):
            passed += 1
            continue
        setup, failure = failed[0]
        print(f"seed {seed}, {setup.machine}: {failure.message.splitlines()[0][:240]}", flush=True)
        kinds[failure.kind] += 1
        seconds = options.shrink_seconds if kinds[failure.kind] <= options.shrink_each else 0
        save(kernel, setup, failure, options.failures / str(seed), seconds)
    print(f"{passed} passed, {kinds.total()} failed")
    return 1 if kinds else 0


if __name__ == "__main__":
    sys.exit(main())
