// LSTM, GRU and RNN. A step is split by hidden features: each task multiplies the last state by its
// features' weights for every gate and then updates those features, so a step has one barrier.

#include "Kernels/Define.h"
#include "Kernels/Product.h"
#include "model-mlir/Ops/Scalars.h"

namespace model_mlir::kernels {
namespace {

using Function = float (*)(float x, float alpha, float beta);

constexpr std::pair<std::string_view, Function> kFunctions[] = {
    {"Sigmoid", [](float x, float, float) { return 1 / (1 + std::exp(-x)); }},
    {"Tanh", [](float x, float, float) { return std::tanh(x); }},
    {"Relu", [](float x, float, float) { return std::max(x, 0.0F); }},
    {"Affine", [](float x, float alpha, float beta) { return alpha * x + beta; }},
    {"LeakyRelu", [](float x, float alpha, float) { return x < 0 ? alpha * x : x; }},
    {"ThresholdedRelu", [](float x, float alpha, float) { return x > alpha ? x : 0; }},
    {"ScaledTanh", [](float x, float alpha, float beta) { return alpha * std::tanh(beta * x); }},
    {"HardSigmoid",
     [](float x, float alpha, float beta) { return std::clamp(alpha * x + beta, 0.0F, 1.0F); }},
    {"Elu", [](float x, float alpha, float) { return x < 0 ? alpha * std::expm1(x) : x; }},
    {"Softsign", [](float x, float, float) { return x / (1 + std::abs(x)); }},
    {"Softplus", [](float x, float, float) { return x > 20 ? x : std::log1p(std::exp(x)); }},
};
constexpr size_t kSigmoid = 0, kTanh = 1;

struct GateFunction {
  size_t index = kTanh;
  float alpha = 0, beta = 0;

