"""Runs a kernel with `tile-run`, and compares its buffers with the interpreter's."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .interpreter import final_memory
from .ir import Buffer, Kernel
from .memory import initial_elements

TIME_LIMIT_SECONDS = 120
# glibc then overwrites what is freed, so that a pass which uses an erased op crashes every time.
POISONED_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"}
STAGES = (
    "convert-to-tile-gpu",
    "divide-large-tiles",
    "place-warpgroup-factors",
    "assign-layouts",
    "split-collectives",
    "stage-in-shared",
    "pipeline-loops",
    "allocate-shared",
    "insert-barriers",
)


@dataclass(frozen=True)
class Setup:
    gpu: str = "sm_80"
    # Passes for `tile-opt` to run first.
    passes: tuple[str, ...] = ()
    # Picks the order of the simulator's warps.
    schedule: int = 0
    # Also verifies the IR after each stage, and has ptxas assemble the result.
    is_thorough: bool = False
    as_bytecode: bool = False
    # Damages the PTX, to show that the tester would notice such a fault.
    sabotage: Callable[[str], str] | None = None


@dataclass(frozen=True)
class Failure:
    message: str

    @property
    def kind(self) -> str:
        """What stays the same while the kernel shrinks."""
        line = re.sub(r"tile<\S*|'[^']*'|`[^`]*`|%\w+|0x\w+|\d+", "", self.message.partition("\n")[0])
        return " ".join(line.split())[:100]


def run(command: list[str], folder: Path) -> Failure | None:
    with (folder / "command").open("a") as script:
        print(*map("=".join, POISONED_HEAP.items()), shlex.join(command), file=script)
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | POISONED_HEAP,
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Failure(f"{command[0]} does not end")
    return Failure(done.stderr or f"{command[0]} ends with status {done.returncode}") if done.returncode else None


def check(kernel: Kernel, setup: Setup, folder: Path) -> Failure | None:
    """Leaves in the empty `folder` all that it takes to repeat the run. Raises `Undefined` for a bad kernel."""
    memory, arguments, expected = final_memory(kernel.ops), [], {}
    for position, parameter in enumerate(kernel.parameters):
        buffer, name = parameter.argument, f"v{position}"
        if not isinstance(buffer, Buffer):
            arguments.append(str(buffer))
            continue
        memory.address(buffer)
        final = memory.contents[buffer.identity].elements
        np.save(folder / name, buffer.number.encode(initial_elements(buffer, len(final))))
        arguments.append(f"{name}.npy:{name}.out.npy")
        expected[name] = buffer.number, final
    file = "kernel.mlir"
    (folder / file).write_text(str(kernel))
    if setup.passes and (failure := run(["tile-opt", file, *setup.passes, "-o", file := "optimized.mlir"], folder)):
        return failure
    if setup.as_bytecode:
        writing = ["tile-translate", "--mlir-to-cudatilebc", file, "-o", file := "kernel.tilebc"]
        if failure := run(writing, folder):
            return failure
    gpu, stages = f"--gpu-name={setup.gpu}", [f"--{stage}=gpu-name={setup.gpu}" for stage in STAGES]
    if setup.is_thorough:
        for command in ["tile-opt", file, *stages, "-o", "staged.mlir"], ["tilec", file, gpu, "-o", "kernel.cubin"]:
            if failure := run(command, folder):
                return failure
    if setup.sabotage:
        if failure := run(["tilec", file, gpu, "--emit=ptx", "-o", file := "kernel.ptx"], folder):
            return failure
        (folder / file).write_text(setup.sabotage((folder / file).read_text()))
    options = ["--device=sim", *([] if setup.sabotage else [gpu]), f"--seed={setup.schedule}", "--grid=1"]
    if failure := run(["tile-run", file, *options, "--", *arguments], folder):
        return failure
    for name, (number, right) in expected.items():
        found = number.decode(np.load(folder / f"{name}.out.npy"))
        wrong = np.flatnonzero((found != right) & ~(np.isnan(found) & np.isnan(right)))
        if wrong.size:
            np.save(folder / f"{name}.expected.npy", number.encode(right))
            first = wrong[:8]
            where = f"%{name} differs in {wrong.size} of {right.size} elements, first at {first}"
            return Failure(f"wrong answer\n{where}\nfound    {found[first]}\nexpected {right[first]}")
    return None
