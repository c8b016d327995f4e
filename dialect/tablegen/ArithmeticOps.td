// Elementwise arithmetic, comparisons and matrix products.

defvar Directed = ["nearest_even", "zero", "negative_inf", "positive_inf"];

// What follows the operands of an op: attributes and their syntax.
class Modifiers<dag attributes = (ins), string text = ""> {
  dag fields = attributes;
  string format = text;
}

// The right side of `#` cannot name a global, so it goes through a class.
class FormatOf<Modifiers modifiers> { string s = modifiers.format; }

class Both<Modifiers first, Modifiers second>
    : Modifiers<!con(first.fields, second.fields), first.format # second.format>;

class RoundingFormat<string usual> {
  string s = " custom<Rounding>($rounding_mode, \"RoundingMode::" # usual # "\") ";
}

class Rounded<list<string> modes>
    : Modifiers<(ins OneOf<RoundingModeAttr, modes>:$rounding_mode),
                RoundingFormat<"NearestEven">.s>;

class Approximable<int minor>
    : Modifiers<(ins OneOf<DefaultValuedAttr<RoundingModeAttr, "RoundingMode::Full">,
                           ["approx", "full"], minor>:$rounding_mode),
                RoundingFormat<"Full">.s>;

def Plain : Modifiers;
def Flushable : Modifiers<(ins UnitAttr:$flush_to_zero), " (`flush_to_zero` $flush_to_zero^)? ">;
def Ieee : Both<Rounded<Directed>, Flushable>;
def Signed : Modifiers<(ins SignednessAttr:$signedness), " custom<EnumKeyword>($signedness) ">;
def Extremum : Modifiers<(ins UnitAttr:$propagate_nan, UnitAttr:$flush_to_zero),
    " oilist(`flush_to_zero` $flush_to_zero | `propagate_nan` $propagate_nan) ">;

defvar Overflow = DefaultValuedAttr<IntegerOverflowAttr, "IntegerOverflow::None">;
def Wrapping : Modifiers<(ins Overflow:$overflow), " (`overflow` `` $overflow^)? ">;

