"""The GPU variant, under the stand-in driver."""

import sys
from pathlib import Path

import numpy as np
import pytest

PROGRAM = Path(__file__).with_name("call_on_gpu.py")


@pytest.fixture
def call(folder, stand_in):
    def run(scenario, output="--emit=shared -o axpy.so", **environment):
        # The stand-in runs the PTX that a cubin with line information holds.
        folder.run(f"tilec axpy.mlir {output} --gpu-name=sm_90 --lineinfo")
        return folder.run(f"{sys.executable} {PROGRAM} '{scenario}'", PYTHONPATH=".", **stand_in, **environment)

    return run


@pytest.mark.parametrize("scenario", ["plain", "no context", "threads"])
def test_a_shared_library(folder, call, scenario):
    assert call(scenario) == ""
    np.testing.assert_allclose(folder.load("result.npy"), 2 * folder.x + folder.y, atol=2e-6)


def test_an_object_in_the_orc_jit(folder, call):
    assert call("plain", "--emit=object -o axpy.o") == ""
    np.testing.assert_array_equal(folder.load("result.npy"), 2 * folder.x + folder.y)


def test_the_callers_stream_reaches_the_driver(call):
    """The stand-in knows only the default stream."""
    assert "could not launch code for sm_90: CUDA_ERROR_INVALID_HANDLE" in call("stream")


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("host array", "ValueError: axpy: argument 2 (x): must be on a CUDA device"),
        ("two devices", "ValueError: axpy: argument 3 (y): is on device cuda:1, but the first tensor is on cuda:0"),
        ("absent device", "could not launch code for sm_90: CUDA_ERROR_INVALID_DEVICE"),
    ],
)
def test_a_wrong_device(call, scenario, message):
    assert message in call(scenario)


def test_a_cubin_for_another_gpu(call):
    assert "code for sm_90: CUDA_ERROR_NO_BINARY_FOR_GPU" in call("plain", STAND_IN_CAPABILITY=80)


def test_c_needs_only_the_driver(folder, cc, stand_in):
    (folder / "k.mlir").write_text(r"""
        entry @hello(%n: tile<i32>) {
          %printed = print_tko "%d\n", %n : tile<i32> -> token
          return
        }
    """)
    (folder / "main.c").write_text("""
        #include "k.h"
        #include <stdio.h>
        int main(void) {
          char error[TILEC_ERROR_BYTES];
          if (tilec_hello(2, 1, 1, 7, NULL, error))
            puts(error);
        }
    """)
    folder.run("tilec k.mlir --emit=object --gpu-name=sm_90 --lineinfo -o k.o")
    folder.run(f"{cc} main.c k.o -o main")
    assert folder.run("./main", **stand_in) == "7\n7\n"
    assert "could not start: CUDA_ERROR_NO_DEVICE" in folder.run("./main", STAND_IN_CAPABILITY=0, **stand_in)
