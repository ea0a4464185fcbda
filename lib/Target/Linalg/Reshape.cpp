// A reshape collapses and expands as few axes as it can, so that a host can fuse across the rest.

#include "ArrayBuilder.h"
#include "model-mlir/Dialect/GraphBuilder.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model::lowering {
namespace {

/// Runs of axes that have as many elements on one side as on the other.
struct Groups {
  Groups(SizeBuilder &b, const Dims &from, const Dims &to) {
    size_t i = 0, j = 0;
    auto cut = [&](size_t nextI, size_t nextJ) {
      source.push_back(llvm::to_vector<2>(iota(std::exchange(i, nextI), nextI)));
      target.push_back(llvm::to_vector<2>(iota(std::exchange(j, nextJ), nextJ)));
    };
    // Both sides must agree, since a size of 0 makes any product equal.
    auto agrees = [&](size_t x, size_t y) {
      return b.areEqual(product(from.slice(i, x)), product(to.slice(j, y))) &&
             b.areEqual(product(from.slice(x, from.size())), product(to.slice(y, to.size())));
    };
    for (size_t x = 1; x < from.size(); ++x)
      for (size_t y = j + 1; y < to.size() && i < x; ++y)
        if (agrees(x, y))
          cut(x, y);
    if (!from.empty() && !to.empty())
      cut(from.size(), to.size());
  }

  SmallVector<ReassociationIndices> source, target;
};

} // namespace

Array ArrayBuilder::reshape(const Array &x, const Dims &dims) {
  if (x.dims.size() == dims.size() && (dims.size() < 2 || areEqual(x.dims, dims)))
    return fit(x.value, x.type, dims);
  const bool isSingle = x.dims.empty() || dims.empty();
  const Dims from = isSingle ? Dims::filled(x.dims.size(), 1) : x.dims,
             to = isSingle ? Dims::filled(dims.size(), 1) : dims;
  const Groups groups(*this, from, to);
  const RankedTensorType type = typeOf(x.type, to);
  Value value = fit(x.value, x.type, from).value;

  IntList middle;
  bool canExpand = true;
  for (ArrayRef<int64_t> group : groups.target) {
    const ArrayRef<int64_t> sizes = type.getShape().slice(group.front(), group.size());
    const auto dynamic = llvm::count_if(sizes, ShapedType::isDynamic);
    middle.push_back(dynamic ? ShapedType::kDynamic : ShapedType::getNumElements(sizes));
    // MLIR's lowering of memref.expand_shape crashes on more.
    canExpand &= dynamic <= 1;
  }
  if (middle.size() < from.size())
    value = tensor::CollapseShapeOp::create(*this, value, groups.source);
  value = recast(value, type.clone(middle));
  if (!canExpand)
    return generate(x.type, dims, [&](const Scalars &index) {
      Scalars place;
      for (ArrayRef<int64_t> group : groups.target) {
        Scalar &offset = place.emplace_back(index[group.front()]);
        for (int64_t axis : group.drop_front())
          offset = offset * size(dims[axis]) + index[axis];
      }
      return at({value, x.type}, place);
    });
  if (middle.size() < to.size())
    value = tensor::ExpandShapeOp::create(*this, type, value, groups.target, mixed(to));
  return fit(value, x.type, dims);
}

} // namespace mlir::model::lowering
