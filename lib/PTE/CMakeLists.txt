model_mlir_compiler_library(PTE Passes.cpp LINK ModelMLIR::Partition)
