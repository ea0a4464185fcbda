#include "Kernels/Attention.h"
#include "Kernels/Define.h"
#include "Kernels/Strided.h"
#include "model-mlir/Ops/Rules.h"

namespace model_mlir::kernels {

/// Packing the keys and the values pays only when so many tokens use them.
constexpr int64_t kLeastPackedTokens = 4;

static Heads cachedHeads(const Tensor &cache) {
  return {
      cache.data,    cache.type, cache.shape[3], product(cache.shape, 1), product(cache.shape, 2),
      cache.shape[3]};
}

/// Gives the new keys or values; with a past, it first joins the two in an output.
static Heads gatherHeads(const Call &call, size_t index) {
  const Tensor &fresh = call.input(1 + index);
  const int64_t heads = call.attrs<AttentionAttrs>().kvHeads, tokens = fresh.shape[1],
                width = fresh.shape[2] / heads, pitch = inputPitch(call, 1 + index);
  const Heads added{fresh.data, DType::F32, width, tokens * pitch, width, pitch};
  if (!call.has(4))
    return added;
  const int64_t past = call.input(4).shape[2], total = (past + tokens) * width;
  float *present = call.output(1 + index).as();
  call.pool().forRanges(fresh.shape[0] * heads, total, [&](int64_t first, int64_t last) {
    for (int64_t head = first; head < last; ++head) {
      float *to = std::copy_n(call.data(4 + index) + head * past * width, past * width,
                              present + head * total);
      for (int64_t token = 0; token < tokens; ++token)
        to = std::copy_n(
            static_cast<const float *>(added.of(head / heads, head % heads).from(token).data),
            width, to);
    }
  });
  return {present, DType::F32, width, heads * total, total, width};
}

Attention::Attention(const Call &call, bool isCached)
    : call(call), attrs(call.attrs<AttentionAttrs>()),
      keys(isCached ? cachedHeads(call.input(1)) : gatherHeads(call, 0)),
      values(isCached ? cachedHeads(call.input(2)) : gatherHeads(call, 1)),
      queryPitch(inputPitch(call)), batches(call.input(0).shape[0]), tokens(call.input(0).shape[1]),
      past(call.has(4) ? call.input(4).shape[2] : 0),
      capacity(past + call.input(1).shape[isCached ? 2 : 1]), numKeys(capacity) {
  if (call.has(3))
    readMask();
  // A weight of 0 still makes NaN of a value that is not finite, and a mask is added to such a
  // key's score.
  const bool isFiniteCache = isCached && call.resources->stateIsFinite;
  const bool looks = !isCached && tokens >= kLeastPackedTokens;
  skipsFuture = attrs.causal && (isFiniteCache || (looks && areFinite({2})));
  trims = call.has(3) && mask.size() > 0 && maskStrides[3] == 1 && !attrs.causal &&
          (isFiniteCache || (looks && keysSeen(0, 0, 1) < numKeys && areFinite({1, 2, 4, 5})));
  if (trims)
    numKeys = keysSeen(0, numKeys, mask.size() / numKeys);
}

bool Attention::areFinite(std::initializer_list<size_t> inputs) const {
  return std::ranges::all_of(inputs, [&](size_t i) {
    if (!call.has(i))
      return true;
    const int64_t size = call.input(i).size(), pitch = inputPitch(call, i),
                  run = pitch == call.input(i).shape.back() ? size : call.input(i).shape.back();
    for (int64_t row = 0; row * run < size; ++row)
      if (!simd::areFinite(call.data(i) + row * pitch, run))
        return false;
    return true;
  });
}

void Attention::readMask() {
  mask = call.input(3);
  if (mask.rank() == kSelectingMaskRank) {
    kept = mask.as();
    mask.shape = mask.shape.slice(1, mask.rank());
    mask.data = mask.as() + mask.size();
  }
  maskStrides = broadcastStrides(mask.shape, {batches, attrs.heads, tokens, numKeys});
}

/// The number of keys up to the last that some rows of the mask show. A row that shows none takes
/// all, since large finite numbers still give them weights.
int64_t Attention::keysSeen(int64_t offset, int64_t stride, int64_t rows) const {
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

int64_t Attention::visibleKeys(const Query &first, int64_t rows) const {
  return skipsFuture ? std::min(numKeys, past + first.token + rows)
         : trims     ? keysSeen(maskOffset(first), maskStrides[2], rows)
                     : numKeys;
}

/// A part of the mask as floats to add, written to `row` unless the input already has that form.
const float *Attention::maskAt(int64_t offset, float *row, int64_t count) const {
  const int64_t step = maskStrides[3];
  if (mask.type == DType::Bool && step) {
    const uint8_t *allowed = mask.as<uint8_t>() + offset;
    std::transform(allowed, allowed + count, row,
                   [](uint8_t shown) { return shown ? 0 : -INFINITY; });
  } else if (mask.type == DType::Bool) {
    std::fill_n(row, count, mask.as<uint8_t>()[offset] ? 0 : -INFINITY);
  } else if (step == 0) {
    std::fill_n(row, count, mask.as()[offset]);
  } else {
    return mask.as() + offset;
  }
  return row;
}

simd::SoftmaxSum Attention::weigh(const Query &q, int64_t first, int64_t count, float *scores,
                                  float *maskRow) const {
  const int64_t seen =
      attrs.causal ? std::clamp<int64_t>(past + q.token + 1 - first, 0, count) : count;
  const float *added = nullptr;
  if (call.has(3) && seen) {
    const int64_t offset = maskOffset(q) + first * maskStrides[3];
    added = maskAt(offset, maskRow, seen);
    if (kept && maskStrides[3] == 0)
      std::fill_n(scores, kept[offset] == 0 ? seen : 0, 0.0F);
    else if (kept)
      std::transform(kept + offset, kept + offset + seen, scores, scores,
                     [](float keep, float score) { return keep == 0 ? 0 : score; });
  }
  const simd::SoftmaxSum sum = simd::softmaxTerms(scores, added, attrs.scale, scores, seen);
  std::fill(scores + (isZeroed(sum.total) ? 0 : seen), scores + count, 0.0F);
  return sum;
}

static Status attend(const Call &call, bool isCached) {
  const Attention attention(call, isCached);
  if (call.output().size() == 0)
    return {};
  return attention.tokens >= kLeastPackedTokens ? attendInBlocks(attention)
                                                : attendInPlace(attention);
}

constexpr Sharing kAttends = {.reads = reads<Spacing::Rows, 3>};

SHARING_KERNEL(Attention, attention, kAttends,
               [](const Call &call) { return attend(call, false); });
SHARING_KERNEL(CachedAttention, cached_attention, kReadsRows,
               [](const Call &call) { return attend(call, true); });

} // namespace model_mlir::kernels
