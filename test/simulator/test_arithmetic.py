"""Single instructions, against exact arithmetic on fractions and integers."""

import math
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from simulate import kernel, simulate

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
REGISTERS = {16: "%h", 32: "%r", 64: "%d"}
ROUNDINGS = ["rn", "rz", "rm", "rp"]
COUNT = 512


def apply(opcode, result_dtype, *operands):
    """Runs one instruction on each set of operands."""
    table = np.zeros((len(operands[0]), 1 + len(operands)), np.uint64)
    result_bits = 8 * np.dtype(result_dtype).itemsize
    names, body = [f"{REGISTERS[result_bits]}0"], f"mad.wide.u32 %data, %t, {table[0].nbytes}, %data;"
    for index, operand in enumerate(operands, 1):
        table[:, index] = operand.view(f"u{operand.itemsize}")
        names.append(f"{REGISTERS[8 * operand.itemsize]}{index}")
        body += f"ld.b{8 * operand.itemsize} {names[-1]}, [%data + {8 * index}];"
    body += f"{opcode} {', '.join(names)}; st.b{result_bits} [%data], {names[0]};"
    table = simulate(kernel(body), table, block=len(table)).arrays[0]
    return table[:, 0].astype(f"u{result_bits // 8}").view(result_dtype)


def samples(dtype, seed):
    """Finite and not zero: any bits, values near one, small integers and halves, and the smallest values."""
    rng, size = np.random.default_rng(seed), np.dtype(dtype).itemsize
    any_bits = np.frombuffer(rng.bytes(COUNT * size), dtype)
    tiny = rng.integers(1, 99, COUNT).astype(f"u{size}").view(dtype)
    kinds = [any_bits, rng.normal(size=COUNT).astype(dtype), (rng.integers(-9, 9, COUNT) / 2).astype(dtype), tiny]
    values = np.stack(kinds)[rng.choice(4, COUNT, p=[0.4, 0.4, 0.1, 0.1]), np.arange(COUNT)]
    with np.errstate(invalid="ignore"):
        values[~np.isfinite(values) | (values == 0)] = 3
    return values


def rounded(exact, dtype, rounding):
    if exact == 0:
        return -0.0 if rounding == "rm" else 0.0
    info, size, sign = ml_dtypes.finfo(dtype), abs(exact), 1 if exact > 0 else -1
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    step = Fraction(2) ** (max(exponent - (size < Fraction(2) ** exponent), info.minexp) - info.nmant)
    down = rounding in ("rz", "rm" if exact > 0 else "rp")
    size = (round if rounding == "rn" else math.floor if down else math.ceil)(size / step) * step
    if size > Fraction(float(info.max)):
        size = float(info.max) if down else math.inf
    return sign * float(size)


def assert_same(actual, expected):
    assert [repr(float(value)) for value in actual] == [repr(float(value)) for value in expected]


def square_root(a):
    """Close enough to round as the root does."""
    scaled = int(a * 4**1200)
    root = math.isqrt(scaled)
    return (root + Fraction(root * root != scaled, 2)) / 2**1200


OPERATIONS = {
    "add": (2, operator.add),
    "sub": (2, operator.sub),
    "mul": (2, operator.mul),
    "fma": (3, lambda a, b, c: a * b + c),
    "div": (2, operator.truediv),
    "rcp": (1, lambda a: 1 / a),
    "sqrt": (1, square_root),
}


@pytest.mark.parametrize(
    ("name", "rounding", "kind"),
    [(name, rounding, kind) for name in OPERATIONS for rounding in ROUNDINGS for kind in ("f32", "f64")]
    + [(name, "rn", "f16") for name in ("add", "sub", "mul", "fma")]
    + [("fma", "rn", "bf16")],
)
def test_rounded_arithmetic(name, rounding, kind):
    (arity, operation), dtype = OPERATIONS[name], FLOATS[kind]
    operands = [np.abs(samples(dtype, 0)) if name == "sqrt" else samples(dtype, seed) for seed in range(arity)]
    exact = [operation(*(Fraction(float(value)) for value in values)) for values in zip(*operands)]
    actual = apply(f"{name}.{rounding}.{kind}", dtype, *operands)
    assert_same(actual, [rounded(value, dtype, rounding) for value in exact])
    if kind != "f64" and name in ("add", "sub", "mul", "fma"):
        pair = f"u{2 * dtype(0).itemsize}"
        pairs = apply(f"{name}.{rounding}.{kind}x2", pair, *(operand.view(pair) for operand in operands))
        assert_same(pairs.view(dtype), actual)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("kind", ["f16", "bf16"])
