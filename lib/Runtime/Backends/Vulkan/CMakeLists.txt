# The loader is opened at run time, so only Vulkan's headers are needed.
find_path(MODEL_MLIR_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
find_program(MODEL_MLIR_GLSLANG NAMES glslangValidator glslang REQUIRED)
include(Shaders/Shaders.cmake)

model_mlir_library(Vulkan
  Commands.cpp Constants.cpp Descriptors.cpp Device.cpp Driver.cpp Epochs.cpp Features.cpp LowerAttention.cpp
  LowerElementwise.cpp LowerLayout.cpp LowerProducts.cpp LowerRows.cpp LowerWindows.cpp Lowering.cpp
  Memory.cpp PackWeights.cpp PipelineFile.cpp Pipelines.cpp Plan.cpp Region.cpp Spirv.cpp States.cpp Tiling.cpp
  Transfer.cpp Tuning.cpp VulkanDelegate.cpp Workspace.cpp ${compiled}
  LINK ModelMLIR::RuntimeCore)
target_include_directories(ModelMLIRVulkan PRIVATE ../..)
target_include_directories(ModelMLIRVulkan SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${MODEL_MLIR_VULKAN_INCLUDE_DIR})
target_compile_definitions(ModelMLIRVulkan PRIVATE
  VK_NO_PROTOTYPES $<$<BOOL:${has_matrices}>:MODEL_MLIR_HAS_MATRICES>)
