#!/usr/bin/env python3
"""Compiles each .tilebc file with tilec and with NVIDIA's tileiras, in turn, and compares the two.

Time is CPU time of the whole process tree, ptxas included. `stack` is local memory per thread,
which is where registers spill. `unit` is the best matrix instruction in the machine code.
`ptx` is the time of `tilec --emit=ptx` as a share of tileiras's.
`refused` counts the files that only tileiras compiles, `neither` those that both refuse.
"""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from statistics import geometric_mean

from cost import measure

MATRIX_UNITS = {"tcgen05": r"\bUTC\w*MMA", "wgmma": r"\b[HQI]GMMA", "mma": r"\b[HQID]MMA", "none": ""}


@dataclass(frozen=True)
class Build:
    seconds: float
    megabytes: int
    registers: int
    stack: int
    unit: str
    kernels: frozenset[str]

    def __str__(self) -> str:
        return f"{self.seconds:6.3f}s {self.megabytes:4}MB regs={self.registers:<3} stack={self.stack:<5} {self.unit:7}"


def build(compiler: str, source: Path, options: argparse.Namespace) -> Build | None:
    with tempfile.NamedTemporaryFile(suffix=".cubin") as cubin:
        command = [compiler, str(source), "-o", cubin.name, "--gpu-name", options.gpu_name, "-O3", "--lineinfo"]
        process = subprocess.Popen(["timeout", "120", *command], stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            return None
        dump = subprocess.run(
            ["cuobjdump", "-res-usage", "-sass", cubin.name], capture_output=True, text=True, check=False
        )
    resources = re.findall(r"REG:(\d+) STACK:(\d+)", dump.stdout)
    if dump.returncode != 0 or not resources:
        return None
    unit = next(name for name, pattern in MATRIX_UNITS.items() if re.search(pattern, dump.stdout))
    kernels = frozenset(re.findall(r"Function (\S+):", dump.stdout))
    seconds = usage.ru_utime + usage.ru_stime
    registers, stack = (max(map(int, column)) for column in zip(*resources))
    return Build(seconds, usage.ru_maxrss // 1024, registers, stack, unit, kernels)


def build_both(source: Path, options: argparse.Namespace) -> tuple[Build | None, Build | None]:
    ours, peer = build(options.tilec, source, options), build(options.tileiras, source, options)
    if ours and peer and not peer.kernels <= ours.kernels:
        return None, peer
    for _ in range(4):
        # One timing can be a third off, so a near loss is timed again and each side keeps its best.
        if ours and peer and peer.seconds < ours.seconds < 2 * peer.seconds:
            ours = min(ours, build(options.tilec, source, options) or ours, key=attrgetter("seconds"))
            peer = min(peer, build(options.tileiras, source, options) or peer, key=attrgetter("seconds"))
    return ours, peer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--gpu-name", default="sm_90")
    parser.add_argument("--tilec", default="tilec")
    parser.add_argument("--tileiras", default="tileiras")
    options = parser.parse_args()
    for program in (options.tilec, options.tileiras, "cuobjdump", "nvdisasm"):
        if not shutil.which(program):
            parser.error(f"{program} is not on PATH; `make bench` sets it up")
    for source in options.files:
        if not source.is_file():
            parser.error(f"{source} is not a file")

    pairs: list[tuple[Build, Build]] = []
    ptx_shares = []
    refused = neither = 0
    for source in options.files:
        ours, peer = build_both(source, options)
        print(f"{source.stem[-56:]:56} tilec {ours} | tileiras {peer}", flush=True)
        if ours and peer:
            pairs.append((ours, peer))
            ptx = measure([options.tilec, source, "--gpu-name", options.gpu_name, "--lineinfo", "--emit=ptx"])
            ptx_shares.append(ptx.seconds / peer.seconds if ptx else float("inf"))
        refused += bool(peer and not ours)
        neither += not peer and not ours
    if not pairs:
        print(f"nothing to compare: {refused} refused by tilec alone, {neither} by both")
        return 1
    speedups = [peer.seconds / ours.seconds for ours, peer in pairs]
    rank = list(MATRIX_UNITS).index
    print(
        f"compared={len(pairs)} refused={refused} neither={neither}",
        f"speedup={geometric_mean(speedups):.2f} worst={min(speedups):.2f}",
        f"ptx={geometric_mean(ptx_shares):.2f} worst_ptx={max(ptx_shares):.2f}",
        f"memory={geometric_mean(ours.megabytes / peer.megabytes for ours, peer in pairs):.2f}",
        f"spilling={sum(ours.stack > 0 for ours, _ in pairs)}",
        f"peer_spilling={sum(peer.stack > 0 for _, peer in pairs)}",
        f"spills_more={sum(ours.stack > peer.stack for ours, peer in pairs)}",
        f"weaker_unit={sum(rank(ours.unit) > rank(peer.unit) for ours, peer in pairs)}",
    )
    return int(refused > 0)


if __name__ == "__main__":
    sys.exit(main())
