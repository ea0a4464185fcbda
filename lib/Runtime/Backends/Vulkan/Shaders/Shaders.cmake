# Compiles each variant of each shader, and lists them in Shaders.inc. Sets `compiled` to the files
# that it includes, and `has_matrices`.

set(folder ${CMAKE_CURRENT_LIST_DIR})
file(GLOB_RECURSE templates ${folder}/*.glsl ${folder}/*.h)

# A variant is a word of the flags that it has, or "-": the result is a Texture, the First operand is
# one, it uses Subgroups, or it binds only 4 storage buffers.
macro(add_shader name source)
  cmake_parse_arguments(arg "" "VULKAN" "DEFINES;VARIANTS" ${ARGN})
  list(TRANSFORM arg_DEFINES PREPEND -D)
  foreach(variant ${arg_VARIANTS})
    set(flags)
    set(values)
    foreach(flag T=TEXTURE F=FIRST_TEXTURE S=SUBGROUPS 4=FEW_BUFFERS)
      string(REPLACE = ";" flag ${flag})
      list(POP_FRONT flag letter)
      set(value 0)
      if(variant MATCHES ${letter})
        set(value 1)
      endif()
      list(APPEND flags -D${flag}=${value})
      string(APPEND values "${value}, ")
    endforeach()
    set(version 1.0)
    if(arg_VULKAN)
      set(version ${arg_VULKAN})
    elseif(variant MATCHES S)
      set(version 1.1)
    endif()
    string(MAKE_C_IDENTIFIER ${name}_${variant} symbol)
    add_custom_command(OUTPUT ${symbol}.inc
      COMMAND ${MODEL_MLIR_GLSLANG} --target-env vulkan${version} -g0 -x --quiet ${flags} ${arg_DEFINES}
        ${folder}/${source}.comp -o ${symbol}.inc
      DEPENDS ${folder}/${source}.comp ${templates}
      VERBATIM)
    list(APPEND compiled ${symbol}.inc)
    string(APPEND arrays "constexpr uint32_t ${symbol}[] = {\n#include \"${symbol}.inc\"\n};\n")
    string(APPEND rows "    {\"${name}\", {${values}}, ${symbol}},\n")
  endforeach()
endmacro()

foreach(name elementwise gather pool resize rotary)
  add_shader(${name} ${name} VARIANTS - TF)
endforeach()
add_shader(batch_norm batch_norm VARIANTS - TF 4)
add_shader(rows rows VARIANTS - TF S TFS)
add_shader(quantized_gather quantized_gather VARIANTS -)
add_shader(update update VARIANTS - 4)
# The source of a conversion, a partial sum and a packed weight have storages of their own.
add_shader(copy copy VARIANTS - T F TF)
add_shader(reduce reduce VARIANTS - T F TF S TFS)

add_shader(attention_join Attention/attention_join VARIANTS - TF)
add_shader(attention_reach Attention/attention_reach VARIANTS -)
add_shader(attention_row Attention/attention_row VARIANTS - TF S TFS 4)
add_shader(attention_tiled Attention/attention_tiled VARIANTS - TF)

set(weighted - T F TF)
add_shader(conv_depthwise Product/product DEFINES CONV DEPTHWISE VARIANTS ${weighted} 4)
add_shader(conv_direct Product/product DEFINES CONV DIRECT VARIANTS ${weighted} 4)
add_shader(conv_tiled Product/product DEFINES CONV TILED VARIANTS ${weighted})
add_shader(linear_direct Product/product DEFINES LINEAR DIRECT VARIANTS ${weighted} 4)
add_shader(linear_dots Product/product DEFINES LINEAR DOTS VULKAN 1.1 VARIANTS -)
add_shader(linear_row Product/product DEFINES LINEAR ROW VARIANTS - F)
add_shader(linear_tiled Product/product DEFINES LINEAR TILED VARIANTS ${weighted})
add_shader(matmul_direct Product/product DEFINES DIRECT VARIANTS - TF 4)
add_shader(matmul_tiled Product/product DEFINES TILED VARIANTS - TF)

# Cooperative matrices came with Vulkan's headers 1.3.255 and glslang 13.
file(STRINGS ${MODEL_MLIR_VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h declared
  REGEX "define VK_KHR_cooperative_matrix")
execute_process(COMMAND ${MODEL_MLIR_GLSLANG} --version OUTPUT_VARIABLE banner)
string(REGEX MATCH "Glslang Version: [0-9]+:([0-9]+)" banner "${banner}")
if(declared AND CMAKE_MATCH_1 GREATER_EQUAL 13)
  set(has_matrices ON)
  add_shader(conv_matrices Product/product DEFINES CONV MATRICES VULKAN 1.2 VARIANTS ${weighted})
  add_shader(linear_matrices Product/product DEFINES LINEAR MATRICES VULKAN 1.2 VARIANTS ${weighted})
  add_shader(matmul_matrices Product/product DEFINES MATRICES VULKAN 1.2 VARIANTS - TF)
else()
  message(STATUS "Cooperative matrices are left out: they need glslang 13 and Vulkan's headers 1.3.255")
endif()

file(CONFIGURE OUTPUT Shaders.inc CONTENT "${arrays}constexpr Shader kShaders[] = {\n${rows}};\n")
