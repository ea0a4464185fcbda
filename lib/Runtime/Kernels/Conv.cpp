#include "Kernels/Conv.h"
#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Kernels/Widen.h"

namespace model_mlir::kernels {

extern const Kernel plain_conv;

namespace {

Result<ConvWeight> weightOf(const Call &call, Buffer &room) {
  MODEL_ASSIGN(floats, widenWeight(call.input(1), room));
  const auto &attrs = call.attrs<ConvAttrs>();
  const Shape &shape = call.input(1).shape;
  return ConvWeight{floats, shape[0], product(spatialOf(shape, attrs.layout)),
                    attrs.layout == Layout::ChannelsLast ? shape.back() : shape[1], attrs.groups};
}

const ConvAlgorithm &exactAlgorithm(const ConvWeight &weight) {
  return weight.in == 1 && weight.out == weight.groups && weight.groups > 1 ? kDepthwiseConv
                                                                            : kDirectConv;
}

/// Swaps the last two dimensions of [batch, rows, columns].
float *transposed(ThreadPool &pool, const float *from, int64_t batch, int64_t rows, int64_t columns,
                  float *to) {
  copyStrided(pool, from, {rows * columns, 1, columns}, {DType::F32, {batch, columns, rows}, to});
  return to;
}

bool isChannelsLast(const Call &call) {
  return call.attrs<ConvAttrs>().layout == Layout::ChannelsLast;
}

bool takesRows(const Call &call) {
  return isChannelsLast(call) && call.attrs<ConvAttrs>().groups == 1;
}

/// So few channels are an image's colours, which are gathered as the image is padded.
bool takesPlanes(const Call &call) {
  const Shape &shape = call.input(0).shape;
  return takesRows(call) && !shape.empty() && shape.back() >= 1 && shape.back() <= 4;
}

/// The plain kernel stands in for the native one, so the two take the same.
constexpr Sharing kConvs = {
    .reads =
        [](const Call &call, size_t input) {
          return input || !takesRows(call) ? Spacing::Dense
                 : takesPlanes(call)       ? Spacing::Any
                                           : Spacing::Rows;
        },
    .writesRows = [](const Call &call) { return takesRows(call) && hasNoResidual(call); },
    .runsTail = isChannelsLast};

ConvProblem problemOf(const Call &call) {
  ConvProblem problem{convWindow(call),   call.attrs<ConvAttrs>().groups, call.data(0), nullptr,
                      call.output().as(), epilogueOf<ConvAttrs>(call)};
  if (takesPlanes(call)) {
    if (const Shape strides = inputStrides(call, 0); strides != stridesOf(call.input(0).shape))
      problem.inputStrides = strides;
  } else if (takesRows(call)) {
    problem.inputPitch = inputPitch(call);
  }
  if (takesRows(call))
    problem.outputPitch = outputPitch(call);
  problem.tail = call.tail;
  return problem;
}

/// Packs its weight on every run, and takes either layout.
Status conv(const Call &call) {
  ThreadPool &pool = call.pool();
  Buffer room;
  MODEL_ASSIGN(weight, weightOf(call, room));
  const ConvAlgorithm &algorithm = exactAlgorithm(weight);
  ConvProblem problem = problemOf(call);
  const Window &w = problem.window;
  const ConvMemory memory = algorithm.memory(pool, problem);
  MODEL_ASSIGN(rooms, Rooms::reserve(call, memory.room));
  const int64_t own = roundUp(memory.workspace, 16), packedFloats = algorithm.packedFloats(weight);
  const int64_t copies =
      w.channelsLast ? 0 : call.input(0).size() + call.input(1).size() + call.output().size();
  MODEL_ASSIGN(workspace, call.workspace(own + packedFloats + copies));
  float *packed = workspace + own;
  if (!w.channelsLast) {
    float *input = packed + packedFloats, *filter = input + call.input(0).size();
    problem.input =
        transposed(pool, problem.input, w.batch, w.inputChannels, volume(w.input), input);
    weight.data = transposed(pool, weight.data, weight.out, weight.in, weight.taps, filter);
    problem.output = filter + call.input(1).size();
    if (call.has(3))
      problem.epilogue.residual = transposed(pool, call.data(3), w.batch, w.outputChannels,
                                             volume(w.output), call.output().as());
  }
  algorithm.pack(pool, weight, packed);
  problem.packed = packed;
  algorithm.run(pool, problem, workspace, rooms);
  if (!w.channelsLast)
    transposed(pool, problem.output, w.batch, volume(w.output), w.outputChannels,
               call.output().as());
  return {};
}

class PackedConv : public Operator {
  Status prepare(const Call &call) override {
    Buffer room;
    MODEL_ASSIGN(weight, weightOf(call, room));
    const bool relaxed = call.attrs<ConvAttrs>().relaxed;
    algorithm = winogradFor(convWindow(call), weight, relaxed);
    algorithm = algorithm ? algorithm : lineConvFor(convWindow(call), weight);
    algorithm = algorithm ? algorithm : &exactAlgorithm(weight);
    weight.multiplier = multiplier = &algorithm->multiplierFor(weight, relaxed);
    MODEL_ASSIGN(memory, call.resources->packed.get(
                             call.input(1),
                             {algorithm->id, simd::panelWidth(), weight.groups, multiplier->id},
                             algorithm->packedFloats(weight) * sizeof(float), [&](std::byte *to) {
                               algorithm->pack(call.pool(), weight, reinterpret_cast<float *>(to));
                             }));
    packed = reinterpret_cast<const float *>(memory);
    return {};
  }

