model_mlir_passes(Conversion Conversion)
model_mlir_compiler_library(Conversion ${generated} InputDialects.cpp
  Linalg/HostBuilder.cpp Linalg/LinalgToModel.cpp Linalg/LoopNest.cpp Linalg/Scalars.cpp
  Linalg/TensorOps.cpp Linalg/Windows.cpp TOSA/TosaBuilder.cpp TOSA/TosaToModel.cpp
  LINK ModelMLIR::Dialect)

model_mlir_compiler_library(Import
  Attention.cpp ControlFlow.cpp DeformConv.cpp Einsum.cpp Experts.cpp Folded.cpp ImportBuilder.cpp
  ONNX/AttentionOps.cpp ONNX/BitOps.cpp ONNX/ControlOps.cpp ONNX/DimensionNames.cpp ONNX/ElementwiseOps.cpp
  ONNX/GraphImporter.cpp ONNX/Guesses.cpp ONNX/IndexOps.cpp ONNX/LayoutOps.cpp ONNX/MicrosoftOps.cpp
  ONNX/MicrosoftQuantizedOps.cpp ONNX/NeuralOps.cpp ONNX/Node.cpp ONNX/PackOps.cpp ONNX/Proto.cpp
  ONNX/QuantizedOps.cpp ONNX/RecurrentOps.cpp ONNX/ReduceOps.cpp ONNX/Sequence.cpp ONNX/SequenceOps.cpp
  ONNX/SignalOps.cpp ONNX/Tensors.cpp ONNX/WindowOps.cpp
  Torch/AlgebraOps.cpp Torch/Archive.cpp Torch/Complex.cpp Torch/ComplexOps.cpp Torch/ControlOps.cpp
  Torch/CreationOps.cpp Torch/ElementwiseOps.cpp Torch/ExpertOps.cpp Torch/Formulas.cpp Torch/FourierOps.cpp
  Torch/GraphImporter.cpp Torch/ImportTorch.cpp Torch/IndexOps.cpp Torch/LayoutOps.cpp Torch/NeuralOps.cpp
  Torch/Node.cpp Torch/Pickle.cpp Torch/QuantizedOps.cpp Torch/RecurrentOps.cpp Torch/ReduceOps.cpp
  Torch/ResampleOps.cpp Torch/ScatterOps.cpp Torch/SearchOps.cpp Torch/Signature.cpp Torch/SizeText.cpp
  Torch/ViewOps.cpp Torch/VisionOps.cpp Torch/Weights.cpp Torch/WindowOps.cpp Torch/Zip.cpp
  LINK ModelMLIR::Quantization ModelMLIR::Transforms)
target_include_directories(ModelMLIRImport PRIVATE .)
