// Gathers, scatters, pads and resizes, which all come down to selecting by a list of indices. Where
// the sizes are static the indices fold into constants.

#include "Expand/Rules.h"

namespace mlir::model::pte {
namespace {

Values gather(Expander &b, GatherOp op) {
  Value indices = op.getIndices();
  if (rankOf(indices) == 1)
    return {};
  Value list = b.view(indices, {product(b.dims(indices))});
  return {b.view(b.gather(op.getInput(), list, op.getAxis()), b.dims(op))};
}

/// Tuples of indices as one list, which selects from the input's leading axes merged into one.
std::pair<Value, Value> flatten(Expander &b, Value input, Value tuples, int64_t batchRank) {
  const Dims from = b.dims(input), all = b.dims(tuples);
  const int64_t length = all.back().value(), merged = batchRank + length;
  const Dim batch = product(all.slice(0, batchRank)),
            each = product(all.slice(batchRank, all.size() - 1));
  tuples = b.view(b.cast(tuples, DType::I64), {batch, each, length});
  Value flat = b.view(b.count(0, batch), {batch, 1, 1});
  for (int64_t i = 0; i < length; ++i) {
    Value index = b.cut(tuples, 2, i, i + 1), size = b.number(from[batchRank + i]);
    Value isNegative = b.op<LessOp>(index, b.number(0));
    index = b.where(isNegative, b.add(index, size), index);
    flat = b.add(b.mul(flat, size), index);
  }
  Value rows =
      b.view(input, {product(from.slice(0, merged)), product(from.slice(merged, from.size()))});
  return {rows, b.view(b.broadcast(flat, {batch, each, 1}), {batch * each})};
}

Values scatterNd(Expander &b, ScatterNdOp op) {
  if (op.getReduction() != Reduction::None && op.getReduction() != Reduction::Add)
    return b.refuse(op, Twine("it reduces by ") + spell(op.getReduction()));
  auto [rows, list] = flatten(b, op.getInput(), op.getIndices(), 0);
  const Dims written = {b.dims(list)[0], b.dims(rows)[1]};
  Value updates = b.view(op.getUpdates(), written);
  Value result = op.getReduction() == Reduction::None
                     ? b.op<PutOp>(rows, list, updates, /*axis=*/0)
                     : b.op<ScatterElementsOp>(rows, b.broadcast(b.unsqueeze(list, {1}), written),
                                               updates, /*axis=*/0, Reduction::Add);
  return {b.view(result, b.dims(op.getInput()))};
}

Value padByIndex(Expander &b, Value x, PadMode mode, int64_t axis, Dim before, Dim after) {
  const Dim size = b.dims(x)[axis];
  if (mode == PadMode::Edge) {
    Value index = b.op<MaxOp>(b.count(0 - before, size + after), b.number(0));
    return b.gather(x, b.op<MinOp>(index, b.number(size - 1)), axis);
  }
  const Dim period = maxOf(mode == PadMode::Wrap ? size : size * 2 - 2, 1);
  // Whole periods make the dividend positive.
  const Dim start = before * (period - 1);
  Value index = b.op<RemOp>(b.count(start, start + before + size + after), b.number(period));
  if (mode == PadMode::Reflect)
    index = b.op<MinOp>(index, b.sub(b.number(period), index));
  return b.gather(x, index, axis);
}

/// A constant pad may itself be cropped. The other modes repeat only what the crop leaves.
Value padAndCrop(Expander &b, PadOp op, ArrayRef<Dim> amounts) {
  auto crop = [&](Value x) {
    for (auto [i, axis] : llvm::enumerate(op.getAxes()))
      x = b.cut(x, axis, maxOf(0 - amounts[i], 0),
                b.dims(x)[axis] + minOf(amounts[op.getAxes().size() + i], 0));
    return x;
  };
  auto grow = [&](Value x) {
    Value added =
        b.sizes(llvm::map_to_vector(amounts, [](Dim amount) { return maxOf(amount, 0); }));
    return b.rebuild(op, [&](PadOp copy) {
      copy.getInputMutable().assign(x);
      copy.getPadsMutable().assign(added);
    });
  };
  return op.getMode() == PadMode::Constant ? crop(grow(op.getInput())) : grow(crop(op.getInput()));
}

/// ATen's kernel fails if an axis after a padded one is empty. Where that may be, this
/// concatenates.
Values padByConcat(Expander &b, PadOp op, ArrayRef<Dim> amounts) {
  const Dims result = b.dims(op);
  if (llvm::none_of(llvm::drop_begin(result, *llvm::min_element(op.getAxes()) + 1),
                    [&](Dim size) { return b.analysis.bounds(size).min == 0; }))
    return {};
  Value x = op.getInput(), fill = op.getValue() ? b.view(op.getValue(), {}) : b.scalarLike(x, 0);
  for (auto [i, axis] : llvm::enumerate(op.getAxes())) {
    SmallVector<Value> parts = {x};
    for (size_t side = 0; side < 2; ++side) {
      Dims sizes = b.dims(x);
      sizes[axis] = amounts[side * op.getAxes().size() + i];
      if (!sizes[axis].is(0))
        parts.insert(side ? parts.end() : parts.begin(), b.broadcast(fill, sizes));
    }
    x = parts.size() > 1 ? b.concat(parts, axis) : x;
  }
  return {x};
}

Values pad(Expander &b, PadOp op) {
  const SmallVector<Dim> amounts = b.entries(op.getPads());
  const size_t count = op.getAxes().size();
  Value x = op.getInput();
  if (!llvm::all_of(amounts, [&](Dim amount) { return b.isNatural(amount); }))
    return {padAndCrop(b, op, amounts)};
  if (llvm::all_of(amounts, [](Dim amount) { return amount.is(0); }))
    return {x};
  if (op.getMode() == PadMode::Constant)
    return padByConcat(b, op, amounts);
  for (auto [i, axis] : llvm::enumerate(op.getAxes()))
    if (!amounts[i].is(0) || !amounts[count + i].is(0))
      x = padByIndex(b, x, op.getMode(), axis, amounts[i], amounts[count + i]);
  return {x};
}

/// Resamples one axis.
class Resampler {
public:
  Resampler(Expander &b, const ResizeAttrs &attrs, Dim from, Dim to, Value given)
      : b(b), attrs(attrs), from(from), to(to) {
    Value length = real(to);
    scale = given ? given : b.div(length, real(from));
  }

