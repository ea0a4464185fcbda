// Tiles of Side x Side input pixels become as many points, each point is one matrix product over
// channels, and the products become (Side - 2) x (Side - 2) output pixels.

#include "Kernels/Points.h"

namespace model_mlir::kernels {
namespace {

template <int Side> struct Winograd {
  static constexpr int64_t kPoints = Side * Side, kStep = Side - 2;
  /// The tiles that go through all three phases together. With this many, a thread's points stay
  /// near its cache.
  static constexpr int64_t kThreadBlock = 25, kSharedBlock = 96;

  /// What each of a kernel row's three taps gives to a point: its powers, over the value there of
  /// the polynomial that the input is transformed with.
  static constexpr std::array<float, 3> tapWeights(int point) {
    if (point == Side - 1)
      return {0, 0, 1};
    const double a = simd::kWinogradPoints[0], b = simd::kWinogradPoints[1];
    const std::array<double, 5> points =
        Side == 4 ? std::array<double, 5>{0, 1, -1} : std::array<double, 5>{0, a, -a, b, -b};
    double scale = 1;
    for (int other = 0; other < Side - 1; ++other)
      scale *= other == point ? 1 : points[point] - points[other];
    return {float(1 / scale), float(points[point] / scale),
            float(points[point] * points[point] / scale)};
  }

  /// The transforms magnify rounding too much for 16 bits.
  static const simd::Multiplier &multiplierFor(const ConvWeight &weight, bool) {
    return simd::multiplierFor(weight.in, weight.out, false);
  }

  static int64_t packedFloats(const ConvWeight &weight) {
    return kPoints * panelFloats(*weight.multiplier, weight.in, weight.out);
  }

  /// The taps are packed first, so that the transform runs over whole panels.
  static void pack(ThreadPool &pool, const ConvWeight &weight, float *packed) {
    const int64_t panel = simd::panelWidth(), size = weight.in * panel,
                  perPoint = panelFloats(*weight.multiplier, weight.in, weight.out);
    pool.forRanges(divideUp(weight.out, panel), kPoints * size, [&](int64_t first, int64_t last) {
      std::vector<float> taps(13 * size);
      float *row = &taps[9 * size], *point = &taps[12 * size];
      auto mix = [](const float *from, int64_t count, std::array<float, 3> factors, float *to) {
        simd::weighRows({factors.data(), 1, 0}, {from, DType::F32, count, 1}, 3, count, to, 0);
      };
      for (int64_t index = first; index < last; ++index) {
        simd::pack({weight.data, DType::F32, 1, 9 * weight.in}, 9 * weight.in, index * panel,
                   std::min(panel, weight.out - index * panel), taps.data());
        for (int y = 0; y < Side; ++y) {
          mix(taps.data(), 3 * size, tapWeights(y), row);
          for (int x = 0; x < Side; ++x) {
            mix(row, size, tapWeights(x), point);
            weight.multiplier->pack({point, DType::F32, panel, 1}, weight.in, 0, panel,
                                    packed + (y * Side + x) * perPoint +
                                        panelFloats(*weight.multiplier, weight.in, index * panel));
          }
        }
      }
    });
  }

  struct Layout : PointLayout {
    Layout(const ThreadPool &pool, const ConvProblem &p) {
      const Window &w = p.window;
      across = divideUp(w.output[2], kStep);
      perImage = across * divideUp(w.output[1], kStep);
      tiles = w.batch * perImage;
      // Each block reads all the weights, which must then come from a cache.
      perThread = tiles >= 3 * kThreadBlock * pool.size() &&
                  kPoints * w.inputChannels * w.outputChannels <= 1 << 20;
      const int64_t blocks = perThread ? roundUp(divideUp(tiles, kThreadBlock), pool.size())
                                       : divideUp(tiles, kSharedBlock);
      block =
          std::min(tiles, roundUp(divideUp(tiles, blocks), perThread ? 1 : p.multiplier->tileRows));
      tasks = divideUp(tiles, block);
      staged = p.multiplier->roomFor(block, w.inputChannels);
      place(w, kPoints, block, block);
    }

    int64_t across, perImage, tiles, block;
  };

  static void runBlock(ThreadPool &pool, const ConvProblem &p, const Layout &layout, int64_t task,
                       const float *zeros, float *points, const Rooms &rooms) {
    const Window &w = p.window;
    const int64_t first = task * layout.block, count = std::min(layout.block, layout.tiles - first),
                  in = w.inputChannels, out = w.outputChannels;
    float *products = points + kPoints * layout.inStride;
    auto corner = [&](int64_t tile) {
      const int64_t index = (first + tile) % layout.perImage;
      return Triple{(first + tile) / layout.perImage, index / layout.across * kStep,
                    index % layout.across * kStep};
    };
    pool.forEach(count, [&](int64_t tile, int64_t) {
      const auto [image, top, left] = corner(tile);
      const float *pixels[kPoints];
      for (int64_t i = 0; i < kPoints; ++i) {
        const int64_t y = top + i / Side - w.before[1], x = left + i % Side - w.before[2];
        pixels[i] = y >= 0 && y < w.input[1] && x >= 0 && x < w.input[2]
                        ? p.input + flatten({image, y, x}, w.input) * p.inputPitch
                        : zeros;
      }
      simd::winogradInput(Side, pixels, in, points + tile * in, layout.inStride);
    });
    pool.forEach(kPoints, [&](int64_t point, int64_t thread) {
      simd::Gemm{count,
                 out,
                 in,
                 points + point * layout.inStride,
                 in,
                 p.packed + point * panelFloats(*p.multiplier, in, out),
                 products + point * layout.outStride,
                 out}
          .multiply(*p.multiplier, rooms.of(thread));
    });
    pool.forRanges(count, kPoints * out, [&](int64_t begin, int64_t end) {
      for (int64_t tile = begin, unfinished = begin; tile < end; ++tile) {
        const auto [image, top, left] = corner(tile);
        const int64_t pixel = flatten({image, top, left}, w.output), offset = pixel * p.outputPitch,
                      rows = std::min(kStep, w.output[1] - top),
                      columns = std::min(kStep, w.output[2] - left);
        if (!simd::winogradOutput(Side, {products + tile * out, layout.outStride, out, rows,
                                         columns, w.output[2] * p.outputPitch, p.outputPitch,
                                         p.output + offset, p.epilogue.at(offset, 0)}))
          *p.spoilt = true;
        // Tiles that lie side by side are finished together.
        if (tile + 1 == end || left + columns == w.output[2]) {
          const int64_t before = (tile - std::exchange(unfinished, tile + 1)) * kStep;
          for (int64_t row = 0; row < rows; ++row)
            p.finish(pixel + row * w.output[2] - before, before + columns);
        }
      }
    });
  }
};

template <int Side> constexpr ConvAlgorithm kWinograd = algorithmOnPoints<Winograd<Side>>(Side);

} // namespace

const ConvAlgorithm *winogradFor(const Window &w, const ConvWeight &weight, bool relaxed) {
  // With fewer channels the transforms cost more than the products save. With fewer tiles, reading
  // the larger weights does.
  constexpr int64_t kLeastChannels = 16, kLeastTiles = 16;
  if (w.kernel != Triple{1, 3, 3} || w.stride != Triple{1, 1, 1} || w.dilation != Triple{1, 1, 1} ||
      w.input[0] != 1 || w.output[0] != 1 || weight.groups != 1 ||
      std::min(weight.in, weight.out) < kLeastChannels)
    return nullptr;
  auto hasTiles = [&](int64_t step) {
    return w.output[1] == kDynamic || w.output[2] == kDynamic ||
           double(divideUp(w.output[1], step)) * double(divideUp(w.output[2], step)) >= kLeastTiles;
  };
  if (hasTiles(4))
    return &kWinograd<6>;
  // The small tiles save too little to read 16/9 of a large weight, beside a quicker direct
  // product.
  constexpr int64_t kLargeWeight = 128 << 10;
  const bool directIsQuick =
      &kDirectConv.multiplierFor(weight, relaxed) != &simd::kPlainMultiplier &&
      (relaxed || weight.in * weight.out > kLargeWeight);
  return hasTiles(2) && !directIsQuick ? &kWinograd<4> : nullptr;
}

} // namespace model_mlir::kernels
