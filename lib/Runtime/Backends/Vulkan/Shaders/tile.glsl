// The weights and sums of a tile of ROWS by COLUMNS texels. A team splits the inputs.

#include "math.glsl"

#ifdef PACKED_WEIGHT
#if FIRST_TEXTURE
layout(binding = 2) uniform texture2D weight;
vec4 weightAt(int x, int y) { return texelFetch(weight, ivec2(x, y), 0); }
#else
layout(binding = 2) readonly buffer Weight { vec4 weight[]; };
vec4 weightAt(int x, int y) { return weight[y * p.sizes[1].x + x]; }
#endif

/// Maps a texel of inputs to one of outputs.
mat4 weightsAt(int x, int y) {
  return mat4(weightAt(x, y), weightAt(x + 1, y), weightAt(x + 2, y), weightAt(x + 3, y));
}
#endif

VECTOR(bias, 3)
OPERAND(residual, 4)

const int TILE = ROWS * COLUMNS;
vec4 sums[TILE];
shared vec4 parts[TEAM > 1 ? kGroupSize * TILE : 1];

/// The texel of the result that a row and a column of the tile stand for, if there is one.
bool placeOf(int row, int column, out ivec4 at);

void clearSums() {
  [[unroll]] for (int i = 0; i < TILE; ++i)
    sums[i] = vec4(0);
}

void accumulate(int row, int column, mat4 weights, vec4 x) {
  int i = row * COLUMNS + column;
  [[unroll]] for (int lane = 0; lane < 4; ++lane)
    sums[i] = fma(weights[lane], vec4(x[lane]), sums[i]);
}

void storeSum(int i, vec4 sum) {
  ivec4 at;
  if (!placeOf(i / COLUMNS, i % COLUMNS, at))
    return;
  if (isPresent(3))
    sum += biasFour(at[PACKED]);
  if (isPresent(4))
    sum += residualTexel(at);
  store(at, clamped(activated(ACTIVATION, sum)));
}

void storeSums() {
  if (TEAM == 1) {
    // One copy of the epilogue keeps the code small. Shifting keeps the sums in registers.
    [[dont_unroll]] for (int i = 0; i < TILE; ++i) {
      storeSum(i, sums[0]);
      [[unroll]] for (int j = 1; j < TILE; ++j)
        sums[j - 1] = sums[j];
    }
    return;
  }
  [[unroll]] for (int i = 0; i < TILE; ++i)
    parts[i * kGroupSize + teammate(member)] = sums[i];
  barrier();
  for (int i = member; i < TILE && isLive; i += TEAM) {
    vec4 sum = vec4(0);
    for (int other = 0; other < TEAM; ++other)
      sum += parts[i * kGroupSize + teammate(other)];
    storeSum(i, sum);
  }
}
