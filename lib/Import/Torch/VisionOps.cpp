// torchvision's operators for detection.

#include "ControlFlow.h"
#include "DeformConv.h"
#include "Formulas.h"
#include "Node.h"

#include <cfloat>

namespace mlir::model::torch {
namespace {

void suppress(Node &n) {
  Value boxes = n.self(), scores = n.tensor(1);
  if (rankOf(boxes) != 2 || rankOf(scores) != 1)
    fail("the boxes must be a matrix, and the scores a list");
  const Dim count = n.dims(scores)[0];
  // The operator drops scores that are not finite, so it gets their ranks.
  Value order = n.create<TopKOp>(scores, n.shapeOf(count), /*axis=*/0, false).getIndices(),
        ranks = n.op<NegOp>(n.cast(n.indices(count), DType::F32));
  boxes = n.gather(boxes, order);
  // It would also put corners in order, where torchvision takes the box for empty.
  Value first = n.slice(boxes, 1, 0, 2);
  boxes = n.concat({first, n.op<MaxOp>(first, n.slice(boxes, 1, 2, 4))}, 1);
  // torchvision compares in f64.
  const double exact = n.real(2);
  const auto nearest = float(exact);
  Value kept = n.op<NonMaxSuppressionOp>(
      n.toRank(boxes, 3), n.toRank(ranks, 3), n.tensorOf(count),
      n.scalar(DType::F32, nearest > exact ? std::nextafter(nearest, -INFINITY) : nearest),
      n.scalar(DType::F32, -INFINITY), /*centered=*/false);
  n.output(n.gather(order, column(n, kept, 2)));
}

/// The arguments that all poolings of regions begin with.
struct Regions {
  explicit Regions(Node &n)
      : input(n.self()), rois(n.tensor(1)), scale(n.real(2)), cells{n.integer(3), n.integer(4)} {
    if (rankOf(input) != 4 || rankOf(rois) != 2)
      fail("the input must have rank 4, and the regions rank 2");
  }

  Value input, rois;
  double scale;
  std::array<int64_t, 2> cells;
};

Value align(Node &n, bool halfPixel) {
  const Regions at(n);
  return n.op<RoiAlignOp>(at.input, n.slice(at.rois, 1, 1, 5),
                          n.cast(column(n, at.rois, 0), DType::I64), at.cells[0], at.cells[1],
                          n.integer(5), at.scale, halfPixel, /*takeMax=*/false);
}

/// Each cell of a position-sensitive pooling has channels of its own.
Value ownChannels(Node &n, Value pooled) {
  const DimList dims = n.dims(pooled);
  const Dim cells = dims[2] * dims[3], channels = floorDiv(dims[1], cells);
  Value diagonal = n.mul(n.indices(cells), numberOf(n, cells + 1));
  return n.view(n.gather(n.view(pooled, {dims[0], channels, cells * cells}), diagonal, 2),
                {dims[0], channels, dims[2], dims[3]});
}

/// The cells of one region along an axis of the image, in whole pixels.
struct Cells {
  Cells(Node &n, const Regions &at, Value roi, int64_t axis, bool averages) {
    auto corner = [&](int64_t index) {
      Value x = n.mul(column(n, roi, index), at.scale);
      return n.mul(n.op<SignOp>(x), n.op<FloorOp>(n.add(n.op<AbsOp>(x), 0.5)));
    };
    Value first = corner(2 - axis), steps = n.cast(n.indices(at.cells[axis]), dtypeOf(roi));
    Value extent = n.clamp(n.add(n.sub(corner(4 - axis), first), !averages), 1, INFINITY),
          cell = n.div(extent, n.scalarLike(roi, double(at.cells[axis])));
    const Dim size = n.dims(at.input)[2 + axis];
    auto inside = [&](Value edges, Dim most) {
      edges = n.cast(n.clamp(n.add(edges, first), 0, INFINITY), DType::I64);
      return n.op<MinOp>(edges, numberOf(n, most));
    };
    const Dim most = size - int64_t(averages);
    Value starts = inside(n.op<FloorOp>(n.mul(steps, cell)), most),
          ends = inside(n.op<CeilOp>(n.mul(n.add(steps, 1), cell)), most);
    Value lengths = n.sub(ends, starts);
    const Dim longest = maxOf(n.elements(n.reduce<ReduceMaxOp>(lengths, {0}))[0], 1);
    places = n.op<MaxOp>(windowPlaces(n, starts, ends, longest), n.scalarLike(ends, 0));
    isPadding =
        n.cast(n.op<LessEqualOp>(n.unsqueeze(lengths, {1}), n.indices(longest)), DType::I64);
  }

