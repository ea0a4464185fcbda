#version 450
#extension GL_GOOGLE_include_directive : require
// The operators that rearrange elements, and conversions between storages. Unless the kind is
// kInside, each of g.axes is (size, stride, elements before the source, elements of the source).

#define WRITES_PART
#include "common.glsl"

layout(constant_id = 12) const int SOURCE_PACKED = 0;
#if FIRST_TEXTURE
TEXTURE_OPERAND(source, 1, SOURCE_PACKED)
#else
BUFFER_OPERAND(source, 1)
#endif

int wrapped(int at, int period) { return at >= 0 ? at % period : period - 1 - (-1 - at) % period; }

float element(int index) {
  if (KIND == kInside)
    return sourceAt(p.base + offsetsOf(index, 0, RANK).x);
  int offset = p.base;
  bool isInside = true;
  [[unroll]] for (int axis = 0; axis < RANK; ++axis) {
    int at = index % g.axes[axis].x - g.axes[axis].z, count = g.axes[axis].w;
    index /= g.axes[axis].x;
    if (KIND == kReflect) {
      at = abs(at) % max(2 * count - 2, 1);
      at = at < count ? at : 2 * count - 2 - at;
    } else if (KIND == kEdge) {
      at = clamp(at, 0, count - 1);
    } else if (KIND == kWrap) {
      at = wrapped(at, count);
    }
    isInside = isInside && at >= 0 && at < count;
    offset += at * g.axes[axis].y;
  }
  if (!isInside)
    return p.fill;
  return sourceAt(offset);
}

#include "each.glsl"
