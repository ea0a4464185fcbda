// Convolutions and pooling.

#include "Lowering.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::model::lowering {
namespace {

using NamedWindow = Array (*)(Lowering &, ArrayRef<Array>, const Array &, const Sliding &);

template <typename Op>
Array build(Lowering &b, ArrayRef<Array> inputs, const Array &init, const Sliding &sliding) {
  return b.named<Op>(inputs, init, Attribute(b.getI64TensorAttr(sliding.strides)),
                     Attribute(b.getI64TensorAttr(sliding.dilations)));
}

/// By layout, and then by the number of spatial axes. Linalg lacks those that are null.
using NamedWindows = std::array<std::array<NamedWindow, 3>, 2>;

constexpr NamedWindows kDense = {{{build<linalg::Conv1DNcwFcwOp>, build<linalg::Conv2DNchwFchwOp>,
                                   build<linalg::Conv3DNcdhwFcdhwOp>},
                                  {build<linalg::Conv1DNwcWcfOp>, build<linalg::Conv2DNhwcFhwcOp>,
                                   build<linalg::Conv3DNdhwcDhwcfOp>}}};
constexpr NamedWindows kDepthwise = {
    {{build<linalg::DepthwiseConv1DNcwCwOp>, build<linalg::DepthwiseConv2DNchwChwOp>,
      build<linalg::DepthwiseConv3DNcdhwCdhwOp>},
     {build<linalg::DepthwiseConv1DNwcWcOp>, build<linalg::DepthwiseConv2DNhwcHwcOp>,
      build<linalg::DepthwiseConv3DNdhwcDhwcOp>}}};
constexpr NamedWindows kGrouped = {{{nullptr, build<linalg::Conv2DNgchwGfchwOp>, nullptr},
                                    {nullptr, build<linalg::Conv2DNhwgcGfhwcOp>, nullptr}}};
constexpr NamedWindows kMax = {
    {{build<linalg::PoolingNcwMaxOp>, build<linalg::PoolingNchwMaxOp>, nullptr},
     {build<linalg::PoolingNwcMaxOp>, build<linalg::PoolingNhwcMaxOp>,
      build<linalg::PoolingNdhwcMaxOp>}}};
constexpr NamedWindows kSum = {
    {{build<linalg::PoolingNcwSumOp>, build<linalg::PoolingNchwSumOp>, nullptr},
     {build<linalg::PoolingNwcSumOp>, build<linalg::PoolingNhwcSumOp>,
      build<linalg::PoolingNdhwcSumOp>}}};

/// The axes with one of them moved to the end.
IntList movedLast(int64_t axis, int64_t rank) {
  IntList perm = iota(0, rank);
  std::rotate(perm.begin() + axis, perm.begin() + axis + 1, perm.end());
  return perm;
}

class Window {
public:
  Window(Lowering &b, WindowOpInterface op, const Dims &dims)
      : b(b), sliding(Sliding::of(op)), dims(dims), input(b.of(op.getInput())),
        count(input.rank() - 2), isLast(sliding.layout == Layout::ChannelsLast),
        first(isLast ? 1 : 2), channel(isLast ? count + 1 : 1) {}

  Array conv(ConvOp op) { return convolve(b.of(op.getWeight()), op.getBias(), op.getGroups()); }

  Array integerConv(IntegerConvOp op) {
    auto centred = [&](const Array &x, Value zero) {
      Dims along = Dims::filled(x.dims.size(), 1);
      along[0] = product(b.of(zero).dims);
      return b.map({x, b.reshape(b.of(zero), along)}, DType::I32, x.dims,
                   [](ArrayRef<Scalar> in) { return in[0].as(DType::I32) - in[1].as(DType::I32); });
    };
    input = centred(input, op.getInputZero());
    return convolve(centred(b.of(op.getWeight()), op.getWeightZero()), {}, op.getGroups());
  }

