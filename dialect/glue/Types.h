// Both dialects, with their types and attributes.

#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"

#include "CudaTileDialect.h.inc"
#include "CudaTileEnums.h.inc"
#include "TileGpuDialect.h.inc"
#define GET_ATTRDEF_CLASSES
#include "CudaTileAttributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "CudaTileTypes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "TileGpuTypes.h.inc"

namespace mlir::cuda_tile {

/// Any type, where one of `cuda_tile` may leave out `!cuda_tile.`.
ParseResult parseTileType(AsmParser &parser, Type &type);
void printTileType(AsmPrinter &printer, Type type);

/// Gives `type` back, or null after an error if it breaks a rule.
Type checkedType(AsmParser &parser, SMLoc place, Type type);

/// An integer that fits in 64 bits with its sign.
ParseResult parseSigned(AsmParser &parser, int64_t &value);

/// A list such as `[1, 2]`.
ParseResult parseIntegers(AsmParser &parser, SmallVectorImpl<int64_t> &values);
void printIntegers(AsmPrinter &printer, ArrayRef<int64_t> values);

template <typename Enum>
ParseResult parseEnum(AsmParser &parser, Enum &value) {
  SMLoc place = parser.getCurrentLocation();
  StringRef keyword;
  if (parser.parseKeyword(&keyword))
    return failure();
  std::optional<Enum> known = symbolizeEnum<Enum>(keyword);
  if (!known)
    return parser.emitError(place)
           << "'" << keyword << "' is not a choice here";
  value = *known;
  return success();
}

/// The tensor that a view cuts into tiles, or null for another type.
TensorViewType tensorOfView(Type view);

} // namespace mlir::cuda_tile
