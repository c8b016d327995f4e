"""What the tools write is whole, and destroys nothing else."""

import pytest

WRITERS = ["tilec axpy.mlir --emit=ptx", "tile-opt axpy.mlir"]


@pytest.mark.parametrize("tool", WRITERS)
def test_a_log_behind_standard_output_keeps_its_lines(folder, tool):
    (folder / "log").write_text("earlier\n")
    folder.run(f"sh -c '{tool} -o /dev/stdout >> log'")
    assert (folder / "log").read_text() == "earlier\n" + folder.run(tool)


@pytest.mark.parametrize("tool", WRITERS)
def test_permissions_outlast_the_umask(folder, tool):
    (folder / "out").touch()
    (folder / "out").chmod(0o664)
    folder.run(f"sh -c 'umask 077; {tool} -o out'")
    assert (folder / "out").stat().st_mode & 0o777 == 0o664


def test_a_link_to_no_file_is_written_through(folder):
    (folder / "link").symlink_to("out")
    folder.run("tilec axpy.mlir --emit=ptx -o link")
    assert (folder / "link").is_symlink() and ".entry" in (folder / "out").read_text()


def test_a_folder_that_does_not_exist(folder):
    assert "cannot write new/" in folder.refuse("tilec axpy.mlir -o new/")


def test_a_cubin_that_ptxas_could_not_finish(folder):
    (folder / "ptxas").write_text('#!/bin/sh\nptxas "$@" && truncate --size=-8 kernel.cubin\n')
    (folder / "ptxas").chmod(0o755)
    assert "unfinished" in folder.refuse("tilec axpy.mlir -o out.cubin", TILEC_PTXAS=folder / "ptxas")


def test_two_libraries_do_not_share_a_stub(folder):
    folder.run("tilec axpy.mlir --emit=object -o a-b.o")
    folder.run("tilec axpy.mlir --emit=object -o a-b.o")
    assert "would overwrite a_b_ffi.py" in folder.refuse("tilec axpy.mlir --emit=object -o a_b.o")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("entry @k() { %a = negi %b#2147483647 : tile<i32> }", "line 1 names a result"),
        ("entry @inlined_at() { return }", "no keyword of PTX"),
        ("global @g <f32: 1.5> : tile<16777216xf32>", "must start as zeros"),
    ],
)
def test_what_would_stop_llvm_or_ptxas_is_refused(folder, text, cause):
    (folder / "k.mlir").write_text(text)
    assert cause in folder.refuse("tilec k.mlir -o k.cubin")
