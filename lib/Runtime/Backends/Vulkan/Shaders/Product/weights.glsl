// A packed weight, as PackedWeight in Ops/VulkanStorage.h lays it out. A column is a texel of
// outputs, k counts texels of inputs, and a block maps one of those to a column.

const int BITS = WEIGHTS & kWeightBits;

#if FIRST_TEXTURE
layout(binding = 2) uniform texture2D weight;

vec4 weightAt(int x, int y) { return texelFetch(weight, ivec2(x, y), 0); }
Stored floatsAt(int x, int y) {
  return stored(mat4(weightAt(x, y), weightAt(x + 1, y), weightAt(x + 2, y), weightAt(x + 3, y)));
}
Stored pointwiseAt(int column, int k) { return floatsAt(4 * column, k); }
mat4 decoded(Stored block, int k) { return asFloats(block); }
#else
layout(binding = 2) readonly buffer WeightTexels { uvec4 words[]; };
layout(binding = 2) readonly buffer WeightHalves { uvec2 pairs[]; };

vec4 widened(uvec2 pair) { return vec4(unpackHalf2x16(pair.x), unpackHalf2x16(pair.y)); }

vec4 weightAt(int x, int y) {
  int i = y * g.sizes[1].x + x;
  return BITS == 16 ? widened(pairs[i]) : uintBitsToFloat(words[i]);
}

Stored floatsAt(int x, int y) {
  int i = y * g.sizes[1].x + x;
  if (BITS == 16)
    return Stored(words[i >> 1], words[(i >> 1) + 1], uvec4(0), uvec4(0));
  return Stored(words[i], words[i + 1], words[i + 2], words[i + 3]);
}

/// A quantized block is its integers, its scales and its zero points.
Stored pointwiseAt(int column, int k) {
  if (BITS > 8)
    return floatsAt(4 * column, k);
  int i = divideBy(k, p.perScale) * p.columns + column;
  return Stored(words[(BITS == 8 ? k : k >> 1) * p.columns + column],
                (WEIGHTS & kNarrowScales) != 0 ? pairs[2 * p.firstScale + i].xxyy : words[p.firstScale + i],
                (WEIGHTS & kHasZeros) != 0 ? words[p.firstZero + i] : uvec4(0), uvec4(0));
}

/// For each of a column's outputs, four integers in the bytes of a word, each raised by BIAS.
uvec4 integersOf(Stored block, int k) { return BITS == 8 ? block.a : block.a >> 4 * (k & 1) & 0x0F0F0F0Fu; }
const int BIAS = BITS == 8 ? 128 : 8;

vec4 scalesOf(Stored block) {
  return uintBitsToFloat((WEIGHTS & kNarrowScales) != 0 ? block.b << uvec4(16, 0, 16, 0) & 0xFFFF0000u : block.b);
}
vec4 zerosOf(Stored block) { return uintBitsToFloat(block.c); }

mat4 unscaled(Stored block, int k) {
  mat4 integers;
  [[unroll]] for (int lane = 0; lane < 4; ++lane)
    integers[lane] = vec4(integersOf(block, k) >> 8 * lane & 255u) - (zerosOf(block) + BIAS);
  return integers;
}

mat4 decoded(Stored block, int k) {
  if (BITS == 16)
    return mat4(widened(block.a.xy), widened(block.a.zw), widened(block.b.xy), widened(block.b.zw));
  if (BITS == 32)
    return asFloats(block);
  vec4 scales = scalesOf(block);
  return matrixCompMult(unscaled(block, k), mat4(scales, scales, scales, scales));
}
#endif
