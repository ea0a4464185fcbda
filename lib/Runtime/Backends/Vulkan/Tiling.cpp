#include "Tiling.h"

namespace model_mlir::vulkan {

Dispatch beginProduct(Lowering &l, Activation activation, float low, float high) {
  l.add({}, {1, 0, 3, 2});
  Dispatch dispatch = l.takeLast();
  dispatch.constants.activation = int(activation);
  dispatch.constants.clamps = clampsOf(low, high);
  dispatch.parameters.low = low;
  dispatch.parameters.high = high;
  dispatch.parameters.kernel = {1, 1};
  if (l.hasWeight())
    describeWeight(l, dispatch);
  return dispatch;
}

void describeWeight(const Lowering &l, Dispatch &dispatch) {
  const PackedWeight &weight = l.step.usage.weight;
  Parameters &p = dispatch.parameters;
  dispatch.constants.weights = int(weight.bits) | (weight.narrowScales ? kNarrowScales : 0) |
                               (weight.hasZeros ? kHasZeros : 0);
  p.sizes[1] = {int(weight.extents(Storage::PackedBuffer).width)};
  p.columns = int(weight.columns());
  if (weight.isQuantized()) {
    p.firstScale = int(weight.firstScale());
    p.firstZero = int(weight.firstZero());
    p.perScale = weight.groupSize ? 4 / float(weight.groupSize) : 0;
  }
}

bool mayUseHalves(const Lowering &l) {
  return l.operand(0).encoding.half && l.operand(1).encoding.half;
}

namespace {

/// A shader that works in shared memory, with one size of tile.
struct Tile {
  std::string_view shader;
  /// The columns and the depth are in texels.
  int rows, columns, depth;
  /// For cooperative matrices, the subgroups along the rows and along the columns.
  int down = 0, across = 0;
};

class Tiler {
public:
  Tiler(Lowering &l, const Dispatch &common, const Product &product)
      : l(l), tuning(l.tuning), common(common), product(product) {}

  /// Gives whether one of the tiles was chosen.
  bool offer(bool mayChoose) {
    const std::optional<Tile> small = tileOf(tuning.smallRows, tuning.smallColumns);
    const std::optional<Tile> large = small && product.columns <= small->columns && l.hasWeight()
                                          ? std::nullopt
                                          : tileOf(tuning.largeRows, tuning.largeColumns);
    const bool takesLarge =
        large && (!small || (product.rows > small->rows &&
                             2 * count(*large) * partsFor(*large) >= tuning.groups));
    const std::optional<Tile> &chosen = takesLarge ? large : small;
    if (!chosen)
      return false;
    parts = mayChoose ? partsFor(*chosen) : 1;
    const int64_t texels = product.rows * product.columns * product.batches;
    const Tile &widest = large ? *large : *small;
    const int64_t mostParts =
        l.hasWeight() ? std::min<int64_t>(tuning.mostParts, 4 * steps() / tuning.partInputs)
                      : tuning.mostParts;
    partials = l.addTemporary(parts > 1 ? parts * texels : 0,
                              2 * int64_t(tuning.groups) * widest.rows * widest.columns, mostParts);
    for (const std::optional<Tile> *tile : {&large, &small})
      if (*tile)
        l.offer(dispatchFor(**tile), mayChoose && tile == &chosen);
    if (tuning.mostParts > 1)
      l.offer(addingParts(), parts > 1);
    return mayChoose;
  }

private:
  int64_t steps() const { return product.taps * product.steps; }
  int64_t count(const Tile &tile) const {
    return divideUp(product.rows, tile.rows) * divideUp(product.columns, tile.columns) *
           product.batches;
  }

  /// Too few tiles for the device split their inputs.
  int64_t partsFor(const Tile &tile) const {
    const int64_t texels = product.rows * product.columns * product.batches;
    const int64_t wanted = std::min<int64_t>({(tuning.groups + count(tile) / 2) / count(tile),
                                              4 * steps() / tuning.partInputs, tuning.mostParts,
                                              tuning.bufferBytes / kTexelBytes / texels});
    // No part is left empty.
    const int64_t rounds = std::max<int64_t>(divideUp(steps(), tile.depth), 1);
    return divideUp(rounds, divideUp(rounds, std::max<int64_t>(wanted, 1)));
  }

