#include "Backend.h"
#include "Delegate.h"
#include "model-mlir/Transforms/Rewriting.h"

using namespace mlir;
using namespace mlir::model;

namespace {

/// x / 4 -> x * 0.25, which is exact for a power of two
struct DivideByMultiplying : OpRewritePattern<DivOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(DivOp op, PatternRewriter &rewriter) const override {
    const std::optional<double> divisor = constantScalar(op.getRhs());
    if (!divisor || rankOf(op.getRhs()) > 0 || dtypeOf(op.getRhs()) != DType::F32 ||
        !APFloat(float(*divisor)).getExactInverse(nullptr))
      return rewriter.notifyMatchFailure(op, "the divisor is no power of two");
    return replaceOp(rewriter, op,
                     GraphBuilder(rewriter, op.getLoc()).mul(op.getLhs(), 1 / *divisor));
  }
};

/// The device has no divider.
struct AvoidDivisions : PassWrapper<AvoidDivisions, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(AvoidDivisions)

  StringRef getArgument() const override { return "acme-avoid-divisions"; }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add<DivideByMultiplying>(&getContext());
    if (failed(applyPatterns(getOperation(), std::move(patterns))))
      signalPassFailure();
  }
};

class AcmeBackend final : public Backend {
public:
  const SupportTable &support() const override { return acme::kSupport; }

  Layout layout() const override { return Layout::ChannelsFirst; }

  Epilogues epilogues(const CompileOptions &) const override {
    return {.clamp = true, .residual = true};
  }

  void addPasses(OpPassManager &passes, const CompileOptions &) const override {
    passes.addPass(std::make_unique<AvoidDivisions>());
  }
};

} // namespace

std::shared_ptr<Backend> acme::createBackend() { return std::make_shared<AcmeBackend>(); }
