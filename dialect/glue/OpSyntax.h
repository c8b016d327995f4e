// The `custom<...>` directives of the ops' formats.

#pragma once

#include "Types.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

namespace mlir::cuda_tile {

using Operand = OpAsmParser::UnresolvedOperand;

ParseResult parseTileType(OpAsmParser &, SmallVectorImpl<Type> &types);
void printTileType(OpAsmPrinter &, Operation *, Type type);
void printTileType(OpAsmPrinter &, Operation *, TypeRange types);

/// `rounding<mode>`, which the op's usual mode leaves out.
ParseResult parseRounding(OpAsmParser &, RoundingModeAttr &mode,
                          RoundingMode usual);
void printRounding(OpAsmPrinter &, Operation *, RoundingModeAttr mode,
                   RoundingMode usual);

ParseResult parseVisibility(OpAsmParser &, SymbolVisibilityAttr &visibility);
void printVisibility(OpAsmPrinter &, Operation *,
                     SymbolVisibilityAttr visibility);

ParseResult parsePredicate(OpAsmParser &, Attribute &predicate);
void printPredicate(OpAsmPrinter &, Operation *, Attribute predicate);

/// `<f32: [1.0, 2.0]> : tile<2xf32>`
ParseResult parseElements(OpAsmParser &, DenseElementsAttr &value, Type &type);
ParseResult parseElements(OpAsmParser &, DenseElementsAttr &value);
void printElements(OpAsmPrinter &, Operation *, DenseElementsAttr value,
                   Type type = {});

/// What the printer calls a constant, such as `cst_1_f32`.
std::string nameOfConstant(DenseElementsAttr value, Type element);

/// A view's type, which also says that of its tensor.
ParseResult parseTiledView(OpAsmParser &, Type &tensor, Type &view);
void printTiledView(OpAsmPrinter &, Operation *, Type tensor, Type view);

/// One type for as many results as `view` has axes.
ParseResult parseExtentTypes(OpAsmParser &, Type view,
                             SmallVectorImpl<Type> &types);
void printExtentTypes(OpAsmPrinter &, Operation *, Type view, TypeRange types);

/// A comma and a type for each index, or one for all; then that of a token.
ParseResult parseIndexTypes(OpAsmParser &, ArrayRef<Operand> indices,
                            SmallVectorImpl<Type> &types);
ParseResult parseIndexTypes(OpAsmParser &, ArrayRef<Operand> indices,
                            SmallVectorImpl<Type> &types, Type &token);
void printIndexTypes(OpAsmPrinter &, Operation *, OperandRange indices,
                     TypeRange types, Type token = {});

/// A region of an `if`, which leaves out an empty `yield`.
ParseResult parseBranch(OpAsmParser &, Region &region);
void printBranch(OpAsmPrinter &, Operation *, Region &region);

/// The parameters and body of a `reduce` or `scan`.
ParseResult parseCombiner(OpAsmParser &, Region &region);
void printCombiner(OpAsmPrinter &, Operation *, Region &region);

template <typename EnumAttr>
ParseResult parseEnumKeyword(OpAsmParser &parser, EnumAttr &attribute) {
  decltype(attribute.getValue()) value;
  if (parseEnum(parser, value))
    return failure();
  attribute = EnumAttr::get(parser.getContext(), value);
  return success();
}

template <typename EnumAttr>
void printEnumKeyword(OpAsmPrinter &printer, Operation *, EnumAttr attribute) {
  printer << stringifyEnum(attribute.getValue());
}

} // namespace mlir::cuda_tile
