"""Files as people save them give the result of a clean one, or a message that names the cause."""

import os
import shlex

import ml_dtypes
import numpy as np
import pytest
from numpy.lib import format as npy

AXPY = "tile-run axpy.mlir --grid=3 -- 1.5 x.npy y.npy:out.npy 3000"
# Adds to each element of an array of rank 3 its place in C order.
ADD_PLACES = """entry @add(%at: tile<ptr<i16>>, %a: tile<i32>, %b: tile<i32>, %c: tile<i32>,
                           %s: tile<i32>, %t: tile<i32>, %u: tile<i32>) {
  %tensor = make_tensor_view %at, shape = [%a, %b, %c], strides = [%s, %t, %u] : tile<i32> -> TENSOR
  %tiles = make_partition_view %tensor : partition_view<tile=(2x4x8), TENSOR>
  %o = constant <i32: 0> : tile<i32>
  %x, %read = load_view_tko weak %tiles[%o, %o, %o]
    : partition_view<tile=(2x4x8), TENSOR>, tile<i32> -> tile<2x4x8xi16>, token
  %flat = iota : tile<64xi16>
  %places = reshape %flat : tile<64xi16> -> tile<2x4x8xi16>
  %sum = addi %x, %places : tile<2x4x8xi16>
  store_view_tko weak %sum, %tiles[%o, %o, %o] token = %read
    : tile<2x4x8xi16>, partition_view<tile=(2x4x8), TENSOR>, tile<i32> -> token
}""".replace("TENSOR", "tensor_view<?x?x?xi16, strides=[?,?,?]>")


def assert_axpy(folder, name="out.npy"):
    np.testing.assert_array_equal(folder.load(name).ravel(), np.float32(1.5) * folder.x + folder.y)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_each_version_of_npy(folder, version):
    mapped = npy.open_memmap(folder / "y.npy", "w+", np.float32, (1, 3000, 1), fortran_order=True, version=version)
    mapped[0, :, 0] = folder.y
    mapped.flush()
    folder.run(AXPY)
    assert_axpy(folder)


@pytest.mark.parametrize("dtype", ["<i2", ">i2"])
def test_fortran_order_with_the_shorthand(folder, dtype):
    (folder / "add.mlir").write_text(ADD_PLACES)
    x = np.random.default_rng(0).integers(9999, size=(7, 3, 2)).astype(dtype).T
    folder.save(x=x)
    folder.run("tile-run add.mlir --grid=1 -- @x.npy:out.npy")
    out = folder.load("out.npy")
    assert out.flags.f_contiguous and out.dtype == dtype
    np.testing.assert_array_equal(out, x + np.arange(64).reshape(2, 4, 8)[:, :3, :7])


@pytest.mark.parametrize(
    ("dtype", "cause"),
    [
        *((dtype, "not a real number or bool") for dtype in ("c8", "U3", "S3", "M8[s]", "m8[s]", "O")),
        *((dtype, "as unsigned integers") for dtype in (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)),
        ([("a", "f4")], "holds records"),
        ([("größe", "f4")], "holds records"),
    ],
)
def test_arrays_that_no_kernel_takes(folder, dtype, cause):
    folder.save(x=np.zeros(3000, dtype))
    assert cause in folder.refuse(AXPY)


def test_an_archive_of_arrays(folder):
    np.savez_compressed(folder / "y.npz", y=folder.y)
    assert "y.npz is an .npz archive" in folder.refuse(AXPY.replace("y.npy", "y.npz"))


def test_names_with_spaces_capitals_and_other_scripts(folder):
    (folder / "größe 長").mkdir()
    names = {"axpy.mlir": "größe 長/Kern (1).MLIR", "y.npy": "größe 長/12:30.NPY", "out.npy": "größe 長/結果.npy"}
    for old in "axpy.mlir", "y.npy":
        (folder / old).rename(folder / names[old])
    command = AXPY
    for old, new in names.items():
        command = command.replace(old, shlex.quote(new))
    folder.run(command)
    assert_axpy(folder, names["out.npy"])


@pytest.mark.parametrize("device", ["cpu", "sim"])
@pytest.mark.parametrize("line_end", [b"\r\n", b"\r", b" \t\n"])
def test_line_ends_and_a_byte_order_mark(folder, line_end, device):
    (folder / "axpy.mlir").write_bytes(b"\xef\xbb\xbf" + (folder / "axpy.mlir").read_bytes().replace(b"\n", line_end))
    folder.run(AXPY.replace("--grid", f"--device={device} --grid"))
    assert_axpy(folder)


@pytest.mark.parametrize("tool", ["tilec --emit=ptx --lineinfo", "tile-opt", "tile-translate --mlir-to-cudatilebc"])
def test_a_file_name_that_is_not_utf8(folder, tool):
    name = os.fsdecode("größe.mlir".encode("latin-1"))
    (folder / "axpy.mlir").rename(folder / name)
    folder.run(f"{tool} {name} -o {name}.out")
    assert b"axpy" in (folder / f"{name}.out").read_bytes()


@pytest.mark.parametrize("command", [AXPY, "tilec axpy.mlir --emit=ptx -o out.npy", "tile-opt axpy.mlir -o out.npy"])
def test_an_output_that_does_not_fit_leaves_the_earlier_one(folder, command):
    (folder / "out.npy").write_text("earlier")
    assert "File too large" in folder.refuse(shlex.join(["bash", "-c", f"ulimit -f 1; {command}"]))
