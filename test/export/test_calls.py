"""Hand-written kernels, called from NumPy and from C."""

import ctypes
import importlib
import math
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tvm_ffi
import tvm_ffi_orcjit
from tvm_ffi import libinfo

EXAMPLES = Path(__file__).parents[2] / "examples"


def store(name, number):
    return f"""
      entry @{name}(%out: tile<ptr<{number}>>, %value: tile<{number}>) {{
        %stored = store_ptr_tko weak %out, %value : tile<ptr<{number}>>, tile<{number}> -> token
        return
      }}"""


NUMBERS = ["i1", "i8", "i32", "i64", "f16", "bf16", "tf32", "f32", "f64", "f8E4M3FN", "f8E5M2"]

KERNELS = """
  entry @count(%counts: tile<ptr<i32>>) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %columns, %rows, %layers = get_num_tile_blocks : tile<i32>
    %layer = muli %z, %rows : tile<i32>
    %row = addi %layer, %y : tile<i32>
    %start = muli %row, %columns : tile<i32>
    %index = addi %start, %x : tile<i32>
    %own = offset %counts, %index : tile<ptr<i32>>, tile<i32> -> tile<ptr<i32>>
    %one = constant <i32: 1> : tile<i32>
    %old, %added = atomic_rmw_tko relaxed device %own, add, %one : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
    return
  }
  entry @take_turns(%turn: tile<ptr<i32>>) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %next = addi %x, %one : tile<i32>
    loop {
      %seen, %swapped = atomic_cas_tko acq_rel device %turn, %x, %next : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
      %is_mine = cmpi equal %seen, %x, signed : tile<i32> -> tile<i1>
      if %is_mine {
        break
      }
      continue
    }
    return
  }
  entry @below(%limit: tile<i32>) {
    %x, %y, %z = get_tile_block_id : tile<i32>
    %is_below = cmpi less_than %x, %limit, signed : tile<i32> -> tile<i1>
    assert %is_below, "too many blocks" : tile<i1>
    return
  }
  entry @picky(%n: tile<i32>) {
    %even = assume div_by<4>, %n : tile<i32>
    %small = assume bounded<-8, 16>, %even : tile<i32>
    return
  }
""" + "".join(store(f"store_{number}", number) for number in NUMBERS)


@pytest.fixture(scope="module")
def kernels(export):
    return export(KERNELS)


@pytest.fixture(scope="module")
def axpy(export):
    return export((EXAMPLES / "axpy.mlir").read_text()).axpy


@pytest.mark.parametrize("grid", [(3, 1, 1), ((3,),), ([3, 1],), ((np.int64(3), 1, True),)])
def test_from_numpy(folder, axpy, grid):
    y = folder.y.copy()
    assert axpy(*grid, 1.5, folder.x, y, 3000) is None
    np.testing.assert_array_equal(y, np.float32(1.5) * folder.x + folder.y)


@pytest.mark.parametrize(("emit", "name"), [("shared", "axpy.so"), ("object", "axpy.o"), ("shared", 'my "ö".1.so')])
def test_through_the_stub(folder, emit, name):
    folder.run(f"tilec axpy.mlir --emit={emit} -o '{name}'")
    [stub] = folder.path.glob("*_ffi.py")
    (folder / "main.py").write_text(f"""if True:
        import numpy as np
        from {stub.stem} import axpy
        y = np.load("y.npy")
        axpy((3,), 2, np.load("x.npy"), y, length=3000)
        np.save("result.npy", y)
        try:
            axpy((3,), 2, y, y.astype(int), 3000)
        except TypeError as error:
            print(error)
    """)
    assert "argument 3 (y): must have dtype float32, not int64" in folder.run(f"{sys.executable} main.py")
    np.testing.assert_array_equal(folder.load("result.npy"), 2 * folder.x + folder.y)


