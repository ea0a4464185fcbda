# Unit tests and lit tests. The end-to-end tests in e2e/ run under pytest.

find_package(GTest REQUIRED)

model_mlir_tool(runtime-tests unit/FilesTest.cpp unit/KernelRegistryTest.cpp unit/MultiplierTest.cpp
  unit/QuantizedTest.cpp unit/RuntimeInterfaceTest.cpp unit/ScalarsTest.cpp unit/SimdTest.cpp unit/StatusTest.cpp
  unit/ThreadPoolTest.cpp $<$<PLATFORM_ID:Linux>:unit/QuotaTest.cpp>
  LINK ModelMLIR::Runtime ModelMLIR::RuntimeC GTest::gmock_main)
set_source_files_properties(unit/RuntimeInterfaceTest.cpp PROPERTIES
  COMPILE_DEFINITIONS MODEL_MLIR_STORED="${CMAKE_CURRENT_SOURCE_DIR}/format/0.2")
target_include_directories(runtime-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
add_test(NAME runtime-tests COMMAND runtime-tests)
if(EMSCRIPTEN)
  # Under Node.js, with its files.
  foreach(tool model-run runtime-tests)
    target_link_options(${tool} PRIVATE ${model_mlir_wasm_memory} -sNODERAWFS -sPROXY_TO_PTHREAD -sEXIT_RUNTIME)
  endforeach()
endif()
if(MODEL_MLIR_PACKAGE)
  return()
endif()
if(MODEL_MLIR_GENERATION)
  model_mlir_tool(generation-tests unit/AudioTest.cpp LINK ModelMLIR::Generation GTest::gmock_main)
  target_include_directories(generation-tests PRIVATE ${PROJECT_SOURCE_DIR}/lib/Generation)
  add_test(NAME generation-tests COMMAND generation-tests)
endif()
model_mlir_tool(count-allocations e2e/count-allocations.cpp LINK ModelMLIR::Runtime)

# mlir-runner loads the runtime from this.
add_library(regions-for-tests MODULE ${PROJECT_SOURCE_DIR}/lib/Runtime/CAPI/Regions.cpp)
model_mlir_configure(regions-for-tests)
target_link_libraries(regions-for-tests PRIVATE ModelMLIR::Runtime)

add_subdirectory(fuzz)
if(MODEL_MLIR_VULKAN)
  add_subdirectory(e2e/Backends/Vulkan/mock)
endif()

if(NOT MODEL_MLIR_BUILD_COMPILER)
  return()
endif()

model_mlir_tool(compiler-tests
  unit/BackendTest.cpp unit/CInterfaceTest.cpp unit/GraphBuilderTest.cpp unit/InstanceTest.cpp
  unit/SymbolicTest.cpp unit/VerifyTest.cpp
  LINK ModelMLIR::CompilerC ModelMLIR::RuntimeC ModelMLIR::Verify GTest::gmock_main)
target_compile_options(compiler-tests PRIVATE -O0)
add_test(NAME compiler-tests COMMAND compiler-tests)

# pytest builds this against the installed package. Here it gives clang-tidy its flags.
add_subdirectory(e2e/Pipelines/traits-host EXCLUDE_FROM_ALL)

add_test(NAME op-table-is-current COMMAND ${CMAKE_COMMAND} -E compare_files
  ${PROJECT_BINARY_DIR}/include/model-mlir/Ops/OpTable.generated
  ${PROJECT_SOURCE_DIR}/include/model-mlir/Ops/OpTable.inc)

find_program(MODEL_MLIR_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
add_test(NAME lit COMMAND ${MODEL_MLIR_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR}
  -Dbuild=${PROJECT_BINARY_DIR} -Dllvm=${LLVM_TOOLS_BINARY_DIR} -Dversion=${LLVM_VERSION_MAJOR})
