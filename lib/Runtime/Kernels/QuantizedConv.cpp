#include "Kernels/ByteConv.h"
#include "Kernels/Define.h"
#include "Kernels/Rooms.h"

namespace model_mlir::kernels {

void ByteConv::run(ThreadPool &pool, const std::byte *panels, const simd::Destination &to,
                   std::byte *workspace) const {
  const int64_t in = w.inputChannels / groups, out = w.outputChannels / groups,
                pixels = volume(w.output);
  auto *offsets = reinterpret_cast<int64_t *>(workspace);
  auto *copy = reinterpret_cast<uint8_t *>(workspace + offsetBytes()), *padded = copy + copyBytes();
  const Uniform type =
      copies() ? toBytes(pool, input, inputType, layout.inputType(), copy) : inputType;
  const simd::Rounding rounding{type.scale, type.zeroPoint};

  simd::IntegerGemm product{pixels, out,     nullptr, w.inputChannels, &rounding, 0,
                            layout, nullptr, to};
  int64_t images = w.batch;
  if (isPointwise(w)) {
    product.rows *= std::exchange(images, 1);
  } else {
    product.rowOffsets = offsets;
    product.tapOffsets = listOffsets(w, groups, offsets);
  }
  for (int64_t image = 0; image < images; ++image) {
    const uint8_t *bytes =
        (copies() ? copy : input.as<uint8_t>()) + image * volume(w.input) * w.inputChannels;
    if (isPadded(w))
      padImage(pool, w, uint8_t(type.zeroPoint), padded,
               [&, image = std::exchange(bytes, padded)](int64_t z, int64_t y, uint8_t *to) {
                 const int64_t row = w.input[2] * w.inputChannels;
                 std::copy_n(image + (z * w.input[1] + y) * row, row, to);
               });
    auto runGroup = [&](int64_t group, ThreadPool &threads) {
      simd::IntegerGemm part = product;
      part.a = bytes + group * in;
      part.panels = panels + group * divideUp(out, layout.width) * layout.bytes();
      part.destination = to.at(image * pixels, group * out);
      multiplyIntegers(threads, part);
    };
    if (groups == 1) {
      runGroup(0, pool);
      continue;
    }
    pool.forEach(groups, [&](int64_t group, int64_t) {
      ThreadPool alone;
      runGroup(group, alone);
    });
  }
}

namespace {

class QuantizedConv : public Operator {
  struct Problem {
    explicit Problem(const Call &call)
        : attrs(call.attrs<QuantizedConvAttrs>()), w(convWindow<QuantizedConvAttrs>(call)),
          weight(call.input(1), call.input(4), call.data<int8_t>(5),
                 product(call.input(1).shape, 1), 8, 0),
          layout(weight.wholeLayout(ByteConv::taps(w, attrs.groups))),
          isDepthwise(attrs.groups > 1 && weight.rows == attrs.groups &&
                      call.input(1).shape.back() == 1 && call.input(1).rank() < 5) {}

    const QuantizedConvAttrs &attrs;
    Window w;
    QuantizedWeight weight;
    simd::PanelLayout layout;
    bool isDepthwise;
  };

  Status prepare(const Call &call) override {
    const Problem p(call);
    if (!LayerWeight::isOwned(call) || !p.weight.rows)
      return {};
    if (!p.isDepthwise)
      return packed.prepare(call, p.weight, p.layout, p.attrs.groups);
    PackedWeights &store = call.resources->packed;
    const PackedWeights::Key rest = store.keyFor(call.input(4), call.inputs[5], {});
    MODEL_ASSIGN(memory,
                 store.get(call.input(1), {'q', rest.weight, rest.bias, int64_t(rest.format)},
                           call.input(1).size() * sizeof(float), [&](std::byte *to) {
                             expandByTap(p.weight, reinterpret_cast<float *>(to));
                           }));
    depthwiseWeights = reinterpret_cast<const float *>(memory);
    return {};
  }

  Status run(const Call &call) override {
    const Problem p(call);
    return p.isDepthwise ? runDepthwise(call, p) : runProduct(call, p);
  }