def test_two_objects_that_use_the_c_library_load_together(folder, capfd):
    for name in ("first", "second"):
        (folder / "k.mlir").write_text(f"""
            global @angle <f64: 0.5> : tile<1xf64>
            entry @{name}() {{
              %place = get_global @angle : tile<ptr<f64>>
              %angle, %read = load_ptr_tko weak %place : tile<ptr<f64>> -> tile<f64>, token
              %tangent = tan %angle : tile<f64>
              %printed = print_tko "{name} %.4f;", %tangent : tile<f64> -> token
              return
            }}
        """)
        folder.run(f"tilec k.mlir --emit=object -o {name}.o --lineinfo")
    module = tvm_ffi_orcjit.default_session().load_module([folder / "first.o", folder / "second.o"])
    module.first((2,))
    module.second((1,))
    assert capfd.readouterr().out == "first 0.5463;first 0.5463;second 0.5463;"


@pytest.mark.parametrize(("emit", "name"), [("shared", "axpy.so"), ("object", "axpy.o")])
@pytest.mark.parametrize("threads", [1, 3])
def test_from_c(folder, cc, emit, name, threads):
    shutil.copy(EXAMPLES / "export/main.c", folder.path)
    folder.run(f"tilec axpy.mlir --emit={emit} -o {name}")
    folder.run(f"{cc} main.c {name} -o main")
    assert folder.run("./main", OMP_NUM_THREADS=threads) == "1 3 ... 5999\n"


@pytest.mark.parametrize("has_ffi", [False, True])
def test_errors_reach_cxx(folder, cc, has_ffi):
    (folder / "main.cpp").write_text(r"""
        #include "axpy.h"
        #include <cstdio>
        int main() {
          char error[TILEC_ERROR_BYTES];
          int status = tilec_axpy(1, 1, 1, 0, nullptr, nullptr, 0, error);
          std::printf("%d %s\n", status, error);
          std::printf("%d\n", tilec_axpy(-1, 1, 1, 0, nullptr, nullptr, 0, nullptr));
          TVMFFIAny result{};
          std::printf("%d\n", __tvm_ffi_axpy(nullptr, nullptr, 0, &result));
        #ifdef HAS_FFI
          TVMFFIObjectHandle raised;
          TVMFFIErrorMoveFromRaised(&raised);
          TVMFFIByteArray message = TVMFFIErrorGetCellPtr(raised)->message;
          std::fprintf(stderr, "raised: %.*s", int(message.size), message.data);
        #endif
        }
    """)
    ffi = Path(libinfo.find_libtvm_ffi())
    folder.run("tilec axpy.mlir --emit=shared -o axpy.so")
    folder.run(f"{cc} main.cpp axpy.so -o main " + (f"-DHAS_FFI {ffi} -Wl,-rpath,{ffi.parent}" if has_ffi else ""))
    done = folder.start("./main")
    assert done.stdout.decode() == "1 axpy: argument 2 (x): must be a tensor\n2\n-1\n"
    assert done.stderr.decode().startswith(f"{'raised' if has_ffi else 'error'}: axpy: the grid comes first")


@pytest.mark.parametrize("grid", [(1, 1, 1), (2, 1, 1), (7, 5, 3), (1000, 3, 1), (4, 0, 2)])
def test_each_block_runs_once(kernels, grid):
    counts = np.zeros(math.prod(grid) + 1, np.int32)
    kernels.count(grid, counts)
    assert counts.tolist() == [1] * math.prod(grid) + [0]


def test_a_block_may_wait_for_an_earlier_one(kernels):
    turn = np.zeros(1, np.int32)
    kernels.take_turns((100,), turn)
    assert turn[0] == 100


def test_threads_call_at_once(export):
    count, counts = export(KERNELS).count, np.zeros(64, np.int32)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: count((64,), counts), range(40)))
    assert (counts == 40).all()


