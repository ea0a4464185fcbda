// A convolution as a product: the rows are the result's pixels, and the batches are the groups.

#include "weights.glsl"

layout(constant_id = 12) const bool TRANSPOSED = false;
OPERAND(source, 2)

const bool ROWS_ARE_NEIGHBOURS = true;

ivec4 pixelOf(int row) { return positionOf(row, ivec4(p.sizes[0].xy, 1, 0)); }

ivec4 rowAt(int row, int batch) {
  ivec4 pixel = pixelOf(min(row, p.rows - 1));
  return ivec4(TRANSPOSED ? pixel.xy + p.before : pixel.xy * p.stride - p.before, batch * p.steps,
               pixel.w);
}

/// x is -1 for a tap on the padding.
ivec4 tapOf(ivec4 start, ivec2 tap) {
  ivec2 at = start.xy + tap * p.dilation;
  bool exists = true;
  if (TRANSPOSED) {
    ivec2 spread = start.xy - tap * p.dilation;
    at = max(spread, 0) / p.stride;
    exists = at * p.stride == spread;
  }
  exists = exists && all(lessThan(uvec2(at), uvec2(p.sizes[2].xy)));
  return ivec4(exists ? at : ivec2(-1, 0), start.zw);
}

vec4 inputAt(ivec4 start, int k) {
  return keep(sourceTexel(ivec4(max(start.x, 0), start.y, start.z + k, start.w)), bvec4(start.x >= 0));
}

int rightOf(int batch) { return batch * p.columns; }

mat4 blockOf(int column, int right, ivec2 tap, int k) {
  column += right;
  return KIND == kPointwise ? blockAt(4 * column, k)
                            : blockAt(4 * (tap.x * p.steps + k), column * p.kernel.y + tap.y);
}

ivec4 placeOf(int row, int column, int batch) {
  return pixelOf(row) + ivec4(0, 0, batch * p.columns + column, 0);
}
