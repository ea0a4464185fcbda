// Searches for the answers under which a model imports, where ranks depend on what a run knows.

#ifndef MODEL_MLIR_LIB_IMPORT_ONNX_GUESSES_H
#define MODEL_MLIR_LIB_IMPORT_ONNX_GUESSES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SetVector.h"

#include <set>
#include <vector>

namespace mlir::model::onnx {

class Guesses {
public:
  /// The part of the file that asks, the calls that lead to it, and a number of its own.
  using Question = std::tuple<const void *, size_t, int64_t>;
  /// How well an import went. A greater one is better.
  using Score = std::vector<size_t>;

  bool ask(const Question &question, bool likely) {
    asked.insert(question);
    return likely != reversed.contains(question);
  }

  /// Calls `attempt` under other and other answers, until it gives `perfect` or none is better.
  /// The best answers stay.
  void search(llvm::function_ref<Score()> attempt, const Score &perfect);

private:
  llvm::SetVector<Question> asked;
  std::set<Question> reversed;
};

} // namespace mlir::model::onnx

#endif
