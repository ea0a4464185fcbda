#version 450
#extension GL_GOOGLE_include_directive : require
// Rotary embedding.

#include "common.glsl"

layout(constant_id = 12) const bool INTERLEAVED = false;
OPERAND(source, 1)
OPERAND(cosines, 2)
OPERAND(sines, 3)

#include "rotary.glsl"

float element(int index) { return turned(index, g.sizes[2], INTERLEAVED); }

#include "each.glsl"
