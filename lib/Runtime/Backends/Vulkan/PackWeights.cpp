#include "Transfer.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Ops/StoredIntegers.h"

#include <cstring>

namespace model_mlir::vulkan {

/// Columns are packed so many at a time, which keeps both sides in the cache.
constexpr int64_t kColumnsAtOnce = 4;

template <typename Lane>
static void packFloats(const Weight &weight, const Extents &extents, Lane *lanes,
                       ThreadPool &pool) {
  const PackedWeight &form = weight.form;
  const Tensor &from = weight.values;
  const int64_t taps = form.kernelHeight * form.kernelWidth, steps = texelsFor(form.inputs);
  // Where an output's weights start, and how far apart its inputs are.
  const int64_t inputStride = form.inputsFirst ? from.shape[1] * taps : taps;
  auto startOf = [&](int64_t output) {
    return form.inputsFirst
               ? output / from.shape[1] * form.inputs * inputStride + output % from.shape[1] * taps
               : output * form.inputs * taps;
  };
  auto texelOf = [&](int64_t column, int64_t input, int64_t tap) {
    if (form.kind == PackedWeight::Pointwise)
      return input / 4 * extents.width + 4 * column + input % 4;
    return (column * taps + tap) * (form.kind == PackedWeight::Depthwise ? 1 : 4 * steps) + input;
  };
  const int64_t inputs = form.kind == PackedWeight::Depthwise ? 1 : 4 * steps;
  pool.forRanges(divideUp(form.columns(), kColumnsAtOnce), 4 * kColumnsAtOnce * inputs * taps,
                 [&](int64_t first, int64_t last) {
                   for (int64_t block = first; block < last; ++block) {
                     const int64_t column = block * kColumnsAtOnce,
                                   count = std::min(kColumnsAtOnce, form.columns() - column);
                     std::array<int64_t, 4 * kColumnsAtOnce> starts;
                     for (int64_t i = 0; i < 4 * count; ++i)
                       starts[i] = 4 * column + i < form.outputs ? startOf(4 * column + i) : -1;
                     for (int64_t input = 0; input < inputs; ++input)
                       for (int64_t tap = 0; tap < taps; ++tap)
                         for (int64_t i = 0; i < count; ++i) {
                           Lane *texel = lanes + 4 * texelOf(column + i, input, tap);
                           for (int64_t lane = 0; lane < 4; ++lane) {
                             const int64_t start = starts[4 * i + lane],
                                           index = start + input * inputStride + tap;
                             texel[lane] =
                                 Lane(start < 0 || input >= form.inputs ? 0
                                      : from.type == DType::F32 ? from.as()[index]
                                                                : loadElement<float>(from, index));
                           }
                         }
                   }
                 });
}

/// Eight inputs of a row, as one word of nibbles or two of bytes. What lies past its end is zero.
static std::array<uint32_t, 2> wordsOf(const Weight &weight, const uint8_t *row, int64_t first) {
  const PackedWeight &form = weight.form;
  std::array<uint32_t, 2> words = {};
  for (int64_t i = 0; i < std::min<int64_t>(8, form.inputs - first); ++i) {
    if (form.bits == 8)
      words[i / 4] |= uint32_t(storedInteger(row, first + i, weight.storedBits) + 128)
                      << (i % 4 * 8);
    else
      words[0] |= uint32_t(row[(first + i) / 2] >> (i % 2 * 4) & 15) << (i % 4 * 8 + i / 4 * 4);
  }
  return words;
}

static void packQuantized(const Weight &weight, const Extents &extents, std::byte *texels,
                          ThreadPool &pool) {
  const PackedWeight &form = weight.form;
  const int64_t width = 4 * form.columns(), rowBytes = weight.values.shape[1],
                perEight = form.bits / 4;
  auto *words = reinterpret_cast<uint32_t *>(texels);
  std::byte *scales = texels + form.firstScale() * kTexelBytes;
  auto *zeros = reinterpret_cast<float *>(texels + form.firstZero() * kTexelBytes);
  if (width != form.outputs)
    std::memset(texels, 0, size_t(extents.bytes()));
  constexpr int64_t kOutputs = 4 * kColumnsAtOnce;
  pool.forRanges(
      divideUp(form.outputs, kOutputs), kOutputs * form.inputs, [&](int64_t first, int64_t last) {
        for (int64_t begin = first * kOutputs; begin < last * kOutputs; begin += kOutputs) {
          const int64_t end = std::min(begin + kOutputs, form.outputs);
          for (int64_t input = 0; input < form.inputs; input += 8)
            for (int64_t output = begin; output < end; ++output) {
              const auto eight =
                  wordsOf(weight, weight.values.as<uint8_t>() + output * rowBytes, input);
              for (int64_t i = 0; i < perEight; ++i)
                words[(input / 8 * perEight + i) * width + output] = eight[i];
            }
          for (int64_t group = 0; group < form.groups(); ++group)
            for (int64_t output = begin; output < end; ++output) {
              const int64_t from = output * form.groups() + group, to = group * width + output;
              if (form.narrowScales)
                reinterpret_cast<uint16_t *>(scales)[to] = weight.scales.as<uint16_t>()[from];
              else
                reinterpret_cast<float *>(scales)[to] = loadElement<float>(weight.scales, from);
              if (form.hasZeros)
                zeros[to] = weight.zeros.as<int8_t>()[from];
            }
        }
      });
}

void packWeight(const Weight &weight, const Extents &extents, std::byte *texels, ThreadPool &pool) {
  if (weight.form.isQuantized())
    packQuantized(weight, extents, texels, pool);
  else if (extents.half)
    packFloats(weight, extents, reinterpret_cast<Half *>(texels), pool);
  else
    packFloats(weight, extents, reinterpret_cast<float *>(texels), pool);
}

} // namespace model_mlir::vulkan
