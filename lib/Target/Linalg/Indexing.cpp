// The gathers and scatters.

#include "Lowering.h"

namespace mlir::model::lowering {
namespace {

Scalars chain(std::initializer_list<ArrayRef<Scalar>> parts) {
  Scalars all;
  for (ArrayRef<Scalar> part : parts)
    llvm::append_range(all, part);
  return all;
}

/// Indices that have been checked. With several `sizes`, the last axis has one index for each.
class Indices {
public:
  Indices(Lowering &b, Value source, const Dims &sizes) : b(b), all(b.of(source)), sizes(sizes) {
    const std::optional<IntList> known = constantInts(source);
    auto isInside = [&](auto entry) {
      const int64_t size = b.bounds(sizes[entry.index() % sizes.size()]).min;
      return entry.value() >= -size && entry.value() < size;
    };
    if (sizes.empty() || (known && llvm::all_of(llvm::enumerate(*known), isInside)))
      return;
    auto test = [&](const Scalars &place) {
      Scalar size = b.size(sizes[0]);
      for (size_t i = 1; i < sizes.size(); ++i)
        size = select(place.back() == i, b.size(sizes[i]), size);
      const Scalar index = b.at(all, place).as(DType::I64), limit = size.as(DType::I64);
      return (index >= -limit) & (index < limit);
    };
    b.requireAll(all.dims, test, "an index is out of range");
  }

  int64_t rank() const { return all.rank(); }

  /// A negative one counts from the end.
  Scalar at(ArrayRef<Scalar> place, size_t which = 0) const {
    const Scalar index = b.at(all, place).asIndex();
    return select(index < 0, index + b.size(sizes[which]), index);
  }

  Scalars tupleAt(ArrayRef<Scalar> place) const {
    Scalars tuple;
    for (size_t i = 0; i < sizes.size(); ++i)
      tuple.push_back(at(chain({place, b.size(int64_t(i))}), i));
    return tuple;
  }

private:
  Lowering &b;
  const Array all;
  const Dims sizes;
};

/// Gives the element of the input that an index of the result, or of the updates, stands for.
using Selector = std::function<Scalars(ArrayRef<Scalar>)>;

Selector slices(Lowering &b, Operation *op, int64_t axis) {
  const Indices indices(b, op->getOperand(1), {b.of(op->getOperand(0)).dims[axis]});
  return [=](ArrayRef<Scalar> index) {
    return chain({index.take_front(axis), indices.at(index.slice(axis, indices.rank())),
                  index.drop_front(axis + indices.rank())});
  };
}

Selector elements(Lowering &b, Operation *op, int64_t axis) {
  const Indices indices(b, op->getOperand(1), {b.of(op->getOperand(0)).dims[axis]});
  return [=](ArrayRef<Scalar> index) {
    return chain({index.take_front(axis), indices.at(index), index.drop_front(axis + 1)});
  };
}

Selector tuples(Lowering &b, Operation *op, int64_t batchDims) {
  const int64_t length = b.of(op->getOperand(1)).dims.back().value();
  const Indices indices(b, op->getOperand(1),
                        b.of(op->getOperand(0)).dims.slice(batchDims, batchDims + length));
  return [=](ArrayRef<Scalar> index) {
    return chain({index.take_front(batchDims),
                  indices.tupleAt(index.take_front(indices.rank() - 1)),
                  index.drop_front(indices.rank() - 1)});
  };
}

Array gather(Lowering &b, Operation *op, const Dims &dims, const Selector &source) {
  const Array x = b.of(op->getOperand(0));
  return b.generate(x.type, dims, [&](const Scalars &index) { return b.at(x, source(index)); });
}

/// Equal indices make the order matter, so a scatter is loops and no Linalg operation.
Array scatter(Lowering &b, Operation *op, const Selector &target, Reduction reduction) {
  const Array x = b.of(op->getOperand(0)), updates = b.of(op->getOperand(2));
  return b.sweep(x, updates.dims, [&](const Scalars &index, const Array &current) {
    const Scalars place = target(index);
    const Scalar fresh = b.at(updates, index), old = b.at(current, place);
    const bool isBool = x.type == DType::Bool;
    switch (reduction) {
    case Reduction::None: return std::pair(place, fresh);
    case Reduction::Add: return std::pair(place, isBool ? old | fresh : old + fresh);
    case Reduction::Mul: return std::pair(place, old * fresh);
    case Reduction::Min: return std::pair(place, min(old, fresh));
    default: return std::pair(place, max(old, fresh));
    }
  });
}

/// A running count gives each element its column. Those that are zero go to a spare one at the end.
Array nonZero(Lowering &b, NonZeroOp op) {
  const Array x = b.of(op.getInput()), flat = b.reshape(x, {product(x.dims)});
  const Scalar zero = b.number(DType::I64, 0);
  auto isSet = [&](Scalar index) { return b.at(flat, index) != 0; };
  const Array before = b.sweep(
      b.filled(zero, {flat.dims[0] + 1}), flat.dims, [&](const Scalars &i, const Array &counts) {
        return std::pair(Scalars{i[0] + 1}, b.at(counts, i) + isSet(i[0]).as(DType::I64));
      });
  const Dim count = b.symbolFor(b.at(before, b.size(flat.dims[0])));
  const Array offsets =
      b.sweep(b.filled(zero, {count + 1}), flat.dims, [&](const Scalars &i, const Array &) {
        return std::pair(Scalars{select(isSet(i[0]), b.at(before, i).asIndex(), b.size(count))},
                         i[0].as(DType::I64));
      });
  return b.generate(DType::I64, {x.rank(), count}, [&](const Scalars &index) {
    Scalar rest = b.at(offsets, index[1]).asIndex(), coordinate = b.size(0);
    for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
      coordinate = select(index[0] == axis, rest % b.size(x.dims[axis]), coordinate);
      rest = rest / b.size(x.dims[axis]);
    }
    return coordinate.as(DType::I64);
  });
}

} // namespace

Array lowerIndexing(Lowering &b, Operation *op, const Dims &dims) {
  if (auto own = dyn_cast<GatherOp>(op))
    return gather(b, op, dims, slices(b, op, own.getAxis()));
  if (auto own = dyn_cast<GatherElementsOp>(op))
    return gather(b, op, dims, elements(b, op, own.getAxis()));
  if (auto own = dyn_cast<GatherNdOp>(op))
    return gather(b, op, dims, tuples(b, op, own.getBatchDims()));
  if (auto own = dyn_cast<PutOp>(op))
    return scatter(b, op, slices(b, op, own.getAxis()), Reduction::None);
  if (auto own = dyn_cast<ScatterElementsOp>(op))
    return scatter(b, op, elements(b, op, own.getAxis()), own.getReduction());
  if (auto own = dyn_cast<ScatterNdOp>(op))
    return scatter(b, op, tuples(b, op, 0), own.getReduction());
  return isa<NonZeroOp>(op) ? nonZero(b, cast<NonZeroOp>(op)) : Array();
}

} // namespace mlir::model::lowering
