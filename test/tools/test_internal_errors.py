"""A failure that is not the user's doing names its stage, saves a reproducer and exits 1."""

import os
import re
import shlex
import signal
import subprocess

import pytest

TOOLS = [
    "tile-opt {} -o out",
    "tile-translate --mlir-to-cudatilebc {} -o out",
    "tilec {} -o out",
    "tile-run {} --device=sim --grid=1",
]
DEEP = "module {" * 1000 + "}" * 1000
# LLVM cannot return from an instruction that the GPU lacks.
TOO_NEW = """gpu.module @m {
  llvm.func @k() attributes {nvvm.kernel} {
    llvm.call_intrinsic "llvm.nvvm.wgmma.fence.sync.aligned"() : () -> ()
    llvm.return
  }
}"""


@pytest.fixture
def temporary(tmp_path_factory):
    return tmp_path_factory.mktemp("temporary")


def report(status, message):
    """The stage, the cause and the reproducer's script."""
    parts = re.fullmatch(r"error: internal error in stage '(.*?)': (.*)\nnote: .* sh (.*)\n", message.decode())
    assert status == 1 and parts, message
    return parts.groups()


def fail(folder, temporary, command, stdin=b"", before="", **environment):
    """Also checks that no file changes, and that the reproducer fails alike once the user's files are gone."""
    files, environment = folder.files(), environment | {"TMPDIR": temporary}
    done = folder.start(shlex.join(["bash", "-c", before + command]), stdin, **environment)
    stage, cause, script = report(done.returncode, done.stderr)
    assert folder.files() == files
    for path in files:
        path.unlink()
    again = folder.start(shlex.join(["bash", "-c", f"{before} sh {script}"]), **environment)
    assert report(again.returncode, again.stderr)[:2] == (stage, cause)
    assert not folder.files()
    return stage, cause


@pytest.mark.parametrize("source", ["'größe = 1.mlir'", "-", "<(cat)"])
@pytest.mark.parametrize("tool", TOOLS)
def test_a_stack_overflow_in_the_parser(folder, temporary, tool, source):
    (folder / "größe = 1.mlir").write_text(DEEP)
    stage, cause = fail(folder, temporary, tool.format(source), DEEP.encode(), before="ulimit -s 256; ")
    assert (stage, cause) == ("read", "a segmentation fault or stack overflow")


@pytest.mark.parametrize("crash", [signal.SIGABRT, signal.SIGBUS, signal.SIGILL])
@pytest.mark.parametrize("tool", TOOLS)
def test_other_crashes(folder, temporary, tool, crash):
    os.mkfifo(folder / "pipe")
    options = {"cwd": folder.path, "env": os.environ | {"TMPDIR": temporary}, "stderr": subprocess.PIPE}
    # Opening the pipe waits until the tool has started to read it.
    with subprocess.Popen(tool.format("pipe").split(), **options) as process, open(folder / "pipe", "w"):
        process.send_signal(crash)
        message = process.stderr.read()
    assert report(process.returncode, message)[0] == "start"


def test_a_fatal_error_in_llvm(folder, temporary):
    (folder / "k.mlir").write_text(TOO_NEW)
    stage, cause = fail(folder, temporary, f"tilec {folder / 'k.mlir'} --output-file={folder / 'k.cubin'}")
    assert stage == "llvm-back-end" and "Cannot select" in cause


@pytest.mark.parametrize(
    ("script", "reason"), [("echo 'error : planted' >&2; exit 255", "planted"), ("kill -SEGV $$", "SIGSEGV")]
)
@pytest.mark.parametrize(
    "command", ["tilec axpy.mlir -o k.cubin", "tile-run axpy.mlir --device=cuda --grid=3 -- 2 x.npy y.npy:z.npy 3000"]
)
def test_ptxas_fails_on_our_ptx(folder, temporary, stand_in, command, script, reason):
    (temporary / "ptxas").write_text(f"#!/bin/sh\n{script}\n")
    (temporary / "ptxas").chmod(0o755)
    stage, cause = fail(folder, temporary, command, TILEC_PTXAS=temporary / "ptxas", **stand_in)
    assert stage == "ptxas" and reason in cause


def test_nowhere_to_save_a_reproducer(folder):
    done = folder.start("tilec - --emit=ptx", TOO_NEW.encode(), TMPDIR="absent")
    assert done.returncode == 1 and b"Cannot select" in done.stderr and b"cannot save a reproducer" in done.stderr


def test_a_stray_access_on_the_cpu_is_the_kernels_own_fault(folder):
    message = folder.refuse("tile-run axpy.mlir --device=cpu --grid=64 -- 2 x.npy y.npy:z.npy 60000")
    assert "the kernel crashed with a segmentation fault" in message and "--device=sim" in message


def test_a_pass_of_mlirs_own_is_a_stage(folder, temporary):
    """The pass waits until its output is read."""
    os.mkfifo(folder / "pipe")
    (folder / "k.mlir").write_text("module {}\n" * 20_000)
    command = ["tile-opt", "k.mlir", "--snapshot-op-locations=filename=pipe", "-o", "out"]
    options = {"cwd": folder.path, "env": os.environ | {"TMPDIR": temporary}, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **options) as process, open(folder / "pipe"):
        process.send_signal(signal.SIGSEGV)
        message = process.stderr.read()
    assert report(process.returncode, message)[0] == "snapshot-op-locations"


@pytest.mark.parametrize("tool", ["tile-opt", "tile-translate --cudatilebc-to-mlir", "tilec --emit=ptx"])
def test_a_full_disk_is_no_internal_error(folder, tool):
    assert "No space left" in folder.refuse(shlex.join(["bash", "-c", f"{tool} axpy.mlir > /dev/full"]))
