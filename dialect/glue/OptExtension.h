// How another crate adds to `tile-opt` what the other tools should not link.

#pragma once

#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tilec {

struct OptExtension {
  virtual ~OptExtension() = default;
  virtual void registerDialects(DialectRegistry &registry) = 0;
  /// Prints what an option asks for in place of a run, if one does.
  virtual bool answerOptions() = 0;
  /// May replace the input and change how it is run. Returns what is wrong
  /// with it, or nothing.
  virtual std::string prepare(std::unique_ptr<llvm::MemoryBuffer> &input,
                              StringRef outputName,
                              MlirOptMainConfig &config) = 0;
  /// The IR needs no verifying after such a pass.
  virtual bool onlyReads(StringRef pass) = 0;
};

/// Set before `tilec_opt_main` runs.
inline OptExtension *optExtension = nullptr;

} // namespace mlir::tilec
