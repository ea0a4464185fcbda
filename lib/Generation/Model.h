// A program for generation: its settings, and its methods with the cache that they keep.

#ifndef MODEL_MLIR_GENERATION_MODEL_H
#define MODEL_MLIR_GENERATION_MODEL_H

#include "model-mlir/Generation/Generator.h"

namespace model_mlir::generation {

class Model {
public:
  Status open(const std::shared_ptr<const Program> &loaded, const InstanceOptions &options,
              const std::string &packedCache);

  std::optional<double> number(std::string_view pointer) const;
  /// Within the range of a token, or 0 if it is missing.
  int64_t count(std::string_view pointer) const;
  Tokens tokens(std::string_view pointer) const;

  bool has(std::string_view method) const { return program->findMethod(method).ok(); }
  /// Runs a method that has one input, and gives its first output.
  Result<Tensor> run(std::string_view method, const Tensor &input);
  /// Gives an encoder-decoder its source.
  Status encode(const Tensor &source);

  /// How many of these tokens `feed` need not read again.
  size_t reusable(std::span<const Token> wanted) const;
  /// Reads one chunk of what the cache lacks of `wanted`. Gives the share that it then holds.
  Result<double> feed(std::span<const Token> wanted);
  /// For the next token, once `feed` has given 1. The caller may change them.
  Result<std::span<float>> scores();

  std::shared_ptr<const Tokenizer> tokenizer;
  std::unique_ptr<Instance> instance;
  size_t context = 0;
  Statistics statistics;

private:
  std::shared_ptr<const Program> program;
  size_t decoder = 0, chunk = 1;
  /// A recurrent state cannot go back to an earlier token.
  bool rewinds = true;
  Tokens held;
  /// After the last of `held`, or empty.
  std::span<const float> logits;
  std::vector<float> scratch;
  std::vector<int64_t> ids, positions;
};

/// An answer that is being made.
class Job {
public:
  virtual ~Job() = default;
  virtual Status advance(Step &step) = 0;
};

/// For a prompt with an answer of that many tokens that outgrew the context. It gives a shorter
/// one.
using Shorten = std::function<Result<Tokens>(size_t answer)>;

Result<std::unique_ptr<Job>> beginText(Model &model, Tokens prompt, const GenerateOptions &options,
                                       Shorten shorten);
Result<std::unique_ptr<Job>> beginTranscript(Model &model, Audio audio,
                                             const GenerateOptions &options);

} // namespace model_mlir::generation

#endif
