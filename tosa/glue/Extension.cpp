// What `tile-opt` does differently for TOSA.

#include "Glue.h"
#include "OptExtension.h"
#include "mlir-c/Dialect/Linalg.h"
#include "mlir-c/Dialect/MLProgram.h"
#include "mlir-c/Dialect/Math.h"
#include "mlir-c/Dialect/Quant.h"
#include "mlir-c/Dialect/Tensor.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace {

/// Takes the place of the parser's own verification.
struct AdmitTosa : PassWrapper<AdmitTosa, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AdmitTosa)

  explicit AdmitTosa(bool verifies = true) : verifies(verifies) {}
  StringRef getName() const override { return "tosa-admit"; }
  StringRef getArgument() const override { return getName(); }
  StringRef getDescription() const override {
    return "Verify a TOSA model that a newer LLVM may have written";
  }

  void runOnOperation() override {
    tilec_tosa_note_parsed();
    tilec::unregisterNewerOps(getOperation());
    if (verifies && failed(verify(getOperation())))
      signalPassFailure();
    markAllAnalysesPreserved();
  }

  bool verifies;
};

struct TosaExtension : tilec::OptExtension {
  llvm::cl::opt<bool> printTable{
      "print-tosa-availability",
      llvm::cl::desc("Print the profiles and extensions of each TOSA op")};

  void registerDialects(DialectRegistry &registry) override {
    tilec::registerAvailabilityDialect(registry);
    tilec::registerOpenTosaDialect(registry);
    // What converters leave behind where they could not make TOSA.
    for (MlirDialectHandle dialect :
         {mlirGetDialectHandle__linalg__(), mlirGetDialectHandle__math__(),
          mlirGetDialectHandle__ml_program__(), mlirGetDialectHandle__quant__(),
          mlirGetDialectHandle__tensor__()})
      mlirDialectHandleInsertDialect(dialect, wrap(&registry));
  }

  bool answerOptions() override {
    std::string table;
    if (printTable)
      tilec_tosa_table(&table);
    llvm::outs() << table;
    return printTable;
  }

  std::string prepare(std::unique_ptr<llvm::MemoryBuffer> &input,
                      StringRef outputName,
                      MlirOptMainConfig &config) override {
    std::string replacement, refusal;
    StringRef name = input->getBufferIdentifier();
    if (!tilec_tosa_inspect(wrap(input->getBuffer()), wrap(name),
                            wrap(outputName), &replacement, &refusal))
      return refusal;
    if (!replacement.empty())
      input = llvm::MemoryBuffer::getMemBufferCopy(replacement, name);
    // `--pass-pipeline` replaces what the manager holds, so it is filled apart.
    config.setPassPipelineSetupFn([given = config](PassManager &manager) {
      if (failed(given.setupPassPipeline(manager)))
        return failure();
      OpPassManager whole(manager.getOpAnchorName());
      whole.addPass(std::make_unique<AdmitTosa>(given.shouldVerifyOnParsing()));
      for (Pass &pass : manager.getPasses())
        whole.addPass(pass.clone());
      static_cast<OpPassManager &>(manager) = std::move(whole);
      return success();
    });
    config.verifyOnParsing(false);
    return "";
  }

  bool onlyReads(StringRef pass) override {
    return pass == "tosa-check-profile";
  }
};

} // namespace

extern "C" void tilec_tosa_install() {
  static TosaExtension extension;
  tilec::optExtension = &extension;
  registerPass([] { return std::make_unique<AdmitTosa>(); });
}
