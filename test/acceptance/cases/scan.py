"""Prefix sums and their relatives."""

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import f64, normal, poisoned


@ct.kernel
def running_row_sums(x, out):
    rows = ct.bid(0)
    carry = ct.zeros((4, 1), ct.float32)
    for part in range(ct.num_tiles(x, 1, (4, 256))):
        tile = ct.load(x, (rows, part), (4, 256), padding_mode=ct.PaddingMode.ZERO)
        sums = ct.cumsum(tile, 1) + carry
        ct.store(out, (rows, part), sums)
        carry = sums.extract((0, 255), (4, 1))


@case("core")
def cumsum_with_a_carry(rng):
    x = normal(rng, (7, 1200))
    return Launch(running_row_sums, (2,), (x, poisoned(x.shape)), {1: f64(x).cumsum(1)}, 1e-5, 2e-4)


@ct.kernel
def summed_area(x, out):
    ct.store(out, (0, 0), ct.cumsum(ct.cumsum(ct.load(x, (0, 0), (64, 32)), 0), 1))


@case("core")
def cumsum_along_both_axes_i32(rng):
    x = rng.integers(-1000, 1000, (64, 32), np.int32)
    return Launch(summed_area, (1,), (x, poisoned(x.shape, np.int32)), {1: x.cumsum(0).cumsum(1)})


@ct.kernel
def suffix_scans(x, sums, products):
    tile = ct.load(x, (0, 0, 0), (2, 16, 64))
    ct.store(sums, (0, 0, 0), ct.cumsum(tile, 2, reverse=True))
    ct.store(products, (0, 0, 0), ct.cumprod(tile, 1, reverse=True))


@case("wide")
def reverse_scans_f64(rng):
    x = rng.uniform(0.5, 1.5, (2, 16, 64))
    want = {1: x[..., ::-1].cumsum(2)[..., ::-1], 2: x[:, ::-1].cumprod(1)[:, ::-1]}
    return Launch(suffix_scans, (1,), (x, poisoned(x.shape, x.dtype), poisoned(x.shape, x.dtype)), want, 1e-13)


def keep_record(value_a, count_a, value_b, count_b):
    record = ct.maximum(value_a, value_b)
    return record, ct.where(value_a == record, count_a, 0) + ct.where(value_b == record, count_b, 0)


@ct.kernel
def running_records(x, records, counts):
    """The largest value so far, and how often it has occurred."""
    operands = (ct.load(x, (0, 0), (2, 256)), ct.ones((2, 256), ct.int32))
    record, count = ct.scan(operands, 1, keep_record, (-1000.0, 0))
    ct.store(records, (0, 0), record)
    ct.store(counts, (0, 0), count)


@case("wide")
def custom_scan_with_two_results(rng):
    x = (rng.integers(-9, -5, (2, 256)) + np.arange(256) // 45).astype(np.float32)
    counts = np.array([[(row[:n] == row[:n].max()).sum() for n in range(1, 257)] for row in x])
    want = {1: np.maximum.accumulate(x, 1), 2: counts}
    return Launch(running_records, (1,), (x, poisoned(x.shape), poisoned(x.shape, np.int32)), want)


@ct.kernel
def fill_forward(x, out):
    tile = ct.load(x, (0,), (256,))
    ct.store(out, (0,), ct.scan(tile, 0, lambda element, total: ct.where(element != 0, element, total), 0))


@case("wide")
def scan_takes_the_element_before_the_total(rng):
    x = (rng.integers(1, 100, 256) * (rng.random(256) < 0.3)).astype(np.int32)
    want = x[np.maximum.accumulate(np.where(x != 0, np.arange(256), 0))]
    return Launch(fill_forward, (1,), (x, poisoned(x.shape, np.int32)), {1: want})
