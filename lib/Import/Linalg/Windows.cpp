// Convolutions and pooling, whose input is indexed by `output * stride + tap * dilation`.

#include "LoopNest.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model::raising {
namespace {

struct Term {
  int64_t loop, factor;
};

std::optional<Term> termOf(AffineExpr index) {
  if (auto loop = dyn_cast<AffineDimExpr>(index))
    return Term{loop.getPosition(), 1};
  auto product = dyn_cast<AffineBinaryOpExpr>(index);
  if (index.getKind() != AffineExprKind::Mul)
    return std::nullopt;
  auto loop = dyn_cast<AffineDimExpr>(product.getLHS());
  auto factor = dyn_cast<AffineConstantExpr>(product.getRHS());
  return loop && factor ? std::optional(Term{loop.getPosition(), factor.getValue()}) : std::nullopt;
}

/// The loops of a window operation, by their roles.
struct Roles {
  bool assign(AffineMap inputMap, const Indexed &filter, const Indexed &result) {
    for (auto [axis, index] : llvm::enumerate(inputMap.getResults())) {
      if (auto loop = dyn_cast<AffineDimExpr>(index)) {
        input.push_back(loop.getPosition());
        (!filter.has(input.back())  ? batch
         : result.has(input.back()) ? groups
                                    : channels)
            .push_back(input.back());
        continue;
      }
      if (index.getKind() != AffineExprKind::Add)
        return false;
      auto place = termOf(cast<AffineBinaryOpExpr>(index).getLHS()),
           tap = termOf(cast<AffineBinaryOpExpr>(index).getRHS());
      if (place && !result.has(place->loop))
        std::swap(place, tap);
      if (!place || !tap || !result.has(place->loop) || filter.has(place->loop) ||
          result.has(tap->loop) || !filter.has(tap->loop))
        return false;
      input.push_back(place->loop);
      spatialAxes.push_back(int64_t(axis));
      places.push_back(place->loop);
      taps.push_back(tap->loop);
      sliding.strides.push_back(place->factor);
      sliding.dilations.push_back(tap->factor);
    }
    for (int64_t loop : filter.loops)
      if (result.has(loop) && !llvm::is_contained(groups, loop))
        features.push_back(loop);
    sliding.pads.assign(2 * places.size(), 0);
    // Each loop must have exactly one role.
    IntList all =
        llvm::to_vector(llvm::concat<int64_t>(batch, groups, channels, features, places, taps));
    llvm::sort(all);
    return all == iota(0, inputMap.getNumDims()) &&
           llvm::all_of(batch, [&](int64_t loop) { return result.has(loop); });
  }

  /// Takes over a tensor.pad of the spatial axes, if `isNeutral` accepts its filler.
  Value withoutPad(Value image, function_ref<bool(double)> isNeutral) {
    auto pad = image.getDefiningOp<tensor::PadOp>();
    const Value filler = pad ? pad.getConstantPaddingValue() : Value();
    const std::optional<double> number = filler ? uniformValue(filler) : std::nullopt;
    const auto low = number ? getConstantIntValues(pad.getMixedLowPad()) : std::nullopt,
               high = number ? getConstantIntValues(pad.getMixedHighPad()) : std::nullopt;
    if (!low || !high || !isNeutral(*number))
      return image;
    for (int64_t axis : iota(0, rankOf(image)))
      if (std::min((*low)[axis], (*high)[axis]) < 0 ||
          (!llvm::is_contained(spatialAxes, axis) && ((*low)[axis] || (*high)[axis])))
        return image;
    for (auto [i, axis] : llvm::enumerate(spatialAxes)) {
      sliding.pads[i] = (*low)[axis];
      sliding.pads[spatialAxes.size() + i] = (*high)[axis];
    }
    return pad.getSource();
  }

  /// Of each axis of the input, with a spatial one under the loop over its places.
  IntList input, spatialAxes;
  IntList batch, groups, channels, features, places, taps;
  Sliding sliding;
};

/// Loops in a row. An empty list among the leading ones stands for an axis of size 1.
IntList order(std::initializer_list<ArrayRef<int64_t>> leading, ArrayRef<int64_t> rest) {
  IntList loops;
  for (ArrayRef<int64_t> role : leading)
    loops.push_back(role.empty() ? Indexed::kNoLoop : role.front());
  llvm::append_range(loops, rest);
  return loops;
}

} // namespace

