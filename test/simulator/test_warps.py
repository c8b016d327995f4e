"""Lanes, warps and blocks that work together."""

import numpy as np
import pytest
from simulate import kernel, simulate

LANES = range(32)


def result_of(body, threads=32, **launch):
    ptx = kernel(f"{body} st.global.u32 [%own_data], %r0;")
    return list(simulate(ptx, np.zeros(threads, np.uint32), **{"block": threads, **launch}).arrays[0])


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("shfl.sync.up.b32 %r0, %t, 3, 0, -1;", lambda t: t - 3 if t >= 3 else t),
        ("shfl.sync.down.b32 %r0, %t, 3, 0x181f, -1;", lambda t: t + 3 if t % 8 < 5 else t),
        ("shfl.sync.idx.b32 %r0, %t, 6, 0x1c1f, -1;", lambda t: t // 4 * 4 + 2),
        ("shfl.sync.up.b32 %r1|%p0, %t, 2, 0x1000, -1; selp.u32 %r0, 1, 0, %p0;", lambda t: t % 16 >= 2),
        ("setp.lt.u32 %p0, %t, 4; vote.sync.ballot.b32 %r0, !%p0, -1;", lambda t: 0xFFFFFFF0),
        ("setp.lt.u32 %p0, %t, 4; vote.sync.any.pred %p1, %p0, -1; selp.u32 %r0, 1, 0, %p1;", lambda t: 1),
        ("setp.lt.u32 %p0, %t, 4; vote.sync.all.pred %p1, %p0, -1; selp.u32 %r0, 1, 0, %p1;", lambda t: 0),
        (
            "and.b32 %r1, %t, 16; shl.b32 %r1, 0xffff, %r1; redux.sync.add.u32 %r0, %t, %r1;",
            lambda t: 120 + t // 16 * 256,
        ),
        ("sub.s32 %r1, %t, 9; redux.sync.max.s32 %r0, %r1, -1;", lambda t: 22),
        ("shr.u32 %r1, %t, 2; match.any.sync.b32 %r0, %r1, -1;", lambda t: 15 << t // 4 * 4),
        (
            "mov.u32 %r0, 0; setp.lt.u32 %p0, %t, 4; @%p0 bra over; activemask.b32 %r0; over:",
            lambda t: 0xFFFFFFF0 * (t > 3),
        ),
        ("mov.u32 %r0, %lanemask_le;", lambda t: (2 << t) - 1),
        ("mov.u32 %r0, %lanemask_gt;", lambda t: 2**32 - (2 << t)),
    ],
)
def test_warp_instruction(body, expected):
    assert result_of(body) == [expected(t) for t in LANES]


def test_a_block_of_three_axes_with_a_partial_warp():
    body = """
      mov.u32 %r1, %tid.y; mov.u32 %r2, %tid.z; mov.u32 %r3, %ntid.x;
      mad.lo.u32 %r1, %r2, 3, %r1; mad.lo.u32 %r1, %r1, %r3, %t; mad.wide.u32 %own_data, %r1, 4, %data;
      bar.sync 0;
      mov.u32 %r0, %laneid;"""
    assert result_of(body, 45, block="5,3,3") == [t % 32 for t in range(45)]


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("count", [1, 2, 4])
def test_ldmatrix(count, transposed):
    results = ", ".join(f"%r{1 + index}" for index in range(count))
    body = f"""
      mad.wide.u32 %d0, %t, 16, %data;
      mad.lo.u32 %r0, %t, 16, %tile;
      cp.async.cg.shared.global [%r0], [%d0], 16;
      cp.async.wait_all;
      bar.sync 0;
      ldmatrix.sync.aligned.m8n8.x{count}{".trans" * transposed}.shared.b16 {{{results}}}, [%r0];
      st.global.v4.u32 [%d0], {{%r1, %r2, %r3, %r4}};"""
    matrices = np.arange(256, dtype=np.uint16).reshape(4, 8, 8)
    held = simulate(kernel(body), matrices).arrays[0].reshape(32, 4, 2)
    expected = matrices.transpose(0, 2, 1) if transposed else matrices
    np.testing.assert_array_equal(held.transpose(1, 0, 2).reshape(4, 8, 8)[:count], expected[:count])


