"""cuTile Python's own launcher with tilec as its compiler. The stand-in driver refuses a block of the wrong size."""

import shutil
from pathlib import Path

import pytest

PROGRAM = Path(__file__).parents[1] / "acceptance/launcher/cutile_launch.py"
PASSED = "ct.launch: ok\nautotuner: ok\nautotuner's worker process: ok\n"


@pytest.mark.parametrize("capability", [75, 90, 120])
def test_launches_get_the_cubins_block_size(folder, python, stand_in, capability):
    assert folder.run(f"{python} -m tilec {PROGRAM}", **stand_in, STAND_IN_CAPABILITY=capability) == PASSED


def test_a_cached_cubin_launches_too_and_keeps_its_remarks(folder, python, stand_in):
    folder.run(f"{python} -m tilec {PROGRAM}", **stand_in)
    assert any(b"--- !Passed" in contents for contents in folder.files().values())
    assert folder.run(f"{python} -m tilec {PROGRAM}", **stand_in, CUDA_TILE_TEMP_DIR="second") == PASSED
    assert not list(folder.path.glob("second/twice*"))


def test_a_debug_build(folder, python, stand_in):
    done = folder.start(f"{python} -m tilec {PROGRAM}", **stand_in, EXPERIMENTAL_CUDA_TILE_DEBUG_BUILD=1)
    assert done.stdout.decode() == PASSED, done.stderr.decode()


def test_the_compilers_error_is_cutiles_exception(folder, python, stand_in):
    done = folder.start(f"{python} -m tilec {PROGRAM}", **stand_in, TILEC_PTXAS="absent")
    assert b"CompilerExecutionError: Return code 1\nTILEC_PTXAS names absent, which is not a file" in done.stderr


def test_the_ir_dump(folder, python, stand_in):
    done = folder.start(f"{python} -m tilec {PROGRAM}", **stand_in, CUDA_TILE_DUMP_TILEIR="dumps")
    dumps = list(folder.path.glob("dumps/twice.*.tileir"))
    assert done.returncode == 0 and dumps
    assert ".entry twice" in folder.run(f"tilec {dumps[0]} --emit=ptx")


def test_the_tools_pass_for_nvidias_under_their_names(folder):
    (folder / "tileirdisasm").symlink_to(shutil.which("tile-translate"))
    folder.run("tile-translate --mlir-to-cudatilebc axpy.mlir -o axpy.tileirbc")
    assert "entry @axpy" in folder.run(f"{folder / 'tileirdisasm'} axpy.tileirbc")


def test_installing_too_late_is_refused(folder, python, stand_in):
    program = "import tilec, cuda.tile._cext as cutile; cutile.get_compute_capability(); tilec.install()"
    assert b"call tilec.install() earlier" in folder.start(f"{python} -c '{program}'", **stand_in).stderr
