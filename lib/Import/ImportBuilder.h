// What every importer builds with: operators that fail by throwing, with types as exact as the
// symbolic analysis can make them, and the compositions that frameworks share.

#ifndef MODEL_MLIR_IMPORT_IMPORTBUILDER_H
#define MODEL_MLIR_IMPORT_IMPORTBUILDER_H

#include "ImportError.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model {

using DimList = SmallVector<Dim>;

/// The permutation that undoes `perm`.
inline IntList inverseOf(ArrayRef<int64_t> perm) {
  IntList inverse(perm.size());
  for (auto [place, axis] : llvm::enumerate(perm))
    inverse[axis] = int64_t(place);
  return inverse;
}

/// The case that a model's attribute names.
template <typename Choice> Choice choiceFor(std::string_view attribute, std::string_view name) {
  if (std::optional<Choice> choice = choiceNamed<Choice>(name))
    return *choice;
  fail("attribute '", attribute, "' cannot be '", name, "'");
}

class ImportBuilder : public GraphBuilder {
public:
  ImportBuilder(OpBuilder &builder, Location location, ShapeAnalysis &analysis)
      : GraphBuilder(builder, location), analysis(analysis) {}

  /// Gives an operator's results the sizes that the analysis finds.
  void refine(Operation *op);
  /// Must be called for a region that is dropped or moved.
  void forget(Region &region) {
    analysis.forget(region);
    literal.forget(region);
  }

  /// The constant that a value comes to, or null. The graph stays as it was written.
  Value tryConstant(Value value);
  std::optional<IntList> tryInts(Value value);
  std::optional<double> tryScalar(Value value);

  /// Its type for a message, with dynamic sizes by name.
  std::string describe(Value value) { return analysis.describe(value); }

  /// A value's dimensions, to compute with and give to the functions below.
  DimList dims(Value value);
  /// The elements of a list of integers whose length is static.
  DimList elements(Value list);
  Value shapeOf(ArrayRef<Dim> sizes);
  /// Whether a size has grown past what the algebra keeps track of.
  bool isTooComplicated(Dim size) { return !size.isFault() && literal.dependsOn(size, {}); }
  /// A tensor of i64: a list, or with one element and `scalar`, of rank 0.
  Value tensorOf(ArrayRef<Dim> values, bool scalar = false);
  /// A shape from a tensor of integers.
  Value toShape(Value list);
  /// A tensor's dimension that has to be static.
  int64_t staticSize(Value value, int64_t axis);

  /// Has each run fail unless every element of the condition is true. One on the arguments' sizes
  /// alone becomes an assumption of the function, and any other an assertion with this message.
  void require(Value condition, StringRef message);
  void require(Dim condition, StringRef message);
  void requireNatural(Value indices) {
    require(op<LessEqualOp>(scalarLike(indices, 0), indices), "an index is negative");
  }

  /// Counts a negative axis from the end.
  static int64_t axisIn(int64_t axis, int64_t rank);
  static IntList axesIn(IntList axes, int64_t rank);
  static Dim productOf(ArrayRef<Dim> sizes);

  Value view(Value value, ArrayRef<Dim> sizes) { return op<ReshapeOp>(value, shapeOf(sizes)); }
  Value viewAs(Value value, Value model) { return view(value, dims(model)); }
  /// Merges the dimensions from `axis` on.
  Value flattenFrom(Value value, int64_t axis);
  Value expand(Value value, ArrayRef<Dim> sizes) { return op<ExpandOp>(value, shapeOf(sizes)); }
  Value part(Value value, int64_t axis, Dim start, Dim end);
  Value padAxis(Value value, int64_t axis, Dim before, Dim after, Value filler = {});
  Value moveAxis(Value value, int64_t from, int64_t to);
  /// 0, 1, ..., count - 1, as i64.
  Value indices(Dim count);
  /// NumPy's matmul, whose operands may be vectors.
  Value matmul(Value a, Value b);
  Value einsum(StringRef equation, ArrayRef<Value> operands);
  /// LayerNormOp or RmsNormOp over the dimensions from `axis` on. The scale and the bias may be
  /// null, and otherwise broadcast.
  template <typename Op>
  Value normalize(Value input, int64_t axis, Value scale, Value bias, double epsilon);
  /// Lines a vector up with axis 1 of `value`.
  Value perChannel(Value vector, Value value) {
    return unsqueeze(vector, iota(1, rankOf(value) - 1));
  }

private:
  void accept(Operation *op, const Status &status) override;
  /// Gives false if the condition is not one on the arguments' sizes.
  bool assume(Dim condition);
  Value evaluate(Value value, unsigned depth, DenseMap<Value, Value> &known);

  ShapeAnalysis &analysis;
  /// Knows only types, so its symbols are the dimensions of the very values that were asked for.
  ShapeAnalysis literal;
};

} // namespace mlir::model

#endif
