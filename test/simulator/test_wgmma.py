"""`wgmma` and `stmatrix`: Triton's PTX gives NumPy's answers, and each planted mistake draws its report."""

import numpy as np
import pytest
from ml_dtypes import bfloat16, float8_e4m3fn, float8_e5m2
from peer import attend, multiply, ran, replacing, run
from simulate import Reported, kernel, simulate
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("dtype", "accumulator", "instruction"),
    [
        (np.float16, np.float32, "k16.f32.f16.f16"),
        (bfloat16, np.float32, "k16.f32.bf16.bf16"),
        (np.float32, np.float32, "k8.f32.tf32.tf32"),
        (np.int8, np.int32, "k32.s32.s8.s8"),
        (float8_e4m3fn, np.float32, "k32.f32.e4m3.e4m3"),
        (float8_e5m2, np.float32, "k32.f32.e5m2.e5m2"),
    ],
)
def test_matmul(dtype, accumulator, instruction, transposed):
    assert ran(multiply(dtype, accumulator, transposed=transposed, gpu=90, step=64), "wgmma.*" + instruction)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("warps", [4, 8])
def test_attention(warps, seed):
    assert ran(attend(gpu=90, warps=warps, seed=seed), "wgmma.mma_async")


def test_f16_sums():
    """Triton unpacks these before its wait, and ptxas says that it adds a wait to mend that."""
    with pytest.raises(Reported, match=r"(?s)read of an accumulator register.*mov\.b32 \{"):
        multiply(np.float16, np.float16, gpu=90)

    mend = replacing(r"wgmma\.commit_group\S*;", r"\g<0> wgmma.wait_group.sync.aligned 0;")
    assert ran(multiply(np.float16, np.float16, gpu=90, edit=mend), "wgmma.*k16.f16.f16.f16")


