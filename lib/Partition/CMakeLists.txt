model_mlir_compiler_library(Partition Outline.cpp PartitionBackend.cpp PartitionCpu.cpp Planner.cpp
  LINK ModelMLIR::Transforms)
