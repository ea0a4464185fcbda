#version 450
#extension GL_GOOGLE_include_directive : require
// clamp(function(activation(a), b, c)), four elements at a time, with broadcasting.

#include "common.glsl"
#include "math.glsl"

layout(constant_id = 9) const int OPERANDS = 1;
/// Bit n says that operand n has fewer elements than the result.
layout(constant_id = 10) const int BROADCAST = 0;
OPERAND(a, 1)
OPERAND(b, 2)
OPERAND(c, 3)

vec4 compute(vec4 x, vec4 y, vec4 z) {
  bvec4 isNegative = lessThan(x, vec4(0));
  switch (KIND) {
  case kAbs: return abs(x);
  case kCeil: return ceil(x);
  case kCos: return cos(principalAngle(x));
  case kElu: return mix(x, p.alpha * expMinusOne(x), isNegative);
  case kErf: return erf(x);
  case kExp: return exp(x);
  case kFloor: return floor(x);
  case kLeakyRelu: return mix(x, p.alpha * x, isNegative);
  case kLog: return mix(mix(log(x), vec4(-INFINITY), equal(x, vec4(0))), vec4(NAN), isNegative);
  case kNeg: return -x;
  case kNonZero: return vec4(notEqual(floatBitsToUint(x) << 1, uvec4(0)));
  case kNot: return 1 - x;
  case kRound: return roundEven(x);
  case kRsqrt: return mix(inversesqrt(x), vec4(NAN), isNegative);
  case kSign: return withNan(sign(x), x);
  case kSin: return sin(principalAngle(x));
  case kSoftplus: return withNan(max(x, 0) + logOnePlus(exp(-abs(x))), x);
  case kSqrt: return mix(sqrt(x), vec4(NAN), isNegative);
  case kAdd: return x + y;
  case kDiv: return x / y;
  case kEqual: return vec4(equal(x, y));
  case kLess: return vec4(lessThan(x, y));
  case kLessEqual: return vec4(lessThanEqual(x, y));
  case kMax: return greater(x, y);
  case kMin: return lesser(x, y);
  case kMul: return x * y;
  case kPow: return power(x, y);
  case kSub: return x - y;
  case kWhere: return mix(y, z, equal(x, vec4(0)));
  case kXor: return abs(x - y);
  default: return x;
  }
}

#if TEXTURE
vec4 spread(vec4 texel, ivec4 sizes) { return sizes[PACKED] == 1 ? texel.xxxx : texel; }

#define READ(x, n)                                                                                 \
  (n > OPERANDS                 ? vec4(0)                                                          \
   : (BROADCAST >> n & 1) == 0 ? x##Texel(at)                                                      \
                                : spread(x##Texel(min(at, p.sizes[n] - 1)), p.sizes[n]))
#else
#define READ(x, n)                                                                                 \
  (n > OPERANDS ? vec4(0)                                                                          \
   : (BROADCAST >> n & 1) == 0                                                                     \
       ? x##Fours[item]                                                                            \
       : vec4(x[at[0][n - 1]], x[at[1][n - 1]], x[at[2][n - 1]], x[at[3][n - 1]]))
#endif

void main() {
  if (!start())
    return;
#if TEXTURE
  ivec4 at = positionOf(item, p.grid);
#else
  ivec3 at[4];
  [[unroll]] for (int lane = 0; lane < 4; ++lane)
    at[lane] = offsetsOf(min(4 * item + lane, p.extent.x - 1), 0, RANK);
#endif
  vec4 value = clamped(compute(activated(ACTIVATION, READ(a, 1)), READ(b, 2), READ(c, 3)));
#if TEXTURE
  store(at, value);
#else
  resultFours[item] = value;
#endif
}
