"""Each conversion in each rounding mode gives the exactly rounded value."""

import math

import numpy as np
import pytest

from exact_floats import DIRECTED, FORMATS, as_floats, rounded, samples
from text_kernels import DTYPES, MACHINES, WITH_TURING, assert_same_floats, elementwise

INTEGERS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64}
FLOATS = [*FORMATS, "f8E8M0FNU"]


def width(number):
    return np.dtype(DTYPES[number]).itemsize


def modes(source, result):
    is_exact = source != "f8E8M0FNU" and (width(source) < width(result) or (source, result) == ("tf32", "f32"))
    if width(result) == 1:
        return ["nearest_even"]
    if is_exact or result == "f64":
        return [*DIRECTED, "nearest_away"]
    special = {("f64", "f32"): DIRECTED, ("f32", "tf32"): ["nearest_even", "zero", "nearest_away"]}
    return special.get((source, result), ["nearest_even", "zero"])


@pytest.mark.parametrize("source", FLOATS)
def test_float_to_float(source):
    values = samples(source)
    floats = as_floats(values)
    cases = [(result, mode) for result in FORMATS if result != source for mode in modes(source, result)]
    ops = [(f"ftof %x0 rounding<{mode}> : tile<Nx{source}> -> tile<Nx{result}>", result) for result, mode in cases]
    found = zip(*(elementwise(ops, [(source, values)], machine) for machine in WITH_TURING))
    for (result, mode), outcomes in zip(cases, found):
        expected = np.array([rounded(value, result, mode) for value in floats])
        if width(result) == 1:
            # The GPU's own conversions to fp8 saturate.
            expected = np.clip(expected, -FORMATS[result].largest, FORMATS[result].largest)
        for machine, outcome in zip(WITH_TURING, outcomes):
            assert_same_floats(outcome, expected, f"to {result} by {mode} on {machine}", floats)


@pytest.mark.parametrize("source", FORMATS)
def test_float_to_power_of_two(source):
    values = samples(source)
    values = values[[2.0**-127 <= value <= 2.0**127 for value in as_floats(values)]]
    fractions, exponents = np.frexp(as_floats(values))
    ops = [
        (f"ftof %x0 rounding<{mode}> : tile<Nx{source}> -> tile<Nxf8E8M0FNU>", "f8E8M0FNU")
        for mode in ("zero", "positive_inf")
    ]
    for machine in "sm_100", *MACHINES:
        down, up = elementwise(ops, [(source, values)], machine)
        assert_same_floats(down, 2.0 ** (exponents - 1), f"down on {machine}", values)
        assert_same_floats(up, 2.0 ** (exponents - (fractions == 0.5)), f"up on {machine}", values)


def integer_samples(number):
    bits = INTEGERS[number]
    if bits <= 16:
        return np.arange(2**bits).astype(DTYPES[number])
    steps = [(top, top - form.precision) for top in range(bits) for form in FORMATS.values() if top >= form.precision]
    near = [2**top + step * 2**half + nudge for top, half in steps for step in range(4) for nudge in (-1, 0, 1)]
    near += range(70)
    return np.array([sign * value % 2**bits for value in near for sign in (1, -1)], np.uint64).astype(DTYPES[number])


def read_as(sign, number, values):
    bits = INTEGERS[number]
    unsigned = [int(value) % 2**bits for value in values]
    return unsigned if sign == "unsigned" else [value - (value >> (bits - 1) << bits) for value in unsigned]


@pytest.mark.parametrize("sign", ["signed", "unsigned"])
@pytest.mark.parametrize("source", INTEGERS)
def test_integer_to_float(source, sign):
    values = integer_samples(source)
    exact = read_as(sign, source, values)
    ops = [(f"itof %x0 {sign} : tile<Nx{source}> -> tile<Nx{result}>", result) for result in FORMATS]
    found = zip(*(elementwise(ops, [(source, values)], machine) for machine in WITH_TURING))
    for result, outcomes in zip(FORMATS, found):
        expected = np.array([rounded(value, result, "nearest_even") for value in exact])
        if result == "f8E4M3FN":
            expected[np.isinf(expected)] = math.nan
        for machine, outcome in zip(WITH_TURING, outcomes):
            assert_same_floats(outcome, expected, f"to {result} on {machine}", exact)


@pytest.mark.parametrize("sign", ["signed", "unsigned"])
@pytest.mark.parametrize("source", FLOATS)
@pytest.mark.parametrize("machine", MACHINES)
def test_float_to_integer(source, sign, machine):
    values = samples(source)
    if width(source) > 2:
        limits = [
            side * 2.0**bits + nudge
            for bits in (7, 8, 15, 16, 31, 32, 63, 64)
            for side in (1, -1)
            for nudge in (-1, -0.5, 0)
        ]
        values = np.concatenate([values, np.array([rounded(limit, source, "zero") for limit in limits], values.dtype)])
    floats = as_floats(values)
    cases = [(result, saturating) for result in INTEGERS for saturating in ("", "saturating")]
    ops = [(f"ftoi %x0 {sign} {how} : tile<Nx{source}> -> tile<Nx{result}>", result) for result, how in cases]
    whole = [math.trunc(value) if math.isfinite(value) else value for value in floats]
    for (result, saturating), outcome in zip(cases, elementwise(ops, [(source, values)], machine)):
        low = 0 if sign == "unsigned" else -(2 ** (INTEGERS[result] - 1))
        high = low + 2 ** INTEGERS[result] - 1
        for exact, value, found in zip(floats, whole, read_as(sign, result, outcome.tolist())):
            if (result, sign, saturating) == ("i1", "unsigned", ""):
                assert found == (exact != 0), exact
            elif saturating or low <= value <= high:
                assert found == (0 if value != value else min(max(value, low), high)), (value, result, saturating)
