import json
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

AXPY = "axpy.mlir --grid=3 -- 1.5 x.npy y.npy:out.npy 3000"

STORE = """
  entry @store_{0}(%p: tile<ptr<{0}>>, %value: tile<{0}>) {{
    %written = store_ptr_tko weak %p, %value : tile<ptr<{0}>>, tile<{0}> -> token
    return
  }}
"""

LAST_ELEMENT = """
cuda_tile.module @m {
  entry @last(%p: tile<ptr<i32>>, %rows: tile<i32>, %columns: tile<i32>, %pitch: tile<i32>, %step: tile<i32>) {
    %even_rows = assume div_by<2>, %rows : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %row = subi %even_rows, %one : tile<i32>
    %column = subi %columns, %one : tile<i32>
    %down = muli %row, %pitch : tile<i32>
    %across = muli %column, %step : tile<i32>
    %index = addi %down, %across : tile<i32>
    %last = offset %p, %index : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
    %written = store_ptr_tko weak %last, %index : tile<ptr<i32>>, tile<i32> -> token
    return
  }
}
"""

ROTATE_PTX = """
.version 7.0
.target sm_80
.address_size 64
.extern .shared .align 4 .b8 staged[];
.visible .entry rotate(.param .u64 out, .param .f32 scale) {
  .reg .b32 %r<6>;
  .reg .b64 %rd<3>;
  mov.u32 %r0, %tid.x;
  mov.u32 %r1, staged;
  mad.lo.u32 %r2, %r0, 4, %r1;
  cvt.rn.f32.u32 %r3, %r0;
  st.shared.b32 [%r2], %r3;
  bar.sync 0;
  add.u32 %r2, %r0, 1;
  and.b32 %r2, %r2, 63;
  mad.lo.u32 %r2, %r2, 4, %r1;
  ld.shared.b32 %r3, [%r2];
  ld.param.f32 %r4, [scale];
  mul.rn.f32 %r5, %r3, %r4;
  ld.param.u64 %rd0, [out];
  mul.wide.u32 %rd1, %r0, 4;
  add.u64 %rd2, %rd0, %rd1;
  st.global.b32 [%rd2], %r5;
  ret;
}
"""


def write_stores(folder, *types):
    (folder / "store.mlir").write_text("cuda_tile.module @m {" + "".join(map(STORE.format, types)) + "}")


def assert_axpy(folder, name="out.npy"):
    np.testing.assert_array_equal(folder.load(name), np.float32(1.5) * folder.x + folder.y)


def test_the_demo(tmp_path):
    demo = Path(__file__).parents[2] / "examples/matmul.py"
    printed = subprocess.check_output([sys.executable, demo], cwd=tmp_path, text=True)
    assert "mma.sync" in printed and "matches NumPy's" in printed


@pytest.mark.parametrize("options", ["--device=sim", "--seed=7 --gpu-name=sm_90 --entry=axpy", ""])
def test_only_the_output_is_written(folder, options):
    before = folder.files()
    folder.run(f"tile-run {options} {AXPY}")
    assert_axpy(folder)
    (folder / "out.npy").unlink()
    assert folder.files() == before


def test_an_array_is_updated_in_place(folder):
    folder.run("tile-run axpy.mlir --grid=3 -- 1.5 x.npy y.npy:y.npy 3000")
    assert_axpy(folder, "y.npy")


def test_a_file_named_twice_is_two_buffers(folder):
    folder.run("tile-run axpy.mlir --grid=3 -- -1 x.npy:first.npy x.npy:second.npy 3000")
    np.testing.assert_array_equal(folder.load("first.npy"), folder.x)
    np.testing.assert_array_equal(folder.load("second.npy"), np.zeros(3000))


def test_byte_order_and_shape_are_kept(folder):
    folder.save(y=folder.y.astype(">f4").reshape(30, 100))
    folder.run(f"tile-run {AXPY}")
    result = folder.load("out.npy")
    assert (result.dtype, result.shape) == (">f4", (30, 100))
    np.testing.assert_array_equal(result.ravel(), np.float32(1.5) * folder.x + folder.y)


def test_empty_arrays(folder):
    folder.save(x=np.zeros(0, np.float32), y=np.zeros(0, np.float32))
    folder.run("tile-run axpy.mlir --grid=1 -- 1.5 x.npy y.npy:out.npy 0")
    assert folder.load("out.npy").shape == (0,)


def test_the_shorthand_adds_shape_and_strides(folder):
    (folder / "last.mlir").write_text(LAST_ELEMENT)
    folder.save(even=np.zeros((4, 7), np.int32), odd=np.zeros((3, 7), np.int32))
    folder.run("tile-run last.mlir --grid=1 -- @even.npy:out.npy")
    assert folder.load("out.npy").ravel().tolist() == [0] * 27 + [27]
    assert "assumes that this number is a multiple of 2, and 3 is not" in folder.refuse(
        "tile-run last.mlir --grid=1 -- @odd.npy:out.npy"
    )


@pytest.mark.parametrize(
    ("element", "word", "expected"),
    [
        ("i1", "1", np.True_),
        ("i8", "-2", np.int8(-2)),
        ("i8", "200", np.uint8(200)),
        ("i16", "-300", np.int16(-300)),
        ("i64", "-9007199254740993", np.int64(-9007199254740993)),
        ("f16", "0.1", np.float16(0.1)),
        ("bf16", "0.1", ml_dtypes.bfloat16(0.1).view(np.uint16)),
        ("f8E5M2", "-1.5", ml_dtypes.float8_e5m2(-1.5).view(np.uint8)),
        ("f32", "-inf", np.float32(-np.inf)),
        ("f64", "1e-310", np.float64(1e-310)),
    ],
)
def test_scalars_and_arrays_of_each_type(folder, element, word, expected):
    write_stores(folder, element)
    folder.save(zero=np.zeros(1, expected.dtype))
    folder.run(f"tile-run store.mlir --grid=1 -- zero.npy:out.npy {word}")
    assert folder.load("out.npy").tolist() == [expected]


