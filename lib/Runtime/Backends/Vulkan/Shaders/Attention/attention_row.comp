#version 450
#extension GL_GOOGLE_include_directive : require
// A work group for each query, over a grid of (parts, tokens, heads, batches). An invocation scores
// one key at a time, and then weighs one texel of the values.

#include "heads.glsl"

const int SLICES = kGroupSize / VALUE_TEXELS;
shared float weights[kGroupSize];

void main() {
  start();
  ivec4 at = positionOf(item, g.grid);
  int token = at.y, texel = member % VALUE_TEXELS, slice = member / VALUE_TEXELS;
  part = at.x;
  head = at.z;
  batch = at.w;
  ivec2 range = shareOf(has(kHasReach) ? keysFor(token) : p.steps, SLICES);
  float peak = kLowest, total = 0;
  vec4 sum = vec4(0);
  for (int first = range.x; first < range.y; first += kGroupSize) {
    vec4 products = vec4(0);
    if (first + member < range.y)
      for (int i = 0; i < KEY_TEXELS; ++i)
        products += queryAt(token, i) * keyAt(first + member, i);
    float score = dot(products, vec4(1));
    bool isSeen = findScore(score, token, first + member, range.y);
    float higher = max(peak, acrossTeam(kPeak, vec4(isSeen ? score : kLowest)).x);
    float weight = isSeen ? decay(score - higher) : score, kept = decay(peak - higher);
    peak = higher;
    total = total * kept + weight;
    weights[member] = usable(vec4(weight)).x;
    barrier();
    sum *= kept;
    for (int key = slice; key < min(kGroupSize, range.y - first) && slice < SLICES; key += SLICES)
      sum += weights[key] * valueAt(first + key, texel);
  }
  total = acrossTeam(kAdd, vec4(total)).x;
  exchange[member] = sum;
  barrier();
  if (slice == 0)
    storeSum(token, texel, fromExchange(kAdd, texel, VALUE_TEXELS, SLICES * VALUE_TEXELS), peak, total);
}
