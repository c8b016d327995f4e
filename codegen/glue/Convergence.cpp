// MLIR cannot say of inline PTX that a whole warp must reach it together.

#include "llvm-c/Core.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static bool needsWholeWarp(const CallInst &call) {
  if (auto *ptx = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return StringRef(ptx->getAsmString()).contains(".sync");
  return call.getCalledOperand()->getName().starts_with("llvm.nvvm.mma.");
}

extern "C" void tilec_keep_warps_together(LLVMModuleRef module) {
  for (Function &function : *unwrap(module))
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallInst>(&instruction))
        if (needsWholeWarp(*call))
          call->setConvergent();
}
