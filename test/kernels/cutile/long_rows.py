"""Rows that fill a multiprocessor's registers."""

import math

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


def log_add_exp(a, b):
    most = ct.maximum(a, b)
    return most + ct.log(ct.exp(a - most) + ct.exp(b - most))


@ct.kernel
def log_cumsum_exp(x, out, ROWS: ct.Constant[int], COLUMNS: ct.Constant[int], REVERSE: ct.Constant[bool]):
    tile = ct.load(x, (0, 0), (ROWS, COLUMNS))
    ct.store(out, (0, 0), ct.scan(tile, 0, log_add_exp, -math.inf, reverse=REVERSE))


def scan_of_columns(rng, shape, reverse):
    """The combiner gives NaN if it gets the identity on both sides."""
    x, step = 8 + normal(rng, shape), -1 if reverse else 1
    want = np.logaddexp.accumulate(f64(x)[::step], 0)[::step]
    return Launch(
        log_cumsum_exp, (1,), (x, poisoned(shape, np.float32), *shape, reverse), {1: want}, ulps(32, np.float32)
    )


@case()
def log_cumsum_exp_down_1024_rows(rng):
    return scan_of_columns(rng, (1024, 32), False)


@case()
def log_cumsum_exp_up_256_rows(rng):
    return scan_of_columns(rng, (256, 128), True)
