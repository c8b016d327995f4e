// The text of types and attributes. Rust checks what the parameters say.

#include "Types.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::cuda_tile;

namespace {

using Extents = SmallVector<int64_t>;

/// An integer, or `?` for none.
ParseResult parseBound(AsmParser &parser, std::optional<int64_t> &bound) {
  return succeeded(parser.parseOptionalQuestion())
             ? success()
             : parseSigned(parser, bound.emplace());
}

void printBound(AsmPrinter &printer, std::optional<int64_t> bound) {
  if (bound)
    printer << *bound;
  else
    printer << '?';
}

ParseResult parseField(AsmParser &parser, StringRef name) {
  return failure(parser.parseKeyword(name) || parser.parseEqual());
}

ParseResult parseStrides(AsmParser &parser, Extents &strides) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    std::optional<int64_t> stride;
    ParseResult parsed = parseBound(parser, stride);
    // Written out, the number that stands for `?` is as invalid as 0.
    strides.push_back(stride == ShapedType::kDynamic
                          ? 0
                          : stride.value_or(ShapedType::kDynamic));
    return parsed;
  });
}

void printExtents(AsmPrinter &printer, ArrayRef<int64_t> extents,
                  StringRef separator) {
  llvm::ListSeparator between(separator);
  for (int64_t extent : extents) {
    printer << StringRef(between);
    printBound(printer, ShapedType::isDynamic(extent) ? std::nullopt
                                                      : std::optional(extent));
  }
}

void printShaped(AsmPrinter &printer, ArrayRef<int64_t> shape, Type element) {
  printExtents(printer, shape, "x");
  printer << (shape.empty() ? "" : "x");
  printTileType(printer, element);
}

ParseResult parseKind(AsmParser &parser, std::optional<PointerKind> &kind) {
  PointerKindAttr attribute;
  if (parser.parseCustomAttributeWithFallback(attribute))
    return failure();
  kind = attribute.getValue();
  return success();
}

/// The parts that the three views of tiles share.
struct View {
  Extents tile, dimMap;
  std::optional<PaddingValue> padding;
  TensorViewType tensor;

  ParseResult parseTile(AsmParser &parser) {
    if (parser.parseLess() || parseField(parser, "tile") ||
        parser.parseLParen())
      return failure();
    if (failed(parser.parseOptionalRParen()) &&
        (parser.parseDimensionList(tile, /*allowDynamic=*/false,
                                   /*withTrailingX=*/false) ||
         parser.parseRParen()))
      return failure();
    return parser.parseComma();
  }

  ParseResult parseTensor(AsmParser &parser) {
    if (succeeded(parser.parseOptionalKeyword("padding_value")) &&
        (parser.parseEqual() || parseEnum(parser, padding.emplace()) ||
         parser.parseComma()))
      return failure();
    SMLoc place = parser.getCurrentLocation();
    Type type;
    if (parseTileType(parser, type))
      return failure();
    tensor = dyn_cast<TensorViewType>(type);
    return tensor ? success()
                  : parser.emitError(place,
                                     "a view is made of a tensor_view, not ")
                        << type;
  }

  ParseResult parseDimMap(AsmParser &parser) {
    if (failed(parser.parseOptionalComma()))
      llvm::append_range(dimMap, llvm::seq<int64_t>(tile.size()));
    else if (parseField(parser, "dim_map") || parseIntegers(parser, dimMap))
      return failure();
    return parser.parseGreater();
  }
};

void printTile(AsmPrinter &printer, ArrayRef<int64_t> tile) {
  printer << "<tile=(";
  printExtents(printer, tile, "x");
  printer << "), ";
}

void printTensor(AsmPrinter &printer, std::optional<PaddingValue> padding,
                 Type tensor) {
  if (padding)
    printer << "padding_value = " << stringifyEnum(*padding) << ", ";
  printTileType(printer, tensor);
}

