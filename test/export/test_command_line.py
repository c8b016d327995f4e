import pytest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--emit=shared", "-o FILE"),
        ("-o k.so", "add --emit=shared"),
        ("--emit=shared -o k.so --target=riscv64", "unknown target 'riscv64'"),
        ("--emit=shared -o k.so --cpu=z80", "unknown CPU 'z80'"),
        ("--emit=shared -o k.so --features=+warp", "unknown feature 'warp'"),
        ("--emit=llvm --gpu-name=sm_80 --target=aarch64", "--emit=llvm without --gpu-name"),
        ("--emit=shared -o k.h", "would overwrite k.h"),
        ("--emit=shared -o mine.so", "would overwrite mine.h"),
        ("--emit=shared -o own.so", "would overwrite own_ffi.py"),
        ("--emit=ptx --signature='axpy(a, x, y, n)'", "--signature needs --emit=object"),
        ("--emit=object -o k.o --signature=axpy", "expected ENTRY(NAME, NAME[RANK], ...)"),
        ("--emit=object -o k.o --signature='saxpy()'", "names 'saxpy', but the module's entries are axpy"),
        ("--emit=object -o k.o --signature='axpy(a, x, y)'", "ends before parameter 4 (i32)"),
        ("--emit=object -o k.o --signature='axpy(a, x, y, n, m)'", "no parameter is left for 'm'"),
        ("--emit=object -o k.o --signature='axpy(a, x, y[1])'", "y[1] needs a pointer and 2 integers"),
    ],
)
def test_a_wrong_command_line(folder, arguments, cause):
    for name in ("mine.h", "own_ffi.py"):
        (folder / name).write_text("the user's own")
    assert cause in folder.refuse(f"tilec axpy.mlir {arguments}")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cuda_tile.module @m {}", "no entry to export"),
        ("entry @_library_bin() { return }", "TVM FFI keeps that name"),
        ("entry @k(%x: tile<f8E8M0FNU>) { return }", "f8E8M0FNU can be passed only in a tensor"),
        ("cuda_tile.module @a { entry @k() { return } } cuda_tile.module @b { entry @k() { return } }", "named 'k'"),
    ],
)
def test_a_module_that_cannot_be_exported(folder, text, cause):
    assert cause in folder.refuse("tilec - --emit=shared -o k.so", stdin=text.encode())


@pytest.mark.parametrize("compiler", ["absent-cc", "cc --no-such-option"])
def test_a_broken_c_compiler(folder, compiler):
    assert f"cannot link with {compiler}: " in folder.refuse("tilec axpy.mlir --emit=shared -o k.so", CC=compiler)


def test_the_same_command_gives_the_same_files(folder):
    folder.run("tilec axpy.mlir --emit=shared -o k.so")
    before = folder.files()
    folder.run("tilec axpy.mlir --emit=shared -o k.so")
    assert folder.files() == before
    assert {"k.so", "k.h", "k_ffi.py"} <= {path.name for path in before}


def test_text_saved_on_windows_keeps_its_names(folder):
    (folder / "k.mlir").write_text(
        "cuda_tile.module @m { entry @k(%first: tile<i32>,\n%second: tile<f32>) { return } }",
        "utf-8-sig",
        newline="\r\n",
    )
    folder.run("tilec k.mlir --emit=object -o k.o")
    assert "first: int, second: float" in (folder / "k_ffi.py").read_text()


def test_standard_output_gets_the_object_alone(folder):
    before = folder.files()
    assert folder.start("tilec axpy.mlir --emit=object -o -").stdout.startswith(b"\x7fELF")
    assert folder.files() == before
