// Enums, `assume` predicates, hints and debug information.

include "mlir/IR/BuiltinLocationAttributes.td"

// The value of a case is also its byte in bytecode.
class Case<string symbol, int value, string keyword, int minor = 1>
    : I32EnumAttrCase<symbol, value, keyword> {
  int since = minor;
}

// An enum that an op holds as an `i32` attribute.
class IntegerEnum<string name, string text, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, text, cases> {
  let cppNamespace = "::mlir::cuda_tile";
}

class TileEnum<string name, string text, list<I32EnumAttrCase> cases>
    : IntegerEnum<name, text, cases> {
  let genSpecializedAttr = 0;
}

class TileEnumAttr<EnumAttrInfo info, string name>
    : EnumAttr<CudaTile_Dialect, info, name> {
  let assemblyFormat = "`<` $value `>`";
}

def Signedness : TileEnum<"Signedness", "how the bits of an integer are read", [
  Case<"Unsigned", 0, "unsigned">, Case<"Signed", 1, "signed">]>;
def SignednessAttr : TileEnumAttr<Signedness, "signedness">;

def IntegerOverflow : TileEnum<"IntegerOverflow", "the wrapping that a program rules out", [
  Case<"None", 0, "none">,
  Case<"NoSignedWrap", 1, "no_signed_wrap">,
  Case<"NoUnsignedWrap", 2, "no_unsigned_wrap">,
  Case<"NoWrap", 3, "no_wrap">]>;
def IntegerOverflowAttr : TileEnumAttr<IntegerOverflow, "overflow">;

def RoundingMode : TileEnum<"RoundingMode", "how an inexact result is rounded", [
  Case<"NearestEven", 0, "nearest_even">,
  Case<"Zero", 1, "zero">,
  Case<"NegativeInf", 2, "negative_inf">,
  Case<"PositiveInf", 3, "positive_inf">,
  Case<"Approx", 4, "approx">,
  Case<"Full", 5, "full">,
  Case<"NearestIntToZero", 6, "nearest_int_to_zero">,
  Case<"NearestAway", 7, "nearest_away", 4>]>;
def RoundingModeAttr : TileEnumAttr<RoundingMode, "rounding">;

def ComparisonOrdering : TileEnum<"ComparisonOrdering", "whether a comparison with NaN is false", [
  Case<"Unordered", 0, "unordered">, Case<"Ordered", 1, "ordered">]>;
def ComparisonOrderingAttr : TileEnumAttr<ComparisonOrdering, "comparison_ordering">;

def ComparisonPredicate : TileEnum<"ComparisonPredicate", "the relation that a comparison tests", [
  Case<"Equal", 0, "equal">,
  Case<"NotEqual", 1, "not_equal">,
  Case<"LessThan", 2, "less_than">,
  Case<"LessThanOrEqual", 3, "less_than_or_equal">,
  Case<"GreaterThan", 4, "greater_than">,
  Case<"GreaterThanOrEqual", 5, "greater_than_or_equal">]>;
def ComparisonPredicateAttr : TileEnumAttr<ComparisonPredicate, "comparison_predicate">;

def SymbolVisibility : TileEnum<"SymbolVisibility", "whether the host can look a global up", [
  Case<"Public", 0, "public">, Case<"Private", 1, "private">]>;
def SymbolVisibilityAttr : TileEnumAttr<SymbolVisibility, "symbol_visibility">;

def PaddingValue : TileEnum<"PaddingValue", "what a load gives outside a view", [
  Case<"Zero", 0, "zero">,
  Case<"NegZero", 1, "neg_zero">,
  Case<"Nan", 2, "nan">,
  Case<"PosInf", 3, "pos_inf">,
  Case<"NegInf", 4, "neg_inf">]>;

def PointerKind : TileEnum<"PointerKind", "whether an address reaches one GPU or several", [
  Case<"None", 0, "none", 4>,
  Case<"Unicast", 1, "unicast", 5>,
  Case<"Multicast", 2, "multicast", 5>]>;
def PointerKindAttr : TileEnumAttr<PointerKind, "ptr_attr">;

def MemoryScope : IntegerEnum<"MemoryScope", "who takes part in an ordered access", [
  Case<"TlBlk", 0, "tl_blk">, Case<"Device", 1, "device">, Case<"Sys", 2, "sys">]>;

def MemoryOrderingSemantics : IntegerEnum<"MemoryOrderingSemantics", "how an access is ordered", [
  Case<"Weak", 0, "weak">,
  Case<"Relaxed", 1, "relaxed">,
  Case<"Acquire", 2, "acquire">,
  Case<"Release", 3, "release">,
  Case<"AcqRel", 4, "acq_rel">]>;

