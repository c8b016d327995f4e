"""Each mistake draws its report, and the same code with the mistake mended draws none."""

import numpy as np
import pytest
from simulate import Reported, kernel, line_of, simulate

WORDS = np.arange(64, dtype=np.uint32)


def run(body, declarations="", **launch):
    return simulate(kernel(body, declarations), WORDS, **{"block": 64, **launch}).arrays[0]


def exchange(space, distance, between):
    """Each thread stores its index, then loads another thread's."""
    own, bits = ("%own_tile", "b32 %r0") if space == "shared" else ("%own_data", "b64 %d0")
    return f"""
      add.u32 %r2, %t, 100;
      st.{space}.u32 [{own}], %r2;
      {between}
      xor.{bits}, {own}, {4 * distance};
      ld.{space}.u32 %r1, [{bits[4:]}];
      bar.sync 0;
      st.global.u32 [%own_data], %r1;"""


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("space", ["shared", "global"])
@pytest.mark.parametrize(
    ("distance", "enough", "too_little"),
    [
        (32, "bar.sync 0;", "bar.warp.sync -1;"),
        (32, "barrier.sync 3, 64;", "fence.sc.cta;"),
        (1, "bar.warp.sync -1;", ""),
        (1, "bar.sync 0;", "shfl.sync.bfly.b32 %r5, %t, 1, 31, -1;"),
        (
            1,
            *(
                f"and.b32 %r5, %t, {lanes}; shl.b32 %r5, {mask}, %r5; bar.warp.sync %r5;"
                for lanes, mask in [(30, 3), (31, 1)]
            ),
        ),
    ],
)
def test_a_load_needs_a_barrier_after_another_threads_store(space, distance, enough, too_little, seed):
    np.testing.assert_array_equal(run(exchange(space, distance, enough), seed=seed), (WORDS ^ distance) + 100)
    with pytest.raises(Reported, match=r"race|unwritten"):
        run(exchange(space, distance, too_little), seed=seed)


@pytest.mark.parametrize("seed", range(4))
def test_a_store_needs_a_barrier_after_every_load(seed):
    body = """
      st.shared.u32 [%own_tile], %t;
      bar.sync 0;
      ld.shared.u8 %r1, [tile + 6];
      {}
      setp.eq.u32 %p0, %t, 63;
      @%p0 st.shared.v4.u32 [tile], {{-1, -1, -1, -1}};"""
    run(body.format("bar.sync 0;"), seed=seed)
    with pytest.raises(Reported, match="race"):
        run(body.format("bar.warp.sync -1;"), seed=seed)


@pytest.mark.parametrize("seed", range(3))
def test_only_stores_of_different_values_race(seed):
    assert run("st.global.u32 [%data], 7; ld.global.u32 %r0, [%data];", seed=seed)[0] == 7
    run("st.shared.u32 [tile], 7; ld.shared.u32 %r0, [tile];", seed=seed)
    with pytest.raises(Reported, match="race.*another warp"):
        run("shr.u32 %r0, %t, 5; st.shared.u32 [tile], %r0;", seed=seed)
    with pytest.raises(Reported, match="race.*another lane"):
        run("st.shared.u32 [tile], %t;", block=32, seed=seed)


def test_neighbouring_bytes_do_not_race():
    result = run("cvt.u64.u32 %d0, %t; add.u64 %d0, %d0, %data; st.global.u8 [%d0], %t;")
    np.testing.assert_array_equal(result.view(np.uint8)[:64], WORDS)


def test_the_unused_part_of_a_widened_load_goes_unchecked():
    body = "st.shared.u16 [tile], 7; {} st.global.u16 [%own_data], %r0;"
    for load in ["ld.shared.v2.u16 {%r0, %r1}, [tile];", '.pragma "used_bytes_mask 0x3"; ld.shared.u32 %r0, [tile];']:
        assert set(run(body.format(load))) == {7}
    for load in ["ld.shared.v2.u16 {%r1, %r0}, [tile];", '.pragma "used_bytes_mask 0x7"; ld.shared.u32 %r0, [tile];']:
        with pytest.raises(Reported, match="unwritten memory: 1 byte at offset 2"):
            run(body.format(load))


def test_atomics_race_only_with_plain_accesses():
    assert run("red.global.add.u32 [%data], 1; ld.relaxed.gpu.global.u32 %r0, [%data];")[0] == 64
    with pytest.raises(Reported, match="race"):
        run("red.global.add.u32 [%data], 1; ld.global.u32 %r0, [%data];")


