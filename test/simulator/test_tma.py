"""Bulk copies, tensor maps and mbarriers: Triton's PTX gives NumPy's answers, and each mistake draws its report."""

import numpy as np
import pytest
import triton
import triton.language as tl
from ml_dtypes import bfloat16, float8_e4m3fn
from peer import ran, replacing, run
from simulate import Reported, kernel, simulate
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia.hopper import async_copy, mbarrier


@triton.jit
def matmul(a, b, c, m, n, k, TILE: tl.constexpr, STEP: tl.constexpr, TRANSPOSED_B: tl.constexpr):
    """Each block takes a row of tiles."""
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, STEP])
    if TRANSPOSED_B:
        right = tl.make_tensor_descriptor(b, [n, k], [k, 1], [TILE, STEP])
    else:
        right = tl.make_tensor_descriptor(b, [k, n], [n, 1], [STEP, TILE])
    out = tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE])
    row = tl.program_id(0) * TILE
    for column in range(0, n, TILE):
        total = tl.zeros((TILE, TILE), tl.float32)
        for start in range(0, k, STEP):
            factor = right.load([column, start]).T if TRANSPOSED_B else right.load([start, column])
            total = tl.dot(left.load([row, start]), factor, total)
        out.store([row, column], total.to(c.dtype.element_ty))


def multiply(dtype=np.float16, result=np.float16, transposed=False, tile=64, step=64, **options):
    (m, n, k), rng = (150, 144, 336), np.random.default_rng(1)
    a, b = (rng.integers(-2, 3, size).astype(dtype) for size in [(m, k), (k, n)])
    arguments = a, b.T if transposed else b, np.zeros((m, n), result), m, n, k
    constants = {"TILE": tile, "STEP": step, "TRANSPOSED_B": transposed}
    outcome = run(matmul, *arguments, grid=-(-m // tile), gpu=90, **constants, **options)
    np.testing.assert_array_equal(outcome.arrays[2], a.astype(float) @ b.astype(float))
    return outcome


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"tile": 128, "warps": 8},
        {"step": 16, "transposed": True},
        {"step": 32, "stages": 1, "dtype": bfloat16, "result": np.float32},
        {"step": 32, "transposed": True, "dtype": np.float32, "result": np.float32},
        {"step": 128, "transposed": True, "dtype": float8_e4m3fn},
    ],
)
def test_matmul(options, seed):
    outcome = multiply(**options, seed=seed)
    assert all(ran(outcome, opcode) for opcode in ["wgmma", r"bulk\.tensor.*mbarrier", r"bulk\.tensor.*bulk_group"])


