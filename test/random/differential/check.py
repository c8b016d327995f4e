"""Runs a kernel with `tile-run`, and compares its buffers with the interpreter's."""

import os
import re
import shlex
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .elements import Array, Number
from .interpreter import final_memories
from .ir import ONE_BLOCK, Buffer, Kernel
from .machines import is_gpu, run_options
from .memory import side_by_side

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
    "emit-nvvm",
)


@dataclass(frozen=True)
class Sabotage:
    """Edits what a stage leaves, to show that the tester would notice such a fault."""

    # One of `STAGES`, or "ptx".
    stage: str
    edit: Callable[[str], str]


@dataclass(frozen=True)
class Setup:
    machine: str = "sm_80"
    # Passes for `tile-opt` to run first.
    passes: tuple[str, ...] = ()
    # Picks the order of the simulator's warps.
    schedule: int = 0
    # Also verifies the IR after each stage, and has ptxas assemble the result.
    is_thorough: bool = False
    as_bytecode: bool = False
    opt_level: int = 3
    sabotage: Sabotage | None = None


@dataclass(frozen=True)
class Failure:
    message: str

    @property
    def kind(self) -> str:
        """What stays the same while the kernel shrinks."""
        line = re.sub(r"tile<\S*|'[^']*'|`[^`]*`|%\w+|0x\w+|\d+", "", self.message.partition("\n")[0])
        return " ".join(line.split())[:100]


class Failed(Exception):
    pass


class Trial:
    """A kernel, its arrays and its answers, in an empty folder that then holds all it takes to repeat the runs."""

    def __init__(self, kernel: Kernel, folder: Path) -> None:
        """Raises `Undefined` for a bad kernel."""
        self.folder, self.optimized_by = folder, tuple[str, ...]()
        self.arguments: list[str] = []
        self.expected: dict[str, tuple[Number, Array]] = {}
        self.grid, memories = kernel.grid, final_memories(kernel)
        self.printed = sorted(line for memory in memories for line in memory.printed)
        for position, parameter in enumerate(kernel.parameters):
            buffer, name = parameter.argument, f"v{position}"
            if not isinstance(buffer, Buffer):
                self.arguments.append(str(buffer))
                continue
            initial, final, pitch = side_by_side(buffer, memories)
            np.save(folder / name, buffer.number.encode(initial))
            self.arguments += [f"{name}.npy:{name}.out.npy", *([str(pitch)] if kernel.grid != ONE_BLOCK else [])]
            self.expected[name] = buffer.number, final
        (folder / "kernel.mlir").write_text(str(kernel))

    def check(self, setup: Setup) -> Failure | None:
        try:
            file, options = self.prepare(setup), run_options(setup.machine)
            if setup.is_thorough:
                self.verify_stages(file, setup.machine)
            if setup.sabotage:
                file, options = self.sabotaged_ptx(file, setup.machine, setup.sabotage), ["--device=sim"]
            if is_gpu(setup.machine):
                options += [f"--seed={setup.schedule}", f"--opt-level={setup.opt_level}"]
            grid = ",".join(map(str, self.grid))
            self.compare(self.run("tile-run", file, *options, f"--grid={grid}", "--", *self.arguments))
        except Failed as failed:
            return Failure(str(failed))
        return None

    def prepare(self, setup: Setup) -> str:
        file = "optimized.mlir" if setup.passes else "kernel.mlir"
        if setup.passes and setup.passes != self.optimized_by:
            self.run("tile-opt", "kernel.mlir", *setup.passes, "-o", file)
            self.optimized_by = setup.passes
        if setup.as_bytecode:
            self.run("tile-translate", "--mlir-to-cudatilebc", file, "-o", file := "kernel.tilebc")
        return file

    def verify_stages(self, file: str, machine: str) -> None:
        if is_gpu(machine):
            self.run("tile-opt", file, *passes_for(machine, STAGES), "-o", "staged.mlir")
            self.run("tilec", file, f"--gpu-name={machine}", "-o", "kernel.cubin")
        else:
            self.run("tile-opt", file, "--lower-to-cpu", "-o", "staged.mlir")

    def sabotaged_ptx(self, file: str, gpu: str, sabotage: Sabotage) -> str:
        def edit(name: str) -> None:
            (self.folder / name).write_text(sabotage.edit((self.folder / name).read_text()))

        if sabotage.stage in STAGES:
            done = STAGES.index(sabotage.stage) + 1
            self.run("tile-opt", file, *passes_for(gpu, STAGES[:done]), "-o", "staged.mlir")
            edit("staged.mlir")
            self.run("tile-opt", "staged.mlir", *passes_for(gpu, STAGES[done:]), "-o", file := "lowered.mlir")
        self.run("tilec", file, f"--gpu-name={gpu}", "--emit=ptx", "-o", "kernel.ptx")
        if sabotage.stage not in STAGES:
            edit("kernel.ptx")
        return "kernel.ptx"

    def run(self, *command: str) -> str:
        with (self.folder / "command").open("a") as script:
            print(*map("=".join, POISONED_HEAP.items()), shlex.join(command), file=script)
        # A reproducer then goes where the rest of the trial is.
        environment = os.environ | POISONED_HEAP | {"TMPDIR": str(self.folder.absolute())}
        try:
            done = subprocess.run(
                command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=TIME_LIMIT_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise Failed(f"{command[0]} does not end") from None
        if done.returncode:
            raise Failed(done.stderr or f"{command[0]} ends with status {done.returncode}")
        return done.stdout

    def compare(self, printed: str) -> None:
        if (lines := sorted(printed.splitlines())) != self.printed:
            raise Failed(f"wrong answer\nprinted  {lines}\nexpected {self.printed}")
        for name, (number, right) in self.expected.items():
            found = number.decode(np.load(output := self.folder / f"{name}.out.npy"))
            wrong = np.flatnonzero((found != right) & ~(np.isnan(found) & np.isnan(right)))
            if wrong.size:
                np.save(self.folder / f"{name}.expected.npy", number.encode(right))
                first = wrong[:8]
                where = f"%{name} differs in {wrong.size} of {right.size} elements, first at {first}"
                raise Failed(f"wrong answer\n{where}\nfound    {found[first]}\nexpected {right[first]}")
            output.unlink()


def passes_for(gpu: str, stages: tuple[str, ...]) -> list[str]:
    return [f"--{stage}=gpu-name={gpu}" for stage in stages]
