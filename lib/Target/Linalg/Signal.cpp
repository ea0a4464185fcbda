// Resampling and Fourier transforms. The formulas are those of the runtime's kernels.

#include "Lowering.h"

#include <numbers>

namespace mlir::model::lowering {
namespace {

Scalar real(Scalar index) { return index.as(DType::F32); }

/// Wild coordinates stay small enough to compute with.
Scalar indexBelow(Scalar position) { return floor(position).as(DType::I32).asIndex(); }

/// The weight of a sample at this distance.
Scalar filter(Interpolation mode, Scalar distance, double a) {
  const Scalar x = abs(distance);
  if (mode == Interpolation::Linear)
    return max(1 - x, 0);
  const Scalar near = (x * (a + 2) - (a + 3)) * x * x + 1, far = ((x - 5) * x + 8) * x * a - 4 * a;
  return select(x <= 1, near, select(x < 2, far, 0));
}

/// How one axis is resampled.
struct AxisResize {
  /// Where an element of the result lies in the input.
  Scalar source(Scalar index) {
    const Scalar x = real(index), length = real(b.size(from)), last = length - 1,
                 isAlone = b.size(to) == 1, steps = real(b.size(to - 1)),
                 centred = (x + 0.5) / scale - 0.5;
    switch (op.getCoordinates()) {
    case Coordinates::Asymmetric: return x / scale;
    case Coordinates::TfHalfPixelForNn: return (x + 0.5) / scale;
    case Coordinates::AlignCorners: return select(isAlone, 0, x * last / steps);
    case Coordinates::TfCropAndResize:
      return select(isAlone, (roiStart + roiEnd) / 2 * last,
                    roiStart * last + x * (roiEnd - roiStart) * last / steps);
    case Coordinates::HalfPixelSymmetric:
      return length / 2 * (1 - real(b.size(to)) / (scale * length)) + (x + 0.5) / scale - 0.5;
    case Coordinates::PytorchHalfPixel: return select(isAlone, 0, centred);
    default: return centred;
    }
  }

  Scalar nearest(Scalar x) {
    const Rounding rounding = op.getRounding();
    return indexBelow(rounding == Rounding::Floor             ? x
                      : rounding == Rounding::Ceil            ? ceil(x)
                      : rounding == Rounding::RoundPreferCeil ? x + 0.5
                                                              : ceil(x - 0.5));
  }

  Array run(const Array &input) {
    Dims dims = input.dims;
    dims[axis] = to;
    const Scalar isSame =
        (b.size(from) == b.size(to)) & (scale == 1) & (roiStart == 0) & (roiEnd == 1);
    auto read = [&](Scalars index, Scalar at) {
      index[axis] = clamp(at, 0, b.size(from - 1));
      return b.at(input, index);
    };
    const Array sampled =
        op.getMode() == Interpolation::Nearest
            ? b.generate(input.type, dims,
                         [&](const Scalars &index) {
                           return read(index,
                                       select(isSame, index[axis], nearest(source(index[axis]))));
                         })
            : interpolate(dims, isSame, read);
    if (!op.getRoi())
      return sampled;
    return b.map(sampled, input.type, dims, [&](ArrayRef<Scalar> in) {
      const Scalar x = source(b.position(axis));
      return select((x < 0) | (x > real(b.size(from - 1))), op.getExtrapolation(), in[0]);
    });
  }