void printDimMap(AsmPrinter &printer, ArrayRef<int64_t> dimMap) {
  if (!llvm::equal(dimMap, llvm::seq<int64_t>(dimMap.size())))
    printer << ", dim_map=[" << dimMap << ']';
  printer << '>';
}

} // namespace

ParseResult cuda_tile::parseSigned(AsmParser &parser, int64_t &value) {
  SMLoc place = parser.getCurrentLocation();
  APInt wide;
  if (parser.parseInteger(wide))
    return failure();
  if (!wide.isSignedIntN(64))
    return parser.emitError(place, "the number does not fit in 64 bits");
  value = wide.getSExtValue();
  return success();
}

ParseResult cuda_tile::parseIntegers(AsmParser &parser,
                                     SmallVectorImpl<int64_t> &values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
    return parseSigned(parser, values.emplace_back());
  });
}

void cuda_tile::printIntegers(AsmPrinter &printer, ArrayRef<int64_t> values) {
  printer << '[' << values << ']';
}

TensorViewType cuda_tile::tensorOfView(Type view) {
  return TypeSwitch<Type, TensorViewType>(view)
      .Case<PartitionViewType, StridedViewType, GatherScatterViewType>(
          [](auto tiled) { return tiled.getTensorView(); })
      .Default(TensorViewType());
}

Type PointerType::parse(AsmParser &parser) {
  Type pointee;
  std::optional<PointerKind> kind;
  if (parser.parseLess() || parseTileType(parser, pointee) ||
      (succeeded(parser.parseOptionalComma()) && parseKind(parser, kind)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), pointee, kind);
}

void PointerType::print(AsmPrinter &printer) const {
  printer << '<';
  printTileType(printer, getPointee());
  if (getKind())
    printer << ", <" << stringifyEnum(*getKind()) << '>';
  printer << '>';
}

Type TileType::parse(AsmParser &parser) {
  Extents shape;
  Type element;
  if (parser.parseLess() ||
      parser.parseDimensionList(shape, /*allowDynamic=*/false) ||
      parseTileType(parser, element) || parser.parseGreater())
    return {};
  return get(parser.getContext(), shape, element);
}

void TileType::print(AsmPrinter &printer) const {
  printer << '<';
  printShaped(printer, getShape(), getElement());
  printer << '>';
}

Type TensorViewType::parse(AsmParser &parser) {
  Extents shape, strides;
  Type element;
  std::optional<PointerKind> kind;
  if (parser.parseLess() || parser.parseDimensionList(shape) ||
      parseTileType(parser, element))
    return {};
  if (!shape.empty() && (parser.parseComma() || parseField(parser, "strides") ||
                         parseStrides(parser, strides)))
    return {};
  if ((succeeded(parser.parseOptionalComma()) && parseKind(parser, kind)) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), element, shape, strides, kind);
}

void TensorViewType::print(AsmPrinter &printer) const {
  printer << '<';
  printShaped(printer, getShape(), getElement());
  if (!getStrides().empty()) {
    printer << ", strides=[";
    printExtents(printer, getStrides(), ",");
    printer << ']';
  }
  if (getKind())
    printer << ", "
            << Attribute(PointerKindAttr::get(getContext(), *getKind()));
  printer << '>';
}

Type PartitionViewType::parse(AsmParser &parser) {
  View view;
  if (view.parseTile(parser) || view.parseTensor(parser) ||
      view.parseDimMap(parser))
    return {};
  return get(parser.getContext(), view.tile, view.tensor, view.dimMap,
             view.padding);
}

void PartitionViewType::print(AsmPrinter &printer) const {
  printTile(printer, getTileShape());
  printTensor(printer, getPaddingValue(), getTensorView());
  printDimMap(printer, getDimMap());
}

Type StridedViewType::parse(AsmParser &parser) {
  View view;
  Extents steps;
  if (view.parseTile(parser) || parseField(parser, "traversal_strides") ||
      parseIntegers(parser, steps) || parser.parseComma() ||
      view.parseTensor(parser) || view.parseDimMap(parser))
    return {};
  return get(parser.getContext(), view.tile, steps, view.tensor, view.dimMap,
             view.padding);
}

