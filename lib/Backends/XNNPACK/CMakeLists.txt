model_mlir_passes(Backends/XNNPACK Xnnpack)
model_mlir_compiler_library(XnnpackPasses ${generated} SplitSharedBias.cpp XnnpackBackend.cpp
  LINK ModelMLIR::Partition)
