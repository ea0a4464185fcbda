#include "model-mlir/Ops/SupportTable.h"

namespace model_mlir {

const SupportRow *SupportTable::find(std::string_view op) const {
  auto row = std::ranges::find(rows, op, &SupportRow::op);
  return row == rows.end() ? nullptr : &*row;
}

const char *SupportTable::refusal(const OpUse &use) const {
  const SupportRow *row = find(use.op.name);
  return row ? row->check(use) : "the back end has no such operator";
}

} // namespace model_mlir
