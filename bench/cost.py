"""The CPU time and peak memory of a command, with its children."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:9.1f} ms {self.megabytes:5.0f} MB"


def measure(command: Command, repeats: int = 1, limit: int = 120) -> Cost | None:
    """The best of some runs, or nothing if the command fails or runs for `limit` seconds."""
    costs = []
    for _ in range(repeats):
        process = subprocess.Popen(
            ["timeout", str(limit), *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            return None
        costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs)
