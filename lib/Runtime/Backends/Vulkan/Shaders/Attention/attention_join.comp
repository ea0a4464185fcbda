#version 450
#extension GL_GOOGLE_include_directive : require
// Joins the parts of each texel of the result, over a grid of (texels, tokens, heads, batches).

#include "heads.glsl"

void main() {
  if (!start())
    return;
  ivec4 at = positionOf(item, g.grid);
  head = at.z;
  batch = at.w;
  float peak = kLowest, total = 0;
  vec4 sum = vec4(0);
  for (part = 0; part < p.parts; ++part) {
    int first = partialOf(at.y, part);
    vec2 own = partials[first + VALUE_TEXELS].xy;
    float higher = max(peak, own.x), kept = decay(peak - higher), added = decay(own.x - higher);
    peak = higher;
    total = total * kept + own.y * added;
    sum = sum * kept + partials[first + at.x] * added;
  }
  storeResult(at.y, at.x, sum, total);
}
