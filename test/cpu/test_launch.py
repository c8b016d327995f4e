"""`tile-run` on the CPU: choosing it, its threads, and what goes wrong."""

import numpy as np
import pytest

AXPY = "axpy.mlir --grid=3 -- 2 x.npy y.npy:out.npy 3000"
TAKING_TURNS = """
    %x, %y, %z = get_tile_block_id : tile<i32>
    %width, %height, %depth = get_num_tile_blocks : tile<i32>
    %above = muli %z, %height : tile<i32>
    %row = addi %above, %y : tile<i32>
    %before = muli %row, %width : tile<i32>
    %own = addi %before, %x : tile<i32>
    %one = constant <i32: 1> : tile<i32>
    %next = addi %own, %one : tile<i32>
    %is_fine = cmpi not_equal %own, %failing, signed : tile<i32> -> tile<i1>
    assert %is_fine, "no" : tile<i1>
    loop {
      %seen, %done = atomic_cas_tko acq_rel device %turn, %own, %next
        : tile<ptr<i32>>, tile<i32> -> tile<i32>, token
      %is_turn = cmpi equal %seen, %own, signed : tile<i32> -> tile<i1>
      if %is_turn { break }
    }"""


def write_kernel(folder, parameters, body):
    (folder / "k.mlir").write_text(f"cuda_tile.module @m {{ entry @printf({parameters}) {{\n{body}\n}} }}\n")


def test_it_is_the_default_without_a_gpu(folder):
    folder.run(f"tile-run --cpu=native {AXPY}")
    np.testing.assert_allclose(folder.load("out.npy"), 2 * folder.x + folder.y, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--device=cpu --gpu-name=sm_90", "not for --device=cpu"),
        ("--device=cpu --seed=1", "need --device=sim"),
        ("--device=sim --cpu=native", "need --device=cpu"),
        ("--cpu=z80", "unknown CPU 'z80'"),
        ("--target=aarch64", "does not run on this machine"),
    ],
)
def test_options_that_do_not_go_together(folder, options, cause):
    assert cause in folder.refuse(f"tile-run {options} {AXPY}")


def take_turns(folder, failing, threads):
    """Each block waits for the one before it, and then counts itself."""
    write_kernel(folder, "%turn: tile<ptr<i32>>, %failing: tile<i32>", TAKING_TURNS)
    folder.save(turn=np.zeros(1, np.int32))
    command = f"timeout 100 tile-run k.mlir --device=cpu --grid=5,3,2 -- turn.npy:turn.npy {failing}"
    return folder.start(command, OMP_NUM_THREADS=threads).returncode, folder.load("turn.npy").item()


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_each_block_runs_once_and_may_wait_for_the_one_before(folder, threads):
    assert take_turns(folder, -1, threads) == (0, 30)


def test_blocks_do_not_wait_for_one_that_has_failed(folder):
    assert take_turns(folder, 12, 4) == (1, 0)


def test_a_failed_assertion_names_each_element_and_writes_nothing(folder):
    write_kernel(
        folder,
        "%unused: tile<ptr<f32>>",
        """%holds = constant <i1: [[true, true], [false, false]]> : tile<2x2xi1>
        assert %holds, "100%d" : tile<2x2xi1>""",
    )
    done = folder.start("tile-run k.mlir --device=cpu --grid=1 -- x.npy:out.npy")
    lines = [f"k.mlir:3: assertion failed in block (0, 0, 0), element (1, {column}): 100%d" for column in (0, 1)]
    assert (done.returncode, done.stdout.decode().splitlines()) == (1, lines)
    assert done.stderr.decode() == "error: k.mlir:3: assertion failed: 100%d\n"
    assert not (folder / "out.npy").exists()


def test_an_access_past_an_array_is_blamed_on_the_kernel(folder):
    assert "--device=sim" in folder.refuse("tile-run axpy.mlir --device=cpu --grid=9 -- 2 x.npy y.npy:out.npy 9000")


def test_too_much_scratch_memory_is_refused(folder):
    write_kernel(
        folder,
        "%x: tile<i64>",
        """%room = alloca num_elem = 1000000000, alignment = 8 : tile<ptr<i64>>
        store_ptr_tko weak %room, %x : tile<ptr<i64>>, tile<i64> -> token""",
    )
    assert "limit of 2 GiB" in folder.refuse("tile-run k.mlir --device=cpu --grid=1 -- 0")