@triton.jit
def move_box(x, y, extent, stride, start, WIDTH: tl.constexpr, PADDING: tl.constexpr, STORE: tl.constexpr):
    """Between the box at (1, start, start) of a tensor of 2 x 11 x extent, and a dense array."""
    box = tl.make_tensor_descriptor(x, [2, 11, extent], [11 * stride, stride, 1], [2, 32, WIDTH], PADDING)
    offsets = tl.arange(0, 64 * WIDTH).reshape(2, 32, WIDTH)
    if STORE:
        box.store([1, start // 2, start], tl.load(y + offsets))
    else:
        tl.store(y + offsets, box.load([1, start // 2, start]))


def move(dtype=np.float16, extent=40, stride=48, start=16, width=32, padding="zero", store=False, **options):
    rng = np.random.default_rng(2)
    x, y = (rng.integers(1, 99, shape).astype(dtype) for shape in [(2, 11, stride), (2, 32, width)])
    constants = {"WIDTH": width, "PADDING": padding, "STORE": store}
    return x, y, run(move_box, x, y, extent, stride, start, gpu=90, **constants, **options)


@pytest.mark.parametrize("start", [-16, 0, 16])
@pytest.mark.parametrize(
    ("dtype", "width", "padding"),
    [(np.int8, 16, "zero"), (np.int8, 32, "zero"), (np.float16, 32, "nan"), (np.float32, 64, "nan")],
)
def test_a_load_fills_what_is_out_of_bounds(dtype, width, padding, start):
    x, _, outcome = move(dtype, extent=23, start=start, width=width, padding=padding)
    padded = np.pad(x[..., :23], [(0, 1), (8, 40), (16, 80)], constant_values=0 if padding == "zero" else np.nan)
    np.testing.assert_array_equal(outcome.arrays[1], padded[1:, 8 + start // 2 :, 16 + start :][:, :32, :width])
    assert ran(outcome, r"bulk\.tensor\.3d")


def test_a_store_leaves_out_what_is_out_of_bounds():
    x, y, outcome = move(store=True)
    x[1, 8:, 16:40] = y[0, :3, :24]
    np.testing.assert_array_equal(outcome.arrays[0], x)


@pytest.mark.parametrize(
    ("options", "report"),
    [
        ({"stride": 44}, "global_stride of 88"),
        ({"extent": 0}, "cannot be empty"),
        ({"start": 4}, "misaligned box"),
        ({"start": -16, "store": True}, "negative coordinates"),
        ({"extent": 39, "store": True}, "16 bytes at a time"),
        ({"extent": 999, "start": 16, "width": 64}, "out-of-bounds access"),
        ({"edit": replacing(r"(replace\.tile\.rank.*)0x2;", r"\g<1>3;")}, "rank of 3"),
        ({"edit": replacing(r"(swizzle_mode.*)0x2;", r"\g<1>1;")}, "64 bytes wide, and a swizzle that is 32"),
        ({"edit": replacing(r"tensormap\.replace\.tile\.box_dim.*0x1,.*", "")}, "box_dim of 0"),
        ({"edit": replacing(r"(elemtype.*)0x6;", r"\g<1>1;"), "padding": "nan"}, "fill_mode of 1"),
    ],
)
def test_a_box_that_a_gpu_refuses(options, report):
    with pytest.raises(Reported, match=report):
        move(**options)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("pattern", "replacement", "report"),
    [
        (r"@!complete bra\S* waitLoop;", "", r"a copy to there is in flight|race"),
        (r"mbarrier\.try_wait.*", "setp.eq.u32 complete, 0, 0;", r"a copy to there is in flight.*wgmma.*bulk"),
        (r"(expect_tx.*), 16384;", r"\1, 8192;", r"a copy to there is in flight"),
        (r"(expect_tx.*), 16384;", r"\1, 16000;", r"more bytes than its phase expects"),
        (r"(expect_tx.*), 16384;", r"\1, 20000;", r"deadlock"),
        (r".*mbarrier\.arrive.*", r"\g<0>\n\g<0>", r"more arrivals"),
        (r".*mbarrier\.init.*", "", r"no mbarrier is initialized"),
        (r".*mbarrier\.inval.*", "", r"hold a valid mbarrier"),
        (r"(wgmma\.wait_group\S*) 1;", r"\1 2;", r"asynchronous read of them is in flight.*bulk.*wgmma"),
        (r"fence\.proxy\.async\S*;", "", r"no fence\.proxy\.async orders this write.*bulk"),
        (r"(stmatrix.*\n(?:\s*\..*\n)*)\s*fence\.proxy\.async\S*;", r"\1", r"no fence.* this read.*bulk.*stmatrix"),
        (r".*fence\.proxy\.tensormap.*", "", r"no fence\.proxy\.tensormap::generic\.acquire"),
        (r"cp\.async\.bulk\.commit_group;", "", r"in flight"),
        (r"bar\.warp\.sync\s+-1;", "", r"race.*tensormap\.replace"),
    ],
)
def test_matmul_with_a_mistake(pattern, replacement, report, seed):
    with pytest.raises(Reported, match="(?s)" + report):
        multiply(seed=seed, edit=replacing(pattern, replacement))


@gluon.jit
def reverse(x, y):
    """The copies arrive on an mbarrier."""
    layout: gl.constexpr = gl.BlockedLayout([4], [32], [4], [0])
    tile = gl.allocate_shared_memory(gl.int32, [512], gl.SwizzledSharedLayout(1, 1, 1, [0]))
    barrier = mbarrier.allocate_mbarrier()
    mbarrier.init(barrier, count=128)
    async_copy.async_load(tile, x + gl.arange(0, 512, layout))
    async_copy.mbarrier_arrive(barrier, increment_count=False)
    mbarrier.wait(barrier, 0)
    other: gl.constexpr = gl.BlockedLayout([1], [32], [4], [0])
    gl.store(y + 511 - gl.arange(0, 512, other), tile.load(other))


@pytest.mark.parametrize("seed", range(3))
def test_cp_async_arrives(seed):
    x = np.arange(512, dtype=np.int32)
    outcome = run(reverse, x, x, gpu=90, seed=seed)
    np.testing.assert_array_equal(outcome.arrays[1], x[::-1])
    assert ran(outcome, "cp.async.mbarrier.arrive.noinc")


STEPS = {
    "sync": "bar.sync 0;",
    "fence": "fence.proxy.async;",
    "init": "@%p0 mbarrier.init.shared.b64 [tile + 4096], 1;",
    "inval": "@%p0 mbarrier.inval.shared.b64 [tile + 4096];",
    "arrive": "@%p0 mbarrier.arrive.shared.b64 %d1, [tile + 4096];",
    "relaxed_arrive": "@%p0 mbarrier.arrive.relaxed.cta.shared.b64 _, [tile + 4096];",
    "expect": "@%p0 mbarrier.expect_tx.shared.b64 [tile + 4096], 256;",
    "load": """@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
        [tile], [%data], 256, [tile + 4096];""",
    "wait": "{ again: mbarrier.try_wait.parity.shared.b64 %p2, [tile + 4096], 0; @!%p2 bra again; }",
    "first_waits": """{ @!%p0 bra done;
        again: mbarrier.test_wait.shared.b64 %p2, [tile + 4096], %d1; @!%p2 bra again; done: }""",
    "wait_for_two": "mbarrier.try_wait.parity.shared.b64 %p2, [tile + 4096], 2;",
    "copy": "cp.async.ca.shared.global [%own_tile], [%own_data], 4; cp.async.mbarrier.arrive.shared.b64 [tile + 4096];",
    "wait_all": "cp.async.wait_all;",
    "read": "ld.shared.u32 %r0, [%own_tile]; st.global.u32 [%own_data + 256], %r0;",
    "write": "st.shared.u32 [%own_tile], %t;",
    "first_writes": "@%p0 st.shared.u32 [tile], 9;",
    "read_first": "ld.shared.u32 %r0, [tile]; st.global.u32 [%own_data + 256], %t;",
    "change_source": "st.global.u32 [%own_data], 99;",
    "store": "@%p0 cp.async.bulk.global.shared::cta.bulk_group [%data + 256], [tile], 256; cp.async.bulk.commit_group;",
    "wait_for_reads": "cp.async.bulk.wait_group.read 0;",
    "wait_for_store": "cp.async.bulk.wait_group 0;",
    "read_stored": "ld.global.u32 %r0, [%own_data + 256];",
    "overwrite": "st.shared.u32 [%own_tile], 99;",
    "build_map": "".join(
        f"@%p0 tensormap.replace.tile.{field}.global.b1024.b{64 if 'data' in value else 32} [%data + 512], {value};"
        for field, value in [
            ("global_address", "%data"),
            ("global_dim", "0, 64"),
            ("box_dim", "0, 64"),
            ("element_stride", "0, 1"),
            ("elemtype", "2"),
        ]
    ),
    "change_map": "@%p0 tensormap.replace.tile.global_dim.global.b1024.b32 [%data + 512], 0, 9;",
    "release_map": "@%p0 fence.proxy.tensormap::generic.release.gpu;",
    "acquire_map": "@%p0 fence.proxy.tensormap::generic.acquire.gpu [%data + 512], 128;",
    "load_box": """@%p0 cp.async.bulk.tensor.1d.shared::cta.global.tile.mbarrier::complete_tx::bytes
        [tile], [%data + 512, {0}], [tile + 4096];""",
}


def take_steps(steps, seed):
    """The first 64 words count up. Each sequence should copy them to the next 64."""
    body = "setp.eq.u32 %p0, %t, 0;" + "".join(STEPS[step] for step in steps.split())
    data = np.pad(np.arange(64, dtype=np.uint32), (0, 96))
    return list(simulate(kernel(body), data, block=64, seed=seed).arrays[0][64:128])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("steps", "without", "report"),
    [
        ("init sync expect load arrive wait read", "sync", "race|no mbarrier"),
        ("init expect load arrive first_waits sync read", "sync", "race.*by a copy|in flight|unwritten"),
        ("init sync expect load arrive wait read sync inval", "wait read", "invalidated while a copy"),
        ("init sync expect load arrive wait read", "wait read", "the block ends while"),
        ("init expect load arrive sync wait read change_source", "wait read", "asynchronous read of them"),
        ("init write fence sync expect load arrive wait read", "fence", "no fence.proxy.async orders this write"),
        ("init sync first_writes arrive wait read_first", "wait", "race|unwritten"),
        ("init sync copy sync arrive wait read", "wait", "in flight"),
        ("init sync copy wait_all read", "wait_all", "in flight"),
        ("write fence sync store wait_for_reads", "fence", "no fence.proxy.async orders this read"),
        ("write fence sync store wait_for_reads", "wait_for_reads", "the block ends while"),
        ("write fence sync store wait_for_reads sync overwrite", "wait_for_reads", "asynchronous read of them"),
        ("write fence sync store wait_for_reads wait_for_store sync read_stored", "wait_for_store", "in flight"),
        ("init sync build_map release_map acquire_map expect load_box arrive wait read", "release_map", "release"),
        ("init sync build_map release_map acquire_map expect load_box arrive wait read", "acquire_map", "acquire"),
    ],
)
def test_a_step_that_is_needed(steps, without, report, seed):
    assert take_steps(steps, seed) == list(range(64))
    with pytest.raises(Reported, match=report):
        take_steps(f"{steps} ".replace(f" {without} ", " "), seed)


@pytest.mark.parametrize(
    ("steps", "report"),
    [
        ("init sync first_writes relaxed_arrive wait read_first", "race"),
        ("init sync wait_for_two", "parity is 0 or 1"),
        ("init init", "hold a valid mbarrier"),
        ("init sync build_map release_map acquire_map change_map load_box", "acquire"),
        ("init build_map release_map acquire_map expect load_box change_map arrive first_waits", "map changed"),
    ],
)
def test_misuse(steps, report):
    with pytest.raises(Reported, match=report):
        take_steps(steps, 0)


def test_election():
    body = "elect.sync %r0|%p0, -1; selp.u32 %r0, %r0, 99, %p0; st.global.u32 [%own_data], %r0;"
    assert list(simulate(kernel(body), np.zeros(32, np.uint32)).arrays[0]) == [99] * 31 + [31]


def test_warps_may_disagree_on_their_multiprocessor():
    body = "mov.u32 %r0, %smid; mov.u32 %r1, %nsmid; sub.u32 %r0, %r1, %r0; st.global.u32 [%own_data], %r0;"
    assert set(simulate(kernel(body), np.zeros(1024, np.uint32), block=1024).arrays[0]) == {1, 2, 3, 4}