// An op whose operands and result have one type.
class SameTypeOp<string mnemonic, int number, string text, Type type, list<string> names,
                 Modifiers modifiers = Plain, list<Trait> effects = [Pure]>
    : TileOp<mnemonic, number, text, effects # [AllTypesMatch<names # ["result"]>]> {
  let arguments = !con(!dag(ins, !listsplat(type, !size(names)), names), modifiers.fields);
  let results = (outs type:$result);
  let assemblyFormat = !interleave(!foreach(name, names, "$" # name), " `,` ")
      # modifiers.format # " attr-dict `:`" # Ty<"result">.s;
}

class FloatUnary<string mnemonic, int number, string text, Modifiers modifiers = Plain>
    : SameTypeOp<mnemonic, number, text, FloatTile, ["source"], modifiers>;
class FloatBinary<string mnemonic, int number, string text, Modifiers modifiers = Plain>
    : SameTypeOp<mnemonic, number, text, FloatTile, ["lhs", "rhs"], modifiers>;
class IntBinary<string mnemonic, int number, string text, Modifiers modifiers = Plain>
    : SameTypeOp<mnemonic, number, text, IntTile, ["lhs", "rhs"], modifiers>;

// A zero divisor may trap, so a division stays under the branch that guards it.
class IntDivision<string mnemonic, int number, string text, Modifiers modifiers>
    : SameTypeOp<mnemonic, number, text, IntTile, ["lhs", "rhs"], modifiers, [NoMemoryEffect]>;

def CudaTile_AbsFOp : FloatUnary<"absf", 0, "Clears the sign">;
def CudaTile_NegFOp : FloatUnary<"negf", 79, "Flips the sign">;
def CudaTile_CeilOp : FloatUnary<"ceil", 13, "Rounds up to a whole number">;
def CudaTile_FloorOp : FloatUnary<"floor", 39, "Rounds down to a whole number">;
def CudaTile_SinOp : FloatUnary<"sin", 98, "Sine of radians">;
def CudaTile_CosOp : FloatUnary<"cos", 18, "Cosine of radians">;
def CudaTile_TanOp : FloatUnary<"tan", 105, "Tangent of radians">;
def CudaTile_SinHOp : FloatUnary<"sinh", 99, "Hyperbolic sine">;
def CudaTile_CosHOp : FloatUnary<"cosh", 19, "Hyperbolic cosine">;
def CudaTile_TanHOp : FloatUnary<"tanh", 106, "Hyperbolic tangent", Approximable<2>>;
def CudaTile_ExpOp : FloatUnary<"exp", 23, "Raises e to a power", Approximable<3>>;
def CudaTile_Exp2Op : FloatUnary<"exp2", 24, "Raises 2 to a power", Flushable>;
def CudaTile_LogOp : FloatUnary<"log", 63, "Logarithm to base e">;
def CudaTile_Log2Op : FloatUnary<"log2", 64, "Logarithm to base 2">;
def CudaTile_RsqrtOp : FloatUnary<"rsqrt", 93, "One over the square root", Flushable>;
def CudaTile_SqrtOp : FloatUnary<"sqrt", 100, "Square root",
                                 Both<Rounded<Directed # ["approx"]>, Flushable>>;

def CudaTile_AddFOp : FloatBinary<"addf", 2, "Adds floats", Ieee>;
def CudaTile_SubFOp : FloatBinary<"subf", 103, "Subtracts floats", Ieee>;
def CudaTile_MulFOp : FloatBinary<"mulf", 76, "Multiplies floats", Ieee>;
def CudaTile_DivFOp : FloatBinary<"divf", 20, "Divides floats",
                                  Both<Rounded<Directed # ["approx", "full"]>, Flushable>>;
def CudaTile_RemFOp : FloatBinary<"remf", 89, "Remainder with the sign of `lhs`">;
def CudaTile_MaxFOp : FloatBinary<"maxf", 69, "The larger float", Extremum>;
def CudaTile_MinFOp : FloatBinary<"minf", 71, "The smaller float", Extremum>;

def CudaTile_FmaOp : SameTypeOp<"fma", 40, "`lhs * rhs + acc`, rounded once",
                                FloatTile, ["lhs", "rhs", "acc"], Ieee>;

def CudaTile_PowOp : SameTypeOp<"pow", 84, "Raises to a float power; also read as `fpowf`",
                                FloatTile, ["source", "exponent"]>;

let since = 2 in
def CudaTile_Atan2Op : SameTypeOp<"atan2", 110, "Arc tangent of `x / y`, in their quadrant",
                                  FloatTile, ["x", "y"]>;

let since = 4 in
def CudaTile_FPowIOp : TileOp<"fpowi", 121, "Raises to a signed integer power",
                              [Pure, AllTypesMatch<["source", "result"]>]> {
  let arguments = (ins FloatTile:$source, IntTile:$exponent);
  let results = (outs FloatTile:$result);
  let assemblyFormat = "$source `,` $exponent attr-dict `:`"
      # Ty<"source">.s # "`,`" # Ty<"exponent">.s;
}

def CudaTile_AbsIOp : SameTypeOp<"absi", 1, "Magnitude of a signed integer", IntTile, ["source"]>;
def CudaTile_NegIOp : SameTypeOp<"negi", 80, "Subtracts from zero", IntTile, ["source"],
    Modifiers<(ins OneOf<Overflow, ["none", "no_signed_wrap", "no_wrap"], 2>:$overflow),
              Wrapping.format>>;
def CudaTile_AddIOp : IntBinary<"addi", 3, "Adds integers", Wrapping>;
def CudaTile_SubIOp : IntBinary<"subi", 104, "Subtracts integers", Wrapping>;
def CudaTile_MulIOp : IntBinary<"muli", 78, "Low half of a product", Wrapping>;
def CudaTile_MulhiIOp : SameTypeOp<"mulhii", 77, "High half of an unsigned product",
                                   IntTile, ["x", "y"]>;
def CudaTile_DivIOp : IntDivision<"divi", 21, "Divides integers", Both<Signed,
    Modifiers<(ins OneOf<DefaultValuedAttr<RoundingModeAttr, "RoundingMode::Zero">,
                         ["zero", "negative_inf", "positive_inf"]>:$rounding),
              " (`rounding` `` $rounding^)? ">>>;
def CudaTile_RemIOp : IntDivision<"remi", 90, "Remainder of a division toward zero", Signed>;
def CudaTile_MaxIOp : IntBinary<"maxi", 70, "The larger integer", Signed>;
def CudaTile_MinIOp : IntBinary<"mini", 72, "The smaller integer", Signed>;
def CudaTile_ShLIOp : IntBinary<"shli", 96, "Shifts left", Wrapping>;
def CudaTile_ShRIOp : IntBinary<"shri", 97, "Shifts right, keeping the sign if signed", Signed>;
def CudaTile_AndIOp : IntBinary<"andi", 4, "Bitwise and">;
def CudaTile_OrIOp : IntBinary<"ori", 82, "Bitwise or">;
def CudaTile_XOrIOp : IntBinary<"xori", 108, "Bitwise exclusive or">;

class Comparison<string mnemonic, int number, string text, string format>
    : TileOp<mnemonic, number, text, [Pure, AllTypesMatch<["lhs", "rhs"]>]> {
  let results = (outs BoolTile:$result);
  let assemblyFormat = "custom<EnumKeyword>($comparison_predicate) " # format
      # " attr-dict `:`" # Ty<"lhs">.s # "`->`" # Ty<"result">.s;
}

def CudaTile_CmpFOp : Comparison<"cmpf", 14, "Compares floats",
    "custom<EnumKeyword>($comparison_ordering) $lhs `,` $rhs"> {
  let arguments = (ins ComparisonPredicateAttr:$comparison_predicate,
                       ComparisonOrderingAttr:$comparison_ordering,
                       FloatTile:$lhs, FloatTile:$rhs);
}

def CudaTile_CmpIOp : Comparison<"cmpi", 15, "Compares integers",
                                 "$lhs `,` $rhs `,`" # FormatOf<Signed>.s> {
  let arguments = (ins ComparisonPredicateAttr:$comparison_predicate,
                       IntTile:$lhs, IntTile:$rhs, SignednessAttr:$signedness);
}

