"""One well-formed use of each op, for any element types and, where a level limits them, any sizes."""

from collections.abc import Sequence

from .forms import Case, Operand, argument, array, case, constant, shape, tensor

NAN = "nan_mode = #tosa.nan_mode<PROPAGATE>"
UNARY = [
    "abs",
    "bitwise_not",
    "ceil",
    "clz",
    "cos",
    "erf",
    "exp",
    "floor",
    "identity",
    "log",
    "logical_not",
    "reciprocal",
    "rsqrt",
    "sigmoid",
    "sin",
    "tanh",
]
BINARY = [
    "add",
    "arithmetic_right_shift",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "intdiv",
    "logical_and",
    "logical_left_shift",
    "logical_or",
    "logical_right_shift",
    "logical_xor",
    "maximum",
    "minimum",
    "pow",
    "sub",
]
COMPARISONS = ["equal", "greater", "greater_equal"]
REDUCTIONS = [f"reduce_{kind}" for kind in ["all", "any", "max", "min", "product", "sum"]]
CONVOLUTIONS = ["conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d"]
SHAPE_UNARY = ["exp2_shape", "log2_ceil_shape", "log2_floor_shape"]
SHAPE_BINARY = [f"{kind}_shape" for kind in ["add", "div_ceil", "div_floor", "max", "min", "mod", "mul", "sub"]]


def block_size(size: int) -> str:
    return f"block_size = #tosa.block_size<BLOCK_SIZE_{size}>"


def zero_point(element: str) -> Operand:
    return constant("1", "f32" if "block_scaled" in element else element)


def same_shape(t: str, dims: str = "2x32") -> list[Case]:
    """The ops that keep a tensor's shape and take one element type."""
    x, out, label = argument(dims, t), [tensor(dims, t)], f"{t} {dims}"
    bound = "0.0 : f32" if t.startswith("!") else f"{'1.0' if 'f' in t else 1} : {t}"
    return [
        *(case(op, label, [x], out) for op in UNARY),
        *(case(op, label, [x, x], out, "round = true" * op.startswith("arithmetic")) for op in BINARY),
        *(case(op, label, [x, x], [tensor(dims, "i1")]) for op in COMPARISONS),
        case("clamp", label, [x], out, f"min_val = {bound}, max_val = {bound}, {NAN}"),
        case("negate", label, [x, zero_point(t), zero_point(t)], out),
        case("select", label, [argument(dims, "i1"), x, x], out),
        case("reverse", label, [x], out, "axis = 0 : i32"),
        case("custom", label, [x], out, 'operator_name = "a", domain_name = "b", implementation_attrs = ""'),
        case("dim", label, [x], ["!tosa.shape<1>"], "axis = 0 : i32"),
        branch([x], label),
        loop([x], label),
    ]


def layout(t: str, rank: int = 2) -> list[Case]:
    ones = "1x" * (rank - 2)
    x, label, lead = argument(f"{ones}2x32", t), f"{t} rank {rank}", [1] * (rank - 2)
    single, double, axis = [tensor(f"{ones}1x32", t)], [tensor(f"{ones}4x32", t)], f"axis = {rank - 2} : i32"
    return [
        *(case(op, label, [x], single, axis) for op in REDUCTIONS),
        case("concat", label, [x, x], double, axis),
        case("pad", label, [x, shape(*[0] * (2 * rank - 4), 1, 1, 0, 0), constant("1", t)], double),
        case("reshape", label, [x, shape(2, 1, 32)], [tensor("2x1x32", t)]),
        case("reshape_block_scaled", label, [x, shape(2, 1, 32)], [tensor("2x1x32", t)], block_size(1)),
        case("slice", label, [x, shape(*[0] * rank), shape(*lead, 1, 32)], single),
        case("tile", label, [x, shape(*lead, 2, 1)], double),
        case("transpose", label, [x], [x.type], f"perms = array<i32: {', '.join(map(str, range(rank)))}>"),
        case("const", label, [], [x.type], constant(f"{ones}2x32", t).definition.split("<{")[1].split("}>")[0]),
    ]


def variable(t: str, extents: Sequence[int] = (2, 32)) -> list[Case]:
    kind = tensor("x".join("?" if extent < 0 else str(extent) for extent in extents), t)
    values = f"dense<{list(extents)}> : tensor<{len(extents)}xindex>"
    declaration = f'"tosa.variable"() <{{sym_name = "v$", type = {t}, var_shape = {values}}}> : () -> () '
    uses = [
        case("variable_read", kind, [], [kind], 'name = "v$"'),
        case("variable_write", kind, [Operand(kind)], [], 'name = "v$"'),
    ]
    return [Case("variable", kind, declaration), *(Case(use.op, kind, declaration + use.text) for use in uses)]


