#!/usr/bin/env python3
"""Runs tilec's acceptance cases on this machine's GPU, from cubins made beforehand, and prints a table."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import sys
from collections import Counter
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple

from driver import DriverError, Gpu
from packed_case import PackedCase

START_SECONDS = 120
PEER = "tileiras"


class Outcome(NamedTuple):
    verdict: str
    reason: str = ""


def serve(connection: Connection) -> None:
    """Describes the GPU, then answers each job with its outcome, until there are no more or the driver fails."""
    # What kernels print would break up the table.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    try:
        gpu = Gpu()
        connection.send((gpu.capability, gpu.description))
        while True:
            case, build = connection.recv()
            mismatch = case.run(gpu, build)
            connection.send(Outcome("WRONG", mismatch) if mismatch else Outcome("ok"))
    except DriverError as error:
        connection.send(Outcome("ERROR", str(error)))
    except EOFError:
        return


class Worker:
    """Uses the GPU from another process, which is replaced after a fault or a hang."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.start()

    def start(self) -> None:
        self.connection, theirs = multiprocessing.Pipe()
        self.process = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        greeting = self.receive(START_SECONDS)
        if isinstance(greeting, Outcome):
            self.process.kill()
            sys.exit(f"error: no GPU can be used: {greeting.reason}")
        self.capability, self.description = greeting

    def receive(self, seconds: float) -> Any:
        try:
            if self.connection.poll(seconds):
                return self.connection.recv()
        except (EOFError, ConnectionError):
            return Outcome("ERROR", "the process that used the GPU died")
        return Outcome("HANG", f"no answer in {seconds:g} s")

    def run(self, case: PackedCase, build: dict[str, Any]) -> Outcome:
        if "refused" in build:
            return Outcome("no build", build["refused"])
        self.connection.send((case, build))
        outcome: Outcome = self.receive(self.timeout)
        if outcome.verdict in ("ERROR", "HANG"):
            self.process.kill()
            self.process.join(START_SECONDS)
            self.start()
        return outcome


def choose_card(cards: list[str], capability: int) -> str:
    """A cubin also loads on a later GPU with the same major version."""
    for candidate in range(capability, capability // 10 * 10 - 1, -1):
        if f"sm_{candidate}" in cards:
            return f"sm_{candidate}"
    sys.exit(f"error: this bundle is for {', '.join(cards)}; build one with `make gpu-check CARDS=sm_{capability}`")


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
        outcomes = {column: worker.run(case, build) for column, build in case.description["builds"][card].items()}
        print_row(case.name, [outcome.verdict for outcome in outcomes.values()])
        for column, (verdict, reason) in outcomes.items():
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
            print(f"block (1,1,1) with {form}:", *filter(None, worker.run(case, build)), flush=True)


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
    card = choose_card(list(cases[0].description["builds"]), worker.capability)
    passed = print_table([case for case in cases if case.name in options.select or not options.select], card, worker)
    print_probes(cases, card, worker)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
