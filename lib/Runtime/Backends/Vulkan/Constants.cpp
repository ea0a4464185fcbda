#include "Constants.h"

namespace model_mlir::vulkan {

Result<Resource> Constants::create(const Extents &extents) {
  MODEL_TRY(device.limits.check(extents));
  const bool isTexture = isImage(extents.storage);
  MODEL_ASSIGN(resource, isTexture ? memory.createImage(extents, cleanup)
                                   : Result<Resource>(Resource::range(extents)));
  MODEL_TRY((isTexture ? images : buffers).place(resource, cleanup));
  return resource;
}

Result<std::byte *> Constants::stage(const Resource &resource) {
  constexpr int64_t kBatchBytes = 8 << 20;
  const int64_t bytes = roundUp(resource.extents.bytes(), kTexelBytes);
  if (staging && staged + bytes > staging->size)
    MODEL_TRY(flush());
  if (!staging || bytes > staging->size) {
    staging.reset();
    MODEL_ASSIGN(block,
                 memory.allocate(Use::Staging,
                                 std::max(bytes, std::min(kBatchBytes, memory.largestBlock()))));
    staging = block;
  }
  Resource &range = waiting.emplace_back(resource, Resource()).second;
  MODEL_TRY(memory.bind(range, *staging, std::exchange(staged, staged + bytes), cleanup));
  return range.mapped;
}

Result<const Resource *> Constants::get(Weight weight, Storage storage) {
  const Tensor &tensor = weight.values;
  const bool isPacked = storage > Storage::Buffer;
  if (!isPacked)
    weight = {.values = tensor};
  const Key key{{tensor.data, weight.scales.data, weight.zeros.data},
                tensor.type,
                {tensor.shape.begin(), tensor.shape.end()},
                storage,
                weight.form};
  if (auto found = uploaded.find(key); found != uploaded.end())
    return &found->second;
  MODEL_ASSIGN(extents, isPacked ? weight.form.extents(storage) : extentsOf(storage, tensor.shape));
  MODEL_ASSIGN(resource, create(extents));
  MODEL_ASSIGN(texels, stage(resource));
  if (isPacked)
    packWeight(weight, extents, texels, resources.pool);
  else
    pack(tensor, extents, texels, resources.pool);
  MODEL_TRY(resources.checkCancelled());
  resources.packed.release(tensor.span());
  return &uploaded.emplace(key, resource).first->second;
}

Status Constants::flush() {
  std::vector<Memory::Copy> copies;
  copies.reserve(waiting.size());
  for (const auto &[target, range] : waiting)
    copies.push_back({&target, &range});
  Status status = copies.empty() ? Status() : device.runOnce([&](VkCommandBuffer commands) {
    memory.copy(commands, copies, true);
  });
  waiting.clear();
  staged = 0;
  return status;
}

} // namespace model_mlir::vulkan
