// Combines one value of each member of a team, by kAdd, kMul, kMax or kMin.

#include "math.glsl"

vec4 neutral(int kind) {
  return vec4(kind == kMax ? -INFINITY : kind == kMin ? INFINITY : kind == kMul ? 1 : 0);
}

vec4 combined(int kind, vec4 a, vec4 b) {
  return kind == kMax ? greater(a, b) : kind == kMin ? lesser(a, b) : kind == kMul ? a * b : a + b;
}

shared vec4 exchange[TEAM > 1 ? kGroupSize : 1];

/// Every invocation of the work group must call this, and each member gets the result.
vec4 acrossTeam(int kind, vec4 value) {
  if (TEAM == 1)
    return value;
  exchange[teammate(member)] = value;
  barrier();
  value = neutral(kind);
  for (int other = 0; other < TEAM; ++other)
    value = combined(kind, value, exchange[teammate(other)]);
  barrier();
  return value;
}
