// A product of matrices whose texels lie along their rows. The grid is (columns, rows, batches), and
// p.axes broadcasts the batches. A tile's rows and columns are a grid apart.

#define ITEMS_ARE_NEIGHBOURS
#include "common.glsl"
#include "tile.glsl"

OPERAND(lhs, 2)

#ifndef PACKED_WEIGHT
layout(constant_id = 9) const bool RHS_IS_TRANSPOSED = false;
OPERAND(rhs, 1)

mat4 rowsOfRhs(int x, int y, int batch) {
  mat4 rows;
  [[unroll]] for (int i = 0; i < 4; ++i)
    rows[i] = keep(rhsTexel(ivec4(x, min(4 * y + i, p.sizes[1].y - 1), batch, 0)),
                   bvec4(4 * y + i < p.sizes[1].y));
  return rows;
}
#endif

ivec4 tile;

ivec4 startOfRow(int row, ivec4 sizes) { return ivec4(0, row % sizes.y, row / sizes.y, 0); }

bool placeOf(int row, int column, out ivec4 at) {
  row = tile.y + row * p.grid.y;
  at = startOfRow(tile.z * p.rows + row, p.sizes[0]);
  at.x = tile.x + column * p.grid.x;
  return row < p.rows && at.x < texels(p.sizes[0].x);
}

void main() {
  if (!start())
    return;
  tile = positionOf(item, p.grid);
  ivec3 batches = offsetsOf(tile.z, 0, RANK);
  ivec4 starts[ROWS];
  [[unroll]] for (int row = 0; row < ROWS; ++row)
    starts[row] =
        startOfRow(batches.x * p.rows + min(tile.y + row * p.grid.y, p.rows - 1), p.sizes[2]);
  clearSums();
  for (int k = member; k < p.steps; k += TEAM) {
    vec4 x[ROWS];
    [[unroll]] for (int row = 0; row < ROWS; ++row)
      x[row] = lhsTexel(ivec4(k, starts[row].yzw));
    [[unroll]] for (int column = 0; column < COLUMNS; ++column) {
      int n = min(tile.x + column * p.grid.x, texels(p.sizes[0].x) - 1);
#ifdef PACKED_WEIGHT
      mat4 weights = weightsAt(4 * n, k);
#else
      mat4 weights =
          RHS_IS_TRANSPOSED ? transpose(rowsOfRhs(k, n, batches.y)) : rowsOfRhs(n, k, batches.y);
#endif
      [[unroll]] for (int row = 0; row < ROWS; ++row)
        accumulate(row, column, weights, x[row]);
    }
  }
  storeSums();
}
