// Lets LLVM 22's `tosa` dialect hold what a newer LLVM wrote.

#include "Glue.h"
#include "mlir/CAPI/IR.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"

#include "mlir/Dialect/Tosa/IR/TosaOpsDialect.h.inc"

using namespace mlir;

namespace {

template <typename Work>
auto silently(MLIRContext *context, Work work) {
  ScopedDiagnosticHandler ignore(context, [](Diagnostic &) {});
  return work();
}

struct OpenTosaDialect : tosa::TosaDialect {
  explicit OpenTosaDialect(MLIRContext *context) : TosaDialect(context) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  StringAttr space() const { return StringAttr::get(getContext(), "tosa"); }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    auto parse = [&] { return TosaDialect::parseAttribute(parser, type); };
    if (Attribute known = silently(getContext(), parse))
      return known;
    return OpaqueAttr::get(space(), parser.getFullSymbolSpec(),
                           type ? type : NoneType::get(getContext()));
  }

  Type parseType(DialectAsmParser &parser) const override {
    if (parser.getFullSymbolSpec().starts_with("block_scaled"))
      return OpaqueType::get(space(), parser.getFullSymbolSpec());
    return TosaDialect::parseType(parser);
  }

  /// MLIR's own table has one entry for a name, so these stay out of it.
  OperationName unregistered(StringRef name) {
    auto &model = models[name];
    if (!model)
      model = std::make_unique<OperationName::UnregisteredOpModel>(
          StringAttr::get(getContext(), name), this, TypeID::get<void>(),
          detail::InterfaceMap());
    return OperationName(model.get());
  }

  llvm::StringMap<std::unique_ptr<OperationName::UnregisteredOpModel>> models;
};

bool isNewer(Operation *op) {
  auto isOpaque = [](Type type) {
    return isa<OpaqueType>(getElementTypeOrSelf(type));
  };
  auto isNewerShape = [](Value value) {
    Operation *source = value.getDefiningOp();
    return source && !source->isRegistered() &&
           !isa<ShapedType>(value.getType());
  };
  if (llvm::any_of(op->getOperandTypes(), isOpaque) ||
      llvm::any_of(op->getResultTypes(), isOpaque) ||
      llvm::any_of(op->getOperands(), isNewerShape))
    return true;
  // LLVM 22's verifier crashes on a clamp of `!tosa.mxint8`.
  if (op->getName().getStringRef() == "tosa.clamp" &&
      llvm::any_of(op->getOperandTypes(), [&](Type type) {
        return &getElementTypeOrSelf(type).getDialect() == op->getDialect();
      }))
    return true;
  auto verify = [&] { return op->getName().verifyInvariants(op); };
  return tilec_tosa_is_widened(wrap(op)) &&
         failed(silently(op->getContext(), verify));
}

void rename(Operation *op, OperationName name) {
  OperationState state(
      op->getLoc(), name, op->getOperands(), op->getResultTypes(),
      op->getRawDictionaryAttrs().getValue(), op->getSuccessors());
  // Bytecode cannot carry properties from an unregistered op to a registered
  // one, but plain attributes get there. Only a constant's would be dropped.
  Attribute properties = op->getPropertiesAsAttribute();
  if (name.getStringRef() == "tosa.const")
    state.propertiesAttr = properties;
  else if (auto entries = dyn_cast_if_present<DictionaryAttr>(properties))
    for (NamedAttribute entry : entries)
      state.attributes.set(entry.getName(), entry.getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  op->replaceAllUsesWith(OpBuilder(op).create(state));
  op->erase();
}

} // namespace

void tilec::registerOpenTosaDialect(DialectRegistry &registry) {
  registry.insert(TypeID::get<tosa::TosaDialect>(), "tosa",
                  [](MLIRContext *context) -> Dialect * {
                    return context->getOrLoadDialect(
                        "tosa", TypeID::get<tosa::TosaDialect>(), [=] {
                          return std::make_unique<OpenTosaDialect>(context);
                        });
                  });
}

void tilec::unregisterNewerOps(Operation *root) {
  auto *dialect = static_cast<OpenTosaDialect *>(
      root->getContext()->getLoadedDialect("tosa"));
  if (!dialect)
    return;
  root->walk([&](Operation *op) {
    if (op->getDialect() != dialect || op == root)
      return;
    StringRef name = op->getName().getStringRef();
    // `src/input.rs` hides some ops from the parser behind a capital letter.
    if (name == "tosa.Cast" || name == "tosa.Const")
      rename(op, dialect->unregistered(name.lower()));
    else if (!op->isRegistered() || isNewer(op))
      rename(op, dialect->unregistered(name));
  });
}
