// Expands and registers the `tile_gpu` dialect.

#include "OpSyntax.h"
#include "Reflection.h"
#include "Rust.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/IR.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

#define GET_OP_CLASSES
#include "TileGpuOps.h.inc"

using namespace mlir;

namespace mlir::tile_gpu {
using cuda_tile::parseIntegers;
using cuda_tile::parseTileType;
using cuda_tile::printIntegers;
using cuda_tile::printTileType;
} // namespace mlir::tile_gpu

#include "TileGpuDialect.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "TileGpuTypes.cpp.inc"
#define GET_OP_CLASSES
#include "TileGpuOps.cpp.inc"

Type tile_gpu::TileGpuDialect::parseType(DialectAsmParser &parser) const {
  SMLoc place = parser.getCurrentLocation();
  StringRef keyword;
  Type type;
  if (!generatedTypeParser(parser, &keyword, type).has_value())
    parser.emitError(place) << "'" << keyword << "' is not a type";
  return cuda_tile::checkedType(parser, place, type);
}

void tile_gpu::TileGpuDialect::printType(Type type,
                                         DialectAsmPrinter &printer) const {
  (void)generatedTypePrinter(type, printer);
}

void tile_gpu::TileGpuDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "TileGpuTypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "TileGpuOps.cpp.inc"
      >();
}

LogicalResult tile_gpu::LaunchOp::verifySymbolUses(SymbolTableCollection &) {
  std::string message;
  if (tilec_check_launch(wrap(getOperation()), &message))
    return success();
  return emitOpError(message);
}

const tilec::Reflection *tilec::reflectTileGpu(StringRef name) {
  return findReflection<
#define GET_TYPEDEF_LIST
#include "TileGpuTypes.cpp.inc"
      >(name);
}
