import subprocess
import sys
from pathlib import Path


def test_a_slice_of_the_sweep_agrees_with_tosa_opt():
    script = Path(__file__).with_name("compare_verdicts.py")
    done = subprocess.run([sys.executable, script, "--every=41"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "both accept" in done.stdout and "both refuse" in done.stdout
