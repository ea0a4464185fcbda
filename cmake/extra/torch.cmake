target_sources(ModelMLIRImport PRIVATE lib/Import/Torch/ExpertOps.cpp lib/Import/Torch/QuantizedOps.cpp)
