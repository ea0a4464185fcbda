// Builds calls to ExecuTorch's kernels. Arithmetic on its dimensions builds calls too, to the
// primitive integer operators.

#ifndef MODEL_MLIR_PTE_LOWER_CALLBUILDER_H
#define MODEL_MLIR_PTE_LOWER_CALLBUILDER_H

#include "Annotations.h"
#include "Kernels.h"
#include "model-mlir/Dialect/GraphBuilder.h"

namespace mlir::model::pte {

/// A tensor that a call makes.
struct Output {
  Output(DType type, const Shape &sizes, const Shape &bounds)
      : type(type), sizes(sizes), bounds(bounds) {}
  Output(Value like) : Output(dtypeOf(like), sizesOf(like), boundsOf(like)) {}

  Output as(DType other) const { return {other, sizes, bounds}; }
  /// With one axis as another output has it.
  Output with(size_t axis, const Output &other) const {
    Output result = *this;
    result.sizes[axis] = other.sizes[axis];
    result.bounds[axis] = other.bounds[axis];
    return result;
  }

  DType type;
  Shape sizes, bounds;
};

/// An argument of a call. A null value is None.
struct Argument {
  using List = std::vector<Argument>;

  Argument(Value value = {}) : held(value) {}
  Argument(Dim dim) : held(dim) {}
  template <std::integral T> Argument(T number) {
    held = std::conditional_t<std::is_same_v<T, bool>, bool, Dim>(number);
  }
  Argument(double number) : held(number) {}
  Argument(const char *text) : held(text) {}
  Argument(List list) : held(std::move(list)) {}
  template <typename Range> static Argument listOf(const Range &range) {
    return List(range.begin(), range.end());
  }

  std::variant<Value, Dim, bool, double, const char *, List> held;
};

class CallBuilder final : private DimAlgebra {
public:
  explicit CallBuilder(MLIRContext *context) : rewriter(context) {}

  /// Later calls are recorded as lowered from `op`, and go before it or before `place`.
  void startAt(Operation *op, Operation *place = nullptr);

  ValueRange callAll(StringRef kernel, ArrayRef<Argument> arguments, ArrayRef<Output> outputs);
  Value call(StringRef kernel, ArrayRef<Argument> arguments, const Output &output) {
    return callAll(kernel, arguments, output).front();
  }
  Value view(Value tensor, const Argument &sizes, const Output &output) {
    return call(kViewKernel, {tensor, sizes}, output);
  }
  GraphBuilder constants() { return {rewriter, origin->getLoc()}; }

  Dim sizeOf(Value tensor, size_t axis);
  Dims dimsOf(Value tensor);
  /// An element of a shape, or of a static tensor of integers or booleans.
  Dim element(Value value, int64_t index = 0);
  SmallVector<Dim> elements(Value value);
  /// The one element of a tensor of any type.
  Argument scalar(Value tensor);
  /// The scalar behind a symbolic dimension.
  Value valueOf(Dim dim) const { return scalars[dim.value()]; }

  IRRewriter rewriter;

private:
  Dim apply(ExprOp op, Dim a, Dim b, Dim c) override;
  /// Calls a kernel that gives a scalar, unless the block has the same call already.
  Dim callOnce(StringRef kernel, ArrayRef<Argument> arguments, StringRef originName);
  Dim primitive(StringRef name, Dim a, Dim b);
  Attribute encode(const Argument &argument, SmallVectorImpl<Value> &operands);

  Operation *origin = nullptr;
  /// The value behind each symbolic dimension.
  SmallVector<Value> scalars;
  using CallKey = std::tuple<Block *, const Kernel *, const void *, const void *, const void *>;
  DenseMap<CallKey, Dim> calls;
};

} // namespace mlir::model::pte

#endif
