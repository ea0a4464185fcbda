// Rewrites operators as other operators of the dialect, with their symbolic sizes at hand.

#ifndef MODEL_MLIR_TRANSFORMS_EXPANDER_H
#define MODEL_MLIR_TRANSFORMS_EXPANDER_H

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model {

/// What replaces an operator's results. Empty if the operator stays.
using Values = SmallVector<Value, 3>;

/// Builds operators that have every size that the analysis proves, and folds those on constants.
class Expander final : public GraphBuilder {
public:
  using Rule = function_ref<Values(Expander &, Operation *)>;
  /// Told of an operator that has no such form, and why.
  using Refusal = function_ref<void(Operation *, const Twine &)>;

  /// Applies `rule` to each operator outside the delegates, and again to those that it builds.
  static void run(FunctionOpInterface function, Rule rule, Refusal onRefusal);

  Dims dims(Value value) { return analysis.shapeOf(value); }
  /// The entries of a shape value.
  SmallVector<Dim> entries(Value shape) { return *analysis.elementsOf(shape); }
  bool isNatural(Dim dim) { return analysis.bounds(dim).min >= 0; }

  Value sizes(ArrayRef<Dim> list);
  Value sizes(const Dims &list) { return sizes(ArrayRef(list.begin(), list.end())); }
  /// A tensor of rank 0.
  Value number(Dim dim, DType type = DType::I64);
  /// start, start + 1, ..., end - 1
  Value count(Dim start, Dim end);

  // These give their input back when they would do nothing.
  Value view(Value value, Dims to);
  Value broadcast(Value value, const Dims &to);
  Value cut(Value value, int64_t axis, Dim start, Dim end);
  /// `amounts` are as those of model.pad.
  Value padded(Value value, const IntList &axes, ArrayRef<Dim> amounts, double fill = 0);
  Value clamped(Value value, double min, double max);

  Value flip(Value value, int64_t axis) { return slice(value, axis, -1, INT64_MIN, -1); }
  /// Leaves `op` as it is.
  Values refuse(Operation *op, const Twine &reason) {
    onRefusal(op, reason);
    return {};
  }

  ShapeAnalysis &analysis;
  /// What `op` and `rebuild` fold. As in --fold-constants, a weight may change its layout but not
  /// grow.
  enum class Folding : uint8_t { Never, WithoutGrowth, Always } folding = Folding::WithoutGrowth;

private:
  Expander(OpBuilder &builder, Location location, ShapeAnalysis &analysis, Refusal onRefusal)
      : GraphBuilder(builder, location), analysis(analysis), onRefusal(onRefusal) {}

  void accept(Operation *op, const Status &status) override;
  Value resultOf(Operation *op) override;

  /// Stands in for sizes that the analysis cannot express. The rule's work is then thrown away.
  Value placeholder(const Shape &shape);

  Refusal onRefusal;
  SmallVector<Operation *> made;
  bool hasPlaceholder = false;
};

/// The sizes of several lists in a row.
Dims joined(std::initializer_list<Dims> parts);

/// An operator with a fused clamp, as the operator without it and a clamp.
Values splitClamp(Expander &b, ClampedOpInterface op);

// The rules that more than one target needs. Each gives nothing for an operator of another subject.

/// Takes apart epilogues, gates, RMS and batch norms, rotary embedding and attention. Without
/// `zeroesNan`, attention that is to zero its rows of NaN zeroes only those that its mask hides.
Values expandFused(Expander &b, Operation *op, bool zeroesNan);
/// A loop for each direction.
Values expandRecurrent(Expander &b, Operation *op);

/// The operands and the attributes of `model.dequantize_weight`.
struct QuantizedWeight {
  Value integers, scale, zero;
  int64_t bits, groupSize;
  Dim features;
};
Value expandWeight(Expander &b, const QuantizedWeight &weight);
/// Computes conversions, and layers on f32 with a quantized weight, in floats. A layer gets its
/// weight from `floatWeight`, and does not round its input, which only makes the result more exact.
Values expandQuantized(Expander &b, Operation *op,
                       function_ref<Value(Expander &, const QuantizedWeight &)> floatWeight);
bool isStaticallyQuantized(Operation *op);

} // namespace mlir::model

#endif
