"""Which parameters make a tensor, and what a tensor must be like."""

import io
import re

import cuda.tile as ct
import numpy as np
import pytest
from cuda.tile import compilation

INT, FLOAT = compilation.ScalarConstraint(ct.int32), compilation.ScalarConstraint(ct.float32)


def array(rank, dtype=ct.float32, index_dtype=ct.int32, **more):
    plain = {"stride_lower_bound_incl": 0, "alias_groups": (), "may_alias_internally": False}
    return compilation.ArrayConstraint(dtype, rank, index_dtype=index_dtype, **plain | more)


def bytecode(kernel, *signatures, symbol=None):
    convention, file = compilation.CallingConvention.cutile_python_v2(), io.BytesIO()
    signatures = [compilation.KernelSignature(parameters, convention, symbol) for parameters in signatures]
    compilation.export_kernel(
        kernel, signatures, file, gpu_code="sm_90", output_format="tileir_bytecode", bytecode_version="13.5"
    )
    return file.getvalue()


def aligned(*shape, dtype=np.float32):
    count = np.prod(shape, dtype=int)
    memory = np.empty(count + 64, dtype)
    start = -memory.ctypes.data % 64 // memory.itemsize
    memory[start : start + count] = np.arange(count)
    return memory[start : start + count].reshape(shape)


def refusal(function, *arguments):
    with pytest.raises((TypeError, ValueError)) as raised:
        function((1,), *arguments)
    return str(raised.value)


@pytest.fixture(params=["mangled", "plain"])
def compiled(request, export):
    """cuTile Python puts the signature in the entry's name unless it is given one. Both must give the same."""

    def compile_it(kernel, *parameters):
        name = kernel._annotated_function.pyfunc.__name__
        return export(bytecode(kernel, parameters, symbol=name if request.param == "plain" else None))[name]

    return compile_it


@ct.kernel
def by_view(x, shift, unused, out):
    ct.store(out, (0, 0), ct.load(x, (0, 0), (4, 16)) + shift)


@ct.kernel
def by_gather(x, shift, unused, out):
    rows, columns = ct.arange(4, dtype=ct.int32)[:, None], ct.arange(16, dtype=ct.int32)[None, :]
    ct.scatter(out, (rows, columns), ct.gather(x, (rows, columns)) + shift)


@ct.kernel
def by_slice(x, shift, unused, out):
    ct.store(out, (0, 0), ct.load(x.slice(0, unused, x.shape[0]), (0, 0), (4, 16)) + shift)


@ct.kernel
def by_raw_offset(x, shift, out):
    offsets = ct.arange(16, dtype=ct.int32)
    out.get_raw_memory().store_offset(offsets, x.get_raw_memory().load_offset(x.strides[0] + offsets) + shift)


@ct.kernel
def gather_then_unused(x, first, second):
    ct.scatter(x, ct.arange(4, dtype=ct.int32), 7.0)


@ct.kernel
def with_constants(word: ct.Constant[int], x, pair, flag: ct.Constant[bool], scale: ct.Constant[float]):
    ct.scatter(x, (), ct.gather(pair[0], 0) * scale + pair[1] + word)


KERNELS = pytest.mark.parametrize("kernel", [by_view, by_gather, by_slice], ids=["view", "gather", "slice"])


@KERNELS
@pytest.mark.parametrize("index_dtype", [ct.int32, ct.int64], ids=["i32", "i64"])
def test_any_strides(compiled, kernel, index_dtype):
    copy = compiled(kernel, array(2, index_dtype=index_dtype), INT, INT, array(2, index_dtype=index_dtype))
    x, out = aligned(20, 9)[::2, ::3].T, aligned(3, 10)
    copy((1,), x, 5, 0, out)
    np.testing.assert_array_equal(out, x + 5)
    assert "argument 1 (arg1): must have rank 2, not 3" in refusal(copy, x[None], 5, 0, out)
    assert "argument 4 (arg4): strides[0] must be at least 0, not -10" in refusal(copy, x, 5, 0, out[::-1])


@KERNELS
def test_constant_strides(compiled, kernel):
    copy = compiled(kernel, array(2, stride_constant=[1, None]), INT, INT, array(2, stride_constant=[24, 2]))
    x, out = aligned(10, 3).T, aligned(3, 24)[:, :20:2]
    copy((1,), x, 5, 0, out)
    np.testing.assert_array_equal(out, x + 5)
    assert "argument 1 (arg1): strides[0] must be 1, not 10" in refusal(copy, x.copy(), 5, 0, out)
    assert "argument 4 (arg4): strides[1] must be 2, not 1" in refusal(copy, x, 5, 0, out.copy())


@KERNELS
def test_constant_extents(compiled, kernel):
    copy = compiled(kernel, array(2), INT, INT, array(2, shape_constant=[None, 10]))
    x, out = aligned(3, 10), aligned(3, 10)
    copy((1,), x, 5, 0, out)
    np.testing.assert_array_equal(out, x + 5)
    assert "argument 4 (arg4): shape[1] must be 10, not 9" in refusal(copy, x, 5, 0, out[:, :9])


