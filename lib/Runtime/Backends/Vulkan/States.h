#ifndef MODEL_MLIR_RUNTIME_VULKAN_STATES_H
#define MODEL_MLIR_RUNTIME_VULKAN_STATES_H

#include "Constants.h"
#include "model-mlir/Runtime/Program.h"

namespace model_mlir::vulkan {

/// The globals that regions use. They live on the device alone.
class States {
public:
  States(Device &device, Constants &constants, Resources &resources)
      : device(device), constants(constants), resources(resources) {}

  Result<const Resource *> get(int32_t global);
  /// Asks for their initial values.
  void reset() { areReady = false; }
  /// Comes before any commands that use them.
  Status prepare();

private:
  const Global &globalAt(int32_t index) const;

  Device &device;
  Constants &constants;
  Resources &resources;
  std::map<int32_t, Resource> buffers;
  bool areReady = true;
};

} // namespace model_mlir::vulkan

#endif
