// The steps of `model.chain`.

#ifndef MODEL_MLIR_OPS_CHAIN_H
#define MODEL_MLIR_OPS_CHAIN_H

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace model_mlir {

/// The elementwise operators that have a vectorised form in f32.
enum class Elementwise : uint8_t {
  // clang-format off
  Where,
  Add, Sub, Mul, Div, Max, Min, Equal, Less, LessEqual, Elu, LeakyRelu,
  Abs, Ceil, Cos, Erf, Exp, Expm1, Floor, Gelu, GeluTanh, HardSwish, Log, Log1p, Neg, Round, Rsqrt,
  Sigmoid, Sign, Silu, Sin, Softplus, Sqrt, Tanh,
  // clang-format on
};

constexpr size_t arityOf(Elementwise function) {
  return function == Elementwise::Where ? 3 : function < Elementwise::Abs ? 2 : 1;
}
/// By the operator's name without its dialect.
std::optional<Elementwise> findElementwise(std::string_view name);
std::string_view nameOf(Elementwise function);

struct Chain {
  static constexpr size_t kMostInputs = 12, kMostSteps = 16;

  /// An operand is the number of an input, or counts on through the steps. Those unused are 0.
  struct Step {
    Elementwise function;
    std::array<uint8_t, 3> operands;
  };

  /// Gives nothing for a malformed text, or one past the limits.
  static std::optional<Chain> parse(std::string_view text, size_t inputs);

  const Step *begin() const { return steps.data(); }
  const Step *end() const { return steps.data() + size; }

  std::array<Step, kMostSteps> steps;
  size_t size = 0;
};

} // namespace model_mlir

#endif
