// Passes written in Rust, as MLIR passes with options.

#include "OptExtension.h"
#include "Rust.h"
#include "Upstream.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Pass/Pass.h"
#include <deque>

using namespace mlir;

struct OptionInfo {
  MlirStringRef name, description, fallback;
};

namespace {

struct RustPassInfo {
  const void *definition;
  StringRef name, description;
  std::vector<OptionInfo> options;
  TypeID id;
};

class RustPass : public Pass {
public:
  explicit RustPass(const RustPassInfo &info) : Pass(info.id), info(info) {
    for (const OptionInfo &option : info.options)
      options.emplace_back(*this, unwrap(option.name),
                           llvm::cl::desc(unwrap(option.description)),
                           llvm::cl::init(unwrap(option.fallback).str()));
  }

  StringRef getName() const override { return info.name; }
  StringRef getArgument() const override { return info.name; }
  StringRef getDescription() const override { return info.description; }
  bool canScheduleOn(RegisteredOperationName) const override { return true; }

  void getDependentDialects(DialectRegistry &registry) const override {
    if (onlyReads())
      return;
    tilec::registerKernelDialects(registry);
    // For the block size of a launch.
    registry.insert<arith::ArithDialect>();
  }

  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<RustPass>(info);
  }

  void runOnOperation() override {
    SmallVector<MlirStringRef> values;
    for (Option<std::string> &option : options)
      values.push_back(wrap(StringRef(option.getValue())));
    if (!tilec_run_pass(info.definition, wrap(getOperation()), values.data()))
      signalPassFailure();
    if (onlyReads())
      markAllAnalysesPreserved();
  }

private:
  bool onlyReads() const {
    return tilec::optExtension && tilec::optExtension->onlyReads(info.name);
  }

  RustPassInfo info;
  std::deque<Option<std::string>> options;
};

} // namespace

/// The strings and `definition` must last as long as passes are made.
extern "C" void tilec_register_pass(const void *definition, MlirStringRef name,
                                    MlirStringRef description,
                                    const OptionInfo *options, size_t count) {
  static TypeIDAllocator ids;
  RustPassInfo info{definition,
                    unwrap(name),
                    unwrap(description),
                    {options, options + count},
                    ids.allocate()};
  registerPass([info] { return std::make_unique<RustPass>(info); });
}
