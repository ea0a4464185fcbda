// A product of cooperative matrices, with operands of 16 bits and sums of 32. Each subgroup has a
// block of the tile. The pipeline requires the size of subgroup that the host has counted on.

#include "tile.glsl"
#include "fetch.glsl"

/// Each matrix has this many rows and columns.
layout(constant_id = 14) const int SIDE = 16;
/// The subgroups along the tile's rows, and along its columns.
layout(constant_id = 15) const int DOWN = 2;
layout(constant_id = 16) const int ACROSS = 2;

const int SIDE_TEXELS = SIDE / 4, TALL = ROWS / SIDE / DOWN, WIDE = COLUMNS / SIDE_TEXELS / ACROSS;
// The padding spreads rows over the banks, and keeps each aligned to 16 bytes.
const int INPUT_STRIDE = DEPTH + 2, WEIGHT_STRIDE = COLUMNS + 2, SUM_STRIDE = COLUMNS + 1;
shared vec4 staged[ROWS * SUM_STRIDE];
shared f16vec4 inputs[ROWS * INPUT_STRIDE];
shared f16vec4 weights[4 * DEPTH * WEIGHT_STRIDE];

#define MATRIX(type, use) coopmat<type, gl_ScopeSubgroup, SIDE, SIDE, use>

void share() {
  [[unroll]] for (int i = 0; i < INPUTS; ++i)
    inputs[inputPlace(i).x * INPUT_STRIDE + inputPlace(i).y] = f16vec4(fetchedInputs[i]);
  [[unroll]] for (int i = 0; i < BLOCKS; ++i)
    [[unroll]] for (int lane = 0; lane < 4; ++lane)
      if (blockPlace(i).y < DEPTH)
        weights[(4 * blockPlace(i).y + lane) * WEIGHT_STRIDE + blockPlace(i).x] =
            f16vec4(fetchedBlock(i)[lane]);
}

void main() {
  findTile();
  beginFetching();
  fetch(firstStep);
  int top = int(gl_SubgroupID) / ACROSS * TALL * SIDE;
  int left = int(gl_SubgroupID) % ACROSS * WIDE * SIDE_TEXELS;
  MATRIX(float, gl_MatrixUseAccumulator) sums[TALL * WIDE];
  [[unroll]] for (int i = 0; i < TALL * WIDE; ++i)
    sums[i] = MATRIX(float, gl_MatrixUseAccumulator)(0);
  for (int step = firstStep; step < lastStep; step += DEPTH) {
    share();
    barrier();
    fetch(step + DEPTH);
    [[unroll]] for (int k = 0; k < DEPTH; k += SIDE_TEXELS) {
      MATRIX(float16_t, gl_MatrixUseB) b[WIDE];
      [[unroll]] for (int x = 0; x < WIDE; ++x)
        coopMatLoad(b[x], weights, 4 * k * WEIGHT_STRIDE + left + x * SIDE_TEXELS, WEIGHT_STRIDE,
                    gl_CooperativeMatrixLayoutRowMajor);
      [[unroll]] for (int y = 0; y < TALL; ++y) {
        MATRIX(float16_t, gl_MatrixUseA) a;
        coopMatLoad(a, inputs, (top + y * SIDE) * INPUT_STRIDE + k, INPUT_STRIDE,
                    gl_CooperativeMatrixLayoutRowMajor);
        [[unroll]] for (int x = 0; x < WIDE; ++x)
          sums[y * WIDE + x] = coopMatMulAdd(a, b[x], sums[y * WIDE + x]);
      }
    }
    barrier();
  }
  [[unroll]] for (int i = 0; i < TALL * WIDE; ++i)
    coopMatStore(sums[i], staged, (top + i / WIDE * SIDE) * SUM_STRIDE + left + i % WIDE * SIDE_TEXELS,
                 SUM_STRIDE, gl_CooperativeMatrixLayoutRowMajor);
  barrier();
  ivec2 own = ownCorner();
  FOR_OWN(row, column) {
    ivec2 at = own + ivec2(row * ROW_LANES, column * COLUMN_LANES);
    storeSum(at.x, at.y, staged[at.x * SUM_STRIDE + at.y]);
  }
}
