// Conversions between floats and their quantized forms.

#include "Kernels/Define.h"
#include "Kernels/Indices.h"
#include "Kernels/QuantizedWeight.h"

#include <mutex>

namespace model_mlir::kernels {

static void quantizeAll(ThreadPool &pool, const Tensor &floats, Uniform type, uint8_t *bytes) {
  pool.forRanges(floats.size(), 1, [&](int64_t first, int64_t last) {
    simd::quantize(floats.as() + first, type, bytes + first, last - first);
  });
}

Uniform dynamicTypeOf(ThreadPool &pool, const Tensor &floats) {
  simd::Range whole;
  std::mutex guard;
  pool.forRanges(floats.size(), 1, [&](int64_t first, int64_t last) {
    const simd::Range part = simd::rangeOf(floats.as() + first, last - first);
    std::lock_guard lock(guard);
    whole = whole.joined(part);
  });
  return whole.spanned();
}

Uniform toBytes(ThreadPool &pool, const Tensor &tensor, Uniform type, DType wanted,
                uint8_t *bytes) {
  if (!type.isQuantized()) {
    type = storedAs(dynamicTypeOf(pool, tensor), wanted);
    quantizeAll(pool, tensor, type, bytes);
    return type;
  }
  const uint8_t sign = type.type == wanted ? 0 : 0x80;
  pool.forRanges(divideUp(tensor.size(), 8), 1, [&](int64_t first, int64_t last) {
    std::transform(tensor.as<uint8_t>() + 8 * first,
                   tensor.as<uint8_t>() + std::min(8 * last, tensor.size()), bytes + 8 * first,
                   [sign](uint8_t byte) { return byte ^ sign; });
  });
  return storedAs(type, wanted);
}

namespace {

Status quantize(const Call &call) {
  quantizeAll(call.pool(), call.input(0), call.attrs<QuantizeAttrs>().resultType,
              call.output().as<uint8_t>());
  return {};
}

void dequantizeAll(const Call &call, const uint8_t *bytes, Uniform type) {
  call.pool().forRanges(call.output().size(), 1, [&](int64_t first, int64_t last) {
    simd::dequantize(bytes + first, type, call.output().as() + first, last - first);
  });
}

Status dequantize(const Call &call) {
  dequantizeAll(call, call.data<uint8_t>(0), call.attrs<DequantizeAttrs>().inputType);
  return {};
}

Status dynamicQuantize(const Call &call) {
  const Uniform type =
      toBytes(call.pool(), call.input(0), {}, DType::U8, call.output().as<uint8_t>());
  *call.output(1).as() = type.scale;
  *call.output(2).as<uint8_t>() = type.zeroPoint;
  return {};
}

Status fakeQuantize(const Call &call) {
  const auto [rounding, inputGroup] = call.attrs<FakeQuantizeAttrs>();
  const Tensor &input = call.input(0);
  float *output = call.output().as();
  if (rounding == InputRounding::None) {
    std::copy_n(input.as(), input.size(), output);
    return {};
  }
  MODEL_ASSIGN(bytes, call.workspace<uint8_t>(input.size()));
  if (rounding == InputRounding::PerTensor) {
    dequantizeAll(call, bytes, toBytes(call.pool(), input, {}, DType::U8, bytes));
    return {};
  }
  const int64_t features = input.shape.back(), group = inputGroup ? inputGroup : features;
  for (int64_t at = 0, count = 0; at < input.size(); at += count) {
    count = std::min(group, features - at % features);
    Uniform type;
    if (inputGroup) {
      simd::Rounding found{};
      simd::roundGroups(input.as() + at, count, count, reinterpret_cast<int8_t *>(bytes), &found);
      type = {found.scale, 0, DType::I8};
    } else {
      type = simd::rangeOf(input.as() + at, count).spanned();
      simd::quantize(input.as() + at, type, bytes, count);
    }
    simd::dequantize(bytes, type, output + at, count);
  }
  return {};
}

Status dequantizeWeight(const Call &call) {
  const auto &attrs = call.attrs<DequantizeWeightAttrs>();
  const QuantizedWeight weight(call.input(0), call.input(1), call.data<int8_t>(2),
                               product(call.output().shape, 1), attrs.bits, attrs.groupSize);
  call.pool().forRanges(weight.rows, weight.features, [&](int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row)
      weight.expand(row, call.output().as() + row * weight.features);
  });
  return {};
}

Status quantizedGather(const Call &call) {
  const auto &attrs = call.attrs<QuantizedGatherAttrs>();
  const QuantizedWeight weight(call.input(1), call.input(2), call.data<int8_t>(3), attrs.features,
                               attrs.bits, attrs.groupSize);
  const Indices indices(call.input(0));
  MODEL_TRY(indices.check(Ints(&weight.rows, 1)));
  MODEL_TRY(indices.checkRows(call, call.input(1), weight.rows));
  call.pool().forRanges(call.input(0).size(), weight.features, [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i)
      weight.expand(indices.get(i, weight.rows), call.output().as() + i * weight.features);
  });
  return {};
}

} // namespace

PLAIN_KERNEL(Quantize, quantize, quantize);
PLAIN_KERNEL(Dequantize, dequantize, dequantize);
PLAIN_KERNEL(DynamicQuantize, dynamic_quantize, dynamicQuantize);
PLAIN_KERNEL(FakeQuantize, fake_quantize, fakeQuantize);
PLAIN_KERNEL(DequantizeWeight, dequantize_weight, dequantizeWeight);
SPARSE_KERNEL(QuantizedGather, quantized_gather, quantizedGather, 1);

} // namespace model_mlir::kernels
