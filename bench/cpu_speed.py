#!/usr/bin/env python3
"""Times cuTile kernels as exported CPU code, beside NumPy (with OpenBLAS) and Halide's autoschedulers."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cuda.tile as ct
import numpy as np
import tvm_ffi
from cuda.tile import compilation

import cpu_halide
import cpu_kernels
from cpu_kernels import Workload

SIZES: dict[str, list[tuple[int, ...]]] = {
    "matmul": [(300, 300, 300), (1024, 1024, 1024), (1500, 700, 1900), (2048, 2048, 2048)],
    "softmax": [(256, 1000), (4096, 1024), (3000, 300), (1000, 5000), (64, 50257)],
    "layer_norm": [(256, 1000), (4096, 1024), (3000, 300), (1000, 5000)],
    "blur": [(480, 640), (1080, 1920), (2048, 2048), (3000, 4000)],
}
THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "HL_NUM_THREADS"
ROUNDS = 5
ROUND_SECONDS = 0.1
# The threads of the one before may still be spinning.
PAUSE_SECONDS = 0.15

Call = Callable[[], object]


def exported(work: Workload, folder: Path) -> Call:
    """Compiles the kernel with no assumption but that each row is contiguous."""

    def constraint(array: np.ndarray) -> object:
        return compilation.ArrayConstraint(
            ct.float32,
            array.ndim,
            index_dtype=ct.int32,
            stride_lower_bound_incl=0,
            alias_groups=(),
            may_alias_internally=False,
            stride_constant=[None] * (array.ndim - 1) + [1],
        )

    convention = compilation.CallingConvention.cutile_python_v2()
    signature = compilation.KernelSignature([*map(constraint, work.arrays), *work.constants], convention, "kernel")
    bytecode, library = folder / "kernel.tilebc", folder / "kernel.so"
    compilation.export_kernel(
        work.kernel, [signature], bytecode, gpu_code="sm_80", output_format="tileir_bytecode", bytecode_version="13.5"
    )
    subprocess.run(["tilec", bytecode, "--emit=shared", "-o", library], check=True)
    return partial(tvm_ffi.load_module(str(library)).kernel, work.grid, *map(tvm_ffi.from_dlpack, work.arrays))


def fastest(call: Call) -> float:
    least, end = math.inf, time.perf_counter() + ROUND_SECONDS
    while (start := time.perf_counter()) < end or least == math.inf:
        call()
        least = min(least, time.perf_counter() - start)
    return least


def compare(name: str, size: tuple[int, ...], threads: int, folder: Path) -> str:
    work: Workload = getattr(cpu_kernels, name)(*size)
    calls: dict[str, Call] = {
        "numpy": partial(work.numpy, *work.arrays),
        "tilec": exported(work, Path(tempfile.mkdtemp(dir=folder))),
    }
    calls |= cpu_halide.scheduled(name, work.arrays, threads)
    calls["numpy"]()
    expected, times = work.arrays[-1].copy(), {}
    for contender, call in calls.items():
        work.arrays[-1].fill(np.nan)
        times[contender] = fastest(call)
        np.testing.assert_allclose(work.arrays[-1], expected, atol=1e-5 * abs(expected).max(), err_msg=contender)
    # One that is far behind will not catch up.
    least = min(times[each] for each in cpu_halide.AUTOSCHEDULERS)
    hopeless = [each for each in cpu_halide.AUTOSCHEDULERS if times[each] > 2 * least]
    for contender in [each for each in calls if each not in hopeless] * ROUNDS:
        time.sleep(PAUSE_SECONDS if threads > 1 else 0)
        times[contender] = min(times[contender], fastest(calls[contender]))
    ours, best = times["tilec"], min(cpu_halide.AUTOSCHEDULERS, key=times.__getitem__)
    cells = f"{name} {'x'.join(map(str, size))}", threads, f"{ours * 1e3:.3g}", f"{times['numpy'] / ours:.2f}"
    return f"| {' | '.join(map(str, cells))} | {times[best] / ours:.2f} ({best}) |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", nargs="*", help=f"of {', '.join(SIZES)}, with or without a size, as in blur=600x800")
    parser.add_argument("--threads", type=int, help="default: one, and then all")
    options = parser.parse_args()
    if options.threads is None or any(os.environ.get(name) != str(options.threads) for name in THREAD_VARIABLES):
        print(
            "| Work | Threads | tilec, ms | NumPy / tilec | Halide's best / tilec |\n|---|---|---|---|---|", flush=True
        )
        # Each library reads its variable when it is loaded.
        for threads in [options.threads] if options.threads else [1, len(os.sched_getaffinity(0))]:
            variables = os.environ | dict.fromkeys(THREAD_VARIABLES, str(threads))
            subprocess.run([sys.executable, __file__, *options.work, f"--threads={threads}"], env=variables, check=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        for name, _, given in (work.partition("=") for work in options.work or SIZES):
            for size in [tuple(map(int, given.split("x")))] if given else SIZES[name]:
                print(compare(name, size, options.threads, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
