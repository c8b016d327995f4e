"""The sweep's cases: every op on many element types, then sizes around each limit, then attribute values."""

import re
from collections.abc import Iterator
from itertools import product

from . import ops
from .forms import Case, Operand, argument, case, constant, shape, tensor

INTEGERS = ["i1", "i4", "i8", "i16", "i32", "i48", "i64"]
MICRO = ["f4E2M1FN", "f6E2M3FN", "f6E3M2FN", "f8E4M3FN", "f8E5M2", "!tosa.mxint8"]
BLOCKS = [f"!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:{value}>" for value in MICRO]
TYPES = [*INTEGERS, "ui8", "si8", "f16", "bf16", "f32", "f64", "f8E8M0FNU", *MICRO, *BLOCKS]
FACTORS = ["i4", "i8", "i16", "f16", "bf16", "f32", *MICRO, *BLOCKS]
SUMS = ["i32", "i48", "f16", "bf16", "f32"]


def of_types() -> Iterator[Case]:
    for t in TYPES:
        yield from [*ops.same_shape(t), *ops.layout(t), *ops.variable(t), *ops.transforms(t), ops.scaled_reshape(t)]
        for other in TYPES:
            yield from ops.conversions(t, other)
        for index in ["i16", "i32", "i64"]:
            yield from ops.indexed(t, index)
        for acc in SUMS:
            yield from ops.pools(t, acc)
    for a, b, out in product(FACTORS, FACTORS, SUMS):
        yield from [*ops.products(a, b, out), ops.scaled_convolution(a, b, out)]
        for op, acc in product(ops.CONVOLUTIONS, SUMS):
            if (acc[0] == "i") == (out[0] == "i") == (a[0] == "i") == (b[0] == "i"):
                yield ops.convolution(op, [a, b, acc, out])
    yield from ops.shape_ops(2)


def nested(depth: int) -> Case:
    flag, body = argument("", "i1"), ""
    for level in range(depth - 1, 0, -1):
        outer = f"%{'a' if level == 1 else f'n{level - 1}_'}0"
        regions = f"{ops.block([flag], body, prefix=f'n{level}_')}, {ops.block([flag], prefix=f'n{level}_')}"
        body = f'%r{level} = "tosa.cond_if"({outer}, {outer}) ({regions}) : (tensor<i1>, tensor<i1>) -> tensor<i1>'
    return ops.branch([flag], f"depth {depth}", body)


