"""The `mma` forms of Turing, Ada and Blackwell, on Triton's PTX where it has them."""

import numpy as np
import pytest
import triton
import triton.language as tl
from ml_dtypes import float4_e2m1fn, float6_e2m3fn, float6_e3m2fn, float8_e4m3fn, float8_e5m2
from peer import multiply, ran, replacing, run
from simulate import kernel, simulate

FORMATS = {
    "e2m1": float4_e2m1fn,
    "e2m3": float6_e2m3fn,
    "e3m2": float6_e3m2fn,
    "e4m3": float8_e4m3fn,
    "e5m2": float8_e5m2,
}


def test_m8n8k16():
    """Triton has no Turing `mma`. By the ISA, lanes hold A by rows, B by columns and C by rows, in order."""
    rng = np.random.default_rng(0)
    a, b, c = *rng.integers(-128, 128, (2, 8, 16), np.int8), rng.integers(-99, 99, (8, 8), np.int32)
    body = """
      mad.wide.u32 %d0, %t, 16, %data;
      ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%d0];
      mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r2, %r3}, {%r0}, {%r1}, {%r2, %r3};
      st.global.v2.u32 [%d0 + 8], {%r2, %r3};"""
    registers = np.hstack([part.view(np.int32).reshape(32, -1) for part in (a, b, c)])
    result = simulate(kernel(body), registers).arrays[0][:, 2:].reshape(8, 8)
    np.testing.assert_array_equal(result, a.astype(int) @ b.T + c)


@pytest.mark.parametrize("name", ["e4m3", "e5m2"])
def test_fp8_with_f16_sums(name):
    assert ran(multiply(FORMATS[name], np.float16, gpu=89), f"m16n8k32.row.col.f16.{name}.{name}.f16")


def test_fp8_with_a_kind():
    edit = replacing(r"row\.col", "row.col.kind::f8f6f4")
    assert ran(multiply(float8_e4m3fn, np.float32, gpu=120, edit=edit), "kind::f8f6f4")


@triton.jit
def scaled(a, b, a_scales, b_scales, c, A: tl.constexpr, B: tl.constexpr, RUNS: tl.constexpr):
    """128 x 128 x 128. Both factors are contiguous along K."""
    lines = tl.arange(0, 128)[:, None]
    a_bytes: tl.constexpr = 64 if A == "e2m1" else 128
    b_bytes: tl.constexpr = 64 if B == "e2m1" else 128
    left = tl.load(a + lines * a_bytes + tl.arange(0, a_bytes))
    right = tl.load(b + lines * b_bytes + tl.arange(0, b_bytes))
    runs = lines * RUNS + tl.arange(0, RUNS)
    total = tl.dot_scaled(left, tl.load(a_scales + runs), A, right.T, tl.load(b_scales + runs), B)
    tl.store(c + lines * 128 + tl.arange(0, 128), total)


@pytest.mark.parametrize(
    ("names", "runs", "instruction"),
    [
        (("e4m3", "e5m2"), 4, "mxf8f6f4.block_scale.scale_vec::1X"),
        (("e2m1", "e2m1"), 4, "mxf4nvf4.block_scale.scale_vec::2X"),
        (("e2m1", "e2m1"), 4, "mxf4.block_scale.f32"),
        (("e2m1", "e2m1"), 8, "mxf4nvf4.block_scale.scale_vec::4X.*ue4m3"),
        (("e4m3", "e2m1"), 4, "cvt.rn.bf16x2.e2m1x2"),
    ],
)
def test_block_scales(names, runs, instruction):
    rng, factors, scales, exact = np.random.default_rng(0), [], [], []
    for name in names:
        values = rng.uniform(-6, 6, (128, 128)).astype(float4_e2m1fn).astype(float)
        bits = values.astype(FORMATS[name]).view(np.uint8)
        factors.append(bits[:, ::2] | bits[:, 1::2] << 4 if name == "e2m1" else bits)
        steps = rng.integers(1, 6, (128, runs))
        scales.append(steps.astype(float8_e4m3fn) if runs == 8 else (steps + 124).astype(np.uint8))
        exact.append(values * (steps if runs == 8 else 2.0 ** (steps - 3)).repeat(128 // runs, 1))
    # Triton spells this kind another way.
    options = {"edit": replacing(r"nvf4(\S*)\.scale_vec::2X", r"\1")} if "mxf4." in instruction else {}
    c = np.zeros((128, 128), np.float32)
    outcome = run(scaled, *factors, *scales, c, gpu=120, A=names[0], B=names[1], RUNS=runs, **options)
    np.testing.assert_array_equal(outcome.arrays[4], exact[0] @ exact[1].T)
    assert ran(outcome, instruction)


def first_sums(opcode, byte, scales=""):
    """Each lane's c0 and c2, when every byte of A and B is the same. Lane l's byte j of %r2 is 127 + l % 4 + 4 * j."""
    body = f"""
      mov.b32 %r0, {byte * 0x01010101}; mov.b32 %r1, 0;
      and.b32 %r2, %t, 3; mad.lo.u32 %r2, %r2, 0x01010101, 0x8B87837F;
      mma.sync.aligned.m16n8k32.row.col.{opcode}
        {{%r4, %r5, %r6, %r7}}, {{%r0, %r0, %r0, %r0}}, {{%r0, %r0}}, {{%r1, %r1, %r1, %r1}} {scales};
      st.global.v2.u32 [%data], {{%r4, %r6}};"""
    return list(simulate(kernel(body), np.zeros(2, np.float32)).arrays[0])


@pytest.mark.parametrize(("name", "shift"), [("e2m1", 2), ("e2m3", 0), ("e3m2", 0)])
def test_narrow_elements_in_bytes(name, shift):
    byte = int(np.array(-1.5, FORMATS[name]).view(np.uint8)) << shift
    assert first_sums(f"kind::f8f6f4.f32.{name}.{name}.f32", byte) == [32 * 2.25] * 2


def test_scale_selectors():
    opcode, one = "kind::mxf8f6f4.block_scale.f32.e4m3.e4m3.f32.ue8m0", 0x38
    assert first_sums(opcode, one, ", %r2, {1, 1}, %r2, {2, 3}") == [32 * 2**6 * 2**11, 32 * 2**7 * 2**11]
    assert np.isnan(first_sums(opcode, one, ", %r2, {0, 2}, %r2, {0, 0}")).all()
