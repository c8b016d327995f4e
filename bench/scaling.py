#!/usr/bin/env python3
"""Compiles generated modules at two sizes, and says how CPU time and memory grow.

`growth` is the larger cost over the smaller, as a share of the same ratio of the sizes: 1 or less is linear.
"""

from __future__ import annotations

import argparse
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from cost import measure


class Kernel:
    """The text of an entry that reads `%in` and writes `%out`, two matrices of `%n` by `%n`."""

    def __init__(self) -> None:
        self.lines = ["%x, %y, %z = get_tile_block_id : tile<i32>", "%zero = constant <i32: 0> : tile<i32>"]
        self.lines += ["%one = constant <i32: 1> : tile<i32>", "%count = assume bounded<0, ?>, %n : tile<i32>"]
        self.lines += ["%size = assume div_by<16>, %count : tile<i32>"]

    def op(self, text: str, results: str = "") -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}{results.replace('%', name)} = {text}")
        return name

    def tiles(self, array: str, shape: str, number: str) -> tuple[str, str]:
        tensor = f"tensor_view<?x?x{number}, strides=[?,1]>"
        base = self.op(f"assume div_by<16>, {array} : tile<ptr<{number}>>")
        view = self.op(f"make_tensor_view {base}, shape = [%size, %size], strides = [%size, 1] : tile<i32> -> {tensor}")
        kind = f"partition_view<tile=({shape}), padding_value = zero, {tensor}>"
        return self.op(f"make_partition_view {view} : {kind}"), kind

    def load(self, shape: str, row: str, column: str = "%y", number: str = "f32", after: str = "") -> str:
        view, kind = self.tiles("%in" if number == "f32" else "%halves", shape, number)
        signature = f"{kind}, tile<i32> -> tile<{shape}x{number}>, token"
        return self.op(f"load_view_tko weak {view}[{row}, {column}] {after} : {signature}", ", %_read")

    def store(self, tile: str, shape: str, row: str = "%x") -> str:
        view, kind = self.tiles("%out", shape, "f32")
        return self.op(f"store_view_tko weak {tile}, {view}[{row}, %y] : tile<{shape}xf32>, {kind}, tile<i32> -> token")

    def row(self, offset: int) -> str:
        return self.op(f"addi %x, {self.op(f'constant <i32: {offset}> : tile<i32>')} : tile<i32>")

    def collective(self, op: str, tile: str, shape: str, result: str) -> str:
        body = "(%a: tile<f32>, %b: tile<f32>) { %c = addf %a, %b : tile<f32> yield %c : tile<f32> }"
        options = "dim=1 reverse=false" if op == "scan" else "dim=1"
        return self.op(f"{op} {tile} {options} identities=[0.0 : f32] : tile<{shape}xf32> -> tile<{result}xf32> {body}")

    def centred(self, tile: str, length: int) -> str:
        total = self.collective("reduce", tile, f"1x{length}", "1")
        total = self.op(f"reshape {total} : tile<1xf32> -> tile<1x1xf32>")
        total = self.op(f"broadcast {total} : tile<1x1xf32> -> tile<1x{length}xf32>")
        return self.op(f"subf {tile}, {total} : tile<1x{length}xf32>")

    def product(self, row: str, side: int = 64) -> str:
        result = f"tile<{side}x{side}xf32>"
        start = self.op(f"constant <f32: 0.0> : {result}")
        total = self.op(f"for %k in (%zero to %n, step %one) : tile<i32> iter_values(%sum = {start}) -> ({result}) {{")
        left, right = self.load(f"{side}x32", row, "%k", "f16"), self.load(f"32x{side}", "%k", "%y", "f16")
        summed = self.op(f"mmaf {left}, {right}, %sum : tile<{side}x32xf16>, tile<32x{side}xf16>, {result}")
        self.lines.append(f"continue {summed} : {result} }}")
        return total

    def entry(self, name: str = "kernel") -> str:
        parameters = "%in: tile<ptr<f32>>, %halves: tile<ptr<f16>>, %out: tile<ptr<f32>>, %n: tile<i32>"
        return "\n".join([f"entry @{name}({parameters}) {{", *self.lines, "return\n}\n"])


def chained(step: Callable[[Kernel, str, int], str], shape: str) -> Callable[[int], str]:
    def generate(count: int) -> str:
        kernel = Kernel()
        tile = kernel.load(shape, "%x")
        for index in range(count):
            tile = step(kernel, tile, index)
        kernel.store(tile, shape)
        return kernel.entry()

    return generate


