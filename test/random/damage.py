"""Damages bytecode at random. Each result must compile, for a GPU or a CPU, or be refused, within 30 s and 4 GiB."""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

from differential.generate import generate
from differential.machines import CPUS, GPUS, is_gpu

SECONDS, BYTES = 30, 4 << 30
HEADER_BYTES = 12
EXTREMES = (
    b"\x00",
    b"\x01",
    b"\x7f",
    b"\x80",
    b"\xff",
    b"\xff\xff\xff\x7f",
    b"\x00\x00\x00\x80",
    b"\xff" * 9 + b"\x01",
)


def random_bytecode(seed: int) -> bytes:
    command, text = ["tile-translate", "--mlir-to-cudatilebc"], str(generate(seed))
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


def damaged(bytecode: bytes, random: Random) -> bytes:
    at = random.randrange(HEADER_BYTES, len(bytecode))

    def overwritten(new: bytes) -> bytes:
        return bytecode[:at] + new + bytecode[at + len(new) :]

    match random.choices(["bit", "step", "extreme", "copy", "cut", "extent"], [4, 6, 2, 1, 1, 2])[0]:
        case "bit":
            return overwritten(bytes([bytecode[at] ^ 1 << random.randrange(8)]))
        case "step":
            return overwritten(bytes([(bytecode[at] + random.choice([-2, -1, 1, 2])) % 256]))
        case "extreme":
            return overwritten(random.choice(EXTREMES))
        case "copy":
            return overwritten(bytecode[random.randrange(len(bytecode)) :][: random.randrange(1, 32)])
        case "cut":
            return bytecode[:at] + bytecode[at + random.choice([1, 2, 8, len(bytecode)]) :]
    # An extent that changes in every type at once often leaves a valid kernel, with tiles of any size.
    extents = [(1 << bits).to_bytes(4, "little") for bits in range(1, 25)]
    present = [extent for extent in extents if extent + bytes(4) in bytecode] or extents
    return bytecode.replace(random.choice(present), random.choice(extents))


def limit_resources() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (BYTES, BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def verdict(bytecode: bytes, machine: str) -> str:
    """Gives `compiled`, `refused` or the fault. Time is CPU time, ptxas included, so load does not matter."""
    with tempfile.TemporaryDirectory() as folder:
        output, start = Path(folder, "kernel"), children_seconds()
        target = [f"--gpu-name={machine}"] if is_gpu(machine) else ["--emit=object", f"--cpu={machine}"]
        command = ["tilec", "-", *target, "--lineinfo", "-o", str(output)]
        done = subprocess.run(command, input=bytecode, capture_output=True, preexec_fn=limit_resources, check=False)
        message = done.stderr.decode(errors="replace")
        if (seconds := children_seconds() - start) > SECONDS:
            return f"it takes {seconds:.0f} s"
        with suppress(FileNotFoundError):
            if (done.returncode, message, output.read_bytes()[:4]) == (0, "", b"\x7fELF"):
                return "compiled"
        is_clear = message.startswith("error: ") and message.count("\n") == 1 and "internal error" not in message
        if done.returncode == 1 and is_clear and not output.exists():
            return "refused"
        return f"status {done.returncode}: {message.strip()[:300]}"


def trial(bytecode: bytes, seed: int) -> tuple[bytes, str]:
    """The damaged file, and what to compile it for."""
    random = Random(seed)
    return damaged(bytecode, random), random.choice(GPUS + 2 * CPUS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*", help="the bytecode to damage; by default, random kernels")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop after this long")
    parser.add_argument("--failures", type=Path, default=Path("build/damaged"), help="where failures go")
    options = parser.parse_args()
    originals = [file.read_bytes() for file in options.files] or list(map(random_bytecode, range(100)))
    counts: Counter[str] = Counter()
    deadline = time.monotonic() + 60 * options.minutes
    for seed in range(options.first, options.first + options.count):
        if time.monotonic() > deadline:
            break
        bytecode, machine = trial(originals[seed % len(originals)], seed)
        if (outcome := verdict(bytecode, machine)) not in ("compiled", "refused"):
            print(f"seed {seed}, {machine}: {outcome}", flush=True)
            options.failures.mkdir(parents=True, exist_ok=True)
            (options.failures / f"{seed}-{machine}.tilebc").write_bytes(bytecode)
            outcome = "failed"
        counts[outcome] += 1
    print(f"{counts['compiled']} compiled, {counts['refused']} refused, {counts['failed']} failed")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
