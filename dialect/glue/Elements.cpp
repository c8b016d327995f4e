// The elements of constants, as text and as bit patterns.

#include "OpSyntax.h"
#include "mlir/CAPI/IR.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;
using namespace mlir::cuda_tile;

namespace {

constexpr unsigned kMaxRank = 256;

/// MLIR has no float semantics for fnv8E5M3FNU, so attributes hold its bytes.
Type storedType(Type element) {
  return isa<F8E5M3FNUType>(element) ? IntegerType::get(element.getContext(), 8)
                                     : element;
}

unsigned storedBits(Type element) {
  auto real = dyn_cast<FloatType>(element);
  return real ? APFloat::getSizeInBits(real.getFloatSemantics())
              : storedType(element).getIntOrFloatBitWidth();
}

constexpr uint64_t kE5M3NaN = 0xFF;

/// Apart from NaN, fnv8E5M3FNU is the top of an f16 without sign or infinity.
double valueOfE5M3(uint64_t bits) {
  int exponent = bits >> 3, fraction = bits & 7;
  return exponent ? std::ldexp(8 + fraction, exponent - 18)
                  : std::ldexp(fraction, -17);
}

ParseResult parseE5M3(OpAsmParser &parser, uint64_t &bits) {
  SMLoc place = parser.getCurrentLocation();
  if (std::strncmp(place.getPointer(), "0x", 2) == 0) {
    uint8_t byte;
    ParseResult parsed = parser.parseInteger(byte);
    bits = byte;
    return parsed;
  }
  double value;
  if (parser.parseFloat(value))
    return failure();
  if (value < 0 || value > valueOfE5M3(kE5M3NaN - 1))
    return parser.emitError(place,
                            "the number is outside the range of fnv8E5M3FNU");
  // The nearest value, and of two the even one.
  for (bits = 0; bits < kE5M3NaN - 1; ++bits) {
    double middle = (valueOfE5M3(bits) + valueOfE5M3(bits + 1)) / 2;
    if (value < middle || (value == middle && bits % 2 == 0))
      break;
  }
  return success();
}

ParseResult parseNumber(OpAsmParser &parser, Type element, uint64_t &bits) {
  if (isa<F8E5M3FNUType>(element))
    return parseE5M3(parser, bits);
  if (auto real = dyn_cast<FloatType>(element)) {
    APFloat value(real.getFloatSemantics());
    ParseResult parsed = parser.parseFloat(real.getFloatSemantics(), value);
    bits = value.bitcastToAPInt().getZExtValue();
    return parsed;
  }
  SMLoc place = parser.getCurrentLocation();
  unsigned width = storedBits(element);
  if (StringRef word; width > 1 && succeeded(parser.parseOptionalKeyword(
                                       &word, {"true", "false"})))
    return parser.emitError(place)
           << "'" << word << "' is not a number of " << element;
  APInt value;
  if (parser.parseInteger(value))
    return failure();
  if (value.isNegative() ? !value.isSignedIntN(width) : !value.isIntN(width))
    return parser.emitError(place, "the number does not fit in ") << element;
  bits = value.sextOrTrunc(width).getZExtValue();
  return success();
}

void printNumber(OpAsmPrinter &printer, Type element, const APInt &bits) {
  if (auto real = dyn_cast<FloatType>(element))
    printer.printFloat(APFloat(real.getFloatSemantics(), bits));
  else if (element.isInteger(1))
    printer << (bits.isZero() ? "false" : "true");
  else if (element.isInteger())
    printer << bits.getSExtValue();
  else if (bits == kE5M3NaN)
    printer << "0xFF";
  else
    printer.printFloat(APFloat(float(valueOfE5M3(bits.getZExtValue()))));
}

/// Nested lists of numbers, and the shape that their brackets give.
struct Literal {
  OpAsmParser &parser;
  Type element;
  SmallVector<uint64_t> bits = {};

