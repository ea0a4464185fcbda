// The functions of the Rust crate in text/, which holds the tokenizer, the template engine and the
// matcher of schemas. Each writes its result, or the message of its error, to its last sink.

#ifndef MODEL_MLIR_GENERATION_CRATE_H
#define MODEL_MLIR_GENERATION_CRATE_H

#include "model-mlir/Generation/Tokenizer.h"

#include <cstring>

namespace model_mlir::crate {

struct Matcher;

template <typename T> struct Slice {
  template <typename Items> Slice(const Items &items) : data(items.data()), size(items.size()) {}

  const T *data;
  size_t size;
};
using Chars = Slice<char>;

struct Sink {
  void *context;
  void (*write)(void *context, const Chars &bytes);
};

extern "C" {
bool mmtUpgrade(const Chars &json, const Sink &);
bool mmtCreate(const Chars &tokenizer, const Chars &settings, Text *&created, const Sink &);
void mmtFree(Text *);
bool mmtSetting(const Text *, const Chars &pointer, const Sink &);
bool mmtEncode(const Text *, const Chars &input, bool raw, const Sink &);
bool mmtEncodeChat(const Text *, const Slice<Chars> &messages,
                   void (*clock)(const Chars &format, const Sink &), const Sink &);
bool mmtDecode(const Text *, const Slice<Token> &tokens, const Sink &);
bool mmtWriteChat(const Slice<Chars> &messages, const Sink &);
bool mmtReadChat(const Chars &json, const Sink &texts, const Sink &);
bool mmtSchemaCreate(const Text *, const Chars &json, const Slice<Token> &stops, Matcher *&created,
                     const Sink &);
void mmtSchemaFree(Matcher *);
bool mmtSchemaAdvance(Matcher *, const Slice<Token> &tokens, const Sink &);
}

/// Calls one of them, and gives its result as a string or a vector.
template <typename Items = std::string, typename Function, typename... Arguments>
Result<Items> call(Function function, Arguments &&...arguments) {
  std::string bytes;
  const Sink sink{&bytes, [](void *context, const Chars &more) {
                    static_cast<std::string *>(context)->append(more.data, more.size);
                  }};
  if (!function(std::forward<Arguments>(arguments)..., sink))
    return makeError(bytes);
  Items items(bytes.size() / sizeof(typename Items::value_type), {});
  if (!items.empty())
    std::memcpy(items.data(), bytes.data(), bytes.size());
  return items;
}

} // namespace model_mlir::crate

#endif
