// Interpolation and grid sampling.

#include "Formulas.h"
#include "Node.h"

namespace mlir::model::torch {
namespace {

struct Resampling {
  static constexpr double kMostExactScale = 1024;

  Resampling(Node &n, int64_t count) : sizes(n.sizes("output_size")) {
    for (const Argument &item : n.argument("scale_factors").items)
      scales.push_back(item.isValue() ? 0 : item.real);
    for (const char *name : {"scales", "scales_d", "scales_h", "scales_w"})
      if (n.has(name))
        scales.push_back(n.real(name));
    if (rankOf(n.self()) != count + 2 || (sizes.empty() && scales.empty()) ||
        (!sizes.empty() && int64_t(sizes.size()) != count) ||
        (!scales.empty() && int64_t(scales.size()) != count))
      fail("the sizes or the scales must fit ", count, " spatial axes");
    if (sizes.empty() && llvm::is_contained(scales, 0))
      fail("the scales must be static and positive");
    for (int64_t i = int64_t(sizes.size()); i < count; ++i)
      sizes.push_back(scaledSize(n, n.dims(n.self())[i + 2], scales[i]));
    const DimList dims = n.dims(n.self());
    for (auto [scale, from, to] : llvm::zip(scales, llvm::drop_begin(dims, 2), sizes))
      areWhole &=
          scale == std::floor(scale) && scale <= kMostExactScale && to.is(from * int64_t(scale));
  }

  static Dim scaledSize(Node &n, Dim size, double scale) {
    if (const double parts = scale * 64;
        parts == std::floor(parts) && std::abs(scale) <= kMostExactScale)
      return floorDiv(size * int64_t(parts), 64);
    return n.elements(n.mul(n.cast(n.tensorOf(size), DType::F64), scale))[0];
  }

  /// The scales say nothing that the sizes do not.
  bool areWhole = true;

  DimList sizes;
  SmallVector<double> scales;
};

/// ATen has a kernel for small results and for channels-last inputs, which ignores the scale of an
/// axis that keeps its size or doubles it.
Dim takesShortCut(Node &n, const Resampling &to, int64_t i) {
  constexpr int64_t kLeastChannels = 4, kMostSides = 128;
  const DimList from = n.dims(n.self());
  const Dim isWide = n.meta(0).isChannelsLast() ? lessEqual(kLeastChannels, from[1]) : 0,
            isSmall = to.sizes.size() == 2 ? lessEqual(to.sizes[0] + to.sizes[1], kMostSides) : 0;
  return minOf(maxOf(isWide, isSmall),
               maxOf(equal(to.sizes[i], from[i + 2]), equal(to.sizes[i], from[i + 2] * 2)));
}

void nearest(Node &n, int64_t count, bool isExact) {
  const Resampling to(n, count);
  Value x = n.self();
  const DimList from = n.dims(x);
  const bool repeats =
      to.areWhole && llvm::all_of(iota(0, count), [&](int64_t i) {
        return !to.scales.empty() || apply(ExprOp::Mod, to.sizes[i], from[i + 2]).is(0);
      });
  if (repeats && isFloat(dtypeOf(x)))
    return n.output(n.op<ResizeOp>(x, n.shapeOf(to.sizes), /*scales=*/Value(), /*roi=*/Value(),
                                   iota(2, count + 2), Interpolation::Nearest,
                                   Coordinates::Asymmetric, Rounding::Floor));
  // Which neighbour is nearest depends on PyTorch's rounding in f32, so that is spelled out.
  for (int64_t i = 0; i < count; ++i) {
    auto real = [&](Value value) { return n.cast(value, DType::F32); };
    Value size = n.tensorOf(from[i + 2]), places = real(n.indices(to.sizes[i]));
    Value step = to.scales.empty() ? n.div(real(size), real(n.tensorOf(to.sizes[i])))
                                   : n.scalar(DType::F32, 1 / to.scales[i]);
    if (!isExact && !to.scales.empty())
      step = n.where(n.cast(n.tensorOf(takesShortCut(n, to, i)), DType::Bool),
                     n.div(real(size), real(n.tensorOf(to.sizes[i]))), step);
    places = n.cast(n.mul(isExact ? n.add(places, 0.5) : places, step), DType::I64);
    x = n.gather(x, n.op<MinOp>(places, n.add(size, -1)), i + 2);
  }
  n.output(x);
}

/// The scales that ATen places its samples by, or null if they follow from the sizes.
Value samplingScales(Node &n, const Resampling &to, bool isCubic, bool antialias) {
  const bool corners = n.flag("align_corners");
  if (corners ? !antialias : to.areWhole)
    return {};
  const DimList all = n.dims(n.self()), from(all.begin() + 2, all.end());
  Value before = n.cast(n.tensorOf(from), DType::F32),
        after = n.cast(n.tensorOf(to.sizes), DType::F32);
  // Its antialiasing takes the scale from aligned corners, but not the origin.
  Value scales =
      corners ? n.where(n.op<LessEqualOp>(n.op<MinOp>(before, after), n.scalarLike(before, 1)),
                        n.scalarLike(before, INFINITY), n.div(n.add(after, -1), n.add(before, -1)))
              : n.constant(DType::F32, {int64_t(to.scales.size())}, to.scales);
  // All but the plain cubic kernel copy an axis that keeps its size.
  return isCubic && !antialias
             ? scales
             : n.where(n.op<EqualOp>(before, after), n.scalarLike(scales, 1), scales);
}

/// ATen resamples bytes an axis at a time in fixed point, and rounds after each.
class ByteFilter {
public:
  ByteFilter(Node &n, Dim from, Dim to, std::optional<double> given, bool isCubic, bool antialias)
      : n(n), isCubic(isCubic), antialias(antialias), size(number(from)),
        outputs(n.unsqueeze(n.cast(n.indices(to), DType::F64), {1})) {
    const bool corners = n.flag("align_corners");
    Value scale = corners
                      ? n.div(number(select(less(1, to), from - 1, 0)), number(maxOf(to - 1, 1)))
                  : given ? n.scalarLike(size, 1 / *given)
                          : n.div(size, number(to));
    scale = n.where(numberOf(n, equal(from, to), DType::Bool), number(1), scale);
    antialias ? widen(scale) : interpolate(scale, corners);
  }

