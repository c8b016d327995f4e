import pytest

TO_BYTECODE, TO_TEXT = "tile-translate --mlir-to-cudatilebc", "tile-translate --cudatilebc-to-mlir"
VERSIONS = ["13.1", "13.2", "13.3", "13.4", "13.5"]


def write_kernel(folder, body):
    (folder / "k.mlir").write_text(
        f"cuda_tile.module @kernels {{ entry @k(%x: tile<i32>, %y: tile<f32>) {{\n{body}\n}} }}"
    )


def test_versions(folder):
    assert folder.run("tile-translate --list-versions").split() == VERSIONS
    assert "the versions are 13.1 to 13.5" in folder.refuse(f"{TO_BYTECODE} axpy.mlir --bytecode-version=13.6")


@pytest.mark.parametrize("version", VERSIONS)
def test_bytecode_of_each_version_runs(version, folder):
    folder.run(f"{TO_BYTECODE} axpy.mlir --bytecode-version={version} -o axpy.tilebc")
    assert (folder / "axpy.tilebc").read_bytes()[8:10] == bytes(map(int, version.split(".")))
    assert folder.run("tilec axpy.tilebc --emit=ptx") == folder.run("tilec axpy.mlir --emit=ptx")


@pytest.mark.parametrize(
    ("body", "what", "minor"),
    [
        ("%0 = atan2 %y, %y : tile<f32>", "'cuda_tile.atan2': this op", 2),
        ("%0 = fpowi %y, %x : tile<f32>, tile<i32>", "'cuda_tile.fpowi': this op", 4),
        ("%0 = exp %y rounding<approx> : tile<f32>", "'cuda_tile.exp': rounding_mode", 3),
        ("%0 = ftoi %y signed saturating : tile<f32> -> tile<i32>", "'cuda_tile.ftoi': saturating", 4),
        ("%0 = ftof %y rounding<nearest_away> : tile<f32> -> tile<tf32>", "'cuda_tile.ftof': nearest_away", 4),
        ("%0 = ftof %y rounding<zero> : tile<f32> -> tile<f8E8M0FNU>", "'cuda_tile.ftof': f8E8M0FNU", 2),
        ('%0 = make_token : token %1 = print_tko "" token=%0 -> token', "'cuda_tile.print_tko': token", 2),
        ('%0 = print_tko "" -> token %1 = join_tokens %0, %0 : token', "using its result_token", 2),
    ],
)
def test_what_is_too_new_is_named_with_both_versions(body, what, minor, folder):
    write_kernel(folder, body)
    message = folder.refuse(f"{TO_BYTECODE} k.mlir -o k.tilebc --bytecode-version=13.{minor - 1}")
    assert "k.mlir:2:" in message
    assert f"{what} needs Tile IR 13.{minor}, but the bytecode version is 13.{minor - 1}" in message
    folder.run(f"{TO_BYTECODE} k.mlir -o k.tilebc --bytecode-version=13.{minor}")
    assert folder.run(f"{TO_TEXT} k.tilebc").split() == folder.run("tile-opt --no-implicit-module k.mlir").split()


def test_nothing_is_dropped_in_silence(folder):
    write_kernel(folder, "%0 = negi %x {mine} : tile<i32>")
    assert "cannot hold the attribute mine" in folder.refuse(f"{TO_BYTECODE} k.mlir -o k.tilebc")
    (folder / "k.mlir").write_text("cuda_tile.module @a {} cuda_tile.module @b {}")
    assert "must hold one cuda_tile.module" in folder.refuse(f"{TO_BYTECODE} k.mlir -o k.tilebc")
    assert "would overwrite the input" in folder.refuse(f"{TO_BYTECODE} axpy.mlir -o axpy.mlir")


def test_a_token_parameter_translates_but_does_not_compile(folder):
    (folder / "k.mlir").write_text("entry @k(%order: token) {}")
    folder.run(f"{TO_BYTECODE} k.mlir -o k.tilebc")
    assert "a launch passes numbers and pointers" in folder.refuse("tilec k.tilebc --emit=ptx")


def nested_branches(depth):
    return "entry @k(%c: tile<i1>) {" + "if %c {" * depth + 'print_tko "deep" -> token' + "}" * (depth + 1)


@pytest.mark.parametrize("tool", ["tile-opt", "tilec --emit=ptx", TO_BYTECODE])
@pytest.mark.parametrize(
    "text",
    [
        nested_branches(100_000),
        "#a = " + "[" * 100_000,
        "#a0 = []\n"
        + "".join(f"#a{n + 1} = [#a{n}]\n" for n in range(100_000))
        + "module attributes {x.y = #a100000} {}",
    ],
    ids=["regions", "lists", "aliases"],
)
def test_text_that_is_too_deep_is_refused(tool, text, folder):
    (folder / "k.mlir").write_text(text)
    assert "is nested more than 1024 deep" in folder.refuse(f"{tool} k.mlir")


def test_the_deepest_text_and_bytecode_are_read(folder):
    (folder / "k.mlir").write_text(nested_branches(1020) + "// " + "(" * 2000)
    assert folder.run("tile-opt --canonicalize k.mlir").count("if ") == 1020
    assert "nested more than 256 deep" in folder.refuse(f"{TO_BYTECODE} k.mlir -o k.tilebc")
    (folder / "k.mlir").write_text(nested_branches(256))
    folder.run(f"{TO_BYTECODE} k.mlir -o k.tilebc")
    generic = folder.run(f"{TO_TEXT} --mlir-print-op-generic k.tilebc")
    assert folder.run("tile-opt", stdin=generic.encode()).count("if ") == 256


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " "])
def test_many_uses_of_an_alias_are_not_deep(line_end, folder):
    ops = ["iota : !row"] * 2000
    lines = ["!row = !cuda_tile.tile<2xi8>", "cuda_tile.module @m { entry @k() {", *ops, "} }"]
    assert folder.run(TO_TEXT, stdin=line_end.join(lines).encode()).count("iota") == 2000
