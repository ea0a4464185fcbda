// The start of every shader. The build sets a macro to 0 or 1 for each flag of Variant, in
// Pipelines.h.
//
// A position is (x, y, channel, batch). That of a texel counts the packed axis in fours. The lanes of
// a texel past the end of that axis are always zero, so a product may read them.

#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_samplerless_texture_functions : require
#if SUBGROUPS
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

#include "Interface.h"

layout(local_size_x = kGroupSize) in;
layout(binding = 0, std140) uniform GeometryBlock { Geometry g; };
layout(push_constant) uniform ScalarBlock { Scalars p; };

// Specialization, in Dispatch.h, describes these.
layout(constant_id = 0) const int PACKED = 0;
layout(constant_id = 1) const bool ALIGNED = false;
layout(constant_id = 2) const bool ONE_AXIS = false;
layout(constant_id = 3) const int STATIC_TEAM = 1;
layout(constant_id = 4) const int STATIC_RANK = 0;
layout(constant_id = 5) const int STATIC_SIZED = 0;
layout(constant_id = 6) const int ROWS = 1;
layout(constant_id = 7) const int COLUMNS = 1;
layout(constant_id = 8) const int ACTIVATION = 0;
layout(constant_id = 9) const int CLAMPS = 0;
layout(constant_id = 10) const int KIND = 0;
layout(constant_id = 11) const int WEIGHTS = 0;
// Constants 12 to 17 are each shader's own.
layout(constant_id = 18) const bool WRITES_HALVES = false;

#define TEAM (STATIC_TEAM < 0 ? p.team : STATIC_TEAM)
#define RANK (STATIC_RANK < 0 ? p.rank : STATIC_RANK)
#define SIZED (STATIC_SIZED < 0 ? p.sized : STATIC_SIZED)

// A driver may assume that there are neither, so these are only ever results.
#define INFINITY uintBitsToFloat(0x7F800000u)
#define NAN uintBitsToFloat(0x7FC00000u)
const float kLowest = -3.402823466e38;
const ivec4 kLanes = ivec4(0, 1, 2, 3);

int texels(int elements) { return (elements + 3) >> 2; }
int divideUp(int count, int step) { return (count + step - 1) / step; }
/// Exact below 2^21, and much quicker than a division.
int divideBy(int count, float reciprocal) { return int((float(count) + 0.5) * reciprocal); }
bool isPresent(int operand) { return (p.present >> operand & 1) != 0; }
vec4 keep(vec4 value, bvec4 lanes) { return mix(vec4(0), value, lanes); }

int flatIndex(ivec4 at, ivec4 sizes) {
  return at.x + sizes.x * (at.y + sizes.y * (at.z + sizes.z * at.w));
}

ivec4 positionOf(int index, ivec4 sizes) {
  int row = index / sizes.x, plane = row / sizes.y, batch = plane / sizes.z;
  return ivec4(index - row * sizes.x, row - plane * sizes.y, plane - batch * sizes.z, batch);
}

/// Each operand's offset for a flat index over some of g.axes.
ivec3 offsetsOf(int index, int first, int last) {
  ivec3 offsets = ivec3(0);
  [[unroll]] for (int axis = first; axis < last; ++axis) {
    int rest = axis == last - 1 ? 0 : index / g.axes[axis].x;
    offsets += (index - rest * g.axes[axis].x) * g.axes[axis].yzw;
    index = rest;
  }
  return offsets;
}

ivec4 along(int axis) { return ivec4(equal(kLanes, ivec4(axis))); }
ivec4 texelHolding(ivec4 element, int axis) { return element >> 2 * along(axis); }
ivec4 elementIn(ivec4 texel, int lane) { return (texel << 2 * along(PACKED)) + lane * along(PACKED); }

bvec4 lanesInside(ivec4 texel, ivec4 sizes) {
  return lessThan(4 * texel[PACKED] + kLanes, ivec4(sizes[PACKED]));
}

ivec3 inImage(ivec4 texel, ivec4 sizes, int axis) {
  return ONE_AXIS ? texel.xzw
                  : ivec3(texel.xy, texel.w * (axis == 2 ? texels(sizes.z) : sizes.z) + texel.z);
}

/// Where a buffer has a texel's elements. Lanes past the end repeat the last one.
ivec4 inBuffer(ivec4 texel, ivec4 sizes) {
  return flatIndex(elementIn(texel, 0), sizes) +
         min(kLanes, sizes[PACKED] - 1 - 4 * texel[PACKED]) * flatIndex(along(PACKED), sizes);
}

// An operand `x` can be read as xTexel(position), xElement(position) and xAt(flat index).
#define TEXTURE_OPERAND(x, number, axis)                                                           \
  layout(binding = number + 1) uniform texture3D x;                                                \
  vec4 x##Texel(ivec4 at) { return texelFetch(x, inImage(at, g.sizes[number], axis), 0); }         \
  float x##Element(ivec4 at) { return x##Texel(texelHolding(at, axis))[at[axis] & 3]; }            \
  float x##At(int index) { return x##Element(positionOf(index, g.sizes[number])); }