@pytest.mark.parametrize("name", ["add", "sub", "fma"])
def test_mixed_precision(name, kind, rounding):
    arity, operation = OPERATIONS[name]
    operands = [*(samples(FLOATS[kind], seed) for seed in range(1, arity)), samples(np.float32, 0)]
    exact = [operation(*(Fraction(float(value)) for value in values)) for values in zip(*operands)]
    actual = apply(f"{name}.{rounding}.f32.{kind}", np.float32, *operands)
    assert_same(actual, [rounded(value, np.float32, rounding) for value in exact])


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(("to", "source"), [("f32", "f64"), ("f16", "f64"), ("f16", "f32"), ("bf16", "f32")])
def test_narrowing(to, source, rounding):
    values = samples(FLOATS[source], 0)
    expected = [rounded(Fraction(float(value)), FLOATS[to], rounding) for value in values]
    assert_same(apply(f"cvt.{rounding}.{to}.{source}", FLOATS[to], values), expected)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(("kind", "integer"), [("f16", "s16"), ("f32", "u32"), ("f32", "s64"), ("f64", "u64")])
def test_between_floats_and_integers(kind, integer, rounding):
    dtype, limits = FLOATS[kind], np.iinfo(f"{integer[0].replace('s', 'i')}{int(integer[1:]) // 8}")
    integers = np.random.default_rng(0).integers(limits.min, limits.max, COUNT, limits.dtype)
    expected = [rounded(Fraction(int(value)), dtype, rounding) if value else 0 for value in integers]
    assert_same(apply(f"cvt.{rounding}.{kind}.{integer}", dtype, integers), expected)
    values, whole = samples(dtype, 0), {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[rounding]
    expected = [min(max(whole(float(value)), limits.min), limits.max) for value in values]
    assert apply(f"cvt.{rounding}i.{integer}.{kind}", limits.dtype, values).tolist() == expected


@pytest.mark.parametrize(("kind", "dtype"), [("e4m3", ml_dtypes.float8_e4m3fn), ("e5m2", ml_dtypes.float8_e5m2)])
def test_fp8(kind, dtype):
    every = np.arange(256, dtype=np.uint8)
    widened = apply(f"cvt.rn.f16x2.{kind}x2", np.uint32, every.view(np.uint16))
    assert_same(widened.view(np.float16), every.view(dtype))
    values, largest = samples(np.float32, 0), float(ml_dtypes.finfo(dtype).max)
    narrowed = apply(f"cvt.rn.satfinite.{kind}x2.f32", np.uint16, values[1::2].copy(), values[::2].copy())
    assert_same(narrowed.view(dtype), values.clip(-largest, largest).astype(dtype))


@pytest.mark.parametrize(
    ("kind", "dtype", "bits"),
    [("e2m1", ml_dtypes.float4_e2m1fn, 4), ("e2m3", ml_dtypes.float6_e2m3fn, 8), ("e3m2", ml_dtypes.float6_e3m2fn, 8)],
)
def test_narrower_than_a_byte(kind, dtype, bits):
    every = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=np.uint16)
    widened = apply(f"cvt.rn.f16x2.{kind}x2", np.uint32, every[::2] | every[1::2] << bits)
    assert_same(widened.view(np.float16), every.astype(np.uint8).view(dtype))
    values = np.concatenate([samples(np.float32, 0), np.arange(-128, 128, dtype=np.float32) / 16])
    narrowed = apply(f"cvt.rn.satfinite.{kind}x2.f32", np.uint16, values[1::2].copy(), values[::2].copy())
    halves = np.stack([narrowed % 2**bits, narrowed >> bits], 1).astype(np.uint8)
    largest = float(ml_dtypes.finfo(dtype).max)
    assert_same(halves.ravel().view(dtype), values.clip(-largest, largest).astype(dtype))


def test_ue8m0():
    every = np.arange(256, dtype=np.uint8)
    widened = apply("cvt.rn.bf16x2.ue8m0x2", np.uint32, every.view(np.uint16))
    assert_same(widened.view(ml_dtypes.bfloat16), every.view(ml_dtypes.float8_e8m0fnu))
    values = np.abs(samples(np.float32, 0))
    for rounding, whole in [("rz", np.floor), ("rp", np.ceil)]:
        narrowed = apply(f"cvt.{rounding}.satfinite.ue8m0x2.f32", np.uint16, values[1::2].copy(), values[::2].copy())
        np.testing.assert_array_equal(
            narrowed.view(np.uint8), (whole(np.log2(values.astype(float))) + 127).clip(0, 254)
        )


