// Rewrites operators as other operators of the dialect, with their symbolic sizes at hand.

#ifndef MODEL_MLIR_PTE_EXPAND_EXPANDER_H
#define MODEL_MLIR_PTE_EXPAND_EXPANDER_H

#include "Annotations.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model::pte {

/// What replaces an operator's results. Empty if the operator stays.
using Values = SmallVector<Value, 3>;

/// Builds operators that have every size that the analysis proves, and folds those on constants.
class Expander final : public GraphBuilder {
public:
  using Rule = function_ref<Values(Expander &, Operation *)>;

  /// Applies `rule` to each operator outside the delegates, and again to those that it builds.
  static void run(func::FuncOp function, Rule rule);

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
  /// Leaves `op` for the translator to report.
  static Values refuse(Operation *op, const Twine &reason) {
    pte::refuse(op, reason);
    return {};
  }

  ShapeAnalysis &analysis;
  /// What `op` and `rebuild` fold. As in --fold-constants, a weight may change its layout but not
  /// grow.
  enum class Folding : uint8_t { Never, WithoutGrowth, Always } folding = Folding::WithoutGrowth;

private:
  Expander(OpBuilder &builder, Location location, ShapeAnalysis &analysis)
      : GraphBuilder(builder, location), analysis(analysis) {}

  void accept(Operation *op, const Status &status) override;
  Value resultOf(Operation *op) override;

  /// Stands in for sizes that the analysis cannot express. The rule's work is then thrown away.
  Value placeholder(const Shape &shape);

  SmallVector<Operation *> made;
  bool hasPlaceholder = false;
};

/// The sizes of several lists in a row.
Dims joined(std::initializer_list<Dims> parts);

/// An operator with a fused clamp, as the operator without it and a clamp.
Values splitClamp(Expander &b, ClampedOpInterface op);

// The rules, by subject. The first three give nothing for the operators of other subjects.
Values expandRecurrent(Expander &b, Operation *op);
Values legalizeIndexing(Expander &b, Operation *op);
Values legalizeQuantized(Expander &b, Operation *op, bool xnnpack);
Values legalizeWindow(Expander &b, WindowOpInterface op);

} // namespace mlir::model::pte

#endif
