#ifndef MODEL_MLIR_RUNTIME_JOURNAL_H
#define MODEL_MLIR_RUNTIME_JOURNAL_H

#include "model-mlir/Runtime/Tensor.h"

namespace model_mlir {

/// Keeps what a run overwrites in the state, so that a run that fails can be undone.
class Journal {
public:
  /// Copies bytes into the state.
  Status write(void *to, const void *from, size_t bytes, MemoryBudget &budget);
  void undo();
  void forget() { used = 0; }

private:
  /// Follows the old bytes that it describes.
  struct Entry {
    void *place;
    size_t bytes;
  };

  Buffer log;
  size_t used = 0;
};

} // namespace model_mlir

#endif