  Array interpolate(const Dims &dims, Scalar isSame, function_ref<Scalar(Scalars, Scalar)> read) {
    const bool isLinear = op.getMode() == Interpolation::Linear;
    const Scalar stretch = op.getAntialias() ? min(scale, 1) : scale.like(1);
    const Dim reach = !op.getAntialias() ? Dim(isLinear ? 1 : 2)
                                         : b.symbolFor(ceil((isLinear ? 1 : 2) / stretch));
    auto centre = [&](Scalar index) {
      const Scalar x = select(isSame, real(index), source(index));
      return isLinear && !op.getAntialias() ? max(x, 0) : x;
    };
    auto place = [&](Scalar index, Scalar tap) {
      return indexBelow(centre(index)) - b.size(reach - 1) + tap;
    };
    Array weights = b.generate(DType::F32, {to, reach * 2}, [&](const Scalars &index) {
      const Scalar at = place(index[0], index[1]),
                   weight = filter(op.getMode(), (real(at) - centre(index[0])) * stretch,
                                   op.getCubicA());
      return op.getExcludeOutside() ? select((at < 0) | (at >= b.size(from)), 0, weight) : weight;
    });
    if (op.getAntialias() || op.getExcludeOutside()) {
      const Array totals = b.reduce(weights, {1}, scale.like(0), std::plus<>());
      weights = b.map({weights, b.reshape(totals, {to, 1})}, DType::F32, weights.dims,
                      [](ArrayRef<Scalar> in) { return in[0] / in[1]; });
    }
    auto step = [&](const Scalars &index, const Scalars &tap, Scalar sum) {
      const Scalar weight = b.at(weights, {index[axis], tap[0]}),
                   term = weight * read(index, place(index[axis], tap[0]));
      // The kernel skips these, so a NaN among them does not spread.
      return sum + select((weight == 0) & (isSame | op.getAntialias()), 0, term);
    };
    return b.accumulate(b.filled(scale.like(0), dims), {reach * 2}, step);
  }

