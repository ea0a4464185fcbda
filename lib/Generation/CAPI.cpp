#include "CAPI/Handles.h"
#include "model-mlir-c/Generation.h"
#include "model-mlir/Generation/Generator.h"

using namespace model_mlir;
using capi::guarded;

struct ModelGenerator {
  std::unique_ptr<Generator> inner;
  GenerateOptions options;
  /// What was last given out.
  std::string text;
  Tokens tokens;
};

static_assert(int(Stop::Cancelled) == ModelStopCancelled);

static ModelError *transcribe(ModelGenerator *generator, Result<Audio> audio) {
  return guarded([&] {
    return audio.ok() ? generator->inner->transcribe(std::move(*audio), generator->options)
                      : audio.takeError();
  });
}

ModelError *modelGeneratorCreate(const ModelProgram *program, const ModelOptions *options,
                                 ModelGenerator **generator) {
  *generator = nullptr;
  return guarded([&]() -> Status {
    const ModelOptions given = options ? *options : ModelOptions();
    MODEL_ASSIGN(created, Generator::create(program->program, given.instance, given.packedCache));
    *generator = new ModelGenerator{std::move(created)};
    return {};
  });
}

void modelGeneratorFree(ModelGenerator *generator) { delete generator; }

size_t modelGeneratorContext(const ModelGenerator *generator) {
  return generator->inner->context();
}

ModelError *modelGeneratorSetNumber(ModelGenerator *generator, const char *name, double value) {
  return guarded([&] { return generator->options.set(name, value); });
}

ModelError *modelGeneratorSetText(ModelGenerator *generator, const char *name, const char *value) {
  return guarded([&] { return generator->options.set(name, value ? value : ""); });
}

void modelGeneratorResetOptions(ModelGenerator *generator) { generator->options = {}; }

ModelError *modelGeneratorAsk(ModelGenerator *generator, const char *text, size_t size) {
  return guarded([&] { return generator->inner->ask({text, size}, generator->options); });
}

ModelError *modelGeneratorComplete(ModelGenerator *generator, const uint32_t *tokens,
                                   size_t count) {
  return guarded([&] {
    return generator->inner->complete(Tokens(tokens, tokens + count), generator->options);
  });
}

ModelError *modelGeneratorTranscribeFile(ModelGenerator *generator, const char *path) {
  return transcribe(generator, Audio::load(path));
}

ModelError *modelGeneratorTranscribeWav(ModelGenerator *generator, const void *bytes, size_t size) {
  return transcribe(generator, Audio::fromWav({static_cast<const std::byte *>(bytes), size}));
}

ModelError *modelGeneratorTranscribeSamples(ModelGenerator *generator, const float *samples,
                                            size_t count, uint32_t rate, uint32_t channels) {
  return transcribe(generator, Audio::fromSamples({samples, count}, rate, channels));
}

ModelError *modelGeneratorNext(ModelGenerator *generator, ModelStep *step) {
  return guarded([&]() -> Status {
    MODEL_ASSIGN(taken, generator->inner->next());
    generator->text = std::move(taken.text);
    *step = {taken.progress, generator->text.c_str(), generator->text.size(),
             taken.token ? int32_t(*taken.token) : -1, ModelStop(taken.stop)};
    return {};
  });
}

void modelGeneratorCancel(ModelGenerator *generator) { generator->inner->cancel(); }

void modelGeneratorStatistics(const ModelGenerator *generator, ModelStatistics *statistics) {
  const Statistics &own = generator->inner->statistics();
  *statistics = {own.promptTokens, own.reusedTokens, own.newTokens, own.prefillSeconds,
                 own.decodeSeconds};
}

ModelError *modelGeneratorSetSystem(ModelGenerator *generator, const char *text, size_t size) {
  return guarded([&] { return generator->inner->setSystem({text, size}); });
}

ModelError *modelGeneratorRewind(ModelGenerator *generator, size_t turns) {
  return guarded([&] { return generator->inner->rewind(turns); });
}

ModelError *modelGeneratorSave(ModelGenerator *generator, const char **json) {
  return guarded([&]() -> Status {
    MODEL_ASSIGN(written, writeChat(generator->inner->messages()));
    *json = (generator->text = std::move(written)).c_str();
    return {};
  });
}

ModelError *modelGeneratorRestore(ModelGenerator *generator, const char *json, size_t size) {
  return guarded([&]() -> Status {
    MODEL_ASSIGN(messages, readChat({json, size}));
    return generator->inner->setMessages(std::move(messages));
  });
}

ModelError *modelGeneratorEncode(ModelGenerator *generator, const char *text, size_t size, int raw,
                                 const uint32_t **tokens, size_t *count) {
  return guarded([&]() -> Status {
    MODEL_ASSIGN(encoded, generator->inner->tokenizer().encode({text, size}, raw != 0));
    *count = encoded.size();
    *tokens = (generator->tokens = std::move(encoded)).data();
    return {};
  });
}

ModelError *modelGeneratorDecode(ModelGenerator *generator, const uint32_t *tokens, size_t count,
                                 const char **text, size_t *size) {
  return guarded([&]() -> Status {
    MODEL_ASSIGN(decoded, generator->inner->tokenizer().decode({tokens, count}));
    *size = decoded.size();
    *text = (generator->text = std::move(decoded)).c_str();
    return {};
  });
}
