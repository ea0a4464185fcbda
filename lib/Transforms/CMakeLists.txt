add_subdirectory(Quantization)

model_mlir_passes(Transforms Generic)
model_mlir_compiler_library(Transforms ${generated}
  ChangeLayout.cpp ConvTransposeToConv.cpp FoldBatchNorm.cpp FoldConstants.cpp FoldShapes.cpp
  FuseTransformers.cpp Guards.cpp InlineDelegates.cpp InlineModelCalls.cpp LegalizeTypes.cpp
  Rewriting.cpp ShareWeights.cpp SpecializeDims.cpp UpdateInPlace.cpp
  Expand/Expander.cpp Expand/Fused.cpp Expand/Quantized.cpp Expand/Recurrent.cpp
  Fusion/Activations.cpp Fusion/Attention.cpp Fusion/AttentionKeys.cpp Fusion/Fusion.cpp
  Fusion/Norms.cpp Fusion/Rotary.cpp
  LINK ModelMLIR::Dialect ModelMLIR::Kernels)
# This loops over every element of the weights.
set_source_files_properties(ShareWeights.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
