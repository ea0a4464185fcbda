// What the two ways to compute attention share: its operands, and how scores become weights.

#ifndef MODEL_MLIR_RUNTIME_KERNELS_ATTENTION_H
#define MODEL_MLIR_RUNTIME_KERNELS_ATTENTION_H

#include "Kernels/Product.h"

namespace model_mlir::kernels {

/// The keys or the values of every head.
struct Heads {
  const void *data;
  DType type;
  int64_t width, batchStride, headStride, tokenStride;

  /// A row for each token.
  simd::Matrix of(int64_t batch, int64_t head) const {
    return {static_cast<const std::byte *>(data) +
                (batch * batchStride + head * headStride) * byteWidth(type),
            type, tokenStride, 1};
  }
};

struct Query {
  int64_t batch, head, token;
};

class Attention {
public:
  Attention(const Call &call, bool isCached);

  const float *query(const Query &q) const {
    return call.data(0) + (q.batch * tokens + q.token) * queryPitch + q.head * keys.width;
  }
  float *output(const Query &q) const {
    return call.output().as() +
           ((q.batch * tokens + q.token) * attrs.heads + q.head) * values.width;
  }

  /// The number of keys that so many queries, from `first` on, must read.
  int64_t visibleKeys(const Query &first, int64_t rows) const;
  /// Turns a query's scores for keys [first, first + count) into weights, which lack only
  /// `factorFor` their sum. `maskRow` is room for as many floats.
  simd::SoftmaxSum weigh(const Query &q, int64_t first, int64_t count, float *scores,
                         float *maskRow) const;
  /// It is applied to the result, which is shorter than the weights.
  float factorFor(float total) const { return isZeroed(total) ? 0 : 1 / total; }

  const Call &call;
  const AttentionAttrs &attrs;
  const Heads keys, values;
  const int64_t queryPitch, batches, tokens, past, capacity;
  /// Without those at the end that no query sees.
  int64_t numKeys;
  /// Whether early queries see fewer keys than late ones, and need not read the rest.
  bool skipsKeys() const { return trims || skipsFuture; }

private:
  int64_t maskOffset(const Query &q) const {
    return q.batch * maskStrides[0] + q.head * maskStrides[1] + q.token * maskStrides[2];
  }
  bool isZeroed(float total) const {
    return total == 0 ? attrs.zeroMaskedRows != ZeroRows::No || numKeys == 0
                      : std::isnan(total) && attrs.zeroMaskedRows == ZeroRows::Nan;
  }
  void readMask();
  bool areFinite(std::initializer_list<size_t> inputs) const;
  int64_t keysSeen(int64_t offset, int64_t stride, int64_t rows) const;
  const float *maskAt(int64_t offset, float *row, int64_t count) const;

  /// The keys at the end that the mask hides are not read.
  bool trims;
  /// Nor are those after a block's last query.
  bool skipsFuture;
  /// What is added to the scores, and which of them are kept if the mask selects.
  Tensor mask;
  const float *kept = nullptr;
  Shape maskStrides;
};

/// Packs each head, and works through blocks of its queries.
Status attendInBlocks(const Attention &attention);
/// For a few tokens: reads the keys and the values in place, once for the heads that share them.
Status attendInPlace(const Attention &attention);

} // namespace model_mlir::kernels

#endif
