// Each invocation computes one texel of channels, in ROWS pixels that are a grid apart.

layout(constant_id = 13) const int KERNEL_WIDTH = 1;
layout(constant_id = 14) const int KERNEL_HEIGHT = 1;

void main() {
  if (!start())
    return;
  int first = item % g.grid.x, column = item / g.grid.x;
  ivec4 rows[ROWS];
  vec4 sums[ROWS];
  [[unroll]] for (int row = 0; row < ROWS; ++row) {
    rows[row] = rowAt(first + row * g.grid.x, 0);
    sums[row] = vec4(0);
  }
  for (int y = 0; y < KERNEL_HEIGHT; ++y)
    for (int x = 0; x < KERNEL_WIDTH; ++x) {
      vec4 weights = weightAt(y * KERNEL_WIDTH + x, column);
      [[unroll]] for (int row = 0; row < ROWS; ++row)
        sums[row] += weights * inputAt(tapOf(rows[row], ivec2(x, y)), column);
    }
  [[unroll]] for (int row = 0; row < ROWS; ++row)
    if (first + row * g.grid.x < p.rows)
      finish(placeOf(first + row * g.grid.x, column, 0), sums[row]);
}
