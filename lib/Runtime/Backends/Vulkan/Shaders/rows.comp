#version 450
#extension GL_GOOGLE_include_directive : require
// Softmax and the norms: two statistics of a line along AXIS, and then each of its elements. Unless
// that is the packed axis, a texel's lanes belong to four lines.

#include "common.glsl"
#include "team.glsl"

layout(constant_id = 12) const int AXIS = 0;
OPERAND(source, 1)
VECTOR(scale, 2)
VECTOR(bias, 3)

vec4 acrossLine(int kind, vec4 value) {
  if (AXIS == PACKED) {
    value = combined(kind, value, value.yxwz);
    value = combined(kind, value.xxxx, value.zzzz);
  }
  return acrossTeam(kind, value);
}

#define FEATURES(x, i) (AXIS == PACKED ? x##Four(i) : vec4(x##Four(i >> 2)[i & 3]))

void main() {
  if (!start())
    return;
  const bool isNorm = KIND == kLayerNorm || KIND == kRmsNorm;
  const int shiftKind = isNorm ? kAdd : kPeak;
  ivec4 first = positionOf(item, g.grid);
  float count = float(g.sizes[0][AXIS]);

  vec4 shift = vec4(isNorm ? 0 : kLowest);
  if (KIND != kRmsNorm) {
    for (int i = member; i < p.steps; i += TEAM) {
      ivec4 at = first + i * along(AXIS);
      shift = mix(shift, combined(shiftKind, shift, sourceTexel(at)), lanesInside(at, g.sizes[0]));
    }
    shift = acrossLine(shiftKind, shift);
    shift = isNorm ? shift / count : shift;
  }

  vec4 total = vec4(0);
  for (int i = member; i < p.steps; i += TEAM) {
    ivec4 at = first + i * along(AXIS);
    vec4 x = sourceTexel(at) - shift;
    total += keep(isNorm ? x * x : decay(x), lanesInside(at, g.sizes[0]));
  }
  total = acrossLine(kAdd, total);

  for (int i = member; i < p.steps && isLive; i += TEAM) {
    ivec4 at = first + i * along(AXIS);
    vec4 x = sourceTexel(at) - shift;
    x = isNorm             ? x * inversesqrt(total / count + p.epsilon)
        : KIND == kSoftmax ? decay(x) / total
                           : x - log(total);
    if (isNorm && isPresent(2))
      x *= FEATURES(scale, i);
    if (isNorm && isPresent(3))
      x += FEATURES(bias, i);
    store(at, x);
  }
}
