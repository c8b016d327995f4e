#!/usr/bin/env python3
"""Times a call of an exported kernel that does nothing, beside a C function that does nothing."""

from __future__ import annotations

import importlib
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import tvm_ffi
from tvm_ffi import libinfo

VECTORS = ", ".join(f"%{x}: tile<ptr<f32>>, %{x}_length: tile<i32>, %{x}_stride: tile<i32>" for x in "abc")
KERNELS = f"entry @none() {{ return }} entry @three({VECTORS}) {{ return }}"
FLOOR = "int __tvm_ffi_nothing(void *self, void *args, int count, void *result) { return 0; }"
FROM_C = r"""
#include "empty.h"
#include <stdio.h>
#include <time.h>

#define TIME(label, call) {                                                        \
  double best = 1e9;                                                               \
  for (int round = 0; round < 20; round++) {                                       \
    struct timespec start, end;                                                    \
    clock_gettime(CLOCK_MONOTONIC, &start);                                        \
    for (int i = 0; i < 1000; i++) if (call) return 1;                             \
    clock_gettime(CLOCK_MONOTONIC, &end);                                          \
    double each = (end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3; \
    best = each < best ? each : best;                                              \
  }                                                                                \
  printf("%-56s %5.0f ns\n", label, best);                                         \
}

int main(void) {
  float data[4];
  int64_t length = 4;
  DLTensor x = {data, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length};
  TIME("C, no tensor", tilec_none(1, 1, 1, NULL))
  TIME("C, three tensors", tilec_three(1, 1, 1, &x, &x, &x, NULL))
  TIME("C, three tensors, 64 blocks", tilec_three(64, 1, 1, &x, &x, &x, NULL))
}
"""
FROM_PYTHON = {
    "no tensor": "{}(1, 1, 1)",
    "three tvm_ffi tensors": "{}(1, 1, 1, tensor, tensor, tensor)",
    "three NumPy arrays": "{}(1, 1, 1, array, array, array)",
    "three tvm_ffi tensors, grid as a tuple": "{}((1,), tensor, tensor, tensor)",
}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        includes = [f"-I{libinfo.find_include_path()}", f"-I{libinfo.find_dlpack_include_path()}"]
        for command, source in [
            (["tilec", "-", "--emit=shared", "-o", "empty.so"], KERNELS),
            (["cc", "-O2", "-shared", "-xc", "-", "-o", "floor.so"], FLOOR),
            (["cc", "-O2", "-I.", *includes, "-xc", "-", "-xnone", "./empty.so", "-o", "main"], FROM_C),
            (["./main"], ""),
        ]:
            subprocess.run(command, input=source, text=True, cwd=folder, check=True)

        sys.path.append(scratch)
        kernels, array = tvm_ffi.load_module(str(folder / "empty.so")), np.zeros(4, np.float32)
        names = {"none": kernels.none, "three": kernels.three, "array": array, "tensor": tvm_ffi.from_dlpack(array)}
        names["nothing"] = tvm_ffi.load_module(str(folder / "floor.so")).nothing
        names["stub"] = importlib.import_module("empty_ffi").three

        def nanoseconds(call: str) -> float:
            return min(timeit.repeat(call, globals=names, number=2000, repeat=50)) / 2000 * 1e9

        for label, call in FROM_PYTHON.items():
            ours, floor = (
                nanoseconds(call.format(name)) for name in ("three" if "three" in label else "none", "nothing")
            )
            print(f"{'Python, ' + label:56} {ours:5.0f} ns   (a C function that does nothing: {floor:.0f} ns)")
        print(f"{'Python stub, three tvm_ffi tensors':56} {nanoseconds('stub((1,), tensor, tensor, tensor)'):5.0f} ns")


if __name__ == "__main__":
    main()
