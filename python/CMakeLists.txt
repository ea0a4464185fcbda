# The extension holds the runtime and generation. The package compiles by running the tools beside it.

if(NOT MODEL_MLIR_GENERATION)
  message(FATAL_ERROR "The Python package needs MODEL_MLIR_GENERATION, and so Rust's cargo. `./dev deps` installs it.")
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_runtime STABLE_ABI NB_SUPPRESS_WARNINGS Generation.cpp Runtime.cpp)
model_mlir_configure(_runtime)
target_link_libraries(_runtime PRIVATE ModelMLIR::Generation)
target_link_options(_runtime PRIVATE ${model_mlir_drop_unused})

# build/python is the package as it is installed, made of links.
set(package ${CMAKE_CURRENT_BINARY_DIR}/model_mlir)
set_target_properties(_runtime PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH ${model_mlir_origin}/${CMAKE_INSTALL_LIBDIR}/model-mlir)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS model_mlir/*.py*)
foreach(source ${sources} ${PROJECT_BINARY_DIR}/bin)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _runtime LIBRARY DESTINATION . COMPONENT tools)
endif()
if(MODEL_MLIR_NOTICES)
  install(FILES ${MODEL_MLIR_NOTICES} DESTINATION ${SKBUILD_METADATA_DIR}/licenses COMPONENT tools)
endif()
