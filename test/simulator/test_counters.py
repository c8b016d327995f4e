import numpy as np
import pytest
from simulate import kernel, line_of, simulate

DATA = np.zeros(4096, np.uint32)
REGISTERS = {"b8": "%r1", "b32": "%r1", "v2.b32": "{%r1, %r2}", "v4.b32": "{%r1, %r2, %r3, %r4}"}


def count(body, **launch):
    return simulate(kernel(body), DATA, **launch).counters


@pytest.mark.parametrize(
    ("shape", "stride", "offset", "moved", "needed"),
    [
        ("b32", 4, 0, 4, 4),
        ("b32", 4, 4, 5, 4),
        ("b32", 8, 0, 8, 4),
        ("b32", 128, 0, 32, 4),
        ("b32", 0, 0, 1, 1),
        ("b8", 1, 0, 1, 1),
        ("v4.b32", 16, 0, 16, 16),
        ("v4.b32", 32, 0, 32, 16),
    ],
)
def test_sectors(shape, stride, offset, moved, needed):
    address = f"mad.wide.u32 %d0, %t, {stride}, %data;"
    load, store = (
        f"ld.{shape} {REGISTERS[shape]}, [%d0 + {offset}];",
        f"st.{shape} [%d0 + {offset}], {REGISTERS[shape]};",
    )
    counters = count(address + load + store)
    assert (counters["sectors_moved"], counters["sectors_needed"]) == (2 * moved, 2 * needed)
    assert [line["count"] for line in counters["worst_wasted_sectors"]] == [moved - needed] * 2 * (moved > needed)


@pytest.mark.parametrize(
    ("shape", "stride", "phases", "conflicts"),
    [
        ("b8", 1, 1, 0),
        ("b32", 0, 1, 0),
        ("b32", 4, 1, 0),
        ("b32", 8, 1, 1),
        ("b32", 128, 1, 31),
        ("b32", 132, 1, 0),
        ("v2.b32", 8, 2, 0),
        ("v2.b32", 16, 2, 2),
        ("v2.b32", 128, 2, 30),
        ("v4.b32", 16, 4, 0),
        ("v4.b32", 32, 4, 4),
        ("v4.b32", 128, 4, 28),
        ("v4.b32", 144, 4, 0),
    ],
)
def test_bank_conflicts(shape, stride, phases, conflicts):
    address, registers = f"mad.lo.u32 %r0, %t, {stride}, %tile;", REGISTERS[shape]
    counters = count(f"{address} st.shared.{shape} [%r0], {registers}; ld.shared.{shape} {registers}, [%r0];")
    assert (counters["bank_conflicts"], counters["shared_wavefronts"]) == (2 * conflicts, 2 * (phases + conflicts))


@pytest.mark.parametrize(("swizzle", "ways"), [(0, 8), (1, 4), (3, 2), (7, 1)])
def test_swizzled_rows(swizzle, ways):
    ptx = kernel(f"""
      and.b32 %r0, %t, {swizzle};
      mad.lo.u32 %r0, %r0, 16, %tile;
      mad.lo.u32 %r0, %t, 128, %r0;
      mad.wide.u32 %d0, %t, 16, %data;
      cp.async.cg.shared.global [%r0], [%d0], 16;
      cp.async.wait_all;
      bar.warp.sync -1;
      ldmatrix.sync.aligned.m8n8.x2.shared.b16 {{%r1, %r2}}, [%r0];""")
    counters = simulate(ptx, DATA).counters
    worst = [(line["ptx_line"], line["count"]) for line in counters["worst_bank_conflicts"]]
    expected = [(line_of(ptx, "cp.async.cg"), 4 * (ways - 1)), (line_of(ptx, "ldmatrix"), 2 * (ways - 1))]
    assert worst == (expected if ways > 1 else [])
    assert counters["sectors_moved"] == 16


def test_instructions_and_barriers():
    counters = count("bar.sync 0; setp.eq.u32 %p0, %t, 999; @%p0 trap; bar.sync 0;", grid=3, block=96)
    assert (counters["warp_instructions"], counters["barriers"]) == (9 * 10, 6)
    assert (counters["opcodes"]["bar.sync"], counters["opcodes"]["trap"]) == (18, 9)


@pytest.mark.parametrize("seed", range(3))
def test_diverged_lanes_meet_again_wherever_the_code_lies(seed):
    body = """
      mov.u32 %r0, 0;
      setp.lt.u32 %p0, %t, 8;
      @%p0 bra cold;
    join:
      st.global.u32 [%own_data], %r0;
      ret;
    cold:
      add.s32 %r0, %r0, 1;
      setp.le.u32 %p0, %r0, %t;
      @!%p0 bra join;
      bra cold;"""
    opcodes = count(body, seed=seed)["opcodes"]
    assert (opcodes["add.s32"], opcodes["st.global.u32"]) == (8, 1)
