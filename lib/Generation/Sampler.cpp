#include "Sampler.h"
#include "Crate.h"

#include <cmath>

namespace model_mlir {

Schema::~Schema() { crate::mmtSchemaFree(matcher); }

Status Schema::open(const Tokenizer &tokenizer, std::string_view json,
                    std::span<const Token> stops) {
  return crate::call(crate::mmtSchemaCreate, tokenizer.text, json, stops, matcher)
      .takeError()
      .within({"the JSON schema"});
}

Status Schema::restrict(std::span<float> scores, std::span<const Token> answer) {
  auto allowed = crate::call<std::vector<uint32_t>>(
      crate::mmtSchemaAdvance, matcher, answer.subspan(std::exchange(taken, answer.size())));
  MODEL_TRY(allowed.takeError().within({"the JSON schema"}));
  for (size_t i = 0; i < scores.size(); ++i)
    if (i / 32 >= allowed->size() || !((*allowed)[i / 32] >> i % 32 & 1))
      scores[i] = -INFINITY;
  return {};
}

namespace generation {

void forbid(std::span<float> scores, size_t first, size_t end) {
  for (size_t i = first; i < std::min(end, scores.size()); ++i)
    scores[i] = -INFINITY;
}

Status Sampler::open(const Model &model, const GenerateOptions &options, size_t stream) {
  GenerateOptions own;
  for (const char *name : {"temperature", "top_k", "top_p", "min_p", "typical_p",
                           "repetition_penalty", "no_repeat_ngram_size"})
    if (const std::optional<double> value = model.number(join({"/sampling/", name})))
      MODEL_TRY(own.set(name, *value).within({"the model's settings"}));
  MODEL_TRY(options.check());
  const bool samples = model.count("/sampling/do_sample") || options.topK || options.topP ||
                       options.minP || options.typicalP;
  temperature = options.temperature.value_or(samples ? own.temperature.value_or(1) : 0);
  topK = options.topK.value_or(own.topK.value_or(0));
  topP = options.topP.value_or(own.topP.value_or(1));
  minP = options.minP.value_or(own.minP.value_or(0));
  typicalP = options.typicalP.value_or(own.typicalP.value_or(1));
  penalty = float(options.repetitionPenalty.value_or(own.repetitionPenalty.value_or(1)));
  ngram = options.noRepeatNgramSize.value_or(own.noRepeatNgramSize.value_or(0));
  leastTokens = model.count("/min_new_tokens");
  stops = model.tokens("/stop_tokens");
  suppressed = model.tokens("/suppress_tokens");
  suppressedFirst = model.tokens("/begin_suppress_tokens");
  if (temperature > 0) {
    const uint64_t seed = options.seed ? *options.seed : std::random_device()();
    std::seed_seq words{uint32_t(seed), uint32_t(seed >> 32), uint32_t(stream)};
    random.emplace(words);
  }
  return options.jsonSchema.empty() ? Status()
                                    : schema.open(*model.tokenizer, options.jsonSchema, stops);
}

Status Sampler::adjust(std::span<float> scores, std::span<const Token> tokens, size_t answered) {
  auto forbidAll = [&](std::span<const Token> list) {
    for (const Token token : list)
      forbid(scores, token, size_t(token) + 1);
  };
  if (penalty != 1) {
    seen.assign(tokens.begin(), tokens.end());
    std::ranges::sort(seen);
    seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
    for (const Token token : seen)
      if (token < scores.size())
        scores[token] = scores[token] < 0 ? scores[token] * penalty : scores[token] / penalty;
  }
  // A schema decides alone what must repeat, and where the answer ends.
  if (schema.isOpen())
    return schema.restrict(scores, tokens.last(answered));
  for (size_t at = 0; ngram && at + ngram <= tokens.size(); ++at)
    if (std::ranges::equal(tokens.subspan(at, ngram - 1), tokens.last(ngram - 1)))
      forbidAll(tokens.subspan(at + ngram - 1, 1));
  if (answered < leastTokens)
    forbidAll(stops);
  if (answered == 0)
    forbidAll(suppressedFirst);
  forbidAll(suppressed);
  return {};
}

double Sampler::totalWeight() const {
  double total = 0;
  for (const Candidate &candidate : candidates)
    total += candidate.weight;
  return total;
}

void Sampler::keepWeight(double left) {
  size_t kept = 0;
  do
    left -= candidates[kept++].weight;
  while (left > 0 && kept < candidates.size());
  candidates.resize(kept);
}

constexpr auto isLikelier = [](const auto &a, const auto &b) {
  return a.weight != b.weight ? a.weight > b.weight : a.token < b.token;
};

void Sampler::keepLikeliest() {
  // Those below this cannot add up to the share that is dropped, so they need no sorting.
  const double total = totalWeight(),
               least = std::min(1.0, (1 - topP) * total / double(candidates.size()));
  std::erase_if(candidates, [&](const Candidate &candidate) { return candidate.weight < least; });
  std::ranges::sort(candidates, isLikelier);
  keepWeight(topP * total);
}

void Sampler::keepTypical() {
  const double total = totalWeight();
  double mean = 0;
  for (const Candidate &candidate : candidates)
    mean += candidate.weight / total * std::log(candidate.weight);
  std::ranges::sort(candidates, {}, [&](const Candidate &candidate) {
    return std::pair(std::abs(std::log(candidate.weight) - mean), candidate.token);
  });
  keepWeight(typicalP * total);
}

Result<Token> Sampler::choose(std::span<const float> scores) {
  Token best = 0;
  float top = -INFINITY;
  for (size_t i = 0; i < scores.size(); ++i)
    if (scores[i] > top)
      top = scores[best = Token(i)];
  if (top == -INFINITY)
    return makeError("the settings allow no token to follow");
  if (temperature == 0 || top == INFINITY)
    return best;

  // All that is less likely than this, together, is less likely than a float can tell from nothing.
  constexpr double kNegligible = -30;
  candidates.clear();
  for (size_t i = 0; i < scores.size(); ++i)
    if (const double below = double(scores[i]) - top; below >= kNegligible * temperature)
      candidates.push_back({Token(i), below});
  if (topK && topK < candidates.size()) {
    std::ranges::partial_sort(candidates, candidates.begin() + ptrdiff_t(topK), isLikelier);
    candidates.resize(topK);
  }
  for (Candidate &candidate : candidates)
    candidate.weight = std::exp(candidate.weight / temperature);
  if (topP < 1)
    keepLikeliest();
  std::erase_if(candidates, [&](const Candidate &candidate) { return candidate.weight < minP; });
  if (typicalP < 1)
    keepTypical();
  // The standard's distributions differ between libraries.
  keepWeight(double((*random)() >> 11) * 0x1p-53 * totalWeight());
  return candidates.back().token;
}

} // namespace generation
} // namespace model_mlir
