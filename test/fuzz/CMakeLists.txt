# libFuzzer targets, for scripts/fuzz.sh. Other builds only compile them, so that they stay current.

option(MODEL_MLIR_FUZZ "Build the fuzzers, with sanitizers; the other tools then do not link" OFF)

function(model_mlir_sanitize level)
  foreach(target ${ARGN})
    if(MODEL_MLIR_FUZZ AND TARGET ${target})
      target_compile_options(${target} PRIVATE ${level} -gline-tables-only
        -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all)
    endif()
  endforeach()
endfunction()

# The runtime, and the importers. The large ones take long to optimise with the sanitizers' checks.
model_mlir_sanitize(-O1 ModelMLIRSupport ModelMLIROps ModelMLIRFormat ModelMLIRRuntimeCore ModelMLIRRuntime)
model_mlir_sanitize(-O0 ModelMLIRKernels ModelMLIRXNNPACK ModelMLIRImport)

function(model_mlir_fuzzer name source library)
  if(MODEL_MLIR_FUZZ)
    model_mlir_tool(${name} ${source} LINK ${library})
    model_mlir_sanitize(-O0 ${name})
    target_link_options(${name} PRIVATE -fsanitize=address,undefined,fuzzer)
  else()
    add_library(${name} OBJECT ${source})
    model_mlir_configure(${name})
    target_compile_options(${name} PRIVATE -O0)
    target_link_libraries(${name} PRIVATE ${library})
  endif()
endfunction()

model_mlir_fuzzer(fuzz-mprog FuzzProgram.cpp ModelMLIR::Runtime)
model_mlir_fuzzer(fuzz-npy FuzzNpy.cpp ModelMLIR::Runtime)
if(MODEL_MLIR_BUILD_COMPILER)
  model_mlir_fuzzer(fuzz-onnx FuzzOnnx.cpp ModelMLIR::Import)
  model_mlir_fuzzer(fuzz-pt2 FuzzTorch.cpp ModelMLIR::Import)
  target_include_directories(fuzz-pt2 PRIVATE ${PROJECT_SOURCE_DIR}/lib/Import)
endif()
