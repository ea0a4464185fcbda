// Attention as frameworks define it, over model.attention where that can express it.

#ifndef MODEL_MLIR_IMPORT_ATTENTION_H
#define MODEL_MLIR_IMPORT_ATTENTION_H

#include "ImportBuilder.h"

namespace mlir::model {

/// [batch, heads, tokens, width] to [batch, tokens, heads * width], and back.
Value joinHeads(ImportBuilder &b, Value value);
Value separateHeads(ImportBuilder &b, Value value, int64_t heads);

/// A mask with another applied too. Either may be null, boolean, or floats to add.
Value combineMasks(ImportBuilder &b, Value first, Value second);

struct AttentionCall {
  /// The operands of model.attention.
  Value query, key, value;
  int64_t heads, kvHeads;
  Value mask = {}, pastKey = {}, pastValue = {};
  /// The default is 1 / sqrt(width).
  std::optional<double> scale = std::nullopt;
  bool causal = false;
  /// If positive, scores become softcap * tanh(scores / softcap).
  double softcap = 0;
  bool wantsScores = false;

  /// The result, and the keys and the values with their past, as [batch, kv heads, keys, width].
  struct Results {
    Value result, presentKey, presentValue;
    /// With wantsScores: after scaling, capping, masking and the softmax.
    std::array<Value, 4> scores;
  };
  Results build(ImportBuilder &b) const;
};

/// model.rotary_embedding from tables of half the rotated width, on [batch, tokens, features] or
/// [batch, heads, tokens, width].
Value rotate(ImportBuilder &b, Value input, Value cos, Value sin, int64_t heads, bool interleaved);

} // namespace mlir::model

#endif