def block(values: Sequence[Operand], body: str = "", given: str = "", prefix: str = "a") -> str:
    names, types = [f"%{prefix}{index}" for index in range(len(values))], [value.type for value in values]
    head = f"^bb0({', '.join(f'{name}: {kind}' for name, kind in zip(names, types))}):"
    given = given or f"({', '.join(names)}) : ({', '.join(types)})"
    return f'{{ {head} {body} "tosa.yield"{given} -> () }}'


def branch(values: Sequence[Operand], label: str, body: str = "") -> Case:
    regions = f"{block(values, body)}, {block(values)}"
    return case("cond_if", label, [argument("", "i1"), *values], [value.type for value in values], regions=regions)


def loop(values: Sequence[Operand], label: str, body: str = "") -> Case:
    condition = block(values, f"%c = {constant('', 'i1').definition}", "(%c) : (tensor<i1>)")
    return case(
        "while_loop", label, values, [value.type for value in values], "", f"{condition}, {block(values, body)}"
    )


def pools(t: str, acc: str, kernel: int = 1, stride: int = 1, pad: int = 0) -> list[Case]:
    x, out, zero = argument(f"1x{kernel - pad}x1x32", t), [tensor("1x1x1x32", t)], zero_point(t)
    fixed = f"kernel = {array(kernel, 1)}, stride = {array(stride, 1)}, pad = {array(pad, 0, 0, 0)}"
    window, label = [shape(kernel, 1), shape(stride, 1), shape(pad, 0, 0, 0)], f"{t} {acc} {kernel}/{stride}/{pad}"
    return [
        case("avg_pool2d", label, [x, zero, zero], out, f"{fixed}, acc_type = {acc}"),
        case("avg_pool2d_adaptive", label, [x, zero, zero, *window], out, f"acc_type = {acc}"),
        case("max_pool2d", label, [x], out, f"{fixed}, {NAN}"),
        case("max_pool2d_adaptive", label, [x, *window], out, NAN),
    ]


def convolution(
    op: str, types: Sequence[str], kernel: int = 1, stride: int = 1, pad: int = 0, dilation: int = 1
) -> Case:
    t, weight, acc, result = types
    more, span = int(op == "conv3d"), (kernel - 1) * dilation + 1
    rest, pads = "1x" * (1 + more), array(pad, *[0] * (3 + 2 * more))
    height, out_height = (1, kernel + pad) if op.startswith("transpose") else (span, 1 + pad)
    weights = f"{kernel}x1x32x1" if op.startswith("depthwise") else f"32x{kernel}x{rest}32"
    window = f"pad = {pads}, dilation = {array(dilation, *[1] * (1 + more))}"
    window = f"out_pad = {pads}" if op.startswith("transpose") else window
    return case(
        op,
        f"{' '.join(types)} {kernel}/{stride}/{pad}/{dilation}",
        [argument(f"1x{height}x{rest}32", t), argument(weights, weight), argument("32", result)]
        + [zero_point(t), zero_point(weight)],
        [tensor(f"1x{out_height}x{rest}32", result)],
        f"{window}, stride = {array(stride, *[1] * (1 + more))}, acc_type = {acc}",
    )


def scaled_convolution(t: str, weight: str, out: str, kernel: int = 1, stride: int = 1, pad: int = 0) -> Case:
    tensors = [argument(f"1x{kernel}x1x32", t), argument(f"1x{kernel}x1x1", "f8E8M0FNU")]
    tensors += [argument(f"1x{kernel}x1x32", weight), argument(f"1x{kernel}x1x1", "f8E8M0FNU"), argument("1", out)]
    window, label = [shape(pad, 0, 0, 0), shape(stride, 1), shape(1, 1)], f"{t} {weight} {out} {kernel}/{stride}/{pad}"
    return case("conv2d_block_scaled", label, tensors + window, [tensor(f"1x{1 + pad}x1x1", out)], block_size(32))


def products(a: str, b: str, out: str, batch: str = "1x") -> list[Case]:
    x, y, scales = argument(f"{batch}32x32", a), argument(f"{batch}32x32", b), argument(f"{batch}32x1", "f8E8M0FNU")
    result, label = [tensor(f"{batch}32x32", out)], f"{a} {b} {out} {batch}"
    return [
        *(case(op, label, [x, y, zero_point(a), zero_point(b)], result) for op in ["matmul", "matmul_t"]),
        case("matmul_t_block_scaled", label, [x, scales, y, scales], result, block_size(32)),
    ]


