// Moves tensors between the host's dense order and the device's texels.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_TRANSFER_H
#define MODEL_MLIR_RUNTIME_VULKAN_TRANSFER_H

#include "model-mlir/Ops/VulkanSupport.h"
#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::vulkan {

/// Indices become i32, which is exact for any that is in range, and all else becomes f32.
void pack(const Tensor &tensor, const Extents &extents, std::byte *texels, ThreadPool &pool);
void unpack(const std::byte *texels, const Extents &extents, const Tensor &tensor,
            ThreadPool &pool);

/// Writes checked indices as places from the start, with -1 for each that a later one overrides.
void packPlaces(const Tensor &indices, int64_t size, std::byte *places);

/// A weight, with its scales and zero points if it is quantized.
struct Weight {
  PackedWeight form;
  Tensor values, scales, zeros;
  int64_t storedBits = 0;
};
void packWeight(const Weight &weight, const Extents &extents, std::byte *texels, ThreadPool &pool);

} // namespace model_mlir::vulkan

#endif
