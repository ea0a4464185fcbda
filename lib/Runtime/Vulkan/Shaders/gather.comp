#version 450
#extension GL_GOOGLE_include_directive : require
// p.axes[0] is (elements after the axis, indices, size of the axis). The host has checked the indices.

#include "common.glsl"

OPERAND(source, 1)
layout(binding = 3) readonly buffer Indices { int indices[]; };

float element(int index) {
  int inner = p.axes[0].x, count = p.axes[0].y, size = p.axes[0].z;
  int slice = index / inner, chosen = indices[slice % count];
  chosen += chosen < 0 ? size : 0;
  return sourceAt((slice / count * size + chosen) * inner + index % inner);
}

#include "each.glsl"
