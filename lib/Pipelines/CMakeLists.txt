# A host that links this gets the report and the readers too.
model_mlir_compiler_library(Pipelines Pipelines.cpp Registration.cpp
  LINK ModelMLIR::Backends ModelMLIR::Conversion ModelMLIR::Driver ModelMLIR::Lowering ModelMLIR::PTE)
