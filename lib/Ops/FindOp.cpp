// Apart from the table, so that a selective runtime links only the operators that it uses.

#include "model-mlir/Ops/OpDef.h"

#include <unordered_map>

namespace model_mlir {

const OpDef *findOp(std::string_view name) {
  static const std::unordered_map<std::string_view, const OpDef *> table = {
#define MODEL_OP(Name, mnemonic) {#mnemonic, &ops::k##Name},
#include "model-mlir/Ops/OpTable.inc"
  };
  auto found = table.find(name);
  return found == table.end() ? nullptr : found->second;
}

} // namespace model_mlir
