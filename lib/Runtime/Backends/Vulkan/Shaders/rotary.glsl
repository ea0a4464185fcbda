// The rotary embedding of `source`, by `cosines` and `sines` of these sizes.

float turned(int index, ivec4 angles, bool isInterleaved) {
  ivec4 at = positionOf(index, g.sizes[1]);
  int feature = at.x % p.headWidth, rotated = angles.x;
  float x = sourceElement(at);
  if (feature >= rotated)
    return x;
  int apart = isInterleaved ? 1 : rotated / 2;
  bool isFirst = isInterleaved ? (feature & 1) == 0 : feature < apart;
  float other = sourceElement(ivec4(at.x + (isFirst ? apart : -apart), at.yzw));
  ivec4 angle = min(ivec4(feature, at.yzw), angles - 1);
  return x * cosinesElement(angle) + (isFirst ? -other : other) * sinesElement(angle);
}
