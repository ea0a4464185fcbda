model_mlir_passes(Partition Planner)
model_mlir_compiler_library(Partition ${generated}
  Backend.cpp FuseActivations.cpp Outline.cpp PartitionBackend.cpp Passes.cpp Planner.cpp Prepare.cpp
  Weights.cpp
  LINK ModelMLIR::Quantization ModelMLIR::Transforms)
