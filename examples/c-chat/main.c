// Takes a turn of a chat for each argument, and then prints the chat as JSON.
//   c-chat chat.mprog "My name is Ana." "What is my name?"

#include "model-mlir-c/Generation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(ModelError *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", modelErrorMessage(error));
  modelErrorFree(error);
  exit(1);
}

int main(int argc, char **argv) {
  if (argc < 3) {
    fputs("usage: c-chat PROGRAM.mprog TEXT...\n", stderr);
    return 1;
  }
  ModelProgram *program = NULL;
  ModelGenerator *generator = NULL;
  check(modelProgramLoad(argv[1], &program));
  check(modelGeneratorCreate(program, NULL, &generator));
  modelProgramFree(program);
  check(modelGeneratorSetNumber(generator, "max_new_tokens", 24));
  check(modelGeneratorSetText(generator, "when_full", "drop"));

  for (int i = 2; i < argc; ++i) {
    ModelStep step;
    check(modelGeneratorAsk(generator, argv[i], strlen(argv[i])));
    do {
      check(modelGeneratorNext(generator, &step));
      fwrite(step.text, 1, step.size, stderr);
    } while (step.stop == ModelStopNone);
    fputc('\n', stderr);
  }

  const char *json = NULL;
  check(modelGeneratorSave(generator, &json));
  fputs(json, stdout);
  modelGeneratorFree(generator);
  return 0;
}
