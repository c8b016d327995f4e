#!/usr/bin/env python3
"""Runs tilec's acceptance cases on this machine's GPU, from cubins made beforehand, and prints a table."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from driver import Gpu
from packed_case import PackedCase
from worker import Outcome, Worker

PEER = "tileiras"


def judge(gpu: Gpu, case: PackedCase, build: dict[str, Any]) -> Outcome:
    if "refused" in build:
        return Outcome("no build", build["refused"])
    mismatch = case.run(gpu, build)
    return Outcome("WRONG", mismatch) if mismatch else Outcome("ok")


def print_table(cases: list[PackedCase], card: str, worker: Worker) -> bool:
    """Returns whether tilec's builds ran, and all gave right results."""
    columns = list(cases[0].description["builds"][card])
    width = max(len(case.name) for case in cases)

    def print_row(name: str, cells: list[str]) -> None:
        print(f"{name:{width}}", *(f"{cell:12}" for cell in cells), sep="  ", flush=True)

    print_row("case", columns)
    tallies: dict[str, Counter[str]] = {column: Counter() for column in columns}
    reasons = []
    for case in cases:
        outcomes = {
            column: worker.run(judge, case, build) for column, build in case.description["builds"][card].items()
        }
        print_row(case.name, [outcome.verdict for outcome in outcomes.values()])
        for column, (verdict, reason, _) in outcomes.items():
            tallies[column][verdict] += 1
            if reason:
                reasons.append(f"{case.name}, {column}: {reason}")
    print("", *reasons, sep="\n")
    for column, tally in tallies.items():
        print(f"{column}:", ", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))
    ours = [tally for column, tally in tallies.items() if column != PEER]
    return all(tally["ok"] and set(tally) <= {"ok", "no build"} for tally in ours)


def print_probes(cases: list[PackedCase], card: str, worker: Worker) -> None:
    for case in cases:
        for form, build in case.description["probes"][card].items():
            print(f"block (1,1,1) with {form}:", *filter(None, worker.run(judge, case, build)), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("select", nargs="*", help="case names (default: all)")
    parser.add_argument("--timeout", type=float, default=20, help="seconds for one launch")
    options = parser.parse_args()

    cases = [PackedCase(path) for path in sorted(Path(__file__).parent.glob("cases/*.zip"))]
    unknown = set(options.select).difference(case.name for case in cases)
    if unknown or not cases:
        sys.exit(f"error: this bundle has no such case: {' '.join(sorted(unknown))}")
    worker = Worker(options.timeout)
    print(worker.description)
    card = worker.choose_card(list(cases[0].description["builds"]))
    passed = print_table([case for case in cases if case.name in options.select or not options.select], card, worker)
    print_probes(cases, card, worker)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