  Status run(const Call &call) override {
    std::atomic<bool> spoilt = false;
    ConvProblem problem = problemOf(call);
    problem.packed = packed;
    problem.spoilt = &spoilt;
    problem.multiplier = multiplier;
    const ConvMemory memory = algorithm->memory(call.pool(), problem);
    MODEL_ASSIGN(workspace, call.workspace(memory.workspace));
    MODEL_ASSIGN(rooms, Rooms::reserve(call, memory.room));
    algorithm->run(call.pool(), problem, workspace, rooms);
    return spoilt ? runInstead(plain_conv, call) : Status();
  }

  const ConvAlgorithm *algorithm = nullptr;
  const simd::Multiplier *multiplier = nullptr;
  const float *packed = nullptr;
};

/// Multiplies each input pixel by the whole weight, then adds the products where they land.
Status convTranspose(const Call &call) {
  ThreadPool &pool = call.pool();
  const Window w = convWindow<ConvTransposeAttrs>(call);
  const int64_t groups = call.attrs<ConvTransposeAttrs>().groups, in = w.inputChannels / groups,
                out = w.outputChannels / groups;
  const int64_t pixels = volume(w.input), outputPixels = volume(w.output), taps = volume(w.kernel),
                columns = taps * out;
  const int64_t pixelStride = w.channelsLast ? w.outputChannels : 1,
                channelStride = w.channelsLast ? 1 : outputPixels;
  const int64_t band = std::clamp<int64_t>((1 << 20) / std::max<int64_t>(columns, 1), 1,
                                           std::max<int64_t>(pixels, 1));
  MODEL_ASSIGN(rooms, unpackedRooms(call, in));
  MODEL_ASSIGN(products,
               call.workspace(band * columns + (w.channelsLast ? 0 : call.input(0).size())));
  Buffer room;
  MODEL_ASSIGN(weight, widenWeight(call.input(1), room));
  const float *input = w.channelsLast ? call.data(0)
                                      : transposed(pool, call.data(0), w.batch, w.inputChannels,
                                                   pixels, products + band * columns);

  for (int64_t image = 0; image < w.batch; ++image) {
    float *output = call.output().as() + image * outputPixels * w.outputChannels;
    for (int64_t pixel = 0; pixel < outputPixels; ++pixel)
      for (int64_t c = 0; c < w.outputChannels; ++c)
        output[pixel * pixelStride + c * channelStride] = call.has(2) ? call.data(2)[c] : 0;
    for (int64_t group = 0; group < groups && columns; ++group) {
      for (int64_t first = 0; first < pixels; first += band) {
        const int64_t count = std::min(band, pixels - first);
        multiplyUnpacked(pool,
                         {count, columns, in,
                          input + (image * pixels + first) * w.inputChannels + group * in,
                          w.inputChannels, nullptr, products, columns},
                         {weight + group * in * columns, DType::F32, columns, 1}, rooms);
        for (int64_t pixel = 0; pixel < count; ++pixel) {
          const auto [z, y, x] = unflatten(first + pixel, w.input);
          for (auto [dz, lastZ] = w.taps(0, z, 0, w.output[0]); dz < lastZ; ++dz)
            for (auto [dy, lastY] = w.taps(1, y, 0, w.output[1]); dy < lastY; ++dy)
              for (auto [dx, lastX] = w.taps(2, x, 0, w.output[2]); dx < lastX; ++dx) {
                const int64_t tap = flatten({dz, dy, dx}, w.kernel);
                const float *from = products + pixel * columns + (w.channelsLast ? tap * out : tap);
                float *to = output +
                            flatten({w.source(0, z, dz), w.source(1, y, dy), w.source(2, x, dx)},
                                    w.output) *
                                pixelStride +
                            group * out * channelStride;
                for (int64_t c = 0; c < out; ++c)
                  to[c * channelStride] += from[w.channelsLast ? c : c * taps];
              }
        }
      }
    }
  }
  return {};
}

} // namespace

SHARING_KERNEL(Conv, conv, kConvs, conv);
PLAIN_KERNEL(ConvTranspose, conv_transpose, convTranspose);
NATIVE_OPERATOR(Conv, conv, kConvs, PackedConv);

} // namespace model_mlir::kernels
