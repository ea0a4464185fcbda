#version 450
#extension GL_GOOGLE_include_directive : require
// The first KEPT of g.axes are the result's, and the others are reduced. Each element is given as
// p.parts partial results, which take turns at the source.

#include "common.glsl"
#include "team.glsl"

#define KEPT SIZED
#if FIRST_TEXTURE
TEXTURE_OPERAND(source, 1, PACKED)
#else
BUFFER_OPERAND(source, 1)
#endif

/// This member's share of one element of the result.
vec4 shareOf(int index) {
  int base = offsetsOf(index / p.parts, 0, KEPT).x;
  // An extreme starts from an element, since there is no finite number that it could start from.
  vec4 total = vec4(p.fill);
  if ((KIND == kMax || KIND == kMin) && p.steps > 0)
    total = vec4(sourceAt(base));
  for (uint i = uint(index % p.parts * TEAM + member); i < uint(p.steps); i += uint(p.parts * TEAM))
    total = combined(KIND, total, vec4(sourceAt(base + offsetsOf(int(i), KEPT, RANK).x)));
  return total;
}

void main() {
  if (!start())
    return;
#if TEXTURE
  ivec4 at = positionOf(item, g.grid);
  vec4 total = vec4(0);
  int lanes = min(4, g.sizes[0][PACKED] - 4 * at[PACKED]);
  [[dont_unroll]] for (int lane = 0; lane < lanes; ++lane)
    total = mix(total, shareOf(flatIndex(elementIn(at, lane), g.sizes[0])),
                equal(kLanes, ivec4(lane)));
  total = acrossTeam(KIND, total);
  if (isLive && member == 0)
    store(at, total * p.scale);
#else
  vec4 total = acrossTeam(KIND, shareOf(item));
  if (isLive && member == 0)
    result[item] = total.x * p.scale;
#endif
}