def hand_over(release, acquire):
    return f"""
      setp.eq.u32 %p0, %t, 32;
      @%p0 bra consume;
      setp.ne.u32 %p0, %t, 0;
      @%p0 exit;
      st.shared.u32 [tile], 5;
      {release}.cta.global.u32 [%data], 1;
      exit;
    consume:
      ld.{acquire[0]}.cta.global.u32 %r0, [%data];
      setp.eq.u32 %p0, %r0, 0;
      @%p0 bra consume;
      {acquire[1]}
      ld.shared.u32 %r0, [tile];
      st.global.u32 [%own_data], %r0;"""


@pytest.mark.parametrize("seed", range(3))
def test_a_flag_orders_accesses_by_release_and_acquire(seed):
    for release in ["st.release", "membar.cta; st.relaxed", "red.add.release"]:
        for acquire in [("acquire", ""), ("relaxed", "fence.acq_rel.cta;")]:
            assert run(hand_over(release, acquire), seed=seed)[32] == 5
    for release, acquire in [("st.relaxed", ("acquire", "")), ("st.release", ("relaxed", ""))]:
        with pytest.raises(Reported, match="race"):
            run(hand_over(release, acquire), seed=seed)


COPY = "cp.async.ca.shared.global [%own_tile], [%own_data], 4;"
COMMIT = "cp.async.commit_group;"
READ = "ld.shared.u32 %r0, [%own_tile];"


@pytest.mark.parametrize(
    "wait",
    ["cp.async.wait_all;", f"{COMMIT} cp.async.wait_group 0;", f"{COMMIT} {COMMIT} cp.async.wait_group 1;"],
)
def test_a_wait_completes_a_copy(wait):
    result = run(f"{COPY} {wait} {READ} add.u32 %r0, %r0, 1; st.global.u32 [%own_data], %r0;")
    np.testing.assert_array_equal(result, WORDS + 1)


def test_a_short_source_is_padded_with_zeros():
    body = """
      mad.lo.u32 %r0, %t, 16, %tile;
      cp.async.cg.shared.global [%r0], [%data + 16], 16, %t;
      cp.async.wait_all;
      bar.sync 0;
      ld.shared.v4.u32 {%r1, %r2, %r3, %r4}, [%r0];
      mad.wide.u32 %d0, %t, 16, %data;
      st.global.v4.u32 [%d0], {%r1, %r2, %r3, %r4};"""
    result = simulate(kernel(body), np.full((17, 16), 9, np.uint8), block=17).arrays[0]
    np.testing.assert_array_equal(result, 9 * np.tri(17, 16, -1))


def test_a_source_that_is_not_read_may_be_anywhere():
    for unread in ["0", "%p0"]:
        copy = f"setp.eq.u32 %p0, 0, 0; cp.async.ca.shared.global [%own_tile], [%d0], 4, {unread}; cp.async.wait_all;"
        assert not run(f"mov.u64 %d0, 3; {copy} {READ} st.global.u32 [%own_data], %r0;").any()


def test_threads_may_copy_the_same_bytes_to_one_place():
    copy = "cp.async.ca.shared.global [tile], [%data + 20], 4; cp.async.wait_all; bar.sync 0;"
    assert set(run(f"{copy} ld.shared.u32 %r0, [tile]; st.global.u32 [%own_data], %r0;")) == {5}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"{COPY} bar.sync 0; {READ}", "read of 4 bytes .* while a copy to there is in flight"),
        (f"{COPY} cp.async.wait_group 0; {READ}", "in flight"),
        (f"{COPY} {COMMIT} cp.async.wait_group 1; {READ}", "in flight"),
        (f"{COPY} st.shared.u8 [%own_tile + 1], 1;", "write of 1 byte .* in flight"),
        (f"{COPY} bar.sync 0; cp.async.wait_all; xor.b32 %own_tile, %own_tile, 4; {READ}", "race"),
        (f"{COPY} st.global.u32 [%own_data], -1; cp.async.wait_all;", "changed while a copy from there was in flight"),
        ("cp.async.ca.shared.global [%own_tile], [%own_data], 4, %t;", "a copy of 4 bytes cannot read"),
        (READ, "read of unwritten memory"),
        (f"st.shared.u16 [%own_tile], 1; {READ}", "read of unwritten memory"),
        ("ld.global.u32 %r0, [%own_data + 4];", r"out-of-bounds access to 4 bytes at offset 256 of global buffer 0"),
        ("st.u32 [%own_data + -4], 0;", "out-of-bounds access to 4 bytes at offset -4 of"),
        ("and.b64 %d0, %data, 0xffffffff; ld.global.u8 %r0, [%d0];", "out-of-bounds .* global address 0xffffff00"),
        ("st.shared.u32 [tile + 8192], 0;", "out-of-bounds .* offset 8192 of shared memory"),
        ("mov.u32 %r0, 0; st.shared.u32 [%r0], 0;", "out-of-bounds"),
        ("cvta.shared.u64 %d0, tile; ld.global.u32 %r0, [%d0];", "out-of-bounds"),
        (".local .b32 few[2], more[2]; st.local.u32 [few + 8], 0;", "out-of-bounds .* local address"),
        ("ld.global.v2.u32 {%r0, %r1}, [%own_data];", "misaligned access to 8 bytes"),
        ("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [tile + 8];", "misaligned access to 16 bytes"),
        ("st.global.u32 [%own_data], 0; ld.global.nc.u32 %r0, [%own_data];", "non-coherent read"),
        ("shr.u32 %r0, %t, 5; bar.sync %r0;", "(?s)deadlock.*warp 0 .*bar.sync.*warp 1 .*bar.sync"),
        ("bar.sync 1, 96;", "deadlock"),
        ("bar.sync 16;", "there is no barrier 16"),
        ("setp.lt.u32 %p0, %t, 5; @%p0 bar.sync 0; @!%p0 bar.sync 0;", "deadlock: the lanes of a warp"),
        ("again: bra again;", "deadlock"),
        ("again: ld.volatile.u32 %r0, [%data]; nanosleep.u32 9; setp.eq.u32 %p0, %r0, 0; @%p0 bra again;", "deadlock"),
        ("shfl.sync.idx.b32 %r0, %t, 0, 31, 0xffff;", "leaves out the lane itself"),
        ("setp.eq.u32 %p0, %t, 9; @%p0 exit; movmatrix.sync.aligned.m8n8.trans.b16 %r0, %t;", "needs all 32 lanes"),
        ("setp.eq.u32 %p0, %t, 41; @%p0 trap;", r"(?s)trapped.*thread 41 of block \(0, 0, 0\)"),
    ],
)
def test_report(body, message):
    with pytest.raises(Reported, match=message):
        run(body)


