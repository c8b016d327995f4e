"""Rounds exact numbers to float formats, by the definition of each rounding mode."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

import numpy as np

from text_kernels import DTYPES

DIRECTED = ("nearest_even", "zero", "negative_inf", "positive_inf")


@dataclass(frozen=True)
class Format:
    precision: int
    # Of the smallest normal number.
    min_exponent: int
    largest: float


FORMATS = {
    "f16": Format(11, -14, 65504.0),
    "bf16": Format(8, -126, (2 - 2**-7) * 2.0**127),
    "tf32": Format(11, -126, (2 - 2**-10) * 2.0**127),
    "f32": Format(24, -126, (2 - 2**-23) * 2.0**127),
    "f64": Format(53, -1022, (2 - 2**-52) * 2.0**1023),
    "f8E4M3FN": Format(4, -6, 448.0),
    "f8E5M2": Format(3, -14, 57344.0),
}


def rounded(exact, number, mode):
    """Takes an int, a Fraction or a float. Past the largest number, it gives infinity if the mode leads there."""
    if exact == 0 or (isinstance(exact, float) and not math.isfinite(exact)):
        return float(exact)
    form, (top, bottom), sign = FORMATS[number], abs(exact).as_integer_ratio(), -1 if exact < 0 else 1
    exponent = top.bit_length() - bottom.bit_length()
    exponent -= top << max(-exponent, 0) < bottom << max(exponent, 0)
    last_place = max(exponent, form.min_exponent) - form.precision + 1
    unit = bottom << max(last_place, 0)
    digits, rest = divmod(top << max(-last_place, 0), unit)
    leads_in = mode in ("zero", "negative_inf" if sign > 0 else "positive_inf")
    if mode.startswith("nearest"):
        digits += 2 * rest > unit or (2 * rest == unit and (mode == "nearest_away" or digits % 2 == 1))
    elif not leads_in:
        digits += rest > 0
    magnitude = math.ldexp(digits, last_place) if digits.bit_length() + last_place <= 1024 else math.inf
    return sign * (magnitude if magnitude <= form.largest else form.largest if leads_in else math.inf)


def square_root(value):
    """A Fraction that is exact, or else so close to the root that every rounding treats them alike."""
    scaled = int(Fraction(value) * 4**700)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2**701)


@cache
def samples(number):
    """Every value of a narrow type. For a wide one, those at and beside the ties and limits of all narrower ones."""
    dtype = np.dtype(DTYPES[number])
    unsigned = np.dtype(f"u{dtype.itemsize}")
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize).astype(unsigned).view(dtype)
    rng, points = np.random.default_rng(0), [0.0, math.inf, math.nan]
    for form in FORMATS.values():
        low, high = form.min_exponent - form.precision, math.frexp(form.largest)[1] - 1
        exponents = [*range(low - 1, low + form.precision + 2, 2), low, high, *rng.integers(low, high, 12)]
        for exponent in map(int, exponents):
            for step in 0, 1, 2, 3, 2**form.precision - 1, *rng.integers(2**form.precision, size=2):
                points.append(math.ldexp(min(1 + int(step) / 2**form.precision, 2 - 2**-52), exponent))
        points.append(form.largest)
    with np.errstate(over="ignore"):
        bits = np.array(points + [-point for point in points]).astype(dtype).view(unsigned)
    bits = np.concatenate([bits - 1, bits, bits + 1])
    return np.unique(bits >> 13 << 13 if number == "tf32" else bits).view(dtype)


def as_floats(values):
    with np.errstate(invalid="ignore"):
        return values.astype(float).tolist()
