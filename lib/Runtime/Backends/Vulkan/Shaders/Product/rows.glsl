// A linear, or a product of two tensors. Texels lie along the rows, and g.axes broadcasts the
// batches.

OPERAND(source, 2)

const bool ROWS_ARE_NEIGHBOURS = false;

ivec4 startOfRow(int row, ivec4 sizes) {
#if TEXTURE
  return ivec4(0, row % sizes.y, row / sizes.y, 0);
#else
  return ivec4(0, row, 0, 0);
#endif
}

ivec4 rowAt(int row, int batch) {
  return startOfRow(offsetsOf(batch, 0, RANK).x * p.rows + min(row, p.rows - 1), g.sizes[2]);
}

ivec4 tapOf(ivec4 start, ivec2 tap) { return start; }
vec4 inputAt(ivec4 start, int k) { return sourceTexel(ivec4(k, start.yzw)); }
int rightOf(int batch) { return offsetsOf(batch, 0, RANK).y; }

ivec4 placeOf(int row, int column, int batch) {
  return startOfRow(batch * p.rows + row, g.sizes[0]) + ivec4(column, 0, 0, 0);
}

#ifdef LINEAR
#include "weights.glsl"

Stored blockOf(int column, int right, ivec2 tap, int k) { return pointwiseAt(column, k); }
#else
layout(constant_id = 12) const bool RHS_IS_TRANSPOSED = false;
OPERAND(rhs, 1)

mat4 rowsOfRhs(int x, int y, int batch) {
  mat4 rows;
  [[unroll]] for (int i = 0; i < 4; ++i)
    rows[i] = keep(rhsTexel(ivec4(x, min(4 * y + i, g.sizes[1].y - 1), batch, 0)),
                   bvec4(4 * y + i < g.sizes[1].y));
  return rows;
}

Stored blockOf(int column, int right, ivec2 tap, int k) {
  return stored(RHS_IS_TRANSPOSED ? transpose(rowsOfRhs(k, column, right)) : rowsOfRhs(column, k, right));
}
mat4 decoded(Stored block, int k) { return asFloats(block); }
#endif
