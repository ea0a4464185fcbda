// Between text and a model's tokens. Bytes that are not UTF-8 are read as U+FFFD.

#ifndef MODEL_MLIR_GENERATION_TOKENIZER_H
#define MODEL_MLIR_GENERATION_TOKENIZER_H

#include "model-mlir/Support/Status.h"

#include <vector>

namespace model_mlir {
namespace crate {
struct Text;
} // namespace crate

using Token = uint32_t;
using Tokens = std::vector<Token>;

struct Message {
  std::string role, content;
};

/// A chat as the JSON list that Transformers takes, and back.
Result<std::string> writeChat(std::span<const Message> messages);
Result<std::vector<Message>> readChat(std::string_view json);

/// Immutable. Any number of threads may share it.
class Tokenizer {
public:
  /// Turns a tokenizer.json into the form that `create` takes, which is quicker to load.
  static Result<std::string> upgrade(std::string_view json);
  /// Takes a program's attachments "tokenizer" and "generation"; see docs/format.md.
  static Result<std::shared_ptr<const Tokenizer>> create(std::string_view tokenizer,
                                                         std::string_view settings);
  Tokenizer(const Tokenizer &) = delete;
  ~Tokenizer();

  /// With the tokens that the model wants around a text. Only `raw` text can spell special ones.
  Result<Tokens> encode(std::string_view text, bool raw = false) const;
  /// The prompt for the assistant's next message, from the chat template.
  Result<Tokens> encode(std::span<const Message> messages) const;
  /// Leaves the special tokens out.
  Result<std::string> decode(std::span<const Token> tokens) const;

  bool hasChatTemplate() const { return !setting("/chat_template").empty(); }
  /// The numbers at or under a JSON pointer into the settings. A string gives its length.
  std::vector<double> setting(std::string_view pointer) const;

private:
  friend class Schema;
  explicit Tokenizer(crate::Text *text) : text(text) {}

  crate::Text *text;
};

/// Decodes tokens as they come, and holds a character back until it is whole.
class TextStream {
public:
  explicit TextStream(const Tokenizer &tokenizer) : tokenizer(tokenizer) {}

  /// The new text. After the last tokens, nothing is held back.
  Result<std::string> add(std::span<const Token> tokens, bool last = false);

private:
  const Tokenizer &tokenizer;
  /// A token's text depends on the one before it, so the first `shown` of these stay as context.
  Tokens recent;
  size_t shown = 0;
};

} // namespace model_mlir

#endif
