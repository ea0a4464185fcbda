#include "Kernels/Define.h"
#include "Kernels/Product.h"
#include "Kernels/Strided.h"
#include "model-mlir/Ops/Rules.h"

namespace model_mlir::kernels {
namespace {

/// The keys or the values of every head.
struct Heads {
  const float *data;
  int64_t width, batchStride, headStride, tokenStride;

  const float *of(int64_t batch, int64_t head) const {
    return data + batch * batchStride + head * headStride;
  }
};

Heads cachedHeads(const Tensor &cache) {
  return {cache.as(), cache.shape[3], product(cache.shape, 1), product(cache.shape, 2),
          cache.shape[3]};
}

/// Gives the new keys or values; with a past, it first joins the two in an output.
Heads gatherHeads(const Call &call, size_t index) {
  const Tensor &fresh = call.input(1 + index);
  const int64_t heads = call.attrs<AttentionAttrs>().kvHeads, tokens = fresh.shape[1],
                width = fresh.shape[2] / heads;
  const Heads added{fresh.as(), width, tokens * heads * width, width, heads * width};
  if (!call.has(4))
    return added;
  const int64_t past = call.input(4).shape[2], total = (past + tokens) * width;
  float *present = call.output(1 + index).as();
  call.pool().forRanges(fresh.shape[0] * heads, total, [&](int64_t first, int64_t last) {
    for (int64_t head = first; head < last; ++head) {
      float *to = std::copy_n(call.data(4 + index) + head * past * width, past * width,
                              present + head * total);
      for (int64_t token = 0; token < tokens; ++token)
        to = std::copy_n(added.of(head / heads, head % heads) + token * added.tokenStride, width,
                         to);
    }
  });
  return {present, width, heads * total, total, width};
}

/// Works through blocks of queries, so that only one block's scores exist at a time.
class Attention {
public:
  Attention(const Call &call, bool isCached)
      : call(call), attrs(call.attrs<AttentionAttrs>()),
        keys(isCached ? cachedHeads(call.input(1)) : gatherHeads(call, 0)),
        values(isCached ? cachedHeads(call.input(2)) : gatherHeads(call, 1)),
        tokens(call.input(0).shape[1]), past(call.has(4) ? call.input(4).shape[2] : 0),
        numKeys(past + call.input(1).shape[isCached ? 2 : 1]) {
    if (call.has(3))
      readMask();
    const int64_t capacity = numKeys;
    // A weight of 0 still makes NaN of a value that is not finite.
    const bool maySkip = isCached
                             ? call.resources->stateIsFinite
                             : attrs.causal && simd::areFinite(call.data(2), call.input(2).size());
    skipsFuture = maySkip && attrs.causal;
    trims = maySkip && call.has(3) && maskStrides[3] == 1 && !attrs.causal;
    if (trims && numKeys > 0)
      numKeys = keysSeen(0, numKeys, mask.size() / numKeys);
    // A decode step has room for a full cache's scores, so that a later one need not allocate.
    scoreStride = roundUp(tokens == 1 ? capacity : numKeys, 16) + 16;
  }

