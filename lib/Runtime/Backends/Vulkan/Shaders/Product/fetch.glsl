// Each invocation's share of reading a tile's operands. They wait in registers, so that the next
// ones are on their way while the last are multiplied.

const int INPUTS = ROWS * DEPTH / kGroupSize, BLOCKS = (COLUMNS * DEPTH + kGroupSize - 1) / kGroupSize;
ivec4 starts[INPUTS];
int right;
vec4 fetchedInputs[INPUTS];
Stored fetchedBlocks[BLOCKS];

/// As (row, k).
ivec2 inputPlace(int i) {
  return ROWS_ARE_NEIGHBOURS ? ivec2(INVOCATION % ROWS, INVOCATION / ROWS + i * (kGroupSize / ROWS))
                             : ivec2(INVOCATION / DEPTH + i * (kGroupSize / DEPTH), INVOCATION % DEPTH);
}

/// As (column, k). In a narrow tile, k may be past DEPTH.
ivec2 blockPlace(int i) {
  return ivec2(INVOCATION % COLUMNS, INVOCATION / COLUMNS + i * (kGroupSize / COLUMNS));
}

/// Splits a step into its tap and its k.
ivec3 split(int step) {
#ifdef CONV
  if (KIND != kPointwise) {
    int tap = divideBy(step, p.perStep), y = divideBy(tap, p.perKernelWidth);
    return ivec3(tap - y * g.kernel.x, y, step - tap * p.steps);
  }
#endif
  return ivec3(0, 0, step);
}

void beginFetching() {
  right = rightOf(tile.z);
  [[unroll]] for (int i = 0; i < INPUTS; ++i)
    starts[i] = rowAt(tile.x + inputPlace(i).x, tile.z);
}

void fetch(int first) {
  [[unroll]] for (int i = 0; i < INPUTS; ++i) {
    int step = first + inputPlace(i).y;
    ivec3 at = split(step);
    fetchedInputs[i] = step < lastStep ? inputAt(tapOf(starts[i], at.xy), at.z) : vec4(0);
  }
  [[unroll]] for (int i = 0; i < BLOCKS; ++i) {
    ivec2 place = blockPlace(i);
    ivec3 at = split(first + place.y);
    fetchedBlocks[i] = place.y < DEPTH && first + place.y < lastStep
                           ? blockOf(min(tile.y + place.x, p.columns - 1), right, at.xy, at.z)
                           : stored(mat4(0));
  }
}

/// A step of the tile starts at an even k, which is all that decoding needs to know of it.
mat4 fetchedBlock(int i) { return decoded(fetchedBlocks[i], blockPlace(i).y); }
