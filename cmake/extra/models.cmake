if(MODEL_MLIR_BUILD_COMPILER)
  target_sources(ModelMLIRImport PRIVATE lib/Import/Experts.cpp lib/Import/Folded.cpp
    lib/Import/ONNX/BitOps.cpp lib/Import/ONNX/DimensionNames.cpp lib/Import/ONNX/Guesses.cpp
    lib/Import/ONNX/Sequence.cpp lib/Import/ONNX/SequenceOps.cpp lib/Import/Torch/Pickle.cpp)
endif()
