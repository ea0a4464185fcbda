#include "Crate.h"

#include <algorithm>
#include <ctime>

namespace model_mlir {

using namespace crate;

static std::vector<Chars> textsOf(std::span<const Message> messages) {
  std::vector<Chars> texts;
  for (const Message &message : messages)
    texts.insert(texts.end(), {Chars(message.role), Chars(message.content)});
  return texts;
}

Result<std::string> writeChat(std::span<const Message> messages) {
  return call(mmtWriteChat, textsOf(messages));
}

Result<std::vector<Message>> readChat(std::string_view json) {
  std::vector<std::string> texts;
  const Sink sink{&texts, [](void *context, const Chars &text) {
                    static_cast<decltype(texts) *>(context)->emplace_back(text.data, text.size);
                  }};
  MODEL_TRY(call(mmtReadChat, json, sink).takeError().within({"not a saved chat"}));
  std::vector<Message> messages;
  for (size_t i = 0; i < texts.size(); i += 2)
    messages.push_back({std::move(texts[i]), std::move(texts[i + 1])});
  return messages;
}

Result<std::string> Tokenizer::upgrade(std::string_view json) { return call(mmtUpgrade, json); }

Result<std::shared_ptr<const Tokenizer>> Tokenizer::create(std::string_view tokenizer,
                                                           std::string_view settings) {
  Text *text = nullptr;
  MODEL_TRY(call(mmtCreate, tokenizer, settings, text).takeError().within({"the tokenizer"}));
  return std::shared_ptr<const Tokenizer>(new Tokenizer(text));
}

Tokenizer::~Tokenizer() { mmtFree(text); }

Result<Tokens> Tokenizer::encode(std::string_view input, bool raw) const {
  return call<Tokens>(mmtEncode, text, input, raw);
}

static void writeTime(const Chars &format, const Sink &sink) {
  const std::time_t now = std::time(nullptr);
  std::tm local = {};
#ifdef _WIN32
  localtime_s(&local, &now);
#else
  localtime_r(&now, &local);
#endif
  std::string time(256, '\0');
  time.resize(std::strftime(time.data(), time.size(), std::string(format.data, format.size).c_str(),
                            &local));
  sink.write(sink.context, time);
}

Result<Tokens> Tokenizer::encode(std::span<const Message> messages) const {
  Result<Tokens> tokens = call<Tokens>(mmtEncodeChat, text, textsOf(messages), writeTime);
  MODEL_TRY(tokens.takeError().within({"the chat template"}));
  return tokens;
}

Result<std::string> Tokenizer::decode(std::span<const Token> tokens) const {
  return call(mmtDecode, text, tokens);
}

std::vector<double> Tokenizer::setting(std::string_view pointer) const {
  return std::move(*call<std::vector<double>>(mmtSetting, text, pointer));
}

Result<std::string> TextStream::add(std::span<const Token> tokens, bool last) {
  recent.insert(recent.end(), tokens.begin(), tokens.end());
  MODEL_ASSIGN(before, tokenizer.decode(std::span(recent).first(shown)));
  MODEL_ASSIGN(after, tokenizer.decode(recent));
  // A character that lacks bytes decodes to U+FFFD.
  if (after == before || (!last && after.ends_with("\xef\xbf\xbd")))
    return std::string();
  size_t same = std::ranges::mismatch(after, before).in1 - after.begin();
  while (same > 0 && (after[same] & 0xc0) == 0x80)
    --same;
  recent.erase(recent.begin(), recent.begin() + ptrdiff_t(shown));
  shown = recent.size();
  return after.substr(same);
}

} // namespace model_mlir
