// Expands and registers the `cuda_tile` dialect, its types and its attributes.

#include "Reflection.h"
#include "Rust.h"
#include "Types.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::cuda_tile;

#include "CudaTileDialect.cpp.inc"
#include "CudaTileEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "CudaTileAttributes.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "CudaTileTypes.cpp.inc"

namespace {

struct DebugAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &out) const override {
    return TypeSwitch<Attribute, AliasResult>(attribute)
        .Case<DIFileAttr, DICompileUnitAttr, DISubprogramAttr,
              DILexicalBlockAttr>([&](auto scope) {
          out << scope.getMnemonic();
          return AliasResult::OverridableAlias;
        })
        .Default(AliasResult::NoAlias);
  }
};

Type parseByKeyword(AsmParser &parser) {
  SMLoc place = parser.getCurrentLocation();
  StringRef keyword;
  Type type;
  OptionalParseResult parsed = generatedTypeParser(parser, &keyword, type);
  if (!parsed.has_value())
    parser.emitError(place) << "'" << keyword << "' is not a type";
  return checkedType(parser, place, type);
}

} // namespace

Type cuda_tile::checkedType(AsmParser &parser, SMLoc place, Type type) {
  std::string message;
  if (!type || tilec_check_type(wrap(type), &message))
    return type;
  parser.emitError(place, message);
  return {};
}

ParseResult cuda_tile::parseTileType(AsmParser &parser, Type &type) {
  if (OptionalParseResult parsed = parser.parseOptionalType(type);
      parsed.has_value())
    return *parsed;
  type = parseByKeyword(parser);
  return success(bool(type));
}

void cuda_tile::printTileType(AsmPrinter &printer, Type type) {
  if (failed(generatedTypePrinter(type, printer)))
    printer << type;
}

Type CudaTileDialect::parseType(DialectAsmParser &parser) const {
  return parseByKeyword(parser);
}

void CudaTileDialect::printType(Type type, DialectAsmPrinter &printer) const {
  printTileType(printer, type);
}

void CudaTileDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "CudaTileAttributes.cpp.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "CudaTileTypes.cpp.inc"
      >();
  addInterfaces<DebugAliases>();
  registerOps();
}

LogicalResult mlir::verifyInRust(Operation *op) {
  std::string message;
  if (!tilec_check_op(wrap(op), &message))
    return op->emitOpError(message);
  auto *dialect = dyn_cast<CudaTileDialect>(op->getDialect());
  if (!dialect || !dialect->hintSeverity ||
      tilec_check_hints(wrap(op), &message))
    return success();
  if (dialect->hintSeverity == DiagnosticSeverity::Error)
    return emitError(op->getLoc(), message);
  emitWarning(op->getLoc(), message);
  return success();
}

extern "C" const tilec::Reflection *tilec_reflect(MlirStringRef name) {
  const tilec::Reflection *found = tilec::findReflection<
#define GET_ATTRDEF_LIST
#include "CudaTileAttributes.cpp.inc"
      ,
#define GET_TYPEDEF_LIST
#include "CudaTileTypes.cpp.inc"
      >(unwrap(name));
  return found ? found : tilec::reflectTileGpu(unwrap(name));
}

extern "C" void tilec_load_tile_dialect(MlirContext context) {
  unwrap(context)->loadDialect<CudaTileDialect>();
}

extern "C" void tilec_keep_ops_out_of_errors(MlirContext context) {
  unwrap(context)->printOpOnDiagnostic(false);
}

extern "C" void tilec_append(std::string *text, MlirStringRef more) {
  text->append(more.data, more.length);
}
