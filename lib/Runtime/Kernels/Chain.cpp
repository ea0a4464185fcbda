// Takes blocks of elements through all the steps of a chain, while they are in the first cache.

#include "Kernels/Define.h"
#include "Kernels/Rooms.h"
#include "Kernels/Strided.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

constexpr int64_t kBlock = 512;

/// One input, as blocks of the result's elements.
class Source {
public:
  Source(const Tensor &input, const Shape &shape)
      : data(input.as()), size(input.size()), total(product(shape)),
        walk(shape, {broadcastStrides(input.shape, shape)}) {
    int64_t trailing = 1;
    for (size_t i = 1;
         i <= input.rank() && input.shape[input.rank() - i] == shape[shape.size() - i]; ++i)
      trailing *= shape[shape.size() - i];
    repeats = trailing == size && size <= kBlock;
  }

  int64_t step() const { return size > 1; }

  /// `room` is for two blocks. A short input that only repeats is laid out there once.
  void prepare(float *room) const {
    if (repeats && size > 1 && size < total)
      gather(0, std::min(total, size + kBlock), room);
  }

  const float *block(int64_t first, int64_t count, float *room) const {
    if (size == 1 || size == total)
      return data + first * step();
    if (repeats)
      return room + first % size;
    gather(first, count, room);
    return room;
  }

private:
  void gather(int64_t first, int64_t count, float *room) const {
    walk.over(first, first + count, [&](int64_t at, const auto &from, int64_t length) {
      if (walk.steps()[0])
        std::copy_n(data + from[0], length, room + (at - first));
      else
        std::fill_n(room + (at - first), length, data[from[0]]);
    });
  }

  const float *data;
  int64_t size, total;
  StridedWalk<1> walk;
  bool repeats;
};

class ChainOperator : public Operator {
  Status prepare(const Call &call) override {
    chain = Chain::parse(call.attrs<ChainAttrs>().steps, call.inputs.size()).value_or(Chain());
    sources.reserve(call.inputs.size());
    return {};
  }

  void runBlock(int64_t first, int64_t count, float *room, float *result) const {
    struct Operand {
      const float *data;
      int64_t step;
    } values[Chain::kMostInputs + Chain::kMostSteps];
    Operand *next = values;
    for (const Source &source : sources) {
      *next++ = {source.block(first, count, room), source.step()};
      room += 2 * kBlock;
    }
    for (const Chain::Step &step : chain) {
      const Operand a = values[step.operands[0]], b = values[step.operands[1]];
      float *to = &step + 1 == chain.end() ? result : std::exchange(room, room + kBlock);
      simd::apply(step.function, a.data, a.step, b.data, b.step, to, count);
      *next++ = {to, 1};
    }
  }

  Status run(const Call &call) override {
    sources.clear();
    for (const Tensor *input : call.inputs)
      sources.emplace_back(*input, call.output().shape);
    const int64_t total = call.output().size(),
                  perThread = int64_t(2 * sources.size() + chain.size) * kBlock;
    MODEL_ASSIGN(rooms, Rooms::reserve(call, perThread));
    call.pool().forRanges(divideUp(total, kBlock), kBlock * int64_t(chain.size),
                          [&](int64_t first, int64_t last, int64_t thread) {
                            float *room = rooms.of(thread);
                            for (size_t i = 0; i < sources.size(); ++i)
                              sources[i].prepare(room + 2 * kBlock * i);
                            for (int64_t at = first * kBlock; at < last * kBlock; at += kBlock)
                              runBlock(at, std::min(kBlock, total - at), room,
                                       call.output().as() + at);
                          });
    return {};
  }

  Chain chain;
  std::vector<Source> sources;
};

} // namespace

PLAIN_OPERATOR(Chain, chain, ChainOperator);

} // namespace model_mlir::kernels