  /// The best shader that can have a tile of so many elements.
  std::optional<Tile> tileOf(int rows, int width) const {
    const int columns = width / 4, narrow = tuning.narrowDepth / 4, depth = tuning.depth / 4;
    auto fits = [&](int inputs, int64_t bytes) {
      return rows * inputs >= kGroupSize && bytes <= tuning.sharedBytes;
    };
    if (!rows || !columns)
      return std::nullopt;
    if (product.mayUseHalves && tuning.matrices &&
        fits(narrow, (rows * (narrow + 2) + 4 * narrow * (columns + 2)) * kTexelBytes / 2 +
                         kTexelBytes * rows * (columns + 1))) {
      // The squarest blocks need the fewest loads.
      const int subgroups = kGroupSize / tuning.subgroupSize, tall = rows / tuning.matrixSide,
                wide = width / tuning.matrixSide;
      int down = 1;
      while (down < subgroups && tall / down >= wide * 2 * down / subgroups && tall / down > 1)
        down *= 2;
      if (subgroups / down <= wide)
        return Tile{product.shaders.matrices, rows, columns, narrow, down, subgroups / down};
    }
    if (product.mayUseBytes && tuning.dots &&
        fits(narrow, (rows * (narrow / 2 + 1) + narrow * columns) * kTexelBytes))
      return Tile{"linear_dots", rows, columns, narrow};
    if (fits(depth, (rows * (depth + 1) + 4 * depth * columns) * kTexelBytes))
      return Tile{product.shaders.tiled, rows, columns, depth};
    return std::nullopt;
  }

  Dispatch withPartials(std::string_view shader) const {
    Dispatch dispatch = common;
    dispatch.shader = shader;
    dispatch.values.push_back(partials);
    dispatch.alsoWrites = partials;
    dispatch.parameters.parts = int(parts);
    return dispatch;
  }

  Dispatch dispatchFor(const Tile &tile) const {
    Dispatch dispatch = withPartials(tile.shader);
    Specialization &constants = dispatch.constants;
    constants.team = kGroupSize;
    constants.rows = tile.rows;
    constants.columns = tile.columns;
    constants.own = {constants.own[0], tile.depth, tile.down ? tuning.matrixSide : 0, tile.down,
                     tile.across};
    dispatch.work = int64_t(16) * tile.rows * tile.columns * (divideUp(steps(), parts) + 8);
    setGrid(dispatch,
            {int(divideUp(product.rows, tile.rows)), int(divideUp(product.columns, tile.columns)),
             int(product.batches), int(parts)});
    return dispatch;
  }

  /// It needs no tile, but the shader must have one that is valid.
  Dispatch addingParts() const {
    Dispatch dispatch = withPartials(product.shaders.tiled);
    dispatch.constants.rows = 32;
    dispatch.constants.columns = 4;
    dispatch.constants.own = {0, 4, true};
    dispatch.work *= parts;
    setGrid(dispatch, {int(product.rows), int(product.columns), int(product.batches), 1});
    return dispatch;
  }

  Lowering &l;
  const Tuning &tuning;
  const Dispatch &common;
  const Product &product;
  int64_t parts = 1;
  int partials = 0;
};

/// A larger tile reads less for each product, but leaves fewer invocations.
Status offerDirect(Lowering &l, Dispatch dispatch, const Product &product, bool isChosen) {
  Specialization &tile = dispatch.constants;
  const bool isWide = product.columns > 1 && product.rows * product.columns * product.batches >=
                                                 8 * int64_t(l.tuning.invocations);
  dispatch.shader = product.shaders.direct;
  tile.rows = product.rows >= 4 || l.step.isDynamic ? 4 : 1;
  tile.columns = isWide && !l.step.isDynamic ? 2 : 1;
  setGrid(dispatch, {int(divideUp(product.rows, tile.rows)),
                     int(divideUp(product.columns, tile.columns)), int(product.batches), 1});
  // Each tap is an iteration too, and starts the loop over the inputs.
  Status status = l.share(dispatch, product.steps, product.taps > 1 ? 2 * product.taps : 1, 32);
  dispatch.work =
      16 * product.taps * product.steps * tile.rows * tile.columns + Dispatch::kElementWork;
  l.offer(dispatch, isChosen);
  return isChosen ? std::move(status) : Status();
}

} // namespace

Status offerProduct(Lowering &l, Dispatch common, const Product &product, bool isTaken) {
  Parameters &p = common.parameters;
  p.rows = int(product.rows);
  p.columns = int(product.columns);
  p.steps = int(product.steps);
  p.perStep = 1 / float(std::max(p.steps, 1));
  p.perKernelWidth = 1 / float(p.kernel[0]);
  // The tiled shaders split a step with floats, and their inner loops may not be unrolled.
  constexpr int64_t kMostSteps = 1 << 21, kLeastRows = 8;
  const int64_t steps = product.taps * product.steps;
  const bool suitsTiles =
      4 * steps >= l.tuning.leastInputs && steps < kMostSteps && l.checkLoops(8 * steps).ok();
  // A weight's sizes are static, so tiles that do not suit it never will.
  if (suitsTiles || !l.hasWeight())
    isTaken |=
        Tiler(l, common, product).offer(suitsTiles && !isTaken && product.rows >= kLeastRows);
  return offerDirect(l, common, product, !isTaken);
}

} // namespace model_mlir::vulkan
