// Only one block of queries has its scores at a time, on each thread.

#include "Kernels/Attention.h"

namespace model_mlir::kernels {
namespace {

class Blockwise {
public:
  explicit Blockwise(const Attention &attention)
      : a(attention), group(a.attrs.heads / a.attrs.kvHeads),
        block(std::min(a.tokens,
                       a.skipsKeys() && a.numKeys < 16 * kMostRows ? kMostRows / 2 : kMostRows)),
        scoreStride(roundUp(a.numKeys, 16) + 16),
        forValues(a.attrs.relaxed && a.tokens * group >= kLeastRoundedRows
                      ? simd::roundingMultiplier()
                      : simd::kPlainMultiplier),
        forKeys(&forValues == &simd::kPlainMultiplier && a.tokens * group >= kLeastPairedRows
                    ? simd::multiplierFor(a.keys.width, a.numKeys, false)
                    : forValues) {}

  Status run() const {
    ThreadPool &pool = a.call.pool();
    const int64_t perThread = Room(*this, nullptr).floats, blocks = divideUp(a.tokens, block);
    MODEL_ASSIGN(rooms, Rooms::reserve(a.call, perThread));
    for (int64_t thread = 0; thread < pool.size(); ++thread)
      *Room(*this, rooms.of(thread)).head = -1;
    pool.forEach(a.batches * a.attrs.heads * blocks, [&](int64_t task, int64_t thread) {
      const Room room(*this, rooms.of(thread));
      const Query first{task / blocks / a.attrs.heads, task / blocks % a.attrs.heads,
                        task % blocks * block};
      if (const int64_t head = task / blocks / group; std::exchange(*room.head, head) != head)
        pack(first, room);
      attend(first, std::min(block, a.tokens - first.token), room);
    });
    return {};
  }

private:
  /// Whole tiles of five or six rows, and so is its half.
  static constexpr int64_t kMostRows = 60;
  /// The queries of one head from which the longer packing pays.
  static constexpr int64_t kLeastRoundedRows = 32, kLeastPairedRows = 192;

  /// A thread's memory.
  struct Room {
    Room(const Blockwise &b, float *start) {
      auto take = [&](int64_t count) {
        float *part = start ? start + floats : nullptr;
        floats += roundUp(count, 16);
        return part;
      };
      const Attention &a = b.a;
      head = reinterpret_cast<int64_t *>(take(2));
      keys = take(packedBytes(b.forKeys, DType::F32, a.keys.width, a.numKeys) / 4);
      values = take(packedBytes(b.forValues, DType::F32, a.numKeys, a.values.width) / 4);
      mask = take(b.scoreStride);
      staged = take(std::max(b.forKeys.roomFor(b.block, a.keys.width),
                             b.forValues.roomFor(b.block, a.numKeys)));
      // Until the head is packed, this holds it widened.
      scores = take(std::max(
          b.block * b.scoreStride,
          a.keys.type == DType::F32 ? 0 : a.numKeys * std::max(a.keys.width, a.values.width)));
    }

    int64_t floats = 0;
    /// The number of the key head that is held packed.
    int64_t *head;
    float *keys, *values, *mask, *staged, *scores;
  };

  simd::Matrix inFloats(const Heads &heads, const Query &q, float *room) const {
    const simd::Matrix matrix = heads.of(q.batch, q.head / group);
    if (matrix.type == DType::F32)
      return matrix;
    simd::widenHalves(static_cast<const uint16_t *>(matrix.data), room, a.numKeys * heads.width);
    return {room, DType::F32, heads.width, 1};
  }

  void pack(const Query &q, const Room &room) const {
    ThreadPool alone;
    const simd::Matrix keys = inFloats(a.keys, q, room.scores);
    packPanels(alone, forKeys, {keys.data, DType::F32, 1, keys.rowStride}, a.keys.width, 0,
               a.numKeys, room.keys);
    packPanels(alone, forValues, inFloats(a.values, q, room.scores), a.numKeys, 0, a.values.width,
               room.values);
  }

  void attend(const Query &first, int64_t rows, const Room &room) const {
    const int64_t visible = a.visibleKeys(first, rows), width = a.values.width,
                  outputStride = a.attrs.heads * width;
    simd::Gemm{rows,         visible,   a.keys.width, a.query(first),
               a.queryPitch, room.keys, room.scores,  scoreStride}
        .multiply(forKeys, room.staged);
    float factors[kMostRows];
    for (int64_t row = 0; row < rows; ++row)
      factors[row] = a.factorFor(a.weigh({first.batch, first.head, first.token + row}, 0, visible,
                                         room.scores + row * scoreStride, room.mask)
                                     .total);
    float *output = a.output(first);
    // The panels were packed for all the keys, so they lie further apart than these terms.
    simd::Gemm mixing{rows, 0, visible, room.scores, scoreStride, nullptr, nullptr, outputStride};
    mixing.multiplier = &forValues;
    mixing.staged = room.staged;
    forValues.stage(mixing);
    for (int64_t column = 0, panel = simd::panelWidth(); column < width; column += panel) {
      mixing.columns = std::min(panel, width - column);
      mixing.panels = room.values + packedBytes(forValues, DType::F32, a.numKeys, column) / 4;
      mixing.c = output + column;
      forValues.run(mixing);
    }
    for (int64_t row = 0; row < rows; ++row)
      simd::multiplyBy(output + row * outputStride, width, factors[row]);
  }

  const Attention &a;
  const int64_t group, block, scoreStride;
  const simd::Multiplier &forValues, &forKeys;
};

} // namespace

Status attendInBlocks(const Attention &attention) { return Blockwise(attention).run(); }

} // namespace model_mlir::kernels
