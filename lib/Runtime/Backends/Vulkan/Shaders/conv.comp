#version 450
#extension GL_GOOGLE_include_directive : require
// Pointwise, depthwise, general and transposed convolutions. The grid is (pixels, channels). A tile's
// pixels are a grid apart, so that neighbouring invocations read neighbouring texels.

#define ITEMS_ARE_NEIGHBOURS
#define PACKED_WEIGHT
#include "common.glsl"
#include "tile.glsl"

layout(constant_id = 9) const bool TRANSPOSED = false;
OPERAND(source, 2)

ivec2 tile;

ivec4 pixelOf(int row) {
  return positionOf(min(tile.x + row * p.grid.x, p.rows - 1), ivec4(p.sizes[0].xy, 1, 0));
}

bool placeOf(int row, int column, out ivec4 at) {
  at = pixelOf(row);
  at.z = tile.y * COLUMNS + column;
  return tile.x + row * p.grid.x < p.rows && at.z < texels(p.sizes[0].z);
}

/// Finds the pixel that a tap reads. If that is padding, it gives false and the first pixel.
bool findSource(ivec2 pixel, ivec2 tap, out ivec2 at) {
  bool exists = true;
  if (TRANSPOSED) {
    ivec2 spread = pixel + p.before - tap * p.dilation;
    at = max(spread, 0) / p.stride;
    exists = at * p.stride == spread;
  } else {
    at = pixel * p.stride - p.before + tap * p.dilation;
  }
  exists = exists && all(lessThan(uvec2(at), uvec2(p.sizes[2].xy)));
  at = exists ? at : ivec2(0);
  return exists;
}

void main() {
  if (!start())
    return;
  tile = ivec2(item % p.grid.x, item / p.grid.x);
  ivec4 pixels[ROWS];
  [[unroll]] for (int row = 0; row < ROWS; ++row)
    pixels[row] = pixelOf(row);
  int firstInput = tile.y * COLUMNS / p.texelsPerGroup * p.steps;
  clearSums();
  for (ivec2 tap = ivec2(0); tap.y < p.kernel.y;
       tap = tap.x + 1 < p.kernel.x ? tap + ivec2(1, 0) : ivec2(0, tap.y + 1)) {
    ivec2 at[ROWS];
    bool exists[ROWS];
    [[unroll]] for (int row = 0; row < ROWS; ++row)
      exists[row] = findSource(pixels[row].xy, tap, at[row]);
    if (KIND == kDepthwise) {
      vec4 weights = weightAt(tap.y * p.kernel.x + tap.x, tile.y);
      [[unroll]] for (int row = 0; row < ROWS; ++row)
        sums[row] += weights *
                     keep(sourceTexel(ivec4(at[row], tile.y, pixels[row].w)), bvec4(exists[row]));
      continue;
    }
    for (int k = member; k < p.steps; k += TEAM) {
      vec4 x[ROWS];
      [[unroll]] for (int row = 0; row < ROWS; ++row)
        x[row] =
            keep(sourceTexel(ivec4(at[row], firstInput + k, pixels[row].w)), bvec4(exists[row]));
      [[unroll]] for (int column = 0; column < COLUMNS; ++column) {
        int n = min(tile.y * COLUMNS + column, texels(p.sizes[0].z) - 1);
        mat4 weights = KIND == kPointwise
                           ? weightsAt(4 * n, k)
                           : weightsAt(4 * (tap.x * p.steps + k), n * p.kernel.y + tap.y);
        [[unroll]] for (int row = 0; row < ROWS; ++row)
          accumulate(row, column, weights, x[row]);
      }
    }
  }
  storeSums();
}
