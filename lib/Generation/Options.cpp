#include "model-mlir/Generation/Generator.h"

#include <cmath>
#include <limits>

namespace model_mlir {
namespace {

template <typename T> struct Row {
  std::string_view name;
  std::optional<T> GenerateOptions::*member;
  double least, most;
  const char *range;

  Status check(double value) const {
    const bool fits = value >= least && value <= most;
    return fits && (std::floating_point<T> || value == std::floor(value))
               ? Status()
               : makeError(name, " must be ", range);
  }
};

constexpr double kLargest = std::numeric_limits<float>::max(),
                 kLeast = std::numeric_limits<float>::min();
/// Every whole number up to here is a double.
constexpr double kExact = 0x1p53 - 1;

constexpr Row<double> kReals[] = {
    {"temperature", &GenerateOptions::temperature, 0, kLargest, "0 or more"},
    {"top_p", &GenerateOptions::topP, 0, 1, "from 0 to 1"},
    {"min_p", &GenerateOptions::minP, 0, 1, "from 0 to 1"},
    {"typical_p", &GenerateOptions::typicalP, 0, 1, "from 0 to 1"},
    {"repetition_penalty", &GenerateOptions::repetitionPenalty, kLeast, kLargest, "more than 0"}};
constexpr const char *kWhole = "a whole number from 0 to 2^53 - 1";
constexpr Row<int64_t> kCounts[] = {
    {"top_k", &GenerateOptions::topK, 0, kExact, kWhole},
    {"no_repeat_ngram_size", &GenerateOptions::noRepeatNgramSize, 0, kExact, kWhole},
    {"seed", &GenerateOptions::seed, 0, kExact, kWhole},
    {"max_new_tokens", &GenerateOptions::maxNewTokens, 0, kExact, kWhole}};

} // namespace

Status GenerateOptions::set(std::string_view name, double value) {
  auto assign = [&]<typename T>(const Row<T> &row) {
    Status status = row.check(value);
    if (status.ok())
      this->*row.member = T(value);
    return status;
  };
  for (const auto &row : kReals)
    if (row.name == name)
      return assign(row);
  for (const auto &row : kCounts)
    if (row.name == name)
      return assign(row);
  return makeError("there is no option '", name, "' that takes a number");
}

Status GenerateOptions::set(std::string_view name, std::string_view value) {
  auto choose = [&](bool &flag, std::string_view off, std::string_view on) {
    if (value != off && value != on)
      return makeError(name, " must be ", off, " or ", on, ", but is '", value, "'");
    flag = value == on;
    return Status();
  };
  if (name == "when_full")
    return choose(dropOldestTurns, "error", "drop");
  if (name == "task")
    return choose(translate, "transcribe", "translate");
  if (name != "json_schema" && name != "language")
    return makeError("there is no option '", name, "' that takes a text");
  (name == "language" ? language : jsonSchema) = value;
  return {};
}

Status GenerateOptions::check() const {
  for (const auto &row : kReals)
    if (this->*row.member)
      MODEL_TRY(row.check(*(this->*row.member)));
  for (const auto &row : kCounts)
    if (this->*row.member)
      MODEL_TRY(row.check(double(*(this->*row.member))));
  return {};
}

} // namespace model_mlir
