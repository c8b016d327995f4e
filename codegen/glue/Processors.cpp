// What LLVM knows of a target's CPUs, which its C API does not tell.

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;

/// Calls `visit` for each CPU of `target`, or for each of its features, with
/// whether `cpu` and `features` select it. LLVM prints a warning if they hold a
/// name that it does not know.
extern "C" void tilecVisitProcessors(
    const Target *target, const char *triple, const char *cpu,
    const char *features, bool wantsFeatures,
    void (*visit)(void *data, const char *name, bool isSelected), void *data) {
  std::unique_ptr<MCSubtargetInfo> info(
      target->createMCSubtargetInfo(Triple(triple), cpu, features));
  if (wantsFeatures)
    for (const SubtargetFeatureKV &feature : info->getAllProcessorFeatures())
      visit(data, feature.Key, info->hasFeature(feature.Value));
  else
    for (const SubtargetSubTypeKV &processor :
         info->getAllProcessorDescriptions())
      visit(data, processor.Key, info->getCPU() == processor.Key);
}
