#version 450
#extension GL_GOOGLE_include_directive : require

#include "common.glsl"

OPERAND(source, 1)
VECTOR(scale, 2)
VECTOR(bias, 3)
LATE_VECTOR(mean, 4)
LATE_VECTOR(variance, 5)

float element(int index) {
  int channel = index / p.innerElements % p.axisSize, four = channel >> 2;
  vec4 factors = scaleFour(four) * inversesqrt(varianceFour(four) + p.epsilon);
  return ((sourceAt(index) - meanFour(four)) * factors + biasFour(four))[channel & 3];
}

#include "each.glsl"
