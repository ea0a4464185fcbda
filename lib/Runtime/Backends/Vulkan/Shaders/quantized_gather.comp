#version 450
#extension GL_GOOGLE_include_directive : require
// Rows of a quantized weight, which is packed as for a linear. The host has checked the indices.

#include "common.glsl"
#include "Product/stored.glsl"
#include "Product/weights.glsl"

layout(binding = 3) readonly buffer Indices { int indices[]; };

void main() {
  if (!start())
    return;
  ivec4 at = positionOf(item, g.grid);
  int row = indices[at.y];
  row += row < 0 ? p.axisSize : 0;
  store(at, transpose(decoded(pointwiseAt(row >> 2, at.x), at.x))[row & 3]);
}
