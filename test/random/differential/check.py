"""Runs a kernel with `tile-run`, and compares its buffers with the interpreter's."""

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .interpreter import final_memory
from .ir import Buffer, Kernel
from .memory import initial_elements

TIME_LIMIT_SECONDS = 120


@dataclass(frozen=True)
class Setup:
    gpu: str = "sm_80"
    # Passes for `tile-opt` to run first.
    passes: tuple[str, ...] = ()
    # Picks the order of the simulator's warps.
    schedule: int = 0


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
        print(shlex.join(command), file=script)
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS)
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
    options = ["--device=sim", f"--gpu-name={setup.gpu}", f"--seed={setup.schedule}", "--grid=1"]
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
