"""Uses the GPU from another process, which is replaced after a fault or a hang."""

from __future__ import annotations

import multiprocessing
import os
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from driver import Gpu

START_SECONDS = 120


class Outcome(NamedTuple):
    verdict: str
    reason: str = ""
    seconds: float = 0.0


def serve(connection: Connection) -> None:
    """Describes the GPU, then answers each job with its outcome, until there are no more or one raises."""
    # What kernels print would break up the table.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    try:
        gpu = Gpu()
        connection.send((gpu.capability, gpu.description))
        while True:
            job, arguments = connection.recv()
            connection.send(job(gpu, *arguments))
    except EOFError:
        return
    except Exception as error:
        # torch puts the cause on the first line, and Triton on the last.
        lines = str(error).strip().splitlines() or [type(error).__name__]
        connection.send(Outcome("ERROR", " ... ".join(dict.fromkeys([lines[0], lines[-1]]))[:300]))


class Worker:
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

    def run(self, job: Callable[..., Outcome], *arguments: object) -> Outcome:
        """Calls `job` with the GPU and `arguments`."""
        self.connection.send((job, arguments))
        outcome: Outcome = self.receive(self.timeout)
        if outcome.verdict in ("ERROR", "HANG"):
            self.process.kill()
            self.process.join(START_SECONDS)
            self.start()
        return outcome

    def choose_card(self, cards: list[str]) -> str:
        """A cubin also loads on a later GPU with the same major version."""
        for candidate in range(self.capability, self.capability // 10 * 10 - 1, -1):
            if f"sm_{candidate}" in cards:
                return f"sm_{candidate}"
        remedy = f"make gpu-check CARDS=sm_{self.capability}"
        sys.exit(f"error: this bundle is for {', '.join(cards)}; build one with `{remedy}`")