Value LoopNest::raiseWindow(Operation *combiner, bool isPool) {
  OpOperand *image = source.getDpsInputOperand(0);
  const std::optional<Indexed> filter = indexed(source.getDpsInputOperand(1));
  Roles r;
  if (!filter || !r.assign(source.getMatchingIndexingMap(image), *filter, result) ||
      r.batch.size() > (isPool ? 2 : 1) ||
      std::max({r.groups.size(), r.channels.size(), r.features.size()}) > (isPool ? 0 : 1) ||
      !isa<arith::AddFOp, arith::MaximumFOp>(combiner))
    return {};
  const bool isMax = isa<arith::MaximumFOp>(combiner);
  const double start = uniformValue(result.value).value_or(-INFINITY);
  const Indexed input{
      r.withoutPad(image->get(),
                   [&](double filler) { return isMax ? filler <= start : filler == 0; }),
      r.input};
  Indexed output;
  if (isPool) {
    const ArrayRef<int64_t> planes = r.batch;
    output.loops = order({planes, planes.drop_front(!planes.empty())}, r.places);
    Pooling pooling{r.sliding, {}, /*ceilMode=*/false, /*countPads=*/!isMax};
    for (int64_t tap : r.taps)
      pooling.kernel.push_back(
          sizesOf(filter->value)[llvm::find(filter->loops, tap) - filter->loops.begin()]);
    Value x = align(input, output.loops, /*isWhole=*/true);
    output.value =
        isMax ? pool<MaxPoolOp>(x, pooling)
              : mul(pool<AvgPoolOp>(x, pooling), double(product(Shape(Ints(pooling.kernel)))));
  } else {
    // An axis of groups joins the one after it, or stands in for it.
    auto merged = [&](const Indexed &x, ArrayRef<int64_t> before, ArrayRef<int64_t> within,
                      ArrayRef<int64_t> after, size_t axis) {
      const IntList lone(r.groups.empty() ? within : r.groups);
      if (r.groups.empty() || within.empty())
        return align(x, axis ? order({before, lone}, after) : order({lone, before}, after), true);
      Value split = align(x,
                          axis ? order({before, r.groups, within}, after)
                               : order({r.groups, within, before}, after),
                          true);
      const Dims all = dims(split);
      SmallVector<Dim> list(all.begin(), all.end());
      list[axis] = list[axis] * list[axis + 1];
      list.erase(list.begin() + axis + 1);
      return op<ReshapeOp>(split, sizes(list));
    };
    const int64_t groups =
        r.groups.empty()
            ? 1
            : sizesOf(
                  filter->value)[llvm::find(filter->loops, r.groups[0]) - filter->loops.begin()];
    Value x = merged(input, r.batch, r.channels, r.places, 1);
    output = {conv(x, merged(*filter, r.channels, r.features, r.taps, 0), {}, r.sliding, groups),
              order({r.batch, r.groups.empty() ? r.features : r.groups}, r.places)};
    if (!hasFailed && !r.groups.empty() && !r.features.empty()) {
      const Dims all = dims(output.value);
      SmallVector<Dim> list = {all[0], groups, floorDiv(all[1], groups)};
      list.append(all.begin() + 2, all.end());
      output = {op<ReshapeOp>(output.value, sizes(list)),
                order({r.batch, r.groups, r.features}, r.places)};
    }
  }
  if (hasFailed)
    return {};
  // The result's sizes bound the loops, so it may have fewer windows than the input has room for.
  Value value = align(output, result.loops, /*isWhole=*/true);
  const Dims wanted = dims(result.value);
  for (auto [axis, loop] : llvm::enumerate(result.loops))
    if (llvm::is_contained(r.places, loop) && !wanted[axis].is(sizesOf(value)[axis]))
      value = op<SliceOp>(value, shape(0), sizes(ArrayRef(wanted[axis])), shape(1),
                          IntList{int64_t(axis)});
  return finish(value, combiner);
}

} // namespace mlir::model::raising
