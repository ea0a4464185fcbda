#include "Kernels/Define.h"
#include "Kernels/Interpolation.h"
#include "Kernels/Rooms.h"
#include "Kernels/Strided.h"
#include "Kernels/Window.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

/// The samples along one axis that a point reads. An index of -1 reads zero.
struct Samples {
  int count = 1;
  int64_t index[4] = {};
  float weight[4] = {1};
};

float reflect(float x, float low, float high) {
  const float range = high - low;
  if (range <= 0)
    return low;
  const float folded = std::fmod(std::abs(x - low), 2 * range);
  return low + (folded > range ? 2 * range - folded : folded);
}

Samples gridSamples(const GridSampleAttrs &attrs, float coordinate, int64_t size) {
  const auto last = float(size - 1);
  const float low = attrs.alignCorners ? 0 : -0.5F, high = last - low;
  float x = low + (coordinate + 1) / 2 * (high - low);
  if (attrs.mode == Interpolation::Nearest)
    x = std::nearbyint(x);
  // PyTorch moves the point inside, and not its two samples. Only a NaN beside them can tell.
  const bool movesPoint = attrs.mode == Interpolation::Linear && attrs.border != Border::Zeros;
  if (movesPoint)
    x = std::clamp(attrs.border == Border::Reflection ? reflect(x, low, high) : x, 0.0F, last);
  const Border border = movesPoint ? Border::Zeros : attrs.border;
  Samples samples;
  samples.count = attrs.mode == Interpolation::Nearest  ? 1
                  : attrs.mode == Interpolation::Linear ? 2
                                                        : 4;
  for (int tap = 0; tap < samples.count; ++tap) {
    int64_t index = toIndex(x) - (samples.count == 4) + tap;
    samples.weight[tap] = samples.count == 1 ? 1 : filter(attrs.mode, float(index) - x, -0.75F);
    if (border == Border::Reflection)
      index = toIndex(reflect(float(index), low, high) + 0.5F);
    samples.index[tap] = border == Border::Zeros && (index < 0 || index >= size)
                             ? -1
                             : std::clamp<int64_t>(index, 0, size - 1);
  }
  return samples;
}

/// The elements of a plane that some points read, one point after another.
struct Taps {
  static constexpr int64_t kMost = 1024, kMostPerPoint = 64, kBand = 64;

  bool isFull() const { return count + kMostPerPoint > kMost || points == 3 * kBand; }

  void addPoint(const std::array<Samples, 3> &along, const Triple &sizes) {
    const int64_t first = count;
    for (int z = 0; z < along[0].count; ++z) {
      for (int y = 0; y < along[1].count; ++y) {
        for (int x = 0; x < along[2].count; ++x) {
          const Triple at = {along[0].index[z], along[1].index[y], along[2].index[x]};
          offsets[count] = flatten(at, sizes);
          weights[count] = along[0].weight[z] * along[1].weight[y] * along[2].weight[x];
          count += (at[0] | at[1] | at[2]) >= 0;
        }
      }
    }
    counts[points++] = uint8_t(count - first);
  }

  void sample(const float *plane, float *result) const {
    const int64_t *at = offsets;
    const float *weight = weights;
    for (int64_t point = 0; point < points; ++point) {
      const int own = counts[point];
      float sum = 0;
      if (own == 4) {
        sum = (weight[0] * plane[at[0]] + weight[1] * plane[at[1]]) +
              (weight[2] * plane[at[2]] + weight[3] * plane[at[3]]);
      } else {
        for (int i = 0; i < own; ++i)
          sum += weight[i] * plane[at[i]];
      }
      result[point] = sum;
      at += own;
      weight += own;
    }
  }

  /// The same for all the planes, from an image with channels last. `room` is for kBand pixels.
  void sample(const float *image, int64_t channels, float *room, float *result,
              int64_t planeSize) const {
    for (int64_t first = 0, tap = 0; first < points; first += kBand) {
      const int64_t band = std::min(kBand, points - first);
      for (int64_t point = 0; point < band; tap += counts[first + point++])
        simd::blendRows(image, offsets + tap, weights + tap, counts[first + point], channels,
                        room + point * channels);
      simd::transpose(room, channels, result + first, planeSize, band, channels);
    }
  }

  int64_t count = 0, points = 0;
  int64_t offsets[kMost];
  float weights[kMost];
  uint8_t counts[3 * kBand];
};

Status gridSample(const Call &call) {
  const auto &attrs = call.attrs<GridSampleAttrs>();
  const Shape &shape = call.input(0).shape;
  const int64_t axes = int64_t(shape.size()) - 2, channels = shape[1],
                points = product(call.output().shape, 2);
  Triple sizes = {1, 1, 1};
  std::copy_backward(shape.begin() + 2, shape.end(), sizes.end());
  // With enough of both, it pays to turn the input so that a point's channels are vectors.
  const int64_t pixels = volume(sizes);
  const bool turns = channels >= 8 && pixels > 0 && 4 * points >= pixels;
  MODEL_ASSIGN(turned, call.workspace(turns ? call.input(0).size() : 0));
  MODEL_ASSIGN(rooms, Rooms::reserve(call, turns ? Taps::kBand * channels : 0));
  if (turns)
    copyStrided(call.pool(), call.data(0), {channels * pixels, 1, pixels},
                {DType::F32, {shape[0], pixels, channels}, turned});
  call.pool().forRanges(
      shape[0] * points, 8 * channels, [&](int64_t first, int64_t last, int64_t thread) {
        while (first < last) {
          const int64_t image = first / points, start = first % points;
          Taps taps;
          for (; first < std::min(last, (image + 1) * points) && !taps.isFull(); ++first) {
            std::array<Samples, 3> along;
            for (int64_t i = 0; i < axes; ++i)
              along[2 - i] = gridSamples(attrs, call.data(1)[first * axes + i], sizes[2 - i]);
            taps.addPoint(along, sizes);
          }
          float *result = call.output().as() + image * channels * points + start;
          if (turns)
            taps.sample(turned + image * pixels * channels, channels, rooms.of(thread), result,
                        points);
          else
            for (int64_t plane = 0; plane < channels; ++plane)
              taps.sample(call.data(0) + (image * channels + plane) * pixels,
                          result + plane * points);
        }
      });
  return {};
}

} // namespace

PLAIN_KERNEL(GridSample, grid_sample, gridSample);

} // namespace model_mlir::kernels
