#!/usr/bin/env python3
"""Times the `bench` kernels at real sizes on this machine's GPU, beside tileiras, Triton and torch."""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections import defaultdict
from pathlib import Path

from packed_case import PackedCase
from worker import Outcome, Worker

try:
    import torch

    import measure
    from workloads import WORKLOADS, Shape
except ImportError as error:
    sys.exit(f"error: timing needs torch: {error}")

Row = dict[str, Outcome]


class Table:
    def __init__(self, worker: Worker, card: str, deadline: float) -> None:
        self.worker, self.card, self.deadline = worker, card, deadline
        self.copy_rate = 0.0
        self.speedups: dict[str, list[float]] = defaultdict(list)
        self.passed = True

    def run(self, job: measure.Job, *arguments: object) -> Outcome:
        if time.monotonic() + self.worker.timeout > self.deadline:
            return Outcome("skipped", "the time budget is spent")
        return self.worker.run(job, *arguments)

    def add(self, name: str, shape: Shape, case: PackedCase | None) -> None:
        forms, size = measure.describe(name, shape)
        row: Row = {}
        for column, build in (case.description["timed"][self.card] if case else {}).items():
            refused = build.get("refused")
            row[column] = (
                Outcome("no build", refused) if refused else self.run(measure.time_cubin, name, shape, case, build)
            )
        row |= {form: self.run(measure.time_triton, name, shape, form) for form in forms}
        row["torch"] = self.run(measure.time_torch, name, shape)
        self.passed &= all(outcome.verdict == "ok" for column, outcome in row.items() if column.startswith("tilec"))
        self.print_row(name, shape, size, row)
        if not case and row["torch"].seconds:
            self.copy_rate = size / row["torch"].seconds

    def print_row(self, name: str, shape: Shape, size: int, row: Row) -> None:
        print(f"\n{name}", "x".join(map(str, shape)))
        operations = WORKLOADS[name].operations
        ours = row["tilec"].seconds if "tilec" in row else 0
        for column, (verdict, reason, seconds) in row.items():
            if verdict != "ok":
                print(f"  {column:14} {verdict}: {reason}")
                continue
            if operations:
                rate = f"{operations(*shape) / seconds / 1e12:7.1f} TFLOP/s"
            else:
                rate = f"{size / seconds / 1e9:7.1f} GB/s"
                rate += f" {size / seconds / self.copy_rate:4.0%} of copy" if self.copy_rate else ""
            ratio = f"{seconds / ours:5.2f}x" if ours and column != "tilec" else ""
            print(f"  {column:14} {seconds * 1e6:9.1f} us {rate:25} {ratio}".rstrip())
            if ratio:
                self.speedups[column].append(seconds / ours)
        sys.stdout.flush()

    def print_summary(self) -> None:
        print("\ntilec's speed, as a multiple of each other's:")
        for column, ratios in self.speedups.items():
            mean = statistics.geometric_mean(ratios)
            print(f"  {column:14} {mean:.2f}x in geometric mean of {len(ratios)}, {min(ratios):.2f}x at worst")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("select", nargs="*", help="case names (default: all)")
    parser.add_argument("--tiny", action="store_true", help="use tiny sizes, to see only that everything runs")
    parser.add_argument("--timeout", type=float, default=45, help="seconds for one line of the table")
    parser.add_argument("--budget", type=float, default=540, help="seconds for the whole table")
    options = parser.parse_args()
    deadline = time.monotonic() + options.budget

    paths = {name: Path(__file__).parent / f"cases/{name}.zip" for name in WORKLOADS}
    cases = {name: PackedCase(path) for name, path in paths.items() if path.exists()}
    unknown = set(options.select).difference(cases)
    if unknown or not cases:
        sys.exit(f"error: this bundle has no such `bench` case: {' '.join(sorted(unknown))}")
    worker = Worker(options.timeout)
    if not torch.cuda.is_available():
        sys.exit(f"error: torch {torch.__version__} cannot use the GPU")
    print(f"{worker.description}, torch {torch.__version__}")
    print("A ratio is that line's time over tilec's: above 1, tilec is faster.")
    table = Table(worker, worker.choose_card(list(next(iter(cases.values())).description["timed"])), deadline)
    for name in ["copy", *(options.select or cases)]:
        for shape in [WORKLOADS[name].tiny] if options.tiny else WORKLOADS[name].shapes:
            table.add(name, shape, cases.get(name))
    table.print_summary()
    return int(not table.passed)


if __name__ == "__main__":
    sys.exit(main())