  Value apply(Value x, int64_t axis) const {
    constexpr int64_t kMostBits = 22;
    // The unit is the largest power of two that keeps every weight within 16 bits.
    Value units = n.op<PowOp>(number(2), n.cast(n.indices(kMostBits + 1), DType::F64));
    Value fits = isBelow(n, n.mul(n.reduce<ReduceMaxOp>(weights, {0, 1}, false), units), 32767.5);
    Value unit = n.reduce<ReduceMaxOp>(n.where(fits, units, number(1)), {0});
    Value whole = n.op<FloorOp>(n.add(n.mul(n.op<AbsOp>(weights), unit), 0.5));
    Value exact = n.cast(n.div(n.mul(whole, n.op<SignOp>(weights)), unit), dtypeOf(x));
    Value inside = n.cast(n.op<MinOp>(places, n.add(size, -1)), DType::I64);
    Value terms = n.mul(n.gather(x, n.permute(inside, {1, 0}), axis),
                        n.unsqueeze(n.permute(exact, {1, 0}), iota(2, rankOf(x) - axis + 1)));
    return n.clamp(n.op<FloorOp>(n.add(n.reduce<ReduceSumOp>(terms, {axis}, false), 0.5)), 0, 255);
  }

private:
  Value number(Dim value) const { return numberOf(n, value, DType::F64); }
  Value taps(Dim count) const { return n.cast(n.indices(count), DType::F64); }

  Value filter(Value distance) const {
    Value x = n.op<AbsOp>(distance);
    if (!isCubic)
      return n.clamp(n.sub(number(1), x), 0, 1);
    const double a = antialias ? -0.5 : -0.75;
    Value near = n.add(n.mul(n.mul(n.add(n.mul(x, a + 2), -(a + 3)), x), x), 1),
          far = n.mul(n.add(n.mul(n.add(n.mul(n.add(x, -5), x), 8), x), -4), a);
    return n.where(isBelow(n, x, 1), near, n.where(isBelow(n, x, 2), far, number(0)));
  }

  /// The filter grows with the scale, and what lies outside the image is left out.
  void widen(Value scale) {
    Value stretch = n.clamp(scale, 1, INFINITY), support = n.mul(stretch, isCubic ? 2 : 1),
          centres = n.mul(n.add(outputs, 0.5), scale);
    Value first = n.clamp(n.op<FloorOp>(n.add(n.sub(centres, support), 0.5)), 0, INFINITY);
    places = n.add(first, taps(n.elements(n.op<CeilOp>(support))[0] * 2 + 1));
    weights = filter(n.mul(n.add(n.sub(places, centres), 0.5), n.div(number(1), stretch)));
    weights = n.where(n.op<LessOp>(places, size), weights, number(0));
    weights = n.div(weights, n.reduce<ReduceSumOp>(weights, {1}));
  }

