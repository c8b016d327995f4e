// Upstream dialects and transformations that the C API does not reach.

#include "Upstream.h"
#include "Types.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void tilec::registerKernelDialects(DialectRegistry &registry) {
  registry.insert<cuda_tile::CudaTileDialect, tile_gpu::TileGpuDialect,
                  gpu::GPUDialect, LLVM::LLVMDialect, NVVM::NVVMDialect>();
}

void tilec::registerAllDialects(DialectRegistry &registry) {
  registerKernelDialects(registry);
  registry.insert<arith::ArithDialect, cf::ControlFlowDialect,
                  func::FuncDialect, memref::MemRefDialect, scf::SCFDialect>();
}

static bool runPass(std::unique_ptr<Pass> pass, MlirOperation op) {
  PassManager manager(unwrap(op)->getName());
  manager.enableVerifier(false);
  manager.addPass(std::move(pass));
  return succeeded(manager.run(unwrap(op)));
}

extern "C" {

void tilec_load_dialects(MlirContext context) {
  DialectRegistry kernels, all;
  tilec::registerKernelDialects(kernels);
  tilec::registerAllDialects(all);
  registerBuiltinDialectTranslation(all);
  registerGPUDialectTranslation(all);
  registerLLVMDialectTranslation(all);
  registerNVVMDialectTranslation(all);
  unwrap(context)->appendDialectRegistry(all);
  for (StringRef name : kernels.getDialectNames())
    unwrap(context)->getOrLoadDialect(name);
}

MlirOperation tilec_find_symbol(MlirOperation from, MlirAttribute name) {
  return wrap(SymbolTable::lookupNearestSymbolFrom(
      unwrap(from), cast<SymbolRefAttr>(unwrap(name))));
}

MlirModule tilec_parse(MlirContext context, MlirStringRef text,
                       MlirStringRef name) {
  // The lexer needs a zero at the end.
  std::string terminated = unwrap(text).str();
  return wrap(
      parseSourceString<ModuleOp>(terminated, unwrap(context), unwrap(name))
          .release());
}

bool tilec_canonicalize(MlirOperation op) {
  return runPass(createCanonicalizerPass(), op);
}

bool tilec_convert_nvvm_to_llvm(MlirOperation op) {
  return runPass(createConvertNVVMToLLVMPass(), op);
}

void tilec_cse(MlirOperation op) {
  IRRewriter rewriter(unwrap(op)->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, unwrap(op));
}

void tilec_hoist_loop_invariants(MlirOperation op) {
  unwrap(op)->walk(
      [](LoopLikeOpInterface loop) { moveLoopInvariantCode(loop); });
}

bool tilec_is_memory_effect_free(MlirOperation op) {
  return isMemoryEffectFree(unwrap(op));
}

bool tilec_is_trivially_dead(MlirOperation op) {
  return isOpTriviallyDead(unwrap(op));
}

MlirStringRef tilec_dense_array_bytes(MlirAttribute array) {
  ArrayRef<char> bytes = cast<DenseArrayAttr>(unwrap(array)).getRawData();
  return {bytes.data(), bytes.size()};
}
}
