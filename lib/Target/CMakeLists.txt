model_mlir_compiler_library(Target Program/EmitProgram.cpp LINK ModelMLIR::Dialect)
add_subdirectory(PTE)

model_mlir_passes(Lowering Lowering)
model_mlir_compiler_library(Lowering ${generated}
  Calls/DelegatesToCalls.cpp Calls/RuntimeCalls.cpp
  Linalg/ArrayBuilder.cpp Linalg/ControlFlow.cpp Linalg/Decompose.cpp Linalg/Elementwise.cpp
  Linalg/Indexing.cpp Linalg/Layout.cpp Linalg/Lowering.cpp Linalg/ModelToLinalg.cpp
  Linalg/Products.cpp Linalg/Reductions.cpp Linalg/Reshape.cpp Linalg/Scalar.cpp Linalg/Signal.cpp
  Linalg/SizeBuilder.cpp Linalg/Windows.cpp
  LINK ModelMLIR::Target ModelMLIR::Transforms)
