// The rewrites into what ExecuTorch takes, by subject.

#ifndef MODEL_MLIR_PTE_EXPAND_RULES_H
#define MODEL_MLIR_PTE_EXPAND_RULES_H

#include "Annotations.h"
#include "model-mlir/Transforms/Expander.h"

namespace mlir::model::pte {

/// Leaves what a rule refuses for the translator to report.
inline void expand(func::FuncOp function, Expander::Rule rule) {
  Expander::run(
      function, [&](Expander &b, Operation *op) { return isRefused(op) ? Values() : rule(b, op); },
      refuse);
}

// The first two give nothing for the operators of other subjects.
Values legalizeIndexing(Expander &b, Operation *op);
Values legalizeQuantized(Expander &b, Operation *op, bool xnnpack);
Values legalizeWindow(Expander &b, WindowOpInterface op);

} // namespace mlir::model::pte

#endif
