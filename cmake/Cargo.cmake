# Finds Rust's cargo, and declares MODEL_MLIR_GENERATION, which needs it.

find_program(MODEL_MLIR_CARGO cargo HINTS ${model_mlir_cache}/conda/rust/bin NO_CMAKE_FIND_ROOT_PATH)
set(MODEL_MLIR_RUST_TARGET "" CACHE STRING "Rust's name for the target; the default is the build machine")
set(MODEL_MLIR_RUST_FLAGS "" CACHE STRING "Flags for rustc")
set(MODEL_MLIR_CARGO_DIR ${model_mlir_cache}/cargo CACHE PATH "Where cargo builds. Build folders may share it")

block()
  set(wanted OFF)
  if(MODEL_MLIR_CARGO AND (PROJECT_IS_TOP_LEVEL OR MODEL_MLIR_PYTHON)
     AND (MODEL_MLIR_RUST_TARGET OR NOT CMAKE_CROSSCOMPILING))
    set(wanted ON)
  endif()
  option(MODEL_MLIR_GENERATION "Build model-generate and its library, which need Rust's cargo" ${wanted})
endblock()

# Builds the crate in `folder`, and imports its static library as ModelMLIR::<name>.
function(model_mlir_crate name folder)
  if(NOT MODEL_MLIR_CARGO)
    message(FATAL_ERROR "MODEL_MLIR_GENERATION needs Rust's cargo. `./dev deps` installs it.")
  endif()
  cmake_path(GET MODEL_MLIR_CARGO PARENT_PATH bin)
  execute_process(COMMAND ${bin}/rustc --print host-tuple --print sysroot
    OUTPUT_VARIABLE printed OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" printed "${printed}")
  list(POP_FRONT printed target sysroot)
  if(MODEL_MLIR_RUST_TARGET)
    set(target ${MODEL_MLIR_RUST_TARGET})
  endif()
  set(environment --modify PATH=path_list_prepend:${bin} "RUSTFLAGS=${MODEL_MLIR_RUST_FLAGS}")
  set(options --quiet --locked --release --target ${target} --target-dir ${MODEL_MLIR_CARGO_DIR})
  # Where the standard library is not installed for the target, it is built from its source.
  if(NOT EXISTS ${sysroot}/lib/rustlib/${target})
    list(APPEND environment RUSTC_BOOTSTRAP=1)
    list(APPEND options -Zbuild-std=std,panic_abort,panic_unwind -Zbuild-std-features=panic-unwind)
  endif()
  # llguidance also asks for a shared library of itself. Nothing uses that, so it is not linked.
  if(CMAKE_CROSSCOMPILING)
    list(APPEND options --config "target.${target}.linker='true'")
  endif()

  set(file libmodel_mlir_${name}.a)
  set(library ${PROJECT_BINARY_DIR}/lib/${file})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/Cargo.* ${folder}/src/*.rs)
  add_custom_command(OUTPUT ${library}
    COMMAND ${CMAKE_COMMAND} -E env ${environment} ${MODEL_MLIR_CARGO} build ${options}
    COMMAND ${CMAKE_COMMAND} -E copy ${MODEL_MLIR_CARGO_DIR}/${target}/release/${file} ${library}
    WORKING_DIRECTORY ${folder}
    DEPENDS ${sources}
    COMMENT "Building the crate ${name}. That takes a few minutes, once"
    VERBATIM)
  add_custom_target(crate-${name} DEPENDS ${library})
  add_library(ModelMLIR::${name} STATIC IMPORTED GLOBAL)
  set_target_properties(ModelMLIR::${name} PROPERTIES IMPORTED_LOCATION ${library})
  add_dependencies(ModelMLIR::${name} crate-${name})
  model_mlir_bundle(${name} ${library})
endfunction()
