// A packed weight, as PackedWeight in Ops/VulkanStorage.h lays it out. A column is a texel of
// outputs, k counts texels of inputs, and a block maps one of those to a column.

const int BITS = WEIGHTS & kWeightBits;

#if FIRST_TEXTURE
layout(binding = 2) uniform texture2D weight;

vec4 weightAt(int x, int y) { return texelFetch(weight, ivec2(x, y), 0); }
mat4 blockAt(int x, int y) {
  return mat4(weightAt(x, y), weightAt(x + 1, y), weightAt(x + 2, y), weightAt(x + 3, y));
}
mat4 pointwiseBlock(int column, int k) { return blockAt(4 * column, k); }
#else
layout(binding = 2) readonly buffer WeightTexels { uvec4 words[]; };
layout(binding = 2) readonly buffer WeightHalves { uvec2 pairs[]; };

vec4 widened(uvec2 pair) { return vec4(unpackHalf2x16(pair.x), unpackHalf2x16(pair.y)); }

vec4 weightAt(int x, int y) {
  int i = y * p.sizes[1].x + x;
  return BITS == 16 ? widened(pairs[i]) : uintBitsToFloat(words[i]);
}

mat4 blockAt(int x, int y) {
  if (BITS != 16)
    return mat4(weightAt(x, y), weightAt(x + 1, y), weightAt(x + 2, y), weightAt(x + 3, y));
  int i = y * p.sizes[1].x + x >> 1;
  uvec4 first = words[i], second = words[i + 1];
  return mat4(widened(first.xy), widened(first.zw), widened(second.xy), widened(second.zw));
}

/// For each of a column's outputs, four integers in the bytes of a word, each raised by BIAS.
uvec4 integersAt(int column, int k) {
  return BITS == 8 ? words[k * p.columns + column]
                   : words[(k >> 1) * p.columns + column] >> 4 * (k & 1) & 0x0F0F0F0Fu;
}
const int BIAS = BITS == 8 ? 128 : 8;

vec4 scalesAt(int column, int k) {
  int i = divideBy(k, p.perScale) * p.columns + column;
  if ((WEIGHTS & kNarrowScales) == 0)
    return uintBitsToFloat(words[p.firstScale + i]);
  return uintBitsToFloat(pairs[2 * p.firstScale + i].xxyy << uvec4(16, 0, 16, 0) & 0xFFFF0000u);
}

vec4 zerosAt(int column, int k) {
  if ((WEIGHTS & kHasZeros) == 0)
    return vec4(0);
  return uintBitsToFloat(words[p.firstZero + divideBy(k, p.perScale) * p.columns + column]);
}

mat4 unscaledBlock(uvec4 integers, vec4 zeros) {
  mat4 block;
  [[unroll]] for (int lane = 0; lane < 4; ++lane)
    block[lane] = vec4(integers >> 8 * lane & 255u) - (zeros + BIAS);
  return block;
}

mat4 pointwiseBlock(int column, int k) {
  if (BITS > 8)
    return blockAt(4 * column, k);
  vec4 scales = scalesAt(column, k);
  return matrixCompMult(unscaledBlock(integersAt(column, k), zerosAt(column, k)),
                        mat4(scales, scales, scales, scales));
}
#endif
