// A depthwise convolution with its pointwise neighbours, a row at a time. Each thread takes bands
// of output rows, and holds only the expanded rows that the window covers.

#include "Kernels/Conv.h"
#include "Kernels/Define.h"
#include "Kernels/Widen.h"

namespace model_mlir::kernels {
namespace {

enum Operand : size_t { Input, Weight, Bias, Residual, Expand, ExpandBias, Project, ProjectBias };

class SeparableConv : public Operator {
  /// Packs a weight once if it is owned, and otherwise whenever it is asked to.
  Status pack(const Call &call, Operand operand) {
    const Tensor &tensor = call.input(operand);
    const ConvAlgorithm &algorithm = operand == Weight ? kDepthwiseConv : kDirectConv;
    Buffer room;
    MODEL_ASSIGN(floats, widenWeight(tensor, room));
    ConvWeight weight{floats, tensor.shape[0], tensor.shape[1] * tensor.shape[2], tensor.shape[3],
                      operand == Weight ? tensor.shape[0] : 1};
    weight.multiplier = multipliers[operand] =
        &algorithm.multiplierFor(weight, call.attrs<SeparableConvAttrs>().relaxed);
    const uint64_t bytes = algorithm.packedFloats(weight) * sizeof(float);
    auto write = [&](std::byte *to) {
      algorithm.pack(call.pool(), weight, reinterpret_cast<float *>(to));
      packed[operand] = reinterpret_cast<const float *>(to);
    };
    if (!call.owns(operand)) {
      MODEL_TRY(unowned[operand].reserve(bytes, &call.resources->budget));
      write(unowned[operand].data());
      return {};
    }
    MODEL_ASSIGN(memory, call.resources->packed.get(tensor,
                                                    {algorithm.id, simd::panelWidth(),
                                                     weight.groups, weight.multiplier->id},
                                                    bytes, write));
    packed[operand] = reinterpret_cast<const float *>(memory);
    return {};
  }

  Status packAll(const Call &call, bool owned) {
    for (Operand operand : {Weight, Expand, Project})
      if (call.has(operand) && call.owns(operand) == owned)
        MODEL_TRY(pack(call, operand));
    return {};
  }

  Status prepare(const Call &call) override { return packAll(call, true); }

  Status run(const Call &call) override {
    MODEL_TRY(packAll(call, false));
    const auto &attrs = call.attrs<SeparableConvAttrs>();
    const Window w = convWindow<SeparableConvAttrs>(call);
    ThreadPool &pool = call.pool();
    const bool expands = call.has(Expand), projects = call.has(Project);
    const int64_t channels = call.input(Weight).shape[0], inputRow = w.input[2] * w.inputChannels,
                  wideRow = w.input[2] * channels, sumRow = w.output[2] * channels,
                  held = expands ? std::min(w.span(1), w.input[1]) : 0;
    const int64_t pointers = roundUp(4 + 4 * w.kernel[1], 16),
                  ringFloats = roundUp(held * wideRow, 16),
                  stagedFloats = std::max(
                      expands ? multipliers[Expand]->roomFor(w.input[2], w.inputChannels) : 0,
                      projects ? multipliers[Project]->roomFor(w.output[2], channels) : 0),
                  perThread =
                      pointers + stagedFloats + ringFloats + (projects ? roundUp(sumRow, 16) : 0);
    MODEL_ASSIGN(rooms, Rooms::reserve(call, perThread));
    const simd::Epilogue first{call.data(ExpandBias), nullptr, attrs.expandActivation,
                               attrs.expandMin, attrs.expandMax},
        middle{call.data(Bias), nullptr, attrs.activation, attrs.min, attrs.max},
        last{call.data(ProjectBias), call.data(Residual), attrs.projectActivation, attrs.projectMin,
             attrs.projectMax};

    // There are several bands for each thread, so that a slow one can be helped. A thread's memory
    // starts with where it stopped, since its ring still serves the band that follows.
    struct Progress {
      int64_t task, row;
    };
    auto progressOf = [&](int64_t thread) -> Progress & {
      return *reinterpret_cast<Progress *>(rooms.of(thread));
    };
    for (int64_t thread = 0; thread < pool.size(); ++thread)
      progressOf(thread) = {0, 0};
    const int64_t bands = std::min(w.output[1], divideUp(4 * pool.size(), w.batch));
    pool.forEach(w.batch * bands, [&](int64_t task, int64_t thread) {
      Progress &progress = progressOf(thread);
      const auto **rows = reinterpret_cast<const float **>(&progress + 1),
                 **taps = rows + w.kernel[1];
      float *staged = rooms.of(thread) + pointers, *ring = staged + stagedFloats,
            *sums = ring + ringFloats;
      const int64_t image = task / bands, band = task % bands;
      const float *input = call.data(Input) + image * w.input[1] * inputRow;
      int64_t &next = progress.row;
      if (std::exchange(progress.task, task + 1) != task || band == 0)
        next = 0;
      for (int64_t y = w.output[1] * band / bands; y < w.output[1] * (band + 1) / bands; ++y) {
        const int64_t top = w.source(1, y, 0), bottom = std::min(top + w.span(1), w.input[1]);
        for (next = std::max(next, top); expands && next < bottom; ++next)
          simd::Gemm{w.input[2],
                     channels,
                     w.inputChannels,
                     input + next * inputRow,
                     w.inputChannels,
                     packed[Expand],
                     ring + next % held * wideRow,
                     channels,
                     DType::F32,
                     first}
              .multiply(*multipliers[Expand], staged);
        int64_t count = 0;
        for (auto [dy, end] = w.taps(1, y); dy < end; ++dy, ++count) {
          const int64_t source = w.source(1, y, dy);
          rows[count] = expands ? ring + source % held * wideRow : input + source * inputRow;
          taps[count] = packed[Weight] + dy * w.kernel[2] * channels;
        }
        const int64_t offset = (image * w.output[1] + y) * w.output[2] * w.outputChannels;
        float *output = call.output().as() + offset;
        simd::depthwise({rows, taps, count, channels, w.input[2], w.output[2], w.kernel[2],
                         w.stride[2], w.dilation[2], w.before[2], projects ? sums : output,
                         middle});
        if (projects)
          simd::Gemm{w.output[2], w.outputChannels,  channels, sums,
                     channels,    packed[Project],   output,   w.outputChannels,
                     DType::F32,  last.at(offset, 0)}
              .multiply(*multipliers[Project], staged);
      }
    });
    return {};
  }

  /// By operand.
  std::array<const float *, Project + 1> packed = {};
  std::array<const simd::Multiplier *, Project + 1> multipliers = {};
  std::array<Buffer, Project + 1> unowned;
};

} // namespace

PLAIN_OPERATOR(SeparableConv, separable_conv, SeparableConv);

} // namespace model_mlir::kernels
