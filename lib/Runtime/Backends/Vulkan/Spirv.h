// Changes to a compiled shader, each of which saves a variant of every shader.

#ifndef MODEL_MLIR_RUNTIME_VULKAN_SPIRV_H
#define MODEL_MLIR_RUNTIME_VULKAN_SPIRV_H

#include <cstdint>
#include <vector>

namespace model_mlir::vulkan {

/// Asks that signed zeros, infinities and NaN of 32 bits be kept.
void preserveSpecials(std::vector<uint32_t> &code);
/// Makes the image that it writes one of f16.
void narrowResultImage(std::vector<uint32_t> &code);

} // namespace model_mlir::vulkan

#endif
