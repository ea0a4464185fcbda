// Convolutions, pooling and resampling.

#include "Node.h"

namespace mlir::model::torch {
namespace {

/// One number stands for every spatial axis.
IntList perAxis(Node &n, Key key, int64_t count, const IntList &otherwise) {
  IntList values = n.integers(key);
  values = values.empty() ? otherwise : values;
  if (values.size() != 1 && int64_t(values.size()) != count)
    fail("argument '", key.name, "' must fit ", count, " spatial axes");
  return values.size() == 1 ? IntList(count, values[0]) : values;
}

Sliding slidingOf(Node &n, int64_t count, const IntList &strides) {
  const Text mode = n.text("padding", "");
  IntList pads = mode.empty() ? perAxis(n, "padding", count, {0}) : IntList(count, 0);
  pads.append(IntList(pads));
  return {perAxis(n, "stride", count, strides), perAxis(n, "dilation", count, {1}), pads,
          mode == "same" ? Padding::SameUpper : Padding::Explicit};
}

/// Builds on an input that may lack its batch axis.
Value batched(Node &n, int64_t count, function_ref<Value(Value)> build) {
  Value x = n.self();
  return n.squeeze(build(n.toRank(x, count + 2)), iota(0, count + 2 - rankOf(x)));
}

void convolution(Node &n, bool isTransposed) {
  n.ignore({"output_padding"});
  n.self();
  Value weight = n.tensor("weight"), bias = n.optional("bias");
  const int64_t count = std::max<int64_t>(rankOf(weight) - 2, 1);
  const Sliding sliding = slidingOf(n, count, {1});
  const int64_t groups = n.integer("groups", 1);
  n.output(batched(n, count, [&](Value x) {
    return isTransposed ? n.convTranspose(x, weight, bias, sliding,
                                          perAxis(n, "output_padding", count, {0}), groups)
                        : n.conv(x, weight, bias, sliding, groups);
  }));
}

template <typename Op> void pool(Node &n, int64_t count) {
  const IntList kernel = perAxis(n, "kernel_size", count, {});
  const Pooling pooling{slidingOf(n, count, kernel), kernel, n.flag("ceil_mode"),
                        n.flag("count_include_pad", std::is_same_v<Op, AvgPoolOp>)};
  n.output(batched(n, count, [&](Value x) {
    return n.pool<Op>(isFloat(dtypeOf(x)) ? x : n.cast(x, DType::F32), pooling);
  }));
  if (n.wants(1))
    n.output(batched(n, count, [&](Value x) {
      // PyTorch counts within a channel.
      return n.op<ModOp>(n.pool<ArgMaxPoolOp>(x, pooling),
                         n.tensorOf(n.productOf(ArrayRef(n.dims(x)).drop_front(2))));
    }));
}

/// Windows of unequal sizes are reduced one by one.
template <typename Reduce> Value reduceInto(Node &n, Value x, int64_t axis, int64_t count) {
  constexpr int64_t kMostWindows = 4096;
  if (count > kMostWindows)
    fail("there are more than ", kMostWindows, " windows of unequal sizes");
  const Dim size = n.dims(x)[axis];
  SmallVector<Value> parts;
  for (int64_t i = 0; i < count; ++i)
    parts.push_back(n.reduce<Reduce>(
        n.part(x, axis, floorDiv(size * i, count), ceilDiv(size * (i + 1), count)), {axis}));
  return n.concat(parts, axis);
}

template <typename Pool, typename Reduce> void adaptivePool(Node &n, int64_t count) {
  const IntList targets = perAxis(n, "output_size", count, {});
  n.output(batched(n, count, [&](Value x) {
    if (llvm::all_of(targets, [](int64_t size) { return size == 1; }))
      return n.reduce<Reduce>(x, iota(2, count + 2));
    IntList kernel;
    for (auto [size, target] : llvm::zip(sizesOf(x).slice(2, rankOf(x)), targets))
      kernel.push_back(size > 0 && target > 0 && size % target == 0 ? size / target : 0);
    if (!llvm::is_contained(kernel, 0))
      return n.pool<Pool>(x,
                          {{/*strides=*/kernel, IntList(count, 1), IntList(2 * count, 0)}, kernel});
    for (int64_t i = 0; i < count; ++i)
      x = reduceInto<Reduce>(n, x, i + 2, targets[i]);
    return x;
  }));
}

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

void interpolate(Node &n, Interpolation mode, int64_t count, bool antialias) {
  const Resampling to(n, count);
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

void addWindowOps(Handlers &ops) {
  for (int64_t count = 1; count <= 3; ++count) {
    auto name = [&](Text stem, Text end = "") { return join({stem, count, "d", end}); };
    addAten(ops, {name("adaptive_avg_pool"), name("_adaptive_avg_pool")},
            [=](Node &n) { adaptivePool<AvgPoolOp, ReduceMeanOp>(n, count); });
    addAten(ops, {name("adaptive_max_pool")},
            [=](Node &n) { adaptivePool<MaxPoolOp, ReduceMaxOp>(n, count); });
    addAten(ops, {name("avg_pool")}, [=](Node &n) { pool<AvgPoolOp>(n, count); });
    addAten(ops, {name("conv")}, [](Node &n) { convolution(n, false); });
    addAten(ops, {name("conv_transpose")}, [](Node &n) { convolution(n, true); });
    addAten(ops, {name("max_pool"), name("max_pool", "_with_indices")},
            [=](Node &n) { pool<MaxPoolOp>(n, count); });
    addAten(ops, {name("upsample_nearest")}, [=](Node &n) { nearest(n, count, false); });
    addAten(ops, {name("_upsample_nearest_exact")}, [=](Node &n) { nearest(n, count, true); });
    addAten(
        ops,
        {name(std::array{"upsample_linear", "upsample_bilinear", "upsample_trilinear"}[count - 1])},
        [=](Node &n) { interpolate(n, Interpolation::Linear, count, false); });
  }
  addAten(ops, {"convolution"}, [](Node &n) { convolution(n, n.flag("transposed")); });
  addAten(ops, {"grid_sampler", "grid_sampler_2d", "grid_sampler_3d"}, gridSample);
  addAten(ops, {"upsample_bicubic2d"},
          [](Node &n) { interpolate(n, Interpolation::Cubic, 2, false); });
  addAten(ops, {"_upsample_bicubic2d_aa"},
          [](Node &n) { interpolate(n, Interpolation::Cubic, 2, true); });
  addAten(ops, {"_upsample_bilinear2d_aa"},
          [](Node &n) { interpolate(n, Interpolation::Linear, 2, true); });
}

} // namespace mlir::model::torch
