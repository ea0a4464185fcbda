#version 450
#extension GL_GOOGLE_include_directive : require
// Each of g.axes is (size, stride, its first sample or -1, its bit of a corner's number). The host
// computes the samples, since a device's division may round a coordinate to another pixel.

#include "common.glsl"

OPERAND(source, 1)
/// Two neighbours in the source, and the bits of the second one's weight.
layout(binding = 3) readonly buffer Samples { ivec4 samples[]; };

float element(int index) {
  float total = 0;
  for (int corner = 0; corner < p.steps; ++corner) {
    int offset = 0, rest = index;
    float weight = 1;
    [[unroll]] for (int axis = 0; axis < RANK; ++axis) {
      int at = rest % g.axes[axis].x;
      rest /= g.axes[axis].x;
      if (g.axes[axis].z >= 0) {
        ivec4 found = samples[g.axes[axis].z + at];
        bool isSecond = (corner & g.axes[axis].w) != 0;
        at = isSecond ? found.y : found.x;
        weight *= isSecond ? intBitsToFloat(found.z) : 1 - intBitsToFloat(found.z);
      }
      offset += at * g.axes[axis].y;
    }
    total += weight * sourceAt(offset);
  }
  return total;
}

#include "each.glsl"
