model_mlir_compiler_library(Pipelines Pipelines.cpp Report.cpp Tools.cpp
  LINK ModelMLIR::Import ModelMLIR::Partition ModelMLIR::PTE ModelMLIR::Quantization
       ModelMLIR::Target ModelMLIR::VulkanPasses)
