// Four by four weights as they come from memory. An invocation waits for a read where it first uses
// the result, so decoding is put off until the block is needed. Zeros decode to zeros.

struct Stored {
  uvec4 a, b, c, d;
};

Stored stored(mat4 block) {
  return Stored(floatBitsToUint(block[0]), floatBitsToUint(block[1]), floatBitsToUint(block[2]),
                floatBitsToUint(block[3]));
}

mat4 asFloats(Stored block) {
  return mat4(uintBitsToFloat(block.a), uintBitsToFloat(block.b), uintBitsToFloat(block.c),
              uintBitsToFloat(block.d));
}
