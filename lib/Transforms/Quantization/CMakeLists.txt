model_mlir_passes(Quantization Quantization)
model_mlir_compiler_library(Quantization ${generated}
  Calibrate.cpp Describe.cpp FuseBytes.cpp FuseLayers.cpp Passes.cpp Quantize.cpp
  QuantizeActivations.cpp Recompose.cpp RoundWeights.cpp StoredWeights.cpp
  LINK ModelMLIR::Runtime ModelMLIR::Target ModelMLIR::Transforms)
# This loops over every element of the weights, and must round alike on every machine.
set_source_files_properties(RoundWeights.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno;$<$<CONFIG:Release>:-O3>")
