# The generators and the headers that serve every target, from conda-forge.

set(tools $ENV{MODEL_MLIR_CACHE}/conda)
if(EXISTS ${tools}/clang/complete)
  set(MODEL_MLIR_FLATC ${tools}/clang/bin/flatc CACHE FILEPATH "")
  set(MODEL_MLIR_FLATBUFFERS_INCLUDE_DIR ${tools}/clang/include CACHE PATH "")
  set(MODEL_MLIR_GLSLANG ${tools}/clang/bin/glslang CACHE FILEPATH "")
  set(MODEL_MLIR_VULKAN_INCLUDE_DIR ${tools}/clang/include CACHE PATH "")
endif()
