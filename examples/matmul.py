#!/usr/bin/env python3
"""Exports a cuTile Python matmul as Tile IR, compiles it with tilec, runs it, and checks it against NumPy."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import cuda.tile as ct
import numpy as np
from cuda.tile import compilation

FOLDER = Path("build/demo")
M, N, K = 256, 384, 512
TILE_M, TILE_N, TILE_K = 128, 128, 64


@ct.kernel
def matmul(a: ct.Array, b: ct.Array, c: ct.Array) -> None:
    row, column = ct.bid(0), ct.bid(1)
    total = ct.zeros((TILE_M, TILE_N), ct.float32)
    for step in range(ct.cdiv(a.shape[1], TILE_K)):
        left = ct.load(a, (row, step), (TILE_M, TILE_K), padding_mode=ct.PaddingMode.ZERO)
        right = ct.load(b, (step, column), (TILE_K, TILE_N), padding_mode=ct.PaddingMode.ZERO)
        total = ct.mma(left, right, total)
    ct.store(c, (row, column), total.astype(ct.float16))


def export_bytecode(path: Path) -> None:
    """What the compiler may assume of each matrix lets it move 16 bytes at a time."""
    matrix = compilation.ArrayConstraint(
        ct.float16,
        ndim=2,
        index_dtype=ct.int32,
        stride_lower_bound_incl=0,
        alias_groups=(),
        may_alias_internally=False,
        stride_constant=(None, 1),
        stride_divisible_by=(8, 1),
        shape_divisible_by=16,
        base_addr_divisible_by=16,
    )
    signature = compilation.KernelSignature([matrix] * 3, compilation.CallingConvention.cutile_python_v2(), "matmul")
    compilation.export_kernel(
        matmul, [signature], path, gpu_code="sm_80", output_format="tileir_bytecode", bytecode_version="13.5"
    )


def run(command: str) -> None:
    print("$", command, flush=True)
    if subprocess.run(command.split(), cwd=FOLDER, check=False).returncode != 0:
        sys.exit(1)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    print(f"In {FOLDER}:")
    export_bytecode(FOLDER / "matmul.tilebc")
    run("tilec matmul.tilebc -o matmul.cubin --gpu-name sm_80")
    run("tilec matmul.tilebc -o matmul.ptx --gpu-name sm_80 --emit=ptx")
    counts = Counter(re.findall(r"\b(mma\.sync|ldmatrix|cp\.async)\.", (FOLDER / "matmul.ptx").read_text()))
    print("The PTX has", ", ".join(f"{count} {name}" for name, count in counts.most_common()))

    random = np.random.default_rng(0)
    a, b = (random.standard_normal(shape).astype(np.float16) for shape in [(M, K), (K, N)])
    for name, array in {"a": a, "b": b, "c": np.full((M, N), np.nan, np.float16)}.items():
        np.save(FOLDER / name, array)
    run(f"tile-run matmul.tilebc --grid={M // TILE_M},{N // TILE_N} -- @a.npy @b.npy @c.npy:product.npy")

    # The result is rounded once to f16, after a sum in f32.
    np.testing.assert_allclose(np.load(FOLDER / "product.npy"), a.astype(float) @ b.astype(float), 2**-10, 1e-3)
    print(f"The {M}x{N}x{K} product matches NumPy's.")


if __name__ == "__main__":
    main()
