# Installs the runtime as an app takes it: one static and one shared library, headers, files for CMake
# and pkg-config, model-run, and the notices.

include(CMakePackageConfigHelpers)

# Every static library that the C interface links, ours or not.
set(archives "")
set(left ModelMLIR::RuntimeC)
while(left)
  list(POP_FRONT left name)
  string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" name ${name})
  if(name MATCHES "^ModelMLIR::" AND NOT "$<TARGET_FILE:${name}>" IN_LIST archives)
    list(APPEND archives $<TARGET_FILE:${name}>)
    get_property(links TARGET ${name} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(APPEND left ${links})
  endif()
endwhile()
set(static ${PROJECT_BINARY_DIR}/lib/libmodel-mlir.a)
model_mlir_merge_command(merge)
add_custom_command(OUTPUT ${static}
  COMMAND ${CMAKE_COMMAND} -E rm -f ${static}
  COMMAND ${merge} ${static} ${archives}
  DEPENDS ${archives}
  VERBATIM)
add_custom_target(runtime-package ALL DEPENDS ${static} ModelMLIRRuntimeShared model-run)

install(FILES ${static} DESTINATION lib)
install(TARGETS ModelMLIRRuntimeShared model-run
  RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib BUNDLE DESTINATION bin)
install(FILES include/model-mlir-c/Regions.h include/model-mlir-c/Runtime.h DESTINATION include/model-mlir-c)
install(DIRECTORY include/model-mlir/Format include/model-mlir/Ops include/model-mlir/Runtime
  include/model-mlir/Support DESTINATION include/model-mlir)

set(libraries ${model_mlir_cxx_libraries} ${model_mlir_system_libraries})
list(TRANSFORM libraries PREPEND -l OUTPUT_VARIABLE link_flags)
list(JOIN link_flags " " link_flags)
configure_file(cmake/model-mlir.pc.in package/model-mlir.pc @ONLY)
configure_file(cmake/model-mlir-static.pc.in package/model-mlir-static.pc @ONLY)
configure_file(cmake/PackageConfig.cmake.in package/Config.in @ONLY)
file(GENERATE OUTPUT package/ModelMLIRConfig.cmake INPUT ${PROJECT_BINARY_DIR}/package/Config.in)
write_basic_package_version_file(package/ModelMLIRConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/pkgconfig FILES_MATCHING PATTERN *.pc)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/ModelMLIR FILES_MATCHING PATTERN *.cmake)
