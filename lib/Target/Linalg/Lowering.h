// Replaces the operators of one function, in their order.

#ifndef MODEL_MLIR_TARGET_LINALG_LOWERING_H
#define MODEL_MLIR_TARGET_LINALG_LOWERING_H

#include "ArrayBuilder.h"
#include "model-mlir/Transforms/Expander.h"

namespace mlir::model::lowering {

class Lowering : public ArrayBuilder {
public:
  /// An operator that has no structured form stays.
  static void run(FunctionOpInterface function);

  /// What an operand has become, or nothing for one that was left out.
  Array of(Value value);
  /// The elements of a shape, or of a short list of integers.
  SmallVector<Dim> entries(Value value);
  void lowerBlock(Block &block);

private:
  using ArrayBuilder::ArrayBuilder;
  class Rule;

  void lowerRegion(Region &region);
  void lower(Operation *op);
  Array lowerConstant(ConstantOp op);
  Array listOf(Value value, ArrayRef<Dim> elements);
  void lowerAssertion(AssertOp op);
  void replaceAll();

  DenseMap<Value, Array> arrays;
  DenseMap<Value, SmallVector<Dim>> lists;
  /// These stay until the end, since later operators are looked up by their operands.
  SmallVector<Operation *> lowered;
};

/// Takes apart the operators that are compositions of others.
Values decompose(Expander &b, Operation *op);

// The operators by subject. `dims` are the result's. Each gives nothing for those of other
// subjects.
Array lowerElementwise(Lowering &b, Operation *op, const Dims &dims);
Array lowerIndexing(Lowering &b, Operation *op, const Dims &dims);
Array lowerLayout(Lowering &b, Operation *op, const Dims &dims);
Array lowerProduct(Lowering &b, Operation *op, const Dims &dims);
Array lowerReduction(Lowering &b, Operation *op, const Dims &dims);
Array lowerSignal(Lowering &b, Operation *op, const Dims &dims);
Array lowerWindow(Lowering &b, Operation *op, const Dims &dims);

// These lower the regions too, and erase the operator.
void lowerIf(Lowering &b, IfOp op);
void lowerLoop(Lowering &b, LoopOp op);

/// The start of a layer's sums: zeros, or the bias along an axis.
Array startOfSums(Lowering &b, Value bias, DType type, const Dims &dims, int64_t axis);

/// An element and its index, in a search for the greatest or the least.
struct Candidate {
  Scalar element, index;
};
struct Preference {
  bool greatest, lastOfEqual, lastNan;
};
/// A total order, in which NaN wins.
Scalar isBetter(Candidate a, Candidate b, Preference preference);

} // namespace mlir::model::lowering

#endif