  /// A convolution by the mirrored weight, of the input with zeros between its elements.
  Array convTranspose(ConvTransposeOp op) {
    const Array stored = b.of(op.getWeight()), dense = input;
    kernel = stored.dims.slice(first, first + count);
    Dims turned = stored.dims, spread = dense.dims;
    turned[0] = dims[channel];
    turned[channel] = floorDiv(stored.dims[0], op.getGroups());
    const Array weight = b.generate(stored.type, turned, [&](Scalars index) {
      const Scalar output = index[0], perGroup = b.size(stored.dims[channel]);
      index[0] = output / perGroup * b.size(turned[channel]) + index[channel];
      index[channel] = output % perGroup;
      for (int64_t i = 0; i < count; ++i)
        index[first + i] = b.size(kernel[i] - 1) - index[first + i];
      return b.at(stored, index);
    });
    for (int64_t i = 0; i < count; ++i)
      spread[first + i] = dims[first + i] + span(i) - 1;
    input = b.generate(dense.type, spread, [&](Scalars index) {
      Scalar isElement = b.number(DType::Bool, 1);
      for (int64_t i = 0; i < count; ++i) {
        const Scalar at = index[first + i] - b.size(span(i) - 1 - sliding.pads[i]);
        index[first + i] = at / sliding.strides[i];
        isElement = isElement & (at >= 0) & (at % sliding.strides[i] == 0) &
                    (index[first + i] < b.size(dense.dims[first + i]));
      }
      return b.when(isElement, [&] { return b.at(dense, index); }, b.number(dense.type, 0));
    });
    sliding.strides.assign(count, 1);
    sliding.pads.assign(2 * count, 0);
    return convolve(weight, op.getBias(), op.getGroups());
  }

  Array pool(PoolOpInterface op) {
    for (int64_t size : op.getKernel())
      kernel.push_back(size);
    if (isa<ArgMaxPoolOp>(op))
      return argMaxPool();
    const bool isMax = isa<MaxPoolOp>(op);
    const Scalar start = b.number(input.type, isMax ? -INFINITY : 0);
    const NamedWindows &named = isMax ? kMax : kSum;
    const bool moves = !named[isLast][count - 1];
    const IntList perm = moves ? movedLast(1, count + 2) : iota(0, count + 2);
    const Array source = b.transpose(padded(start), perm), window = b.empty(input.type, kernel);
    const Array reduced =
        b.transpose(named[isLast || moves][count - 1](b, {source, window},
                                                      b.filled(start, pick(dims, perm)), sliding),
                    invertPermutationVector(perm));
    if (isMax)
      return reduced;
    return b.map(reduced, input.type, dims, [&](ArrayRef<Scalar> in) {
      Scalar divisor = b.size(1);
      for (int64_t i = 0; i < count; ++i)
        divisor = divisor * tapsInside(i, op);
      return in[0] / divisor.as(input.type);
    });
  }

private:
  Dim span(int64_t i) const { return (kernel[i] - 1) * sliding.dilations[i] + 1; }

  std::pair<Dim, Dim> pads(int64_t i) const {
    return resolvePads(sliding.padding, sliding.pads, i, input.dims[first + i], span(i),
                       sliding.strides[i]);
  }

  /// A last window that was rounded up reaches past the stated pads.
  Array padded(Scalar filler, bool mayOverhang = true) {
    Dims before = Dims::filled(count + 2, 0), after = before;
    for (int64_t i = 0; i < count; ++i) {
      const auto [low, high] = pads(i);
      const Dim reach =
          (dims[first + i] - 1) * sliding.strides[i] + span(i) - input.dims[first + i] - low;
      before[first + i] = low;
      after[first + i] = mayOverhang ? maxOf(high, reach) : high;
    }
    return b.pad(input, before, after, filler);
  }

  /// Along an axis, how many of the current window's elements count towards its mean.
  Scalar tapsInside(int64_t i, PoolOpInterface op) {
    const auto [before, after] = pads(i);
    if (!op.getCeilMode() && (op.getCountPads() || (before.is(0) && after.is(0))))
      return b.size(kernel[i]);
    const Scalar start = b.position(first + i) * sliding.strides[i] - b.size(before);
    auto tapsBefore = [&](Dim end) {
      return clamp(ceilDiv(b.size(end) - start, sliding.dilations[i]), 0, b.size(kernel[i]));
    };
    const Dim size = input.dims[first + i];
    return op.getCountPads() ? tapsBefore(size + after) : tapsBefore(size) - tapsBefore(0);
  }

