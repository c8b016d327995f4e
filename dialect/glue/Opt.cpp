// `mlir-opt`'s main, with passes written in Rust and with Tile IR bytecode.

#include "OptExtension.h"
#include "Rust.h"
#include "Types.h"
#include "Upstream.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

namespace {

struct NameStages : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *) override {
    if (!pass->getArgument().empty())
      tilec_enter_stage(wrap(pass->getArgument()));
  }
};

bool fail(const Twine &message) {
  llvm::WithColor::error() << message << '\n';
  return false;
}

ParseResult readModule(llvm::MemoryBufferRef bytecode, OperationState &state) {
  MlirOperation read;
  std::string message;
  if (!tilec_read_bytecode(wrap(state.getContext()), wrap(bytecode.getBuffer()),
                           &read, &message))
    return success(fail(bytecode.getBufferIdentifier() + ": " + message));
  OwningOpRef<Operation *> module(unwrap(read));
  state.name = module->getName();
  state.location = module->getLoc();
  state.addAttributes(module->getAttrDictionary().getValue());
  state.addRegion()->takeBody(module->getRegion(0));
  return success();
}

using WriteFile = bool (*)(MlirStringRef path, MlirStringRef bytes);

} // namespace

extern "C" bool tilec_opt_main(int argc, char **argv, WriteFile writeFile) {
  static llvm::cl::opt<bool> warnOfHints(
      "Wunsupported-hints", llvm::cl::desc("Warn of bad optimization hints"));
  static llvm::cl::opt<bool> refuseHints(
      "Werr-hints", llvm::cl::desc("Make bad optimization hints errors"));
  static std::optional<llvm::MemoryBufferRef> bytecode;
  registerTransformsPasses();
  registerPass([] { return createConvertNVVMToLLVMPass(); });
  registerPass([] { return createReconcileUnrealizedCastsPass(); });

  DialectRegistry registry;
  tilec::registerAllDialects(registry);
  tilec::OptExtension *extension = tilec::optExtension;
  if (extension)
    extension->registerDialects(registry);
  registry.addExtension(
      +[](MLIRContext *, cuda_tile::CudaTileDialect *dialect) {
        if (warnOfHints || refuseHints)
          dialect->hintSeverity = refuseHints ? DiagnosticSeverity::Error
                                              : DiagnosticSeverity::Warning;
        if (bytecode)
          dialect->readExternal = [](OperationState &state) {
            return readModule(*bytecode, state);
          };
      });
  auto [inputName, outputName] =
      registerAndParseCLIOptions(argc, argv, "Tile IR optimizer\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (extension && extension->answerOptions())
    return true;
  if (config.shouldShowDialects() || config.shouldListPasses())
    return succeeded(MlirOptMain(
        llvm::outs(), llvm::MemoryBuffer::getMemBuffer(""), registry, config));

  std::string message, prepared;
  std::unique_ptr<llvm::MemoryBuffer> input =
      openInputFile(inputName, &message);
  if (!input)
    return fail(message);
  StringRef name = input->getBufferIdentifier();
  tilec_keep_piped_input(wrap(StringRef(inputName)), wrap(input->getBuffer()));
  tilec_enter_stage(wrap(StringRef("read")));
  config.setPassPipelineSetupFn([given = config](PassManager &manager) {
    manager.addInstrumentation(std::make_unique<NameStages>());
    return given.setupPassPipeline(manager);
  });
  if (tilec_is_bytecode(wrap(input->getBuffer()))) {
    bytecode = input->getMemBufferRef();
    prepared = cuda_tile::CudaTileDialect::kExternal;
  } else if (!tilec_prepare_text(wrap(input->getBuffer()), &prepared,
                                 &message)) {
    return fail(name + ": " + message);
  }

  // A large input that needs no change is not copied.
  std::unique_ptr<llvm::MemoryBuffer> source =
      prepared.empty()
          ? llvm::MemoryBuffer::getMemBuffer(input->getMemBufferRef())
          : llvm::MemoryBuffer::getMemBufferCopy(prepared, name);
  if (extension && !bytecode)
    message = extension->prepare(source, outputName, config);
  if (!message.empty())
    return fail(name + ": " + message);

  // A run that fails leaves an existing output file as it was.
  auto run = [&](raw_ostream &out) {
    return succeeded(MlirOptMain(out, std::move(source), registry, config));
  };
  if (outputName == "-")
    return run(llvm::outs());
  SmallVector<char, 0> text;
  llvm::raw_svector_ostream buffer(text);
  return run(buffer) &&
         writeFile(wrap(StringRef(outputName)), wrap(buffer.str()));
}
