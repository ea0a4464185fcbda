#include "Guesses.h"

namespace mlir::model::onnx {

using Questions = std::vector<Guesses::Question>;

/// The answers to reverse together. A failure is mostly due to the last few, so those are tried in
/// every combination, and earlier ones alone.
static std::vector<Questions> changesOf(const Questions &latestFirst) {
  constexpr size_t kCombined = 4, kAlone = 32;
  const size_t combined = std::min(kCombined, latestFirst.size());
  std::vector<Questions> changes;
  for (size_t mask = 1; mask < size_t(1) << combined; ++mask) {
    Questions &change = changes.emplace_back();
    for (size_t i = 0; i < combined; ++i)
      if (mask >> i & 1)
        change.push_back(latestFirst[i]);
  }
  for (size_t i = combined; i < std::min(kAlone, latestFirst.size()); ++i)
    changes.push_back({latestFirst[i]});
  if (latestFirst.size() > combined)
    changes.push_back(latestFirst);
  return changes;
}

void Guesses::search(llvm::function_ref<Score()> attempt, const Score &perfect) {
  Score best = attempt();
  auto reverse = [&](const Questions &change) {
    for (const Question &question : change)
      if (!reversed.erase(question))
        reversed.insert(question);
  };
  auto improves = [&](const Questions &change) {
    reverse(change);
    asked.clear();
    if (Score score = attempt(); score > best) {
      best = std::move(score);
      return true;
    }
    reverse(change);
    return false;
  };
  while (best != perfect && llvm::any_of(changesOf({asked.rbegin(), asked.rend()}), improves)) {
  }
}

} // namespace mlir::model::onnx