def transforms(t: str, height: int = 4) -> list[Case]:
    x, half = argument(f"1x{height}x4", t), tensor(f"1x{height}x3", t)
    return [
        case("fft2d", f"{t} {height}", [x, x], [x.type] * 2, "inverse = false"),
        case("rfft2d", f"{t} {height}", [x], [half] * 2),
    ]


def indexed(t: str, index: str) -> list[Case]:
    x, at, out, label = argument("1x4x32", t), argument("1x2", index), tensor("1x2x32", t), f"{t} {index}"
    rows, scales, kept = constant("1", "i32", 1), argument("1x4x1", "f8E8M0FNU"), tensor("1x2x1", "f8E8M0FNU")
    return [
        case("gather", label, [x, at], [out]),
        case("scatter", label, [x, at, Operand(out)], [x.type]),
        case("row_gather", label, [x, at, rows], [out]),
        case("row_gather_block_scaled", label, [x, at, rows], [out], block_size(1)),
        case("row_gather_block_scaled", f"{label} scaled", [x, scales, at, rows], [out, kept], block_size(32)),
    ]


def resize(t: str, out: str, mode: str, scale: tuple[int, int] = (2, 1), offset: int = 0, height: int = 2) -> Case:
    operands = [argument(f"1x{height}x1x32", t), shape(*scale, 1, 1), shape(offset, 0), shape(0, 0)]
    result = tensor(f"1x{((height - 1) * scale[0] - offset) // scale[1] + 1}x1x32", out)
    label = f"{t} {out} {mode} {scale} {offset} {height}"
    return case("resize", label, operands, [result], f"mode = #tosa.resize_mode<{mode}>")


def rescale(
    t: str, out: str, scale32: bool = False, rounding: str = "SINGLE", unsigned: Sequence[bool] = (False, False)
) -> Case:
    scaling = [constant("1", "i32" if scale32 else "i16", 1), constant("1", "i8", 10)]
    flags = f"scale32 = {scale32}, input_unsigned = {unsigned[0]}, output_unsigned = {unsigned[1]}".lower()
    properties = f"{flags}, per_channel = false, rounding_mode = #tosa.rounding_mode<{rounding}_ROUND>"
    operands = [argument("32", t), *scaling, zero_point(t), zero_point(out)]
    return case("rescale", f"{t} {out} {rounding} {flags}", operands, [tensor("32", out)], properties)


def conversions(t: str, out: str) -> list[Case]:
    x, result, scales, label = argument("2x32", t), tensor("2x32", out), argument("2x1", "f8E8M0FNU"), f"{t} {out}"
    return [
        case("cast", label, [x], [result]),
        case("cast", f"{label} unsigned", [x], [result], "input_unsigned = true"),
        case("cast_from_block_scaled", label, [x, scales], [result], block_size(32)),
        case("cast_to_block_scaled", label, [x], [result, scales.type], block_size(32)),
        case("mul", label, [x, x, constant("1", "i8")], [result]),
        case("table", label, [x, constant("256" if t == "i8" else "513", t)], [result]),
        *(case(op, label, [x], [tensor("32", out)], f"axis = 0 : i32, {NAN}") for op in ["argmax", "argmin"]),
        *(resize(t, out, mode) for mode in ["NEAREST_NEIGHBOR", "BILINEAR"]),
        rescale(t, out),
    ]


def scaled_reshape(t: str) -> Case:
    operands = [argument("2x32", t), argument("2x1", "f8E8M0FNU"), shape(64)]
    return case(
        "reshape_block_scaled", f"{t} scaled", operands, [tensor("64", t), tensor("2", "f8E8M0FNU")], block_size(32)
    )


def shape_ops(length: int) -> list[Case]:
    x, label = shape(*[1] * length), f"length {length}"
    return [
        *(case(op, label, [x], [x.type]) for op in SHAPE_UNARY),
        *(case(op, label, [x, x], [x.type]) for op in SHAPE_BINARY),
        case("assert_equal_shape", label, [x, x], [], "allow_broadcast = false"),
        case("concat_shape", label, [shape(1)] * length, [x.type]),
        case("slice_shape", label, [x, constant("1", "i32"), constant("1", "i32", 1)], ["!tosa.shape<1>"]),
        case("const_shape", label, [], [x.type], f"values = dense<1> : tensor<{length}xindex>"),
    ]
