// A linear on a quantized weight, in integer dot products. It rounds its input to 8 bits as it reads
// it, in runs of 32 features.

#include "tile.glsl"

// OpSDot on four packed bytes.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
int dotOfBytes(uint a, uint b, spirv_literal int format);

const int kRun = 8, RUNS = DEPTH / kRun;
shared uvec4 inputs[ROWS * (2 * RUNS + 1)];
/// Each run's scale, and the sum of its integers.
shared vec2 inputScales[ROWS * RUNS];
shared uvec4 weights[DEPTH * COLUMNS];

void shareInputs(int row, int run, int first) {
  ivec4 start = rowAt(tile.x + row, 0);
  vec4 x[kRun], most = vec4(0), zero = vec4(0);
  [[unroll]] for (int k = 0; k < kRun; ++k) {
    x[k] = keep(inputAt(start, min(first + k, p.steps - 1)), bvec4(first + k < lastStep));
    most = max(most, abs(x[k]));
    zero = withNan(zero, x[k]);
  }
  float greatest = max(max(most.x, most.y), max(most.z, most.w));
  float factor = greatest > 1e-30 ? 127 / greatest : 0;
  uint bytes[kRun];
  int total = 0;
  [[unroll]] for (int k = 0; k < kRun; ++k) {
    uvec4 rounded = (uvec4(ivec4(roundEven(x[k] * factor))) & 255u) << 8 * kLanes;
    bytes[k] = rounded.x | rounded.y | rounded.z | rounded.w;
    total += dotOfBytes(bytes[k], 0x01010101u, 0);
  }
  inputs[row * (2 * RUNS + 1) + 2 * run] = uvec4(bytes[0], bytes[1], bytes[2], bytes[3]);
  inputs[row * (2 * RUNS + 1) + 2 * run + 1] = uvec4(bytes[4], bytes[5], bytes[6], bytes[7]);
  inputScales[row * RUNS + run] = vec2(greatest / 127 + dot(zero, vec4(1)), total);
}

void main() {
  findTile();
  ivec2 own = ownCorner();
  // Bytes become signed, and four bits fit a signed byte as they are.
  const uint flip = BITS == 8 ? 0x80808080u : 0u;
  float raised = BITS == 8 ? 0 : BIAS;
  vec4 sums[OWN_ROWS * OWN_COLUMNS];
  FOR_OWN(row, column) sums[row * OWN_COLUMNS + column] = vec4(0);
  for (int step = firstStep; step < lastStep; step += DEPTH) {
    Stored groups[OWN_COLUMNS * RUNS];
    [[unroll]] for (int i = 0; i < OWN_COLUMNS * RUNS; ++i) {
      int column = min(tile.y + own.y + i / RUNS * COLUMN_LANES, p.columns - 1);
      int k = min(step + i % RUNS * kRun, p.steps - 1);
      groups[i] = pointwiseAt(column, k);
    }
    [[unroll]] for (int first = 0; first < DEPTH * COLUMNS; first += kGroupSize) {
      int i = first + INVOCATION, k = min(step + i / COLUMNS, p.steps - 1);
      if (i < DEPTH * COLUMNS)
        weights[i] = flip ^ integersOf(pointwiseAt(min(tile.y + i % COLUMNS, p.columns - 1), k), k);
    }
    for (int i = INVOCATION; i < ROWS * RUNS; i += kGroupSize)
      shareInputs(i / RUNS, i % RUNS, step + i % RUNS * kRun);
    barrier();
    [[unroll]] for (int run = 0; run < RUNS; ++run) FOR_OWN(row, column) {
      int y = own.x + row * ROW_LANES;
      ivec4 dots = ivec4(0);
      [[unroll]] for (int k = 0; k < kRun; ++k) {
        uint x = inputs[y * (2 * RUNS + 1) + 2 * run + k / 4][k % 4];
        uvec4 w = weights[(run * kRun + k) * COLUMNS + own.y + column * COLUMN_LANES];
        dots += ivec4(dotOfBytes(x, w.x, 0), dotOfBytes(x, w.y, 0), dotOfBytes(x, w.z, 0),
                      dotOfBytes(x, w.w, 0));
      }
      vec2 scale = inputScales[y * RUNS + run];
      Stored group = groups[column * RUNS + run];
      sums[row * OWN_COLUMNS + column] +=
          (vec4(dots) - (zerosOf(group) + raised) * scale.y) * (scalesOf(group) * scale.x);
    }
    barrier();
  }
  FOR_OWN(row, column)
    storeSum(own.x + row * ROW_LANES, own.y + column * COLUMN_LANES, sums[row * OWN_COLUMNS + column]);
}
