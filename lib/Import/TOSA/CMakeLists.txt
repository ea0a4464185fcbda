model_mlir_passes(Conversion Tosa)
model_mlir_compiler_library(Conversion ${generated} InputDialects.cpp TosaBuilder.cpp TosaToModel.cpp
  LINK ModelMLIR::Dialect)