#define BUFFER_OPERAND(x, number)                                                                  \
  layout(binding = number + 1) readonly buffer x##Floats { float x[]; };                           \
  layout(binding = number + 1) readonly buffer x##Vectors { vec4 x##Fours[]; };                    \
  vec4 x##Texel(ivec4 at) {                                                                        \
    ivec4 i = inBuffer(at, g.sizes[number]);                                                       \
    if (ALIGNED)                                                                                   \
      return x##Fours[i[0] >> 2];                                                                  \
    return keep(vec4(x[i[0]], x[i[1]], x[i[2]], x[i[3]]), lanesInside(at, g.sizes[number]));       \
  }                                                                                                \
  float x##Element(ivec4 at) { return x[flatIndex(at, g.sizes[number])]; }                         \
  float x##At(int index) { return x[index]; }

// A vector `x` is read four at a time, as xFour(index). Lanes past its end may hold anything.
#if TEXTURE
#define OPERAND(x, number) TEXTURE_OPERAND(x, number, PACKED)
#define VECTOR(x, number)                                                                          \
  layout(binding = number + 1) uniform texture3D x;                                                \
  vec4 x##Four(int index) { return texelFetch(x, ivec3(index, 0, 0), 0); }

// For a result of 16 bits, the host changes the format in the compiled shader.
#ifdef WRITES_PART
layout(binding = 1, rgba32f) uniform restrict image3D result;
#else
layout(binding = 1, rgba32f) uniform restrict writeonly image3D result;
#endif

void store(ivec4 at, vec4 value) {
  // A device may round toward zero. Those errors would add up from layer to layer, and an overflow
  // would pass for a number.
  if (WRITES_HALVES) {
    uvec4 bits = floatBitsToUint(value);
    uvec4 rounded = mix(bits + 0xFFFu + (bits >> 13 & 1u) & ~0x1FFFu, bits & 0x80000000u | 0x7F800000u,
                        greaterThanEqual(abs(value), vec4(65520)));
    value = mix(uintBitsToFloat(rounded), value, isnan(value));
  }
  imageStore(result, inImage(at, g.sizes[0], PACKED), keep(value, lanesInside(at, g.sizes[0])));
}
#else
#define OPERAND(x, number) BUFFER_OPERAND(x, number)
#define VECTOR(x, number)                                                                          \
  layout(binding = number + 1) readonly buffer x##Vectors { vec4 x[]; };                           \
  vec4 x##Four(int index) { return x[index]; }

layout(binding = 1) writeonly buffer ResultFloats { float result[]; };
layout(binding = 1) writeonly buffer ResultVectors { vec4 resultFours[]; };

void store(ivec4 at, vec4 value) {
  ivec4 i = inBuffer(at, g.sizes[0]);
  if (ALIGNED) {
    resultFours[i.x >> 2] = value;
    return;
  }
  bvec4 inside = lanesInside(at, g.sizes[0]);
  [[unroll]] for (int lane = 0; lane < 4; ++lane)
    if (inside[lane])
      result[i[lane]] = value[lane];
}
#endif

// The fifth and later bindings of a shader that has so many.
#if FEW_BUFFERS
#define LATE_VECTOR(x, number)                                                                     \
  layout(binding = number + 1) uniform textureBuffer x;                                            \
  vec4 x##Four(int index) { return texelFetch(x, index); }
#define LATE_OPERAND(x, number)                                                                    \
  LATE_VECTOR(x, number)                                                                           \
  float x##At(int index) { return x##Four(index >> 2)[index & 3]; }                                \
  float x##Element(ivec4 at) { return x##At(flatIndex(at, g.sizes[number])); }
#else
#define LATE_VECTOR VECTOR
#define LATE_OPERAND OPERAND
#endif

#define INVOCATION int(gl_LocalInvocationIndex)
#define GROUP (p.firstGroup + int(gl_WorkGroupID.x))

// TEAM invocations, a power of two, share one item of work. Its members are neighbours, unless the
// shader reads memory better when neighbours have neighbouring items.
#define TEAMS (kGroupSize >> findLSB(TEAM))
#ifdef ITEMS_ARE_NEIGHBOURS
#define MEMBER_STRIDE TEAMS
#define ITEM_STRIDE 1
#else
#define MEMBER_STRIDE 1
#define ITEM_STRIDE TEAM
#endif

int item, member;
bool isLive;

/// Gives false if the invocation may stop. A team past the last item may not, since every
/// invocation has to reach each barrier: it repeats that item, and must store nothing.
bool start() {
  uint number = uint(GROUP) * uint(TEAMS) + uint(INVOCATION >> findLSB(ITEM_STRIDE) & TEAMS - 1);
  member = INVOCATION >> findLSB(MEMBER_STRIDE) & TEAM - 1;
  isLive = number < uint(p.items);
  item = isLive ? int(number) : p.items - 1;
  return isLive || TEAM > 1;
}

int teammate(int other) { return INVOCATION + (other - member) * MEMBER_STRIDE; }
