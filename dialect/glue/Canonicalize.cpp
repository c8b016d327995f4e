// Hands each `cuda_tile` op that `--canonicalize` meets to `src/canonical`.

#include "Rust.h"
#include "Types.h"
#include "mlir/CAPI/IR.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;
using namespace mlir::cuda_tile;

namespace {

struct RustPatterns : RewritePattern {
  explicit RustPatterns(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return success(
        isa_and_present<CudaTileDialect>(op->getDialect()) &&
        tilec_simplify(wrap(op), {static_cast<RewriterBase *>(&rewriter)}));
  }
};

} // namespace

void CudaTileDialect::getCanonicalizationPatterns(
    RewritePatternSet &patterns) const {
  patterns.add<RustPatterns>(getContext());
}
