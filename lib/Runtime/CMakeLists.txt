model_mlir_library(RuntimeCore
  Core/BlockRunner.cpp Core/Buffer.cpp Core/ControlFlow.cpp Core/Delegate.cpp Core/InferShapes.cpp
  Core/Instance.cpp Core/Journal.cpp Core/KernelRegistry.cpp Core/Loader.cpp
  Core/PackedWeights.cpp Core/Schedule.cpp Core/ShareMemory.cpp Core/ThreadPool.cpp
  LINK ModelMLIR::Format)

model_mlir_library(Kernels
  Evaluate.cpp
  Kernels/Assert.cpp Kernels/Attention.cpp Kernels/AttentionInBlocks.cpp Kernels/AttentionInPlace.cpp
  Kernels/Binary.cpp Kernels/Chain.cpp Kernels/Conv.cpp Kernels/DepthwiseConv.cpp Kernels/DirectConv.cpp
  Kernels/Fourier.cpp Kernels/GridSample.cpp Kernels/Index.cpp Kernels/IntegerSums.cpp Kernels/Layout.cpp Kernels/LineConv.cpp
  Kernels/Linear.cpp Kernels/Norm.cpp Kernels/Pool.cpp Kernels/Product.cpp Kernels/Quantize.cpp
  Kernels/QuantizedActivations.cpp Kernels/QuantizedConv.cpp Kernels/QuantizedLinear.cpp
  Kernels/QuantizedWeight.cpp Kernels/Random.cpp Kernels/Recurrent.cpp Kernels/Reduce.cpp
  Kernels/Resample.cpp Kernels/Rotary.cpp Kernels/Search.cpp Kernels/SeparableConv.cpp Kernels/State.cpp
  Kernels/Strided.cpp Kernels/Unary.cpp Kernels/Widen.cpp Kernels/WinogradConv.cpp
  Simd/Bf16Gemm.cpp Simd/Bytes.cpp Simd/Depthwise.cpp Simd/Elementwise.cpp Simd/ExpandPanels.cpp
  Simd/F16Gemm.cpp Simd/FewRows.cpp Simd/Gemm.cpp Simd/IntegerGemm.cpp Simd/Multipliers.cpp Simd/Pack.cpp
  Simd/PairedGemm.cpp Simd/Rows.cpp Simd/Winograd.cpp
  LINK ModelMLIR::RuntimeCore ModelMLIR::hwy)
target_include_directories(ModelMLIRKernels PRIVATE .)
# The baseline, AVX2, AVX-512 and NEON are built. The kernels keep vectors in arrays, which rules
# out the scalable instruction sets.
target_compile_definitions(ModelMLIRKernels PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_ZEN4|HWY_AVX3_SPR|HWY_ALL_SVE|HWY_NEON_BF16|HWY_RVV)")
target_compile_options(ModelMLIRKernels PRIVATE -fno-math-errno)

model_mlir_library(Runtime DefaultRegistry.cpp IO/Inputs.cpp IO/Npy.cpp IO/PackedCache.cpp
  LINK ModelMLIR::Kernels)
target_compile_definitions(ModelMLIRRuntime PRIVATE MODEL_MLIR_VERSION="${PROJECT_VERSION}")
target_include_directories(ModelMLIRRuntime PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})

if(MODEL_MLIR_XNNPACK)
  model_mlir_library(XNNPACK
    Backends/XNNPACK/Elementwise.cpp Backends/XNNPACK/Products.cpp Backends/XNNPACK/Pthreadpool.cpp
    Backends/XNNPACK/Windows.cpp Backends/XNNPACK/XnnOperator.cpp
    LINK ModelMLIR::Kernels ModelMLIR::libXNNPACK)
  target_include_directories(ModelMLIRXNNPACK PRIVATE .)
  target_include_directories(ModelMLIRXNNPACK SYSTEM PRIVATE ${MODEL_MLIR_pthreadpool_INCLUDE_DIR})
  target_link_libraries(ModelMLIRRuntime PUBLIC ModelMLIR::XNNPACK)
  target_compile_definitions(ModelMLIRRuntime PRIVATE MODEL_MLIR_HAS_XNNPACK)
else()
  target_sources(ModelMLIRRuntime PRIVATE Backends/XNNPACK/StandIns.cpp)
endif()

if(MODEL_MLIR_VULKAN)
  add_subdirectory(Backends/Vulkan)
  target_link_libraries(ModelMLIRRuntime PUBLIC ModelMLIR::Vulkan)
  target_compile_definitions(ModelMLIRRuntime PRIVATE MODEL_MLIR_HAS_VULKAN)
endif()

set(selected ${CMAKE_CURRENT_BINARY_DIR}/SelectedKernels.inc)
set(capacity ${MODEL_MLIR_MAX_KERNELS})
if(MODEL_MLIR_KERNELS)
  set(programs ${MODEL_MLIR_KERNELS})
  list(FILTER programs INCLUDE REGEX "\\.(mprog|MPROG)$")
  add_custom_command(OUTPUT ${selected}
    COMMAND model-kernels --header ${selected} ${MODEL_MLIR_KERNELS}
    DEPENDS model-kernels ${programs}
    WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
    VERBATIM)
  target_sources(ModelMLIRRuntime PRIVATE ${selected})
else()
  configure_file(AllKernels.inc ${selected} COPYONLY)
  if(NOT capacity)
    set(capacity 512)
  endif()
endif()
if(capacity)
  set_source_files_properties(DefaultRegistry.cpp PROPERTIES
    COMPILE_DEFINITIONS MODEL_MLIR_MAX_KERNELS=${capacity})
endif()