def test_choosing_among_entries(folder):
    write_stores(folder, "i32", "f32")
    assert "--entry: store_i32, store_f32" in folder.refuse("tile-run store.mlir --grid=1 -- x.npy:out.npy 2")
    folder.run("tile-run store.mlir --entry=store_f32 --grid=1 -- x.npy:out.npy 2")
    assert folder.load("out.npy")[0] == 2


def test_ptx_with_a_block_size_shared_memory_and_counters(folder):
    (folder / "rotate.ptx").write_text(ROTATE_PTX)
    assert "--block" in folder.refuse("tile-run rotate.ptx --grid=1 -- x.npy:out.npy 0.5")
    folder.run("tile-run rotate.ptx --grid=1 --block=64 --shared-bytes=256 --stats=s.json -- x.npy:out.npy 0.5")
    np.testing.assert_array_equal(folder.load("out.npy")[:64], np.roll(np.arange(64), -1) / 2)
    assert json.loads((folder / "s.json").read_text())["warp_instructions"] == 2 * 17


def test_an_access_out_of_bounds_names_its_source_line(folder):
    folder.save(x=folder.x[:2000])
    line = (folder / "axpy.mlir").read_text().partition("load_view_tko")[0].count("\n") + 1
    assert f"axpy.mlir:{line}" in folder.refuse(f"tile-run --device=sim {AXPY}")


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("axpy.mlir", "absent.mlir", "cannot read absent.mlir"),
        ("x.npy", "absent.npy", "cannot read absent.npy"),
        ("x.npy", "cut.npy", "cut.npy has 872 bytes of data, where its header calls for 12000"),
        ("x.npy", "axpy.mlir", "axpy.mlir is not a whole .npy file"),
        (
            "x.npy",
            "doubles.npy",
            "(ptr<f32>) is 'doubles.npy': expected an array of float32, not of float64",
        ),
        ("x.npy", "fortran.npy", "ascontiguousarray"),
        ("x.npy", "brain.npy", "array.view('uint16')"),
        ("x.npy", "7", "argument 2 (ptr<f32>) is '7': expected IN.npy"),
        ("1.5", "x.npy", "expected a number, not an array"),
        ("1.5", "1,5", "argument 1 (f32) is '1,5': expected a number"),
        ("3000", "3e9", "expected a whole number"),
        ("3000", "", "'axpy' takes 4 arguments (f32, ptr<f32>, ptr<f32>, i32), not 3"),
        ("out.npy", "", "no file to receive the array"),
        ("out.npy", "absent/out.npy", "cannot write absent/out.npy"),
        ("out.npy", "axpy.mlir", "would overwrite the kernel"),
        ("x.npy", "x.npy:./out.npy", "two outputs would go to out.npy"),
        ("--grid=3", "", "--grid"),
        ("--grid=3", "--grid=3,0", "Y must be a whole number from 1 to 65535"),
        ("--grid=3", "--grid=1,1,1,1", "at most three"),
        ("--grid=3", "--grid=3 --gpu-name=a100", "unknown GPU 'a100'"),
        ("--grid=3", "--grid=3 --entry=axpby", "no entry named 'axpby'; it has axpy"),
        ("--grid=3", "--grid=3 --block=32", "are for .ptx files"),
        ("--grid=3", "--grid=3 --stats=x.npy", "--stats would overwrite"),
        ("--grid=3", "--grid=3 --stats=/dev/full", "No space left"),
        ("--grid=3", "--grid=3 --device=cuda --seed=1", "need --device=sim"),
    ],
)
def test_a_wrong_command_line(folder, right, wrong, cause):
    (folder / "cut.npy").write_bytes((folder / "x.npy").read_bytes()[:1000])
    folder.save(doubles=folder.x.astype(float), fortran=folder.x.reshape(30, 100).T)
    folder.save(brain=folder.x.astype(ml_dtypes.bfloat16))
    assert cause in folder.refuse("tile-run " + AXPY.replace(right, wrong))


@pytest.mark.parametrize(("capability", "options"), [(80, ""), (89, ""), (90, ""), (90, "--gpu-name=sm_80")])
def test_cuda(folder, stand_in, capability, options):
    folder.run(f"tile-run --device=cuda {options} {AXPY}", **stand_in, STAND_IN_CAPABILITY=capability)
    assert_axpy(folder)


@pytest.mark.parametrize(
    ("capability", "options", "cause"),
    [
        (0, "", "no GPU can be used"),
        (70, "", "tilec does not compile for sm_70"),
        (80, "--gpu-name=sm_90", "code for sm_90 does not run on this GPU, which is sm_80"),
    ],
)
def test_cuda_on_the_wrong_machine(folder, stand_in, capability, options, cause):
    assert cause in folder.refuse(
        f"tile-run --device=cuda {options} {AXPY}", **stand_in, STAND_IN_CAPABILITY=capability
    )


def test_a_gpu_is_the_default_and_its_fault_writes_nothing(folder, stand_in):
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in folder.refuse(f"tile-run {AXPY}", **stand_in, STAND_IN_FAULT="axpy")
