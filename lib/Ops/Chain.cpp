#include "model-mlir/Ops/Chain.h"

#include <algorithm>
#include <charconv>

namespace model_mlir {

static constexpr std::string_view kNames[] = {
    "where",      "add",  "sub",        "mul",        "div",      "max",   "min", "equal", "less",
    "less_equal", "elu",  "leaky_relu", "abs",        "ceil",     "cos",   "erf", "exp",   "expm1",
    "floor",      "gelu", "gelu_tanh",  "hard_swish", "log",      "log1p", "neg", "round", "rsqrt",
    "sigmoid",    "sign", "silu",       "sin",        "softplus", "sqrt",  "tanh"};
static_assert(std::size(kNames) == size_t(Elementwise::Tanh) + 1);

std::optional<Elementwise> findElementwise(std::string_view name) {
  const auto *found = std::ranges::find(kNames, name);
  return found == std::end(kNames) ? std::nullopt : std::optional(Elementwise(found - kNames));
}

std::string_view nameOf(Elementwise function) { return kNames[size_t(function)]; }

/// Takes the text up to a separator, without the spaces before it.
static std::string_view takeUntil(std::string_view &text, char separator) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ')));
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::optional<Chain> Chain::parse(std::string_view text, size_t inputs) {
  Chain chain;
  do {
    std::string_view words = takeUntil(text, ',');
    const std::optional<Elementwise> function = findElementwise(takeUntil(words, ' '));
    if (!function || inputs > kMostInputs || chain.size == kMostSteps)
      return std::nullopt;
    Step step{*function, {}};
    for (size_t i = 0; i < arityOf(*function); ++i) {
      const std::string_view word = takeUntil(words, ' ');
      const auto [end, error] = std::from_chars(std::to_address(word.begin()),
                                                std::to_address(word.end()), step.operands[i]);
      if (error != std::errc() || end != std::to_address(word.end()) ||
          step.operands[i] >= inputs + chain.size)
        return std::nullopt;
    }
    if (!words.empty())
      return std::nullopt;
    chain.steps[chain.size++] = step;
  } while (!text.empty());
  return chain;
}

} // namespace model_mlir
