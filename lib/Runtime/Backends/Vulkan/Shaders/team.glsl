// Combines one value of each member of a team, by kAdd, kMul, kMax, kMin or kPeak.

#include "math.glsl"

/// A maximum that may lose NaN.
const int kPeak = -1;

vec4 combined(int kind, vec4 a, vec4 b) {
  return kind == kPeak  ? max(a, b)
         : kind == kMax ? greater(a, b)
         : kind == kMin ? lesser(a, b)
         : kind == kMul ? a * b
                        : a + b;
}

shared vec4 exchange[STATIC_TEAM == 1 ? 1 : kGroupSize];

/// Of the members from `first` on, `step` apart, up to `end`.
vec4 fromExchange(int kind, int first, int step, int end) {
  vec4 value = exchange[teammate(first)];
  for (int other = first + step; other < end; other += step)
    value = combined(kind, value, exchange[teammate(other)]);
  return value;
}

/// Every invocation of the work group must call this, and each member gets the result.
vec4 acrossTeam(int kind, vec4 value) {
  if (TEAM == 1)
    return value;
#if SUBGROUPS
  // Which invocations share a subgroup is the driver's choice, so this is for whole groups only.
  if (TEAM == kGroupSize && (kind == kAdd || kind == kPeak)) {
    value = kind == kAdd ? subgroupAdd(value) : subgroupMax(value);
    if (subgroupElect())
      exchange[gl_SubgroupID] = value;
    barrier();
    value = exchange[0];
    for (uint other = 1; other < gl_NumSubgroups; ++other)
      value = combined(kind, value, exchange[other]);
    barrier();
    return value;
  }
#endif
  const int kLeaders = 8;
  exchange[INVOCATION] = value;
  barrier();
  if (TEAM > kLeaders) {
    if (member < kLeaders)
      exchange[INVOCATION] = fromExchange(kind, member, kLeaders, TEAM);
    barrier();
  }
  value = fromExchange(kind, 0, 1, min(TEAM, kLeaders));
  barrier();
  return value;
}
