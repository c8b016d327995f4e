// What the Rust side offers: see `src/ffi/exports.rs`.

#pragma once

#include "mlir-c/IR.h"
#include "mlir-c/Rewrite.h"
#include "llvm/Support/LogicalResult.h"
#include <string>

// Each returns false after it has written what is wrong to `message`.
extern "C" {
bool tilec_check_op(MlirOperation op, std::string *message);
bool tilec_check_hints(MlirOperation op, std::string *message);
bool tilec_check_launch(MlirOperation op, std::string *message);
bool tilec_check_type(MlirType type, std::string *message);
bool tilec_prepare_text(MlirStringRef bytes, std::string *text,
                        std::string *message);
bool tilec_read_bytecode(MlirContext context, MlirStringRef bytes,
                         MlirOperation *module, std::string *message);
}

extern "C" bool tilec_is_bytecode(MlirStringRef bytes);

// For the report of an internal error. A stage's name must last for ever.
extern "C" {
void tilec_enter_stage(MlirStringRef name);
void tilec_keep_piped_input(MlirStringRef path, MlirStringRef bytes);
}

// Returns whether it changed anything.
extern "C" bool tilec_simplify(MlirOperation op, MlirRewriterBase rewriter);

// Each returns false after it has emitted an error.
extern "C" {
bool tilec_check_contents(MlirOperation module);
bool tilec_run_pass(const void *definition, MlirOperation op,
                    const MlirStringRef *optionValues);
}

namespace mlir {
class Operation;
/// The verifier of every op in both dialects.
llvm::LogicalResult verifyInRust(Operation *op);
} // namespace mlir
