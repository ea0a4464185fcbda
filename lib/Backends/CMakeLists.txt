add_subdirectory(Native)
add_subdirectory(Vulkan)
add_subdirectory(XNNPACK)

model_mlir_compiler_library(Backends Builtin.cpp
  LINK ModelMLIR::NativePasses ModelMLIR::VulkanPasses ModelMLIR::XnnpackPasses)
