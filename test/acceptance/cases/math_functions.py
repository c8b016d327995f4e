"""Floating-point functions, rounding modes and special values."""

import itertools

import cuda.tile as ct
import numpy as np

from case import Launch, case
from cases._data import bfloat16, f64, normal, poisoned, ulps


def store_rows(out, results):
    for row, result in ct.static_iter(enumerate(results)):
        ct.store(out, (row, ct.bid(0)), result[None, :])


def load_part(array):
    return ct.load(array, (ct.bid(0),), (128,))


@ct.kernel
def every_function(signed, positive, powers, out):
    x, p = load_part(signed), load_part(positive)
    results = (
        ct.exp(x), ct.exp2(x), ct.log(p), ct.log2(p), ct.sqrt(p), ct.rsqrt(p),
        ct.sin(x), ct.cos(x), ct.tan(x), ct.sinh(x), ct.cosh(x), ct.tanh(x),
        ct.floor(x), ct.ceil(x), ct.abs(x), -x, x - p, x / p, ct.abs(x) % p,
        ct.pow(p, x), ct.pow(-p, load_part(powers)), ct.atan2(x, p - 2.0),
    )  # fmt: skip
    store_rows(out, results)


def every_function_launch(rng, dtype, tolerance):
    signed, positive = rng.uniform(-4, 4, 256).astype(dtype), rng.uniform(0.5, 4, 256).astype(dtype)
    powers = rng.integers(-3, 5, 256, np.int32)
    x, p = f64(signed), f64(positive)
    want = np.stack([
        np.exp(x), np.exp2(x), np.log(p), np.log2(p), np.sqrt(p), p**-0.5,
        np.sin(x), np.cos(x), np.tan(x), np.sinh(x), np.cosh(x), np.tanh(x),
        np.floor(x), np.ceil(x), np.abs(x), -x, x - p, x / p, np.fmod(np.abs(x), p),
        p**x, (-p) ** powers, np.arctan2(x, p - 2),
    ])  # fmt: skip
    args = (signed, positive, powers, poisoned(want.shape, dtype))
    return Launch(every_function, (2,), args, {3: want}, ulps(tolerance, dtype), ulps(tolerance / 4, dtype))


@case("core")
def math_functions_f32(rng):
    return every_function_launch(rng, np.float32, 16)


@case("wide")
def math_functions_f64(rng):
    return every_function_launch(rng, np.float64, 16)


@case("wide")
def math_functions_f16(rng):
    return every_function_launch(rng, np.float16, 4)


@case("wide")
def math_functions_bf16(rng):
    return every_function_launch(rng, bfloat16, 4)


@ct.kernel
def functions_of_anything(values, out):
    x = load_part(values)
    store_rows(out, (ct.exp(x), ct.log(x), ct.sqrt(x), ct.sin(x), ct.cos(x), ct.tanh(x), 1.0 / x, ct.floor(x)))


@case("wide")
def math_at_extreme_arguments(rng):
    """Overflow, poles, domain errors and angles that need a full range reduction."""
    values = (rng.choice([-1, 1], 128) * 10 ** rng.uniform(2.1, 30, 128)).astype(np.float32)
    values[:10] = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e-30, -1e-30, 80, -80, 1]
    x = f64(values)
    with np.errstate(all="ignore"):
        want = np.stack([np.exp(x), np.log(x), np.sqrt(x), np.sin(x), np.cos(x), np.tanh(x), 1 / x, np.floor(x)])
        want = want.astype(np.float32)
    return Launch(functions_of_anything, (1,), (values, np.full(want.shape, 91, np.float32)), {1: want}, 1e-5)


@ct.kernel
def fast_functions(signed, positive, out):
    x, p = load_part(signed), load_part(positive)
    results = (
        ct.tanh(x, rounding_mode=ct.RoundingMode.APPROX),
        ct.exp(x, rounding_mode=ct.RoundingMode.APPROX),
        ct.truediv(x, p, rounding_mode=ct.RoundingMode.APPROX, flush_to_zero=True),
        ct.truediv(x, p, rounding_mode=ct.RoundingMode.FULL),
        ct.sqrt(p, rounding_mode=ct.RoundingMode.APPROX),
        ct.exp2(x, flush_to_zero=True),
        ct.rsqrt(p, flush_to_zero=True),
    )
    store_rows(out, results)


