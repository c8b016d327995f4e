"""Float arithmetic in each rounding mode, against exact fractions."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from exact_floats import DIRECTED, FORMATS, as_floats, rounded, samples, square_root
from text_kernels import DTYPES, MACHINES, WITH_TURING, assert_same_floats, elementwise

NUMBERS = ("f16", "bf16", "f32", "f64")
FUNCTIONS = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": operator.truediv,
    "fma": lambda a, b, c: a * b + c,
}


def operands(number, count):
    """Each combination of special values, then numbers from the whole range, then numbers of like size."""
    rng, form = np.random.default_rng(count), FORMATS[number]
    tiny = 2.0**form.min_exponent
    special = [0.0, 1.0, tiny, tiny * 2.0 ** (1 - form.precision), form.largest, math.inf]
    special += [math.nan, *(-value for value in special)]
    columns = []
    for grid in np.meshgrid(*[special] * count):
        parts = grid.reshape(-1), rng.choice(samples(number), 1000), rng.standard_normal(1000)
        columns.append(np.concatenate([part.astype(DTYPES[number]) for part in parts]))
    return columns


def flushed(value):
    return math.copysign(0, value) if abs(value) < 2.0**-126 else value


def answer(name, values, number, mode):
    function = FUNCTIONS[name]
    if not all(map(math.isfinite, values)) or (name == "divf" and values[1] == 0):
        # Only the signs of the finite operands matter.
        return function(*(np.float64(math.copysign(1, v) if v and math.isfinite(v) else v) for v in values))
    if exact := function(*map(Fraction, values)):
        return rounded(exact, number, mode)
    if name in ("mulf", "divf"):
        return function(*values)
    terms = (
        (values[0] * values[1], values[2]) if name == "fma" else (values[0], values[1] * (1 if name == "addf" else -1))
    )
    negative = [math.copysign(1, term) < 0 for term in terms]
    return -0.0 if (any if mode == "negative_inf" else all)(negative) else 0.0


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_rounding(name, number):
    columns = operands(number, 3 if name == "fma" else 2)
    rows, names = list(zip(*map(as_floats, columns))), ", ".join(f"%x{at}" for at in range(len(columns)))
    cases = [(mode, flush) for mode in DIRECTED for flush in (["", "flush_to_zero"] if number == "f32" else [""])]
    ops = [(f"{name} {names} rounding<{mode}> {flush} : tile<Nx{number}>", number) for mode, flush in cases]
    found = zip(*(elementwise(ops, [(number, column) for column in columns], machine) for machine in WITH_TURING))
    for (mode, flush), outcomes in zip(cases, found):
        clean = flushed if flush else float
        with np.errstate(all="ignore"):
            expected = [clean(answer(name, [*map(clean, row)], number, mode)) for row in rows]
        for machine, outcome in zip(WITH_TURING, outcomes):
            assert_same_floats(outcome, expected, f"{mode} {flush} on {machine}", rows)


@pytest.mark.parametrize("number", NUMBERS)
def test_square_root(number):
    values = samples(number)
    floats = as_floats(values)
    roots = [square_root(v) if 0 < v < math.inf else math.nan if v < 0 else v for v in floats]
    ops = [(f"sqrt %x0 rounding<{mode}> : tile<Nx{number}>", number) for mode in DIRECTED]
    expected = [[rounded(root, number, mode) for root in roots] for mode in DIRECTED]
    for machine in MACHINES:
        for mode, found, right in zip(DIRECTED, elementwise(ops, [(number, values)], machine), expected):
            assert_same_floats(found, right, f"{mode} on {machine}", floats)


@pytest.mark.parametrize("number", NUMBERS)
def test_exact_functions(number):
    columns = operands(number, 2)
    x, y = (np.array(as_floats(column)) for column in columns)
    zeros = (x == 0) & (y == 0)
    with np.errstate(all="ignore"):
        expected = {
            "floor %x0": np.floor(x),
            "ceil %x0": np.ceil(x),
            "absf %x0": abs(x),
            "negf %x0": -x,
            "remf %x0, %x1": np.fmod(x, y),
            "maxf %x0, %x1": np.where(zeros, x + y, np.fmax(x, y)),
            "minf %x0, %x1": np.where(zeros, -(-x - y), np.fmin(x, y)),
            "maxf %x0, %x1 propagate_nan": np.where(zeros, x + y, np.maximum(x, y)),
            "minf %x0, %x1 propagate_nan": np.where(zeros, -(-x - y), np.minimum(x, y)),
        }
    ops = [(f"{text} : tile<Nx{number}>", number) for text in expected]
    for machine in WITH_TURING:
        for text, found in zip(expected, elementwise(ops, [(number, column) for column in columns], machine)):
            assert_same_floats(found, expected[text], f"{text} on {machine}", x, y)


def assert_within(units, found, exact, number, what, *inputs):
    """In units in the last place. Zeros, infinities and NaNs must be exact."""
    form, nearest = FORMATS[number], np.array([rounded(value, number, "nearest_even") for value in exact.tolist()])
    with np.errstate(all="ignore"):
        unit = np.ldexp(1.0, np.maximum(np.frexp(nearest)[1] - 1, form.min_exponent) - form.precision + 1)
        is_close = (abs(found.astype(float) - nearest) <= units * unit) & (exact != 0)
        assert_same_floats(np.where(is_close, nearest, found.astype(float)), nearest, what, *inputs)


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("machine", MACHINES)
def test_library_functions(number, machine):
    """The bounds are those that CUDA states for its math library."""
    columns = operands(number, 2)
    x, y = (np.array(as_floats(column)) for column in columns)
    with np.errstate(all="ignore"):
        names = {
            "sin": 2,
            "cos": 2,
            "tan": 4,
            "sinh": 3,
            "cosh": 2,
            "tanh": 2,
            "exp": 2,
            "exp2": 2,
            "log": 1,
            "log2": 1,
        }
        expected = {f"{name} %x0": (getattr(np, name)(x), units) for name, units in names.items()}
        expected |= {
            "rsqrt %x0": (1 / np.sqrt(x), 2),
            "pow %x0, %x1": (x**y, 4),
            "atan2 %x0, %x1": (np.arctan2(x, y), 3),
        }
    ops = [(f"{text} : tile<Nx{number}>", number) for text in expected]
    outcomes = elementwise(ops, [(number, each) for each in columns], machine)
    for (text, (exact, units)), found in zip(expected.items(), outcomes):
        assert_within(units if number in ("f32", "f64") else 1, found, exact, number, text, x, y)


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("machine", MACHINES)
def test_integer_power(number, machine):
    bases = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        2.0,
        -0.5,
        1.5,
        -3.0,
        1 + 2.0 ** (1 - FORMATS[number].precision),
        math.inf,
        -math.inf,
        math.nan,
    ]
    x, n = (
        grid.reshape(-1) for grid in np.meshgrid(bases, [*range(-9, 10), 2**24 + 1, 2**28 + 15, 2**31 - 1, -(2**31)])
    )
    op = f"fpowi %x0, %x1 : tile<Nx{number}>, tile<Nxi32>", number
    with np.errstate(all="ignore"):
        assert_within(4, elementwise([op], [(number, x), ("i32", n)], machine)[0], x**n, number, "fpowi", x, n)
