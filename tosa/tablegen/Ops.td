// What each TOSA op needs of a target.

include "Rules.td"

defvar Integers = [Int8T, Int16T, Int32T];
defvar Floats = [Half, Single];
defvar Fp8 = [E4M3, E5M2];
defvar Micro = [E2M1, E2M3, E3M2, E4M3, E5M2, Fixed8];

// Rows for each of `types` as A, with `rest` as B and so on.
class Each<list<Element> types, list<Feature> needs, Version since = V1_0, list<Element> rest = []> {
  list<Row> rows = !foreach(type, types, Row<[type] # rest, needs, since>);
}
class InEither<list<Element> types, list<Feature> needs = [], Version since = V1_0, list<Element> rest = []> {
  list<Row> rows = Each<types, [ProInt] # needs, since, rest>.rows # Each<types, [ProFp] # needs, since, rest>.rows;
}
// A row that needs the extensions of its types.
class Brought<list<Element> types, Version since = V1_0, list<Feature> more = []>
    : Row<types, more # !listflatten(!foreach(type, types, type.brings)), since>;
class EachBrought<list<Element> types, list<Element> rest = [], list<Feature> more = []> {
  list<Row> rows = !foreach(type, types, Brought<[type] # rest, V1_0, more>);
}
class Pairs<list<Element> left, list<Element> right> {
  list<list<Element>> all = !listflatten(!foreach(a, left, !foreach(b, right, [a, b])));
  list<list<Element>> bothWays = all # !foreach(pair, all, [pair[1], pair[0]]);
}

defvar OnFloats = Each<Floats, [ProFp]>.rows # EachBrought<[Brain]>.rows;
defvar OnInt32 = Each<[Int32T], [ProInt]>.rows;
defvar OnIntegers = Each<Integers, [ProInt]>.rows;
defvar OnInt64 = EachBrought<[Int64T]>.rows;
defvar OnBool = InEither<[Bool]>.rows;
defvar Always = [Row<[], [ProInt]>, Row<[], [ProFp]>];

// Elementwise ops.

class Unary<string name, list<list<Row>> rows> : Rule<name, (ports A:$input), (ports A:$output), rows>;
class Binary<string name, list<list<Row>> rows, Port result = A>
    : Rule<name, (ports A:$input1, A:$input2), (ports result:$output), rows>;

def AbsOp : Unary<"abs", [OnInt32, OnFloats, OnInt64]>;
def BitwiseNotOp : Unary<"bitwise_not", [OnIntegers, OnInt64]>;
def ClampOp : Unary<"clamp", [[Row<[Int8T], [ProInt]>, Row<[Int16T], [Int16]>], OnFloats]>;
def ClzOp : Unary<"clz", [OnInt32, OnInt64]>;
def LogicalNotOp : Unary<"logical_not", [OnBool]>;
foreach name = ["Ceil", "Cos", "Erf", "Exp", "Floor", "Log", "Reciprocal", "Rsqrt", "Sigmoid", "Sin", "Tanh"] in
  def name # Op : Unary<!tolower(name), [OnFloats]>;
def NegateOp : Rule<"negate", (ports A:$input, ZeroPoint<A>:$input_zp, ZeroPoint<A>:$output_zp), (ports A:$output),
                    [OnIntegers, OnFloats, OnInt64]>;

foreach name = ["Add", "Sub"] in
  def name # Op : Binary<!tolower(name), [InEither<[Int32T]>.rows, OnFloats, OnInt64]>;
foreach name = ["Maximum", "Minimum"] in
  def name # Op : Binary<!tolower(name), [OnInt32, OnFloats, OnInt64]>;
foreach name = ["And", "Or", "Xor"] in {
  def Bitwise # name # Op : Binary<"bitwise_" # !tolower(name), [OnIntegers, OnInt64]>;
  def Logical # name # Op : Binary<"logical_" # !tolower(name), [OnBool]>;
}
foreach side = ["Left", "Right"] in
  def Logical # side # ShiftOp : Binary<"logical_" # !tolower(side) # "_shift", [InEither<Integers>.rows, OnInt64]>;
def ArithmeticRightShiftOp : Binary<"arithmetic_right_shift", [OnIntegers, OnInt64]>;
def IntDivOp : Binary<"intdiv", [InEither<[Int32T]>.rows, OnInt64]>;
def PowOp : Binary<"pow", [OnFloats]>;
def EqualOp : Binary<"equal", [OnInt32, OnFloats, OnInt64], Any>;
def GreaterOp : Binary<"greater", [OnInt32, OnFloats, OnInt64], Any>;
def GreaterEqualOp : Binary<"greater_equal", [OnInt32, OnFloats, OnInt64], Any>;

// The same rows, for an op whose B is its A.
class Twice<list<Row> single> {
  list<Row> rows = !foreach(row, single, Row<row.types # row.types, row.needs, row.since>);
}
def MulOp : Rule<"mul", (ports A:$input1, A:$input2, Constant<Any>:$shift), (ports B:$output), [
  Each<[Int8T, Int16T], [ProInt], V1_0, [Int32T]>.rows, Twice<InEither<[Int32T]>.rows # OnFloats # OnInt64>.rows]>;
def TableOp : Rule<"table", (ports A:$input, Constant<A>:$table), (ports B:$output),
                   [[Row<[Int8T, Int8T], [ProInt]>, Row<[Int16T, Int32T], [Int16]>]]>;
def SelectOp : Rule<"select", (ports Any:$condition, A:$on_true, A:$on_false), (ports A:$output),
                    [OnBool, OnIntegers, OnFloats, OnInt64]>;

// Reductions.

def ReduceAllOp : Unary<"reduce_all", [OnBool]>;
def ReduceAnyOp : Unary<"reduce_any", [OnBool]>;
def ReduceMaxOp : Unary<"reduce_max", [OnIntegers, OnFloats, OnInt64]>;
def ReduceMinOp : Unary<"reduce_min", [OnIntegers, OnFloats, OnInt64]>;
def ReduceProductOp : Unary<"reduce_product", [OnFloats]>;
def ReduceSumOp : Unary<"reduce_sum", [OnInt32, OnFloats, OnInt64]>;

class Search<string name, list<Feature> ofFloats = []> : Rule<name, (ports A:$input), (ports B:$output), [
  [Row<[Int8T, Int32T], [ProInt]>, Row<[Int16T, Int32T], [Int16]>], Each<Floats, [ProFp], V1_0, [Int32T]>.rows,
  EachBrought<Fp8 # [Brain], [Int32T]>.rows, EachBrought<Integers # [Int64T] # Fp8 # [Brain], [Int64T]>.rows,
  EachBrought<Floats, [Int64T], ofFloats>.rows]>;
def ArgMaxOp : Search<"argmax">;
let since = V1_1, tabled = 0 in
def ArgMinOp : Search<"argmin", [ProFp]>;

// Pools, convolutions and products.

defvar Window = [Limit<"kernel", MaxKernel>, Limit<"stride", MaxStride>, Limit<"pad", MaxKernel>];
defvar WindowShapes = (ports Any:$kernel, Any:$stride, Any:$pad);
defvar Averaged = (ports A:$input, ZeroPoint<A>:$input_zp, ZeroPoint<A>:$output_zp);
defvar Averages = [
  [Row<[Int8T, Int32T], [ProInt]>, Row<[Int16T, Int32T], [Int16]>, Row<[Half, Half], [ProFp]>],
  Each<Floats, [ProFp], V1_0, [Single]>.rows, EachBrought<Fp8, [Half]>.rows, EachBrought<[Brain], [Single]>.rows];
defvar Maxima = [[Row<[Int8T], [ProInt]>, Row<[Int16T], [Int16]>], EachBrought<Fp8>.rows, OnFloats];
let limits = Window in {
  let typeAttributes = (ports B:$acc_type) in {
    def AvgPool2dOp : Rule<"avg_pool2d", Averaged, (ports A:$output), Averages>;
    let since = V1_1 in
    def AvgPool2dAdaptiveOp : Rule<"avg_pool2d_adaptive", !con(Averaged, WindowShapes), (ports A:$output), Averages>;
  }
  def MaxPool2dOp : Unary<"max_pool2d", Maxima>;
  let since = V1_1 in
  def MaxPool2dAdaptiveOp
      : Rule<"max_pool2d_adaptive", !con((ports A:$input), WindowShapes), (ports A:$output), Maxima>;
}

// Version 1.1 multiplies floats of any two types. These rows are for two of `factors`, with `sums` after them.
class Mixed<list<Element> factors, list<Element> sums> {
  list<Row> rows = !foreach(pair, Pairs<factors, factors>.all, Brought<pair # sums, V1_1, [ProFp]>);
}
defvar Narrow = Fp8 # BlockScaled;

// Input, weight, accumulator, output.
defvar Convolutions = [
  Row<[Int8T, Int8T, Int32T, Int32T], [ProInt]>, Row<[Int8T, Int4T, Int32T, Int32T], [Int4]>,
  Row<[Int16T, Int8T, Int48T, Int48T], [Int16]>, Row<[Half, Half, Half, Half], [ProFp]>,
  Row<[Half, Half, Single, Half], [ProFp]>, Row<[Single, Single, Single, Single], [ProFp]>]
  # !foreach(type, Fp8, Brought<[type, type, Half, Half]>) # [Brought<[Brain, Brain, Single, Brain]>];
defvar MixedConvolutions = !listflatten([
  Mixed<Floats # [Brain] # Narrow, [Single, Single]>.rows,
  Mixed<[Half] # Narrow, [Half, Half]>.rows, Mixed<[Half] # Narrow, [Single, Half]>.rows,
  Mixed<[Brain] # Narrow, [Brain, Brain]>.rows, Mixed<[Brain] # Narrow, [Single, Brain]>.rows]);
class Convolution<string name, list<Row> later, Limit kernel, string pad = "pad">
    : Rule<name, (ports A:$input, B:$weight, D:$bias, ZeroPoint<A>:$input_zp, ZeroPoint<B>:$weight_zp),
           (ports D:$output), [Convolutions, later]> {
  let typeAttributes = (ports C:$acc_type);
  let limits = [kernel, Limit<"stride", MaxStride>, Limit<pad, MaxKernel>];
  let widened = 1;
}
class Dilated<list<int> axes> : Limit<"weight", MaxKernel, axes, "dilation">;
def Conv2DOp : Convolution<"conv2d", MixedConvolutions, Dilated<[1, 2]>>;
def Conv3DOp : Convolution<"conv3d", MixedConvolutions, Dilated<[1, 2, 3]>>;
def TransposeConv2DOp
    : Convolution<"transpose_conv2d", MixedConvolutions, Limit<"weight", MaxKernel, [1, 2]>, "out_pad">;
def DepthwiseConv2DOp : Convolution<
  "depthwise_conv2d", !foreach(type, Fp8, Brought<[type, type, Single, Single], V1_1>), Dilated<[0, 1]>>;
def Conv2DBlockScaledOp : Rule<"conv2d_block_scaled",
    (ports A:$input, B:$input_scale, A:$weight, B:$weight_scale, C:$bias, Any:$pad, Any:$stride, Any:$dilation),
    (ports C:$output), [Each<!listremove(Micro, [Fixed8]), [ProFp, MxfpConv], V1_1, [E8M0, Single]>.rows]> {
  let limits = [Dilated<[1, 2]>, Limit<"stride", MaxStride>, Limit<"pad", MaxKernel>];
}

class Product<string name, list<list<Row>> floats>
    : Rule<name, (ports A:$a, B:$b, ZeroPoint<A>:$a_zp, ZeroPoint<B>:$b_zp), (ports C:$output), [[
  Row<[Int8T, Int8T, Int32T], [ProInt]>, Row<[Int16T, Int16T, Int48T], [Int16]>, Row<[Half, Half, Half], [ProFp]>]]
  # floats>;
let widened = 1 in
def MatMulOp : Product<"matmul", [
  !foreach(type, Floats, Row<[type, type, Single], [ProFp]>), !foreach(type, Fp8, Brought<[type, type, Half]>),
  Mixed<Fp8, [Half]>.rows, Mixed<Fp8, [Single]>.rows, [Brought<[Brain, Brain, Single]>]]>;
let since = V1_1, tabled = 0 in
def MatMulTOp : Product<"matmul_t", [
  Mixed<Floats # [Brain] # Narrow, [Single]>.rows,
  !filter(row, Mixed<[Half, Brain] # Narrow, [Brain]>.rows, !not(!and(!eq(row.types[0], Half), !eq(row.types[1], Half))))]>;
def MatMulTBlockScaledOp : Rule<"matmul_t_block_scaled", (ports A:$a, B:$a_scale, A:$b, B:$b_scale), (ports C:$output),
                                [Each<Micro, [ProFp, Mxfp], V1_1, [E8M0, Single]>.rows]>;

let limits = [Limit<"input_real", MaxKernel, [1, 2]>] in {
  defvar spectrum = (ports A:$output_real, A:$output_imag);
  def FFT2dOp : Rule<"fft2d", (ports A:$input_real, A:$input_imag), spectrum, [[Row<[Single], [Fft]>]]>;
  def RFFT2dOp : Rule<"rfft2d", (ports A:$input_real), spectrum, [[Row<[Single], [Fft]>]]>;
}

// Ops that only move data. From version 1.1 the float profile moves integers too.

defvar MovedFloats = Each<Floats, [ProFp]>.rows # EachBrought<Fp8 # [Brain]>.rows;
defvar Moved = OnBool # OnIntegers # Each<Integers, [ProFp], V1_1>.rows # MovedFloats # OnInt64;
defvar OnBlocks = EachBrought<BlockScaled>.rows;
class Move<string name, dag more> : Rule<name, !con((ports A:$input), more), (ports A:$output), [Moved, OnBlocks]>;
def ReshapeOp : Move<"reshape", (ports Any:$shape)>;
def ReverseOp : Move<"reverse", (ports)>;
def SliceOp : Move<"slice", (ports Any:$start, Any:$size)>;
def TileOp : Move<"tile", (ports Any:$multiples)>;
def TransposeOp : Move<"transpose", (ports)>;
def PadOp : Rule<"pad", (ports A:$input, Any:$padding, Constant<A>:$pad_const), (ports A:$output), [Moved]>;
def ConcatOp : Rule<"concat", (ports List<A>:$inputs), (ports A:$output), [
  OnBool, Each<[Int8T, Int32T], [ProInt]>.rows, Each<Integers, [ProFp], V1_1>.rows, MovedFloats,
  [Row<[Int16T], [Int16]>], OnInt64, OnBlocks]>;
let since = V1_1 in
def ReshapeBlockScaledOp : Rule<"reshape_block_scaled", (ports List<Any>:$inputs), (ports List<Any>:$outputs), [Always]>;

// Values, indices.
class Indexed<list<Element> brought, list<Feature> ofFloats = []> {
  list<Row> rows = !listflatten([
    Each<Integers, [ProInt], V1_0, [Int32T]>.rows, Each<Floats, [ProFp], V1_0, [Int32T]>.rows,
    InEither<[Bool] # Integers, [], V1_1, [Int32T]>.rows, EachBrought<brought, [Int32T]>.rows,
    EachBrought<brought # [Bool] # Integers # [Int64T], [Int64T]>.rows, EachBrought<Floats, [Int64T], ofFloats>.rows]);
}
defvar Gathered = Indexed<Fp8 # [Brain] # BlockScaled>.rows;
let widened = 1 in {
  def GatherOp : Rule<"gather", (ports A:$values, B:$indices), (ports A:$output), [Gathered]>;
  def ScatterOp : Rule<"scatter", (ports A:$values, B:$indices, A:$input), (ports A:$output), [Gathered]>;
}
let since = V1_1 in {
  defvar rowsOf = (ports A:$values, B:$indices, Constant<Any>:$row_count);
  def RowGatherOp : Rule<"row_gather", rowsOf, (ports A:$output),
                         [Indexed<Fp8 # [Brain] # BlockScaled, [ProFp]>.rows, [Brought<[Int64T, Int32T]>]]>;
  def RowGatherBlockScaledOp : Rule<"row_gather_block_scaled", rowsOf, (ports A:$output), [Indexed<Fp8 # [Brain]>.rows]>;
  def RowGatherBlockScaledOpWithScales : Rule<"row_gather_block_scaled",
      (ports A:$values, C:$scales, B:$indices, Constant<Any>:$row_count), (ports A:$output, C:$output_scales),
      [Each<Micro, [Mxfp], V1_1, [Int32T, E8M0]>.rows, Each<Micro, [Mxfp, Int64], V1_1, [Int64T, E8M0]>.rows]>;
}

class Fp8Resize<Element type> : Brought<[type, type], V1_1> { let tabled = 0; }
let widened = 1 in
def ResizeOp : Rule<"resize", (ports A:$input, Any:$scale, Any:$offset, Any:$border), (ports B:$output), [
  [Row<[Int8T, Int8T], [ProInt]>, Row<[Int8T, Int32T], [ProInt]>, Row<[Int16T, Int16T], [Int16]>,
   Row<[Int16T, Int48T], [Int16]>], Twice<OnFloats # OnBlocks>.rows, !foreach(type, Fp8, Fp8Resize<type>)]>;

// Conversions.

class Between<list<Element> left, list<Element> right, list<Feature> more = [], Version since = V1_0> {
  list<Row> rows = !foreach(pair, Pairs<left, right>.bothWays, Brought<pair, since, more>);
}
def CastOp : Rule<"cast", (ports A:$input), (ports B:$output), [
  Between<[Bool], Integers, [ProInt]>.rows, Between<[Int8T], [Int16T, Int32T], [ProInt]>.rows,
  Between<[Int16T], [Int32T], [ProInt]>.rows, Between<Integers, Floats, [ProFp]>.rows,
  Between<[Half], [Single], [ProFp]>.rows, Between<[Bool], [Single], [ProFp], V1_1>.rows,
  Between<Fp8, Floats>.rows, Between<Integers # [Single] # Fp8, [Brain]>.rows,
  Between<[Bool, Int32T], [Int64T]>.rows, Between<Floats # [Brain] # Fp8, BlockScaled>.rows]> {
  let settings = [Setting<"input_unsigned", "true", [], V1_1>];
}
defvar Unscaled = [Each<Micro, [ProFp, Bf16, Mxfp], V1_1, [E8M0, Brain]>.rows,
                   Each<Micro, [ProFp, Mxfp], V1_1, [E8M0, Single]>.rows];
def CastFromBlockScaledOp : Rule<"cast_from_block_scaled", (ports A:$input, B:$scale), (ports C:$output), Unscaled>;
def CastToBlockScaledOp : Rule<"cast_to_block_scaled", (ports C:$input), (ports A:$output, B:$scale),
                               Unscaled # [[Row<[E2M1, E8M0, Brain], [ProFp, Mxfp], V1_1>]]>;
def RescaleOp : Rule<"rescale",
    (ports A:$input, Constant<Any>:$multiplier, Constant<Any>:$shift, ZeroPoint<A>:$input_zp, ZeroPoint<B>:$output_zp),
    (ports B:$output), [!foreach(pair, Pairs<Integers, Integers>.all, Row<pair, [ProInt]>),
                        !foreach(type, Integers, Brought<[Int48T, type]>)]> {
  let settings = [Setting<"rounding_mode", "DOUBLE_ROUND", [DoubleRound]>,
                  Setting<"rounding_mode", "INEXACT_ROUND", [InexactRound]>];
}
def ApplyScaleOp : Rule<"apply_scale", (ports Any:$value, Any:$multiplier, Any:$shift), (ports Any:$output),
                        [[Row<[], []>]]>;

// Data, state and control.

defvar Held = InEither<[Bool] # Integers>.rows # EachBrought<[Int4T, Int48T]>.rows # MovedFloats;
defvar MicroOnly = [E8M0] # !listremove(Micro, Fp8);
def ConstOp : Rule<"const", (ports), (ports A:$output), [Held, EachBrought<MicroOnly>.rows, OnInt64, OnBlocks]>;
def IdentityOp : Unary<"identity", [Held, OnInt64, OnBlocks]>;
def CustomOp : Rule<"custom", (ports List<Any>:$inputs), (ports List<Any>:$outputs), [Always]>;

defvar Stored = [[Row<[Int8T], [ProInt, Variables]>], Each<Floats, [ProFp, Variables]>.rows];
let typeAttributes = (ports A:$type) in
def VariableOp : Rule<"variable", (ports), (ports), Stored>;
def VariableReadOp : Rule<"variable_read", (ports), (ports A:$output), Stored>;
def VariableWriteOp : Rule<"variable_write", (ports A:$input), (ports), Stored>;

defvar Branching = [[Row<[], [ControlFlow]>]];
def IfOp : Rule<"cond_if", (ports Any:$condition, List<Any>:$inputs), (ports List<Any>:$outputs), Branching>;
def WhileOp : Rule<"while_loop", (ports List<Any>:$inputs), (ports List<Any>:$outputs), Branching>;
def YieldOp : Rule<"yield", (ports List<Any>:$inputs), (ports), [[Row<[], []>]]>;

// Shapes.

class ShapeRule<string name, dag operands, dag results = (ports Any:$output)>
    : Rule<name, operands, results, [[Row<[], [ProInt, Shapes]>, Row<[], [ProFp, Shapes]>]]>;
defvar TwoShapes = (ports Any:$input1, Any:$input2);
foreach name = ["Add", "Max", "Min", "Mod", "Mul", "Sub"] in
  def name # ShapeOp : ShapeRule<!tolower(name) # "_shape", TwoShapes>;
foreach way = ["Ceil", "Floor"] in {
  def Div # way # ShapeOp : ShapeRule<"div_" # !tolower(way) # "_shape", TwoShapes>;
  def Log2 # way # ShapeOp : ShapeRule<"log2_" # !tolower(way) # "_shape", (ports Any:$input)>;
}
def Exp2ShapeOp : ShapeRule<"exp2_shape", (ports Any:$input)>;
def AssertEqualShapeOp : ShapeRule<"assert_equal_shape", TwoShapes, (ports)>;
def ConcatShapeOp : ShapeRule<"concat_shape", (ports List<Any>:$inputs)>;
def SliceShapeOp : ShapeRule<"slice_shape", (ports Any:$input, Constant<Any>:$start, Constant<Any>:$size)>;
def ConstShapeOp : Rule<"const_shape", (ports), (ports Any:$output), [Always]>;
def DimOp : Rule<"dim", (ports A:$input), (ports Any:$output), [
  InEither<[Bool] # Integers # Floats, [Shapes]>.rows,
  EachBrought<Fp8 # [Brain] # MicroOnly # [Int64T] # BlockScaled, [], [Shapes]>.rows]>;