NAN, INFINITY, ONE, MINUS = 0x7FFFFFFF, 0x7F800000, 0x3F800000, 0x80000000


@pytest.mark.parametrize(
    ("opcode", "operands", "expected"),
    [
        ("add.f32", [INFINITY, MINUS | INFINITY], NAN),
        ("add.rz.f32", [INFINITY, ONE], INFINITY),
        ("add.rm.f32", [0, 0], 0),
        ("add.ftz.f32", [MINUS | 5, MINUS | 5], MINUS),
        ("mul.ftz.f32", [0x00800000, 0x3F000000], 0),
        ("add.sat.f32", [ONE, ONE], ONE),
        ("add.sat.f32", [NAN, ONE], 0),
        ("fma.rn.relu.f16x2", [0xBC003C00, 0x40004000, 0], 0x00004000),
        ("neg.bf16x2", [0x8001_0002], 0x0001_8002),
        ("min.f32", [0, MINUS], MINUS),
        ("max.f32", [NAN, ONE], ONE),
        ("max.f32", [5, NAN, ONE], ONE),
        ("max.NaN.f32", [ONE, 0x7FC00000], NAN),
        ("max.xorsign.abs.f32", [ONE, MINUS | 5], MINUS | ONE),
        ("copysign.f32", [MINUS, ONE], MINUS | ONE),
        ("div.approx.f32", [0x7F000000, 0x7F000000], 0),
        ("div.full.f32", [0x7F000000, 0x7F000000], ONE),
        ("ex2.approx.f16x2", [0x4200_BC00], 0x4800_3800),
        ("rsqrt.approx.ftz.f32", [5], INFINITY),
        ("cvt.rna.tf32.f32", [ONE | 0x1000], ONE | 0x2000),
        ("cvt.rni.f32.f32", [0x40200000], 0x40000000),
        ("cvt.rzi.s32.f32", [NAN], 0),
        ("cvt.rn.f16x2.f32", [ONE, INFINITY], 0x3C00_7C00),
        ("cvt.rn.satfinite.f16x2.f32", [NAN, INFINITY], 0x7FFF_7BFF),
        ("cvt.rz.relu.bf16x2.f32", [MINUS | ONE, ONE | 0xFFFF], 0x0000_3F80),
        ("cvt.rn.satfinite.e2m1x2.f32", [MINUS | NAN, MINUS | INFINITY], 0x7F),
        ("cvt.rp.ue8m0x2.f32", [INFINITY - 1, 0], 0xFF00),
        ("cvt.rz.satfinite.ue8m0x2.f32", [NAN, INFINITY], 0xFFFE),
        ("cvt.s32.s8", [0x180], -128),
        ("cvt.sat.u8.s32", [-4], 0),
        ("cvt.pack.sat.s8.s32.b32", [999, -999, 0x1234], 0x1234_7F80),
        ("set.ltu.u32.f32", [NAN, ONE], -1),
        ("set.ne.f32.f32", [NAN, ONE], 0),
        ("set.lt.f16x2.f16x2", [0x0000_3C00, 0x3C00_0000], 0x3C00_0000),
        ("slct.u32.s32", [1, 2, -1], 2),
        ("add.sat.s32", [0x7FFFFFFF, 1], 0x7FFFFFFF),
        ("mul.hi.s32", [-2, 3], -1),
        ("mad.hi.u32", [-2, 3, 5], 7),
        ("mul24.hi.s32", [0xFF800000, 0x10000], -0x800000),
        ("mul24.lo.u32", [0x1000002, 3], 6),
        ("sad.s32", [-3, 4, 10], 17),
        ("div.s32", [MINUS, -1], MINUS),
        ("rem.s32", [-7, 4], -3),
        ("dp4a.u32.s32", [0xFF000102, 0xFF000304, 1], -243),
        ("dp2a.hi.s32.u32", [0xFFFF0002, 0xFF030000, 0], -249),
        ("shl.b32", [1, 32], 0),
        ("shr.s32", [MINUS, 99], -1),
        ("shf.l.wrap.b32", [0xAB000000, 0x12, 40], 0x12AB),
        ("shf.r.clamp.b32", [1, 2, 40], 2),
        ("bfe.s32", [0x0F0, 4, 4], -1),
        ("bfe.s32", [MINUS, 28, 9], -8),
        ("bfe.u32", [-1, 28, 9], 15),
        ("bfi.b32", [0xFF, 0x1000, 4, 4], 0x10F0),
        ("bfind.s32", [-5], 2),
        ("bfind.shiftamt.u32", [1], 31),
        ("szext.wrap.s32", [0x80, 8], -128),
        ("bmsk.clamp.b32", [28, 8], 0xF0000000),
        ("prmt.b32", [0x33221100, 0x77E65544, 0xE740], 0xFF774400),
        ("prmt.b32.b4e", [0x33221100, 0x77665544, 1], 0x66770011),
    ],
)
def test_instruction(opcode, operands, expected):
    words = [np.array([operand % 2**32], np.uint32) for operand in operands]
    assert hex(apply(opcode, np.uint32, *words)[0]) == hex(expected % 2**32)


