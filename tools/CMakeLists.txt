model_mlir_tool(model-run model-run/Info.cpp model-run/Options.cpp model-run/Profile.cpp model-run/model-run.cpp
  LINK ModelMLIR::Runtime)
target_compile_definitions(model-run PRIVATE $<$<BOOL:${MODEL_MLIR_VULKAN}>:MODEL_MLIR_HAS_VULKAN>)
model_mlir_tool(model-kernels model-kernels/model-kernels.cpp LINK ModelMLIR::Format)
target_include_directories(model-kernels PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
if(MODEL_MLIR_GENERATION AND NOT EMSCRIPTEN)
  model_mlir_tool(model-generate model-generate/Options.cpp model-generate/model-generate.cpp
    LINK ModelMLIR::Generation)
endif()

if(NOT MODEL_MLIR_BUILD_COMPILER)
  return()
endif()

model_mlir_tool(model-compile model-compile/Progress.cpp model-compile/model-compile.cpp
  LINK ModelMLIR::Pipelines ModelMLIR::Verify)
foreach(tool model-opt model-translate)
  model_mlir_tool(${tool} ${tool}/${tool}.cpp LINK ModelMLIR::Pipelines)
endforeach()

# The wheel leaves these two out.
if(NOT SKBUILD)
  model_mlir_tool(model-lsp-server model-lsp-server/model-lsp-server.cpp LINK ModelMLIR::Conversion)
  block()
    model_mlir_passes(Reduce Reduce)
    model_mlir_tool(model-reduce ${generated} model-reduce/ReduceModel.cpp model-reduce/model-reduce.cpp
      LINK ModelMLIR::Pipelines)
  endblock()
endif()

if(MODEL_MLIR_STATIC_MLIR)
  return()
endif()

add_library(ModelMLIRPlugin MODULE plugin/Plugin.cpp)
model_mlir_configure(ModelMLIRPlugin)
set_target_properties(ModelMLIRPlugin PROPERTIES PREFIX "")
target_compile_definitions(ModelMLIRPlugin PRIVATE MODEL_MLIR_VERSION="${PROJECT_VERSION}")
target_link_libraries(ModelMLIRPlugin PRIVATE ModelMLIR::Pipelines)

# The runtime builds without LLVM, so its part of the operator table is committed.
model_mlir_tool(model-tblgen model-tblgen/model-tblgen.cpp LINK $<TARGET_FILE:LLVMTableGen> ModelMLIR::Upstream)
model_mlir_tablegen(model-tblgen Dialect/ModelOps.td Ops/OpTable.generated)
add_custom_target(op-table ALL DEPENDS ${generated})
add_custom_target(update-op-table
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${generated} ${PROJECT_SOURCE_DIR}/include/model-mlir/Ops/OpTable.inc
  DEPENDS op-table)