  Status run() {
    if (call.output().size() == 0)
      return {};
    // Packing the keys and the values pays only when several queries use them.
    const bool packs = tokens >= 4;
    const int64_t block = packs ? std::min<int64_t>(tokens, kBlock) : 1,
                  blocks = divideUp(tokens, block);
    const int64_t keyFloats = packs ? packedSize(keys.width, numKeys) : 0,
                  valueFloats = packs ? packedSize(numKeys, values.width) : 0;
    constexpr int64_t kHeader = 16;
    const int64_t perThread =
        roundUp(kHeader + keyFloats + valueFloats + (block + 1) * scoreStride, 16);
    MODEL_ASSIGN(workspace, call.workspace(perThread, call.pool().size()));
    // A thread's memory starts with the number of the key head that it holds packed.
    auto packedHead = [&](int64_t thread) -> int64_t & {
      return *reinterpret_cast<int64_t *>(workspace + thread * perThread);
    };
    for (int64_t thread = 0; thread < call.pool().size(); ++thread)
      packedHead(thread) = -1;

    call.pool().forEach(call.input(0).shape[0] * attrs.heads * blocks, [&](int64_t task,
                                                                           int64_t thread) {
      const int64_t batch = task / blocks / attrs.heads, head = task / blocks % attrs.heads,
                    kvHead = head / (attrs.heads / attrs.kvHeads);
      const int64_t first = task % blocks * block, rows = std::min(block, tokens - first);
      const int64_t visible = skipsFuture ? std::min(numKeys, past + first + rows)
                              : trims
                                  ? keysSeen(maskOffset(batch, head, first), maskStrides[2], rows)
                                  : numKeys;
      const int64_t queryStride = attrs.heads * keys.width,
                    outputStride = attrs.heads * values.width;
      const float *query =
          call.data(0) + (batch * tokens + first) * queryStride + head * keys.width;
      float *output =
          call.output().as() + (batch * tokens + first) * outputStride + head * values.width;
      float *packedKeys = workspace + thread * perThread + kHeader,
            *packedValues = packedKeys + keyFloats;
      float *scores = packedValues + valueFloats, *maskRow = scores + block * scoreStride;
      if (!packs) {
        simd::dotRows(query, keys.of(batch, kvHead), keys.tokenStride, visible, keys.width, scores);
        const float factor = weigh(batch, head, first, scores, maskRow, visible);
        simd::weighRows(scores, values.of(batch, kvHead), values.tokenStride, visible, values.width,
                        output);
        simd::multiplyBy(output, values.width, factor);
        return;
      }
      if (int64_t id = batch * attrs.kvHeads + kvHead;
          std::exchange(packedHead(thread), id) != id) {
        simd::pack({keys.of(batch, kvHead), DType::F32, 1, keys.tokenStride}, keys.width, 0,
                   numKeys, packedKeys);
        simd::pack({values.of(batch, kvHead), DType::F32, values.tokenStride, 1}, numKeys, 0,
                   values.width, packedValues);
      }
      simd::gemm({rows, visible, keys.width, query, queryStride, packedKeys, scores, scoreStride});
      float factors[kBlock];
      for (int64_t row = 0; row < rows; ++row)
        factors[row] =
            weigh(batch, head, first + row, scores + row * scoreStride, maskRow, visible);
      for (int64_t column = 0, panel = simd::panelWidth(); column < values.width; column += panel)
        simd::gemm({rows, std::min(panel, values.width - column), visible, scores, scoreStride,
                    packedValues + column * numKeys, output + column, outputStride});
      for (int64_t row = 0; row < rows; ++row)
        simd::multiplyBy(output + row * outputStride, values.width, factors[row]);
    });
    return {};
  }

private:
  static constexpr int64_t kBlock = 48;

  void readMask() {
    mask = call.input(3);
    if (mask.rank() == kSelectingMaskRank) {
      kept = mask.as();
      mask.shape = mask.shape.slice(1, mask.rank());
      mask.data = mask.as() + mask.size();
    }
    maskStrides =
        broadcastStrides(mask.shape, {call.input(0).shape[0], attrs.heads, tokens, numKeys});
  }

  int64_t maskOffset(int64_t batch, int64_t head, int64_t token) const {
    return batch * maskStrides[0] + head * maskStrides[1] + token * maskStrides[2];
  }

  /// The number of keys up to the last that some rows of the mask show. A row that shows none takes
  /// all, since large finite numbers still give them weights.
  int64_t keysSeen(int64_t offset, int64_t stride, int64_t rows) const {
    auto scan = [&](const auto *first, auto hides) {
      int64_t most = 0;
      for (int64_t row = rows - 1; row >= 0 && most < numKeys; --row) {
        const auto *begin = first + offset + row * stride, *end = begin + numKeys;
        while (end > begin && hides(end[-1]))
          --end;
        most = end == begin ? numKeys : std::max<int64_t>(most, end - begin);
      }
      return most;
    };
    return mask.type == DType::Bool ? scan(mask.as<uint8_t>(), [](uint8_t shown) { return !shown; })
                                    : scan(mask.as(), [](float added) { return added <= -1e30F; });
  }

