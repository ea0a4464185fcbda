// The operators between quantized layers, from bytes to bytes.

#include "Kernels/Define.h"
#include "Kernels/Pool.h"
#include "Kernels/Strided.h"
#include "Simd/Quantized.h"

#include <numeric>

namespace model_mlir::kernels {
namespace {

/// So many floats stay in the first cache between the steps of a kernel.
constexpr int64_t kPiece = 1024;

template <Elementwise Op> Status binary(const Call &call) {
  const auto &attrs = call.attrs<QuantizedBinaryAttrs>();
  const StridedWalk<2> walk = broadcastWalk<2>(call);
  const auto [aStep, bStep] = walk.steps();
  walk.inParallel(call.pool(), [&, aStep = aStep, bStep = bStep](int64_t offset, const auto &from,
                                                                 int64_t total) {
    alignas(64) float a[kPiece], b[kPiece];
    for (int64_t done = 0; done < total; done += kPiece) {
      const int64_t count = std::min(kPiece, total - done);
      simd::dequantize(call.data<uint8_t>(0) + from[0] + done * aStep, attrs.lhsType, a,
                       aStep ? count : 1);
      simd::dequantize(call.data<uint8_t>(1) + from[1] + done * bStep, attrs.rhsType, b,
                       bStep ? count : 1);
      simd::apply(Op, {{{a, aStep}, {b, bStep}}}, a, count);
      if (attrs.min != -INFINITY || attrs.max != INFINITY)
        simd::activate(a, a, count, Activation::None, attrs.min, attrs.max);
      simd::quantize(a, attrs.resultType, call.output().as<uint8_t>() + offset + done, count);
    }
  });
  return {};
}

Status lookup(const Call &call) {
  call.pool().forRanges(call.output().size(), 1, [&](int64_t first, int64_t last) {
    simd::lookUp(call.data<uint8_t>(0) + first, call.data<uint8_t>(1),
                 call.output().as<uint8_t>() + first, last - first);
  });
  return {};
}

/// Writes the sum over `divisor` of `count` rows, each of `width` bytes.
template <typename Row>
void average(const Row &row, int64_t count, int64_t width, float divisor, Uniform from, Uniform to,
             uint8_t *result) {
  const auto sign = uint8_t(from.lowest());
  const int64_t zeros = count * (from.zeroPoint - from.lowest());
  // A run of rows cannot overflow 16 bits.
  constexpr int64_t kRun = 256;
  for (int64_t done = 0; done < width; done += kPiece) {
    const int64_t piece = std::min(kPiece, width - done);
    int64_t totals[kPiece];
    std::fill_n(totals, piece, -zeros);
    for (int64_t first = 0; first < count; first += kRun) {
      uint16_t sums[kPiece];
      std::fill_n(sums, piece, 0);
      for (int64_t r = first; r < std::min(count, first + kRun); ++r) {
        const uint8_t *bytes = row(r) + done;
        for (int64_t i = 0; i < piece; ++i)
          sums[i] += bytes[i] ^ sign;
      }
      for (int64_t i = 0; i < piece; ++i)
        totals[i] += sums[i];
    }
    float means[kPiece];
    for (int64_t i = 0; i < piece; ++i)
      means[i] = float(totals[i]) * from.scale / divisor;
    simd::quantize(means, to, result + done, piece);
  }
}

Status avgPool(const Call &call) {
  const auto &attrs = call.attrs<QuantizedPoolAttrs>();
  const Window w(call, attrs, attrs.kernel);
  return forWindows<uint8_t>(call, w,
                             [&](const Triple &at, int64_t offset, const uint8_t *const *pixels,
                                 int64_t count, int64_t channels) {
                               average([&](int64_t r) { return pixels[r]; }, count, channels,
                                       divisorOf(w, at, count, attrs.countPads), attrs.inputType,
                                       attrs.resultType, call.output().as<uint8_t>() + offset);
                             });
}

Status maxPool(const Call &call) {
  const auto &attrs = call.attrs<QuantizedPoolAttrs>();
  auto *result = call.output().as<uint8_t>();
  MODEL_TRY(forWindows<uint8_t>(call, Window(call, attrs, attrs.kernel),
                                [&](const Triple &, int64_t offset, const uint8_t *const *pixels,
                                    int64_t count, int64_t channels) {
                                  simd::greatestBytes(pixels, count, attrs.inputType.type,
                                                      result + offset, channels);
                                }));
  if (attrs.inputType == attrs.resultType)
    return {};
  uint8_t table[256];
  float values[256];
  std::iota(table, table + 256, 0);
  simd::dequantize(table, attrs.inputType, values, 256);
  simd::quantize(values, attrs.resultType, table, 256);
  simd::lookUp(result, table, result, call.output().size());
  return {};
}

Status mean(const Call &call) {
  const auto &attrs = call.attrs<QuantizedMeanAttrs>();
  const Shape &shape = call.input(0).shape;
  const int64_t count = product(shape, attrs.first, attrs.last), inner = product(shape, attrs.last);
  call.pool().forRanges(
      product(shape, 0, attrs.first), count * inner, [&](int64_t first, int64_t last) {
        for (int64_t i = first; i < last; ++i)
          average([&](int64_t r) { return call.data<uint8_t>(0) + (i * count + r) * inner; }, count,
                  inner, float(count), attrs.inputType, attrs.resultType,
                  call.output().as<uint8_t>() + i * inner);
      });
  return {};
}

} // namespace

PLAIN_KERNEL(QuantizedAdd, quantized_add, binary<Elementwise::Add>);
PLAIN_KERNEL(QuantizedMul, quantized_mul, binary<Elementwise::Mul>);
PLAIN_KERNEL(Lookup, lookup, lookup);
PLAIN_KERNEL(QuantizedAvgPool, quantized_avg_pool, avgPool);
PLAIN_KERNEL(QuantizedMaxPool, quantized_max_pool, maxPool);
PLAIN_KERNEL(QuantizedMean, quantized_mean, mean);

} // namespace model_mlir::kernels
