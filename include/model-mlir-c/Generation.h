// The C interface for chat and speech. It follows the rules of Runtime.h, and needs the library
// model-mlir-generate. A text with a size need not end in a zero byte, and may hold some.

#ifndef MODEL_MLIR_C_GENERATION_H
#define MODEL_MLIR_C_GENERATION_H

// NOLINTBEGIN(modernize-*, performance-enum-size): this is C.
#include "model-mlir-c/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/// One chat with its cache. It serves one thread at a time. What it gives out is valid until the
/// next call on it.
typedef struct ModelGenerator ModelGenerator;

typedef enum ModelStop {
  /// More steps follow.
  ModelStopNone,
  ModelStopEnd,
  ModelStopMaxNewTokens,
  ModelStopContextFull,
  ModelStopCancelled
} ModelStop;

typedef struct ModelStep {
  /// The share of the prompt or of the sound that has been read.
  double progress;
  /// Whole characters, and then a zero byte. It is often empty.
  const char *text;
  size_t size;
  /// The token that was chosen, or -1.
  int32_t token;
  ModelStop stop;
} ModelStep;

/// Of the latest answer.
typedef struct ModelStatistics {
  /// `reusedTokens` of the prompt's were in the cache already.
  int64_t promptTokens, reusedTokens, newTokens;
  double prefillSeconds, decodeSeconds;
} ModelStatistics;

/// Takes a program from `python -m model_mlir.generate`. Null options stand for the defaults.
ModelError *modelGeneratorCreate(const ModelProgram *program, const ModelOptions *options,
                                 ModelGenerator **generator);
void modelGeneratorFree(ModelGenerator *generator);
/// The tokens that the cache holds.
size_t modelGeneratorContext(const ModelGenerator *generator);

/// These set an option for all later answers, by its name in docs/generation.md, such as "top_k".
ModelError *modelGeneratorSetNumber(ModelGenerator *generator, const char *name, double value);
ModelError *modelGeneratorSetText(ModelGenerator *generator, const char *name, const char *value);
/// Brings the model's own back.
void modelGeneratorResetOptions(ModelGenerator *generator);

/// These five begin an answer, in the place of any that is unfinished. This one is a turn of the
/// chat.
ModelError *modelGeneratorAsk(ModelGenerator *generator, const char *text, size_t size);
/// Continues tokens, apart from the chat.
ModelError *modelGeneratorComplete(ModelGenerator *generator, const uint32_t *tokens, size_t count);
ModelError *modelGeneratorTranscribeFile(ModelGenerator *generator, const char *path);
/// These two borrow their data until the answer ends. `count` takes in all channels, which
/// alternate.
ModelError *modelGeneratorTranscribeWav(ModelGenerator *generator, const void *bytes, size_t size);
ModelError *modelGeneratorTranscribeSamples(ModelGenerator *generator, const float *samples,
                                            size_t count, uint32_t rate, uint32_t channels);

/// Reads a part of the prompt or of the sound, or chooses a token. An error ends the answer.
ModelError *modelGeneratorNext(ModelGenerator *generator, ModelStep *step);
/// Ends the answer with ModelStopCancelled. Any thread may call it.
void modelGeneratorCancel(ModelGenerator *generator);
void modelGeneratorStatistics(const ModelGenerator *generator, ModelStatistics *statistics);

/// Replaces the system prompt. An empty one leaves it to the template.
ModelError *modelGeneratorSetSystem(ModelGenerator *generator, const char *text, size_t size);
/// Takes back the user's last messages, with the answers to them.
ModelError *modelGeneratorRewind(ModelGenerator *generator, size_t turns);
/// The chat as JSON: a list of objects with a "role" and a "content".
ModelError *modelGeneratorSave(ModelGenerator *generator, const char **json);
ModelError *modelGeneratorRestore(ModelGenerator *generator, const char *json, size_t size);

/// With the tokens that the model wants around a text. Only `raw` text can spell special ones.
ModelError *modelGeneratorEncode(ModelGenerator *generator, const char *text, size_t size, int raw,
                                 const uint32_t **tokens, size_t *count);
/// Leaves the special tokens out.
ModelError *modelGeneratorDecode(ModelGenerator *generator, const uint32_t *tokens, size_t count,
                                 const char **text, size_t *size);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, performance-enum-size)

#endif
