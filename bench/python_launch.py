#!/usr/bin/env python3
"""Times `ct.launch` on the CPU for a sum of two vectors, beside NumPy's own, and torch's if it is installed."""

from __future__ import annotations

import importlib.util
import time
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import cuda.tile as ct
import numpy as np

import tilec

TILE = 1024


@ct.kernel
def add(a: ct.Array, b: ct.Array, total: ct.Array, tile: ct.Constant[int]) -> None:
    block = (ct.bid(0),)
    ct.store(total, block, ct.load(a, block, (tile,)) + ct.load(b, block, (tile,)))


def best_microseconds(call: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(call, number=number, repeat=200)) / number * 1e6


def launcher(kernel: ct.kernel, arrays: list[Any]) -> Callable[[], None]:
    return partial(ct.launch, None, (len(arrays[0]) // TILE,), kernel, (*arrays, TILE))


def main() -> None:
    tilec.install(device="cpu")
    for title in ("first kernel", "later kernel"):
        start = time.process_time()
        launcher(add.replace_hints(), [np.ones(TILE, np.float32) for _ in range(3)])()
        print(f"{title}, with compiling: {1e3 * (time.process_time() - start):.0f} ms of CPU time")
    libraries = [importlib.import_module(name) for name in ("numpy", "torch") if importlib.util.find_spec(name)]
    for length, number in ((TILE, 50), (1 << 22, 1)):
        for library in libraries:
            a, b, total = arrays = [library.ones(length, dtype=library.float32) for _ in range(3)]
            ours = best_microseconds(launcher(add, arrays), number)
            theirs = best_microseconds(partial(library.add, a, b, out=total), number)
            print(f"{length:8} elements: ct.launch {ours:7.1f} us, {library.__name__}.add {theirs:7.1f} us")


if __name__ == "__main__":
    main()
