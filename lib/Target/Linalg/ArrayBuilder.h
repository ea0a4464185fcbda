// Whole tensors in `linalg` and `tensor`, with their symbolic sizes beside them.

#ifndef MODEL_MLIR_TARGET_LINALG_ARRAYBUILDER_H
#define MODEL_MLIR_TARGET_LINALG_ARRAYBUILDER_H

#include "SizeBuilder.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::model::lowering {

struct Array {
  explicit operator bool() const { return bool(value); }
  int64_t rank() const { return int64_t(dims.size()); }

  /// A signless tensor.
  Value value;
  DType type = DType::F32;
  Dims dims;
};

class ArrayBuilder : public SizeBuilder {
public:
  using SizeBuilder::SizeBuilder;

  RankedTensorType typeOf(DType type, const Dims &dims);
  /// Casts a tensor to the type that these sizes give.
  Array fit(Value value, DType type, Dims dims);
  /// A tensor from outside, whose dynamic sizes become symbols.
  Array adopt(Value value);
  /// The same elements with another sign, or with other static sizes.
  Value recast(Value value, RankedTensorType type);

  Scalar number(DType type, Scalar literal) { return Scalar::constant(*this, type, literal); }
  Array empty(DType type, const Dims &dims);
  Array filled(Scalar element, const Dims &dims);
  Scalar at(const Array &x, ArrayRef<Scalar> index);
  /// The element of a tensor that must have just one.
  Scalar only(const Array &x);

  /// `x` must broadcast to `dims`.
  Array broadcast(const Array &x, const Dims &dims);
  Array reshape(const Array &x, const Dims &dims);
  Array transpose(const Array &x, ArrayRef<int64_t> perm);
  /// The amounts must not be negative.
  Array pad(const Array &x, const Dims &before, const Dims &after, Scalar filler);

  /// A named operation that adds to, or overwrites, `init`.
  template <typename Op, typename... More>
  Array named(ArrayRef<Array> inputs, const Array &init, More... more) {
    const auto values = llvm::map_to_vector(inputs, std::mem_fn(&Array::value));
    return {Op::create(*this, TypeRange(init.value.getType()), ValueRange(values),
                       ValueRange(init.value), more...)
                .getResult(0),
            init.type, init.dims};
  }
  /// Computes each element from those of the inputs, which broadcast to `dims`.
  Array map(ArrayRef<Array> inputs, DType type, const Dims &dims,
            function_ref<Scalar(ArrayRef<Scalar>)> element);
  /// Computes each element from its index.
  Array generate(DType type, const Dims &dims, function_ref<Scalar(Scalars index)> element);
  /// For each element of `init`, folds over all of `extents`, in any order.
  Array accumulate(const Array &init, const Dims &extents,
                   function_ref<Scalar(Scalars index, Scalars inner, Scalar total)> step);
  /// Drops the axes, which must be sorted.
  Array reduce(const Array &x, ArrayRef<int64_t> axes, Scalar start,
               function_ref<Scalar(Scalar, Scalar)> combine);
  /// Asserts that a test holds at each index.
  void requireAll(const Dims &dims, function_ref<Scalar(Scalars index)> test, const Twine &message);

  /// Sets an element of `init` for each index of `extents`, in order.
  Array sweep(const Array &init, const Dims &extents,
              function_ref<std::pair<Scalars, Scalar>(Scalars index, const Array &current)> step);
  /// Evaluates `then` only if the condition holds.
  Scalar when(Scalar condition, function_ref<Scalar()> then, Scalar otherwise);
  /// Inside `map`: the index along an axis.
  Scalar position(int64_t axis);

private:
  /// The body gets the inputs' elements, and then that of `init`.
  Array generic(ArrayRef<Array> inputs, ArrayRef<AffineMap> maps, const Array &init,
                int64_t reductions, function_ref<Scalar(ArrayRef<Scalar>)> body);
  Scalars positions(int64_t first, int64_t last);
  /// The result's axes that `x` has too, or nothing if only the running code can tell.
  std::optional<SmallVector<int64_t>> sharedAxes(const Array &x, const Dims &dims);
};

Dims pick(const Dims &dims, ArrayRef<int64_t> axes);

} // namespace mlir::model::lowering

#endif
