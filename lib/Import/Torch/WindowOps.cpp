// Convolutions, pooling and patches.

#include "Formulas.h"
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

/// Turns means that count the padding into sums. A last window may reach past the padding.
Value sumsOf(Node &n, Value means, Value input, const Pooling &pooling) {
  for (auto [i, size] : llvm::enumerate(pooling.kernel)) {
    const Dim padded = n.dims(input)[i + 2] + 2 * pooling.sliding.pads[i];
    Value starts = n.mul(n.indices(n.dims(means)[i + 2]), double(pooling.sliding.strides[i]));
    Value counts = n.op<MinOp>(n.sub(numberOf(n, padded), starts), numberOf(n, size));
    means = n.mul(means, n.unsqueeze(n.cast(counts, dtypeOf(means)),
                                     iota(1, int64_t(pooling.kernel.size() - i))));
  }
  return means;
}

template <typename Op> void pool(Node &n, int64_t count) {
  const IntList kernel = perAxis(n, "kernel_size", count, {});
  const Pooling pooling{slidingOf(n, count, kernel), kernel, n.flag("ceil_mode"),
                        n.flag("count_include_pad", std::is_same_v<Op, AvgPoolOp>) ||
                            n.has("divisor_override")};
  n.output(batched(n, count, [&](Value x) {
    Value result = n.pool<Op>(isFloat(dtypeOf(x)) ? x : n.cast(x, DType::F32), pooling);
    if (!n.has("divisor_override"))
      return result;
    result = sumsOf(n, result, x, pooling);
    result = isFloat(dtypeOf(x)) ? result : n.op<RoundOp>(result);
    return n.div(result, n.scalarLike(result, n.real("divisor_override")));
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

/// Where in its channel each window has its first maximum, or its last NaN.
Value adaptiveArgMax(Node &n, Value x, const IntList &targets) {
  DimList sizes = n.dims(x);
  const DimList image(sizes.begin() + 2, sizes.end());
  SmallVector<Value> lines;
  for (auto [size, target] : llvm::zip(image, targets)) {
    Value first = n.mul(n.indices(target), numberOf(n, size)), parts = numberOf(n, target);
    Value ends = n.div(n.add(first, numberOf(n, size + target - 1)), parts);
    lines.push_back(windowPlaces(n, n.div(first, parts), ends, ceilDiv(size, target) + 1));
  }
  Value places = combineWindows(n, lines, image), values = n.gather(n.flattenFrom(x, 2), places, 2);
  auto best = [&](bool last) {
    return n.op<ArgMaxOp>(values, /*axis=*/3, /*keepDims=*/true, last);
  };
  Value chosen = n.where(isNan(n, n.reduce<ReduceMaxOp>(values, {3})), best(true), best(false));
  llvm::copy(targets, sizes.begin() + 2);
  return n.view(n.op<GatherElementsOp>(n.expand(places, n.dims(values)), chosen, /*axis=*/3),
                sizes);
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
  if (n.wants(1))
    n.output(batched(n, count, [&](Value x) { return adaptiveArgMax(n, x, targets); }));
}

/// The patches of im2col and col2im, in an image with its padding.
struct Patches {
  Patches(Node &n, ArrayRef<Dim> image) : pads(perAxis(n, "padding", 2, {})) {
    const IntList kernel = perAxis(n, "kernel_size", 2, {}), strides = perAxis(n, "stride", 2, {}),
                  dilations = perAxis(n, "dilation", 2, {});
    SmallVector<Value> lines;
    for (size_t i = 0; i < 2; ++i) {
      padded.push_back(image[i] + Dim(pads[i]) * 2);
      const Dim count =
          floorDiv(padded[i] - (Dim(kernel[i]) - 1) * dilations[i] - 1, strides[i]) + 1;
      n.require(less(0, count), "a patch is larger than the image");
      Value taps = n.unsqueeze(n.mul(n.indices(kernel[i]), double(dilations[i])), {1});
      lines.push_back(n.add(taps, n.mul(n.indices(count), double(strides[i]))));
    }
    places = combineWindows(n, lines, padded);
  }

  /// With a sign of -1, takes the padding away.
  Value pad(Node &n, Value x, int64_t sign) const {
    for (int64_t i = 0; i < 2; ++i)
      x = n.padAxis(x, i + 2, Dim(pads[i]) * sign, Dim(pads[i]) * sign);
    return x;
  }

  IntList pads;
  DimList padded;
  /// [taps, patches]
  Value places;
};

void imageToColumns(Node &n) {
  n.output(batched(n, 2, [&](Value x) {
    const DimList dims = n.dims(x);
    const Patches patches(n, ArrayRef(dims).take_back(2));
    const DimList counts = n.dims(patches.places);
    return n.view(n.gather(n.flattenFrom(patches.pad(n, x, 1), 2), patches.places, 2),
                  {dims[0], dims[1] * counts[0], counts[1]});
  }));
}

void columnsToImage(Node &n) {
  DimList image = n.sizes("output_size");
  if (image.empty())
    fail("the size of the result is missing");
  image.resize(2, image[0]);
  const Patches patches(n, image);
  n.output(batched(n, 1, [&](Value x) {
    const DimList dims = n.dims(x), counts = n.dims(patches.places);
    n.require(equal(dims[2], counts[1]), "the number of patches does not fit the result's size");
    const Dim channels = floorDiv(dims[1], counts[0]), planes = dims[0] * channels;
    Value rows = n.permute(n.view(x, {planes, counts[0] * counts[1]}), {1, 0});
    Value sums = scatterRows(n, filled(n, dtypeOf(x), 0, {n.productOf(patches.padded), planes}),
                             n.reshape(patches.places, -1), rows, Reduction::Add);
    sums =
        n.view(n.permute(sums, {1, 0}), {dims[0], channels, patches.padded[0], patches.padded[1]});
    return patches.pad(n, sums, -1);
  }));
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
  }
  addAten(ops, {"col2im"}, columnsToImage);
  addAten(ops, {"im2col"}, imageToColumns);
  addAten(ops, {"convolution"}, [](Node &n) { convolution(n, n.flag("transposed")); });
}

} // namespace mlir::model::torch
