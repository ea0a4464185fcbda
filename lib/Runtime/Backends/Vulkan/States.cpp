#include "States.h"
#include "model-mlir/Runtime/Delegate.h"

namespace model_mlir::vulkan {

const Global &States::globalAt(int32_t index) const {
  return resources.shared<DelegateStates>().globals[size_t(index)];
}

Result<const Resource *> States::get(int32_t global) {
  if (!buffers.contains(global)) {
    Result<Extents> extents = extentsOf(Storage::Buffer, globalAt(global).initial.shape);
    Result<Resource> made = extents.ok() ? constants.create(*extents) : extents.takeError();
    MODEL_TRY(made.takeError().within({"state '", globalAt(global).name, "'"}));
    buffers[global] = *made;
    areReady = false;
  }
  return &buffers[global];
}

Status States::prepare() {
  if (areReady)
    return {};
  for (const auto &[index, buffer] : buffers) {
    if (const Tensor &initial = globalAt(index).initial; initial.data) {
      MODEL_ASSIGN(texels, constants.stage(buffer));
      std::ranges::copy(initial.span(), texels);
    }
  }
  MODEL_TRY(constants.flush());
  constants.rest();
  MODEL_TRY(device.runOnce([&](VkCommandBuffer commands) {
    for (const auto &[index, buffer] : buffers)
      if (!globalAt(index).initial.data)
        device.api.vkCmdFillBuffer(commands, buffer.buffer, VkDeviceSize(buffer.offset),
                                   VkDeviceSize(buffer.bytes), 0);
  }));
  areReady = true;
  return {};
}

} // namespace model_mlir::vulkan
