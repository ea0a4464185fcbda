#version 450
#extension GL_GOOGLE_include_directive : require
// For each row of a mask, the number of keys up to the last that it shows. A row that shows none
// takes all, since large finite numbers still give them weights.

#include "../common.glsl"
#include "../team.glsl"

OPERAND(mask, 1)

void main() {
  if (!start())
    return;
  int seen = 0;
  for (int key = member; key < p.steps; key += TEAM) {
    float added = maskAt(item * p.steps + key);
    bool isHidden = (KIND & kBooleanMask) != 0 ? added == 0 : added <= -1e30;
    seen = isHidden ? seen : key + 1;
  }
  float most = acrossTeam(kPeak, vec4(seen)).x;
  if (isLive && member == 0)
    result[item] = most == 0 ? float(p.steps) : most;
}