def of_sizes() -> Iterator[Case]:
    for t in ["f32", "i32"]:
        for dims in ["", "?x32", "*", "0x32", "536870911", "536870912", *("x".join("1" * n) for n in [6, 7, 32, 33])]:
            yield from ops.same_shape(t, dims)
    for t, bits in [("i1", 8), ("i4", 4), ("i8", 8), ("i48", 48), ("f16", 16), ("f6E2M3FN", 6), (BLOCKS[0], 4)]:
        for count in {2**31 - 32, 2**31, 2**34 // bits // 32 * 32 - 32, 2**34 // bits // 32 * 32 + 32, 2**58}:
            yield case("identity", f"{t} {count}", [argument(str(count), t)], [tensor(str(count), t)])
    for rank in [4, 6, 7, 8, 9, 33]:
        yield from [*ops.layout("f32", rank), *ops.variable("f32", [1] * rank)]
    yield from [*ops.variable("f32", [-1, 2]), *ops.variable("f32", [2**29])]
    for batch in ["", "2x2x", "1x1x1x1x", "1x1x1x1x1x", "?x", "1048576x"]:
        yield from ops.products("f32", "f32", "f32", batch)
    for size in [8192, 8193]:
        for window in [{"kernel": size}, {"stride": size}, {"kernel": size + 1, "pad": size}]:
            yield from ops.pools("f32", "f32", **window)
        for window in [{"kernel": size}, {"stride": size}, {"pad": size}]:
            yield from (ops.convolution(op, ["f32"] * 4, **window) for op in ops.CONVOLUTIONS)
            yield ops.scaled_convolution("f8E4M3FN", "f8E4M3FN", "f32", **window)
        yield from (ops.convolution(op, ["f32"] * 4, 2, dilation=size - 4096) for op in ops.CONVOLUTIONS)
    for height in [8192, 16384]:
        yield from ops.transforms("f32", height)
    for length in [16, 17, 64, 65]:
        yield from ops.shape_ops(length)
    for count in [64, 65, 256, 257]:
        values, label = [argument("1", "f32")] * count, f"{count} tensors"
        names = 'operator_name = "a", domain_name = "b", implementation_attrs = ""'
        yield case("concat", label, values, [tensor(str(count), "f32")], "axis = 0 : i32")
        yield from [ops.branch(values, label), ops.loop(values, label), case("custom", label, values, [], names)]
    yield from map(nested, [2, 5, 6, 7, 8])


def of_values() -> Iterator[Case]:
    flags, widths = [False, True], ["i8", "i16", "i32"]
    for t, out, scale32, rounding in product([*widths, "i48"], widths, flags, ["SINGLE", "DOUBLE", "INEXACT"]):
        yield from (ops.rescale(t, out, scale32, rounding, unsigned) for unsigned in product(flags, flags))
    for scale in [(256, 1), (257, 1), (513, 2), (2048, 1), (2048, 8), (2049, 16), (1, 15), (1, 16)]:
        yield ops.resize("f32", "f32", "BILINEAR", scale, height=scale[1] + 1)
    yield from (ops.resize("f32", "f32", "BILINEAR", offset=offset, height=64) for offset in [-3, -2, 31, 32])
    yield from (ops.resize("f32", "f32", "BILINEAR", (1, 1), height=height) for height in [16383, 16384])
    for t, shift in product(["i8", "i32", "f32"], [-1, 0, 1, 63, 64]):
        x, out = argument("2", t), tensor("2", "f32" if t == "f32" else "i32")
        yield case("mul", f"{t} shift {shift}", [x, x, constant("1", "i8", shift)], [out])
    for (t, out), size in product([("i8", "i8"), ("i16", "i32")], ["255", "256", "513"]):
        yield case("table", f"{t} size {size}", [argument("2", t), constant(size, t)], [tensor("2", out)])
    for amount in [-1, 0]:
        operands = [argument("4", "f32"), shape(amount, 1), constant("1", "f32")]
        yield case("pad", f"by {amount}", operands, [tensor(str(5 + amount), "f32")])
    for indices in ["[[0, 1], [0, 1]]", "[[0, 1], [1, 1]]", "0"]:
        operands = [argument("2x4x1", "f32"), constant("2x2", "i32", indices), argument("2x2x1", "f32")]
        yield case("scatter", f"at {indices}", operands, [operands[0].type])
    capture = '%x = "tosa.abs"(%v1) : (tensor<2xf32>) -> tensor<2xf32>'
    yield from (make([Operand("tensor<2xf32>")] * 2, "captures", capture) for make in [ops.branch, ops.loop])


def altered() -> Iterator[Case]:
    """Each op again, with one constant made an argument, and with each tensor unranked or of unknown extents."""
    bases = [*ops.layout("f32"), *ops.pools("f32", "f32"), *ops.products("f32", "f32", "f32"), *ops.transforms("f32")]
    bases += [*ops.conversions("i8", "i8"), *ops.conversions("f32", "f32"), *ops.conversions("f32", "i32")]
    bases += [*ops.indexed("f32", "i32"), *ops.same_shape("f32"), *ops.shape_ops(2)]
    bases += [*(ops.convolution(op, ["f32"] * 4) for op in ops.CONVOLUTIONS)]
    bases += [ops.scaled_convolution("f8E4M3FN", "f8E4M3FN", "f32"), *ops.products("f8E5M2", "f8E5M2", "f32")]
    for base in bases:
        for found in re.finditer(r'(%v\d+) = "tosa.const"\(\) <{[^}]*}> : \(\) -> (\S+) ', base.text):
            text = base.text.replace(found[0], "").replace("@f$(", f"@f$({found[1]}: {found[2]}, ").replace(", )", ")")
            yield Case(base.op, f"{base.label} variable {found[1]}", text)
        for found in re.finditer(r"(?:: |-> \()(tensor<((?:\d+x){2,})(\w+)>)", base.text):
            for dims in ["*x", "?x" * found[2].count("x")]:
                text = base.text.replace(found[1], f"tensor<{dims}{found[3]}>")
                yield Case(base.op, f"{base.label} {found[2]} as {dims}", text)


def all_cases() -> list[Case]:
    return list({found.text: found for found in [*of_types(), *of_sizes(), *of_values(), *altered()]}.values())
