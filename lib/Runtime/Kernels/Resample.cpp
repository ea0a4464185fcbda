// Resize, and pooling of regions.

#include "Kernels/Define.h"
#include "Kernels/Interpolation.h"
#include "Kernels/Rooms.h"
#include "Kernels/Strided.h"
#include "Kernels/Window.h"
#include "model-mlir/Ops/Scalars.h"

namespace model_mlir::kernels {
namespace {

/// How one axis is resampled.
struct AxisResize {
  const ResizeAttrs &attrs;
  int64_t from, to;
  float scale, roiStart, roiEnd;

  float source(int64_t index) const {
    const auto x = float(index), last = float(from - 1);
    switch (attrs.coordinates) {
    case Coordinates::Asymmetric: return x / scale;
    case Coordinates::TfHalfPixelForNn: return (x + 0.5F) / scale;
    case Coordinates::AlignCorners: return to == 1 ? 0 : x * last / float(to - 1);
    case Coordinates::TfCropAndResize:
      return to == 1 ? (roiStart + roiEnd) / 2 * last
                     : roiStart * last + x * (roiEnd - roiStart) * last / float(to - 1);
    case Coordinates::HalfPixelSymmetric:
      return float(from) / 2 * (1 - float(to) / (scale * float(from))) + (x + 0.5F) / scale - 0.5F;
    default:
      return to == 1 && attrs.coordinates == Coordinates::PytorchHalfPixel
                 ? 0
                 : (x + 0.5F) / scale - 0.5F;
    }
  }

  bool isOutside(int64_t index) const {
    return attrs.coordinates == Coordinates::TfCropAndResize &&
           (source(index) < 0 || source(index) > float(from - 1));
  }
  float stretch() const { return attrs.antialias ? std::min(scale, 1.0F) : 1; }
  int64_t taps() const {
    return attrs.mode == Interpolation::Nearest
               ? 1
               : 2 * toIndex(std::ceil((attrs.mode == Interpolation::Linear ? 1.0F : 2.0F) /
                                       stretch()));
  }

  /// Writes the weights of one output's taps, and gives the position of the first.
  int64_t weigh(int64_t index, float *weights) const {
    float x = source(index);
    if (attrs.mode == Interpolation::Nearest) {
      *weights = 1;
      return toIndex(attrs.rounding == Rounding::Floor             ? x
                     : attrs.rounding == Rounding::Ceil            ? std::ceil(x)
                     : attrs.rounding == Rounding::RoundPreferCeil ? x + 0.5F
                                                                   : std::ceil(x - 0.5F));
    }
    // Before the first element, frameworks give the second a weight of 0, and so keep its NaN.
    if (attrs.mode == Interpolation::Linear && !attrs.antialias)
      x = std::max(x, 0.0F);
    const int64_t count = taps(), first = toIndex(x) - count / 2 + 1;
    float total = 0;
    for (int64_t tap = 0; tap < count; ++tap) {
      bool excluded = attrs.excludeOutside && (first + tap < 0 || first + tap >= from);
      total += weights[tap] =
          excluded ? 0 : filter(attrs.mode, (float(first + tap) - x) * stretch(), attrs.cubicA);
    }
    for (int64_t tap = 0; tap < count && (attrs.antialias || attrs.excludeOutside); ++tap)
      weights[tap] /= total;
    return first;
  }

  void run(ThreadPool &pool, const float *input, float *output, const AroundAxis &around,
           int64_t *firsts, float *weights) const {
    const int64_t count = taps(), inner = around.inner;
    for (int64_t index = 0; index < to; ++index)
      firsts[index] = weigh(index, weights + index * count);
    pool.forRanges(around.outer * to, inner * count, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin, outer = begin / to, index = begin % to; row < end; ++row) {
        float *y = output + row * inner;
        const bool outside = isOutside(index);
        std::fill_n(y, inner, outside ? attrs.extrapolation : 0);
        for (int64_t tap = 0; tap < count && !outside; ++tap) {
          const float weight = weights[index * count + tap];
          const float *x =
              input +
              (outer * from + std::clamp<int64_t>(firsts[index] + tap, 0, from - 1)) * inner;
          for (int64_t i = 0; i < inner && (weight != 0 || !attrs.antialias); ++i)
            y[i] += weight * x[i];
        }
        if (++index == to) {
          index = 0;
          ++outer;
        }
      }
    });
  }
};

