model_mlir_passes(Vulkan Vulkan)
model_mlir_compiler_library(VulkanPasses ${generated} Fit.cpp Tag.cpp VulkanBackend.cpp
  LINK ModelMLIR::Partition)
