# The npm package. JavaScript calls the C interface itself.

# A second copy of the inner loops, with fused multiplication and addition. One module cannot hold
# both, since an engine that lacks an instruction refuses all of it.
get_target_property(loops ModelMLIRKernels SOURCES)
list(FILTER loops INCLUDE REGEX ^Simd/)
list(TRANSFORM loops PREPEND ${PROJECT_SOURCE_DIR}/lib/Runtime/)
add_library(relaxed-loops OBJECT ${loops})
model_mlir_configure(relaxed-loops)
foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
  set_property(TARGET relaxed-loops APPEND PROPERTY ${property} $<TARGET_PROPERTY:ModelMLIRKernels,${property}>)
endforeach()
target_compile_options(relaxed-loops PRIVATE -mrelaxed-simd)
target_link_libraries(relaxed-loops PRIVATE ModelMLIR::hwy)

add_custom_target(runtime-package)

# Links PREFIXsimd and PREFIXrelaxed, with the C functions that the script `engine` calls.
function(add_modules prefix engine)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS native.js ${engine})
  file(READ native.js shared)
  file(READ ${engine} own)
  string(REGEX MATCHALL "_model[A-Z][A-Za-z]*" functions "${shared}${own}")
  list(REMOVE_DUPLICATES functions)
  list(JOIN functions "," functions)
  foreach(name ${prefix}simd ${prefix}relaxed)
    model_mlir_tool(${name} $<TARGET_OBJECTS:ModelMLIRRuntimeC> ${ARGN})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_link_options(${name} PRIVATE --no-entry -sEXPORT_ES6 -sMODULARIZE -sFILESYSTEM=0 -sDYNAMIC_EXECUTION=0
      -sENVIRONMENT=web,worker,node -sPTHREAD_POOL_SIZE=Module.workers ${model_mlir_wasm_memory}
      -sINCOMING_MODULE_JS_API=instantiateWasm,print,printErr,wasmMemory
      -sEXPORTED_RUNTIME_METHODS=UTF8ToString,wasmMemory
      -sEXPORTED_FUNCTIONS=_emscripten_builtin_memalign,_free,${functions})
    install(FILES $<TARGET_FILE:${name}> $<TARGET_FILE_DIR:${name}>/${name}.wasm DESTINATION .)
    add_dependencies(runtime-package ${name})
  endforeach()
  target_link_libraries(${prefix}relaxed PRIVATE relaxed-loops)
endfunction()

add_modules("" engine.js LINK ModelMLIR::Runtime)
if(MODEL_MLIR_GENERATION)
  add_modules(generate- generate-engine.js $<TARGET_OBJECTS:ModelMLIRGenerationC> LINK ModelMLIR::Generation)
  install(FILES generate.d.ts generate.js generate-engine.js generate-worker.js DESTINATION .)
endif()

configure_file(package.json.in package.json @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/package.json connection.js engine.js index.d.ts index.js native.js
  serve.js source.js tensors.js worker.js DESTINATION .)
install(FILES ${PROJECT_SOURCE_DIR}/docs/web.md DESTINATION . RENAME README.md)
