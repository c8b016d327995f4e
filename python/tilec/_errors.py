from __future__ import annotations

import linecache
import re

_PTX_PLACE = re.compile(r"PTX line \d+ \((.+?:\d+:\d+)\)")
_PLACE = re.compile(r"(?:^|(?<= at ))(?:(?! at ).)+?:\d+(?=:\d+)", re.MULTILINE)


class KernelError(RuntimeError):
    """A kernel has failed an assertion, or the simulator has stopped it."""

    __module__ = "tilec"


def kernel_error(report: str) -> KernelError:
    """Puts the user's lines in the place of the PTX's, and quotes them as a traceback does."""
    report = _PTX_PLACE.sub(r"\1", report)
    for place in dict.fromkeys(_PLACE.findall(report)):
        file, _, line = place.rpartition(":")
        if text := linecache.getline(file, int(line)).strip():
            report += f'\n  File "{file}", line {line}\n    {text}'
    return KernelError(report)
