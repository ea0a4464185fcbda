// Quantized operators that XNNPACK does not take are computed in floats, so that a program needs no
// library of quantized kernels.

#include "Expand/Rules.h"

#include "llvm/Support/SaveAndRestore.h"

namespace mlir::model::pte {
namespace {

/// XNNPACK is fast only on a weight that it can pack, so for it the floats go into the file.
Value floatWeight(Expander &b, const QuantizedWeight &weight, bool xnnpack) {
  const llvm::SaveAndRestore folding(b.folding, xnnpack ? Expander::Folding::Always
                                                        : Expander::Folding::Never);
  if (!xnnpack || !isConstant(weight.integers) || !weight.features.isKnown())
    return expandWeight(b, weight);
  return b.op<DequantizeWeightOp>(weight.integers, weight.scale, weight.zero,
                                  weight.features.value(), weight.bits, weight.groupSize);
}

/// XNNPACK wants whole groups, and whole bytes. The features that are added are zero.
Values fillLastGroup(Expander &b, QuantizedLinearOp op) {
  const int64_t features = sizesOf(op.getInput()).back(),
                missing = roundUp(features, op.getGroupSize() ? op.getGroupSize() : 2) - features;
  if (op.getBits() != 4 || features == kDynamic || missing == 0 || op.getGroupSize() % 32)
    return {};
  const llvm::SaveAndRestore folding(b.folding, Expander::Folding::Always);
  return {b.rebuild(op, [&](QuantizedLinearOp copy) {
    copy.getInputMutable().assign(b.padded(op.getInput(), {rankOf(op) - 1}, {0, missing}));
    copy.getWeightMutable().assign(b.padded(op.getWeight(), {1}, {0, missing / 2}));
  })};
}

} // namespace

Values legalizeQuantized(Expander &b, Operation *op, bool xnnpack) {
  if (isStaticallyQuantized(op))
    return b.refuse(op, "its activations are quantized statically");
  if (auto layer = dyn_cast<QuantizedLinearOp>(op); layer && xnnpack)
    if (Values filled = fillLastGroup(b, layer); !filled.empty())
      return filled;
  return expandQuantized(b, op, [&](Expander &, const QuantizedWeight &weight) {
    return floatWeight(b, weight, xnnpack);
  });
}

} // namespace mlir::model::pte
