"""What LLVM's NVPTX back end makes of libdevice and of plain LLVM IR."""

import math
import subprocess
from pathlib import Path

import numpy as np
import nvidia
import pytest
from simulate import Reported, simulate

LIBDEVICE = next(path for root in nvidia.__path__ for path in Path(root).glob("**/libdevice.10.bc"))
COUNT = 256


def compile_ptx(ir, level=3, flags=()):
    commands = [
        ["llvm-link-22", "--only-needed", "--internalize", "--suppress-warnings", "-", LIBDEVICE],
        ["opt-22", f"-O{level}", "-mcpu=sm_80"],
        ["llc-22", f"-O{level}", "-mcpu=sm_80", "-mattr=+ptx78", *flags],
    ]
    data = f'target triple = "nvptx64-nvidia-cuda"\n{ir}'.encode()
    for command in commands:
        data = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout
    return data.decode()


def elementwise(kind, computations, a, b, declarations="", **options):
    """Each computation makes %v from %a and %b. The result has a row for each."""
    body = ""
    for row, computation in enumerate(computations):
        body += f"""
          {computation.replace("%v", f"%v{row}")}
          %to{row} = getelementptr [{len(a)} x {kind}], ptr %out, i32 {row}, i32 %t
          store {kind} %v{row}, ptr %to{row}"""
    ir = f"""{declarations}
        define ptx_kernel void @test(ptr %out, ptr %as, ptr %bs) {{
          %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
          %at = getelementptr {kind}, ptr %as, i32 %t
          %bt = getelementptr {kind}, ptr %bs, i32 %t
          %a = load {kind}, ptr %at
          %b = load {kind}, ptr %bt
          {body}
          ret void
        }}"""
    out = np.zeros((len(computations), len(a)), a.dtype)
    return simulate(compile_ptx(ir, **options), out, a, b, block=len(a)).arrays[0]


