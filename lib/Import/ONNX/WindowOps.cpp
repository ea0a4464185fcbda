// Convolutions and pooling.

#include "DeformConv.h"
#include "Node.h"

#include <numeric>

namespace mlir::model::onnx {
namespace {

Sliding slidingOf(Node &n) {
  const size_t count = rankOf(n.input(0, 3)) - 2;
  Sliding w{n.integers("strides", IntList(count, 1)), n.integers("dilations", IntList(count, 1)),
            n.integers("pads", IntList(2 * count, 0))};
  if (w.strides.size() != count || w.dilations.size() != count || w.pads.size() != 2 * count)
    fail("the strides, the dilations and the pads must fit ", count, " spatial axes");
  if (const StringRef mode = n.text("auto_pad", "NOTSET"); mode != "NOTSET" && !mode.empty()) {
    w.pads.assign(2 * count, 0);
    w.padding = mode == "VALID" ? Padding::Explicit : choiceFor<Padding>("auto_pad", mode.lower());
  }
  return w;
}

/// The weight has the kernel's shape already.
void checkKernelShape(Node &n, Value weight) {
  const IntList stated = n.integers("kernel_shape", IntList());
  const Shape sizes = sizesOf(weight);
  for (auto [given, size] : llvm::zip(stated, sizes.span().subspan(2)))
    if (size != kDynamic && size != given)
      fail("kernel_shape is ", Ints(stated), ", but the weight is ", Piece::sizes(sizes.span()));
}

void convTranspose(Node &n) {
  checkKernelShape(n, n.input(1, 3));
  Sliding w = slidingOf(n);
  const size_t count = w.strides.size();
  const IntList extra = n.integers("output_padding", IntList(count, 0)),
                shape = n.integers("output_shape", IntList());
  if (extra.size() != count || (!shape.empty() && shape.size() < count))
    fail("the output's padding and shape must fit ", count, " spatial axes");
  for (size_t i = 0; i < count && (!shape.empty() || w.padding != Padding::Explicit); ++i) {
    const auto axis = int64_t(i + 2);
    Dim total =
        Dim(n.staticSize(n.input(1), axis) - 1) * w.dilations[i] + 1 + extra[i] - w.strides[i];
    if (!shape.empty())
      total = total + Dim(n.staticSize(n.input(0), axis)) * w.strides[i] -
              shape[shape.size() - count + i];
    const int64_t half = total.value() / 2;
    w.pads[i] = total.value() < 0                 ? 0
                : w.padding == Padding::SameUpper ? half
                                                  : total.value() - half;
    w.pads[count + i] = total.value() - w.pads[i];
  }
  w.padding = Padding::Explicit;
  n.output(n.convTranspose(n.input(0), n.input(1), n.optional(2), w, extra, n.integer("group", 1)));
}

Pooling poolingOf(Node &n, bool countPads = false) {
  return {slidingOf(n), n.integers("kernel_shape"), n.flag("ceil_mode"), countPads};
}

/// The position of each spatial element, as [1, 1, spatial...], counted with the first axis
/// fastest.
Value columnMajorPositions(Node &n, Value x) {
  DimList sizes = n.dims(x);
  std::reverse(sizes.begin() + 2, sizes.end());
  IntList perm = iota(0, rankOf(x));
  std::reverse(perm.begin() + 2, perm.end());
  return n.flattenFrom(n.permute(n.view(n.indices(n.productOf(sizes)), sizes), perm), 0);
}

void maxPool(Node &n) {
  const DType type = dtypeOf(n.input(0));
  Value x = n.cast(n.input(0), byteWidth(type) == 1 ? DType::F32 : type);
  n.output(n.cast(n.pool<MaxPoolOp>(x, poolingOf(n)), type));
  const bool columnMajor = n.flag("storage_order");
  if (!n.wants(1))
    return;
  Value indices = n.pool<ArgMaxPoolOp>(x, poolingOf(n));
  n.output(columnMajor ? n.gather(columnMajorPositions(n, x), indices) : indices, 1);
}

void maxUnpool(Node &n) {
  Value x = n.input(0);
  const Sliding w = slidingOf(n);
  const size_t count = w.strides.size();
  const IntList kernel = n.integers("kernel_shape");
  DimList sizes = n.dims(x);
  for (size_t i = 0; i < std::min(count, kernel.size()); ++i)
    sizes[i + 2] = (sizes[i + 2] - 1) * w.strides[i] + kernel[i] - w.pads[i] - w.pads[count + i];
  sizes = n.optional(2) ? n.elements(n.input(2)) : sizes;
  Value zeros = n.expand(n.scalarLike(x, 0), n.productOf(sizes));
  n.output(n.view(
      n.op<ScatterElementsOp>(zeros, n.flattenFrom(n.input(1), 0), n.flattenFrom(x, 0), /*axis=*/0),
      sizes));
}

/// (the sum of |x|^p)^(1/p)
Value lpPool(Node &n, function_ref<Value(Value)> sum) {
  Value x = n.input(0);
  const auto p = double(n.integer("p", 2));
  return n.op<PowOp>(sum(n.op<PowOp>(n.op<AbsOp>(x), n.scalarLike(x, p))), n.scalarLike(x, 1 / p));
}

/// Each window's sum over its whole size. Padding for ceil mode too gives every window that size.
Value wholeWindowMeans(Node &n, Value x) {
  Value mean = n.pool<AvgPoolOp>(x, poolingOf(n, true));
  const Sliding w = slidingOf(n);
  const size_t count = w.strides.size();
  if (n.flag("ceil_mode") && w.padding == Padding::Explicit) {
    for (size_t i = 0; i < count; ++i)
      x = n.padAxis(x, int64_t(i + 2), 0, w.strides[i]);
    Value whole = n.pool<AvgPoolOp>(x, poolingOf(n, true));
    for (size_t i = 0; i < count; ++i)
      whole = n.part(whole, int64_t(i + 2), 0, n.dims(mean)[i + 2]);
    mean = whole;
  }
  return mean;
}

Value windowSums(Node &n, Value x) {
  const IntList kernel = n.integers("kernel_shape");
  return n.mul(wholeWindowMeans(n, x),
               std::accumulate(kernel.begin(), kernel.end(), 1.0, std::multiplies<>()));
}

template <typename Op> Value overSpace(Node &n, Value x) {
  return n.reduce<Op>(x, iota(2, rankOf(x)));
}

/// Summing columns into an image is a transposed convolution with a weight that picks one tap each.
void col2Im(Node &n) {
  Value x = n.input(0, 3, 3);
  const DimList image = n.elements(n.input(1)), block = n.elements(n.input(2)), dims = n.dims(x);
  const size_t count = image.size();
  const IntList strides = n.integers("strides", IntList(count, 1)),
                dilations = n.integers("dilations", IntList(count, 1)),
                pads = n.integers("pads", IntList(2 * count, 0));
  if (block.size() != count || strides.size() != count || dilations.size() != count ||
      pads.size() != 2 * count)
    fail("the block, the strides, the dilations and the pads must fit ", count, " spatial axes");
  const Dim taps = n.productOf(block), channels = floorDiv(dims[1], taps);
  DimList columns = {dims[0] * channels, taps}, kernel = {taps, 1}, shape = {dims[0], channels};
  for (size_t i = 0; i < count; ++i)
    columns.push_back(
        floorDiv(image[i] + pads[i] + pads[count + i] - (block[i] - 1) * dilations[i] - 1,
                 strides[i]) +
        1);
  kernel.append(block);
  shape.append(image);
  Value picks =
      n.cast(n.op<EqualOp>(n.indices(taps), n.unsqueeze(n.indices(taps), {1})), dtypeOf(x));
  Value sums = n.convTranspose(n.view(x, columns), n.view(picks, kernel), /*bias=*/{},
                               {strides, dilations, IntList(2 * count, 0)}, IntList(count, 0));
  for (size_t i = 0; i < count; ++i)
    sums =
        n.padAxis(sums, int64_t(i + 2), 0 - Dim(pads[i]), image[i] + pads[i] - n.dims(sums)[i + 2]);
  n.output(n.view(sums, shape));
}

} // namespace

Sliding convSliding(Node &n, Value weight) {
  checkKernelShape(n, weight);
  return slidingOf(n);
}

Value importConv(Node &n, Value x, Value weight, Value bias) {
  return n.conv(x, weight, bias, convSliding(n, weight), n.integer("group", 1));
}

Value importQuantizedAveragePool(Node &n, Value x) {
  // ONNX Runtime counts even what a window has beyond the padding.
  return n.flag("count_include_pad") ? wholeWindowMeans(n, x)
                                     : n.pool<AvgPoolOp>(x, poolingOf(n, false));
}

static Value importAveragePool(Node &n, Value x) {
  // Without dilation PyTorch settles it: what a window has beyond the padding does not count. With
  // dilation, ONNX's own test counts it.
  if (n.flag("count_include_pad") &&
      llvm::any_of(slidingOf(n).dilations, [](int64_t step) { return step > 1; }))
    return wholeWindowMeans(n, x);
  return n.pool<AvgPoolOp>(x, poolingOf(n, n.flag("count_include_pad")));
}

void addWindowOps(Handlers &ops) {
  ops["AveragePool"] = [](Node &n) { n.output(importAveragePool(n, n.input(0))); };
  ops["Col2Im"] = col2Im;
  ops["Conv"] = [](Node &n) { n.output(importConv(n, n.input(0), n.input(1, 3), n.optional(2))); };
  ops["ConvTranspose"] = convTranspose;
  ops["DeformConv"] = [](Node &n) {
    n.output(deformConv(n, n.input(0), n.input(1, 3), n.input(2), n.optional(4), n.optional(3),
                        convSliding(n, n.input(1)), n.integer("group", 1),
                        n.integer("offset_group", 1)));
  };
  ops["GlobalAveragePool"] = [](Node &n) { n.output(overSpace<ReduceMeanOp>(n, n.input(0))); };
  ops["GlobalLpPool"] = [](Node &n) {
    n.output(lpPool(n, [&](Value x) { return overSpace<ReduceSumOp>(n, x); }));
  };
  ops["GlobalMaxPool"] = [](Node &n) { n.output(overSpace<ReduceMaxOp>(n, n.input(0))); };
  ops["LpPool"] = [](Node &n) { n.output(lpPool(n, [&](Value x) { return windowSums(n, x); })); };
  ops["MaxPool"] = maxPool;
  ops["MaxUnpool"] = maxUnpool;
}

} // namespace mlir::model::onnx
