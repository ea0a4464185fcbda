#version 450
#extension GL_GOOGLE_include_directive : require
// One team for each query and head, over a grid of (tokens, heads, batches). Each member keeps a
// running softmax over its share of the keys, so no matrix of scores exists.

#define ITEMS_ARE_NEIGHBOURS
#include "common.glsl"
#include "team.glsl"

const bool MASK_IS_BOOLEAN = (KIND & 1) != 0, CAUSAL = (KIND & 2) != 0;
const bool MASK_SELECTS = (KIND & 4) != 0, ZEROES_NAN = (KIND & 8) != 0;
layout(constant_id = 9) const int KEY_TEXELS = 1;
layout(constant_id = 10) const int VALUE_TEXELS = 1;
/// The keys and the values are [batch, heads, keys, width].
layout(constant_id = 11) const bool HAS_PAST = false;
OPERAND(query, 1)
OPERAND(keys, 2)
OPERAND(values, 3)
OPERAND(mask, 4)

/// A texel of [batch, tokens, heads * width]. In a buffer the heads are an axis of their own.
ivec4 inHead(int texel, int perHead, int head, int token, int batch) {
#if TEXTURE
  return ivec4(head * perHead + texel, token, batch, 0);
#else
  return ivec4(texel, head, token, batch);
#endif
}

ivec4 inKeys(int texel, int perHead, int head, int key, int batch) {
  return HAS_PAST ? ivec4(texel, key, head, batch) : inHead(texel, perHead, head, key, batch);
}

void main() {
  if (!start())
    return;
  ivec4 at = positionOf(item, p.grid);
  int token = at.x, head = at.y, batch = at.z, keyHead = head / p.headsPerKey;
  vec4 question[KEY_TEXELS], sums[VALUE_TEXELS];
  for (int i = 0; i < KEY_TEXELS; ++i)
    question[i] = queryTexel(inHead(i, KEY_TEXELS, head, token, batch));
  for (int i = 0; i < VALUE_TEXELS; ++i)
    sums[i] = vec4(0);

  float peak = -INFINITY, total = 0;
  // A key that is hidden gets a weight of 0, which still makes NaN of a value that is not finite.
  for (int key = member; key < p.steps; key += TEAM) {
    float added = 0;
    bool isKept = !CAUSAL || key <= p.pastKeys + token;
    if (!isKept) {
      added = -INFINITY;
    } else if (isPresent(4)) {
      // The two parts of a mask that selects lie along its batch.
      ivec4 second = ivec4(0, 0, 0, MASK_SELECTS ? p.sizes[4].w / 2 : 0);
      ivec4 place = min(ivec4(key, token, head, batch), p.sizes[4] - second - 1);
      isKept = !MASK_SELECTS || maskElement(place) != 0;
      added = maskElement(place + second);
      added = !MASK_IS_BOOLEAN ? added : added != 0 ? 0 : -INFINITY;
    }
    vec4 products = vec4(0);
    for (int i = 0; i < KEY_TEXELS && isKept; ++i)
      products += question[i] * keysTexel(inKeys(i, KEY_TEXELS, keyHead, key, batch));
    precise float score = dot(products, vec4(p.scale)) + added;
    float decay = 1, weight = 0;
    if (ZEROES_NAN && (isnan(score) || score == INFINITY)) {
      total = score - score;
    } else if (score != -INFINITY) {
      float higher = max(peak, score);
      decay = exp(peak - higher);
      weight = exp(score - higher);
      peak = higher;
      total = total * decay + weight;
    }
    for (int i = 0; i < VALUE_TEXELS; ++i)
      sums[i] = sums[i] * decay + weight * valuesTexel(inKeys(i, VALUE_TEXELS, keyHead, key, batch));
  }

  float highest = acrossTeam(kMax, vec4(peak)).x;
  float share = peak == -INFINITY ? 0 : exp(peak - highest);
  total = acrossTeam(kAdd, vec4(total * share)).x;
  for (int i = 0; i < VALUE_TEXELS; ++i) {
    vec4 sum = acrossTeam(kAdd, sums[i] * share);
    bool isEmpty = total == 0 || (ZEROES_NAN && isnan(total));
    precise vec4 result = isEmpty ? sum * p.emptyWeight : sum / total;
    if (isLive && member == 0)
      store(inHead(i, VALUE_TEXELS, head, token, batch), result);
  }
}
