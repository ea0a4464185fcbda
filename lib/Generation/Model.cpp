#include "Model.h"
#include "model-mlir/Runtime/PackedCache.h"
#include "model-mlir/Support/Thread.h"

#include <cmath>
#include <numeric>

namespace model_mlir::generation {

constexpr int64_t kSettingsVersion = 1;
/// A longer prompt goes through in parts, which bounds the activations.
constexpr int64_t kMostTokensACall = 256;

static void runBoth(std::function<void()> first, const std::function<void()> &second, bool atOnce) {
#ifdef __EMSCRIPTEN__
  // The instance takes every worker that there is.
  atOnce = false;
#endif
  auto runOnce = [](void *task) -> void * {
    if (const auto function = std::exchange(*static_cast<std::function<void()> *>(task), nullptr))
      function();
    return nullptr;
  };
  Thread thread;
  atOnce ? thread.start(runOnce, &first) : void(runOnce(&first));
  second();
  thread.join();
  // The system may have granted no thread.
  runOnce(&first);
}

Status Model::open(const std::shared_ptr<const Program> &loaded, const InstanceOptions &options,
                   const std::string &packedCache) {
  program = loaded;
  MODEL_ASSIGN(settings, program->attachment("generation"));
  if (settings.empty())
    return makeError("the program holds no tokenizer; write it with `python -m model_mlir.generate "
                     "MODEL -o FILE.mprog`");
  MODEL_ASSIGN(json, program->attachment("tokenizer"));
  Result<std::shared_ptr<const Tokenizer>> read = nullptr;
  Result<std::unique_ptr<Instance>> created = nullptr;
  runBoth([&] { read = Tokenizer::create(std::exchange(json, {}), settings); },
          [&] {
            created = packedCache.empty() ? Instance::create(program, options)
                                          : createWithPackedCache(program, packedCache, options);
          },
          options.threads != 1);
  MODEL_TRY(read.takeError());
  MODEL_TRY(created.takeError());
  tokenizer = std::move(*read);
  instance = std::move(*created);
  if (count("/version") > kSettingsVersion)
    return makeError("the program's settings are newer than this library; use a newer one");
  context = count("/context");
  rewinds = !count("/recurrent");
  MODEL_ASSIGN(method, program->findMethod("main"));
  decoder = method;
  const Signature &signature = program->signature(decoder);
  if (context == 0 || signature.outputs.empty() || signature.outputs[0].type != DType::F32)
    return makeError("the program is damaged: it is no language model");
  chunk = signature.symbols.empty()
              ? 1
              : std::clamp<int64_t>(signature.symbols[0].max, 1, kMostTokensACall);
  return {};
}

std::optional<double> Model::number(std::string_view pointer) const {
  const std::vector<double> numbers = tokenizer->setting(pointer);
  return numbers.empty() ? std::nullopt : std::optional(numbers[0]);
}

static Token toToken(double number) { return Token(std::clamp<double>(number, 0, INT32_MAX)); }

int64_t Model::count(std::string_view pointer) const {
  return toToken(number(pointer).value_or(0));
}

Tokens Model::tokens(std::string_view pointer) const {
  Tokens list;
  for (const double number : tokenizer->setting(pointer))
    list.push_back(toToken(number));
  return list;
}

Result<Tensor> Model::run(std::string_view method, const Tensor &input) {
  MODEL_ASSIGN(index, program->findMethod(method));
  const Input inputs[] = {{input}};
  MODEL_ASSIGN(outputs, instance->run(inputs, index));
  return outputs.empty() ? Tensor() : outputs[0];
}

Status Model::encode(const Tensor &source) {
  held.clear();
  logits = {};
  return run("encode", source).takeError();
}

size_t Model::reusable(std::span<const Token> wanted) const {
  size_t same = std::ranges::mismatch(held, wanted).in1 - held.begin();
  // Logits come only from reading a token.
  if (same == wanted.size() && same > 0 && (same < held.size() || logits.empty()))
    --same;
  return rewinds || same == held.size() ? same : 0;
}

Result<double> Model::feed(std::span<const Token> wanted) {
  const size_t first = reusable(wanted), size = std::min(chunk, wanted.size() - first);
  if (size == 0)
    return 1.0;
  if (!rewinds && first < held.size())
    instance->reset();
  held.resize(first);
  logits = {};
  const std::span<const Token> part = wanted.subspan(first, size);
  ids.assign(part.begin(), part.end());
  positions.resize(size);
  std::iota(positions.begin(), positions.end(), int64_t(first));
  const Input inputs[] = {{{DType::I64, {1, int64_t(size)}, ids.data()}},
                          {{DType::I64, {int64_t(size)}, positions.data()}}};
  MODEL_ASSIGN(outputs, instance->run(inputs, decoder));
  held.insert(held.end(), part.begin(), part.end());
  logits = {outputs[0].as<const float>(), size_t(outputs[0].size())};
  return double(held.size()) / double(wanted.size());
}

Result<std::span<float>> Model::scores() {
  scratch.assign(logits.begin(), logits.end());
  unsigned broken = scratch.empty();
  for (const float score : scratch)
    broken |= !(score < INFINITY);
  if (!broken)
    return std::span(scratch);
  // What led to it is in the cache.
  instance->reset();
  held.clear();
  logits = {};
  return makeError("the model gave scores that are not finite");
}

} // namespace model_mlir::generation
