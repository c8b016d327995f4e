"""Streams and events for a GPU that is the CPU, where all work is done by the time that it has been queued."""

from __future__ import annotations

import time
from typing import Self


def do_nothing(*_: object, **__: object) -> None:
    pass


class Event:
    __init__ = synchronize = wait = do_nothing
    recorded = 0.0

    def record(self, stream: object = None) -> None:
        self.recorded = time.perf_counter()

    def query(self) -> bool:
        return True

    def elapsed_time(self, end: Event) -> float:
        return 1000 * (end.recorded - self.recorded)


class Device:
    __init__ = __exit__ = synchronize = use = do_nothing
    id = 0

    def __enter__(self) -> Self:
        return self


class Stream:
    null: Stream
    device: object
    __init__ = __exit__ = synchronize = wait_event = wait_stream = do_nothing
    cuda_stream = ptr = 0

    def __enter__(self) -> Self:
        return self

    def query(self) -> bool:
        return True

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event


_DEFAULT: Stream = Stream()
Stream.null = _DEFAULT


def default_stream(device: object = None) -> Stream:
    return _DEFAULT
