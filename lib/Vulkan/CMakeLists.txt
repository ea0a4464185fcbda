model_mlir_compiler_library(VulkanPasses Fit.cpp Fuse.cpp Passes.cpp Tag.cpp LINK ModelMLIR::Partition)
