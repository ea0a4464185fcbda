#version 450
#extension GL_GOOGLE_include_directive : require
// A chain of KIND steps on up to three operands, four elements at a time, with broadcasting. Each
// step is clamp(function(activation(x), y, z)).

#include "common.glsl"
#include "exact.glsl"
#include "math.glsl"

layout(constant_id = 12) const int STEP_0 = 0;
layout(constant_id = 13) const int STEP_1 = 0;
layout(constant_id = 14) const int STEP_2 = 0;
layout(constant_id = 15) const int STEP_3 = 0;
layout(constant_id = 16) const int STEP_4 = 0;
layout(constant_id = 17) const int STEP_5 = 0;
/// Bit n says that operand n has fewer elements than the result.
#define BROADCAST SIZED
OPERAND(a, 1)
OPERAND(b, 2)
OPERAND(c, 3)

#define EACH(f, x, y) vec4(f(x[0], y[0]), f(x[1], y[1]), f(x[2], y[2]), f(x[3], y[3]))

vec4 compute(int function, vec4 x, vec4 y, vec4 z, float alpha) {
  bvec4 isNegative = lessThan(x, vec4(0));
  switch (function) {
  case kAbs: return abs(x);
  case kCeil: return ceil(x);
  case kCos: return EACH(sine, x, uvec4(1));
  case kElu: return mix(x, alpha * expMinusOne(within(x, 80)), isNegative);
  case kErf: return erf(x);
  case kExp: return exp(clamped(x, kClampsBelow, -120, 0));
  case kFloor: return floor(x);
  case kLeakyRelu: return mix(x, alpha * x, isNegative);
  case kLog: return mix(mix(log(x), vec4(-INFINITY), equal(x, vec4(0))), vec4(NAN), isNegative);
  case kNeg: return -x;
  case kNonZero: return vec4(notEqual(floatBitsToUint(x) << 1, uvec4(0)));
  case kNot: return 1 - x;
  case kRound: return roundEven(x);
  case kRsqrt: return mix(inversesqrt(x), vec4(NAN), isNegative);
  case kSign: return withNan(sign(x), x);
  case kSin: return EACH(sine, x, uvec4(0));
  case kSoftplus: return withNan(max(x, 0) + logOnePlus(decay(-abs(x))), x);
  case kSqrt: return vec4(squareRoot(x[0]), squareRoot(x[1]), squareRoot(x[2]), squareRoot(x[3]));
  case kDiv: return EACH(quotient, x, y);
  case kEqual: return vec4(equal(x, y));
  case kLess: return vec4(lessThan(x, y));
  case kLessEqual: return vec4(lessThanEqual(x, y));
  case kMax: return greater(x, y);
  case kMin: return lesser(x, y);
  case kPow: return power(x, y);
  case kWhere: return mix(y, z, equal(x, vec4(0)));
  case kXor: return abs(x - y);
  }
  // Each step is rounded, as it would be by itself.
  precise vec4 rounded = function == kAdd ? x + y : function == kSub ? x - y : function == kMul ? x * y : x;
  return rounded;
}

vec4 held[kOwnConstant + 1];

void apply(int index, int step) {
  if (index >= KIND)
    return;
  vec4 numbers = g.numbers[index];
  held[kOwnConstant] = numbers.wwww;
  ivec3 from = ivec3(step) >> kOperandsBit + ivec3(0, 4, 8) & 15;
  vec4 value = compute(step >> kFunctionBit & 255, activated(step >> kActivationBit & 15, held[from.x]),
                       held[from.y], held[from.z], numbers.z);
  held[kFirstStep + index] = clamped(value, step >> kClampsBit & 3, numbers.x, numbers.y);
}

#if TEXTURE
vec4 spread(vec4 texel, ivec4 sizes) { return sizes[PACKED] == 1 ? texel.xxxx : texel; }

#define READ(x, n)                                                                                 \
  (!isPresent(n)                ? vec4(0)                                                          \
   : (BROADCAST >> n & 1) == 0 ? x##Texel(at)                                                      \
                                : spread(x##Texel(min(at, g.sizes[n] - 1)), g.sizes[n]))
#else
#define READ(x, n)                                                                                 \
  (!isPresent(n) ? vec4(0)                                                                         \
   : (BROADCAST >> n & 1) == 0                                                                     \
       ? x##Fours[item]                                                                            \
       : vec4(x[at[0][n - 1]], x[at[1][n - 1]], x[at[2][n - 1]], x[at[3][n - 1]]))
#endif

void main() {
  if (!start())
    return;
#if TEXTURE
  ivec4 at = positionOf(item, g.grid);
#else
  ivec3 at[4];
  at[0] = offsetsOf(4 * item, 0, RANK);
  [[unroll]] for (int lane = 1; lane < 4; ++lane)
    at[lane] = (g.axes[0].x & 3) == 0 ? at[0] + lane * g.axes[0].yzw
                                      : offsetsOf(min(4 * item + lane, g.extent.x - 1), 0, RANK);
#endif
  held[0] = READ(a, 1);
  held[1] = READ(b, 2);
  held[2] = READ(c, 3);
  apply(0, STEP_0);
  apply(1, STEP_1);
  apply(2, STEP_2);
  apply(3, STEP_3);
  apply(4, STEP_4);
  apply(5, STEP_5);
#if TEXTURE
  store(at, held[kFirstStep + KIND - 1]);
#else
  resultFours[item] = held[kFirstStep + KIND - 1];
#endif
}
