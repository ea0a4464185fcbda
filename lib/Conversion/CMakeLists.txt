model_mlir_compiler_library(Conversion InputDialects.cpp TosaBuilder.cpp TosaToModel.cpp
  LINK ModelMLIR::Dialect)
