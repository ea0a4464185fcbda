// A region that has been checked against the support table and the device, with its constants
// there.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_REGION_H
#define MODEL_MLIR_RUNTIME_VULKAN_REGION_H

#include "model-mlir/Ops/VulkanSupport.h"
#include "model-mlir/Runtime/Delegate.h"

namespace model_mlir::vulkan {

class Constants;
struct Resource;

struct Value {
  Tensor declared;
  Encoding encoding;
  /// Set for a constant that is on the device.
  const Resource *constant = nullptr;
  /// The value whose buffer this one is a view of, or itself.
  int root = 0;
};

struct Step : DelegateRegion::Op {
  Usage usage;
  /// That of its results.
  Storage storage = Storage::Buffer;
  Status explain(Status status) const {
    return std::move(status).within({def->name, " at ", location});
  }
};

struct Region {
  static Result<Region> load(const Call &call, const Limits &limits, Constants &constants);

  std::vector<Value> values;
  std::vector<int> arguments, results;
  std::vector<Step> steps;
};

} // namespace model_mlir::vulkan

#endif
