"""Changes of element type. Every expectation here is exact."""

import cuda.tile as ct
import ml_dtypes
import numpy as np

from case import Launch, case
from cases._data import any_integers, bfloat16, f64, normal, poisoned


def with_ties(rng, length, dropped_bits):
    """f32 values, half of which lie midway between two values that have `dropped_bits` fewer bits."""
    values = normal(rng, length, scale=8)
    bits = values.view(np.uint32)
    bits[::2] = (bits[::2] >> dropped_bits << dropped_bits) | (1 << (dropped_bits - 1))
    return values


@ct.kernel
def narrow_two_ways(x, first, second, widened):
    block = ct.bid(0)
    values = ct.load(x, (block,), (256,))
    a, b = values.astype(first.dtype), values.astype(second.dtype)
    ct.store(first, (block,), a)
    ct.store(second, (block,), b)
    ct.store(widened, (0, block), a.astype(ct.float32)[None, :])
    ct.store(widened, (1, block), b.astype(ct.float32)[None, :])


def narrowing_launch(x, first_type, second_type):
    with np.errstate(over="ignore"):
        a, b = x.astype(first_type), x.astype(second_type)
    args = (x, poisoned(x.size, first_type), poisoned(x.size, second_type), poisoned((2, x.size)))
    return Launch(narrow_two_ways, (ct.cdiv(x.size, 256),), args, {1: a, 2: b, 3: np.stack([f64(a), f64(b)])})


@case("core")
def f32_to_f16_and_bf16(rng):
    edges = np.array([65504, 65520, -1e6, 6e-8, -2e-6, 1e-9, np.inf], np.float32)
    x = np.concatenate([with_ties(rng, 250, 13), with_ties(rng, 250, 16), edges])
    return narrowing_launch(x, np.float16, bfloat16)


@case("wide", "fp8")
def f32_to_fp8(rng):
    edges = np.array([448, -448, 2**-9, 3 * 2**-10, 2**-16, 1e-9], np.float32)
    x = np.concatenate([with_ties(rng, 250, 20), with_ties(rng, 250, 21), edges])
    return narrowing_launch(x, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2)


@ct.kernel
def exchange_kinds(floats, integers, truncated, long_truncated, rounded):
    x, n = ct.load(floats, (0,), (256,)), ct.load(integers, (0,), (256,))
    ct.store(truncated, (0,), x.astype(ct.int32))
    ct.store(long_truncated, (0,), (x * 1048576.0).astype(ct.int64) + n.astype(ct.int64))
    ct.store(rounded, (0,), n.astype(ct.float32))


@case("core")
def floats_to_integers_and_back(rng):
    x, n = (normal(rng, 256) * 10.0 ** rng.integers(-1, 8, 256)).astype(np.float32), any_integers(rng, 256, np.int32)
    want = {2: np.trunc(x), 3: np.trunc(f64(x) * 2**20).astype(np.int64) + n, 4: f64(n)}
    args = (x, n, poisoned(256, np.int32), poisoned(256, np.int64), poisoned(256))
    return Launch(exchange_kinds, (1,), args, want)


@ct.kernel
def through_each_width(x, as_long, as_double, back):
    values = ct.load(x, (0,), (128,))
    for row, dtype in ct.static_iter(enumerate((ct.int8, ct.uint8, ct.int16, ct.uint16, ct.int32, ct.uint32))):
        narrow = values.astype(dtype)
        double = narrow.astype(ct.float64)
        ct.store(as_long, (row, 0), narrow.astype(ct.int64)[None, :])
        ct.store(as_double, (row, 0), double[None, :])
        ct.store(back, (row, 0), (double * 0.75).astype(dtype).astype(ct.int64)[None, :])


@case("wide")
def signed_and_unsigned_widths(rng):
    x = any_integers(rng, 128, np.int64)
    kept = np.stack([x.astype(t).astype(np.int64) for t in ("i1", "u1", "i2", "u2", "i4", "u4")])
    args = (x, poisoned(kept.shape, np.int64), poisoned(kept.shape, np.float64), poisoned(kept.shape, np.int64))
    return Launch(through_each_width, (1,), args, {1: kept, 2: kept, 3: np.trunc(kept * 0.75)})


@ct.kernel
def narrow_with_modes(doubles, out):
    x = ct.load(doubles, (0, 0), (1, 128))
    modes = (ct.RoundingMode.RN, ct.RoundingMode.RZ, ct.RoundingMode.RM, ct.RoundingMode.RP)
    for row, mode in ct.static_iter(enumerate(modes)):
        ct.store(out, (row, 0), x.astype(ct.float32, rounding_mode=mode))
    single = x.astype(ct.float32, rounding_mode=ct.RoundingMode.RZ)
    for row, dtype in ct.static_iter(enumerate((ct.float16, ct.bfloat16, ct.tfloat32))):
        ct.store(out, (4 + row, 0), single.astype(dtype, rounding_mode=ct.RoundingMode.RZ).astype(ct.float32))


@case("wide")
def conversion_rounding_modes(rng):
    x = rng.choice([-1, 1], (1, 128)) * 2 ** rng.uniform(-10, 10, (1, 128))
    fraction, exponent = np.frexp(x)
    rows = [(np.rint, 24), (np.trunc, 24), (np.floor, 24), (np.ceil, 24), (np.trunc, 11), (np.trunc, 8), (np.trunc, 11)]
    want = np.vstack([np.ldexp(to_whole(fraction * 2**bits), exponent - bits) for to_whole, bits in rows])
    return Launch(narrow_with_modes, (1,), (x, poisoned(want.shape)), {1: want})


@ct.kernel
def regroup_bytes(words, octets, shorts, longs):
    raw = ct.pack_to_bytes(ct.load(words, (0, 0), (8, 16)).transpose())
    ct.store(octets, (0,), raw)
    ct.store(shorts, (0,), ct.unpack_from_bytes(raw ^ 0x0F, ct.int16))
    ct.store(longs, (0,), ct.unpack_from_bytes(raw, ct.int64))


@case("wide")
def pack_and_unpack(rng):
    words = any_integers(rng, (8, 16), np.int32)
    raw = np.frombuffer(words.T.tobytes(), np.uint8)
    args = (words, poisoned(512, np.uint8), poisoned(256, np.int16), poisoned(64, np.int64))
    return Launch(regroup_bytes, (1,), args, {1: raw, 2: (raw ^ 0x0F).view("<i2"), 3: raw.view("<i8")})
