// A convolution as a product: the rows are the result's pixels, and the batches are the groups.

#include "weights.glsl"

layout(constant_id = 12) const bool TRANSPOSED = false;
OPERAND(source, 2)

const bool ROWS_ARE_NEIGHBOURS = true;

ivec4 pixelOf(int row) { return positionOf(row, ivec4(g.sizes[0].xy, 1, 0)); }

ivec4 rowAt(int row, int batch) {
  ivec4 pixel = pixelOf(min(row, p.rows - 1));
  return ivec4(TRANSPOSED ? pixel.xy + g.before : pixel.xy * g.stride - g.before, batch * p.steps,
               pixel.w);
}

/// x is -1 for a tap on the padding.
ivec4 tapOf(ivec4 start, ivec2 tap) {
  ivec2 at = start.xy + tap * g.dilation;
  bool exists = true;
  if (TRANSPOSED) {
    ivec2 spread = start.xy - tap * g.dilation;
    at = max(spread, 0) / g.stride;
    exists = at * g.stride == spread;
  }
  exists = exists && all(lessThan(uvec2(at), uvec2(g.sizes[2].xy)));
  return ivec4(exists ? at : ivec2(-1, 0), start.zw);
}

vec4 inputAt(ivec4 start, int k) {
#if defined(DIRECT) || defined(DEPTHWISE)
  // Without a branch, the reads of several rows can be on their way at once.
  return keep(sourceTexel(ivec4(max(start.x, 0), start.y, start.z + k, start.w)), bvec4(start.x >= 0));
#else
  return start.x < 0 ? vec4(0) : sourceTexel(ivec4(start.xy, start.z + k, start.w));
#endif
}

int rightOf(int batch) { return batch * p.columns; }

Stored blockOf(int column, int right, ivec2 tap, int k) {
  column += right;
  return KIND == kPointwise ? floatsAt(4 * column, k)
                            : floatsAt(4 * (tap.x * p.steps + k), column * g.kernel.y + tap.y);
}

ivec4 placeOf(int row, int column, int batch) {
  return pixelOf(row) + ivec4(0, 0, batch * p.columns + column, 0);
}
