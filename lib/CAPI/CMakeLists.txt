# MLIR's own C interface is a static library that would bring a second copy of MLIR with it.
model_mlir_compiler_library(CompilerC Compiler.cpp
  LINK $<TARGET_FILE:MLIRCAPIIR> ModelMLIR::Pipelines)
