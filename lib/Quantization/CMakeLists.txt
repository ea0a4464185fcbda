model_mlir_compiler_library(Quantization Passes.cpp LINK ModelMLIR::Transforms)