def test_a_forked_child_has_threads_of_its_own(folder):
    folder.run("tilec axpy.mlir --emit=shared -o axpy.so")
    (folder / "main.py").write_text("""if True:
        import os, signal
        import numpy as np
        from axpy_ffi import axpy
        x, y = np.ones((2, 3000), np.float32)
        axpy((3,), 1, x, y, 3000)
        child = os.fork()
        signal.alarm(60)
        axpy((3,), 1, x, y, 3000)
        if child:
            os.wait()
        print(y.sum())
    """)
    assert folder.run(f"{sys.executable} -W ignore main.py", OMP_NUM_THREADS=3) == "9000.0\n9000.0\n"


def test_a_failed_assertion(kernels, capfd):
    kernels.below((50,), 50)
    with pytest.raises(RuntimeError, match=r"below: .*:\d+: assertion failed: too many blocks"):
        kernels.below((50,), 49)
    assert "block (49, 0, 0): too many blocks" in capfd.readouterr().out


@pytest.mark.parametrize(
    ("number", "dtype", "values"),
    [
        ("i1", np.bool_, [True, False, 1]),
        ("i8", np.uint8, [-128, 127, 255]),
        ("i32", np.uint32, [-(2**31), 2**32 - 1, True]),
        ("i64", np.uint64, [-(2**63), 2**63 - 1, 2**64 - 1]),
    ],
)
def test_integers(kernels, number, dtype, values):
    out = np.zeros(1, dtype)
    for value in values:
        kernels[f"store_{number}"]((1,), out, value)
        assert int(out[0]) == value % 2 ** (8 * out.itemsize)


@pytest.mark.parametrize(
    ("number", "dtype"),
    [
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("f8E5M2", ml_dtypes.float8_e5m2),
    ],
)
def test_narrow_floats_round_once_to_nearest(kernels, number, dtype):
    bits = np.dtype(f"u{np.dtype(dtype).itemsize}")
    out = np.zeros(1, dtype if dtype == np.float16 else bits)

    def passed(value):
        kernels[f"store_{number}"](1, 1, 1, out, float(value))
        return int(out.view(bits)[0])

    largest = int(np.array(ml_dtypes.finfo(dtype).max, dtype).view(bits))
    values = np.arange(largest + 1, dtype=bits).view(dtype).astype(float)
    sign = 1 << (8 * bits.itemsize - 1)
    for code in [*range(0, largest, 1 + largest // 300), largest - 1]:
        middle = (values[code] + values[code + 1]) / 2
        near = [values[code], np.nextafter(middle, 0), middle, np.nextafter(middle, np.inf), -values[code + 1]]
        assert [passed(value) for value in near] == [code, code, code + code % 2, code + 1, sign + code + 1]
    assert np.isnan(np.array(passed(math.nan), bits).view(dtype).astype(float))
    with pytest.raises(ValueError, match=f"too large for {number}"):
        passed(values[-1] * 1.2)


@pytest.mark.parametrize(("number", "dtype"), [("f32", np.float32), ("f64", np.float64)])
def test_wide_floats(kernels, number, dtype):
    out = np.zeros(1, dtype)
    for value in [0.1, -0.0, 1e-42, 1e-320, 3.4028235e38, -math.inf, math.nan, 2**24 + 1, True]:
        kernels[f"store_{number}"]((1,), out, value)
        assert out.tobytes() == dtype(value).tobytes()


def test_tf32_lies_in_the_high_bits(kernels):
    out = np.zeros(1, np.float32)
    kernels.store_tf32((1,), out, -0.1)
    assert out.view(np.uint32)[0] == 0xBDCC_C000


X = np.zeros(8, np.float32)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((), TypeError, "the grid comes first"),
        ((1, 1.0, X, X, 8), TypeError, "the grid comes first"),
        (((), 1.0, X, X, 8), TypeError, "the grid comes first"),
        (((1, 1, 1, 1), 1.0, X, X, 8), TypeError, "the grid comes first"),
        (((1.0,), 1.0, X, X, 8), TypeError, "the grid comes first"),
        (((1,), 1.0, X, X), TypeError, "expected 4 arguments after the grid, not 3: axpy(a, x, y, length)"),
        ((-1, 1, 1, 1.0, X, X, 8), ValueError, "grid[0] must be at least 0, not -1"),
        ((1, 1, 65536, 1.0, X, X, 8), ValueError, "grid[2] must be at most 65535, not 65536"),
        (((1,), "1", X, X, 8), TypeError, "argument 1 (a): must be a number"),
        (((1,), 1e39, X, X, 8), ValueError, "argument 1 (a): is 1e+39, which is too large for f32"),
        (((1,), 1.0, None, X, 8), TypeError, "argument 2 (x): must be a tensor"),
        (((1,), 1.0, X.astype(float), X, 8), TypeError, "argument 2 (x): must have dtype float32, not float64"),
        (((1,), 1.0, X, X > 0, 8), TypeError, "argument 3 (y): must have dtype float32, not bool"),
        (((1,), 1.0, X, X[::2], 4), ValueError, "argument 3 (y): must be contiguous"),
        (((1,), 1.0, X.reshape(2, 4).T, X, 8), ValueError, "argument 2 (x): must be contiguous"),
        (((1,), 1.0, X, X, 8.0), TypeError, "argument 4 (length): must be an integer that fits i32"),
        (((1,), 1.0, X, X, 2**63), TypeError, "argument 4 (length): must be an integer that fits i32"),
        (((1,), 1.0, X, X, 2**32), ValueError, "argument 4 (length): must be at most 4294967295, not 4294967296"),
    ],
)
def test_a_wrong_call(axpy, arguments, kind, message):
    with pytest.raises(kind, match=re.escape(f"axpy: {message}")):
        axpy(*arguments)


