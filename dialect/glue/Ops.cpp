// Expands and registers the ops of `cuda_tile`.

#include "Ops.h"
#include "Rust.h"
#include "mlir/CAPI/IR.h"

using namespace mlir;
using namespace mlir::cuda_tile;

#define GET_OP_CLASSES
#include "CudaTileOps.cpp.inc"

void CudaTileDialect::registerOps() {
  addOperations<
#define GET_OP_LIST
#include "CudaTileOps.cpp.inc"
      >();
}

Operation *CudaTileDialect::materializeConstant(OpBuilder &builder,
                                                Attribute value, Type type,
                                                Location location) {
  auto elements = dyn_cast<DenseElementsAttr>(value);
  return elements ? ConstantOp::create(builder, location, type, elements)
                  : nullptr;
}

LogicalResult cuda_tile::ModuleOp::verifyRegions() {
  return success(tilec_check_contents(wrap(getOperation())));
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }
