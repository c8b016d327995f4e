#pragma once

#include "mlir-c/IR.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Operation.h"

namespace mlir::tilec {

void registerAvailabilityDialect(DialectRegistry &registry);

/// Upstream's `tosa`, which also takes the ops, types and attributes that only
/// a newer LLVM knows.
void registerOpenTosaDialect(DialectRegistry &registry);

/// Makes each op that LLVM 22 would misjudge an unregistered one of its name.
void unregisterNewerOps(Operation *root);

} // namespace mlir::tilec

// What the Rust side offers: see `src/ffi.rs`.
extern "C" {
bool tilec_tosa_is_widened(MlirOperation op);
/// Returns whether the input holds TOSA. It may fill either string.
bool tilec_tosa_inspect(MlirStringRef bytes, MlirStringRef inputName,
                        MlirStringRef outputName, std::string *replacement,
                        std::string *refusal);
void tilec_tosa_note_parsed();
void tilec_tosa_table(std::string *table);
}