def test_a_tensor_on_a_gpu(axpy):
    capsule = X.__dlpack__()
    pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
    ctypes.c_int.from_address(address + 8).value = 2
    with pytest.raises(ValueError, match=r"argument 3 \(y\): must be on the CPU .*, not on device type 2"):
        axpy((1,), 1.0, X, tvm_ffi.from_dlpack(capsule), 8)


@pytest.mark.parametrize(("n", "demand"), [(-12, "at least -8"), (20, "at most 16"), (6, "a multiple of 4")])
def test_assumptions_about_a_number(kernels, n, demand):
    kernels.picky((1,), -8)
    with pytest.raises(ValueError, match=rf"argument 1 \(n\): must be {demand}, not {n}"):
        kernels.picky((1,), n)


NAMES = {
    "my.kernel": "my_kernel_",
    "my_kernel": "my_kernel",
    "größe": "gr__e",
    "1st": "k1st",
    "lambda": "lambda_",
    "malloc": "malloc",
    "blocks_malloc": "blocks_malloc",
    'a@b*/%s\\"': "a_b___s__",
}


def test_names_that_are_no_identifiers(folder, cc, monkeypatch):
    quoted = ['"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"' for name in NAMES]
    text = "".join(store(name, "i32") for name in quoted).replace("%out", "%error").replace("%value", "%in")
    (folder / "names.mlir").write_text(text, "utf-8")
    folder.run("tilec names.mlir --emit=shared -o names.so")
    calls = "".join(f"tilec_{name}(0, 0, 0, 0, 0, 0);" for name in NAMES.values())
    (folder / "main.c").write_text(f'#include "names.h"\nint main(void) {{ {calls} }}')
    folder.run(f"{cc} main.c names.so -o main")
    monkeypatch.syspath_prepend(folder.path)
    stub, library = importlib.import_module("names_ffi"), tvm_ffi.load_module(str(folder / "names.so"))
    out = np.zeros(1, np.int32)
    for index, (name, identifier) in enumerate(NAMES.items(), 1):
        getattr(stub, identifier)((1,), error_=out, in_=index)
        assert out[0] == index
        with pytest.raises(TypeError, match=f"^{identifier}: "):
            library[identifier if "@" in name else name]()
