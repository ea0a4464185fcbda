# Each example is also a project of its own, which finds the installed package.
add_subdirectory(c-app)
add_subdirectory(custom-kernel)
if(MODEL_MLIR_GENERATION)
  add_subdirectory(c-chat)
  set_target_properties(c-chat PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()
if(MODEL_MLIR_BUILD_COMPILER)
  add_subdirectory(host-compiler)
endif()
set_target_properties(c-app custom-kernel-example PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# This one needs a model, so here it is only compiled, which also gives clang-tidy its flags.
add_library(mixed-app-main OBJECT mixed-app/main.c)
