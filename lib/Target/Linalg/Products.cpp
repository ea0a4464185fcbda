// Matrix products.

#include "Lowering.h"

namespace mlir::model::lowering {

Array startOfSums(Lowering &b, Value bias, DType type, const Dims &dims, int64_t axis) {
  if (!bias)
    return b.filled(b.number(type, 0), dims);
  Dims along = Dims::filled(dims.size() - axis, 1);
  along[0] = dims[axis];
  return b.broadcast(b.reshape(b.of(bias), along), dims);
}

/// Two dynamic sizes could not be split apart again without a copy.
static bool canMerge(Lowering &b, const Dims &dims, size_t kept) {
  return llvm::count_if(dims.slice(0, dims.size() - kept),
                        [&](Dim dim) { return !b.resolve(dim).isKnown(); }) <= 1;
}

/// A product over any number of leading axes. A right operand of rank 2 has none of them.
static Array contract(Lowering &b, const Array &lhs, const Array &rhs, WeightLayout layout,
                      const Array &init) {
  const int64_t column = init.rank() - 1, summed = init.rank();
  IntList left = iota(0, column), right = iota(0, rhs.rank() - 2);
  left.push_back(summed);
  right.append(layout == WeightLayout::InOut ? IntList{summed, column} : IntList{column, summed});
  const auto maps =
      llvm::map_to_vector(std::array{left, right, iota(0, summed)}, [&](const IntList &loops) {
        return AffineMap::getMultiDimMapWithTargets(summed + 1, llvm::to_vector_of<unsigned>(loops),
                                                    b.getContext());
      });
  return b.named<linalg::ContractOp>({lhs, rhs}, init, b.getAffineMapArrayAttr(maps));
}

/// All leading axes become rows of one product. It widens a weight of 16 bits itself.
static Array timesMatrix(Lowering &b, const Array &x, const Array &weight, Value bias,
                         WeightLayout layout, const Dims &dims) {
  if (!canMerge(b, dims, 1))
    return contract(b, x, weight, layout, startOfSums(b, bias, x.type, dims, x.rank() - 1));
  const Dim rows = product(dims.slice(0, dims.size() - 1));
  const Array flat = b.reshape(x, {rows, x.dims.back()}),
              init = startOfSums(b, bias, x.type, {rows, dims.back()}, 1);
  const Array sums = b.named<linalg::MatmulOp>({flat, weight}, init);
  if (layout == WeightLayout::OutIn) {
    auto op = sums.value.getDefiningOp<linalg::MatmulOp>();
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps[1] = maps[1].getSubMap({1, 0});
    op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
  }
  return b.reshape(sums, dims);
}

Array lowerProduct(Lowering &b, Operation *op, const Dims &dims) {
  if (auto linear = dyn_cast<LinearOp>(op); linear && hasNoEpilogue(op) && !linear.getResidual())
    return timesMatrix(b, b.of(linear.getInput()), b.of(linear.getWeight()), linear.getBias(),
                       linear.getWeightLayout(), dims);
  auto matmul = dyn_cast<MatmulOp>(op);
  if (!matmul)
    return {};
  const Array lhs = b.of(matmul.getLhs()), rhs = b.of(matmul.getRhs());
  if (rhs.rank() == 2)
    return timesMatrix(b, lhs, rhs, {}, WeightLayout::InOut, dims);
  const bool merges = canMerge(b, dims, 2);
  const Dims all = dims.slice(0, dims.size() - 2), batch = merges ? Dims{product(all)} : all;
  auto batched = [&](const Array &x) {
    const Dims matrix = x.dims.slice(x.rank() - 2, x.rank());
    return b.reshape(b.broadcast(x, joined({all, matrix})), joined({batch, matrix}));
  };
  const Array left = batched(lhs), right = batched(rhs),
              zeros = b.filled(b.number(lhs.type, 0),
                               joined({batch, dims.slice(all.size(), dims.size())}));
  return merges ? b.reshape(b.named<linalg::BatchMatmulOp>({left, right}, zeros), dims)
                : contract(b, left, right, WeightLayout::InOut, zeros);
}

} // namespace mlir::model::lowering