  ParseResult parse(SmallVector<int64_t> &shape, unsigned depth = 0) {
    SMLoc place = parser.getCurrentLocation();
    if (failed(parser.parseOptionalLSquare()))
      return parseNumber(parser, element, bits.emplace_back());
    if (depth == kMaxRank)
      return parser.emitError(place, "the lists are nested too deeply");
    int64_t length = 0;
    auto parseItem = [&]() -> ParseResult {
      SmallVector<int64_t> inner;
      if (parse(inner, depth + 1))
        return failure();
      if (length++ && inner != shape)
        return parser.emitError(place,
                                "the items of this list differ in shape");
      shape = inner;
      return success();
    };
    if (parser.parseCommaSeparatedList(parseItem) || parser.parseRSquare())
      return failure();
    shape.insert(shape.begin(), length);
    return success();
  }
};

/// `bits` holds every element, or one for all.
DenseElementsAttr makeElements(TileType tile, ArrayRef<uint64_t> bits) {
  Type element = tile.getElement();
  auto stored =
      cast<ShapedType>(tile.cloneWith(std::nullopt, storedType(element)));
  auto integers = llvm::map_to_vector(bits, [width = storedBits(element)](
                                                uint64_t pattern) {
    return APInt(width, pattern, /*isSigned=*/false, /*implicitTrunc=*/true);
  });
  auto real = dyn_cast<FloatType>(element);
  if (!real)
    return DenseElementsAttr::get(stored, integers);
  return DenseElementsAttr::get(
      stored, llvm::map_to_vector(integers, [&](const APInt &pattern) {
        return APFloat(real.getFloatSemantics(), pattern);
      }));
}

APInt bitsAt(DenseElementsAttr value, int64_t index) {
  if (isa<FloatType>(value.getElementType()))
    return (*(value.value_begin<APFloat>() + index)).bitcastToAPInt();
  return *(value.value_begin<APInt>() + index);
}

void printNested(OpAsmPrinter &printer, DenseElementsAttr value, Type element,
                 ArrayRef<int64_t> shape, int64_t &next) {
  if (shape.empty())
    return printNumber(printer, element, bitsAt(value, next++));
  printer << '[';
  llvm::interleaveComma(llvm::seq(shape.front()), printer, [&](int64_t) {
    printNested(printer, value, element, shape.drop_front(), next);
  });
  printer << ']';
}

} // namespace

ParseResult cuda_tile::parseElements(OpAsmParser &parser,
                                     DenseElementsAttr &value, Type &type) {
  SMLoc place = parser.getCurrentLocation();
  Type element;
  if (parser.parseLess() || parseTileType(parser, element) ||
      !checkedType(parser, place,
                   TileType::get(parser.getContext(), {}, element)))
    return failure();
  if (isa<PointerType>(element))
    return parser.emitError(place, "a constant holds numbers, not pointers");
  Literal literal{parser, element};
  SmallVector<int64_t> shape;
  if (parser.parseColon() || literal.parse(shape) || parser.parseGreater() ||
      parser.parseColon() || parseTileType(parser, type))
    return failure();
  auto tile = dyn_cast<TileType>(type);
  if (!tile || tile.getElement() != element)
    return parser.emitError(place, "elements of ")
           << element << " do not make a " << type;
  if (!shape.empty() && ArrayRef(shape) != tile.getShape())
    return parser.emitError(place, "lists of shape [")
           << shape << "] do not make a " << type;
  value = makeElements(tile, literal.bits);
  return success();
}

ParseResult cuda_tile::parseElements(OpAsmParser &parser,
                                     DenseElementsAttr &value) {
  Type type;
  return parseElements(parser, value, type);
}

void cuda_tile::printElements(OpAsmPrinter &printer, Operation *,
                              DenseElementsAttr value, Type type) {
  auto tile = cast<ShapedType>(type ? type : value.getType());
  printer << '<';
  printTileType(printer, tile.getElementType());
  printer << ": ";
  int64_t next = 0;
  printNested(printer, value, tile.getElementType(),
              value.isSplat() ? ArrayRef<int64_t>() : tile.getShape(), next);
  printer << "> : ";
  printTileType(printer, tile);
}

std::string cuda_tile::nameOfConstant(DenseElementsAttr value, Type element) {
  if (value.isSplat() && element.isInteger(1))
    return bitsAt(value, 0).isZero() ? "false" : "true";
  std::string name;
  llvm::raw_string_ostream out(name);
  out << "cst_";
  if (value.isSplat() && element.isInteger()) {
    out << bitsAt(value, 0).getSExtValue() << '_';
  } else if (value.isSplat() &&
             (isa<FloatType>(element) || bitsAt(value, 0) != kE5M3NaN)) {
    APFloat real = isa<FloatType>(element)
                       ? value.getSplatValue<APFloat>()
                       : APFloat(valueOfE5M3(bitsAt(value, 0).getZExtValue()));
    APSInt whole(64, /*isUnsigned=*/true);
    bool isExact = false;
    real.convertToInteger(whole, APFloat::rmTowardZero, &isExact);
    if (isExact)
      out << whole << '_';
  }
  if (isa<F8E5M3FNUType>(element))
    out << F8E5M3FNUType::getMnemonic();
  else
    out << element;
  return name;
}

extern "C" MlirAttribute
tilec_make_elements(MlirType tile, const uint64_t *bits, size_t count) {
  return wrap(makeElements(cast<TileType>(unwrap(tile)), {bits, count}));
}

extern "C" uint64_t tilec_element_bits(MlirAttribute elements, int64_t index) {
  return bitsAt(cast<DenseElementsAttr>(unwrap(elements)), index)
      .getZExtValue();
}

extern "C" MlirAttribute tilec_make_scalar(MlirType type, uint64_t bits) {
  auto tile = TileType::get(unwrap(type).getContext(), {}, unwrap(type));
  return wrap(makeElements(tile, bits).getSplatValue<Attribute>());
}

extern "C" uint64_t tilec_scalar_bits(MlirAttribute scalar) {
  if (auto real = dyn_cast<FloatAttr>(unwrap(scalar)))
    return real.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(unwrap(scalar)).getValue().getZExtValue();
}
