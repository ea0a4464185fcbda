model_mlir_compiler_library(Target Program/EmitProgram.cpp LINK ModelMLIR::Dialect)
add_subdirectory(PTE)
