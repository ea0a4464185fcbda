#version 450
#extension GL_GOOGLE_include_directive : require
#define PACKED_WEIGHT
#include "product.glsl"
