// Takes blocks of elements through all the steps of a chain, while they are in the first cache.

#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "Simd/Simd.h"

namespace model_mlir::kernels {
namespace {

/// The most elements in a block, and in all the values that a block needs between its steps.
constexpr int64_t kMostBlock = 1024, kRoom = 4096;
/// Shorter rows than this fill no vector, so they are taken several at once where that can be.
constexpr int64_t kShortRow = 16;

/// One input, as parts of the result.
class Source {
public:
  Source(const float *data, const Shape &shape, const Shape &strides)
      : data(data), width(shape.empty() ? 1 : shape.back()),
        step(shape.empty() ? 0 : strides.back()), walk(shape, {strides}) {
    int64_t rows = 1;
    for (int64_t axis = std::ssize(shape) - 2; axis >= 0; rows *= shape[axis--]) {
      pitch = rows == 1 && shape[axis] > 1 ? strides[axis] : pitch;
      isGathered |= shape[axis] > 1 && strides[axis] != pitch * rows;
    }
    step = width == 1 && pitch == 1 ? 1 : step;
  }

  bool needsRoom() const { return isGathered; }
  bool isShortVector() const { return !isGathered && step && pitch == 0 && width < kShortRow; }
  /// Lays such a vector out as often as a block has rows.
  void repeatIn(float *block) {
    for (int64_t at = 0; at + width <= kMostBlock; at += width)
      std::copy_n(data, width, block + at);
    repeated = block;
  }

  simd::Operand at(const Part &part, float *room) const {
    if (repeated)
      return {repeated + part.column, 1, width};
    if (!isGathered)
      return {data + part.row * pitch + part.column * step, step, pitch * part.rowStep};
    const int64_t together = part.columns == width && part.rowStep == 1 ? part.rows : 1;
    for (int64_t row = 0; row < part.rows; row += together)
      gather((part.row + row * part.rowStep) * width + part.column, together * part.columns,
             room + row * part.columns);
    return {room, 1, part.columns};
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

  const float *data, *repeated = nullptr;
  int64_t width, step, pitch = 0;
  /// Its rows are not equally far apart.
  bool isGathered = false;
  StridedWalk<1> walk;
};

class ChainOperator final : public Operator, Tail {
  Status prepare(const Call &call) override {
    chain = Chain::parse(call.attrs<ChainAttrs>().steps, call.inputs.size()).value_or(Chain());
    sources.reserve(call.inputs.size());
    return {};
  }

  /// The strides of a view are known only once it has run.
  const Tail *asTail(const Call &call) override {
    const Shape &shape = call.output().shape;
    sources.clear();
    for (size_t i = 0; i < call.inputs.size(); ++i)
      sources.emplace_back(call.data(i), shape, broadcastStrides(call, i));
    vectors.resize(kMostBlock * std::ranges::count_if(sources, &Source::isShortVector));
    for (float *next = vectors.data(); Source &source : sources)
      if (source.isShortVector())
        source.repeatIn(std::exchange(next, next + kMostBlock));
    const int64_t held = int64_t(chain.size) + std::ranges::count_if(sources, &Source::needsRoom);
    block = std::min(kMostBlock, kRoom / held / 16 * 16);
    result = call.output().as();
    width = shape.empty() ? 1 : shape.back();
    pitch = outputPitch(call);
    return this;
  }

  void runBlock(const Part &part, float *room) const {
    simd::Operand values[Chain::kMostInputs + Chain::kMostSteps], *next = values;
    for (const Source &source : sources) {
      *next++ = source.at(part, room);
      room += source.needsRoom() ? block : 0;
    }
    for (const Chain::Step &step : chain) {
      const bool isLast = &step + 1 == chain.end();
      float *to =
          isLast ? result + part.row * pitch + part.column : std::exchange(room, room + block);
      simd::apply(step.function,
                  {values[step.operands[0]], values[step.operands[1]], values[step.operands[2]]},
                  to, part.columns, part.rows, isLast ? pitch * part.rowStep : part.columns);
      *next++ = {to, 1, part.columns};
    }
  }

  void finish(const Part &part) const override {
    alignas(64) float room[kRoom];
    const int64_t rows = std::max<int64_t>(block / (width < kShortRow ? width : part.columns), 1);
    for (int64_t row = 0; row < part.rows; row += rows)
      for (int64_t column = 0; column < part.columns; column += block)
        runBlock({part.row + row * part.rowStep, std::min(rows, part.rows - row),
                  part.column + column, std::min(block, part.columns - column), part.rowStep},
                 room);
  }

  Status run(const Call &call) override {
    asTail(call);
    // A long row is cut between threads too.
    const int64_t span = std::min(width, 16 * kMostBlock), pieces = divideUp(width, span);
    call.pool().forRanges(call.output().size() / width * pieces, span * int64_t(chain.size),
                          [&](int64_t first, int64_t last) {
                            if (pieces == 1)
                              return finish({first, last - first, 0, width});
                            for (int64_t piece = first; piece < last; ++piece) {
                              const int64_t column = piece % pieces * span;
                              finish({piece / pieces, 1, column, std::min(span, width - column)});
                            }
                          });
    return {};
  }

  Chain chain;
  std::vector<Source> sources;
  std::vector<float> vectors;
  float *result = nullptr;
  int64_t width = 0, pitch = 0, block = 0;
};

constexpr Sharing kChains = {
    .reads = reads<Spacing::Runs>, .writesRows = always, .isTail = [](const Call &call) {
      return call.attrs<ChainAttrs>().epilogue;
    }};

} // namespace

SHARING_OPERATOR(Chain, chain, kChains, ChainOperator);

} // namespace model_mlir::kernels
