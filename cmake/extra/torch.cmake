if(MODEL_MLIR_BUILD_COMPILER)
  target_sources(ModelMLIRImport PRIVATE lib/Import/DeformConv.cpp
    lib/Import/Torch/AlgebraOps.cpp
    lib/Import/Torch/Complex.cpp
    lib/Import/Torch/ComplexOps.cpp
    lib/Import/Torch/ExpertOps.cpp
    lib/Import/Torch/Formulas.cpp
    lib/Import/Torch/FourierOps.cpp
    lib/Import/Torch/QuantizedOps.cpp
    lib/Import/Torch/ResampleOps.cpp
    lib/Import/Torch/ScatterOps.cpp
    lib/Import/Torch/SearchOps.cpp
    lib/Import/Torch/VisionOps.cpp
  )
endif()
