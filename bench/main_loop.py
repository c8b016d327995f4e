#!/usr/bin/env python3
"""Counts the instructions of a kernel's main loop for each tensor-core instruction, in tilec's code and Triton's.

The counts are static, and all PTX goes through the same ptxas.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import triton
from triton.backends.compiler import GPUTarget

import triton_kernels

sys.path.append(str(Path(__file__).parents[1] / "test/acceptance"))
from case import export_bytecode, select_cases  # noqa: E402

MMA = ("mma", "HMMA", "wgmma.mma_async", "HGMMA")
LABEL = re.compile(r"([\w$.]+):")
INSTRUCTION = re.compile(r"(@!?%?\w+\s+)?([A-Za-z][\w.:]*)(.*)", re.DOTALL)


class Peer(NamedTuple):
    kernel: Any
    constants: dict[str, int]
    warps: int | None = None
    """By default, as many as tilec chose."""


def matmul_peers(*tile: int) -> dict[str, Peer]:
    sizes = dict(zip(["TM", "TN", "TK"], tile))
    return {"triton": Peer(triton_kernels.matmul_tma, sizes), "triton-pointers": Peer(triton_kernels.matmul, sizes)}


ATTENTION = {"TQ": 128, "TK": 64, "D": 128, "CAUSAL": False}
PEERS = {
    # The fewest warps with which Triton does not spill. More warps take more instructions for each mma.
    ("sm_80", "matmul_f16_128x128x64"): {"triton": Peer(triton_kernels.matmul, {"TM": 128, "TN": 128, "TK": 64}, 4)},
    ("sm_80", "matmul_f16_128x256x64"): {"triton": Peer(triton_kernels.matmul, {"TM": 128, "TN": 256, "TK": 64}, 8)},
    ("sm_90", "matmul_f16_128x128x64"): matmul_peers(128, 128, 64),
    ("sm_90", "matmul_f16_128x256x64"): matmul_peers(128, 256, 64),
    ("sm_90", "attention_d128"): {
        "triton": Peer(triton_kernels.attention, ATTENTION | {"TMA": True}),
        "triton-pointers": Peer(triton_kernels.attention, ATTENTION | {"TMA": False}),
    },
}
"""By GPU and case. `triton` loads as tilec does: with TMA on sm_90."""


def triton_ptx(peer: Peer, gpu: str, warps: int) -> str:
    names = peer.kernel.arg_names
    pointers = 4 if "out" in names else 3
    signature = dict.fromkeys(names, "i32") | dict.fromkeys(names[:pointers], "*fp16")
    signature |= dict.fromkeys(peer.constants, "constexpr") | dict.fromkeys({"scale_log2"} & set(names), "fp32")
    aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(signature.values()) if kind in ("i32", "*fp16")}
    source = triton.compiler.ASTSource(peer.kernel, signature, peer.constants, aligned)
    target = GPUTarget("cuda", int(gpu.removeprefix("sm_")), 32)
    options = {"num_warps": peer.warps or warps, "num_stages": 3, "enable_fp_fusion": True}
    return str(triton.compile(source, target=target, options=options).asm["ptx"])


def tilec_ptx(name: str, gpu: str, folder: Path) -> str:
    [case] = select_cases([name])
    export_bytecode(case, case.build(np.random.default_rng(0)), folder / "kernel.tilebc", "13.5")
    return subprocess.check_output(["tilec", folder / "kernel.tilebc", f"--gpu-name={gpu}", "--emit=ptx"], text=True)


def sass(ptx: str, gpu: str, folder: Path) -> str:
    (folder / "kernel.ptx").write_text(ptx)
    subprocess.run(["tilec", "kernel.ptx", f"--gpu-name={gpu}", "-o", "kernel.cubin"], cwd=folder, check=True)
    return subprocess.check_output(["nvdisasm", "--print-code", "kernel.cubin"], cwd=folder, text=True)


def control_flow(assembly: str) -> tuple[list[str], set[tuple[int, int]]]:
    """The opcodes of PTX or SASS, and which instruction can follow which."""
    code = re.sub(r"//.*|/\*.*?\*/|^\s*\.(?!L_).*|[{}]", "", assembly, flags=re.MULTILINE)
    opcodes: list[str] = []
    labels = defaultdict(list)
    branches, edges = {}, set()
    for statement in code.split(";"):
        *lines, last = re.split(r"(?<=[^:]:)\s", statement)
        for label in LABEL.findall("\n".join(lines)):
            labels[label].append(len(opcodes))
        if instruction := INSTRUCTION.match(last.strip()):
            guard, opcode, operands = instruction.groups()
            here, family = len(opcodes), opcode.partition(".")[0]
            opcodes.append(".".join(opcode.split(".")[:2]) if family == "wgmma" else family)
            if family.lower() == "bra":
                branches[here] = re.findall(r"[\w$.]+", operands)[-1]
            # In SASS, a branch may take its condition as an operand.
            if guard or "," in operands or family.lower() not in ("bra", "ret", "exit"):
                edges.add((here, here + 1))
    # Each copy of a piece of inline assembly has the same labels, so a branch means the nearest.
    for source, label in branches.items():
        edges.add((source, min((abs(target - source), target) for target in labels[label])[1]))
    return opcodes, edges


def reachable(start: int, edges: set[tuple[int, int]]) -> set[int]:
    successors = defaultdict(list)
    for source, target in edges:
        successors[source].append(target)
    seen: set[int] = set()
    pending = [start]
    while pending:
        new = set(successors[pending.pop()]) - seen
        seen |= new
        pending += new
    return seen


def main_loop(assembly: str) -> Counter[str]:
    """The opcodes of every instruction that is on a cycle with an mma."""
    opcodes, edges = control_flow(assembly)
    backward = {(target, source) for source, target in edges}
    for start in (index for index, opcode in enumerate(opcodes) if opcode in MMA):
        if cycle := reachable(start, edges) & reachable(start, backward):
            return Counter(opcodes[index] for index in cycle)
    raise LookupError("no loop holds an mma")


def per_mma(loop: Counter[str]) -> float:
    return loop.total() / sum(loop[name] for name in MMA)


def compare(gpu: str, name: str) -> dict[str, dict[str, Counter[str]]]:
    """For PTX and for SASS, each compiler's main loop."""
    with tempfile.TemporaryDirectory() as scratch:
        ours = tilec_ptx(name, gpu, Path(scratch))
        warps = int(re.findall(r"^\.reqntid (\d+)", ours, flags=re.MULTILINE)[0]) // 32
        builds = {"tilec": ours} | {form: triton_ptx(peer, gpu, warps) for form, peer in PEERS[gpu, name].items()}
        return {
            "PTX": {compiler: main_loop(ptx) for compiler, ptx in builds.items()},
            "SASS": {compiler: main_loop(sass(ptx, gpu, Path(scratch))) for compiler, ptx in builds.items()},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu-name", choices=sorted({gpu for gpu, _ in PEERS}), help="default: all")
    parser.add_argument("--opcodes", action="store_true", help="also count each opcode")
    options = parser.parse_args()
    for gpu, name in PEERS:
        if options.gpu_name not in (None, gpu):
            continue
        for level, loops in compare(gpu, name).items():
            figures = [f"{compiler}={per_mma(loop):.2f}" for compiler, loop in loops.items()]
            ratio = per_mma(loops["tilec"]) / per_mma(loops["triton"])
            print(f"{gpu} {name:21} {level:4}", *figures, f"ratio={ratio:.2f}", flush=True)
            if options.opcodes:
                for compiler, loop in loops.items():
                    print(f"  {compiler:15}", *(f"{opcode}={count}" for opcode, count in loop.most_common()))


if __name__ == "__main__":
    main()
