"""Run it with `python -m tilec --device=cpu`, or with `--device=sim` to have races and stray accesses reported."""

import cuda.tile as ct
import numpy as np


@ct.kernel
def add(a: ct.Array, b: ct.Array, total: ct.Array) -> None:
    block = (ct.bid(0),)
    ct.store(total, block, ct.load(a, block, (256,)) + ct.load(b, block, (256,)))


x = np.arange(1000, dtype=np.float32)
y = np.empty_like(x)
ct.launch(None, (4,), add, (x, x, y))
print(y[-3:])
