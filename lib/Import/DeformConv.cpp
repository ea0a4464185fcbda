#include "DeformConv.h"

namespace mlir::model {

Value deformConv(ImportBuilder &b, Value input, Value weight, Value offsets, Value mask, Value bias,
                 const Sliding &sliding, int64_t groups, int64_t offsetGroups) {
  const int64_t rank = rankOf(input);
  const auto axes = size_t(rank - 2);
  if (rank < 3 || rank > 5 || rankOf(weight) != rank || rankOf(offsets) != rank ||
      sliding.strides.size() != axes || sliding.dilations.size() != axes ||
      sliding.pads.size() != 2 * axes)
    fail("the operands, strides, dilations and pads must agree on 1 to 3 spatial axes");
  if (groups < 1 || offsetGroups < 1)
    fail("the numbers of groups must be positive");
  DimList from = b.dims(input);
  const DimList filter = b.dims(weight);
  const DimList kernel(filter.begin() + 2, filter.end());
  DimList sizes;
  for (size_t i = 0; i < axes; ++i) {
    const Dim padded = from[i + 2] + sliding.pads[i] + sliding.pads[axes + i];
    sizes.push_back(
        floorDiv(padded - (kernel[i] - 1) * sliding.dilations[i] - 1, sliding.strides[i]) + 1);
    b.require(equal(b.dims(offsets)[i + 2], sizes[i]), "the offsets must have the result's sizes");
    // Where a size is a power of two, a whole pixel's coordinate is exact in the grid.
    if (const Dim size = from[i + 2];
        !size.isSymbolic() && size.value() > 0 && size.value() < INT32_MAX) {
      from[i + 2] = int64_t(std::bit_ceil(uint64_t(size.value())));
      input = b.padAxis(input, int64_t(i + 2), 0, from[i + 2] - size);
    }
  }
  const Dim images = from[0] * offsetGroups, taps = b.productOf(kernel),
            points = b.productOf(sizes);

  // The coordinates of the grid are in the opposite order, and go from -1 to 1.
  DimList both = kernel;
  both.append(sizes);
  offsets = b.view(offsets, {images, taps, int64_t(axes), points});
  SmallVector<Value> coordinates;
  for (size_t i = axes; i-- > 0;) {
    auto line = [&](size_t axis, int64_t step) {
      return b.unsqueeze(b.mul(b.indices(both[axis]), double(step)),
                         iota(1, int64_t(both.size() - axis)));
    };
    Value places = b.add(line(i, sliding.dilations[i]), line(axes + i, sliding.strides[i]));
    places = b.add(b.cast(places, dtypeOf(input)), 0.5 - double(sliding.pads[i]));
    places = b.add(b.slice(offsets, 2, int64_t(i), int64_t(i) + 1),
                   b.view(b.expand(places, both), {taps, 1, points}));
    Value half = b.mul(b.cast(b.tensorOf(from[i + 2]), dtypeOf(input)), 0.5);
    DimList column(rank, 1);
    column[0] = images;
    column[1] = taps * points;
    coordinates.push_back(b.view(b.add(b.div(places, half), -1), column));
  }

  DimList grouped = from;
  grouped[0] = images;
  grouped[1] = floorDiv(from[1], offsetGroups);
  Value samples = b.op<GridSampleOp>(b.view(input, grouped), b.concat(coordinates, rank - 1),
                                     Interpolation::Linear, Border::Zeros, /*alignCorners=*/false);
  if (mask)
    samples = b.mul(b.view(samples, {images, grouped[1], taps * points}),
                    b.view(mask, {images, 1, taps * points}));
  const Dim depth = filter[1] * taps;
  Value result = b.matmul(b.view(weight, {groups, floorDiv(filter[0], groups), depth}),
                          b.view(samples, {from[0], groups, depth, points}));
  sizes.insert(sizes.begin(), {from[0], filter[0]});
  result = b.view(result, sizes);
  return bias ? b.add(result, b.perChannel(bias, result)) : result;
}

} // namespace mlir::model
