model_mlir_library(Vulkan VulkanDelegate.cpp LINK ModelMLIR::RuntimeCore)