def AtomicRMWMode : IntegerEnum<"AtomicRMWMode", "how an atomic combines values", [
  Case<"And", 0, "and">, Case<"Or", 1, "or">, Case<"Xor", 2, "xor">,
  Case<"Add", 3, "add">, Case<"Addf", 4, "addf">,
  Case<"Max", 5, "max">, Case<"Min", 6, "min">,
  Case<"Umax", 7, "umax">, Case<"Umin", 8, "umin">, Case<"Xchg", 9, "xchg">]>;

def MultimemReductionKind : TileEnum<"MultimemReductionKind", "how values of several GPUs combine", [
  Case<"Add", 0, "add", 5>, Case<"Min", 1, "min", 5>, Case<"Max", 2, "max", 5>,
  Case<"And", 3, "and", 5>, Case<"Or", 4, "or", 5>, Case<"Xor", 5, "xor", 5>,
  Case<"Umin", 6, "umin", 5>, Case<"Umax", 7, "umax", 5>]>;
def MultimemReductionKindAttr : TileEnumAttr<MultimemReductionKind, "multimem_reduction">;

class TileAttr<string name, string keyword, string text>
    : AttrDef<CudaTile_Dialect, name> {
  let mnemonic = keyword;
  let summary = text;
}

def CudaTile_DivByAttr : TileAttr<"DivBy", "div_by",
    "multiples of `divisor`; or runs of `every` consecutive values along an axis that start at one"> {
  let parameters = (ins "int64_t":$divisor,
                        "std::optional<int64_t>":$every,
                        "std::optional<int64_t>":$along);
  let hasCustomAssemblyFormat = 1;
}

def CudaTile_SameElementsAttr : TileAttr<"SameElements", "same_elements",
    "for each axis, the length of the aligned runs of equal elements"> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$values);
  let hasCustomAssemblyFormat = 1;
}

def CudaTile_BoundedAttr : TileAttr<"Bounded", "bounded", "inclusive bounds on signed elements"> {
  let parameters = (ins "std::optional<int64_t>":$lb, "std::optional<int64_t>":$ub);
  let hasCustomAssemblyFormat = 1;
}

def AssumePredicate : Attr<CPred<"isa<DivByAttr, SameElementsAttr, BoundedAttr>($_self)">,
                           "div_by, same_elements or bounded"> {
  let storageType = "::mlir::Attribute";
  let returnType = "::mlir::Attribute";
  let convertFromStorage = "$_self";
}

def CudaTile_OptimizationHintsAttr : TileAttr<"OptimizationHints", "optimization_hints",
    "a dictionary of hints for each architecture"> {
  let parameters = (ins "DictionaryAttr":$value);
  let hasCustomAssemblyFormat = 1;
}

def DenseAttr : Attr<CPred<"isa<DenseIntOrFPElementsAttr>($_self)">, "the elements of a tile"> {
  let storageType = "::mlir::DenseElementsAttr";
  let returnType = "::mlir::DenseElementsAttr";
  let convertFromStorage = "$_self";
}

def CudaTile_DIFileAttr : TileAttr<"DIFile", "di_file", "a source file"> {
  let parameters = (ins "StringAttr":$name, "StringAttr":$directory);
  let assemblyFormat = "`<` $name `in` $directory `>`";
}

class DebugScope<string name, string keyword, string text> : TileAttr<name, keyword, text> {
  let assemblyFormat = "`<` struct(params) `>`";
}

def CudaTile_DICompileUnitAttr : DebugScope<"DICompileUnit", "di_compile_unit",
    "the outermost source scope"> {
  let parameters = (ins "DIFileAttr":$file);
}

def CudaTile_DISubprogramAttr : DebugScope<"DISubprogram", "di_subprogram", "a source function"> {
  let parameters = (ins "DIFileAttr":$file, "unsigned":$line, "StringAttr":$name,
                        "StringAttr":$linkageName, "DICompileUnitAttr":$compileUnit,
                        OptionalParameter<"unsigned">:$scopeLine);
}

// A function or a block.
defvar LocalScope = "Attribute";

def CudaTile_DILexicalBlockAttr : DebugScope<"DILexicalBlock", "di_lexical_block",
    "a scope inside a source function"> {
  let parameters = (ins LocalScope:$scope, "DIFileAttr":$file, "unsigned":$line,
                        OptionalParameter<"unsigned">:$column);
}

def CudaTile_DILocAttr : LocationAttrDef<CudaTile_Dialect, "DILoc"> {
  let mnemonic = "di_loc";
  let summary = "a source position and its scope";
  let parameters = (ins "FileLineColLoc":$sourceLoc, LocalScope:$scope);
  let assemblyFormat = "`<` $sourceLoc `in` $scope `>`";
}
