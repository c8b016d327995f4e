"""Installs what cargo has built, and uses it from another CMake project."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
BUILT = Path(shutil.which("tile-opt")).parent
LIBRARY = BUILT / "libtilec_c.so"
LLVM = Path(shutil.which("mlir-opt")).resolve().parents[1]
VALGRIND = ["valgrind", "--quiet", "--leak-check=full", "--error-exitcode=1"]


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def with_plugin(file, pipeline, status=0):
    plugins = [f"--load-{kind}-plugin={LIBRARY}" for kind in ("dialect", "pass")]
    return run("mlir-opt", *plugins, f"--pass-pipeline=builtin.module({pipeline})", file, status=status)


def test_another_project_builds_against_the_installed_package(tmp_path):
    ours, prefix, theirs = tmp_path / "ours", tmp_path / "the prefix", tmp_path / "theirs"
    run("cmake", "-GNinja", "-S", ROOT, "-B", ours, f"-DCARGO_TARGET_DIR={BUILT.parent}", f"-DMLIR_PREFIX={LLVM}")
    run("cmake", "--install", ours, "--prefix", prefix)
    run("cmake", "-GNinja", "-S", HERE, "-B", theirs, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", theirs)

    run(theirs / "c-api")
    printed = run(*VALGRIND, theirs / "examples/build-and-lower")
    assert "Blocks of 32 threads" in printed and ".entry put(" in printed and "llvm.func @put(" in printed

    host = (theirs / "examples/launch.ll").read_text()
    threads = re.search(r"\.reqntid (\d+)", host)[1]
    assert re.search(
        rf"call void @mgpuLaunchKernel\(ptr \S+, i64 \S+, i64 1, i64 1, i64 {threads}, i64 1, i64 1,", host
    )
    shutil.rmtree(prefix)


def test_the_library_holds_no_copy_of_mlir_or_llvm():
    defined, needed = (run("nm", "--demangle", only, LIBRARY) for only in ("--defined-only", "--undefined-only"))
    for symbol in ("mlir::Operation::erase(", "LLVMContextCreate", "LLVMInitializeNVPTXTarget"):
        assert symbol in needed and symbol not in defined
    # Each file of LLVM that registers an option has such an initializer.
    assert not re.findall(r"_GLOBAL__sub_I_(?:NVPTX|X86|CommandLine|MLIRContext|PassRegistry)\w*", defined)


@pytest.mark.parametrize("pipeline", ["canonicalize,cse", "lower-to-nvvm{gpu-name=sm_90}", "lower-to-cpu"])
def test_the_plugin_gives_what_tile_opt_gives(pipeline):
    file = ROOT / "examples/axpy.mlir"
    assert with_plugin(file, pipeline) == run("tile-opt", f"--pass-pipeline=builtin.module({pipeline})", file)


@pytest.mark.parametrize("lowering", ["lower-to-nvvm", "lower-to-cpu"])
def test_a_lowering_cannot_replace_the_op_that_it_runs_on(lowering):
    message = with_plugin(ROOT / "examples/axpy.mlir", f"cuda_tile.module({lowering})", status=1)
    assert "axpy.mlir:3:1: error: run this pass on the builtin.module" in message


def test_a_launch_is_refused_for_a_cpu():
    message = with_plugin(ROOT / "examples/embedding/launch.mlir", "lower-to-cpu", status=1)
    assert "launch.mlir:22:3: error: a launch can be lowered only for a GPU" in message
