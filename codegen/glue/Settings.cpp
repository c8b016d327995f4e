// What LLVM otherwise takes only from its command line. That is one for the
// process, which may be another compiler's.

#include "llvm-c/Core.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/CommandLine.h"

using namespace llvm;

namespace {

struct Gate : OptPassGate {
  using Test = bool (*)(const char *, size_t);
  explicit Gate(Test skips) : skips(skips) {}
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef name, StringRef) const override {
    return !skips(name.data(), name.size());
  }
  Test skips;
};

} // namespace

extern "C" {

/// The first call's `skips` serves for all.
void tilec_skip_passes(LLVMContextRef context, Gate::Test skips) {
  static Gate gate(skips);
  unwrap(context)->setOptPassGate(gate);
}

/// Gives the old value.
bool tilec_swap_llvm_flag(const char *name, bool value) {
  auto *flag =
      static_cast<cl::opt<bool> *>(cl::getRegisteredOptions().lookup(name));
  return flag && std::exchange(flag->getValue(), value);
}

/// Answers libdevice's question `name` with 1.
void tilec_affirm_reflection(LLVMModuleRef module, const char *name) {
  Function *reflect = unwrap(module)->getFunction("__nvvm_reflect");
  if (!reflect)
    return;
  for (User *user : make_early_inc_range(reflect->users())) {
    auto *call = dyn_cast<CallInst>(user);
    StringRef asked;
    if (call && getConstantStringInfo(call->getArgOperand(0), asked) &&
        asked == name) {
      call->replaceAllUsesWith(ConstantInt::get(call->getType(), 1));
      call->eraseFromParent();
    }
  }
}
}
