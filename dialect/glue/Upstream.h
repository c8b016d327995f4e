// The upstream dialects that tilec uses.

#pragma once

#include "mlir/IR/DialectRegistry.h"

namespace mlir::tilec {

/// Those whose ops the passes make.
void registerKernelDialects(DialectRegistry &registry);

/// Those too that host code around the kernels may hold.
void registerAllDialects(DialectRegistry &registry);

} // namespace mlir::tilec
