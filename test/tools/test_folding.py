"""Folding an op gives the bits that the simulator gives when it runs the op. SEED=N tries other numbers."""

import os
import re
from dataclasses import dataclass

import ml_dtypes
import numpy as np
import pytest

TRIALS = 64
SEED = int(os.environ.get("SEED", "0"))
INTEGERS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64}
ARITHMETIC = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
FLOATS = ARITHMETIC | {"tf32": np.float32, "f8E4M3FN": ml_dtypes.float8_e4m3fn, "f8E5M2": ml_dtypes.float8_e5m2}
WIDTHS = INTEGERS | {name: 8 * np.dtype(dtype).itemsize for name, dtype in FLOATS.items()}
DIRECTED = ["nearest_even", "zero", "negative_inf", "positive_inf"]
SIGNS = ["signed", "unsigned"]
PREDICATES = ["equal", "not_equal", "less_than", "less_than_or_equal", "greater_than", "greater_than_or_equal"]


@dataclass
class Op:
    """`text` has {0}, {1} and {2} for the operands."""

    text: str
    source: str
    result: str = ""

    def on(self, name, operands, shape):
        """Lines that read operands and leave `name`, all of them bit patterns in tiles of i64."""

        def tile(element):
            return f"tile<{shape}{element}>"

        def resize(op, value, old, new, sign=""):
            return f"{'bitcast' if old == new else op} {value} {sign * (old != new)} : {tile(old)} -> {tile(new)}"

        result = self.result or self.source
        narrow, raw = f"i{WIDTHS[self.source]}", f"i{WIDTHS[result]}"
        for index, operand in enumerate(operands):
            yield f"{name}n{index} = {resize('trunci', operand, 'i64', narrow)}"
            yield f"{name}t{index} = {resize('bitcast', f'{name}n{index}', narrow, self.source)}"
        types = tile(self.source) + (f" -> {tile(result)}" if self.result else "")
        yield f"{name}r = {self.text.format(*(f'{name}t{index}' for index in range(3)))} : {types}"
        yield f"{name}b = {resize('bitcast', f'{name}r', result, raw)}"
        yield f"{name} = {resize('exti', f'{name}b', raw, 'i64', 'unsigned')}"


def integer_ops(number):
    texts = [f"{name} {{0}}, {{1}}" for name in ("addi", "subi", "muli", "mulhii", "shli", "andi", "ori", "xori")]
    texts += ["negi {0}", "absi {0}", "divi {0}, {1} signed rounding<negative_inf>"]
    for sign in SIGNS:
        texts += [f"{name} {{0}}, {{1}} {sign}" for name in ("divi", "remi", "maxi", "mini", "shri")]
        texts += [f"divi {{0}}, {{1}} {sign} rounding<positive_inf>"]
        yield from (Op(f"cmpi {predicate} {{0}}, {{1}}, {sign}", number, "i1") for predicate in PREDICATES)
        yield from (Op(f"exti {{0}} {sign}", number, to) for to in INTEGERS if WIDTHS[to] > WIDTHS[number])
        yield from (Op(f"itof {{0}} {sign}", number, to) for to in FLOATS)
    yield from (Op("trunci {0}", number, to) for to in INTEGERS if WIDTHS[to] < WIDTHS[number])
    yield from (Op(text, number) for text in texts)


def float_ops(number):
    texts = [f"{name} {{0}}" for name in ("absf", "negf", "ceil", "floor")] + ["remf {0}, {1}"]
    for flush in ["", "flush_to_zero"] if number == "f32" else [""]:
        texts += [f"{name} {{0}}, {{1}} {flush} {nan}" for name in ("maxf", "minf") for nan in ("", "propagate_nan")]
        for mode in DIRECTED:
            rounding = f"rounding<{mode}> {flush}"
            texts += [f"{name} {{0}}, {{1}} {rounding}" for name in ("addf", "subf", "mulf", "divf")]
            texts += [f"fma {{0}}, {{1}}, {{2}} {rounding}"]
            texts += [f"sqrt {{0}} {rounding}"] if number != "f64" or mode == "nearest_even" else []
    yield from (Op(text, number) for text in texts)
    for ordering in ("ordered", "unordered"):
        yield from (Op(f"cmpf {predicate} {ordering} {{0}}, {{1}}", number, "i1") for predicate in PREDICATES)


def conversions(number):
    for to in FLOATS.keys() - {number}:
        modes = DIRECTED[: 1 if WIDTHS[to] == 8 else 4 if (number, to) == ("f64", "f32") else 2]
        modes += ["nearest_away"] if (number, to) == ("f32", "tf32") else []
        yield from (Op(f"ftof {{0}} rounding<{mode}>", number, to) for mode in modes)
    for to in INTEGERS.keys() - {"i1"}:
        yield from (Op(f"ftoi {{0}} {sign} {how}", number, to) for sign in SIGNS for how in ("", "saturating"))


def all_ops(number):
    ops = integer_ops(number) if number in INTEGERS else conversions(number)
    return sorted([*ops, *(float_ops(number) if number in ARITHMETIC else [])], key=repr)


def patterns(number, values):
    if number in INTEGERS:
        return np.array([value % (1 << WIDTHS[number]) for value in values], np.uint64)
    with np.errstate(all="ignore"):
        return np.array(values).astype(FLOATS[number]).view(f"u{WIDTHS[number] // 8}").astype(np.uint64)


def sample(rng, number, shape):
    """Any bits, ordinary numbers, and the edges of the type."""
    width = WIDTHS[number]
    if number in INTEGERS:
        ordinary = rng.integers(-2, 9, 100).tolist()
        edges = [0, 1, -1, width - 1, 1 << width - 1, (1 << width - 1) - 1]
    else:
        ordinary = rng.standard_normal(100) * rng.choice([1, 100], 100)
        info = ml_dtypes.finfo(FLOATS[number])
        edges = [0, 1, 0.5, np.inf, np.nan, *map(float, (info.max, info.tiny, info.smallest_subnormal, info.eps))]
        edges += [-float(edge) for edge in edges]
    anything = rng.integers(0, 1 << width, 100, np.uint64)
    pool = np.concatenate([anything, patterns(number, ordinary), np.resize(patterns(number, edges), 100)])
    return rng.choice(pool >> 13 << 13 if number == "tf32" else pool, shape)


def fold(folder, ops, operands):
    """For each op and trial, the bits that --canonicalize gives, or None."""
    lines = ["cuda_tile.module @m {"]
    for index, (op, columns) in enumerate(zip(ops, operands)):
        lines.append(f"testing$func @f{index}() -> ({', '.join(['tile<i64>'] * TRIALS)}) {{")
        for trial, row in enumerate(columns.T):
            names = [f"%c{trial}_{position}" for position in range(3)]
            lines += [f"{name} = constant <i64: {bits}> : tile<i64>" for name, bits in zip(names, row)]
            lines += op.on(f"%v{trial}", names, "")
        lines.append(f"return {', '.join(f'%v{n}' for n in range(TRIALS))} : {', '.join(['tile<i64>'] * TRIALS)} }}")
    text = folder.run("tile-opt --canonicalize", stdin="\n".join([*lines, "}"]).encode())
    for function in text.split("testing$func")[1:]:
        constants = {
            name: int(bits) % (1 << 64) for name, bits in re.findall(r"(%\S+) = constant <i64: (.*?)>", function)
        }
        yield [constants.get(name) for name in re.search(r"return (.*) :", function)[1].split(", ")]


def simulate(folder, ops, operands, constants=None):
    """Each op on its rows of `operands`. `constants` gives, for each op, operands to write into the kernel."""
    row, pointers = f"tile<{TRIALS}xi64>", f"tile<{TRIALS}xptr<i64>>"
    lines = ["entry @k(%in: tile<ptr<i64>>, %out: tile<ptr<i64>>) {", f"%iota = iota : {row}"]

    def address(name, base, index):
        yield f"{name}0 = reshape {base} : tile<ptr<i64>> -> tile<1xptr<i64>>"
        yield f"{name}1 = broadcast {name}0 : tile<1xptr<i64>> -> {pointers}"
        yield f"{name}2 = constant <i64: {index * TRIALS}> : {row}"
        yield f"{name}3 = addi {name}2, %iota : {row}"
        yield f"{name} = offset {name}1, {name}3 : {pointers}, {row} -> {pointers}"

    for index, op in enumerate(ops):
        names = [f"%x{index}_{position}" for position in range(3)]
        for position, name in enumerate(names):
            if constants and position == constants[index]:
                lines.append(f"{name} = constant <i64: {operands[index, position, 0]}> : {row}")
            else:
                lines += address(f"{name}p", "%in", 3 * index + position)
                lines.append(f"{name}, {name}t = load_ptr_tko weak {name}p : {pointers} -> {row}, token")
        lines += [*op.on(f"%v{index}", names, f"{TRIALS}x"), *address(f"%o{index}p", "%out", index)]
        lines.append(f"store_ptr_tko weak %o{index}p, %v{index} : {pointers}, {row} -> token")
    (folder / "k.mlir").write_text("\n".join([*lines, "}"]))
    folder.save(operands=operands, results=np.zeros((len(ops), TRIALS), np.uint64))
    folder.run("tile-run k.mlir --device=sim --grid=1 -- operands.npy results.npy:results.npy")
    return folder.load("results.npy")


def differences(ops, operands, got, want):
    places = np.argwhere(got != want)
    return [f"{ops[o]} of {list(map(hex, operands[o, :, t]))}: {got[o, t]:#x}, not {want[o, t]:#x}" for o, t in places]


@pytest.mark.parametrize("number", WIDTHS)
def test_constants_fold_to_what_runs(number, folder):
    ops = all_ops(number)
    operands = sample(np.random.default_rng(SEED), number, (len(ops), 3, TRIALS))
    folded = []
    for op, columns, results in zip(ops, operands, fold(folder, ops, operands), strict=True):
        # What is not folded may be undefined, so the other trials take its place.
        trials = [trial for trial, bits in enumerate(results) if bits is not None]
        assert len(trials) >= 4, f"{op} is hardly folded"
        trials = np.resize(trials, TRIALS)
        columns[:] = columns[:, trials]
        folded.append([results[trial] for trial in trials])
    assert differences(ops, operands, np.array(folded, np.uint64), simulate(folder, ops, operands))[:5] == []


@pytest.mark.parametrize("number", ["i1", "i32", "f16", "f32"])
def test_a_constant_operand_changes_no_result(number, folder):
    names = "addi|subi|muli|andi|ori|xori" if number in INTEGERS else "addf|subf|mulf|divf"
    values = patterns(number, [0, 1, -1] if number in INTEGERS else [0.0, -0.0, 1, -0.25])
    cases = [
        (op, side, bits) for op in all_ops(number) if re.match(names, op.text) for side in (0, 1) for bits in values
    ]
    ops, sides, _ = zip(*cases)
    operands = sample(np.random.default_rng(SEED), number, (len(ops), 3, TRIALS))
    for columns, (_, side, bits) in zip(operands, cases):
        columns[side] = bits
    got, want = simulate(folder, ops, operands, sides), simulate(folder, ops, operands)
    if number in FLOATS:
        for results in (got, want):
            results[np.isnan(results.astype(f"u{WIDTHS[number] // 8}").view(FLOATS[number]))] = (1 << 64) - 1
    assert differences(ops, operands, got, want)[:5] == []
