// A depthwise convolution with its pointwise neighbours, a few rows at a time. Each thread takes
// bands of output rows, and holds only the expanded rows that the window covers.

#include "Kernels/Conv.h"
#include "Kernels/Define.h"
#include "Kernels/Strided.h"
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

  /// What is the same for all the bands of one run.
  struct Plan {
    Window w;
    int64_t channels;
    /// The output rows that are computed together, and the expanded rows that those read.
    int64_t group, held;
    /// Where the parts of a thread's memory start, in floats, and its size.
    int64_t staged, ring, sums, floats;
  };

  /// A thread's memory starts with where it stopped, since its ring still serves the next band.
  struct Progress {
    int64_t task, row;
  };

  Plan planFor(const Call &call) const {
    // With fewer pixels than this, a product reads its weight too often.
    constexpr int64_t kLeastPixels = 56;
    Plan p{convWindow<SeparableConvAttrs>(call), call.input(Weight).shape[0], 0, 0, 0, 0, 0, 0};
    const Window &w = p.w;
    const bool expands = call.has(Expand), projects = call.has(Project);
    p.group = std::min(divideUp(kLeastPixels, w.output[2]), w.output[1]);
    p.held = expands ? std::min(w.span(1) + (p.group - 1) * w.stride[1], w.input[1]) : 0;
    p.staged = roundUp(4 + 4 * w.kernel[1], 16);
    p.ring =
        p.staged +
        std::max(expands ? multipliers[Expand]->roomFor(p.held * w.input[2], w.inputChannels) : 0,
                 projects ? multipliers[Project]->roomFor(p.group * w.output[2], p.channels) : 0);
    p.sums = p.ring + roundUp(p.held * w.input[2] * p.channels, 16);
    p.floats = p.sums + (projects ? p.group * w.output[2] * p.channels : 0);
    return p;
  }

  /// Expands the input rows [first, last) of an image into the ring.
  void expand(const Call &call, const Plan &p, const float *image, int64_t first, int64_t last,
              float *room) const {
    const auto &attrs = call.attrs<SeparableConvAttrs>();
    const int64_t width = p.w.input[2], depth = p.w.inputChannels;
    for (int64_t rows = 0; first < last; first += rows) {
      rows = std::min(last - first, p.held - first % p.held);
      simd::Gemm{rows * width,
                 p.channels,
                 depth,
                 image + first * width * depth,
                 depth,
                 packed[Expand],
                 room + p.ring + first % p.held * width * p.channels,
                 p.channels,
                 DType::F32,
                 {call.data(ExpandBias), nullptr, attrs.expandActivation, attrs.expandMin,
                  attrs.expandMax}}
          .multiply(*multipliers[Expand], room + p.staged);
    }
  }

  /// Computes the output rows [first, last) of an image.
  void runGroup(const Call &call, const Plan &p, int64_t index, int64_t first, int64_t last,
                float *room) const {
    const auto &attrs = call.attrs<SeparableConvAttrs>();
    const Window &w = p.w;
    const int64_t wideRow = w.input[2] * p.channels,
                  pixel = (index * w.output[1] + first) * w.output[2],
                  pixels = (last - first) * w.output[2];
    const float *image = call.data(Input) + index * volume(w.input) * w.inputChannels;
    auto *progress = reinterpret_cast<Progress *>(room);
    if (call.has(Expand)) {
      const int64_t bottom = std::min(w.source(1, last - 1, 0) + w.span(1), w.input[1]);
      expand(call, p, image, std::max(progress->row, w.source(1, first, 0)), bottom, room);
      progress->row = std::max(progress->row, bottom);
    }
    const auto **rows = reinterpret_cast<const float **>(progress + 1), **taps = rows + w.kernel[1];
    float *output = call.output().as() + pixel * w.outputChannels,
          *sums = call.has(Project) ? room + p.sums : output;
    for (int64_t y = first; y < last; ++y) {
      int64_t count = 0;
      for (auto [dy, end] = w.taps(1, y); dy < end; ++dy, ++count) {
        const int64_t source = w.source(1, y, dy);
        rows[count] =
            call.has(Expand) ? room + p.ring + source % p.held * wideRow : image + source * wideRow;
        taps[count] = packed[Weight] + dy * w.kernel[2] * p.channels;
      }
      simd::depthwise({rows,
                       taps,
                       count,
                       p.channels,
                       w.input[2],
                       w.output[2],
                       w.kernel[2],
                       w.stride[2],
                       w.dilation[2],
                       w.before[2],
                       sums + (y - first) * w.output[2] * p.channels,
                       {call.data(Bias), nullptr, attrs.activation, attrs.min, attrs.max}});
    }
    const simd::Epilogue ending{call.data(ProjectBias), call.data(Residual),
                                attrs.projectActivation, attrs.projectMin, attrs.projectMax};
    if (call.has(Project))
      simd::Gemm{pixels,     w.outputChannels,
                 p.channels, sums,
                 p.channels, packed[Project],
                 output,     w.outputChannels,
                 DType::F32, ending.at(pixel * w.outputChannels, 0)}
          .multiply(*multipliers[Project], room + p.staged);
    if (call.tail)
      call.tail->finish({pixel, pixels, 0, w.outputChannels});
  }

  Status run(const Call &call) override {
    MODEL_TRY(packAll(call, false));
    const Plan p = planFor(call);
    ThreadPool &pool = call.pool();
    MODEL_ASSIGN(rooms, Rooms::reserve(call, p.floats));
    auto progressOf = [&](int64_t thread) -> Progress & {
      return *reinterpret_cast<Progress *>(rooms.of(thread));
    };
    for (int64_t thread = 0; thread < pool.size(); ++thread)
      progressOf(thread) = {0, 0};
    // Where the rows allow it there are several bands for each thread, so that a slow one can be
    // helped.
    const int64_t height = p.w.output[1], teams = divideUp(pool.size(), p.w.batch),
                  bands = std::min(height,
                                   teams * std::min<int64_t>(4, divideUp(height, teams * p.group)));
    pool.forEach(p.w.batch * bands, [&](int64_t task, int64_t thread) {
      Progress &progress = progressOf(thread);
      const int64_t band = task % bands, end = height * (band + 1) / bands;
      if (std::exchange(progress.task, task + 1) != task || band == 0)
        progress.row = 0;
      for (int64_t y = height * band / bands, rows = 0; y < end; y += rows) {
        rows = divideUp(end - y, divideUp(end - y, p.group));
        runGroup(call, p, task / bands, y, y + rows, rooms.of(thread));
      }
    });
    return {};
  }

  /// By operand.
  std::array<const float *, Project + 1> packed = {};
  std::array<const simd::Multiplier *, Project + 1> multipliers = {};
  std::array<Buffer, Project + 1> unowned;
};

constexpr Sharing kSeparable = {.runsTail = always};

} // namespace

SHARING_OPERATOR(SeparableConv, separable_conv, kSeparable, SeparableConv);

} // namespace model_mlir::kernels