def test_a_race_names_both_accesses_with_their_source_lines():
    body = """
      .loc 1 12 3
      st.shared.u32 [%own_tile], %t;
      .loc 1 30 1
      .loc 1 14 9, function_name $name, inlined_at 1 30 1
      ld.shared.u32 %r0, [tile + 8];"""
    ptx = kernel(body, r'.file 1 "d\303\251j\303\240.py"')
    with pytest.raises(Reported) as report:
        simulate(ptx, WORDS)
    assert str(report.value).endswith(
        f"PTX line {line_of(ptx, 'ld.shared')} (déjà.py:14:9): race: no barrier orders this read of 4 bytes at offset 8"
        " of shared memory (8192 bytes long) with an access by another lane of this warp\n"
        "  thread 0 of block (0, 0, 0) runs: ld.shared.u32 %r0, [tile + 8]\n"
        f"  thread 2 ran, at PTX line {line_of(ptx, 'st.shared')} (déjà.py:12:3): st.shared.u32 [%own_tile], %t\n"
    )


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("tcgen05.wait::ld.sync.aligned;", "does not know the instruction 'tcgen05.wait::ld.sync.aligned'"),
        ("add.quickly.u32 %r0, %t, 1;", "does not know the instruction 'add.quickly.u32'"),
        ("add.u32 %r0, %t;", "too few operands"),
        ("not.b32 %r0, %t, %t;", "too many operands"),
        ("add.u32 %r0, %r32, 1;", "'%r32', which is not declared"),
        ("add.u64 %d0, %t, 1;", "register of 64 bits in place of '%t'"),
        ("ld.global.v4.u32 {%r0, %r1}, [%data];", "a vector of 2 where it needs 4"),
        ("bra nowhere;", "no label 'nowhere'"),
        ("call missing;", "'missing', which the module does not define"),
        ("mov.u32 %r0 1;", "expected ',' or ';', not '1'"),
    ],
)
def test_ptx_that_cannot_run(statement, message):
    ptx = kernel(statement)
    with pytest.raises(Reported, match=f"PTX line {line_of(ptx, statement)}: .*{message}"):
        simulate(ptx, WORDS)


def test_truncated_ptx():
    ptx = kernel("st.global.u32 [%own_data], 1;")
    for length in range(0, len(ptx) - 2, 23):
        with pytest.raises(Reported):
            simulate(ptx[:length], WORDS)


def test_ptx_as_saved_on_windows():
    ptx = "\ufeff// Größe\n" + kernel("/* one\n two */ st.global.u32 [%own_data], 1;")
    assert set(simulate(ptx.replace("\n", "\r\n"), WORDS, block=64).arrays[0]) == {1}


def test_launches_that_a_gpu_would_refuse():
    with pytest.raises(Reported, match=r"requires a block of \[64, 1, 1\]"):
        simulate(kernel("").replace("data) {", "data) .reqntid 64 {"), WORDS, block=32)
    with pytest.raises(Reported, match="1 to 1024 threads"):
        run("", block="64,32")
    with pytest.raises(Reported, match="sm_89 has 99 KiB"):
        run("", shared_bytes=92 * 1024)
