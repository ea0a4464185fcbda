#include "Handles.h"
#include "model-mlir/Runtime/Vulkan.h"

using namespace model_mlir;

struct ModelDevices {
  std::vector<std::string> names, kinds;
};

ModelError *modelDevicesList(ModelDevices **devices) {
  *devices = nullptr;
  return capi::guarded([&]() -> Status {
#ifdef MODEL_MLIR_HAS_VULKAN
    MODEL_ASSIGN(list, vulkan::listDevices());
    *devices = new ModelDevices;
    for (const vulkan::DeviceInfo &device : list) {
      (*devices)->names.push_back(device.name);
      (*devices)->kinds.emplace_back(device.kind);
    }
    return {};
#else
    return makeError("this runtime was built without Vulkan");
#endif
  });
}

void modelDevicesFree(ModelDevices *devices) { delete devices; }
size_t modelDevicesCount(const ModelDevices *devices) { return devices->names.size(); }

const char *modelDevicesName(const ModelDevices *devices, size_t index) {
  return index < devices->names.size() ? devices->names[index].c_str() : nullptr;
}
const char *modelDevicesKind(const ModelDevices *devices, size_t index) {
  return index < devices->kinds.size() ? devices->kinds[index].c_str() : nullptr;
}