ANGULAR = ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
UNARY = {
    **{name: getattr(np, name) for name in [*ANGULAR, "exp", "exp2", "expm1", "log", "log2", "log10", "log1p"]},
    **{name: getattr(np, name) for name in ["sqrt", "cbrt", "floor", "ceil", "trunc", "rint"]},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ANGULAR},
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "erf": lambda a: np.vectorize(math.erf)(a.astype(float)),
}
BINARY = {"pow": np.power, "atan2": np.arctan2, "fmod": np.fmod, "hypot": np.hypot}


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize(("kind", "dtype", "suffix"), [("float", np.float32, "f"), ("double", np.float64, "")])
def test_libdevice(kind, dtype, suffix, level):
    rng, info = np.random.default_rng(0), np.finfo(dtype)
    special = [0, -0.0, 1, -1, np.inf, -np.inf, np.nan, info.max / 2, info.tiny, info.smallest_subnormal, 1e22, -1e9]
    huge = 2.0 ** rng.uniform(info.minexp, info.maxexp - 1, 64)
    a = np.concatenate([special, huge, rng.uniform(-1, 1, 90), rng.uniform(-80, 80, 90)]).astype(dtype)
    b = rng.permutation(a)
    calls = {name: f"@__nv_{name}{suffix}({kind} %a{f', {kind} %b' * (name in BINARY)})" for name in UNARY | BINARY}
    declarations = "\n".join(f"declare {kind} {call}" for call in calls.values())
    rows = elementwise(kind, [f"%v = call {kind} {call}" for call in calls.values()], a, b, declarations, level=level)
    with np.errstate(all="ignore"):
        wide_a, wide_b = a.astype(np.longdouble), b.astype(np.longdouble)
        for name, row in zip(calls, rows):
            expected = UNARY[name](wide_a) if name in UNARY else BINARY[name](wide_a, wide_b)
            # CUDA states a bound of at most 4 units in the last place for each of these.
            tolerance = {"rtol": 4 * info.eps, "atol": 4 * info.smallest_subnormal}
            np.testing.assert_allclose(row, expected.astype(dtype), **tolerance, err_msg=name)


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_integer_operations(bits):
    kind, wide, modulus = f"i{bits}", f"i{2 * bits}", 2**bits

    def signed(value):
        return value - modulus * (value >= modulus // 2)

    def call(name, arguments="{0} %a, {0} %b"):
        return f"%v = call {kind} @llvm.{name}.{kind}({arguments.format(kind)})"

    def high_half(extend):
        return f"""%vx = {extend} {kind} %a to {wide}
          %vy = {extend} {kind} %b to {wide}
          %vp = mul {wide} %vx, %vy
          %vh = lshr {wide} %vp, {bits}
          %v = trunc {wide} %vh to {kind}"""

    def quotient(a, b):
        return abs(signed(a)) // abs(signed(b)) * (1 if (signed(a) < 0) == (signed(b) < 0) else -1)

    amount = f"%vn = and {kind} %b, {bits - 1}\n"
    cases = {
        f"%v = sub {kind} %a, %b": lambda a, b: a - b,
        f"%v = mul {kind} %a, %b": lambda a, b: a * b,
        f"%v = udiv {kind} %a, %b": lambda a, b: a // b,
        f"%v = urem {kind} %a, 7": lambda a, b: a % 7,
        f"%v = sdiv {kind} %a, %b": quotient,
        f"%v = sdiv {kind} %a, 10": lambda a, b: quotient(a, 10),
        f"%v = srem {kind} %a, %b": lambda a, b: a - quotient(a, b) * b,
        f"{amount} %v = shl {kind} %a, %vn": lambda a, b: a << b % bits,
        f"{amount} %v = lshr {kind} %a, %vn": lambda a, b: a >> b % bits,
        f"{amount} %v = ashr {kind} %a, %vn": lambda a, b: signed(a) >> b % bits,
        f"%vc = icmp slt {kind} %a, %b\n %v = sext i1 %vc to {kind}": lambda a, b: -(signed(a) < signed(b)),
        high_half("zext"): lambda a, b: a * b >> bits,
        high_half("sext"): lambda a, b: signed(a) * signed(b) >> bits,
        call("smax"): lambda a, b: max(signed(a), signed(b)),
        call("umin"): min,
        call("uadd.sat"): lambda a, b: min(a + b, modulus - 1),
        call("ssub.sat"): lambda a, b: max(-modulus // 2, min(signed(a) - signed(b), modulus // 2 - 1)),
        call("abs", "{0} %a, i1 0"): lambda a, b: abs(signed(a)),
        call("ctpop", "{0} %a"): lambda a, b: a.bit_count(),
        call("ctlz", "{0} %b, i1 0"): lambda a, b: bits - b.bit_length(),
        call("cttz", "{0} %b, i1 0"): lambda a, b: (b & -b).bit_length() - 1,
        call("bitreverse", "{0} %a"): lambda a, b: int(f"{a:0{bits}b}"[::-1], 2),
        call("fshl", "{0} %a, {0} %b, {0} %b"): lambda a, b: (a << bits | b) << b % bits >> bits,
    }
    rng, dtype = np.random.default_rng(bits), f"u{bits // 8}"
    a, b = rng.integers(0, modulus, (2, COUNT), dtype)
    b = np.maximum(b >> rng.integers(0, bits, COUNT, dtype) * (a & 1), 1)
    for (computation, expected), row in zip(cases.items(), elementwise(kind, cases, a, b)):
        assert row.tolist() == [expected(x, y) % modulus for x, y in zip(a.tolist(), b.tolist())], computation


@pytest.mark.parametrize("options", [{"level": 0}, {"level": 3}, {"flags": ["--nvptx-short-ptr"]}])
def test_variables_switches_and_calls(options):
    cases = "".join(f"i32 {n}, label %case{n} " for n in range(6))
    bodies = "".join(
        f"case{n}:\n %r{n} = {name} i32 %a, {n + 2}\n ret i32 %r{n}\n"
        for n, name in enumerate(["add", "mul", "xor", "shl", "udiv", "urem"])
    )
    declarations = f"""
        @squares = addrspace(4) global [4 x i32] [i32 0, i32 1, i32 4, i32 9]
        @cubes = addrspace(1) global [4 x i32] [i32 0, i32 1, i32 8, i32 27]
        @tables = addrspace(1) global <{{i8, ptr}}> <{{i8 1, ptr addrspacecast (ptr addrspace(1) @cubes to ptr)}}>
        define i32 @choose(i32 %a, i32 %b) noinline {{
          switch i32 %b, label %other [{cases}]
          {bodies}
        other:
          ret i32 0
        }}
        define i32 @pick(ptr %table, i32 %a) noinline {{
          %index = and i32 %a, 3
          %at = getelementptr i32, ptr %table, i32 %index
          %value = load i32, ptr %at
          %result = call i32 @choose(i32 %value, i32 0)
          ret i32 %result
        }}"""
    computations = [
        "%v = call i32 @choose(i32 %a, i32 %b)",
        "%v = call i32 @pick(ptr addrspacecast (ptr addrspace(4) @squares to ptr), i32 %a)",
        """%vt = load ptr, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @tables, i32 1), align 1
           %v = call i32 @pick(ptr %vt, i32 %a)""",
        """%vl = alloca <4 x i32>
           store <4 x i32> <i32 0, i32 -1, i32 -2, i32 -3>, ptr %vl
           %v = call i32 @pick(ptr %vl, i32 %a)""",
    ]
    a = np.arange(64, dtype=np.int32)
    chosen = np.choose(a % 7, [a + 2, a * 3, a ^ 4, a << 5, a // 6, a % 7, 0])
    expected = [chosen, (a % 4) ** 2 + 2, (a % 4) ** 3 + 2, 2 - a % 4]
    np.testing.assert_array_equal(elementwise("i32", computations, a, a % 7, declarations, **options), expected)


def test_a_load_that_llvm_widens_past_the_end_of_a_buffer():
    ptx = compile_ptx("""
        define ptx_kernel void @test(ptr addrspace(1) %data) {
          %to_b = getelementptr i32, ptr addrspace(1) %data, i32 1
          %to_c = getelementptr i32, ptr addrspace(1) %data, i32 2
          %a = load i32, ptr addrspace(1) %data, align 16
          %b = load i32, ptr addrspace(1) %to_b, align 4
          %c = load i32, ptr addrspace(1) %to_c, align 8
          %part = add i32 %a, %b
          %sum = add i32 %part, %c
          store i32 %sum, ptr addrspace(1) %data
          ret void
        }""")
    assert "ld.global.v4" in ptx
    assert simulate(ptx, np.array([1, 2, 4], np.int32), block=1).arrays[0][0] == 7


def test_recursion_is_refused():
    declarations = "define i32 @again(i32 %a) {\n %b = call i32 @again(i32 %a)\n ret i32 %b\n }"
    with pytest.raises(Reported, match="recursion is not simulated"):
        elementwise("i32", ["%v = call i32 @again(i32 %a)"], *np.zeros((2, 1), np.int32), declarations, level=0)


def string(name, text):
    data = text.encode() + b"\0"
    return f"@{name} = addrspace(1) constant [{len(data)} x i8] [{', '.join(f'i8 {byte}' for byte in data)}]"


def generic(name):
    return f"ptr addrspacecast (ptr addrspace(1) @{name} to ptr)"


def test_printf():
    fields = "{i32, i64, double, ptr, i32, double, i32, i32, double, i64}"
    values = f"""i32 -7, i64 -1, double 2.5, {generic("word")}, i32 255, double 1.0e-5,
        i32 65, i32 -2, double 0x7FF0000000000000, i64 -5"""
    ir = f"""
        {string("format", "%+04d %llu %6.2f %-5.3s %#x %g %c %hhu %f %lld 100%% é;")}
        {string("word", "tête")}
        declare i32 @vprintf(ptr, ptr)
        define ptx_kernel void @test() {{
          %values = alloca {fields}
          store {fields} {{{values}}}, ptr %values
          call i32 @vprintf({generic("format")}, ptr %values)
          ret void
        }}"""
    line = "-007 18446744073709551615   2.50 tê   0xff 1e-05 A 254 inf -5 100% é;"
    assert simulate(compile_ptx(ir), block=2).printed == 2 * line


def test_failed_assertion():
    ir = f"""
        {string("message", "rows > 0")}
        {string("file", "model.py")}
        declare void @__assertfail(ptr, ptr, i32, ptr, i64)
        define ptx_kernel void @test() {{
          call void @__assertfail({generic("message")}, {generic("file")}, i32 12, ptr null, i64 1)
          ret void
        }}"""
    with pytest.raises(Reported, match="assertion failed at model.py:12: rows > 0"):
        simulate(compile_ptx(ir))
