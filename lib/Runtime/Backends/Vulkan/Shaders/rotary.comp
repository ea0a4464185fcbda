#version 450
#extension GL_GOOGLE_include_directive : require
// Rotary embedding.

#include "common.glsl"

layout(constant_id = 12) const bool INTERLEAVED = false;
OPERAND(source, 1)
OPERAND(cosines, 2)
OPERAND(sines, 3)

float element(int index) {
  ivec4 at = positionOf(index, p.sizes[0]);
  int feature = at.x % p.headWidth, rotated = p.sizes[2].x;
  float x = sourceElement(at);
  if (feature >= rotated)
    return x;
  int apart = INTERLEAVED ? 1 : rotated / 2;
  bool isFirst = INTERLEAVED ? (feature & 1) == 0 : feature < apart;
  float other = sourceElement(ivec4(at.x + (isFirst ? apart : -apart), at.yzw));
  ivec4 angle = min(ivec4(feature, at.yzw), p.sizes[2] - 1);
  return x * cosinesElement(angle) + (isFirst ? -other : other) * sinesElement(angle);
}

#include "each.glsl"
