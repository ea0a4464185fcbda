model_mlir_compiler_library(Verify Execution.cpp Verify.cpp
  LINK ModelMLIR::Conversion ModelMLIR::Runtime ModelMLIR::Target ModelMLIR::Transforms)
