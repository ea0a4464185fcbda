// Runs a program that takes one tensor of floats, on the numbers 0, 1, 2 and so on.
//
//   c-app model.mprog

#include "model-mlir-c/Runtime.h"

#include <stdio.h>
#include <stdlib.h>

static void check(ModelError *error) {
  if (!error)
    return;
  fprintf(stderr, "%s\n", modelErrorMessage(error));
  modelErrorFree(error);
  exit(1);
}

static size_t countElements(const ModelTensor *tensor) {
  size_t count = 1;
  for (size_t axis = 0; axis < tensor->rank; ++axis)
    count *= (size_t)tensor->sizes[axis];
  return count;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: c-app PROGRAM\n");
    return 1;
  }
  ModelProgram *program = NULL;
  ModelInstance *instance = NULL;
  check(modelProgramLoad(argv[1], &program));
  check(modelInstanceCreate(program, /*threads=*/0, /*memoryLimit=*/0, &instance));

  ModelPort port;
  check(modelProgramInput(program, /*method=*/0, /*index=*/0, &port));
  ModelTensor input = port.tensor;
  for (size_t axis = 0; axis < input.rank; ++axis)
    if (input.sizes[axis] == ModelDynamic)
      input.sizes[axis] = port.min[axis] > 1 ? port.min[axis] : 1;
  float *numbers = calloc(countElements(&input), sizeof(float));
  if (!numbers)
    return 1;
  for (size_t i = 0; i < countElements(&input); ++i)
    numbers[i] = (float)i;
  input.type = ModelF32;
  input.data = numbers;

  ModelTensor output;
  check(modelInstanceSetInput(instance, 0, 0, &input));
  check(modelInstanceRun(instance, 0));
  check(modelInstanceOutput(instance, 0, 0, &output));
  for (size_t i = 0; output.type == ModelF32 && i < countElements(&output); ++i)
    printf("%g\n", ((const float *)output.data)[i]);

  free(numbers);
  modelInstanceFree(instance);
  modelProgramFree(program);
  return 0;
}
