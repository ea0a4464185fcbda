// Each team computes ROWS by COLUMNS texels, a grid apart, straight from memory. Its members split
// the inputs.

const int TILE = ROWS * COLUMNS;
vec4 sums[TILE];
shared vec4 parts[STATIC_TEAM == 1 ? 1 : kGroupSize * TILE];
/// Its row, column and batch.
ivec3 tile;

void storeSum(int i, vec4 sum) {
  ivec2 at = tile.xy + ivec2(i / COLUMNS, i % COLUMNS) * g.grid.xy;
  if (at.x < p.rows && at.y < p.columns)
    finish(placeOf(at.x, at.y, tile.z), sum);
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
    parts[i * kGroupSize + INVOCATION] = sums[i];
  barrier();
  for (int i = member; i < TILE && isLive; i += TEAM) {
    vec4 sum = vec4(0);
    for (int other = 0; other < TEAM; ++other)
      sum += parts[i * kGroupSize + teammate(other)];
    storeSum(i, sum);
  }
}

void main() {
  if (!start())
    return;
  tile = ROWS_ARE_NEIGHBOURS ? positionOf(item, g.grid).xyz : positionOf(item, g.grid.yxzw).yxz;
  int right = rightOf(tile.z);
  ivec4 rows[ROWS];
  [[unroll]] for (int row = 0; row < ROWS; ++row)
    rows[row] = rowAt(tile.x + row * g.grid.x, tile.z);
  [[unroll]] for (int i = 0; i < TILE; ++i)
    sums[i] = vec4(0);
  for (ivec2 tap = ivec2(0); tap.y < g.kernel.y;
       tap = tap.x + 1 < g.kernel.x ? tap + ivec2(1, 0) : ivec2(0, tap.y + 1)) {
    ivec4 starts[ROWS];
    [[unroll]] for (int row = 0; row < ROWS; ++row)
      starts[row] = tapOf(rows[row], tap);
    for (int k = member; k < p.steps; k += TEAM) {
      vec4 x[ROWS];
      [[unroll]] for (int row = 0; row < ROWS; ++row)
        x[row] = inputAt(starts[row], k);
      [[unroll]] for (int column = 0; column < COLUMNS; ++column) {
        mat4 block = decoded(blockOf(min(tile.y + column * g.grid.y, p.columns - 1), right, tap, k), k);
        [[unroll]] for (int row = 0; row < ROWS; ++row)
          sums[row * COLUMNS + column] = accumulated(sums[row * COLUMNS + column], block, x[row]);
      }
    }
  }
  storeSums();
}
