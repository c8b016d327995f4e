import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from case import export_bytecode, select_cases

SINE = """
cuda_tile.module @m {
  entry @sine(%p: tile<ptr<f32>>) {
    %x, %read = load_ptr_tko weak %p : tile<ptr<f32>> -> tile<f32>, token
    %y = sin %x : tile<f32>
    %written = store_ptr_tko weak %p, %y token=%read : tile<ptr<f32>>, tile<f32> -> token
    return
  }
}
"""
NO_TOOLKIT = {"PATH": "", "CUDA_HOME": "", "CUDA_PATH": "", "VIRTUAL_ENV": "", "CONDA_PREFIX": ""}


@pytest.fixture
def bytecode(folder):
    [case] = select_cases(["axpy_aligned"])
    export_bytecode(case, case.build(np.random.default_rng(0)), folder / "k.tilebc", "13.5")
    return (folder / "k.tilebc").read_bytes()


@pytest.fixture
def installed_elsewhere(tmp_path_factory):
    """tilec, away from the checkout whose virtual environment it would find."""
    return shutil.copy(shutil.which("tilec"), tmp_path_factory.mktemp("bin"))


@pytest.mark.parametrize("gpu", [f"sm_{n}" for n in (75, 80, 86, 87, 88, 89, 90, 100, 103, 107, 110, 120, 121)])
def test_takes_the_command_line_of_tileiras(folder, bytecode, gpu):
    folder.run(f"tilec k.tilebc -o k.cubin --gpu-name {gpu} -O3 --lineinfo")
    listing = folder.run("nvdisasm --print-line-info k.cubin")
    assert re.search(rf"\.target\s+{gpu}[af]?$", listing, re.MULTILINE)
    assert ".text.axpy_aligned" in listing
    assert 'elementwise.py", line' in listing


def test_line_information_changes_no_instruction(folder):
    def instructions(ptx):
        return [line for line in ptx.splitlines() if line.endswith(";")]

    plain, annotated = (folder.run(f"tilec axpy.mlir --emit=ptx {flag}") for flag in ("", "--lineinfo"))
    assert instructions(plain) == instructions(annotated)
    assert ".loc\t" not in plain
    line = (folder / "axpy.mlir").read_text().partition("mulf")[0].count("\n") + 1
    assert re.search(rf"\.loc\s+1 {line} ", annotated)


def test_a_file_name_that_ptx_cannot_spell_is_escaped(folder):
    shutil.copy(folder / "axpy.mlir", folder / 'ö "1".mlir')
    folder.run("""tilec 'ö "1".mlir' -o k.cubin --lineinfo""")
    assert r'"\303\266 \0421\042.mlir"' in folder.run("""tilec 'ö "1".mlir' --emit=ptx --lineinfo""")


@pytest.mark.parametrize("name", ["my.kernel", "größe", "1st", "_"])
def test_a_kernel_name_that_ptx_cannot_spell(folder, name):
    (folder / "k.mlir").write_text(SINE.replace("@sine", f'@"{name}"'), "utf-8")
    assert "k.mlir:3:3: PTX cannot name a kernel" in folder.refuse("tilec k.mlir --emit=ptx")


def test_a_product_and_a_sum_stay_apart(folder):
    folder.run("tilec axpy.mlir -o k.cubin")
    listing = folder.run("nvdisasm k.cubin")
    assert "FMUL" in listing and "FADD" in listing and "FFMA" not in listing


def test_ptx_has_the_first_version_with_the_instructions_in_use(folder):
    """Parameters of more than 4 KiB came with 8.1."""
    assert "\n.version 8.1\n.target sm_80\n" in folder.run("tilec axpy.mlir --emit=ptx --gpu-name=sm_80")


def test_llvm_output_is_what_llc_takes(folder):
    folder.run("tilec axpy.mlir --emit=llvm --lineinfo -o k.ll")
    assert ".entry axpy(" in folder.run("llc-22 k.ll -mcpu=sm_80 -nvptx-short-ptr -o -")


def test_the_same_cubin_comes_from_a_file_a_pipe_and_ptx(folder):
    folder.run("tilec axpy.mlir -o file.cubin")
    folder.run("tilec - -o pipe.cubin", stdin=(folder / "axpy.mlir").read_bytes())
    folder.run("tilec axpy.mlir --emit=ptx -o k.ptx")
    folder.run("tilec k.ptx -o ptx.cubin")
    assert len({(folder / f"{name}.cubin").read_bytes() for name in ("file", "pipe", "ptx")}) == 1


