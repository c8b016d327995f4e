// The `tosa_availability` dialect, and constants as integers.

#include "Glue.h"
#include "mlir/CAPI/IR.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/TypeSwitch.h"

#include "dialect-decls.inc"
#include "enum-decls.inc"
#define GET_ATTRDEF_CLASSES
#include "attrdef-decls.inc"

#include "dialect-defs.inc"
#include "enum-defs.inc"
#define GET_ATTRDEF_CLASSES
#include "attrdef-defs.inc"

using namespace mlir;

void tosa_availability::TosaAvailabilityDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "attrdef-defs.inc"
      >();
}

void tilec::registerAvailabilityDialect(DialectRegistry &registry) {
  registry.insert<tosa_availability::TosaAvailabilityDialect>();
}

/// Hands over each integer of a constant, and of a splat at most 64.
extern "C" void tilec_tosa_integers(MlirAttribute constant, void *state,
                                    void (*take)(void *, int64_t)) {
  Attribute values = unwrap(constant);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(values)) {
    ArrayRef<char> data = resource.getData();
    bool isSplat;
    if (!resource.getElementType().isIntOrIndex() ||
        !DenseElementsAttr::isValidRawBuffer(resource.getType(), data, isSplat))
      return;
    values = DenseElementsAttr::getFromRawBuffer(resource.getType(), data);
  }
  if (auto array = dyn_cast<DenseI64ArrayAttr>(values)) {
    for (int64_t value : array.asArrayRef())
      take(state, value);
  } else if (auto dense = dyn_cast<DenseIntElementsAttr>(values)) {
    int64_t count =
        dense.isSplat() ? std::min<int64_t>(dense.size(), 64) : dense.size();
    for (auto value = dense.begin(); count--; ++value)
      take(state, (*value).sextOrTrunc(64).getSExtValue());
  }
}
