// Evaluates the texts that an archive describes sizes with: SymPy's, and Python's in guards.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_SIZETEXT_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_SIZETEXT_H

#include "Archive.h"

namespace mlir::model::torch {

struct SizeNames {
  /// Gives `Symbol('s1')`.
  function_ref<Dim(Text)> symbol;
  /// Gives `L['past'][0].size()[2]` from "past_0" and 2.
  function_ref<Dim(Text, int64_t)> input = nullptr;
};

/// A condition is 0 or 1. Fails on what is no integer arithmetic.
Dim evaluateSize(Text text, const SizeNames &names);

} // namespace mlir::model::torch

#endif