def arithmetic(kernel: Kernel, tile: str, index: int) -> str:
    other = kernel.op(f"constant <f32: {index}.5> : tile<1x1024xf32>")
    return kernel.op(f"{('addf', 'mulf', 'subf')[index % 3]} {tile}, {other} : tile<1x1024xf32>")


def summed_load(kernel: Kernel, tile: str, index: int) -> str:
    return kernel.op(f"addf {tile}, {kernel.load('1x1024', kernel.row(index))} : tile<1x1024xf32>")


def stored_and_loaded(kernel: Kernel, tile: str, index: int) -> str:
    return kernel.load("1x1024", kernel.row(index), after=f"token = {kernel.store(tile, '1x1024', kernel.row(index))}")


def symmetrized(kernel: Kernel, tile: str, _: int) -> str:
    turned = kernel.op(f"permute {tile} [1, 0] : tile<32x32xf32> -> tile<32x32xf32>")
    return kernel.op(f"addf {tile}, {turned} : tile<32x32xf32>")


def loops(count: int, name: str = "kernel", side: int = 64) -> str:
    kernel = Kernel()
    for index in range(count):
        kernel.store(kernel.product(kernel.row(index), side), f"{side}x{side}", kernel.row(index))
    return kernel.entry(name)


def one_tile(work: Callable[[Kernel, str, int], str]) -> Callable[[int], str]:
    return lambda length: chained(lambda kernel, tile, _: work(kernel, tile, length), f"1x{length}")(1)


def scanned(kernel: Kernel, tile: str, length: int) -> str:
    return kernel.collective("scan", tile, f"1x{length}", f"1x{length}")


# What is generated, and at which two sizes.
CASES: dict[str, tuple[Callable[[int], str], int, int]] = {
    "arithmetic-ops": (chained(arithmetic, "1x1024"), 500, 5000),
    "loads": (chained(summed_load, "1x1024"), 100, 1000),
    "ordered-accesses": (chained(stored_and_loaded, "1x1024"), 50, 500),
    "reductions": (chained(lambda kernel, tile, _: kernel.centred(tile, 1024), "1x1024"), 50, 500),
    "transposes": (chained(symmetrized, "32x32"), 50, 500),
    "loops": (loops, 10, 100),
    "kernels": (lambda count: "".join(loops(1, f"kernel_{index}") for index in range(count)), 10, 100),
    "elementwise-tile": (one_tile(lambda k, tile, n: k.op(f"exp {tile} : tile<1x{n}xf32>")), 1 << 16, 1 << 20),
    "reduced-tile": (one_tile(Kernel.centred), 1 << 16, 1 << 20),
    "scanned-tile": (one_tile(scanned), 1 << 16, 1 << 20),
    "product-tile": (lambda size: loops(1, side=round(size**0.5)), 128 * 128, 512 * 512),
}


def write(name: str, size: int, folder: Path) -> Path:
    """As bytecode, which tileiras reads too."""
    path = folder / f"{name}-{size}.tilebc"
    command = ["tile-translate", "--mlir-to-cudatilebc", "-", "-o", str(path)]
    subprocess.run(command, input=CASES[name][0](size), text=True, check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(CASES)} (default: all)")
    parser.add_argument("--gpu-name", default="sm_90")
    parser.add_argument("--only", choices=["ptx", "cubin", "tileiras"], action="append", help="what to run")
    parser.add_argument("--limit", type=int, default=60, help="seconds after which a compile is stopped")
    parser.add_argument("--keep", type=Path, help="a folder for the generated bytecode")
    options = parser.parse_args()
    compilers = {"ptx": ["tilec", "--emit=ptx"], "cubin": ["tilec"], "tileiras": ["tileiras"]}
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.cases or CASES:
            sizes = CASES[name][1:]
            files = [write(name, size, options.keep or Path(scratch)) for size in sizes]
            for label in options.only or compilers:
                command = [*compilers[label], "--gpu-name", options.gpu_name, "-O3", "-o", f"{scratch}/out"]
                small, large = (measure([*command, file], limit=options.limit) for file in files)
                line = f"{name:17}{label:9}{sizes[0]:6}: {small or 'failed or stopped'}  {sizes[1]:7}: "
                line += str(large or "failed or stopped")
                if small and large:
                    time, memory = (more / less * sizes[0] / sizes[1] for less, more in zip(small, large))
                    line += f"  growth: time {time:.2f} memory {memory:.2f}"
                print(line, flush=True)


if __name__ == "__main__":
    main()