@case("wide")
def approximate_functions(rng):
    signed, positive = normal(rng, 128, scale=2), rng.uniform(0.01, 50, 128).astype(np.float32)
    x, p = f64(signed), f64(positive)
    want = np.stack([np.tanh(x), np.exp(x), x / p, x / p, np.sqrt(p), np.exp2(x), p**-0.5])
    return Launch(fast_functions, (1,), (signed, positive, poisoned(want.shape)), {2: want}, 1e-3)


@ct.kernel
def rounded_arithmetic(xs, ys, out):
    x, y = load_part(xs), load_part(ys)
    modes = (ct.RoundingMode.RN, ct.RoundingMode.RZ, ct.RoundingMode.RM, ct.RoundingMode.RP)
    for plane, mode in ct.static_iter(enumerate(modes)):
        results = (
            ct.add(x, y, rounding_mode=mode),
            ct.sub(x, y, rounding_mode=mode),
            ct.mul(x, y, rounding_mode=mode),
            ct.truediv(x, y, rounding_mode=mode),
            ct.sqrt(ct.abs(x), rounding_mode=mode),
        )
        for row, result in ct.static_iter(enumerate(results)):
            ct.store(out, (plane, row, 0), result[None, None, :])


@case("wide")
def arithmetic_rounding_modes(rng):
    xs, ys = ((rng.choice([-1, 1], 128) * 2 ** rng.uniform(-6, 6, 128)).astype(np.float32) for _ in range(2))
    x, y = f64(xs), f64(ys)
    fraction, exponent = np.frexp(np.stack([x + y, x - y, x * y, x / y, np.sqrt(np.abs(x))]))
    want = np.stack([np.ldexp(f(fraction * 2**24), exponent - 24) for f in (np.rint, np.trunc, np.floor, np.ceil)])
    return Launch(rounded_arithmetic, (1,), (xs, ys, poisoned(want.shape)), {2: want})


@ct.kernel
def special_values(xs, ys, out):
    x, y = load_part(xs), load_part(ys)
    extremes = (
        ct.maximum(x, y), ct.minimum(x, y),
        ct.maximum(x, y, propagate_nan=True), ct.minimum(x, y, propagate_nan=True),
        -x, ct.abs(x), x + y, ct.mul(x, y, flush_to_zero=True),
    )  # fmt: skip
    for row, value in ct.static_iter(enumerate(extremes)):
        ct.store(out, (row, 0), ct.where(ct.isnan(value), -1, ct.bitcast(value, ct.int32))[None, :])
    for row, truth in ct.static_iter(enumerate((x < y, x <= y, x > y, x >= y, x == y, x != y))):
        ct.store(out, (8 + row, 0), truth.astype(ct.int32)[None, :])


@case("wide")
def nan_infinity_and_signed_zero(rng):
    """Results are compared as bits (any NaN as -1), so the sign of a zero and subnormals count."""
    values = [np.nan, np.inf, -np.inf, 0.0, -0.0, 1e-40, -3e-41, 1e-20, 1.5, -1.5, 3e38]
    x, y = rng.permutation(np.array(list(itertools.product(values, repeat=2)), np.float32)).T.copy()
    x_first = (x < y) | ((x == y) & np.signbit(x))
    low, high = np.where(x_first, x, y), np.where(x_first, y, x)
    unordered, survivor = np.isnan(x) | np.isnan(y), np.where(np.isnan(x), y, x)

    def flush(v):
        return np.where(np.abs(v) < np.finfo(np.float32).tiny, v * 0, v)

    with np.errstate(all="ignore"):
        floats = np.stack([
            np.where(unordered, survivor, high), np.where(unordered, survivor, low),
            np.where(unordered, np.nan, high), np.where(unordered, np.nan, low),
            -x, np.abs(x), x + y, flush(flush(x) * flush(y)),
        ])  # fmt: skip
    bits = np.where(np.isnan(floats), -1, floats.view(np.int32))
    want = np.vstack([bits, x < y, x <= y, x > y, x >= y, x == y, x != y])
    return Launch(special_values, (1,), (x.copy(), y.copy(), poisoned(want.shape, np.int32)), {2: want})
