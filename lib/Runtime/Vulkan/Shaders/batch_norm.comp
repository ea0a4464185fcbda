#version 450
#extension GL_GOOGLE_include_directive : require
// p.axes[0] is (elements after the channel axis, channels).

#include "common.glsl"

OPERAND(source, 1)
VECTOR(scale, 2)
VECTOR(bias, 3)
VECTOR(mean, 4)
VECTOR(variance, 5)

float element(int index) {
  int channel = index / p.axes[0].x % p.axes[0].y, four = channel >> 2;
  vec4 factors = scaleFour(four) * inversesqrt(varianceFour(four) + p.scale);
  return ((sourceAt(index) - meanFour(four)) * factors + biasFour(four))[channel & 3];
}

#include "each.glsl"
