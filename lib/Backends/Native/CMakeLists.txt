model_mlir_passes(Backends/Native Native)
model_mlir_compiler_library(NativePasses ${generated}
  FuseChains.cpp FuseSeparable.cpp NarrowCaches.cpp NarrowWeights.cpp NativeBackend.cpp NestConcats.cpp
  RelaxProducts.cpp
  LINK ModelMLIR::Partition)
# This loops over every element of the weights.
set_source_files_properties(NarrowWeights.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
