#version 450
#extension GL_GOOGLE_include_directive : require
// The host has checked the indices.

#include "common.glsl"

OPERAND(source, 1)
layout(binding = 3) readonly buffer Indices { int indices[]; };

float element(int index) {
  int inner = p.innerElements, count = p.indexCount, size = p.axisSize;
  int slice = index / inner, chosen = indices[slice % count];
  chosen += chosen < 0 ? size : 0;
  return sourceAt((slice / count * size + chosen) * inner + index % inner);
}

#include "each.glsl"
