"""Rows that fill a multiprocessor's registers."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import bfloat16, f64, normal, poisoned, ulps


@ct.kernel
def rms_norm(x, weight, out):
    row = ct.load(x, (ct.bid(0), 0), (1, 32768)).astype(ct.float32)
    scale = ct.rsqrt(ct.sum(row * row, 1, keepdims=True) / 32768 + 1e-6)
    ct.store(out, (ct.bid(0), 0), (row * scale * ct.load(weight, (0,), (32768,))[None, :]).astype(out.dtype))


@case()
def rms_norm_on_rows_of_32768(rng):
    x, weight = normal(rng, (3, 32768), bfloat16), normal(rng, 32768)
    want = f64(x) / np.sqrt((f64(x) ** 2).mean(1, keepdims=True) + 1e-6) * weight
    return Launch(rms_norm, (3,), (x, weight, poisoned(x.shape, bfloat16)), {2: want}, ulps(1, bfloat16))