  Status runProduct(const Call &call, const Problem &p) const {
    const ByteConv conv{p.w, p.attrs.groups, p.layout, call.input(0), p.attrs.inputType};
    const int64_t room =
        packed.isPacked() ? 0 : roundUp(LayerWeight::bytes(p.weight, p.layout, conv.groups), 64);
    MODEL_ASSIGN(workspace, call.workspace<std::byte>(room + conv.workspaceBytes()));
    conv.run(call.pool(), packed.get(call, p.weight, p.layout, workspace, conv.groups),
             destinationOf<QuantizedConvAttrs>(call), workspace + room);
    return {};
  }

  /// Writes a depthwise weight as floats, [taps, channels].
  static void expandByTap(const QuantizedWeight &weight, float *floats) {
    for (int64_t channel = 0; channel < weight.rows; ++channel) {
      const float scale = weight.scale(channel, 0);
      for (int64_t tap = 0; tap < weight.features; ++tap)
        floats[tap * weight.rows + channel] =
            float(weight.integer(channel, tap) - weight.zero(channel, 0)) * scale;
    }
  }

  /// There are no sums over channels for a dot product to take, so each thread turns the few input
  /// rows that it needs into floats, which stay in its cache.
  Status runDepthwise(const Call &call, const Problem &p) const {
    const Window &w = p.w;
    ThreadPool &pool = call.pool();
    const int64_t channels = w.inputChannels, inputRow = w.input[2] * channels,
                  outputRow = w.output[2] * channels, held = std::min(w.span(1), w.input[1]);
    const int64_t pointers = roundUp(4 * w.kernel[1], 16),
                  weightFloats = depthwiseWeights ? 0 : roundUp(call.input(1).size(), 16);
    const bool rounds = !p.attrs.inputType.isQuantized();
    MODEL_ASSIGN(rooms, Rooms::reserve(call, pointers + held * inputRow + outputRow));
    MODEL_ASSIGN(expanded,
                 call.workspace(weightFloats + (rounds ? divideUp(call.input(0).size(), 4) : 0)));
    auto *copy = reinterpret_cast<uint8_t *>(expanded + weightFloats);
    if (!depthwiseWeights)
      expandByTap(p.weight, expanded);
    const Uniform type =
        rounds ? toBytes(pool, call.input(0), {}, DType::U8, copy) : p.attrs.inputType;
    const uint8_t *input = rounds ? copy : call.data<uint8_t>(0);
    const float *weights = depthwiseWeights ? depthwiseWeights : expanded;
    const simd::Destination to = destinationOf<QuantizedConvAttrs>(call);

    const int64_t bands = std::min(w.output[1], divideUp(pool.size(), w.batch));
    pool.forEach(w.batch * bands, [&](int64_t task, int64_t thread) {
      const auto **rows = rooms.of<const float *>(thread), **taps = rows + w.kernel[1];
      float *ring = rooms.of(thread) + pointers, *sums = ring + held * inputRow;
      const int64_t image = task / bands, band = task % bands;
      for (int64_t y = w.output[1] * band / bands, next = 0; y < w.output[1] * (band + 1) / bands;
           ++y) {
        const int64_t top = w.source(1, y, 0), bottom = std::min(top + w.span(1), w.input[1]);
        for (next = std::max(next, top); next < bottom; ++next)
          simd::dequantize(input + (image * w.input[1] + next) * inputRow, type,
                           ring + next % held * inputRow, inputRow);
        int64_t count = 0;
        for (auto [dy, last] = w.taps(1, y); dy < last; ++dy, ++count) {
          rows[count] = ring + w.source(1, y, dy) % held * inputRow;
          taps[count] = weights + dy * w.kernel[2] * channels;
        }
        simd::depthwise({rows,
                         taps,
                         count,
                         channels,
                         w.input[2],
                         w.output[2],
                         w.kernel[2],
                         w.stride[2],
                         w.dilation[2],
                         w.before[2],
                         sums,
                         {to.bias}});
        simd::Destination row = to.at((image * w.output[1] + y) * w.output[2], 0);
        row.bias = nullptr;
        simd::deliver(sums, 1, 0, outputRow, row);
      }
    });
    return {};
  }

  LayerWeight packed;
  const float *depthwiseWeights = nullptr;
};

} // namespace

PLAIN_OPERATOR(QuantizedConv, quantized_conv, QuantizedConv);

} // namespace model_mlir::kernels
