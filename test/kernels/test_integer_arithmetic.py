"""Integer ops against Python's integers: on every pair of narrow values, and at the limits of wide ones."""

import itertools
import operator

import numpy as np
import pytest

from text_kernels import DTYPES, MACHINES, elementwise


def truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def pairs(bits, sign):
    low = 0 if sign == "unsigned" else -(2 ** (bits - 1))
    if bits <= 8:
        return list(itertools.product(range(low, low + 2**bits), repeat=2))
    near = {centre + step for centre in (0, 2 ** (bits // 2), 2 ** (bits - 1), bits) for step in range(-3, 4)}
    near |= set(np.random.default_rng(0).integers(2**62, size=12).tolist())
    return list(itertools.product(sorted({(value - low) % 2**bits + low for value in near}), repeat=2))


def check(bits, rows, functions, result_bits=None):
    number, result_bits = f"i{bits}", result_bits or bits
    columns = [
        (number, np.array([value % 2**bits for value in column], np.uint64).astype(DTYPES[number]))
        for column in zip(*rows)
    ]
    arrow = "" if result_bits == bits and not any(text.startswith("cmpi") for text in functions) else " -> tile<Nxi1>"
    ops = [(f"{text} : tile<Nx{number}>{arrow}", f"i{result_bits}") for text in functions]
    found = zip(*(elementwise(ops, columns, machine) for machine in MACHINES))
    for (text, function), outcomes in zip(functions.items(), found):
        expected = np.array([function(*row) % 2**result_bits for row in rows], np.uint64).astype(outcomes[0].dtype)
        for machine, outcome in zip(MACHINES, outcomes):
            wrong = [(rows[at], outcome[at]) for at in np.flatnonzero(outcome != expected)[:4]]
            assert not wrong, f"{text} on {machine}"


@pytest.mark.parametrize("sign", ["signed", "unsigned"])
@pytest.mark.parametrize("bits", [1, 8, 16, 32, 64])
class TestEachWidth:
    def test_total_functions(self, bits, sign):
        names = {"addi": "add", "subi": "sub", "muli": "mul", "andi": "and_", "ori": "or_", "xori": "xor"}
        functions = {f"{name} %x0, %x1": getattr(operator, python) for name, python in names.items()}
        functions |= {f"maxi %x0, %x1 {sign}": max, f"mini %x0, %x1 {sign}": min, "negi %x0": lambda a, _: -a}
        if sign == "signed":
            functions["absi %x0"] = lambda a, _: abs(a)
        else:
            functions["mulhii %x0, %x1"] = lambda a, b: a * b >> bits
        check(bits, pairs(bits, sign), functions)

    def test_comparisons(self, bits, sign):
        names = {"equal": "eq", "not_equal": "ne", "less_than": "lt", "less_than_or_equal": "le"}
        names |= {"greater_than": "gt", "greater_than_or_equal": "ge"}
        functions = {f"cmpi {name} %x0, %x1, {sign}": getattr(operator, python) for name, python in names.items()}
        check(bits, pairs(bits, sign), functions, result_bits=1)

    def test_division(self, bits, sign):
        functions = {
            f"divi %x0, %x1 {sign}": truncated,
            f"divi %x0, %x1 {sign} rounding<positive_inf>": lambda a, b: -(-a // b),
        }
        if sign == "signed":
            functions["divi %x0, %x1 signed rounding<negative_inf>"] = operator.floordiv
        check(bits, [(a, b) for a, b in pairs(bits, sign) if b and (a, b) != (-(2 ** (bits - 1)), -1)], functions)

    def test_remainder(self, bits, sign):
        functions = {f"remi %x0, %x1 {sign}": lambda a, b: a - truncated(a, b) * b}
        check(bits, [(a, b) for a, b in pairs(bits, sign) if b], functions)

    def test_shifts(self, bits, sign):
        functions = {
            "shli %x0, %x1": lambda a, b: a << min(b % 2**bits, bits),
            f"shri %x0, %x1 {sign}": lambda a, b: a >> min(b % 2**bits, bits),
        }
        check(bits, pairs(bits, sign), functions)
