#include "model-mlir/Partition/Passes.h"

namespace mlir::model {

Status Backend::addPartition(OpPassManager &passes, const CompileOptions &) const {
  passes.addPass(
      createPartitionBackend(BackendRegistry(*this), {std::string(name()), /*prepare=*/false}));
  return {};
}

Status BackendRegistry::add(std::shared_ptr<const Backend> backend) {
  if (const std::string_view name = backend->name();
      name.empty() || name == "none" || find(name).ok())
    return makeError("a back end cannot be named '", name, "'");
  backends.push_back(std::move(backend));
  return {};
}

Result<const Backend *> BackendRegistry::find(std::string_view name) const {
  std::string names;
  for (const auto &backend : backends) {
    if (backend->name() == name)
      return backend.get();
    names += join({backend->name(), ", "});
  }
  return makeError("there is no back end '", name, "'; give a list of ", names, "or none");
}

std::vector<const SupportTable *> BackendRegistry::supportTables() const {
  std::vector<const SupportTable *> tables;
  tables.reserve(backends.size());
  for (const auto &backend : backends)
    tables.push_back(&backend->support());
  return tables;
}

} // namespace mlir::model
