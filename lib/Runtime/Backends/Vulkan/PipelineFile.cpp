#include "PipelineFile.h"

namespace model_mlir::vulkan {

constexpr std::string_view kMagic = "model-mlir pipelines ";

/// Some drivers crash on data that is not their own, so the line holds who wrote it and a checksum.
std::string PipelineFile::headerFor(std::string_view data) const {
  const VkPhysicalDeviceProperties &maker = device.physical->properties;
  const std::hash<std::string_view> hash;
  return join({kMagic, maker.vendorID, " ", maker.deviceID, " ", maker.driverVersion, " ",
               hash({reinterpret_cast<const char *>(maker.pipelineCacheUUID), VK_UUID_SIZE}), " ",
               hash(data), "\n"});
}

Status PipelineFile::open(std::string_view where) {
  path = where;
  if (path.empty())
    return {};
  std::string data;
  if (Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path); file.ok()) {
    const std::string_view text(reinterpret_cast<const char *>((*file)->bytes().data()),
                                (*file)->bytes().size());
    if (!kMagic.starts_with(text.substr(0, kMagic.size())))
      path.clear();
    else
      data = text.substr(text.find('\n') + 1);
    if (!text.starts_with(headerFor(data)))
      data.clear();
  }
  savedBytes = data.size();
  MODEL_ASSIGN(made,
               device.create(device.api.vkCreatePipelineCache, device.api.vkDestroyPipelineCache,
                             {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                              .initialDataSize = data.size(),
                              .pInitialData = data.data()},
                             cleanup, "create a pipeline cache"));
  cache = made;
  return {};
}

void PipelineFile::save() {
  size_t size = 0;
  if (path.empty() ||
      device.api.vkGetPipelineCacheData(device.handle, cache, &size, nullptr) != VK_SUCCESS ||
      size == savedBytes)
    return;
  std::string data(size, 0);
  if (device.api.vkGetPipelineCacheData(device.handle, cache, &size, data.data()) != VK_SUCCESS)
    return;
  data.resize(savedBytes = size);
  AtomicFile file(path);
  file.write(headerFor(data));
  file.write(data);
  std::ignore = file.commit();
}

} // namespace model_mlir::vulkan
