model_mlir_compiler_library(VulkanPasses Passes.cpp LINK ModelMLIR::Partition)
