// Prints the embedding of the token ids on its command line. The encoder is linked in: LLVM has
// compiled part of it, and that code calls the runtime for the regions that XNNPACK took.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// MLIR's descriptors of memref<?x?xi64> and memref<?x?x?xf32>.
typedef struct {
  int64_t *allocated, *data;
  intptr_t offset, sizes[2], strides[2];
} Tokens;
typedef struct {
  float *allocated, *data;
  intptr_t offset, sizes[3], strides[3];
} States;

// NOLINTNEXTLINE(bugprone-reserved-identifier): MLIR names it.
void _mlir_ciface_encode(States *result, Tokens *ids, Tokens *mask, Tokens *types);

enum { MostTokens = 512 };

static Tokens row(int64_t *data, intptr_t count) {
  return (Tokens){data, data, 0, {1, count}, {count, 1}};
}

int main(int argc, char **argv) {
  const int count = argc - 1;
  if (count < 1 || count > MostTokens) {
    fprintf(stderr, "usage: mixed-app ID... (at most %d)\n", MostTokens);
    return 1;
  }
  static int64_t ids[MostTokens], ones[MostTokens], zeros[MostTokens];
  for (int i = 0; i < count; ++i) {
    ids[i] = strtoll(argv[i + 1], NULL, 10);
    ones[i] = 1;
  }
  Tokens inputs[] = {row(ids, count), row(ones, count), row(zeros, count)};
  States states;
  _mlir_ciface_encode(&states, &inputs[0], &inputs[1], &inputs[2]);
  for (intptr_t feature = 0; feature < states.sizes[2]; ++feature) {
    float sum = 0;
    for (int token = 0; token < count; ++token)
      sum += states.data[states.offset + token * states.strides[1] + feature];
    printf("%.7g\n", sum / (float)count);
  }
  free(states.allocated);
  return 0;
}
