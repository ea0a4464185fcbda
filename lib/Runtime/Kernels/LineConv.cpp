// Winograd's algorithm along one axis, for a kernel of any length and dilation.
//
// A tile of Points inputs becomes as many points, and their products become four outputs. A long
// kernel is cut into pieces four taps apart. Each piece then reads the next tile, so a point's
// product runs over the channels of several tiles in a row, and the input is transformed once. With
// a dilation, each phase of the line is a line of its own.

#include "Kernels/Points.h"

namespace model_mlir::kernels {
namespace {

constexpr int64_t kStep = simd::kLineStep;

/// The last piece has up to `points - 3` taps.
constexpr int64_t piecesOf(int64_t taps, int64_t points) {
  return 1 + divideUp(std::max<int64_t>(taps - (points - kStep + 1), 0), kStep);
}

template <int Points> struct Transforms {
  static constexpr int kTaps = Points - kStep + 1, kFinite = Points - 1;

  constexpr Transforms() {
    // These round least, of simple numbers. The last point is at infinity.
    const double a = simd::kWinogradPoints[0], b = simd::kWinogradPoints[1];
    using List = std::array<double, 7>;
    const List at = Points == 6   ? List{0, a, -a, b, -b}
                    : Points == 7 ? List{0, 1, -1, 0.5, -0.5, -3}
                                  : List{0, 1, -1, 0.5, -0.5, 2, -2};
    for (int point = 0; point < Points; ++point) {
      // The polynomial that vanishes at every other point, and its value at this one.
      std::array<double, Points> polynomial = {1};
      double value = 1, power = 1;
      for (int other = 0; other < kFinite; ++other) {
        if (other == point)
          continue;
        for (int i = Points - 1; i >= 0; --i)
          polynomial[i] = (i ? polynomial[i - 1] : 0) - at[other] * polynomial[i];
        value *= point < kFinite ? at[point] - at[other] : 1;
      }
      for (int i = 0; i < Points; ++i) {
        input[point][i] = float(polynomial[i]);
        if (i < kTaps)
          weight[point][i] = point < kFinite ? float(power / value) : float(i == kTaps - 1);
        if (i < kStep)
          output[i][point] = point < kFinite ? float(power) : float(i == kStep - 1);
        power *= point < kFinite ? at[point] : 1;
      }
    }
  }

  float input[Points][Points] = {}, weight[Points][kTaps] = {}, output[kStep][Points] = {};
};

template <int Points> struct LineConv {
  static constexpr Transforms<Points> kTransforms = {};

  static int64_t depthOf(const ConvWeight &weight) {
    return piecesOf(weight.taps, Points) * weight.in;
  }

  static const simd::Multiplier &multiplierFor(const ConvWeight &weight, bool) {
    return simd::multiplierFor(depthOf(weight), weight.out, false);
  }

  static int64_t packedFloats(const ConvWeight &weight) {
    return Points * panelFloats(*weight.multiplier, depthOf(weight), weight.out);
  }

  /// The taps are packed first, so that the transform runs over whole panels.
  static void pack(ThreadPool &pool, const ConvWeight &weight, float *packed) {
    const simd::Multiplier &multiplier = *weight.multiplier;
    const int64_t panel = simd::panelWidth(), size = weight.in * panel,
                  pieces = piecesOf(weight.taps, Points), depth = depthOf(weight);
    pool.forRanges(
        divideUp(weight.out, panel), Points * pieces * size, [&](int64_t first, int64_t last) {
          std::vector<float> taps((weight.taps + pieces) * size);
          float *mixed = &taps[weight.taps * size];
          for (int64_t column = first * panel; column < last * panel; column += panel) {
            simd::pack({weight.data, DType::F32, 1, weight.taps * weight.in},
                       weight.taps * weight.in, column, std::min(panel, weight.out - column),
                       taps.data());
            for (int point = 0; point < Points; ++point) {
              for (int64_t piece = 0; piece < pieces; ++piece)
                simd::weighRows({kTransforms.weight[point], 1, 0},
                                {&taps[piece * kStep * size], DType::F32, size, 1},
                                piece + 1 < pieces ? kStep : weight.taps - piece * kStep, size,
                                mixed + piece * size, 0);
              multiplier.pack({mixed, DType::F32, panel, 1}, depth, 0, panel,
                              packed + point * panelFloats(multiplier, depth, weight.out) +
                                  panelFloats(multiplier, depth, column));
            }
          }
        });
  }

  struct Layout : PointLayout {
    /// The tiles that go through all three phases together, so that the weights are read seldom.
    static constexpr int64_t kBlock = 60;

    Layout(const ThreadPool &pool, const ConvProblem &p) {
      const Window &w = p.window;
      pieces = piecesOf(w.kernel[2], Points);
      phases = std::min(w.dilation[2], w.output[2]);
      const int64_t tiles = divideUp(divideUp(w.output[2], w.dilation[2]), kStep);
      block = std::min(tiles,
                       roundUp(divideUp(tiles, divideUp(tiles, kBlock)), p.multiplier->tileRows));
      blocks = divideUp(tiles, block);
      tasks = w.batch * phases * blocks;
      perThread = tasks >= 4 * pool.size();
      staged = p.multiplier->roomFor(block, pieces * w.inputChannels);
      place(w, Points, block + pieces - 1, block);
    }

    int64_t pieces, phases, block, blocks;
  };

  static void runBlock(ThreadPool &pool, const ConvProblem &p, const Layout &layout, int64_t task,
                       const float *zeros, float *points, const Rooms &rooms) {
    const Window &w = p.window;
    const int64_t in = w.inputChannels, out = w.outputChannels, gap = w.dilation[2],
                  depth = layout.pieces * in;
    const auto [image, block, phase] = unflatten(task, {w.batch, layout.blocks, layout.phases});
    const int64_t start = phase + block * layout.block * kStep * gap,
                  outputs = std::min(divideUp(std::max<int64_t>(w.output[2] - start, 0), gap),
                                     layout.block * kStep),
                  count = divideUp(outputs, kStep);
    if (count == 0)
      return;
    float *products = points + Points * layout.inStride;
    pool.forRanges(
        count + layout.pieces - 1, Points * in, [&, image = image](int64_t first, int64_t last) {
          for (int64_t tile = first; tile < last; ++tile) {
            const float *rows[Points];
            for (int64_t i = 0; i < Points; ++i) {
              const int64_t x = w.source(2, start, tile * kStep + i);
              rows[i] = x >= 0 && x < w.input[2] ? p.input + (image * w.input[2] + x) * p.inputPitch
                                                 : zeros;
            }
            simd::mixRows({kTransforms.input[0], rows, Points, in, points + tile * in, Points,
                           layout.inStride});
          }
        });
    const int64_t panel = simd::panelWidth(), width = roundUp(divideUp(out, pool.size()), panel),
                  parts = divideUp(out, width);
    pool.forEach(Points * parts, [&](int64_t index, int64_t thread) {
      const int64_t point = index / parts;
      simd::Gemm product{count,
                         out,
                         depth,
                         points + point * layout.inStride,
                         in,
                         p.packed + point * panelFloats(*p.multiplier, depth, out),
                         products + point * layout.outStride,
                         out};
      product.multiplier = p.multiplier;
      product.block(0, count, index % parts * width, width)
          .multiply(*p.multiplier, rooms.of(thread));
    });
    auto pixelOf = [&, image = image](int64_t tile) {
      return image * w.output[2] + start + tile * kStep * gap;
    };
    pool.forRanges(count, Points * out, [&](int64_t first, int64_t last) {
      for (int64_t tile = first; tile < last; ++tile) {
        const float *rows[Points];
        for (int64_t i = 0; i < Points; ++i)
          rows[i] = products + i * layout.outStride + tile * out;
        const int64_t offset = pixelOf(tile) * p.outputPitch;
        if (!simd::mixRows({kTransforms.output[0], rows, Points, out, p.output + offset,
                            std::min(kStep, outputs - tile * kStep), gap * p.outputPitch,
                            p.epilogue.at(offset, 0)}))
          *p.spoilt = true;
      }
      p.finish(pixelOf(first), std::min(outputs, last * kStep) - first * kStep, gap);
    });
  }
};

template <int Points>
constexpr ConvAlgorithm kLineConv = algorithmOnPoints<LineConv<Points>>('0' + Points);

} // namespace

const ConvAlgorithm *lineConvFor(const Window &w, const ConvWeight &weight) {
  // As over two axes. A large dilation leaves each phase few tiles, even of a long line.
  constexpr int64_t kLeastChannels = 32, kLeastTiles = 16, kMostDilation = 32;
  const int64_t taps = w.kernel[2];
  if (taps < 3 || w.kernel[0] * w.kernel[1] != 1 || w.stride[2] != 1 || w.input[0] != 1 ||
      w.input[1] != 1 || w.output[0] != 1 || w.output[1] != 1 || weight.groups != 1 ||
      std::min(weight.in, weight.out) < kLeastChannels || w.dilation[2] > kMostDilation ||
      (w.output[2] != kDynamic && w.output[2] < kLeastTiles * kStep * w.dilation[2]))
    return nullptr;
  // Twice the bytes of a large weight pay only on a line that is known to be long.
  constexpr int64_t kLargeWeight = 256 << 10, kLongLine = 512;
  if (weight.in * weight.out > kLargeWeight && (w.output[2] == kDynamic || w.output[2] < kLongLine))
    return nullptr;
  return taps == 3                                       ? &kLineConv<6>
         : 8 * piecesOf(taps, 8) < 7 * piecesOf(taps, 7) ? &kLineConv<8>
                                                         : &kLineConv<7>;
}

} // namespace model_mlir::kernels
