// A product tiled in shared memory and in registers.

#include "tile.glsl"
#include "fetch.glsl"

/// In place of all that, each invocation adds up the parts of one texel.
layout(constant_id = 14) const bool ADDS_PARTS = false;

// The odd length keeps neighbouring rows in different banks.
shared vec4 inputs[ROWS * (DEPTH + 1)];
shared vec4 weights[4 * DEPTH * COLUMNS];

void addParts() {
  if (!start())
    return;
  ivec3 at = ROWS_ARE_NEIGHBOURS ? positionOf(item, g.grid).xyz : positionOf(item, g.grid.yxzw).yxz;
  vec4 sum = vec4(0);
  for (int part = 0; part < p.parts; ++part)
    sum += partials[partialOf(at.x, at.y, at.z, part)];
  finish(placeOf(at.x, at.y, at.z), sum);
}

void share() {
  [[unroll]] for (int i = 0; i < INPUTS; ++i)
    inputs[inputPlace(i).x * (DEPTH + 1) + inputPlace(i).y] = fetchedInputs[i];
  [[unroll]] for (int i = 0; i < BLOCKS; ++i)
    [[unroll]] for (int lane = 0; lane < 4; ++lane)
      if (blockPlace(i).y < DEPTH)
        weights[(4 * blockPlace(i).y + lane) * COLUMNS + blockPlace(i).x] = fetchedBlock(i)[lane];
}

void main() {
  if (ADDS_PARTS) {
    addParts();
    return;
  }
  findTile();
  beginFetching();
  fetch(firstStep);
  ivec2 own = ownCorner();
  vec4 sums[OWN_ROWS * OWN_COLUMNS];
  FOR_OWN(row, column) sums[row * OWN_COLUMNS + column] = vec4(0);
  for (int step = firstStep; step < lastStep; step += DEPTH) {
    share();
    barrier();
    fetch(step + DEPTH);
    [[unroll]] for (int k = 0; k < DEPTH; ++k) {
      mat4 blocks[OWN_COLUMNS];
      [[unroll]] for (int column = 0; column < OWN_COLUMNS; ++column)
        [[unroll]] for (int lane = 0; lane < 4; ++lane)
          blocks[column][lane] = weights[(4 * k + lane) * COLUMNS + own.y + column * COLUMN_LANES];
      [[unroll]] for (int row = 0; row < OWN_ROWS; ++row) {
        vec4 x = inputs[(own.x + row * ROW_LANES) * (DEPTH + 1) + k];
        [[unroll]] for (int column = 0; column < OWN_COLUMNS; ++column)
          sums[row * OWN_COLUMNS + column] =
              accumulated(sums[row * OWN_COLUMNS + column], blocks[column], x);
      }
    }
    barrier();
  }
  FOR_OWN(row, column)
    storeSum(own.x + row * ROW_LANES, own.y + column * COLUMN_LANES, sums[row * OWN_COLUMNS + column]);
}
