"""The CPU's math functions are as exact as docs/cpu.md says, against NumPy's `long double`."""

import numpy as np
import pytest

from differential.machines import CPUS
from text_kernels import DTYPES, elementwise

UNITS = {"exp": 1.1, "exp2": 1.1, "log": 1, "log2": 1, "pow": 1, "remf": 0, "tan": 3.5}
UNITS |= dict.fromkeys(["sin", "cos", "sinh", "cosh", "tanh", "atan2", "rsqrt"], 2)
BINARY = {"pow": np.power, "atan2": np.arctan2, "remf": np.fmod}


def numbers(rng, dtype, count=1 << 14):
    """Small and large ones, multiples of a quarter turn, and any bits."""
    signs, any_bits = rng.choice([-1, 1], count), rng.integers(0, 256, count * dtype().itemsize, np.uint8).view(dtype)
    parts = [rng.uniform(-limit, limit, count) for limit in (2, 100, 750)]
    parts += [signs * np.exp(rng.uniform(-12, 12, count)), np.arange(count) * np.pi / 2, any_bits]
    return rng.permutation(np.concatenate(parts).astype(dtype))


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("number", ["f32", "f64"])
@np.errstate(all="ignore")
def test_accuracy(number, cpu):
    rng, dtype = np.random.default_rng(0), DTYPES[number]
    x, y = numbers(rng, dtype), numbers(rng, dtype)
    ops = [(f"{name} %x0{', %x1' * (name in BINARY)} : tile<Nx{number}>", number) for name in UNITS]
    wide_x, wide_y = x.astype(np.longdouble), y.astype(np.longdouble)
    for name, found in zip(UNITS, elementwise(ops, [(number, x), (number, y)], cpu)):
        if name in BINARY:
            exact = BINARY[name](wide_x, wide_y)
        else:
            exact = 1 / np.sqrt(wide_x) if name == "rsqrt" else getattr(np, name)(wide_x)
        nearest = exact.astype(dtype)
        is_close = abs(found - exact) <= UNITS[name] * np.spacing(abs(nearest))
        wrong = ~(is_close | (found == nearest) | np.isnan(found) & np.isnan(nearest))
        assert not wrong.any(), f"{name} of {x[wrong][0]} and {y[wrong][0]} gives {found[wrong][0]}"
