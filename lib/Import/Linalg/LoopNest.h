// A Linalg operation as a nest of loops. A named one is read like a generic one, by its indexing
// maps and its body, so every layout of every product, convolution and pooling takes the same way.

#ifndef MODEL_MLIR_IMPORT_LINALG_LOOPNEST_H
#define MODEL_MLIR_IMPORT_LINALG_LOOPNEST_H

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::model::raising {

/// Builds with the sizes that a host's `index` arithmetic stands for.
class HostBuilder : public GraphBuilder {
public:
  HostBuilder(OpBuilder &builder, Operation *op) : GraphBuilder(builder, op->getLoc()) {}

  /// It looks through `tensor.empty`, so that nothing keeps that alive.
  Dims dims(Value tensor);
  /// Nothing unless it is arithmetic on constants and dimensions.
  std::optional<Dim> sizeOf(OpFoldResult index, unsigned depth = 0);
  Value sizes(ArrayRef<Dim> list);
  Value sizes(const Dims &list) { return sizes(ArrayRef(list.begin(), list.end())); }
  /// A constant number as a tensor of rank 0, or null.
  Value constantOf(Value scalar);

  /// Set if a shape rule refused something, or a size could not be expressed.
  bool hasFailed = false;

private:
  void accept(Operation *, const Status &status) override { hasFailed |= !status.ok(); }

  ShapeAnalysis types;
};

/// A tensor, and the loop that indexes each of its axes. An axis of size 1 may have none.
struct Indexed {
  static constexpr int64_t kNoLoop = -1;

  bool has(int64_t loop) const { return llvm::is_contained(loops, loop); }

  Value value;
  IntList loops;
};

/// The number that a constant scalar, or a tensor that is filled with one, holds.
std::optional<double> uniformValue(Value value);

class LoopNest : public HostBuilder {
public:
  LoopNest(OpBuilder &builder, linalg::LinalgOp op)
      : HostBuilder(builder, op), source(op), init(op.getDpsInitOperand(0)) {}

  /// The result in our operators, or null.
  Value raise();

private:
  /// Nothing unless each axis has a loop of its own, or the index 0.
  std::optional<Indexed> indexed(OpOperand *operand);
  /// What an operand was broadcast from.
  Indexed narrowest(Indexed x);
  /// The axes in the order of `loops`, with size 1 for those that it lacks. It broadcasts, so the
  /// leading ones are left out unless `isWhole`.
  Value align(const Indexed &x, ArrayRef<int64_t> loops, bool isWhole = false);
  /// A value over `loops` in the order and the sizes of the result.
  Value toResult(Value value, ArrayRef<int64_t> loops, ArrayRef<Indexed> used);
  /// What the body computes for a scalar, over all of `loops` at once.
  Value evaluate(Value scalar, ArrayRef<int64_t> loops);
  /// Combines a reduction with what the result started as.
  Value finish(Value value, Operation *combiner);

  Value raiseElementwise();
  Value raiseReduction(Operation *combiner, Value term);
  Value raiseProduct(Operation *combiner);
  Value raiseWindow(Operation *combiner, bool isPool);

  linalg::LinalgOp source;
  OpOperand *init;
  Indexed result;
  /// The operands that `evaluate` has read.
  SmallVector<Indexed> read;
  DenseMap<Value, Value> evaluated;
};

/// An `arith` or `math` operation on these tensors, or null.
Value raiseScalar(GraphBuilder &b, Operation *op, ArrayRef<Value> operands);
/// An operation of the tensor dialect that only moves elements, or null.
Value raiseTensorOp(HostBuilder &b, Operation *op);

} // namespace mlir::model::raising

#endif