  /// The weights of what lies outside the image go to its edge.
  void interpolate(Value scale, bool corners) {
    Value source = corners ? n.mul(outputs, scale) : n.add(n.mul(n.add(outputs, 0.5), scale), -0.5);
    source = isCubic ? source : n.clamp(source, 0, INFINITY);
    Value steps = taps(isCubic ? 4 : 2), first = n.add(n.op<FloorOp>(source), isCubic ? -1 : 0),
          reached = n.add(first, steps), last = n.add(size, -1);
    auto inside = [&](Value x) { return n.op<MinOp>(n.clamp(x, 0, INFINITY), last); };
    places = n.add(inside(first), steps);
    Value lands = n.op<EqualOp>(n.unsqueeze(places, {2}), n.unsqueeze(inside(reached), {1}));
    weights = n.reduce<ReduceSumOp>(
        n.where(lands, n.unsqueeze(filter(n.sub(reached, source)), {1}), number(0)), {2}, false);
  }

  Node &n;
  bool isCubic, antialias;
  Value size, outputs;
  /// [outputs, taps]
  Value places, weights;
};

Value interpolateBytes(Node &n, const Resampling &to, bool isCubic, bool antialias) {
  // The small weights of a wide filter have more bits than an f32 can sum.
  Value x = n.operand(0, antialias ? DType::F64 : DType::F32);
  for (int64_t i : {1, 0}) {
    const auto scale = to.scales.empty() ? std::nullopt : std::optional(to.scales[i]);
    x = ByteFilter(n, n.dims(x)[i + 2], to.sizes[i], scale, isCubic, antialias).apply(x, i + 2);
  }
  return x;
}

void interpolate(Node &n, Interpolation mode, int64_t count, bool antialias) {
  const Resampling to(n, count);
  if (count == 2 && dtypeOf(n.self()) == DType::U8)
    return n.output(interpolateBytes(n, to, mode == Interpolation::Cubic, antialias));
  const bool corners = n.flag("align_corners") && !antialias;
  n.output(n.op<ResizeOp>(
      n.self(), n.shapeOf(to.sizes), samplingScales(n, to, mode == Interpolation::Cubic, antialias),
      /*roi=*/Value(), iota(2, count + 2), mode,
      corners ? Coordinates::AlignCorners : Coordinates::HalfPixel, Rounding::RoundPreferFloor,
      Aspect::Stretch, antialias ? -0.5 : -0.75, /*extrapolation=*/0.0f, antialias, antialias));
}

void gridSample(Node &n) {
  // In the order of ATen's enums.
  constexpr Interpolation kModes[] = {Interpolation::Linear, Interpolation::Nearest,
                                      Interpolation::Cubic};
  constexpr Border kBorders[] = {Border::Zeros, Border::Border, Border::Reflection};
  auto place = [&](Key key) { return n.axisIn(n.integer(key), 3); };
  n.output(n.op<GridSampleOp>(n.self(), n.tensor("grid"), kModes[place("interpolation_mode")],
                              kBorders[place("padding_mode")], n.flag("align_corners")));
}

} // namespace

void addResampleOps(Handlers &ops) {
  for (int64_t count = 1; count <= 3; ++count) {
    auto name = [&](Text stem) { return join({stem, count, "d"}); };
    addAten(ops, {name("upsample_nearest")}, [=](Node &n) { nearest(n, count, false); });
    addAten(ops, {name("_upsample_nearest_exact")}, [=](Node &n) { nearest(n, count, true); });
    addAten(
        ops,
        {name(std::array{"upsample_linear", "upsample_bilinear", "upsample_trilinear"}[count - 1])},
        [=](Node &n) { interpolate(n, Interpolation::Linear, count, false); });
  }
  addAten(ops, {"grid_sampler", "grid_sampler_2d", "grid_sampler_3d"}, gridSample);
  addAten(ops, {"upsample_bicubic2d"},
          [](Node &n) { interpolate(n, Interpolation::Cubic, 2, false); });
  addAten(ops, {"_upsample_bicubic2d_aa"},
          [](Node &n) { interpolate(n, Interpolation::Cubic, 2, true); });
  addAten(ops, {"_upsample_bilinear2d_aa"},
          [](Node &n) { interpolate(n, Interpolation::Linear, 2, true); });
}

} // namespace mlir::model::torch
