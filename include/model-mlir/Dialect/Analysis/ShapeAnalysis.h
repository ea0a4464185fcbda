// Symbolic shapes of tensors, and symbolic elements of small integer values.

#ifndef MODEL_MLIR_DIALECT_ANALYSIS_SHAPEANALYSIS_H
#define MODEL_MLIR_DIALECT_ANALYSIS_SHAPEANALYSIS_H

#include "model-mlir/Dialect/Analysis/SymbolicAlgebra.h"
#include "model-mlir/Dialect/GraphBuilder.h"

namespace mlir::model {

/// The symbol and bounds of each dynamic dimension of an argument. One that the IR leaves unnamed
/// is named after the argument and the axis.
SmallVector<DimAttr> dimsOfArgument(FunctionOpInterface function, unsigned index);
/// The name of an argument, or "input" and its number.
std::string argumentName(FunctionOpInterface function, unsigned index);

/// Those of `model.assume` whose dimensions the arguments still have.
SmallVector<AssumeAttr> assumptionsOf(FunctionOpInterface function);

/// Usable with `getAnalysis<ShapeAnalysis>()` on a function. Every symbol has a root: the earliest
/// value that has it as a dimension, or as an element of a shape.
class ShapeAnalysis {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ShapeAnalysis)

  struct Options {
    /// Takes the equalities between arguments' dimensions that operators enforce as facts. A pass
    /// that changes the IR because of them must call recordAssumptions.
    bool learn = true;
    /// Also assumes that a reshape's computed size is not the 0 that copies a dimension, where that
    /// could only be valid for an input with two empty axes.
    bool assumeNonEmpty = false;
  };

  /// Knows nothing but types until `visit` is called.
  ShapeAnalysis() : options{false, false} {}
  explicit ShapeAnalysis(Operation *function)
      : ShapeAnalysis(cast<FunctionOpInterface>(function), {true, false}) {}
  ShapeAnalysis(FunctionOpInterface function, Options options);

  /// Computes an operator's results from what is known of its operands.
  void visit(Operation *op);
  /// Must be called for an operator that is erased while the analysis is in use.
  void forget(Operation *op);
  void forget(Region &region);
  /// Gives a new value what is known of the one that it replaces.
  void transfer(Value from, Value to);
  /// The operators that cannot succeed, with the reasons.
  ArrayRef<std::pair<Operation *, std::string>> failures() const { return failed; }

  Dims shapeOf(Value value);
  std::optional<SmallVector<Dim>> elementsOf(Value value);
  Interval bounds(Dim dim) { return algebra.bounds(algebra.resolve(dim)); }
  /// These are true only where it is proven.
  bool areEqual(Dim a, Dim b) { return algebra.resolve(a).is(algebra.resolve(b)); }
  bool areEqual(const Dims &a, const Dims &b) {
    return llvm::equal(a, b, [&](Dim x, Dim y) { return areEqual(x, y); });
  }
  bool haveEqualShapes(Value a, Value b) { return areEqual(shapeOf(a), shapeOf(b)); }
  /// The value's type with every size that is known to be constant.
  Type refinedType(Value value);

  /// A size as a number, or an expression over the arguments' symbols. `?` stands for one that
  /// depends on data.
  std::string describe(Dim dim);
  /// As in `f32[batch, tokens + 1]`.
  std::string describe(Value value);

  /// Whether values of this type have their elements tracked: small static lists of i64, i32 or i1.
  static bool tracksElements(Type type);
  /// Whether a symbol in the expressions is rooted at `value`, or nowhere.
  bool dependsOn(ArrayRef<Dim> dims, Value value);
  /// A constant, or a compute_shape over the symbols' roots. Without a type it is a shape value.
  Value materialize(GraphBuilder &builder, ArrayRef<Dim> dims, Type type = {});
  /// As a host's `index`. The tensor dialect must be loaded.
  Value materializeIndex(GraphBuilder &builder, Dim dim);
  /// Whether `op` is just what materialize would build.
  bool isMaterialized(ComputeShapeOp op, ArrayRef<Dim> dims);

  /// Writes the facts that were learned onto the function, for the runtime to check. Gives true if
  /// there were any.
  bool recordAssumptions();

private:
  class Rule;
  using SymbolId = SymbolicAlgebra::SymbolId;

  struct Facts {
    Dims shape;
    std::optional<SmallVector<Dim, 0>> elements;
  };
  struct Root {
    Value value;
    /// As in compute_shape: an element of a shape is negative.
    int64_t axis;
  };
  struct Encoding {
    SmallVector<Value> inputs;
    IntList axes;
    std::vector<int64_t> code;
  };

  void bindArguments();
  void visitRegion(Region &region);
  void visitStructure(Operation *op);
  const Facts &factsOf(Value value);
  void define(Value value, std::optional<Dims> shape,
              std::optional<SmallVector<Dim>> elements = std::nullopt);
  Dim rootedAt(Dim dim, Root root);
  /// Takes a condition on the arguments' symbols as a fact, if `op` always runs.
  bool learn(Operation *op, Dim condition);
  std::optional<SmallVector<Dim>> computeElements(Operation *op, const OpInfo &info,
                                                  const Shape &shape);
  Encoding encode(ArrayRef<Dim> dims);

  FunctionOpInterface function;
  Options options;
  SymbolicAlgebra algebra;
  DenseMap<Value, Facts> facts;
  DenseMap<SymbolId, Root> roots;
  DenseMap<SymbolId, StringAttr> argumentSymbols;
  SmallVector<Dim> learned;
  SmallVector<std::pair<Operation *, std::string>> failed;
};

/// An analysis stops at a delegate. This goes over a region again, and through them.
void visitThroughDelegates(ShapeAnalysis &analysis, Region &region);

} // namespace mlir::model

#endif
