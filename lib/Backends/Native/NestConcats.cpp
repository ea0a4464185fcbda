#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Ops/ShapeContext.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_NESTCONCATS
#include "model-mlir/Backends/Native/Passes.h.inc"

namespace {

/// Where a part ends in `whole`, if it is a slice of that from `start` on.
std::optional<int64_t> endOf(Value part, Value whole, int64_t axis, int64_t start) {
  auto slice = part.getDefiningOp<SliceOp>();
  if (!slice || slice.getInput() != whole || slice.getAxes() != ArrayRef(axis))
    return std::nullopt;
  const std::optional<IntList> from = constantInts(slice.getStarts()),
                               to = constantInts(slice.getEnds());
  if (!from || !to || constantInts(slice.getSteps()) != IntList{1})
    return std::nullopt;
  const auto [first, count] = resolveSlice(sizesOf(whole)[axis], from->front(), to->front(), 1);
  return first.is(start) ? std::optional(start + count.value()) : std::nullopt;
}

/// concat(x[:n], x[n:], y) -> concat(x, y)
void joinSlices(SmallVector<Value> &parts, int64_t axis) {
  for (size_t first = 0; first < parts.size(); ++first) {
    auto slice = parts[first].getDefiningOp<SliceOp>();
    const int64_t size = slice ? sizesOf(slice.getInput())[axis] : kDynamic;
    std::optional<int64_t> end = 0;
    for (size_t last = first; size != kDynamic && end && last < parts.size(); ++last) {
      end = endOf(parts[last], slice.getInput(), axis, *end);
      if (end == size) {
        parts[first] = slice.getInput();
        parts.erase(parts.begin() + first + 1, parts.begin() + last + 1);
        break;
      }
    }
  }
}

/// concat(a, b, c) -> concat(concat(a, b), c), where the inner one is among `earlier`
void reusePrefixes(SmallVector<Value> &parts, ConcatOp op, const DenseSet<Operation *> &earlier) {
  auto replacesPrefix = [&](Operation *user) {
    const size_t count = user->getNumOperands();
    if (!earlier.contains(user) || user->getBlock() != op->getBlock() ||
        cast<ConcatOp>(user).getAxis() != op.getAxis() || count < 2 || count > parts.size() ||
        !llvm::equal(user->getOperands(), ArrayRef(parts).take_front(count)))
      return false;
    parts[0] = user->getResult(0);
    parts.erase(parts.begin() + 1, parts.begin() + count);
    return true;
  };
  while (llvm::any_of(parts[0].getUsers(), replacesPrefix)) {
  }
}

struct NestConcats : impl::NestConcatsBase<NestConcats> {
  void runOnOperation() override {
    DenseSet<Operation *> earlier;
    for (Operation *any : undelegatedOps(getOperation())) {
      auto op = dyn_cast<ConcatOp>(any);
      if (!op)
        continue;
      SmallVector<Value> parts(op.getInputs());
      joinSlices(parts, op.getAxis());
      reusePrefixes(parts, op, earlier);
      if (parts.size() == 1) {
        IRRewriter rewriter(op);
        (void)replaceOp(rewriter, op, parts[0]);
      } else {
        op->setOperands(parts);
        earlier.insert(op);
      }
    }
    eraseDeadOps(getOperation());
  }
};

} // namespace
} // namespace mlir::model
