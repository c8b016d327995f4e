#!/usr/bin/env python3
"""Times --tosa-check-profile beside tosa-opt's validator, and weighs it on a large model beside mlir-opt's parser."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test/tosa"))
from tosa_sweep.peers import tosa_tool

TARGET = "profiles=pro_int,pro_fp level=8k specification_version=1.0"
QUIET = ["--mlir-disable-threading", "--emit-bytecode", "-o", "/dev/null"]
X, ONE = "tensor<1x8x8x16xf32>", "tensor<1xf32>"
WINDOW = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
LAYER = [
    f'"tosa.conv2d"(IN, %w, %b, %z, %z) <{{acc_type = f32, dilation = array<i64: 1, 1>, {WINDOW}}}>'
    f" : ({X}, tensor<16x1x1x16xf32>, tensor<16xf32>, {ONE}, {ONE})",
    f'"tosa.add"(IN, %v0) : ({X}, {X})',
    f'"tosa.clamp"(IN) <{{min_val = 0.0 : f32, max_val = 6.0 : f32}}> : ({X})',
    f'"tosa.mul"(IN, %v0, %shift) : ({X}, {X}, tensor<1xi8>)',
    f'"tosa.sigmoid"(IN) : ({X})',
    f'"tosa.reshape"(IN, %shape) : ({X}, !tosa.shape<4>)',
    f'"tosa.max_pool2d"(IN) <{{kernel = array<i64: 1, 1>, {WINDOW}}}> : ({X})',
    f'"tosa.tanh"(IN) : ({X})',
]


def constant(name: str, value: str, kind: str) -> str:
    return f'%{name} = "tosa.const"() <{{values = dense<{value}> : {kind}}}> : () -> {kind}\n'


def chain(ops: int) -> Iterator[str]:
    yield f"func.func @main(%v0: {X}, %w: tensor<16x1x1x16xf32>, %b: tensor<16xf32>) -> {X} {{\n"
    yield constant("z", "0.0", ONE) + constant("shift", "0", "tensor<1xi8>")
    yield '%shape = "tosa.const_shape"() <{values = dense<[1, 8, 8, 16]> : tensor<4xindex>}> : () -> !tosa.shape<4>\n'
    for index in range(ops):
        yield f"%v{index + 1} = {LAYER[index % len(LAYER)].replace('IN', f'%v{index}')} -> {X}\n"
    yield f"return %v{ops} : {X}\n}}\n"


def weights(megabytes: int) -> Iterator[str]:
    kind = "tensor<250000xf32>"
    yield f"func.func @main(%v0: {kind}) -> {kind} {{\n"
    for index in range(megabytes):
        yield constant(f"w{index}", f'"0x{os.urandom(1_000_000).hex()}"', kind)
        yield f'%v{index + 1} = "tosa.add"(%v{index}, %w{index}) : ({kind}, {kind}) -> {kind}\n'
    yield f"return %v{megabytes} : {kind}\n}}\n"


def write(path: Path, lines: Iterator[str]) -> str:
    with path.open("w") as file:
        file.writelines(lines)
    return str(path)


def run(command: list[str]) -> tuple[str, float, float]:
    """What it says, its CPU seconds and its peak megabytes."""
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, said
    return said, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def timed(command: list[str], pass_name: str) -> tuple[float, float]:
    """Milliseconds in the pass, and of CPU in the whole process."""
    said, seconds, _ = run([*command, "--mlir-timing", *QUIET])
    return 1000 * float(re.findall(rf"([\d.]+) \([^(]*\) +{pass_name}$", said, re.MULTILINE)[0]), 1000 * seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, nargs="*", default=[100, 100_000, 1_000_000])
    parser.add_argument("--megabytes", type=int, default=180)
    parser.add_argument("--runs", type=int, default=3, help="the least of this many is shown")
    options = parser.parse_args()
    ours = ["tile-opt", f"--tosa-check-profile={TARGET}"]
    theirs = [tosa_tool("tosa-opt"), f"--tosa-attach-target={TARGET}", "--tosa-validate=strict-op-spec-alignment"]
    with tempfile.TemporaryDirectory() as folder:
        for ops in options.ops:
            model = write(Path(folder, "chain.mlir"), chain(ops))
            tools = {
                "tile-opt": (ours, "tosa-check-profile"),
                "tosa-opt": (theirs, "TosaValidation"),
                "tosa-opt --verify-each=0": ([*theirs, "--verify-each=0"], "TosaValidation"),
            }
            rounds = [[timed([*tool, model], name) for tool, name in tools.values()] for _ in range(options.runs)]
            for label, times in zip(tools, zip(*rounds)):
                in_pass, whole = map(min, zip(*times))
                print(f"{ops:8} ops  {label:25} pass {in_pass:8.1f} ms   process {whole:8.0f} ms", flush=True)

        text, bytecode = write(Path(folder, "weights.mlir"), weights(options.megabytes)), f"{folder}/weights.mlirbc"
        run(["mlir-opt", text, "--emit-bytecode", "-o", bytecode])
        for model in [bytecode, write(Path(text), weights(options.megabytes // 2))]:
            for tool in [ours, ["mlir-opt"]]:
                peak = run([*tool, model, "--mlir-elide-elementsattrs-if-larger=1", "-o", "/dev/null"])[2]
                print(f"{os.path.getsize(model) / 1e6:.0f} MB {Path(model).suffix:8} {tool[0]:9} peak {peak:6.0f} MB")


if __name__ == "__main__":
    main()