/// Interpolation is separable, so the axes are resampled one after another.
Status resize(const Call &call) {
  const auto &attrs = call.attrs<ResizeAttrs>();
  const Tensor &input = call.input(0), &output = call.output();
  if (input.size() == 0)
    return makeError("an empty tensor cannot be resized to ", output.shape.span());
  const size_t count = attrs.axes.size();
  Shape sizes, largest = input.shape, changed;
  for (int64_t axis : attrs.axes)
    sizes.push_back(input.shape[axis]);
  auto axisResize = [&](size_t i) {
    const int64_t to = output.shape[attrs.axes[i]];
    float scale =
        call.has(2) ? call.data(2)[i]
        : attrs.aspect == Aspect::Stretch
            ? float(to) / float(sizes[i])
            : float(aspectScale(attrs.aspect, sizes.span(), {call.data<int64_t>(1), count}));
    return AxisResize{attrs,
                      sizes[i],
                      to,
                      scale,
                      call.has(3) ? call.data(3)[i] : 0,
                      call.has(3) ? call.data(3)[count + i] : 1};
  };
  int64_t mostOutputs = 0, mostWeights = 0;
  for (size_t i = count; i-- > 0;) {
    AxisResize axis = axisResize(i);
    if (!(axis.scale > 0))
      return makeError("a scale must be positive");
    if (axis.from == axis.to && axis.scale == 1 && axis.roiStart == 0 && axis.roiEnd == 1)
      continue;
    changed.push_back(int64_t(i));
    largest[attrs.axes[i]] = std::max(axis.from, axis.to);
    mostOutputs = std::max(mostOutputs, axis.to);
    mostWeights =
        std::max(mostWeights,
                 byteSize(DType::F64, Shape{axis.to, axis.taps()}.span()).value_or(INT64_MAX) / 8);
  }
  const int64_t between =
      changed.size() > 1 ? byteSize(DType::F64, largest.span()).value_or(INT64_MAX) / 8 : 0;
  MODEL_ASSIGN(workspace,
               call.workspace(2 * mostOutputs + mostWeights +
                              between * std::min<int64_t>(2, int64_t(changed.size()) - 1)));
  float *weights = workspace + 2 * mostOutputs;
  const float *from = input.as();
  Shape shape = input.shape;
  for (size_t pass = 0; pass < changed.size(); ++pass) {
    const int64_t axis = attrs.axes[changed[pass]];
    float *to =
        pass + 1 == changed.size() ? output.as() : weights + mostWeights + pass % 2 * between;
    axisResize(changed[pass])
        .run(call.pool(), from, to, AroundAxis(shape, axis), reinterpret_cast<int64_t *>(workspace),
             weights);
    shape[axis] = output.shape[axis];
    from = to;
  }
  if (changed.empty())
    std::copy_n(from, output.size(), output.as());
  return {};
}

/// The two neighbours of a sample along one axis, as offsets in a plane.
struct Neighbours {
  int64_t low, high;
  float lowWeight, highWeight;
};

/// The samples of a region's cells along its width, which is axis 0, or its height.
struct RegionAxis {
  static constexpr int64_t kMostSamples = 4096;

  RegionAxis(const Call &call, int64_t region, int axis) : size(call.input(0).shape[3 - axis]) {
    const auto &attrs = call.attrs<RoiAlignAttrs>();
    const float *box = call.data(1) + region * 4,
                extent = (box[axis + 2] - box[axis]) * attrs.scale;
    cells = axis ? attrs.height : attrs.width;
    start = box[axis] * attrs.scale - (attrs.halfPixel ? 0.5F : 0);
    bin = (attrs.halfPixel ? extent : std::max(extent, 1.0F)) / float(cells);
    samples = std::clamp<int64_t>(
        attrs.samplingRatio > 0 ? attrs.samplingRatio : toIndex(std::ceil(bin)), 0, kMostSamples);
  }

  int64_t count() const { return cells * samples; }

  void list(Neighbours *all, int64_t stride) const {
    for (int64_t cell = 0; cell < cells; ++cell) {
      for (int64_t sample = 0; sample < samples; ++sample) {
        const float place = start + (float(cell) + (float(sample) + 0.5F) / float(samples)) * bin;
        if (!(place >= -1 && place <= float(size))) {
          *all++ = {};
          continue;
        }
        const float x = std::clamp(place, 0.0F, float(size - 1));
        const int64_t low = std::min(toIndex(x), size - 1);
        *all++ = {low * stride, std::min(low + 1, size - 1) * stride, 1 - (x - float(low)),
                  x - float(low)};
      }
    }
  }

