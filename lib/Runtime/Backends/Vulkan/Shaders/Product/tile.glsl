// A work group's tile of ROWS by COLUMNS texels. It goes through the inputs of all taps, DEPTH texels
// at a time. With several parts, each takes a share of those, and a later dispatch adds them up.

layout(constant_id = 13) const int DEPTH = 8;
layout(binding = 6) buffer Partials { vec4 partials[]; };

/// Its first row, its first column, its batch and its part.
ivec4 tile;
int firstStep, lastStep;

void findTile() {
  tile = positionOf(GROUP, g.grid.yxzw).yxzw * ivec4(ROWS, COLUMNS, 1, 1);
  int steps = g.kernel.x * g.kernel.y * p.steps;
  int share = divideUp(divideUp(steps, DEPTH), p.parts) * DEPTH;
  firstStep = tile.w * share;
  lastStep = min(firstStep + share, steps);
}

int partialOf(int row, int column, int batch, int part) {
  int matrix = (batch * p.parts + part) * p.rows * p.columns;
  return matrix + (ROWS_ARE_NEIGHBOURS ? column * p.rows + row : row * p.columns + column);
}

void storeSum(int row, int column, vec4 sum) {
  row += tile.x;
  column += tile.y;
  if (row >= p.rows || column >= p.columns)
    return;
  if (p.parts > 1)
    partials[partialOf(row, column, tile.z, tile.w)] = sum;
  else
    finish(placeOf(row, column, tile.z), sum);
}

// Each invocation's own sums are OWN_ROWS by OWN_COLUMNS, each as far apart as there are lanes.
const int COLUMN_LANES = COLUMNS < 16 ? COLUMNS : 16, ROW_LANES = kGroupSize / COLUMN_LANES;
const int OWN_ROWS = ROWS / ROW_LANES, OWN_COLUMNS = COLUMNS / COLUMN_LANES;

ivec2 ownCorner() {
  return ROWS_ARE_NEIGHBOURS ? ivec2(INVOCATION % ROW_LANES, INVOCATION / ROW_LANES)
                             : ivec2(INVOCATION / COLUMN_LANES, INVOCATION % COLUMN_LANES);
}

#define FOR_OWN(row, column)                                                                       \
  [[unroll]] for (int column = 0; column < OWN_COLUMNS; ++column)                                  \
    [[unroll]] for (int row = 0; row < OWN_ROWS; ++row)
