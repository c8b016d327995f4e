from __future__ import annotations

import linecache
import re
from collections.abc import Iterator

_PTX_PLACE = re.compile(r"PTX line \d+ \((.+?:\d+:\d+)\)")
_LINE = re.compile(r":(\d+):")
_START = re.compile(r"^|(?<= at )")


class KernelError(RuntimeError):
    """A kernel has failed an assertion, or the simulator has stopped it."""

    __module__ = "tilec"


def kernel_error(report: str) -> KernelError:
    """Puts the user's lines in the place of the PTX's, and quotes them as a traceback does."""
    report = _PTX_PLACE.sub(r"\1", report)
    return KernelError(report + "".join(dict.fromkeys(_quotations(report))))


def _quotations(report: str) -> Iterator[str]:
    for sentence in report.splitlines():
        for line in _LINE.finditer(sentence):
            # A file's name may hold " at " too.
            for start in _START.finditer(sentence, 0, line.start()):
                file = sentence[start.start() : line.start()]
                if text := linecache.getline(file, int(line[1])).strip():
                    yield f'\n  File "{file}", line {line[1]}\n    {text}'
                    break