@gluon.constexpr_function
def shared_layout(shape, span, bits, transposed):
    """With no swizzle, a tile is made of blocks of 8 lines of 16 bytes."""
    if span:
        return gl.NVMMASharedLayout(span, bits, 2, transposed)
    lines, length = shape[::-1] if transposed else shape
    along = [[0, 1 << bit] for bit in range(length.bit_length() - 1)]
    across = [[1 << bit, 0] for bit in range(lines.bit_length() - 1)]
    in_chunk = (128 // bits).bit_length() - 1
    bases = along[:in_chunk] + across[:3] + along[in_chunk:] + across[3:]
    return gl.SharedLinearLayout([basis[::-1] if transposed else basis for basis in bases], alignment=128)


@gluon.jit
def one_product(a, b, c, K: gl.constexpr, SPAN: gl.constexpr, A: gl.constexpr, B: gl.constexpr, ADD: gl.constexpr):
    """128 x 128 x K. A and B name the axis along which each is contiguous in shared memory."""
    bits: gl.constexpr = a.dtype.element_ty.primitive_bitwidth
    sums: gl.constexpr = gl.NVMMADistributedLayout([3, 0], [4, 1], [16, 128, 256 // bits])
    plain: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    down, across = gl.arange(0, 128, gl.SliceLayout(1, plain))[:, None], gl.arange(0, 128, gl.SliceLayout(0, plain))
    left = gl.load(a + down * K + gl.arange(0, K, gl.SliceLayout(0, plain))[None, :])
    right = gl.load(b + gl.arange(0, K, gl.SliceLayout(1, plain))[:, None] * 128 + across[None, :])
    if A == "registers":
        left = gl.convert_layout(left, gl.DotOperandLayout(0, sums, 32 // bits))
    else:
        left = gl.allocate_shared_memory(left.dtype, [128, K], shared_layout([128, K], SPAN, bits, A == "m"), left)
    right = gl.allocate_shared_memory(right.dtype, [K, 128], shared_layout([K, 128], SPAN, bits, B == "k"), right)
    hopper.fence_async_shared()
    total = hopper.warpgroup_mma(left, right, gl.full([128, 128], 5, c.dtype.element_ty, sums), use_acc=ADD)
    gl.store(c + down * 128 + across[None, :], gl.convert_layout(total, plain))


@pytest.mark.parametrize(
    ("dtype", "span", "a_major", "b_major"),
    [(np.float16, span, *majors) for span in (0, 32, 64, 128) for majors in ("kn", "mk")]
    + [(dtype, span, "k", "k") for dtype, span in [(np.float32, 0), (np.float32, 128), (np.int8, 32), (np.int8, 64)]]
    + [(dtype, 64, "registers", "k") for dtype in (bfloat16, np.float32, np.int8, float8_e4m3fn)],
)
def test_operand_layouts(dtype, span, a_major, b_major):
    rng, depth, adds = np.random.default_rng(0), 64, span != 64
    a, b = (rng.integers(-3, 4, size).astype(dtype) for size in [(128, depth), (depth, 128)])
    c = np.zeros((128, 128), np.int32 if dtype == np.int8 else np.float32)
    outcome = run(one_product, a, b, c, gpu=90, K=depth, SPAN=span, A=a_major, B=b_major, ADD=adds)
    np.testing.assert_array_equal(outcome.arrays[2], a.astype(float) @ b.astype(float) + 5 * adds)
    assert ran(outcome, "wgmma.mma_async")


@gluon.jit
def through_shared(x, y, TRANSPOSED: gl.constexpr):
    sums: gl.constexpr = gl.NVMMADistributedLayout([3, 0], [4, 1], [16, 64, 16])
    plain: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    offsets = (
        gl.arange(0, 64, gl.SliceLayout(1, sums))[:, None] * 64 + gl.arange(0, 64, gl.SliceLayout(0, sums))[None, :]
    )
    tile = gl.allocate_shared_memory(gl.float16, [64, 64], shared_layout([64, 64], 128, 16, TRANSPOSED))
    tile.store(gl.load(x + offsets))
    gl.store(y + gl.convert_layout(offsets, plain), tile.load(plain))


@pytest.mark.parametrize("transposed", [False, True])
def test_stmatrix(transposed):
    x = np.random.default_rng(0).normal(size=(64, 64)).astype(np.float16)
    outcome = run(through_shared, x, np.zeros_like(x), gpu=90, TRANSPOSED=transposed)
    np.testing.assert_array_equal(outcome.arrays[1], x)
    assert ran(outcome, "stmatrix.*trans" if transposed else "stmatrix.*x4.shared")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("pattern", "replacement", "report"),
    [
        (r"fence\.proxy\.async\S*;", "", r"no fence\.proxy\.async orders this read.*wgmma.*cp\.async"),
        (r"fence\.proxy\.async\S*;", "fence.proxy.async.global;", r"no fence\.proxy\.async"),
        (r"(cp\.async\.wait_group\s+2;)([\s\S]*?)(fence\.proxy\S*;)", r"\1\3\2", None),
        (r"(cp\.async\.wait_group\s+2;)([\s\S]*?)(fence\.proxy\S*;)", r"\3\1\2", r"no fence\.proxy\.async"),
        (r"wgmma\.fence\S*;", "", r"no wgmma\.fence"),
        (r"(wgmma\.wait_group\S*) 1;", r"\1 2;", r"asynchronous read of them is in flight.*cp\.async.*wgmma"),
        (r"(wgmma\.wait_group\S* 1;[\s\S]*?)bar\.sync\s+0;", r"\1", r"race|in flight"),
        (r"(wgmma\.wait_group\S*) 0;", r"\1 1;", r"in flight"),
        (r"cp\.async\.wait_group\s+2;", "", r"a copy to there is in flight.*wgmma"),
    ],
)
def test_matmul_with_an_edit(pattern, replacement, report, seed):
    edit = replacing(pattern, replacement)
    if report is None:
        multiply(np.float16, np.float32, gpu=90, seed=seed, edit=edit)
    else:
        with pytest.raises(Reported, match="(?s)" + report):
            multiply(np.float16, np.float32, gpu=90, seed=seed, edit=edit)


STEPS = {
    "fence": "wgmma.fence.sync.aligned;",
    "multiply": """wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16
        {%r0, %r1, %r2, %r3}, {%r4, %r5, %r6, %r7}, %d0, 1, -1, 1, 0;""",
    "other_shape": "wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%r0, %r1, %r2, %r3}, %d0, %d0, 1, 1, 1;",
    "commit": "wgmma.commit_group.sync.aligned;",
    "wait": "wgmma.wait_group.sync.aligned 0;",
    "copy": "mov.b32 %r8, %r0;",
    "copy_back": "mov.b32 %r0, %r8;",
    "read_copy": "add.f32 %r9, %r8, %r8;",
    "read": "add.f32 %r9, %r0, %r0;",
    "clear": "mov.b32 %r0, 0;",
    "write_a": "add.u32 %r4, %r5, 0;",
    "vary_by_lane": "mad.wide.u32 %d0, %t, 1, %d0;",
    "vary_by_warp": "shr.u32 %r9, %t, 5; mad.wide.u32 %d0, %r9, 1, %d0;",
}


def take_steps(steps, block=128):
    """A and B are all ones, and A is negated, so each product takes 16 from the sums."""
    body = f"""
      {"".join(f"mov.b32 %r{index}, {0x3C003C00 * (index > 3)};" for index in range(8))}
      st.shared.u32 [%own_tile], %r4; fence.proxy.async; bar.sync 0;
      shr.u32 %r9, %tile, 4; cvt.u64.u32 %d0, %r9; or.b64 %d0, %d0, {8 << 16};
      {"".join(STEPS[step] for step in steps.split())}
      st.global.u32 [%own_data], %r0;"""
    return set(simulate(kernel(body), np.zeros(128, np.float32), block=block).arrays[0])


def test_moves_carry_sums_that_are_in_flight():
    assert take_steps("fence multiply copy copy_back multiply commit copy wait read_copy read write_a") == {-32}


@pytest.mark.parametrize(
    ("steps", "report"),
    [
        ("multiply commit wait", "no wgmma.fence comes before"),
        ("fence multiply commit wait write_a multiply commit wait", "no wgmma.fence follows the write"),
        ("fence multiply commit read wait", "read of an accumulator"),
        ("fence multiply wait", "read of an accumulator"),
        ("fence multiply commit copy read_copy wait", "read of an accumulator"),
        ("fence multiply other_shape commit wait", "read of an accumulator"),
        ("fence multiply commit clear wait", "write to an accumulator"),
        ("fence multiply commit copy copy_back clear wait", "write to an accumulator"),
        ("fence multiply commit write_a wait", "write to a register of A"),
        ("vary_by_lane fence multiply commit wait", "the lanes of a warp differ"),
        ("vary_by_warp fence multiply commit wait", "the warps of a warpgroup differ"),
    ],
)
def test_misuse(steps, report):
    with pytest.raises(Reported, match=report):
        take_steps(steps)


def test_a_warpgroup_has_four_warps():
    with pytest.raises(Reported, match="not all four warps"):
        take_steps("fence multiply commit wait", block=96)


@pytest.mark.parametrize("transpose", ["", ".trans"])
def test_stmatrix_stores_rows(transpose):
    body = f"""
      ld.global.u32 %r0, [%own_data]; ld.global.u32 %r1, [%own_data + 128];
      mad.lo.u32 %r2, %t, 16, %tile;
      stmatrix.sync.aligned.m8n8.x2{transpose}.shared.b16 [%r2], {{%r0, %r1}};
      ld.shared.u32 %r0, [%own_tile]; ld.shared.u32 %r1, [%own_tile + 128];
      st.global.u32 [%own_data], %r0; st.global.u32 [%own_data + 128], %r1;"""
    matrices = np.arange(128, dtype=np.uint16).reshape(2, 8, 8)
    expected = matrices.transpose(0, 2, 1) if transpose else matrices
    np.testing.assert_array_equal(simulate(kernel(body), matrices).arrays[0], expected)