def CudaTile_SelectOp : TileOp<"select", 95, "Picks each element from one of two tiles",
    [Pure, AllTypesMatch<["result", "val_if_true", "val_if_false"]>]> {
  let arguments = (ins BoolTile:$cond, Tile:$val_if_true, Tile:$val_if_false);
  let results = (outs Tile:$result);
  let assemblyFormat = "$cond `,` $val_if_true `,` $val_if_false attr-dict `:`"
      # Ty<"cond">.s # "`,`" # Ty<"result">.s;
}

class MatrixOp<string mnemonic, int number, string text, Type sum, list<string> names, string format>
    : TileOp<mnemonic, number, text, [Pure, AllTypesMatch<["acc", "result"]>]> {
  let results = (outs sum:$result);
  let assemblyFormat = !interleave(!foreach(name, names, "$" # name), " `,` ") # format
      # " attr-dict `:`" # !interleave(!foreach(name, names, Ty<name>.s), "`,`");
}

def MmaFactor : TileOf<ArithmeticFloats # [TF32, F8E4M3FN, F8E5M2],
                       "a tile of f8E4M3FN, f8E5M2, f16, bf16, tf32, f32 or f64">;
def MmaSum : TileOf<[F16, F32, F64], "a tile of f16, f32 or f64">;

def CudaTile_MmaFOp : MatrixOp<"mmaf", 73, "Adds a float matrix product to `acc`", MmaSum,
                               ["lhs", "rhs", "acc"], " (`fast_acc` $fast_acc^)?"> {
  let arguments = (ins MmaFactor:$lhs, MmaFactor:$rhs, MmaSum:$acc, Since<3, UnitAttr>:$fast_acc);
}

def CudaTile_MmaIOp : MatrixOp<"mmai", 74, "Adds an i8 matrix product to `acc`", I32Tile,
    ["lhs", "rhs", "acc"],
    " custom<EnumKeyword>($signedness_lhs) custom<EnumKeyword>($signedness_rhs)"> {
  let arguments = (ins ByteTile:$lhs, ByteTile:$rhs, I32Tile:$acc,
                       SignednessAttr:$signedness_lhs, SignednessAttr:$signedness_rhs);
}

def ScaledFactor : TileOf<[F8E4M3FN, F8E5M2, F4E2M1FN], "a tile of f8E4M3FN, f8E5M2 or f4E2M1FN">;
def Scale : TileOf<[F8E4M3FN, F8E8M0FNU, CudaTile_F8E5M3FNUType],
                   "a tile of f8E4M3FN, f8E8M0FNU or fnv8E5M3FNU">;
def F32Tile : TileOf<[F32], "a tile of f32">;

let since = 3 in
def CudaTile_MmaFScaledOp : MatrixOp<"mmaf_scaled", 114,
    "Like `mmaf`, with a scale for each run of elements along K", F32Tile,
    ["lhs", "rhs", "acc", "lhs_scale", "rhs_scale"], ""> {
  let arguments = (ins ScaledFactor:$lhs, ScaledFactor:$rhs, F32Tile:$acc,
                       Scale:$lhs_scale, Scale:$rhs_scale);
}