def test_text_saved_on_windows_compiles_alike(folder):
    (folder / "windows.mlir").write_text((folder / "axpy.mlir").read_text(), "utf-8-sig", newline="\r\n")
    assert folder.run("tilec windows.mlir --emit=ptx") == folder.run("tilec axpy.mlir --emit=ptx")


def test_an_empty_module_compiles(folder):
    """cuTile Python probes its compiler with one."""
    folder.run("tilec - -o k.cubin --gpu-name sm_120", stdin=b"cuda_tile.module @m {}")
    assert (folder / "k.cubin").read_bytes().startswith(b"\x7fELF")


def test_libdevice_is_inlined_and_the_rest_of_it_dropped(folder):
    ptx = folder.run("tilec - --emit=ptx", stdin=SINE.encode())
    assert "fma.rn.f32" in ptx and ".func" not in ptx and ".ftz" not in ptx


def test_writes_through_a_link_and_keeps_permissions(folder):
    (folder / "real.ptx").touch(0o600)
    (folder / "link.ptx").symlink_to("real.ptx")
    folder.run("tilec axpy.mlir --emit=ptx -o link.ptx")
    assert ".entry axpy" in (folder / "real.ptx").read_text()
    assert (folder / "link.ptx").is_symlink() and (folder / "real.ptx").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.tilebc -o old.cubin", "cannot read absent.tilebc: No such file"),
        (". -o old.cubin", "cannot read .: Is a directory"),
        ("x.npy -o old.cubin", "x.npy"),
        ("/dev/null -o old.cubin", "no cuda_tile.module"),
        ("axpy.mlir -o old.cubin --gpu-name sm_70", "unknown GPU 'sm_70'; choose one of sm_75, sm_80,"),
        ("axpy.mlir -o old.cubin --emit=sass", "possible values: cubin, ptx, llvm"),
        ("axpy.mlir -o old.cubin -O4", "invalid value '4'"),
        ("axpy.mlir -o old.cubin --fast", "unexpected argument '--fast'"),
        ("axpy.mlir -o old.cubin --preview=simt -l a.ltoir -l b.ltoir", "--preview=simt asks for a preview feature"),
        ("axpy.mlir -o old.cubin -l a.ltoir", "-l links SIMT code"),
        ("axpy.mlir -o old.cubin --sanitize=memcheck", "no --sanitize"),
        ("axpy.mlir -o old.cubin --apply-controls=a.acf", "no --apply-controls"),
        ("axpy.mlir -o old.cubin --cpu=x86-64", "--cpu and --features need --emit=object"),
        ("axpy.mlir", "-o FILE"),
        ("axpy.mlir -o axpy.mlir", "would overwrite the input"),
        ("axpy.mlir -o absent/k.cubin", "cannot write absent/k.cubin"),
        ("axpy.mlir -o /dev/full", "No space left"),
    ],
)
def test_a_wrong_command_line(folder, arguments, cause):
    (folder / "old.cubin").write_text("an earlier result")
    assert cause in folder.refuse(f"tilec {arguments}")


def test_truncated_bytecode(folder, bytecode):
    for length in [*range(1, len(bytecode), 37), len(bytecode) - 1]:
        (folder / "cut.tilebc").write_bytes(bytecode[:length])
        assert "cut.tilebc" in folder.refuse("tilec cut.tilebc -o k.cubin")


def test_truncated_text(folder):
    text = (folder / "axpy.mlir").read_text()
    (folder / "cut.mlir").write_text(text[: text.index("%x_tile :")])
    assert "cut.mlir:18:" in folder.refuse("tilec cut.mlir -o k.cubin")


def test_ptx_that_ptxas_refuses(folder):
    (folder / "k.ptx").write_text(".version 7.0\n.target sm_80\n.entry k() {\nfly;\n}\n")
    assert "line 4" in folder.refuse("tilec k.ptx -o k.cubin")