# The shapes that Triton does not emit. For element i of the lane in group g at place t: its row and column in A, and
# its row in B, whose column is g.
@pytest.mark.parametrize(
    ("opcode", "dtypes", "in_a", "in_b"),
    [
        (
            "m16n8k8.row.col.f32.f16.f16.f32",
            "eef",
            lambda g, t, i: (g + 8 * (i > 1), 2 * t + i % 2),
            lambda t, i: 2 * t + i,
        ),
        ("m16n8k4.row.col.f32.tf32.tf32.f32", "fff", lambda g, t, i: (g + 8 * i, t), lambda t, i: t),
        (
            "m16n8k16.row.col.s32.u8.s8.s32",
            "Bbi",
            lambda g, t, i: (g + 8 * (i > 3), 4 * t + i % 4),
            lambda t, i: 4 * t + i,
        ),
    ],
)
def test_short_mma(opcode, dtypes, in_a, in_b):
    rng, depth = np.random.default_rng(0), 4 * 4 // np.dtype(dtypes[0]).itemsize
    a, b = rng.integers(0, 256, (16, depth)).astype(dtypes[0]), rng.integers(-128, 128, (depth, 8)).astype(dtypes[1])
    c = rng.integers(-99, 99, (16, 8)).astype(dtypes[2])
    places = [divmod(lane, 4) for lane in LANES]

    def accumulators(matrix):
        return np.array([[matrix[g + 8 * (i > 1), 2 * t + i % 2] for i in range(4)] for g, t in places])

    a_held = np.array([[a[in_a(g, t, i)] for i in range(depth // 2)] for g, t in places])
    b_held = np.array([[b[in_b(t, i), g] for i in range(depth // 4)] for g, t in places])
    registers = np.hstack([part.view(np.uint32) for part in (a_held, b_held, b_held, accumulators(c))])
    body = f"""
      mad.wide.u32 %d0, %t, 32, %data;
      ld.global.v4.u32 {{%r0, %r1, %r2, %r3}}, [%d0];
      ld.global.v4.u32 {{%r4, %r5, %r6, %r7}}, [%d0 + 16];
      mma.sync.aligned.{opcode} {{%r4, %r5, %r6, %r7}}, {{%r0, %r1}}, {{%r2}}, {{%r4, %r5, %r6, %r7}};
      st.global.v4.u32 [%d0 + 16], {{%r4, %r5, %r6, %r7}};"""
    result = simulate(kernel(body), registers).arrays[0].view(dtypes[2])[:, 4:]
    np.testing.assert_array_equal(result, accumulators(a.astype(float) @ b.astype(float) + c))


def test_barrier_reductions():
    assert set(result_of("setp.lt.u32 %p0, %t, 41; bar.red.popc.u32 %r0, 0, !%p0;", 96)) == {55}
    for operation, expected in [("and", 0), ("or", 1)]:
        body = f"setp.lt.u32 %p0, %t, 41; bar.red.{operation}.pred %p1, 0, %p0; selp.u32 %r0, 1, 0, %p1;"
        assert set(result_of(body, 96)) == {expected}


@pytest.mark.parametrize("seed", range(3))
def test_a_producer_arrives_and_a_consumer_waits(seed):
    body = """
      mov.u32 %r0, 0;
      shr.u32 %r1, %t, 5;
      roles: .branchtargets produce, consume, done;
      brx.idx %r1, roles;
    produce:
      st.shared.u32 [%own_tile], %t;
      bar.arrive 1, 64;
      bra done;
    consume:
      bar.sync 1, 64;
      ld.shared.u32 %r0, [%own_tile + -128];
    done:"""
    assert result_of(body, 96, seed=seed) == [*[0] * 32, *LANES, *[0] * 32]


@pytest.mark.parametrize("barrier", ["barrier.sync 0;", "bar.warp.sync -1;"])
def test_lanes_may_reach_an_unaligned_barrier_on_different_branches(barrier):
    body = f"""
      st.shared.u32 [%own_tile], %t;
      setp.lt.u32 %p0, %t, 16;
      @%p0 bra low;
      {barrier}
      ld.shared.u32 %r0, [%own_tile + -64];
      bra done;
    low:
      {barrier}
      ld.shared.u32 %r0, [%own_tile + 64];
    done:"""
    assert result_of(body) == [t ^ 16 for t in LANES]


def test_a_barrier_does_not_wait_for_threads_that_have_exited():
    assert result_of("setp.ge.u32 %p0, %t, 40; @%p0 ret; bar.sync 0; mov.u32 %r0, 1;", 96) == [1] * 40 + [0] * 56


@pytest.mark.parametrize("seed", range(3))
def test_every_thread_takes_one_lock(seed):
    body = """
    retry:
      atom.acquire.gpu.global.cas.b32 %r0, [%data], 0, 1;
      setp.ne.u32 %p0, %r0, 0;
      @%p0 bra retry;
      ld.global.u32 %r0, [%data + 4];
      add.u32 %r0, %r0, 1;
      st.global.u32 [%data + 4], %r0;
      st.release.gpu.global.u32 [%data], 0;"""
    assert list(simulate(kernel(body), np.zeros(2, np.uint32), grid=6, block=64, seed=seed).arrays[0]) == [0, 384]


def test_a_barrier_across_the_grid():
    body = """
      red.global.add.u32 [%data], 1;
    wait:
      ld.acquire.gpu.global.u32 %r0, [%data];
      setp.lt.u32 %p0, %r0, 6400;
      @%p0 bra wait;
      red.global.add.u32 [%data + 4], 1;"""
    assert list(simulate(kernel(body), np.zeros(2, np.uint32), grid=200).arrays[0]) == [6400, 6400]


def test_a_long_loop_is_no_deadlock():
    body = "mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 1000000; @%p0 bra again;"
    assert set(result_of(body)) == {1000000}


def test_the_seed_decides_the_order():
    body = ".global .u32 ticket; atom.global.add.u32 %r0, [ticket], 1;"
    orders = [tuple(result_of(body, 256, seed=seed)) for seed in (0, 0, 1, 2)]
    assert orders[0] == orders[1] and len(set(orders)) == 3
    assert all(sorted(order) == list(range(256)) for order in orders)