  Array argMaxPool() {
    const Array flat = b.reshape(input, {product(input.dims)});
    auto step = [&](Scalars index, const Scalars &taps, Scalar best) {
      Scalar isInside = b.number(DType::Bool, 1), offset = b.size(0);
      for (int64_t i = 0; i < count; ++i) {
        Scalar &at = index[first + i];
        at = at * sliding.strides[i] + taps[i] * sliding.dilations[i] - b.size(pads(i).first);
        isInside = isInside & (at >= 0) & (at < b.size(input.dims[first + i]));
      }
      for (auto [at, size] : llvm::zip(index, input.dims))
        offset = offset * b.size(size) + at;
      auto choose = [&] {
        const Scalar old = select(best < 0, offset, best.asIndex());
        const Candidate fresh{b.at(flat, offset), offset};
        const Scalar wins = isBetter(fresh, {b.at(flat, old), old},
                                     {.greatest = true, .lastOfEqual = false, .lastNan = true});
        return select(wins, offset, old).as(DType::I64);
      };
      return b.when(isInside, choose, best);
    };
    return b.accumulate(b.filled(b.number(DType::I64, -1), dims), kernel, step);
  }

  Array convolve(const Array &weight, Value bias, int64_t groups) {
    kernel = weight.dims.slice(first, first + count);
    const Array source = padded(b.number(input.type, 0), /*mayOverhang=*/false),
                init = startOfSums(b, bias, input.type, dims, channel);
    // Over one or three axes with the channels last, Linalg has the outputs last in the weight.
    if (groups == 1)
      return kDense[isLast][count - 1](
          b, {source, isLast && count != 2 ? b.transpose(weight, movedLast(0, count + 2)) : weight},
          init, sliding);
    if (weight.dims[0].is(groups) && weight.dims[channel].is(1)) {
      const Array planes = b.reshape(weight, joined({{groups}, kernel}));
      return kDepthwise[isLast][count - 1](
          b, {source, isLast ? b.transpose(planes, movedLast(0, count + 1)) : planes}, init,
          sliding);
    }
    if (const NamedWindow named = kGrouped[isLast][count - 1]) {
      auto split = [&](const Array &x, int64_t axis) {
        return b.reshape(x, joined({x.dims.slice(0, axis),
                                    {groups, floorDiv(x.dims[axis], groups)},
                                    x.dims.slice(axis + 1, x.rank())}));
      };
      const std::array inputs = {split(source, channel), split(weight, 0)};
      return b.reshape(named(b, inputs, split(init, channel), sliding), dims);
    }
    return b.accumulate(
        init, weight.dims.slice(1, count + 2), [&](Scalars index, Scalars tap, Scalar sum) {
          tap.insert(tap.begin(), index[channel]);
          const Scalar group = index[channel] / b.size(floorDiv(dims[channel], groups));
          index[channel] = group * b.size(weight.dims[channel]) + tap[channel];
          for (int64_t i = 0; i < count; ++i)
            index[first + i] =
                index[first + i] * sliding.strides[i] + tap[first + i] * sliding.dilations[i];
          return sum + b.at(source, index) * b.at(weight, tap).as(sum.type);
        });
  }

  Lowering &b;
  Sliding sliding;
  const Dims dims;
  Array input;
  /// Of the spatial axes.
  const int64_t count;
  const bool isLast;
  /// The first spatial axis, and that of the channels. A weight has them at the same places.
  const int64_t first, channel;
  Dims kernel;
};

} // namespace

Array lowerWindow(Lowering &b, Operation *op, const Dims &dims) {
  auto window = [&] { return Window(b, cast<WindowOpInterface>(op), dims); };
  if (auto conv = dyn_cast<ConvOp>(op); conv && hasNoEpilogue(op) && !conv.getResidual())
    return window().conv(conv);
  if (auto conv = dyn_cast<IntegerConvOp>(op))
    return window().integerConv(conv);
  if (auto conv = dyn_cast<ConvTransposeOp>(op))
    return window().convTranspose(conv);
  return isa<ArgMaxPoolOp, AvgPoolOp, MaxPoolOp>(op) ? window().pool(cast<PoolOpInterface>(op))
                                                     : Array();
}

} // namespace mlir::model::lowering
