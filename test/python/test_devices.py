"""`tilec.install()` and `python -m tilec` with no GPU."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
KERNEL = """
import sys, cuda.tile as ct, numpy as np

@ct.kernel
def fill(result):
    ct.store(result, (0,), ct.full((4,), 7 + ct.bid(0), ct.int32))

def filled(blocks=1):
    result = np.zeros(4, "i4")
    ct.launch(None, (blocks,), fill, (result,))
    return result.tolist()
"""


@pytest.mark.parametrize(("device", "program"), [("cpu", "launches"), ("sim", "launches"), ("sim", "reports")])
def test_programs(folder, python, device, program):
    folder.run(f"{python} -m tilec --device={device} -m pytest -p no:cacheprovider {PROGRAMS / program}.py")


def test_a_script_gets_its_arguments_its_folder_and_its_status(folder, python):
    (folder / "my scripts").mkdir()
    (folder / "my scripts/kernel.py").write_text(KERNEL)
    (folder / "my scripts/main.py").write_text("from kernel import *\nprint(filled(), sys.argv[1:])\nsys.exit(3)")
    done = folder.start(f"{python} -m tilec --device sim 'my scripts/main.py' --device=x -m -- a")
    assert (done.returncode, done.stdout.decode()) == (3, "[7, 7, 7, 7] ['--device=x', '-m', '--', 'a']\n")


def test_child_processes_use_the_same_device_and_keep_their_sitecustomize(folder, python):
    (folder / "site").mkdir()
    (folder / "site/sitecustomize.py").write_text("print('customized', flush=True)")
    (folder / "child.py").write_text(KERNEL + "print(filled())")
    (folder / "main.py").write_text(
        "import os, subprocess, sys, tilec\nos.environ['PYTHONPATH'] = 'site'\ntilec.install('sim')\n"
        "subprocess.run([sys.executable, 'child.py'], check=True)"
    )
    assert folder.run(f"{python} main.py") == "customized\n[7, 7, 7, 7]\n"


def test_the_cpu_needs_no_toolkit_and_the_simulator_can_take_over(folder, python):
    program = "import tilec\ntilec.install('cpu')\nprint(filled(), max(filled(2)) > 6)\ntilec.install('sim')\nfilled(2)"
    (folder / "main.py").write_text(KERNEL + program)
    done = folder.start(f"{python} main.py", TILEC_PTXAS="absent", TILEC_LIBDEVICE="absent")
    assert done.stdout == b"[7, 7, 7, 7] True\n" and b"KernelError: " in done.stderr and b": race: " in done.stderr


@pytest.mark.skipif("TORCH_PYTHON" not in os.environ, reason="TORCH_PYTHON does not name a Python with torch")
@pytest.mark.usefixtures("python")
def test_a_program_for_torch_runs_unchanged(folder):
    folder.run(f"{os.environ['TORCH_PYTHON']} -m tilec --device=cpu {PROGRAMS}/for_torch.py")


def test_a_program_for_cupy_runs_unchanged(folder, python):
    folder.run(f"{python} -m tilec --device=cpu {PROGRAMS}/for_cupy.py")
    program = (
        "import cupy\nx = cupy.zeros(4, cupy.int32)\nct.launch(cupy.cuda.get_current_stream(), (1,), fill, (x,))\n"
    )
    (folder / "main.py").write_text(KERNEL + program + "print(cupy.asnumpy(x))")
    assert folder.run(f"{python} -m tilec --device=sim main.py") == "[7 7 7 7]\n"


@pytest.mark.parametrize(
    ("words", "cause"),
    [("absent.py", "cannot read absent.py"), ("--device=sim --gpu-name=h100 x.npy", "unknown GPU 'h100'")],
)
def test_bad_command_lines(folder, python, words, cause):
    assert cause in folder.refuse(f"{python} -m tilec {words}")


def test_the_gpu_is_chosen_before_the_first_launch(folder, python):
    program = "import tilec\ntilec.install()\ntilec.install('sim', gpu_name='sm_80')\nprint(filled())\ntilec.install()"
    (folder / "main.py").write_text(KERNEL + program)
    done = folder.start(f"{python} main.py")
    assert done.stdout == b"[7, 7, 7, 7]\n" and b"already used the cpu or sim device as sm_80" in done.stderr


def test_the_command_line_comes_before_a_scripts_own_choice(folder, python):
    program = "import tilec\ntilec.install()\nprint(filled())\ntilec.install('cpu')\nfilled(2)"
    (folder / "look at it.py").write_text(KERNEL + program)
    done = folder.start(f"{python} -m tilec --device=sim 'look at it.py'")
    assert done.stdout == b"[7, 7, 7, 7]\n" and b"and not on cpu" in done.stderr and b": race: " in done.stderr
    assert b'look at it.py", line 6\n    ct.store(' in done.stderr and b"runpy" not in done.stderr


def test_a_launch_that_was_taken_before_install(folder, python):
    program = (
        "import functools, pickle, tilec\nearly = functools.partial(ct.launch, None)\ntilec.install('cpu')\n"
        "x = np.zeros(4, 'i4')\npickle.loads(pickle.dumps(early))((1,), fill, (x,))\nprint(x)"
    )
    (folder / "main.py").write_text(KERNEL + program)
    assert folder.run(f"{python} main.py") == "[7 7 7 7]\n"


@pytest.mark.parametrize("program", ["main.py", "-m main"])
def test_a_program_is_still_main_at_exit(folder, python, program):
    (folder / "main.py").write_text(
        "import atexit, pickle\nclass Kept: pass\natexit.register(lambda: print(pickle.loads(pickle.dumps(Kept))))"
    )
    assert folder.run(f"{python} -m tilec --device=cpu {program}") == "<class '__main__.Kept'>\n"


@pytest.mark.parametrize(
    ("device", "kernel", "status"),
    [("cpu", "waits", 0), ("cpu", "many", 0), ("sim", "many", 0), ("cpu", "endless", -signal.SIGINT)],
)
def test_ctrl_c_stops_a_launch(python, device, kernel, status):
    command = [python, "-m", "tilec", f"--device={device}", PROGRAMS / "interrupted.py", kernel]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"running\n"
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == status
            assert process.stdout.read() == (b"" if status else b"interrupted, then 0\n")
        finally:
            process.kill()