  Lowering &b;
  ResizeOp op;
  int64_t axis;
  Dim from, to;
  Scalar scale, roiStart, roiEnd;
};

/// The one scale that keeps the aspect ratio.
Scalar aspectScale(Lowering &b, ResizeOp op, const Dims &from) {
  const bool isLeast = op.getAspect() == Aspect::NotLarger;
  Scalar scale = b.number(DType::F32, isLeast ? INFINITY : 0);
  for (auto [axis, wanted] : llvm::zip(op.getAxes(), b.entries(op.getSizes()))) {
    const Scalar ratio = real(b.size(wanted)) / real(b.size(maxOf(from[axis], 1)));
    scale = isLeast ? min(scale, ratio) : max(scale, ratio);
  }
  return scale;
}

/// Interpolation is separable, so the axes are resampled one after another.
Array resize(Lowering &b, ResizeOp op, const Dims &dims) {
  Array x = b.of(op.getInput());
  const Array scales = b.of(op.getScales()), roi = b.of(op.getRoi());
  const bool keepsAspect = op.getSizes() && op.getAspect() != Aspect::Stretch;
  const Scalar common = keepsAspect ? aspectScale(b, op, x.dims) : Scalar();
  const auto count = int64_t(op.getAxes().size());
  b.require(less(0, product(x.dims)) + equal(x.dims[0], 0), "an empty tensor cannot be resized");
  for (int64_t i = count - 1; i >= 0; --i) {
    const int64_t axis = op.getAxes()[i];
    const Dim from = x.dims[axis];
    Dim to = dims[axis];
    if (b.areEqual(from, to) && !roi && !keepsAspect &&
        (!scales || constantReal(op.getScales(), i) == 1.0))
      continue;
    const Scalar length = real(b.size(from)), scale = scales        ? b.at(scales, b.size(i))
                                                      : keepsAspect ? common
                                                                    : real(b.size(to)) / length;
    if (scales && constantReal(op.getScales(), i).value_or(0) <= 0)
      b.require(scale > 0, "a scale must be positive");
    if (!b.hasValue(to))
      to = b.symbolFor(keepsAspect ? floor(common * length + 0.5) : length * scale);
    x = AxisResize{b,
                   op,
                   axis,
                   from,
                   to,
                   scale,
                   roi ? b.at(roi, b.size(i)) : scale.like(0),
                   roi ? b.at(roi, b.size(count + i)) : scale.like(1)}
            .run(x);
  }
  return x;
}

Scalar reflect(Scalar x, Scalar low, Scalar high) {
  const Scalar range = high - low, folded = abs(x - low) % (range * 2);
  return select(range <= 0, low, low + select(folded > range, range * 2 - folded, folded));
}

Array gridSample(Lowering &b, GridSampleOp op, const Dims &dims) {
  const Array input = b.of(op.getInput()), grid = b.of(op.getGrid());
  const int64_t axes = input.rank() - 2;
  const Interpolation mode = op.getMode();
  const int64_t taps = mode == Interpolation::Nearest ? 1 : mode == Interpolation::Linear ? 2 : 4;
  const bool movesPoint = taps == 2 && op.getBorder() != Border::Zeros;
  const Border border = movesPoint ? Border::Zeros : op.getBorder();
  auto step = [&](Scalars index, const Scalars &tap, Scalar sum) {
    Scalars point = index;
    point.erase(point.begin() + 1);
    point.emplace_back();
    Scalar weight = sum.like(1), isInside = b.number(DType::Bool, 1);
    for (int64_t i = 0; i < axes; ++i) {
      // The grid lists the last axis first.
      point.back() = b.size(axes - 1 - i);
      const Scalar last = b.size(input.dims[2 + i] - 1),
                   low = sum.like(op.getAlignCorners() ? 0 : -0.5), high = real(last) - low;
      Scalar x = low + (b.at(grid, point) + 1) / 2 * (high - low);
      x = taps == 1 ? x.apply<math::RoundEvenOp>() : x;
      if (movesPoint)
        x = clamp(op.getBorder() == Border::Reflection ? reflect(x, low, high) : x, 0, real(last));
      Scalar at = indexBelow(x) - (taps == 4) + tap[i];
      weight = taps == 1 ? weight : weight * filter(mode, real(at) - x, -0.75);
      if (border == Border::Reflection)
        at = indexBelow(reflect(real(at), low, high) + 0.5);
      if (border == Border::Zeros)
        isInside = isInside & (at >= 0) & (at <= last);
      index[2 + i] = clamp(at, 0, last);
    }
    return sum + select(isInside, weight * b.at(input, index), 0);
  };
  return b.accumulate(b.filled(b.number(input.type, 0), dims), Dims::filled(axes, taps), step);
}

/// By its definition, which takes quadratic time.
Array dft(Lowering &b, DftOp op, const Dims &dims) {
  const Array input = b.of(op.getInput());
  const int64_t axis = op.getAxis();
  const Dim length = b.entries(op.getLength())[0];
  const bool isMirrored = op.getOnesided() && op.getInverse();
  const Dim terms = minOf(input.dims[axis], isMirrored ? floorDiv(length, 2) + 1 : length);
  auto step = [&](Scalars index, const Scalars &term, Scalar sum) {
    const Scalar count = b.size(length), turn = index[axis] * term[0] % count,
                 isImaginary = index.back() == 1;
    const Scalar angle = turn.as(DType::F64) / count.as(DType::F64) *
                         ((op.getInverse() ? 2 : -2) * std::numbers::pi),
                 cos = angle.apply<math::CosOp>(),
                 // A phase must not take its sign from the rounding of a half turn.
        sin = select(turn * 2 == count, 0, angle.apply<math::SinOp>());
    auto part = [&](Dim which) {
      index[axis] = term[0];
      index.back() = b.size(which);
      return b.at(input, index).as(DType::F64);
    };
    const Dim parts = input.dims.back();
    const Scalar re = part(0), im = select(b.size(parts) == 2, part(parts - 1), 0),
                 product = select(isImaginary, re * sin + im * cos, re * cos - im * sin);
    // A bin of half a spectrum stands for its mirror image too.
    return sum + (isMirrored ? select(term[0] * 2 % count == 0, product, product * 2) : product);
  };
  const Array sums = b.accumulate(b.filled(b.number(DType::F64, 0), dims), {terms}, step);
  const Scalar divisor = b.size(op.getInverse() ? length : 1).as(DType::F64);
  return b.map(sums, input.type, dims,
               [&](ArrayRef<Scalar> in) { return (in[0] / divisor).as(input.type); });
}

} // namespace

Array lowerSignal(Lowering &b, Operation *op, const Dims &dims) {
  // The kernels take f32 alone, and --legalize-types has widened what is narrower.
  if (dtypeOf(op->getResult(0)) != DType::F32)
    return {};
  if (auto own = dyn_cast<ResizeOp>(op))
    return resize(b, own, dims);
  if (auto own = dyn_cast<GridSampleOp>(op))
    return gridSample(b, own, dims);
  return isa<DftOp>(op) ? dft(b, cast<DftOp>(op), dims) : Array();
}

} // namespace mlir::model::lowering
