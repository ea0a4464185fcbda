// What attention's shaders share. Each keeps a running softmax, so no matrix of scores exists. With
// several parts, each takes a share of the keys, and a later dispatch joins them.

#include "../common.glsl"
#include "../team.glsl"

layout(constant_id = 12) const int KEY_TEXELS = 1;
layout(constant_id = 13) const int VALUE_TEXELS = 1;
layout(constant_id = 14) const bool HAS_MASK = false;
OPERAND(query, 1)
OPERAND(keys, 2)
OPERAND(values, 3)
LATE_OPERAND(mask, 4)
/// For each row of the mask, the number of keys up to the last that it shows.
LATE_OPERAND(reach, 5)
#if !FEW_BUFFERS
/// For each query and part: its sums, and then its peak and its total.
layout(binding = 7) buffer Partials { vec4 partials[]; };
#endif

bool has(int flag) { return (KIND & flag) != 0; }

int head, batch, part;
#define TOKENS p.rows

/// A texel of [batch, tokens, heads * width]. In a buffer the heads are an axis of their own.
ivec4 inHead(int texel, int perHead, int head, int token) {
#if TEXTURE
  return ivec4(head * perHead + texel, token, batch, 0);
#else
  return ivec4(texel, head, token, batch);
#endif
}

ivec4 inKeys(int texel, int perHead, int key) {
  int keyHead = head / p.headsPerKey;
  return has(kHeadsFirst) ? ivec4(texel, key, keyHead, batch) : inHead(texel, perHead, keyHead, key);
}

vec4 queryAt(int token, int texel) { return queryTexel(inHead(texel, KEY_TEXELS, head, token)); }
vec4 keyAt(int key, int texel) { return keysTexel(inKeys(texel, KEY_TEXELS, key)); }
vec4 valueAt(int key, int texel) { return valuesTexel(inKeys(texel, VALUE_TEXELS, key)); }

/// The keys that a token may see, from the first on.
int keysFor(int token) {
  if (has(kHasReach))
    return int(reachElement(min(ivec4(0, token, head, batch), g.sizes[5] - 1)));
  return has(kCausal) ? min(p.steps, p.pastKeys + token + 1) : p.steps;
}

/// This part's share of so many keys, in whole steps.
ivec2 shareOf(int count, int step) {
  int share = divideUp(divideUp(count, step), p.parts) * step;
  return min(ivec2(part, part + 1) * share, count);
}

bool isFinite(float x) { return floatBitsToUint(x) << 1 < 0xFF000000u; }
bool isMinusInfinity(float x) { return floatBitsToUint(x) == 0xFF800000u; }

/// Gives false, and in place of the score its weight, if that is 0 or NaN whatever the others are.
bool findScore(inout float score, int token, int key, int end) {
  if (key >= end || (has(kCausal) && key > p.pastKeys + token)) {
    score = 0;
    return false;
  }
  score *= p.scale;
  bool isHidden = false;
  if (HAS_MASK) {
    // The two parts of a mask that selects lie along its batch.
    ivec4 second = ivec4(0, 0, 0, has(kSelectingMask) ? g.sizes[4].w / 2 : 0);
    ivec4 place = min(ivec4(key, token, head, batch), g.sizes[4] - second - 1);
    if (has(kSelectingMask) && maskElement(place) == 0)
      score = 0;
    float added = maskElement(place + second);
    isHidden = has(kBooleanMask) ? added == 0 : isMinusInfinity(added);
    if (!has(kBooleanMask) && !isHidden)
      score += added;
  }
  if (isFinite(score) && !isHidden)
    return true;
  score = isFinite(score) || isMinusInfinity(score) ? 0 : NAN;
  return false;
}

/// What the values are multiplied by. The total gets the weight itself.
vec4 usable(vec4 weights) { return has(kZeroesNan) ? mix(weights, vec4(0), isnan(weights)) : weights; }

void storeResult(int token, int texel, vec4 sum, float total) {
  bool isEmpty = total == 0 || (has(kZeroesNan) && isnan(total));
  precise vec4 value = isEmpty ? sum * p.emptyWeight : sum / total;
  store(inHead(texel, VALUE_TEXELS, head, token), value);
}

int partialOf(int token, int part) {
  return (((batch * g.grid.z + head) * TOKENS + token) * p.parts + part) * (VALUE_TEXELS + 1);
}

void storeSum(int token, int texel, vec4 sum, float peak, float total) {
#if !FEW_BUFFERS
  if (p.parts > 1) {
    partials[partialOf(token, part) + texel] = sum;
    if (texel == 0)
      partials[partialOf(token, part) + VALUE_TEXELS] = vec4(peak, total, 0, 0);
    return;
  }
#endif
  storeResult(token, texel, sum, total);
}
