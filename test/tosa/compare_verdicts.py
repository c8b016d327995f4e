#!/usr/bin/env python3
"""Compares tile-opt's verdicts with tosa-opt's on generated ops. Exits 1 on a difference that is not deliberate."""

import argparse
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tosa_sweep.cases import all_cases, of_types
from tosa_sweep.differences import explain
from tosa_sweep.forms import Case
from tosa_sweep.peers import tosa_tool
from tosa_sweep.targets import WIDEST, Target, by_features, by_limits

CRASH = "crashed"
CHUNK = 400
# The summary is left out.
ERROR = re.compile(
    r"^(?:within split at <stdin>:(\d+) offset |<stdin>):(\d+):\d+: error: (?!\d+ of \d+ ops)(.*)", re.MULTILINE
)


@dataclass(frozen=True)
class Checker:
    command: Callable[[Target], list[str]]

    def refusals(self, cases: Sequence[Case], target: Target, apart: bool) -> dict[Case, str]:
        """The first error of each case that fails. Cases that may not verify must run `apart`."""
        texts = (case.text.replace("$", str(number)) for number, case in enumerate(cases))
        flags = ["-o", "/dev/null", "--mlir-disable-threading", "--mlir-print-op-on-diagnostic=false"]
        done = subprocess.run(
            [*self.command(target), *flags, *["--split-input-file"] * apart],
            input=("\n// -----\n" if apart else "\n\n").join(texts),
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 1):
            if len(cases) == 1:
                return {cases[0]: CRASH}
            half = len(cases) // 2
            return self.refusals(cases[:half], target, apart) | self.refusals(cases[half:], target, apart)
        # tosa-opt stops at the first signature that it refuses.
        if not apart and "'func.func' op failed" in done.stderr:
            return self.refusals(cases, target, apart=True)
        errors = reversed(ERROR.findall(done.stderr))
        found = {cases[(int(start or 1) + int(line) - 2) // 2]: message for start, line, message in errors}
        assert bool(found) == bool(done.returncode), done.stderr[:2000]
        return found


def chunks(cases: Sequence[Case], size: int) -> Iterator[Sequence[Case]]:
    return (cases[start : start + size] for start in range(0, len(cases), size))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one case in N")
    parser.add_argument("--op", help="only ops that match this pattern")
    options = parser.parse_args()
    cases = [case for case in all_cases() if re.search(options.op or "", case.op)][:: options.every]
    strict = "--tosa-validate=strict-op-spec-alignment"
    ours = Checker(lambda target: ["tile-opt", f"--tosa-check-profile={target} repeats=all"])
    theirs = Checker(lambda target: [tosa_tool("tosa-opt"), f"--tosa-attach-target={target}", strict])
    tally: Counter[str] = Counter()
    unexplained: dict[Case, str] = {}

    def compare(some: Sequence[Case], target: Target, apart: bool) -> list[Case]:
        our, their = ours.refusals(some, target, apart), theirs.refusals(some, target, apart)
        for case in some:
            if our.get(case) != CRASH and their.get(case) == CRASH:
                tally["tosa-opt crashes"] += 1
            elif our.get(case) != CRASH and (case in our) == (case in their):
                tally["both refuse" if case in our else "both accept"] += 1
            elif our.get(case) != CRASH and (reason := explain(case, target, case not in our)):
                tally[reason] += 1
            else:
                tally["unexplained"] += 1
                verdicts = f"tile-opt: {our.get(case, 'passes')}\n  tosa-opt: {their.get(case, 'passes')}"
                unexplained.setdefault(case, f"{case.op} {case.label} on {target}\n  {verdicts}")
        return [case for case in some if case not in our and case not in their]

    # What the widest target refuses, every target does.
    runnable = [case for some in chunks(cases, CHUNK) for case in compare(some, WIDEST, apart=True)]
    typed = set(of_types())
    for target in by_limits():
        for some in chunks([case for case in runnable if case not in typed], CHUNK):
            compare(some, target, apart=False)
    for target in by_features():
        compare([case for case in runnable if case in typed], target, apart=False)

    print(*unexplained.values(), sep="\n")
    print(f"{len(cases)} cases, {sum(tally.values())} verdicts")
    for outcome, count in tally.most_common():
        print(f"{count:8} {outcome}")
    return bool(unexplained)


if __name__ == "__main__":
    sys.exit(main())
