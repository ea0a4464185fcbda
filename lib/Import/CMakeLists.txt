model_mlir_library(Import
  Attention.cpp ControlFlow.cpp Einsum.cpp ImportBuilder.cpp
  ONNX/AttentionOps.cpp ONNX/ControlOps.cpp ONNX/ElementwiseOps.cpp ONNX/GraphImporter.cpp
  ONNX/IndexOps.cpp ONNX/LayoutOps.cpp ONNX/MicrosoftOps.cpp ONNX/MicrosoftQuantizedOps.cpp
  ONNX/NeuralOps.cpp ONNX/Node.cpp ONNX/PackOps.cpp
  ONNX/Proto.cpp
  ONNX/QuantizedOps.cpp ONNX/RecurrentOps.cpp ONNX/ReduceOps.cpp ONNX/SignalOps.cpp ONNX/Tensors.cpp
  ONNX/WindowOps.cpp
  Torch/Archive.cpp Torch/ControlOps.cpp Torch/CreationOps.cpp Torch/ElementwiseOps.cpp
  Torch/GraphImporter.cpp Torch/ImportTorch.cpp Torch/IndexOps.cpp Torch/LayoutOps.cpp
  Torch/NeuralOps.cpp Torch/Node.cpp Torch/RecurrentOps.cpp Torch/ReduceOps.cpp Torch/Signature.cpp
  Torch/SizeText.cpp Torch/ViewOps.cpp Torch/Weights.cpp Torch/WindowOps.cpp Torch/Zip.cpp
  LINK ModelMLIR::Quantization ModelMLIR::Transforms)
target_include_directories(ModelMLIRImport PRIVATE .)
# The importers unwind with ImportError, which they catch themselves.
target_compile_options(ModelMLIRImport PRIVATE -fexceptions $<$<CONFIG:Release>:-O1>)
target_precompile_headers(ModelMLIRImport PRIVATE ${PROJECT_SOURCE_DIR}/lib/Dialect/Precompiled.h)
