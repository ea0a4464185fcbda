#version 450
#extension GL_GOOGLE_include_directive : require
// Replaces slices of a state, and keeps what they held. g.axes are the updates', as strides in the
// source. Without places, it replaces the whole state.

#include "common.glsl"

layout(binding = 1) buffer State { float state[]; };
BUFFER_OPERAND(source, 1)
/// The host has checked them, and made -1 of each that a later one overrides.
layout(binding = 3) readonly buffer Places { int places[]; };
layout(binding = 4) buffer Replaced { float replaced[]; };
LATE_OPERAND(cosines, 4)
LATE_OPERAND(sines, 5)

#include "rotary.glsl"

void main() {
  if (!start())
    return;
  int slice = item / p.innerElements, outer = slice / p.indexCount;
  int place = isPresent(2) ? places[slice - outer * p.indexCount] : 0;
  if (place < 0)
    return;
  int target = item + (outer * p.axisSize + place - slice) * p.innerElements;
  if (p.undoes != 0) {
    state[target] = replaced[item];
    return;
  }
  int index = offsetsOf(item, 0, RANK).x;
  float value = KIND == kUnturned ? sourceAt(index) : turned(index, g.sizes[4], KIND == kTurnsPairs);
  replaced[item] = state[target];
  state[target] = value;
}
