// Chooses tokens. The steps, and their order, are those of Transformers.

#ifndef MODEL_MLIR_GENERATION_SAMPLER_H
#define MODEL_MLIR_GENERATION_SAMPLER_H

#include "Model.h"

#include <random>

namespace model_mlir {
namespace crate {
struct Matcher;
} // namespace crate

/// Allows only the tokens that keep an answer within a JSON schema.
class Schema {
public:
  Schema() = default;
  Schema(const Schema &) = delete;
  ~Schema();

  Status open(const Tokenizer &tokenizer, std::string_view json, std::span<const Token> stops);
  bool isOpen() const { return matcher; }
  /// `answer` only grows from one call to the next.
  Status restrict(std::span<float> scores, std::span<const Token> answer);

private:
  crate::Matcher *matcher = nullptr;
  size_t taken = 0;
};

namespace generation {

/// Takes the tokens from `first` up to `end` out of the choice.
void forbid(std::span<float> scores, size_t first, size_t end = SIZE_MAX);

class Sampler {
public:
  /// Answers that differ in `stream` get other random numbers from one seed.
  Status open(const Model &model, const GenerateOptions &options, size_t stream);

  /// Applies the penalties and the prohibitions. The last `answered` of `tokens` are the answer.
  Status adjust(std::span<float> scores, std::span<const Token> tokens, size_t answered);
  Result<Token> choose(std::span<const float> scores);
  bool stopsAt(Token token) const { return std::ranges::count(stops, token); }

private:
  struct Candidate {
    Token token;
    double weight;
  };

  double totalWeight() const;
  /// Keeps the first candidates that together have this weight.
  void keepWeight(double left);
  void keepLikeliest();
  void keepTypical();

  double temperature = 0, topP = 1, minP = 0, typicalP = 1;
  float penalty = 1;
  uint64_t topK = 0, ngram = 0, leastTokens = 0;
  Tokens stops, suppressed, suppressedFirst, seen;
  Schema schema;
  /// Unless the likeliest token is taken.
  std::optional<std::mt19937_64> random;
  std::vector<Candidate> candidates;
};

} // namespace generation
} // namespace model_mlir

#endif
