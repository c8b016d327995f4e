"""What a kernel can be run on: a GPU in the simulator, or a CPU whose code this machine runs."""

import platform
from pathlib import Path

GPUS = ("sm_75", "sm_80", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90", "sm_90", "sm_100", "sm_120")


def runnable_cpus() -> tuple[str, ...]:
    """One for each kind of vector unit."""
    if platform.machine() != "x86_64":
        return ("native", "generic")
    has_avx2 = "avx2" in Path("/proc/cpuinfo").read_text().split()
    return ("native", "x86-64-v3", "x86-64") if has_avx2 else ("native", "x86-64")


CPUS = runnable_cpus()


def is_gpu(machine: str) -> bool:
    return machine.startswith("sm_")


def run_options(machine: str) -> list[str]:
    """For `tile-run`. A CPU may have changes to its features, as in `native,-avx512f`."""
    if is_gpu(machine):
        return ["--device=sim", f"--gpu-name={machine}"]
    cpu, _, features = machine.partition(",")
    return ["--device=cpu", f"--cpu={cpu}", *([f"--features={features}"] if features else [])]
