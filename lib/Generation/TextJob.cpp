// An answer to a text, from a decoder or an encoder-decoder.

#include "Sampler.h"

namespace model_mlir::generation {
namespace {

class TextJob final : public Job {
public:
  TextJob(Model &model, Shorten shorten)
      : model(model), shorten(std::move(shorten)), stream(*model.tokenizer) {}

  Status open(Tokens prompt, const GenerateOptions &options) {
    if (prompt.empty())
      prompt = model.tokens("/empty_prompt");
    if (prompt.empty() || prompt.size() > model.context)
      return makeError("the prompt has ", prompt.size(), " tokens, and the context ",
                       model.context);
    most = options.maxNewTokens.value_or(GenerateOptions::kDefaultNewTokens);
    model.statistics.promptTokens = int64_t(prompt.size());
    MODEL_TRY(sampler.open(model, options, prompt.size()));
    if (model.has("encode")) {
      source.assign(prompt.begin(), prompt.end());
      tokens = model.tokens("/start_tokens");
    } else {
      tokens = std::move(prompt);
      model.statistics.reusedTokens = int64_t(model.reusable(tokens));
    }
    return {};
  }

  Status advance(Step &step) override {
    if (most == 0) {
      step.stop = Stop::MaxNewTokens;
      return {};
    }
    if (!source.empty()) {
      MODEL_TRY(model.encode({DType::I64, {1, int64_t(source.size())}, source.data()}));
      source.clear();
    }
    if (tokens.size() > model.context) {
      MODEL_ASSIGN(prompt, shorten(answered));
      prompt.insert(prompt.end(), tokens.end() - ptrdiff_t(answered), tokens.end());
      tokens = std::move(prompt);
    }
    MODEL_ASSIGN(progress, model.feed(tokens));
    step.progress = answered ? 1 : progress;
    return progress < 1 ? Status() : choose(step);
  }

private:
  Status choose(Step &step) {
    MODEL_ASSIGN(scores, model.scores());
    MODEL_TRY(sampler.adjust(scores, tokens, answered));
    MODEL_ASSIGN(token, sampler.choose(scores));
    step.token = token;
    tokens.push_back(token);
    model.statistics.newTokens = int64_t(++answered);
    step.stop = sampler.stopsAt(token)                      ? Stop::End
                : answered == most                          ? Stop::MaxNewTokens
                : tokens.size() > model.context && !shorten ? Stop::ContextFull
                                                            : Stop::None;
    MODEL_ASSIGN(text, stream.add({&token, step.stop != Stop::End}, step.stop != Stop::None));
    step.text = std::move(text);
    return {};
  }

  Model &model;
  Shorten shorten;
  Sampler sampler;
  TextStream stream;
  /// For the encoder, until it has run.
  std::vector<int64_t> source;
  /// The decoder's prompt, and then `answered` of the answer.
  Tokens tokens;
  size_t answered = 0;
  uint64_t most = 0;
};

} // namespace

Result<std::unique_ptr<Job>> beginText(Model &model, Tokens prompt, const GenerateOptions &options,
                                       Shorten shorten) {
  if (model.has("features"))
    return makeError("this model transcribes sound, and takes no text");
  if (!options.language.empty() || options.translate)
    return makeError("a language and a task go with speech");
  auto job = std::make_unique<TextJob>(model, std::move(shorten));
  MODEL_TRY(job->open(std::move(prompt), options));
  return std::move(job);
}

} // namespace model_mlir::generation
