// Evaluates the texts that an archive describes sizes with: SymPy's, and Python's in guards.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_SIZETEXT_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_SIZETEXT_H

#include "Archive.h"
#include "ImportBuilder.h"

namespace mlir::model::torch {

struct SizeNames {
  /// Gives `Symbol('s1')`.
  function_ref<Dim(Text)> symbol;
  /// Gives `L['past'][0].size()[2]` from {"past", "0"} and 2, or the integer `L['n']` from {"n"}.
  function_ref<Dim(ArrayRef<StringRef>, std::optional<int64_t>)> input = nullptr;
  /// Builds what dimensions cannot express, such as arithmetic on floats. Without it, that fails.
  ImportBuilder *builder = nullptr;
};

/// A condition is 0 or 1.
Dim evaluateSize(Text text, const SizeNames &names);

} // namespace mlir::model::torch

#endif
