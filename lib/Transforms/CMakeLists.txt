model_mlir_compiler_library(Transforms
  ChangeLayout.cpp ConvTransposeToConv.cpp
  FoldBatchNorm.cpp FoldConstants.cpp FoldShapes.cpp FuseActivations.cpp
  FuseSeparable.cpp
  FuseTransformers.cpp LegalizeTypes.cpp NarrowWeights.cpp ShareWeights.cpp SpecializeDims.cpp
  SplitSharedBias.cpp UpdateInPlace.cpp Utilities.cpp
  Fusion/Activations.cpp Fusion/Attention.cpp Fusion/AttentionKeys.cpp Fusion/Fusion.cpp Fusion/Norms.cpp Fusion/Rotary.cpp
  LINK ModelMLIR::Dialect ModelMLIR::Kernels)
# These loop over every element of the weights.
set_source_files_properties(NarrowWeights.cpp ShareWeights.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
