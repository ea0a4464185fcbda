// Chats and transcribes with a program that `python -m model_mlir.generate` wrote.

#ifndef MODEL_MLIR_GENERATION_GENERATOR_H
#define MODEL_MLIR_GENERATION_GENERATOR_H

#include "model-mlir/Generation/Audio.h"
#include "model-mlir/Generation/Tokenizer.h"
#include "model-mlir/Runtime/Instance.h"

namespace model_mlir {

struct GenerateOptions {
  /// Sets one by its name in docs/generation.md, such as "top_k", and checks its range.
  Status set(std::string_view name, double value);
  Status set(std::string_view name, std::string_view value);
  Status check() const;

  /// Those that are not given are the model's own. A temperature of 0 takes the likeliest token.
  /// Giving topK, topP, minP or typicalP has a model sample that otherwise would not.
  std::optional<double> temperature, topP, minP, typicalP, repetitionPenalty;
  std::optional<int64_t> topK, noRepeatNgramSize;
  /// With one, the same prompt gets the same answer.
  std::optional<int64_t> seed;
  /// The default is kDefaultNewTokens.
  std::optional<int64_t> maxNewTokens;
  std::string jsonSchema;
  /// For a chat that outgrows the context. Without this, that is an error.
  bool dropOldestTurns = false;

  /// For speech: a code such as "fr". Without one, the model tells it from the first window.
  std::string language;
  /// Into English.
  bool translate = false;

  static constexpr int64_t kDefaultNewTokens = 512;
};

enum class Stop : uint8_t { None, End, MaxNewTokens, ContextFull, Cancelled };
/// As in "max_new_tokens".
const char *nameOf(Stop stop);

struct Step {
  /// Whole characters of UTF-8. It is often empty.
  std::string text;
  /// The token that was chosen, if any. Speech gives none.
  std::optional<Token> token;
  /// The share of the prompt or of the sound that has been read.
  double progress = 0;
  /// The last step says why it is the last.
  Stop stop = Stop::None;
};

/// Of the latest answer.
struct Statistics {
  /// `reusedTokens` of the prompt's were in the cache already.
  int64_t promptTokens = 0, reusedTokens = 0, newTokens = 0;
  /// Until the first new token, and from then on.
  double prefillSeconds = 0, decodeSeconds = 0;
};

/// One chat with its cache. It serves one thread at a time. Generators of one program share
/// weights.
class Generator {
public:
  /// `packedCache` is as for createWithPackedCache.
  static Result<std::unique_ptr<Generator>> create(const std::shared_ptr<const Program> &program,
                                                   const InstanceOptions &options = {},
                                                   const std::string &packedCache = {});
  ~Generator();

  const Tokenizer &tokenizer() const;
  const Instance &instance() const;
  int64_t context() const;

  // Each of these begins an answer, in the place of any that is unfinished. `next` does the work.

  /// Takes a turn in the chat, which gains it with the answer's first token. A model without a
  /// chat template answers each text on its own.
  Status ask(std::string_view text, const GenerateOptions &options = {});
  /// Continues tokens, apart from the chat. A full context ends it with Stop::ContextFull.
  Status complete(Tokens prompt, const GenerateOptions &options = {});
  Status transcribe(Audio audio, const GenerateOptions &options = {});

  /// Reads a part of the prompt or of the sound, or chooses a token. An error ends the answer.
  Result<Step> next();
  /// Takes all the steps that are left, and gives their text.
  Result<std::string> finish();
  /// Ends the answer with Stop::Cancelled. Any thread or signal handler may call it.
  void cancel();
  const Statistics &statistics() const;

  const std::vector<Message> &messages() const;
  /// The cache stays of use for whatever the next prompt has in common with the last.
  Status setMessages(std::vector<Message> messages);
  /// Replaces the system prompt. An empty one leaves it to the template.
  Status setSystem(std::string_view text);
  /// Takes back the user's last messages, with the answers to them.
  Status rewind(size_t turns = 1);

private:
  struct State;
  Generator();

  std::unique_ptr<State> state;
};

} // namespace model_mlir

#endif
