# The loader is opened at run time, so only Vulkan's headers are needed.
find_path(MODEL_MLIR_VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
find_program(MODEL_MLIR_GLSLANG NAMES glslangValidator glslang REQUIRED)

set(folder ${CMAKE_CURRENT_SOURCE_DIR}/Shaders)
file(GLOB templates ${folder}/*.glsl ${folder}/*.h)

# Compiles a shader with its result and its first operand as images (1) or as buffers (0).
macro(add_shader name texture first_texture)
  set(symbol ${name}_${texture}${first_texture})
  add_custom_command(OUTPUT ${symbol}.inc
    COMMAND ${MODEL_MLIR_GLSLANG} -V -g0 -x --quiet -DTEXTURE=${texture} -DFIRST_TEXTURE=${first_texture}
      ${folder}/${name}.comp -o ${symbol}.inc
    DEPENDS ${folder}/${name}.comp ${templates}
    VERBATIM)
  list(APPEND compiled ${symbol}.inc)
  string(APPEND arrays "constexpr uint32_t ${symbol}[] = {\n#include \"${symbol}.inc\"\n};\n")
  string(APPEND rows "    {\"${name}\", ${texture}, ${first_texture}, ${symbol}},\n")
endmacro()

foreach(name attention batch_norm conv copy elementwise gather linear matmul pool reduce resize rotary rows)
  add_shader(${name} 0 0)
  add_shader(${name} 1 1)
endforeach()
# A packed weight, the source of a conversion, and a partial sum have storages of their own.
foreach(name conv copy linear reduce)
  add_shader(${name} 0 1)
  add_shader(${name} 1 0)
endforeach()
file(CONFIGURE OUTPUT Shaders.inc CONTENT "${arrays}constexpr Shader kShaders[] = {\n${rows}};\n")

model_mlir_library(Vulkan
  Device.cpp Driver.cpp LowerElementwise.cpp LowerLayout.cpp LowerProducts.cpp LowerRows.cpp
  Lowering.cpp Pipelines.cpp Plan.cpp Region.cpp Transfer.cpp VulkanDelegate.cpp ${compiled}
  LINK ModelMLIR::RuntimeCore)
target_include_directories(ModelMLIRVulkan PRIVATE ../..)
target_include_directories(ModelMLIRVulkan SYSTEM PRIVATE
  ${CMAKE_CURRENT_BINARY_DIR} ${MODEL_MLIR_VULKAN_INCLUDE_DIR})
target_compile_definitions(ModelMLIRVulkan PRIVATE VK_NO_PROTOTYPES)
