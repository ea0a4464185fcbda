model_mlir_compiler_library(Partition Outline.cpp PartitionBackend.cpp PartitionCpu.cpp Planner.cpp Prepare.cpp
  LINK ModelMLIR::Quantization ModelMLIR::Transforms)