  void operator()(float *values, int64_t count, float clip) const {
    if (clip != INFINITY)
      simd::activate(values, values, count, Activation::None, -clip, clip);
    if (index <= kTanh)
      return simd::activate(values, values, count,
                            index == kTanh ? Activation::Tanh : Activation::Sigmoid);
    for (int64_t i = 0; i < count; ++i)
      values[i] = kFunctions[index].second(values[i], alpha, beta);
  }
};

template <int64_t Gates> class Recurrent : public Operator {
  static constexpr bool kIsLstm = Gates == 4, kIsGru = Gates == 3;
  static constexpr size_t kNumFunctions = kIsLstm ? 3 : kIsGru ? 2 : 1;

  /// One step of one direction.
  struct Step {
    const Call &call;
    const RecurrentAttrs &attrs;
    int64_t direction, index, batch, hidden;
    const std::byte *weights;
    const float *previous;
    float *next, *gates, *resetState;
    /// The first is that of the thread that runs a part of the step.
    Rooms rooms;

    /// The position in a row's sequence that this step reads, or -1 past its end.
    int64_t time(int64_t row) const {
      int64_t length =
          call.has(4) ? loadElement<int64_t>(call.input(4), row) : call.input(0).shape[0];
      return index >= length                                           ? -1
             : direction == 1 || attrs.direction == Direction::Reverse ? length - 1 - index
                                                                       : index;
    }
    const float *projected(int64_t row, int64_t gate) const {
      return call.data(0) + (time(row) * batch + row) * call.input(0).shape[2] +
             (direction * Gates + gate) * hidden;
    }
    float *gate(int64_t row, int64_t gate) const { return gates + (row * Gates + gate) * hidden; }
  };

  int64_t bytesOf(const Tensor &weight) const {
    return weight.shape[0] * Gates *
           packedBytes(*multiplier, weight.type, weight.shape[2], weight.shape[2]);
  }

  /// The gates of one panel of features lie together.
  void pack(const Call &call, std::byte *packed) const {
    const Tensor &weight = call.input(1);
    const int64_t hidden = weight.shape[2], panel = simd::panelWidth(),
                  panels = divideUp(hidden, panel);
    call.pool().forEach(weight.shape[0] * panels * Gates, [&](int64_t task, int64_t) {
      const int64_t first = task / Gates % panels * panel,
                    gate = task / Gates / panels * Gates + task % Gates;
      multiplier->pack({weight.data, weight.type, 1, hidden}, hidden, gate * hidden + first,
                       std::min(panel, hidden - first),
                       packed + task * multiplier->panelBytes(weight.type, hidden));
    });
  }

  Status prepare(const Call &call) override {
    const auto &attrs = call.attrs<RecurrentAttrs>();
    functions[0].index = functions[kNumFunctions].index = Gates > 1 ? kSigmoid : kTanh;
    std::string_view names = attrs.activations;
    for (size_t i = 0; i < functions.size() && !names.empty(); ++i) {
      std::string_view name = names.substr(0, names.find(','));
      names.remove_prefix(std::min(names.size(), name.size() + 1));
      const auto *found =
          std::ranges::find(kFunctions, name, &std::pair<std::string_view, Function>::first);
      if (found == std::end(kFunctions))
        return makeError("there is no activation '", name, "'");
      functions[i] = {size_t(found - kFunctions), i < attrs.alphas.size() ? attrs.alphas[i] : 0,
                      i < attrs.betas.size() ? attrs.betas[i] : 0};
    }
    if (!call.owns(1))
      return {};
    if (attrs.relaxed)
      multiplier = &simd::roundingMultiplier();
    MODEL_ASSIGN(memory, call.resources->packed.get(
                             call.input(1), {'R', simd::panelWidth(), multiplier->id},
                             bytesOf(call.input(1)), [&](std::byte *to) { pack(call, to); }));
    packedOnce = memory;
    return {};
  }

  void multiply(const Step &s, const float *state, int64_t gate, int64_t first,
                int64_t count) const {
    const DType type = s.call.input(1).type;
    const std::byte *panel = s.weights + (first / simd::panelWidth() * Gates + gate) *
                                             multiplier->panelBytes(type, s.hidden);
    simd::Gemm product{
        s.batch,          count, s.hidden, state, s.hidden, panel, s.gate(0, gate) + first,
        Gates * s.hidden, type};
    // Every step reads the same weights.
    constexpr size_t kLastCacheBytes = 8 << 20;
    product.prefetches = s.call.input(1).bytes() > kLastCacheBytes;
    product.multiply(*multiplier, s.rooms.of(0));
  }

  static void add(float *to, const float *term, int64_t count) {
    simd::apply(Elementwise::Add, {{{to}, {term}}}, to, count);
  }

  void updateLstm(const Step &s, int64_t row, int64_t first, int64_t count) const {
    const GateFunction *f = &functions[s.direction * kNumFunctions];
    float *input = s.gate(row, 0) + first, *output = s.gate(row, 1) + first,
          *forget = s.gate(row, 2) + first, *candidate = s.gate(row, 3) + first;
    float *cell = s.call.output(2).as() + (s.direction * s.batch + row) * s.hidden + first,
          *hidden = s.next + row * s.hidden + first;
    if (s.attrs.activations.empty() && s.attrs.clip == INFINITY && !s.attrs.variant &&
        !s.call.has(5))
      return simd::lstmCell(input, output, forget, candidate, cell, hidden, count);
    auto activate = [&](float *values, int64_t peephole) {
      for (int64_t i = 0; i < count && s.call.has(5); ++i)
        values[i] += s.call.data(5)[(s.direction * 3 + peephole) * s.hidden + first + i] * cell[i];
      f[0](values, count, s.attrs.clip);
    };
    activate(input, 0);
    activate(forget, 2);
    f[1](candidate, count, s.attrs.clip);
    for (int64_t i = 0; i < count; ++i)
      hidden[i] = cell[i] =
          (s.attrs.variant ? 1 - input[i] : forget[i]) * cell[i] + input[i] * candidate[i];
    activate(output, 1);
    f[2](hidden, count, INFINITY);
    for (int64_t i = 0; i < count; ++i)
      hidden[i] *= output[i];
  }

  void updateGru(const Step &s, int64_t row, int64_t first, int64_t count) const {
    const float *update = s.gate(row, 0) + first, *reset = s.gate(row, 1) + first;
    float *candidate = s.gate(row, 2) + first;
    if (s.call.has(5))
      add(candidate, s.call.data(5) + s.direction * s.hidden + first, count);
    for (int64_t i = 0; i < count && s.attrs.variant; ++i)
      candidate[i] *= reset[i];
    add(candidate, s.projected(row, 2) + first, count);
    functions[s.direction * kNumFunctions + 1](candidate, count, s.attrs.clip);
    for (int64_t i = 0, at = row * s.hidden + first; i < count; ++i)
      s.next[at + i] = (1 - update[i]) * candidate[i] + update[i] * s.previous[at + i];
  }

  /// Computes the gates that depend only on the last state.
  void openGates(const Step &s, int64_t first, int64_t count) const {
    for (int64_t gate = 0; gate < Gates - kIsGru; ++gate) {
      multiply(s, s.previous, gate, first, count);
      for (int64_t row = 0; row < s.batch; ++row) {
        if (s.time(row) >= 0)
          add(s.gate(row, gate) + first, s.projected(row, gate) + first, count);
        if (!kIsLstm)
          functions[s.direction * kNumFunctions](s.gate(row, gate) + first, count, s.attrs.clip);
      }
    }
    for (int64_t row = 0; kIsGru && row < s.batch; ++row)
      for (int64_t i = first; i < first + count; ++i)
        s.resetState[row * s.hidden + i] = s.gate(row, 1)[i] * s.previous[row * s.hidden + i];
  }

  void advance(const Step &s, int64_t first, int64_t count) const {
    if (kIsGru)
      multiply(s, s.attrs.variant ? s.previous : s.resetState, 2, first, count);
    for (int64_t row = 0; row < s.batch; ++row) {
      const int64_t at = row * s.hidden + first, time = s.time(row);
      if (time < 0) {
        std::copy_n(s.previous + at, count, s.next + at);
        continue;
      }
      if (kIsLstm)
        updateLstm(s, row, first, count);
      else if (kIsGru)
        updateGru(s, row, first, count);
      else
        std::copy_n(s.gate(row, 0) + first, count, s.next + at);
      std::copy_n(s.next + at, count,
                  s.call.output().as() +
                      (time * s.call.output().shape[1] + s.direction) * s.batch * s.hidden + at);
    }
  }

  void runStep(const Step &s) const {
    const int64_t panel = simd::panelWidth(), panels = divideUp(s.hidden, panel);
    const int64_t parts = std::clamp<int64_t>(Gates * s.hidden * s.hidden / 32768, 1,
                                              std::min(panels, s.call.pool().size()));
    auto forPanels = [&](const auto &work) {
      s.call.pool().forEach(parts, [&](int64_t part, int64_t thread) {
        Step own = s;
        own.rooms = s.rooms.from(thread);
        const int64_t begin = panels * part / parts, end = panels * (part + 1) / parts;
        for (int64_t i = begin; i < end; ++i) {
          // Every other step goes backwards, and so starts with the weights still in the cache.
          const int64_t first = (s.index % 2 ? begin + end - 1 - i : i) * panel;
          work(own, first, std::min(panel, s.hidden - first));
        }
      });
    };
    const bool needsWholeReset = kIsGru && !s.attrs.variant;
    if (needsWholeReset)
      forPanels(
          [&](const Step &own, int64_t first, int64_t count) { openGates(own, first, count); });
    forPanels([&](const Step &own, int64_t first, int64_t count) {
      if (!needsWholeReset)
        openGates(own, first, count);
      advance(own, first, count);
    });
  }

  Status run(const Call &call) override {
    const Shape &shape = call.output().shape;
    const int64_t steps = shape[0], batch = shape[2], hidden = shape[3], state = batch * hidden,
                  weightBytes = bytesOf(call.input(1));
    for (int64_t row = 0; row < batch && call.has(4); ++row)
      if (auto length = loadElement<int64_t>(call.input(4), row); length < 0 || length > steps)
        return makeError("a sequence has length ", length, ", but there are ", steps, " steps");
    MODEL_ASSIGN(rooms, Rooms::reserve(call, multiplier->roomFor(batch, hidden)));
    MODEL_ASSIGN(workspace,
                 call.workspace((Gates + 3) * state + (packedOnce ? 0 : weightBytes / 4)));
    auto *room = reinterpret_cast<std::byte *>(workspace + (Gates + 3) * state);
    if (!packedOnce)
      pack(call, room);
    const std::byte *weights = packedOnce ? packedOnce : room;
    if (call.has(4))
      std::fill_n(call.output().as(), call.output().size(), 0.0F);
    for (size_t i = 1; i < call.outputs.size(); ++i) {
      if (call.has(i + 1))
        std::copy_n(call.data(i + 1), shape[1] * state, call.output(i).as());
      else
        std::fill_n(call.output(i).as(), shape[1] * state, 0.0F);
    }
    for (int64_t direction = 0; direction < shape[1]; ++direction) {
      float *last = call.output(1).as() + direction * state;
      Step s{call,
             call.attrs<RecurrentAttrs>(),
             direction,
             0,
             batch,
             hidden,
             weights + direction * weightBytes / shape[1],
             last,
             nullptr,
             workspace + 3 * state,
             workspace + 2 * state,
             rooms};
      for (; s.index < steps; ++s.index) {
        s.next = workspace + s.index % 2 * state;
        runStep(s);
        s.previous = s.next;
      }
      if (steps)
        std::copy_n(s.previous, state, last);
    }
    return {};
  }

  std::array<GateFunction, 2 * kNumFunctions> functions;
  const simd::Multiplier *multiplier = &simd::kPlainMultiplier;
  const std::byte *packedOnce = nullptr;
};

} // namespace

PLAIN_OPERATOR(Lstm, lstm, Recurrent<4>);
PLAIN_OPERATOR(Gru, gru, Recurrent<3>);
PLAIN_OPERATOR(Rnn, rnn, Recurrent<1>);

} // namespace model_mlir::kernels
