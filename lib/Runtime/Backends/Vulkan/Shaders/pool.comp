#version 450
#extension GL_GOOGLE_include_directive : require
// The greatest element of each window with kMax, and the mean with kAdd.

#include "common.glsl"
#include "team.glsl"

layout(constant_id = 12) const bool COUNTS_PADS = false;
OPERAND(source, 1)

/// The number of a window's taps that lie before a position.
ivec2 tapsBefore(ivec2 position, ivec2 corner) {
  return min(g.kernel, (max(position - corner, 0) + g.dilation - 1) / g.dilation);
}

void main() {
  if (!start())
    return;
  ivec4 at = positionOf(item, g.grid);
  ivec2 corner = at.xy * g.stride - g.before;
  ivec2 first = tapsBefore(ivec2(0), corner), last = tapsBefore(g.sizes[1].xy, corner);
  bool isEmpty = any(lessThanEqual(last, first));
  vec4 total = vec4(0);
  if (KIND == kMax)
    total = isEmpty ? vec4(-INFINITY) : sourceTexel(ivec4(corner + first * g.dilation, at.zw));
  for (int y = first.y + member; y < last.y; y += TEAM)
    for (int x = first.x; x < last.x; ++x)
      total = combined(KIND, total, sourceTexel(ivec4(corner + ivec2(x, y) * g.dilation, at.zw)));
  total = acrossTeam(KIND, total);
  ivec2 counted = COUNTS_PADS ? tapsBefore(g.sizes[1].xy + g.after, corner) : last - first;
  if (isLive && member == 0)
    store(at, KIND == kMax ? total : total / (float(counted.x) * float(counted.y)));
}