  Value apply(Value x, int64_t axis) {
    Value source = positions();
    if (attrs.mode == Interpolation::Nearest)
      return take(x, axis, nearest(source));
    Value below = b.op<FloorOp>(source), fraction = b.sub(source, below), sum;
    const int64_t reach = attrs.mode == Interpolation::Linear ? 1 : 2;
    for (int64_t tap = 1 - reach; tap <= reach; ++tap) {
      Value distance = b.op<AbsOp>(b.add(fraction, double(-tap)));
      Value weights = b.unsqueeze(weigh(distance, tap == 0 || tap == 1), iota(1, rankOf(x) - axis));
      Value term = b.mul(take(x, axis, b.add(below, double(tap))), weights);
      sum = sum ? b.add(sum, term) : term;
    }
    return sum;
  }

private:
  Value real(Dim dim) { return b.number(dim, DType::F32); }

  /// Where each element of the result lies in the input.
  Value positions() {
    Value index = b.cast(b.count(0, to), DType::F32);
    if (attrs.coordinates == Coordinates::Asymmetric)
      return b.div(index, scale);
    if (attrs.coordinates == Coordinates::AlignCorners) {
      Value stretched = b.mul(index, real(from - 1));
      return b.div(stretched, real(maxOf(to - 1, 1)));
    }
    Value centre = b.div(b.add(index, 0.5), scale);
    if (attrs.coordinates == Coordinates::TfHalfPixelForNn)
      return centre;
    Value position = b.add(centre, -0.5);
    if (attrs.coordinates == Coordinates::PytorchHalfPixel)
      return b.mul(position, real(minOf(to - 1, 1)));
    if (attrs.coordinates == Coordinates::HalfPixel)
      return position;
    Value covered = b.div(real(to), scale);
    return b.add(position, b.mul(b.sub(real(from), covered), 0.5));
  }

  Value nearest(Value position) {
    switch (attrs.rounding) {
    case Rounding::Floor: return b.op<FloorOp>(position);
    case Rounding::Ceil: return b.op<CeilOp>(position);
    case Rounding::RoundPreferCeil: return b.op<FloorOp>(b.add(position, 0.5));
    default: return b.op<CeilOp>(b.add(position, -0.5));
    }
  }

  Value weigh(Value x, bool isNear) {
    const double a = attrs.cubicA;
    if (attrs.mode == Interpolation::Linear)
      return b.add(b.op<NegOp>(x), 1.0);
    return isNear ? b.add(b.mul(b.mul(b.add(b.mul(x, a + 2), -a - 3), x), x), 1.0)
                  : b.mul(b.add(b.mul(b.add(b.mul(b.add(x, -5.0), x), 8.0), x), -4.0), a);
  }

  Value take(Value x, int64_t axis, Value position) {
    Value index = b.cast(b.clamped(position, 0, INFINITY), DType::I64);
    return b.gather(x, b.op<MinOp>(index, b.number(from - 1)), axis);
  }

  Expander &b;
  const ResizeAttrs &attrs;
  const Dim from, to;
  Value scale;
};

Values resize(Expander &b, ResizeOp op) {
  const OpInfo info(op);
  const auto &attrs = info.as<ResizeAttrs>();
  const Dims from = b.dims(op.getInput()), to = b.dims(op);
  if (attrs.antialias || attrs.excludeOutside || op.getRoi() || attrs.aspect != Aspect::Stretch)
    return b.refuse(op, "it antialiases, crops, excludes the outside or keeps the aspect");
  if (b.analysis.dependsOn({to.begin(), to.end()}, op))
    return b.refuse(op, "its sizes do not follow from the input's");
  Value x = op.getInput();
  // The inner axes go first, since selecting along an outer one copies longer rows.
  for (size_t i = attrs.axes.size(); i-- > 0;) {
    const int64_t axis = attrs.axes[i];
    Value scales = op.getScales();
    if (!b.analysis.areEqual(from[axis], to[axis]) || (scales && constantReal(scales, i) != 1.0))
      x = Resampler(b, attrs, from[axis], to[axis],
                    scales ? b.slice(scales, 0, int64_t(i), int64_t(i) + 1) : scales)
              .apply(x, axis);
  }
  return {x};
}

} // namespace

Values legalizeIndexing(Expander &b, Operation *op) {
  if (auto select = dyn_cast<GatherOp>(op))
    return gather(b, select);
  if (auto select = dyn_cast<GatherNdOp>(op)) {
    auto [rows, list] = flatten(b, select.getInput(), select.getIndices(), select.getBatchDims());
    return {b.view(b.gather(rows, list, 0), b.dims(select))};
  }
  if (auto scatter = dyn_cast<ScatterNdOp>(op))
    return scatterNd(b, scatter);
  if (auto padding = dyn_cast<PadOp>(op))
    return pad(b, padding);
  if (auto resampling = dyn_cast<ResizeOp>(op))
    return resize(b, resampling);
  return {};
}

} // namespace mlir::model::pte