  Value places, isPadding;
};

/// The regions take turns, so that only one's pixels are gathered at a time.
Value pool(Node &n, bool averages) {
  const Regions at(n);
  const DimList dims = n.dims(at.input);
  const Dim count = n.dims(at.rois)[0];
  Value pixels = n.view(n.permute(at.input, {0, 2, 3, 1}), {dims[0] * dims[2] * dims[3], dims[1]});
  Value always = n.scalar(DType::Bool, 1);
  Value pooled = repeat(n, n.tensorOf(count), always, {}, [&](ValueRange number) {
    Value roi = n.gather(at.rois, number[0]), image = n.cast(column(n, roi, 0), DType::I64);
    n.requireNatural(image);
    const Cells rows(n, at, roi, 0, averages), columns(n, at, roi, 1, averages);
    Value places = combineWindows(n, {rows.places, columns.places}, {dims[2], dims[3]});
    Value values = n.gather(pixels, n.add(places, n.mul(image, numberOf(n, dims[2] * dims[3]))));
    Value counts = isEqual(n, combineWindows(n, {rows.isPadding, columns.isPadding}, {1, 1}), 0),
          zero = n.scalarLike(values, 0);
    counts = n.unsqueeze(counts, {2});
    Value area = n.reduce<ReduceSumOp>(n.cast(counts, dtypeOf(values)), {1}, false);
    // torchvision's maximum passes over NaN.
    Value result =
        averages
            ? n.div(n.reduce<ReduceSumOp>(n.where(counts, values, zero), {1}, false), area)
            : n.reduce<ReduceMaxOp>(
                  n.where(isNan(n, values), n.scalarLike(values, -FLT_MAX), values), {1}, false);
    return SmallVector<Value>{always, n.where(isEqual(n, area, 0), zero, result)};
  })[0];
  return n.permute(n.view(pooled, {count, at.cells[0], at.cells[1], dims[1]}), {0, 3, 1, 2});
}

void deform(Node &n) {
  auto pair = [&](int position) { return IntList{n.integer(position), n.integer(position + 1)}; };
  IntList pads = pair(7);
  pads.append(pair(7));
  Value input = n.self(), weight = n.tensor(1), offsets = n.tensor(2), mask = n.tensor(3),
        bias = n.tensor(4);
  n.output(deformConv(n, input, weight, offsets, n.flag(13) ? mask : Value(), bias,
                      {pair(5), pair(9), pads}, n.integer(11), n.integer(12)));
}

} // namespace

void addVisionOps(Handlers &ops) {
  ops["torchvision.deform_conv2d"] = deform;
  ops["torchvision.nms"] = suppress;
  ops["torchvision.ps_roi_align"] = [](Node &n) { n.output(ownChannels(n, align(n, true))); };
  ops["torchvision.ps_roi_pool"] = [](Node &n) { n.output(ownChannels(n, pool(n, true))); };
  ops["torchvision.roi_align"] = [](Node &n) { n.output(align(n, n.flag(6))); };
  ops["torchvision.roi_pool"] = [](Node &n) { n.output(pool(n, false)); };
}

} // namespace mlir::model::torch