void StridedViewType::print(AsmPrinter &printer) const {
  printTile(printer, getTileShape());
  printer << "traversal_strides=[";
  printExtents(printer, getTraversalStrides(), ",");
  printer << "], ";
  printTensor(printer, getPaddingValue(), getTensorView());
  printDimMap(printer, getDimMap());
}

Type GatherScatterViewType::parse(AsmParser &parser) {
  View view;
  int64_t axis;
  if (view.parseTile(parser) || view.parseTensor(parser) ||
      parser.parseComma() || parseField(parser, "sparse_dim") ||
      parseSigned(parser, axis) || parser.parseGreater())
    return {};
  return get(parser.getContext(), view.tile, view.tensor, axis, view.padding);
}

void GatherScatterViewType::print(AsmPrinter &printer) const {
  printTile(printer, getTileShape());
  printTensor(printer, getPaddingValue(), getTensorView());
  printer << ", sparse_dim=" << getSparseDim() << '>';
}

Attribute DivByAttr::parse(AsmParser &parser, Type) {
  int64_t divisor;
  std::optional<int64_t> every, along;
  if (parser.parseLess() || parseSigned(parser, divisor))
    return {};
  if (succeeded(parser.parseOptionalComma()) &&
      (parser.parseKeyword("every") || parseSigned(parser, every.emplace()) ||
       parser.parseKeyword("along") || parseSigned(parser, along.emplace())))
    return {};
  return parser.parseGreater()
             ? Attribute()
             : get(parser.getContext(), divisor, every, along);
}

void DivByAttr::print(AsmPrinter &printer) const {
  printer << '<' << getDivisor();
  if (getEvery() && getAlong())
    printer << ", every " << *getEvery() << " along " << *getAlong();
  printer << '>';
}

Attribute SameElementsAttr::parse(AsmParser &parser, Type) {
  Extents values;
  if (parser.parseLess() || parseIntegers(parser, values) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), values);
}

void SameElementsAttr::print(AsmPrinter &printer) const {
  printer << "<[" << getValues() << "]>";
}

Attribute BoundedAttr::parse(AsmParser &parser, Type) {
  std::optional<int64_t> lower, upper;
  if (parser.parseLess() || parseBound(parser, lower) || parser.parseComma() ||
      parseBound(parser, upper) || parser.parseGreater())
    return {};
  return get(parser.getContext(), lower, upper);
}

void BoundedAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printBound(printer, getLb());
  printer << ", ";
  printBound(printer, getUb());
  printer << '>';
}

Attribute OptimizationHintsAttr::parse(AsmParser &parser, Type) {
  NamedAttrList architectures;
  auto parseArchitecture = [&]() -> ParseResult {
    SMLoc place = parser.getCurrentLocation();
    std::string name;
    DictionaryAttr hints;
    if (parser.parseKeywordOrString(&name) || parser.parseEqual() ||
        parser.parseAttribute(hints))
      return failure();
    if (name.empty() || architectures.set(name, hints))
      return parser.emitError(
          place, "each set of hints needs an architecture of its own");
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater,
                                     parseArchitecture))
    return {};
  return get(parser.getContext(),
             architectures.getDictionary(parser.getContext()));
}

/// Entries without braces, and integers without their types.
static void printHints(AsmPrinter &printer, DictionaryAttr hints) {
  llvm::interleaveComma(hints, printer, [&](NamedAttribute hint) {
    printer.printKeywordOrString(hint.getName());
    printer << " = ";
    if (auto inner = dyn_cast<DictionaryAttr>(hint.getValue())) {
      printer << '{';
      printHints(printer, inner);
      printer << '}';
    } else if (isa<IntegerAttr>(hint.getValue())) {
      printer.printAttributeWithoutType(hint.getValue());
    } else {
      printer << hint.getValue();
    }
  });
}

void OptimizationHintsAttr::print(AsmPrinter &printer) const {
  printer << '<';
  printHints(printer, getValue());
  printer << '>';
}