def test_what_is_assumed_is_checked(compiled):
    strict = array(
        2, stride_constant=[None, 1], stride_divisible_by=[4, 1], shape_divisible_by=[1, 2], base_addr_divisible_by=16
    )
    copy, out = compiled(by_view, strict, INT, INT, array(2)), aligned(4, 16)
    huge = np.lib.stride_tricks.as_strided(aligned(16), (2**31, 16), (0, 4))
    for x, message in [
        (aligned(4, 16)[:, 2:], r"must be aligned to 16 bytes, but its address is 0x[0-9a-f]+8"),
        (aligned(4, 16)[:, :15], r"shape\[1\] must be a multiple of 2, not 15"),
        (aligned(4, 18), r"strides\[0\] must be a multiple of 4, not 18"),
        (huge, r"shape\[0\] must be at most 2147483647, not 2147483648"),
        (aligned(4, 16, dtype=np.float16), "must have dtype float32, not float16"),
    ]:
        assert re.search(rf"argument 1 \(arg1\): {message}", refusal(copy, x, 0, 0, out))
    # Nothing steps by the stride of a single row, and nothing reads an empty tensor.
    copy((1,), aligned(1, 18), 1, 0, out[:1])
    np.testing.assert_array_equal(out[0], np.arange(1, 17))
    copy((1,), aligned(4, 18)[:0, 1:17:2], 1, 0, out[:0])


def test_raw_offsets(compiled):
    copy = compiled(by_raw_offset, array(2, stride_constant=[None, 1]), INT, array(1, stride_constant=[1]))
    x, out = aligned(2, 20)[:, :16], aligned(16)
    copy((1,), x, 5, out)
    np.testing.assert_array_equal(out, x[1] + 5)
    assert "argument 1 (arg1): strides[1] must be 1" in refusal(copy, aligned(2, 32)[:, ::2], 5, out)


def test_unused_numbers_after_a_gathered_array(compiled):
    x = aligned(8)
    compiled(gather_then_unused, array(1), INT, INT)((1,), x[::2], 0, 0)
    assert x.tolist() == [7, 1, 7, 3, 7, 5, 7, 7]


def test_constants_tuples_and_rank_zero(compiled):
    pair = compilation.TupleConstraint([array(1, stride_constant=[1]), FLOAT])
    x = np.zeros((), np.float32)
    compiled(with_constants, -3, array(0), pair, True, 2.0)((1,), x, aligned(9)[4:], 0.5)
    assert x == 5.5


def test_signatures_of_one_function_keep_their_whole_names(folder, export):
    both = bytecode(by_view, *([array(2, dtype), INT, INT, array(2, dtype)] for dtype in (ct.int32, ct.int64)))
    folder.run("tilec - --emit=object -o k.o", stdin=both)
    narrow, wide = (
        export(both)[name] for name in re.findall(r"int tilec_(by_view_Kt\w+)", (folder / "k.h").read_text())
    )
    x = aligned(2, 2, dtype=np.int64)
    wide((1,), x, 1, 0, x)
    assert x.tolist() == [[1, 2], [3, 4]]
    assert "must have dtype int32, not uint32" in refusal(narrow, x.astype(np.uint32), 1, 0, x)


def header_arguments(folder, parameters, body="", options=""):
    parameters = ", ".join(f"%{word}: tile<{'ptr<f32>' if word in 'pq' else 'i32'}>" for word in parameters.split())
    folder.run(
        f"tilec - --emit=object -o k.o {options}", stdin=f"entry @k({parameters}) {{\n{body}\nreturn\n}}".encode()
    )
    return re.findall(r"(\w+), /\* (?:\w+ tensor of rank (\d))?", (folder / "k.h").read_text())


@pytest.mark.parametrize(
    ("parameters", "view", "arguments"),
    [
        ("p n s k", "[%n], strides = [%s] : tile<i32> -> tensor_view<?xf32, strides=[?]>", [("p", "1"), ("k", "")]),
        ("p n one", "[%n], strides = [1] : tile<i32> -> tensor_view<?xf32, strides=[1]>", [("p", "1")]),
        ("p n", "[%n], strides = [1] : tile<i32> -> tensor_view<?xf32, strides=[1]>", [("p", ""), ("n", "")]),
        ("p s n", "[%n], strides = [%s] : tile<i32> -> tensor_view<?xf32, strides=[?]>", [(x, "") for x in "psn"]),
    ],
)
def test_hand_written_views(folder, parameters, view, arguments):
    assert header_arguments(folder, parameters, f"%v = make_tensor_view %p, shape = {view}") == arguments


def test_bounded_numbers_after_pointers_of_a_hand_written_kernel(folder):
    body = """
        %a = assume bounded<0, ?>, %m : tile<i32>
        %b = assume bounded<0, ?>, %n : tile<i32>
        %from = offset %p, %a : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
        %to = offset %q, %b : tile<ptr<f32>>, tile<i32> -> tile<ptr<f32>>
    """
    assert header_arguments(folder, "p q m n", body) == [(name, "") for name in "pqmn"]
    declared = header_arguments(folder, "p q m n", body, "--signature 'k( source, result[1] )'")
    assert declared == [("source", ""), ("result", "1")]
