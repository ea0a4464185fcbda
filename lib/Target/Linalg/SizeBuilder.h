// Sizes in the lowered code. They are symbolic, so that shape rules compute them and equal ones are
// known to be equal, and they become `index` values only where an operation needs one.

#ifndef MODEL_MLIR_TARGET_LINALG_SIZEBUILDER_H
#define MODEL_MLIR_TARGET_LINALG_SIZEBUILDER_H

#include "Scalar.h"
#include "model-mlir/Dialect/Analysis/SymbolicAlgebra.h"

namespace mlir::model::lowering {

/// Builds one function's code, in the order in which it runs.
class SizeBuilder : public ImplicitLocOpBuilder {
public:
  SizeBuilder(FunctionOpInterface function, Listener *listener)
      : ImplicitLocOpBuilder(function.getLoc(), function.getContext(), listener),
        entry(&function.front()) {}

  /// A size that only the running code knows.
  Dim symbolFor(Scalar value, Interval range = {0, INT64_MAX});
  /// One that has no value, for a shape rule that cannot tell.
  Dim unknown() { return algebra.newSymbol({0, INT64_MAX}); }
  bool hasValue(Dim dim);
  /// Names a long expression, so that those made of it stay short.
  Dim shortened(Dim dim);

  Dim resolve(Dim dim) { return algebra.resolve(dim); }
  Interval bounds(Dim dim) { return algebra.bounds(resolve(dim)); }
  bool areEqual(Dim a, Dim b) { return resolve(a).is(resolve(b)); }
  bool areEqual(const Dims &a, const Dims &b) {
    return llvm::equal(a, b, [&](Dim x, Dim y) { return areEqual(x, y); });
  }

  Scalar size(Dim dim);
  SmallVector<OpFoldResult> mixed(const Dims &dims);

  /// Asserts what is not known to hold. Later code may rely on it, if the assertion always runs.
  void require(Dim condition, const Twine &message);
  void require(Scalar condition, const Twine &message);

  /// Set once a size was needed whose arithmetic overflows.
  bool hasFault = false;

private:
  Scalar emit(Dim dim);

  Block *entry;
  SymbolicAlgebra algebra{SIZE_MAX};
  DenseMap<SymbolicAlgebra::SymbolId, Value> symbols;
  /// Each expression's values, in the blocks that have needed it.
  DenseMap<int64_t, SmallVector<Value, 1>> emitted;
};

} // namespace mlir::model::lowering

#endif