def test_a_missing_toolkit_is_explained(folder, installed_elsewhere):
    (folder / "sine.mlir").write_text(SINE)
    for arguments, lacking in [("axpy.mlir -o k.cubin", "ptxas"), ("sine.mlir --emit=ptx", "libdevice")]:
        message = folder.refuse(f"{installed_elsewhere} {arguments}", **NO_TOOLKIT)
        assert f"cannot find {lacking}" in message and "pip install nvidia-cuda-nvcc" in message
    assert ".entry axpy" in folder.run(f"{installed_elsewhere} axpy.mlir --emit=ptx", **NO_TOOLKIT)


@pytest.mark.parametrize("variable", ["PATH", "CUDA_HOME", "VIRTUAL_ENV", "TILEC_PTXAS"])
def test_one_variable_leads_to_the_whole_toolkit(folder, installed_elsewhere, variable):
    ptxas = Path(os.path.realpath(shutil.which("ptxas")))
    wheels = folder / "venv/lib/python3.12/site-packages/nvidia"
    wheels.mkdir(parents=True)
    (wheels / "cu13").symlink_to(ptxas.parents[1])
    places = {"PATH": ptxas.parent, "CUDA_HOME": ptxas.parents[1], "VIRTUAL_ENV": "venv", "TILEC_PTXAS": ptxas}
    folder.run(f"{installed_elsewhere} - -o k.cubin", stdin=SINE.encode(), **NO_TOOLKIT | {variable: places[variable]})
    assert ".text.sine" in folder.run("nvdisasm k.cubin")


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("TILEC_PTXAS", "absent", "TILEC_PTXAS names absent, which is not a file"),
        ("TILEC_PTXAS", "x.npy", "cannot run"),
        ("TILEC_LIBDEVICE", "x.npy", "x.npy is not a usable libdevice"),
    ],
)
def test_a_broken_toolkit(folder, variable, value, cause):
    assert cause in folder.refuse("tilec - -o k.cubin", stdin=SINE.encode(), **{variable: value})


def test_device_debug_records_lines_and_does_not_optimize(folder, bytecode):
    for name, flags in [
        ("cutile", "-O0 --device-debug"),
        ("short", "-g"),
        ("lines", "-O0 --lineinfo"),
        ("fast", "-g -O3"),
    ]:
        folder.run(f"tilec k.tilebc -o {name}.cubin --gpu-name sm_90 {flags}")
    assert 'elementwise.py", line' in folder.run("nvdisasm --print-line-info cutile.cubin")
    cubins = [(folder / f"{name}.cubin").read_bytes() for name in ("cutile", "short", "lines", "fast")]
    assert cubins[0] == cubins[1] == cubins[2] != cubins[3]


def test_the_version_tells_builds_apart(folder):
    """cuTile Python's cache of cubins is keyed by it."""
    assert re.fullmatch(r"tilec [\d.]+ \(source [0-9a-f]{16}\)\n", folder.run("tilec --version"))


def test_lists_the_versions_of_bytecode(folder):
    assert folder.run("tilec --list-versions") == "13.1\n13.2\n13.3\n13.4\n13.5\n"


def test_the_host_does_not_change_a_cubin(folder):
    folder.run("tilec axpy.mlir -o plain.cubin")
    folder.run("tilec axpy.mlir -o hosted.cubin --host-arch=aarch64 --host-os=linux")
    assert (folder / "plain.cubin").read_bytes() == (folder / "hosted.cubin").read_bytes()


@pytest.mark.parametrize("op", ["xori", "addi", "ori"])
def test_a_change_of_a_floats_sign_bit_stays_an_integer_op(folder, op):
    """`neg` may give any NaN for a NaN."""
    (folder / "k.mlir").write_text(
        """entry @k(%x: tile<f32>, %out: tile<ptr<f32>>) {
      %sign = constant <i32: -2147483648> : tile<i32>
      %twice = addf %x, %x : tile<f32>
      %bits = bitcast %twice : tile<f32> -> tile<i32>
      %flipped = xori %bits, %sign : tile<i32>
      %y = bitcast %flipped : tile<i32> -> tile<f32>
      %square = mulf %y, %twice : tile<f32>
      store_ptr_tko weak %out, %square : tile<ptr<f32>>, tile<f32> -> token
    }""".replace("xori", op)
    )
    ptx = folder.run("tilec k.mlir --emit=ptx")
    assert "or.b32" in ptx and "neg" not in ptx
