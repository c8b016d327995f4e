#!/usr/bin/env python3
"""Counts the instructions of an f16 matmul's main loop for each tensor-core instruction, in tilec's code and Triton's.

The counts are static, for sm_80, and both PTX files go through the same ptxas.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

sys.path.append(str(Path(__file__).parents[1] / "test/acceptance"))
from case import export_bytecode, select_cases  # noqa: E402

TRITON_WARPS = {(128, 128, 64): 4, (128, 256, 64): 8}
"""By tile shape, the fewest warps with which Triton does not spill. More warps take more instructions for each mma."""

MMA = ("mma", "HMMA")
LABEL = re.compile(r"([\w$.]+):")
INSTRUCTION = re.compile(r"(@!?%?\w+\s+)?([A-Za-z][\w.:]*)(.*)", re.DOTALL)


@triton.jit
def triton_matmul(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    TM: tl.constexpr,
    TN: tl.constexpr,
    TK: tl.constexpr,
) -> None:
    """As Triton's users write it: rows and columns wrap around, so that the loop has only K to check."""
    rows, columns = tl.program_id(0) * TM + tl.arange(0, TM), tl.program_id(1) * TN + tl.arange(0, TN)
    depths = tl.arange(0, TK)
    left = a + (rows % m)[:, None] * k + depths[None, :]
    right = b + depths[:, None] * n + (columns % n)[None, :]
    total = tl.zeros((TM, TN), tl.float32)
    for step in range(tl.cdiv(k, TK)):
        inside = depths < k - step * TK
        total = tl.dot(tl.load(left, inside[None, :], 0.0), tl.load(right, inside[:, None], 0.0), total)
        left += TK
        right += TK * n
    inside = (rows < m)[:, None] & (columns < n)[None, :]
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(tl.float16), inside)


def triton_ptx(tile: tuple[int, int, int]) -> str:
    sizes = dict(zip(["TM", "TN", "TK"], tile))
    signature = dict.fromkeys("abc", "*fp16") | dict.fromkeys("mnk", "i32") | dict.fromkeys(sizes, "constexpr")
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(6)}
    source = triton.compiler.ASTSource(triton_matmul, signature, sizes, aligned)
    options = {"num_warps": TRITON_WARPS[tile], "num_stages": 3, "enable_fp_fusion": False}
    return str(triton.compile(source, target=GPUTarget("cuda", 80, 32), options=options).asm["ptx"])


def tilec_ptx(tile: tuple[int, int, int], folder: Path) -> str:
    [case] = select_cases(["matmul_f16_{}x{}x{}".format(*tile)])
    export_bytecode(case, case.build(np.random.default_rng(0)), folder / "matmul.tilebc", "13.5")
    return subprocess.check_output(["tilec", folder / "matmul.tilebc", "--gpu-name=sm_80", "--emit=ptx"], text=True)


def sass(ptx: str, folder: Path) -> str:
    (folder / "matmul.ptx").write_text(ptx)
    subprocess.run(["tilec", "matmul.ptx", "--gpu-name=sm_80", "-o", "matmul.cubin"], cwd=folder, check=True)
    return subprocess.check_output(["nvdisasm", "--print-code", "matmul.cubin"], cwd=folder, text=True)


def control_flow(assembly: str) -> tuple[list[str], set[tuple[int, int]]]:
    """The opcodes of PTX or SASS, and which instruction can follow which."""
    code = re.sub(r"//.*|/\*.*?\*/|^\s*\.(?!L_).*|[{}]", "", assembly, flags=re.MULTILINE)
    opcodes: list[str] = []
    labels: dict[str, int] = {}
    branches, edges = {}, set()
    for statement in code.split(";"):
        *lines, last = re.split(r"(?<=:)\s*\n", statement)
        labels |= {label: len(opcodes) for line in lines for label in LABEL.findall(line)}
        if instruction := INSTRUCTION.match(last.strip()):
            guard, opcode, operands = instruction.groups()
            here, family = len(opcodes), opcode.partition(".")[0]
            opcodes.append(family)
            if family.lower() == "bra":
                branches[here] = re.findall(r"[\w$.]+", operands)[-1]
            # In SASS, a branch may take its condition as an operand.
            if guard or "," in operands or family.lower() not in ("bra", "ret", "exit"):
                edges.add((here, here + 1))
    return opcodes, edges | {(source, labels[label]) for source, label in branches.items()}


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


def compare(tile: tuple[int, int, int]) -> dict[str, list[Counter[str]]]:
    """For PTX and for SASS, tilec's main loop and then Triton's."""
    with tempfile.TemporaryDirectory() as scratch:
        both = [tilec_ptx(tile, Path(scratch)), triton_ptx(tile)]
        return {"PTX": list(map(main_loop, both)), "SASS": [main_loop(sass(ptx, Path(scratch))) for ptx in both]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--opcodes", action="store_true", help="also count each opcode")
    options = parser.parse_args()
    for tile in TRITON_WARPS:
        for level, loops in compare(tile).items():
            ours, peer = map(per_mma, loops)
            print("{}x{}x{}".format(*tile), f"{level:4} tilec={ours:.2f} triton={peer:.2f} ratio={ours / peer:.2f}")
            if options.opcodes:
                for name, loop in zip(["tilec", "triton"], loops):
                    print(f"  {name:6}", *(f"{opcode}={count}" for opcode, count in loop.most_common()))


if __name__ == "__main__":
    main()
