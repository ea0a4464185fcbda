#include "model-mlir/Dialect/Backends.h"
#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

static std::vector<const SupportTable *> &tables() {
  static std::vector all = {&kNativeSupport, &kXnnpackSupport, &kVulkanSupport};
  return all;
}

Status registerBackend(const SupportTable &table) {
  if (table.backend.empty() || table.backend == "none" || findBackend(table.backend))
    return makeError("a back end cannot be named '", table.backend, "'");
  tables().push_back(&table);
  return {};
}

ArrayRef<const SupportTable *> knownBackends() { return tables(); }

const SupportTable *findBackend(std::string_view name) {
  auto found = std::ranges::find(tables(), name, &SupportTable::backend);
  return found == tables().end() ? nullptr : *found;
}

} // namespace mlir::model
