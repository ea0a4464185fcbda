# Installs the tools (component "tools") and the package ModelMLIR (component "development"). The
# libraries that they need and the system lacks go into lib/model-mlir, so the tree can be moved.

include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/ModelMLIR)
set(bundle ${CMAKE_INSTALL_LIBDIR}/model-mlir)

# Each bundled library becomes a call in the package's configuration.
set(MODEL_MLIR_BUNDLED "")
get_property(imported GLOBAL PROPERTY MODEL_MLIR_IMPORTED)
foreach(name ${imported})
  get_target_property(path ModelMLIR::${name} MODEL_MLIR_FILE)
  get_target_property(links ModelMLIR::${name} INTERFACE_LINK_LIBRARIES)
  if(path MATCHES "\\.so$")
    file(GLOB files ${path}*)
    install(FILES ${files} DESTINATION ${bundle} COMPONENT tools)
  else()
    install(FILES ${path} DESTINATION ${bundle} COMPONENT development)
  endif()
  string(REGEX REPLACE "^\\$<TARGET_FILE:(.*)>$" "lib\\1.a" path ${path})
  cmake_path(GET path FILENAME file)
  list(FILTER links INCLUDE REGEX "::")
  string(APPEND MODEL_MLIR_BUNDLED "model_mlir_bundled(${name} ${file} ${links})\n")
endforeach()

install(DIRECTORY include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE COMPONENT development
  PATTERN *.cpp.inc EXCLUDE PATTERN *.generated EXCLUDE)
install(EXPORT ModelMLIRRuntimeTargets NAMESPACE ModelMLIR:: DESTINATION ${package}
  COMPONENT development)

set(tools model-run model-kernels)
if(MODEL_MLIR_BUILD_COMPILER)
  list(APPEND tools model-compile model-opt model-translate)
  install(TARGETS ModelMLIRUpstream EXPORT ModelMLIRCompilerTargets)
  install(EXPORT ModelMLIRCompilerTargets NAMESPACE ModelMLIR:: DESTINATION ${package}
    COMPONENT development)
endif()
if(TARGET model-generate)
  list(APPEND tools model-generate)
endif()
if(TARGET model-reduce)
  list(APPEND tools model-lsp-server model-reduce)
endif()
install(TARGETS ${tools} RUNTIME COMPONENT tools)
if(TARGET ModelMLIRPlugin)
  install(TARGETS ModelMLIRPlugin LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools)
endif()

configure_package_config_file(cmake/ModelMLIRConfig.cmake.in ModelMLIRConfig.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(ModelMLIRConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ModelMLIRConfig.cmake
  ${PROJECT_BINARY_DIR}/ModelMLIRConfigVersion.cmake DESTINATION ${package} COMPONENT development)
