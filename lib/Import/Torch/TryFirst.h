#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_TRYFIRST_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_TRYFIRST_H

#include "Node.h"

namespace mlir::model::torch {

/// Puts a special case before the handlers of some of ATen's operators. It gives null where it does
/// not apply.
inline void tryFirst(Handlers &ops, std::initializer_list<Text> names, Value (*special)(Node &)) {
  for (Text name : names) {
    auto &handler = ops.at(join({"aten.", name}));
    handler = [special, general = handler](Node &n) {
      if (Value result = special(n))
        n.output(result);
      else
        general(n);
    };
  }
}

} // namespace mlir::model::torch

#endif
