#!/usr/bin/env python3
"""Times each interface on the smallest and the largest kernel of the corpus, beside its peer.

Time is the CPU time of the process tree, and the best of some runs. For a library it is that of one more compile in a
process that has done one, and memory is the whole process's.
"""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from cost import Command, Cost, measure

BENCH = Path(__file__).resolve().parent
REPEATS, CALLS = 3, 6
Row = tuple[str, Cost | None, str, Cost | None]


def folder_of(program: str) -> Path:
    return (
        Path(shutil.which(program) or sys.exit(f"{program} is not on PATH; `make bench` sets it up")).resolve().parent
    )


def build_c_program(folder: Path) -> Path:
    built, llvm, program = folder_of("tile-opt"), folder_of("mlir-opt").parent, folder / "compile"
    includes = [f"-I{path}/include" for path in (BENCH.parent / "c-api", built, llvm)]
    paths = [flag for path in (built, llvm / "lib") for flag in (f"-L{path}", f"-Wl,-rpath,{path}")]
    libraries = [f"-l{name}" for name in ("tilec_c", "MLIRCAPIIR", "MLIR", "LLVM", "stdc++", "m")]
    subprocess.run(["cc", BENCH / "api/compile.c", "-o", program, *includes, *paths, *libraries], check=True)
    return program


def for_each_call(*command: str | Path) -> Cost | None:
    first, all_calls = (measure([*command, str(count)], REPEATS) for count in (1, 1 + CALLS))
    return first and all_calls and Cost((all_calls.seconds - first.seconds) / CALLS, all_calls.megabytes)


def compiling(compiler: str, source: Path, gpu: str, folder: Path, *flags: str) -> Command:
    return [compiler, source, "--gpu-name", gpu, "--lineinfo", "-o", folder / "out", *flags]


def rows(source: Path, gpu: str, folder: Path, c_program: Path) -> Iterator[Row]:
    def run(*command: str | Path) -> Cost | None:
        return measure(command, REPEATS)

    peers = {level: run(*compiling("tileiras", source, gpu, folder, level)) for level in ("-O3", "-O1", "-O0")}
    for level, peer in peers.items():
        yield f"tilec {level}", run(*compiling("tilec", source, gpu, folder, level)), f"tileiras {level}", peer
    tileiras = "tileiras -O3", peers["-O3"]
    for emit in ("--emit=ptx", "--emit=shared"):
        yield f"tilec {emit}", run(*compiling("tilec", source, gpu, folder, emit)), *tileiras
    yield "tilec --emit=shared, CPU", run("tilec", source, "--emit=shared", "-o", folder / "out"), "", None
    yield "C API", for_each_call(c_program, source, gpu), *tileiras
    yield "Rust API", for_each_call(folder_of("tile-opt") / "examples/time-compile", source, gpu), *tileiras
    script: Command = [BENCH / "cutile_compile.py", source.stem, gpu]
    ours, theirs = (for_each_call(sys.executable, *start, *script) for start in (["-m", "tilec"], []))
    yield "cuTile Python on tilec", ours, "on tileiras", theirs

    text, disassembler = folder / "kernel.mlir", ("tileirdisasm", run("tileirdisasm", source))
    yield "tile-translate to text", run("tile-translate", "--cudatilebc-to-mlir", source, "-o", text), *disassembler
    yield "tile-translate to bytecode", run("tile-translate", "--mlir-to-cudatilebc", text), "", None
    yield "tile-opt", run("tile-opt", source), *disassembler
    lowering = f"--pass-pipeline=builtin.module(lower-to-nvvm{{gpu-name={gpu}}})"
    plugin = f"--load-dialect-plugin={folder_of('tile-opt')}/libtilec_c.so"
    yield "tile-opt --lower-to-nvvm", run("tile-opt", text, lowering), "", None
    yield "mlir-opt with the plugin", run("mlir-opt", plugin, text, lowering), "its start", run("mlir-opt", os.devnull)


def launches(folder: Path) -> Iterator[Row]:
    """From `.npy` files to a `.npy` file, with compiling."""
    x, out = folder / "x.npy", folder / "out.npy"
    in_numpy = "import sys, numpy as np; np.save(sys.argv[2], 2 * np.load(sys.argv[1]) + np.load(sys.argv[1]))"
    for length in (1 << 10, 1 << 23):
        np.save(x, np.ones(length, np.float32))
        peer = measure([sys.executable, "-c", in_numpy, x, out], REPEATS)
        for device in ("cpu", "sim"):
            options = f"--device={device}", f"--grid={length >> 10}", "--", "2", str(x), f"{x}:{out}", str(length)
            ours = measure(["tile-run", BENCH.parent / "examples/axpy.mlir", *options], REPEATS)
            yield f"tile-run, {device}, {length}", ours, "NumPy", peer


def show(title: str, table: Iterator[Row]) -> bool:
    """Whether each of ours has run."""
    print(f"\n{title}")
    results = []
    for name, ours, peer_name, peer in table:
        beside = f" | {peer_name:13}{peer or ' failed'}" if peer_name else ""
        print(f"  {name:27}{ours or ' failed'}{beside}", flush=True)
        results.append(ours)
    return all(results)


def levels(sources: list[Path], gpu: str, folder: Path) -> None:
    print(f"\nAll {len(sources)} kernels, with tilec alone, by the geometric mean")
    flags = ("-O3", "-O2", "-O1", "-O0", "--emit=ptx")
    costs = [[measure(compiling("tilec", source, gpu, folder, flag)) for flag in flags] for source in sources]
    for flag, column in zip(flags, zip(*costs)):
        times = [cost.seconds * 1000 for cost in column if cost]
        print(f"  {flag:11} {len(times)} compile in {geometric_mean(times):5.1f} ms, at worst {max(times):4.0f} ms")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="what export_corpus.py wrote")
    parser.add_argument("--gpu-name", default="sm_90")
    options = parser.parse_args()
    sources = sorted(options.corpus.glob("*.tilebc"), key=lambda path: path.stat().st_size)
    if not sources:
        parser.error(f"{options.corpus} holds no .tilebc file")
    os.environ.update(CUDA_TILE_CACHE_DIR="off", PYTHONPATH=os.pathsep.join([str(BENCH.parent / "python"), str(BENCH)]))
    has_failed = False
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        c_program = build_c_program(folder)
        for source in (sources[0], sources[-1]):
            title = f"{source.stem}, {source.stat().st_size} bytes, {options.gpu_name}"
            has_failed |= not show(title, rows(source, options.gpu_name, folder, c_program))
        has_failed |= not show("axpy", launches(folder))
        levels(sources, options.gpu_name, folder)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
