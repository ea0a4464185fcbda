model_mlir_passes(Vulkan Vulkan)
model_mlir_compiler_library(VulkanPasses ${generated} 
  CompareAsFloats.cpp Fit.cpp Fuse.cpp Narrow.cpp States.cpp Tag.cpp VulkanBackend.cpp
  LINK ModelMLIR::Partition)
