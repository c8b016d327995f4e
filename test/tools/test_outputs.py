"""What the tools write is whole, and destroys nothing else."""

import pytest

WRITERS = ["tilec axpy.mlir --emit=ptx", "tile-opt axpy.mlir"]
PRODUCT_IN_A_COMBINER = """entry @k() {
  %all = constant <f32: [1.0, 2.0]> : tile<2xf32>
  %sum = reduce %all dim=0 identities=[0.0 : f32] : tile<2xf32> -> tile<f32> (%a: tile<f32>, %b: tile<f32>) {
    %one = constant <f32: 1.0> : tile<1x1xf32>
    %left = reshape %a : tile<f32> -> tile<1x1xf32>
    %start = reshape %b : tile<f32> -> tile<1x1xf32>
    %product = mmaf %left, %one, %start : tile<1x1xf32>, tile<1x1xf32>, tile<1x1xf32>
    %c = reshape %product : tile<1x1xf32> -> tile<f32>
    yield %c : tile<f32>
  }
  print_tko "%f", %sum : tile<f32> -> token
}"""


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


@pytest.mark.parametrize("tool", WRITERS)
def test_a_link_to_no_file_is_written_through(folder, tool):
    (folder / "link").symlink_to("out")
    folder.run(f"{tool} -o link")
    assert (folder / "link").is_symlink() and (folder / "out").read_text() == folder.run(tool)


def test_a_folder_that_does_not_exist(folder):
    assert "cannot write new/" in folder.refuse("tilec axpy.mlir -o new/")


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("text", ["a line\\n", "no end"])
def test_prints_that_cannot_be_written(folder, device, text):
    (folder / "k.mlir").write_text(f'entry @k() {{ print_tko "{text}" -> token }}')
    assert "cannot print" in folder.refuse(f"sh -c 'tile-run k.mlir --device={device} --grid=1 > /dev/full'")


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("op", ['print_tko "a\\00b" -> token', 'assert %holds, "a\\00b" : tile<i1>'])
def test_text_is_not_cut_at_a_zero_byte(folder, device, op):
    (folder / "k.mlir").write_text(f"entry @k(%holds: tile<i1>) {{\n{op} }}")
    message = folder.refuse(f"tile-run k.mlir --device={device} --grid=1 -- 0")
    assert "k.mlir:2" in message and "zero byte" in message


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
        (f"entry @k({', '.join(f'%p{n}: tile<i64>' for n in range(4096))}) {{ return }}", "take 32768 bytes"),
        *(
            (f'entry @k(%n: tile<i32>) {{ print_tko "{form}", %n : tile<i32> -> token }}', f"cannot print '{form}'")
            for form in ("%99999999999d", "%.12345d", "%1.2.3d", "%5-d")
        ),
        (PRODUCT_IN_A_COMBINER, "no matrix product"),
    ],
    ids=lambda text: text[-20:],
)
def test_what_would_stop_llvm_or_ptxas_is_refused(folder, text, cause):
    (folder / "k.mlir").write_text(text)
    assert cause in folder.refuse("tilec k.mlir -o k.cubin")
