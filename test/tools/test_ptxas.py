"""ptxas gets a limited time and memory, and no files."""

import pytest


def stand_in_ptxas(folder, script):
    (folder / "ptxas").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "ptxas").chmod(0o755)
    return {"TILEC_PTXAS": folder / "ptxas"}


def test_a_ptxas_that_never_ends_is_stopped(folder):
    endless = stand_in_ptxas(folder, "while :; do :; done")
    message = folder.refuse("tilec axpy.mlir -o k.cubin", TILEC_PTXAS_SECONDS="1", **endless)
    assert "over 1 s of CPU time for the kernel 'axpy'" in message and "raise TILEC_PTXAS_SECONDS" in message


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [("ulimit -St 1", "raise ulimit"), ("ulimit -t 1", "was killed"), ('trap "" XCPU', "was killed")],
)
def test_a_ptxas_that_never_ends_under_the_users_settings(folder, prefix, cause):
    endless = stand_in_ptxas(folder, "while :; do :; done")
    seconds = "1" if "trap" in prefix else "9"
    assert cause in folder.refuse(
        f"sh -c '{prefix}; tilec axpy.mlir -o k.cubin'", TILEC_PTXAS_SECONDS=seconds, **endless
    )


def test_a_ptxas_that_needs_too_much_memory_is_stopped(folder):
    sums = "".join(f"%v{n + 1} = mulf %v{n}, %v{n // 2} : tile<f32>\n" for n in range(8000))
    store = "store_ptr_tko weak %out, %v8000 : tile<ptr<f32>>, tile<f32> -> token"
    (folder / "k.mlir").write_text(f"entry @long(%v0: tile<f32>, %out: tile<ptr<f32>>) {{\n{sums}{store} }}")
    message = folder.refuse("tilec k.mlir -o k.cubin", TILEC_PTXAS_MIB="24")
    assert "over 24 MiB of memory for the kernel 'long'" in message and "raise TILEC_PTXAS_MIB" in message


@pytest.mark.parametrize(
    ("kernels", "prefix", "limits"),
    [(1, "", "20 3145728"), (3, "", "60 9437184"), (1, "ulimit -t 7; ", "7 3145728")],
)
def test_each_kernel_adds_to_the_limits_up_to_the_users_own(folder, kernels, prefix, limits):
    (folder / "k.mlir").write_text("".join(f"entry @k{n}() {{ return }}\n" for n in range(kernels)))
    script = 'while [ "$(ulimit -d)" = unlimited ]; do :; done; echo $(ulimit -t; ulimit -d) > limits; exec ptxas "$@"'
    folder.run(f"sh -c '{prefix}tilec k.mlir -o k.cubin'", **stand_in_ptxas(folder, script))
    assert (folder / "limits").read_text() == limits + "\n"


@pytest.mark.parametrize("text", ["0", "-1", "1.5", "ten", "99999999999"])
def test_a_limit_that_is_not_one(folder, text):
    message = folder.refuse("tilec axpy.mlir -o k.cubin", TILEC_PTXAS_SECONDS=text)
    assert "TILEC_PTXAS_SECONDS must be a whole number" in message


def test_a_cubin_that_ptxas_did_not_finish(folder):
    cut_short = stand_in_ptxas(folder, 'ptxas "$@" | head --bytes=-8')
    assert "not a whole cubin" in folder.refuse("tilec axpy.mlir -o k.cubin", **cut_short)


def test_a_compile_that_is_killed_leaves_no_file(folder):
    killer = stand_in_ptxas(folder, "kill -KILL $PPID")
    before = folder.files()
    assert folder.start("tilec axpy.mlir -o k.cubin", TMPDIR=folder.path, **killer).returncode == -9
    assert folder.files() == before and not any(path.is_dir() for path in folder.path.iterdir())