  int64_t size, cells, samples;
  float start, bin;
};

/// Several planes are pooled side by side, since they share all but their elements.
constexpr int64_t kPlanes = 4;

template <bool TakeMax>
std::array<float, kPlanes> poolCell(const std::array<const float *, kPlanes> &planes,
                                    std::span<const Neighbours> rows,
                                    std::span<const Neighbours> columns) {
  std::array<float, kPlanes> results = {};
  if (rows.empty() || columns.empty())
    return results;
  results.fill(TakeMax ? -INFINITY : 0);
  for (const Neighbours &y : rows) {
    for (const Neighbours &x : columns) {
      for (auto [offset, weight] : {std::pair(y.low + x.low, y.lowWeight * x.lowWeight),
                                    std::pair(y.low + x.high, y.lowWeight * x.highWeight),
                                    std::pair(y.high + x.low, y.highWeight * x.lowWeight),
                                    std::pair(y.high + x.high, y.highWeight * x.highWeight)}) {
        for (int64_t i = 0; i < kPlanes; ++i) {
          const float term = weight * planes[i][offset];
          results[i] = TakeMax ? std::max(results[i], term) : results[i] + term;
        }
      }
    }
  }
  for (float &result : results)
    result /= TakeMax ? 1 : float(rows.size() * columns.size());
  return results;
}

template <bool TakeMax>
void poolRegion(const Call &call, int64_t region, int64_t first, int64_t last, Neighbours *room) {
  const Shape &shape = call.input(0).shape;
  const RegionAxis x(call, region, 0), y(call, region, 1);
  Neighbours *columns = room, *rows = room + x.count();
  x.list(columns, 1);
  y.list(rows, shape[3]);
  const int64_t image = loadElement<int64_t>(call.input(2), region), cells = y.cells * x.cells;
  for (int64_t channel = first; channel < last; channel += kPlanes) {
    const int64_t count = std::min(kPlanes, last - channel);
    std::array<const float *, kPlanes> planes;
    for (int64_t i = 0; i < kPlanes; ++i)
      planes[i] = call.data(0) + (image * shape[1] + channel + i % count) * shape[2] * shape[3];
    float *to = call.output().as() + (region * shape[1] + channel) * cells;
    for (int64_t row = 0; row < y.cells && !call.resources->cancelled; ++row) {
      for (int64_t column = 0; column < x.cells; ++column, ++to) {
        const auto results = poolCell<TakeMax>(planes, {rows + row * y.samples, size_t(y.samples)},
                                               {columns + column * x.samples, size_t(x.samples)});
        for (int64_t i = 0; i < count; ++i)
          to[i * cells] = results[i];
      }
    }
  }
}

Status roiAlign(const Call &call) {
  constexpr int64_t kPlanesAtOnce = 32;
  auto *pool = call.attrs<RoiAlignAttrs>().takeMax ? poolRegion<true> : poolRegion<false>;
  const Shape &shape = call.input(0).shape;
  const int64_t regions = call.input(2).size();
  int64_t most = 0;
  for (int64_t region = 0; region < regions; ++region) {
    if (auto image = loadElement<int64_t>(call.input(2), region); image < 0 || image >= shape[0])
      return makeError("index ", image, " is out of range for a batch of ", shape[0]);
    most =
        std::max(most, RegionAxis(call, region, 0).count() + RegionAxis(call, region, 1).count());
  }
  MODEL_ASSIGN(rooms, Rooms::reserve<Neighbours>(call, most));
  // The regions of a few planes come together, while those are in the cache.
  call.pool().forEach(regions * divideUp(shape[1], kPlanesAtOnce),
                      [&](int64_t task, int64_t thread) {
                        const int64_t first = task / regions * kPlanesAtOnce;
                        pool(call, task % regions, first, std::min(first + kPlanesAtOnce, shape[1]),
                             rooms.of<Neighbours>(thread));
                      });
  return call.resources->checkCancelled();
}

} // namespace

PLAIN_KERNEL(Resize, resize, resize);
PLAIN_KERNEL(RoiAlign, roi_align, roiAlign);

} // namespace model_mlir::kernels