  /// One query's mask as floats to add, written to `row` unless the input already has that form.
  const float *maskFor(int64_t batch, int64_t head, int64_t token, float *row,
                       int64_t count) const {
    if (!call.has(3))
      return nullptr;
    const int64_t offset = maskOffset(batch, head, token), step = maskStrides[3];
    if (mask.type == DType::Bool) {
      const uint8_t *allowed = mask.as<uint8_t>() + offset;
      for (int64_t i = 0; i < count; ++i)
        row[i] = allowed[i * step] ? 0 : -INFINITY;
    } else if (step == 0) {
      std::fill_n(row, count, mask.as()[offset]);
    } else {
      return mask.as() + offset;
    }
    return row;
  }

  /// Turns the first `count` scores of one query into weights, and gives the factor that normalises
  /// them. It is applied to the result, which is shorter.
  float weigh(int64_t batch, int64_t head, int64_t token, float *scores, float *maskRow,
              int64_t count) const {
    const int64_t seen = attrs.causal ? std::min(count, past + token + 1) : count;
    if (kept)
      select(kept + maskOffset(batch, head, token), scores, seen);
    const float total = simd::softmaxTerms(scores, maskFor(batch, head, token, maskRow, seen),
                                           attrs.scale, scores, seen);
    const bool isZero = total == 0 ? attrs.zeroMaskedRows != ZeroRows::No || count == 0
                                   : std::isnan(total) && attrs.zeroMaskedRows == ZeroRows::Nan;
    std::fill(scores + (isZero ? 0 : seen), scores + count, 0.0F);
    return isZero ? 0 : 1 / total;
  }

  void select(const float *keeps, float *scores, int64_t count) const {
    if (maskStrides[3] == 0)
      std::fill_n(scores, *keeps == 0 ? count : 0, 0.0F);
    else
      std::transform(keeps, keeps + count, scores, scores,
                     [](float keep, float score) { return keep == 0 ? 0 : score; });
  }

  const Call &call;
  const AttentionAttrs &attrs;
  const Heads keys, values;
  const int64_t tokens, past;
  int64_t numKeys, scoreStride;
  /// The keys at the end that the mask hides are not read.
  bool trims;
  /// Nor are those after a block's last query.
  bool skipsFuture;
  /// What is added to the scores, and which of them are kept if the mask selects.
  Tensor mask;
  const float *kept = nullptr;
  Shape maskStrides;
};

Status rotaryEmbedding(const Call &call) {
  const auto &attrs = call.attrs<RotaryEmbeddingAttrs>();
  const Shape &shape = call.output().shape;
  const int64_t width = shape[2] / attrs.heads, rotated = call.input(1).shape[2];
  const Shape strides = broadcastStrides(call.input(1).shape, shape);
  call.pool().forRanges(shape[0] * shape[1], shape[2], [&](int64_t first, int64_t last) {
    for (int64_t token = first; token < last; ++token) {
      const int64_t table = token / shape[1] * strides[0] + token % shape[1] * strides[1];
      const float *cos = call.data(1) + table, *sin = call.data(2) + table;
      for (int64_t head = token * attrs.heads; head < (token + 1) * attrs.heads; ++head) {
        const float *x = call.data(0) + head * width;
        float *y = call.output().as() + head * width;
        if (attrs.interleaved)
          for (int64_t i = 0; i < rotated; ++i)
            y[i] = x[i] * cos[i] + (i % 2 ? x[i - 1] : -x[i + 1]) * sin[i];
        else
          simd::rotateHalves(x, cos, sin, y, rotated / 2);
        std::copy(x + rotated, x + width, y + rotated);
      }
    }
  });
  return {};
}

} // namespace

PLAIN_KERNEL(Attention, attention, [](const Call &call) { return Attention(call, false).run(); });
PLAIN_KERNEL(CachedAttention, cached_attention,
             [](const Call &call) { return Attention(call, true).run(); });
PLAIN_KERNEL(RotaryEmbedding, rotary_embedding, rotaryEmbedding);

} // namespace model_mlir::kernels