def test_lop3_follows_its_table():
    body = "".join(f"lop3.b32 %r0, 0xF0, 0xCC, 0xAA, {table}; st.u8 [%data + {table}], %r0;" for table in range(256))
    assert list(simulate(kernel(body), np.zeros(256, np.uint8), block=1).arrays[0]) == list(range(256))


def test_carry_chains():
    body = """
      ld.v2.u32 {%r0, %r1}, [%data]; ld.v2.u32 {%r2, %r3}, [%data + 8];
      add.cc.u32 %r4, %r0, %r2; addc.cc.u32 %r5, %r1, %r3; addc.u32 %r6, 0, 0;
      sub.cc.u32 %r8, %r2, %r0; subc.cc.u32 %r9, %r3, %r1; subc.u32 %r10, 0, 0;
      mad.lo.cc.u32 %r12, %r0, %r1, %r2; madc.hi.cc.u32 %r13, %r0, %r1, %r3; addc.u32 %r14, 0, 0;
      st.v4.u32 [%data], {%r4, %r5, %r6, 0};
      st.v4.u32 [%data + 16], {%r8, %r9, %r10, %r10};
      st.v4.u32 [%data + 32], {%r12, %r13, %r14, 0};"""
    a, b = 0xFFFFFFF0_F0000007, 0x90000000_E0000001
    result = simulate(kernel(body), np.array([[a, b], [0, 0], [0, 0]], np.uint64), block=1).arrays[0]
    numbers = [int.from_bytes(row.tobytes(), "little", signed=True) for row in result]
    assert numbers == [a + b, b - a, (a >> 32) * (a % 2**32) + b]


@pytest.mark.parametrize(
    ("operation", "operands", "before", "after"),
    [
        ("min.s32", "-1", 5, 0xFFFFFFFF),
        ("min.u32", "-1", 5, 5),
        ("inc.u32", "5", 5, 0),
        ("dec.u32", "9", 0, 9),
        ("xor.b32", "3", 5, 6),
        ("exch.b32", "3", 5, 3),
        ("cas.b32", "5, 8", 5, 8),
        ("cas.b32", "4, 8", 5, 5),
        ("add.f32", "0f00000001", 5, 0),
        ("add.noftz.f16x2", "%r1", 0x3C00_0005, 0x4000_0006),
    ],
)
def test_atomic(operation, operands, before, after):
    body = f"mov.b32 %r1, 0x3C000001; atom.global.{operation} %r0, [%data], {operands}; st.u32 [%data + 4], %r0;"
    assert list(simulate(kernel(body), np.array([before, 0], np.uint32), block=1).arrays[0]) == [after, before]


def test_multimem_reaches_one_gpu():
    body = """
      multimem.st.relaxed.sys.global.b32 [pool + 199999996], 0x3C004000;
      mov.b32 %r0, 0x3C003C00;
      multimem.red.release.sys.global.add.f16x2 [pool + 199999996], %r0;
      multimem.ld_reduce.acquire.sys.global.add.acc::f32.f16x2 %r0, [pool + 199999996];
      multimem.ld_reduce.weak.global.max.s32 %r1, [pool];
      st.v2.u32 [%data], {%r0, %r1};"""
    ptx = kernel(body, ".global .align 4 .b8 pool[200000000] = {7};")
    assert list(simulate(ptx, np.zeros(2, np.uint32), block=1).arrays[0]) == [0x40004200, 7]
