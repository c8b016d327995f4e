// The language of `Ops.td`.

include "Dialect.td"

// An element type as MLIR spells it, and the extensions that bring it to the ops that have it.
class Element<string text, int size, list<Feature> extensions = []> {
  string spelling = text;
  int bytes = size;
  list<Feature> brings = extensions;
  bit blockScaled = 0;
}
def Bool : Element<"i1", 1>;
def Int4T : Element<"i4", 1, [Int4]>;
def Int8T : Element<"i8", 1>;
def Int16T : Element<"i16", 2>;
def Int32T : Element<"i32", 4>;
def Int48T : Element<"i48", 6, [Int16]>;
def Int64T : Element<"i64", 8, [Int64]>;
def Half : Element<"f16", 2>;
def Single : Element<"f32", 4>;
def Brain : Element<"bf16", 2, [Bf16]>;
def E4M3 : Element<"f8E4M3FN", 1, [Fp8E4M3]>;
def E5M2 : Element<"f8E5M2", 1, [Fp8E5M2]>;
def E8M0 : Element<"f8E8M0FNU", 1, [Mxfp]>;
def E2M1 : Element<"f4E2M1FN", 1, [Mxfp]>;
def E2M3 : Element<"f6E2M3FN", 1, [Mxfp]>;
def E3M2 : Element<"f6E3M2FN", 1, [Mxfp]>;
def Fixed8 : Element<"!tosa.mxint8", 1, [Mxfp]>;

class Blocks<Element value, Feature extension>
    : Element<"!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:" # value.spelling # ">", 1, [MxCommon, extension]> {
  let blockScaled = 1;
}
defvar BlockScaled = [
  Blocks<E2M1, MxFp4E2M1>, Blocks<E2M3, MxFp6E2M3>, Blocks<E3M2, MxFp6E3M2>,
  Blocks<E4M3, MxFp8E4M3>, Blocks<E5M2, MxFp8E5M2>, Blocks<Fixed8, MxInt8>];

// An operand, a result or a type attribute. A, B, C and D stand for the element types of a row, in order.
class Port<int index> {
  int variable = index;
  bit constant = 0;   // Known at compile time, unless the target has `dynamic`.
  bit zeroPoint = 0;  // An f32 where the variable is block-scaled.
  bit variadic = 0;   // Any number of values, up to the level's limit. It comes last.
}
def A : Port<0>;
def B : Port<1>;
def C : Port<2>;
def D : Port<3>;
def Any : Port<-1>;
class Constant<Port port> : Port<port.variable> { let constant = 1; }
class ZeroPoint<Port port> : Constant<port> { let zeroPoint = 1; }
class List<Port port> : Port<port.variable> { let variadic = 1; }
def ports;

// A target of `version` that has all of `features` runs the op on `elements`. Rows of equal types are alternatives.
class Row<list<Element> elements, list<Feature> features, Version version = V1_0> {
  list<Element> types = elements;
  list<Feature> needs = features;
  Version since = version;
  // The table of profiles and extensions leaves out block-scaled types.
  bit tabled = !empty(!filter(type, elements, type.blockScaled));
}

// What level 8k bounds.
class Bound<int value> { int most = value; }
def MaxRank : Bound<6>;
def MaxKernel : Bound<8192>;
def MaxStride : Bound<8192>;
def MaxScale : Bound<256>;
def MaxBytes : Bound<0x7fffffff>;
def MaxNesting : Bound<5>;
def MaxListLength : Bound<64>;
def MaxShapeLength : Bound<16>;
// At any level, of a function's arguments and results.
def MaxSignatureRank : Bound<32>;

// Bounds each value of an attribute or shape operand or, with `axes`, those extents of a tensor operand.
class Limit<string name, Bound limit, list<int> tensorAxes = [], string scaledBy = ""> {
  string subject = name;
  Bound bound = limit;
  list<int> axes = tensorAxes;
  string factors = scaledBy;
}

// An attribute value that needs more than the op does.
class Setting<string name, string keyword, list<Feature> features, Version version = V1_0> {
  string attribute = name;
  string value = keyword;
  list<Feature> needs = features;
  Version since = version;
}

// The table lists ops in the order of their records' names. Records of one mnemonic differ in their operand counts.
class Rule<string name, dag operandPorts, dag resultPorts, list<list<Row>> groups> {
  string mnemonic = name;
  dag operands = operandPorts;
  dag results = resultPorts;
  dag typeAttributes = (ports);
  list<Row> rows = !listflatten(groups);
  list<Limit> limits = [];
  list<Setting> settings = [];
  Version since = V1_0;
  bit tabled = 1;
  // Version 1.1 gave it types or ranks that LLVM 22's verifier refuses.
  bit widened = 0;
}
