#ifndef MODEL_MLIR_PARTITION_DEPENDENCIES_H
#define MODEL_MLIR_PARTITION_DEPENDENCIES_H

#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model {

/// The operations of a block in order, each with the earlier ones that must run before it: those
/// whose results it or its regions use, and those with effects that its own must follow. Effects on
/// different globals have no order, nor have they one with assertions, since a failed run is
/// undone.
struct Dependencies {
  explicit Dependencies(Block &block);

  std::vector<Operation *> ops;
  DenseMap<Operation *, unsigned> indices;
  std::vector<SmallVector<unsigned, 3>> before;
};

} // namespace mlir::model

#endif
