# Installs the runtime as an app takes it: one static and one shared library, headers, files for CMake
# and pkg-config, and model-run. A second pair of libraries holds the runtime and generation.

include(CMakePackageConfigHelpers)

add_custom_target(runtime-package ALL)

# Installs lib<file>.a, of every static library that ModelMLIR::<name>C links, ours or not, with
# ModelMLIR::<name>Shared, a tool, and files for pkg-config. Sets <name>_libraries to what it needs.
function(package_library name file tool description)
  set(archives "")
  set(left ModelMLIR::${name}C)
  while(left)
    list(POP_FRONT left next)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" next ${next})
    if(next MATCHES "^ModelMLIR::" AND NOT "$<TARGET_FILE:${next}>" IN_LIST archives)
      list(APPEND archives $<TARGET_FILE:${next}>)
      get_property(links TARGET ${next} PROPERTY INTERFACE_LINK_LIBRARIES)
      list(APPEND left ${links})
    endif()
  endwhile()
  set(static ${PROJECT_BINARY_DIR}/lib/lib${file}.a)
  model_mlir_merge_command(merge)
  add_custom_command(OUTPUT ${static}
    COMMAND ${CMAKE_COMMAND} -E rm -f ${static}
    COMMAND ${merge} ${static} ${archives}
    DEPENDS ${archives}
    VERBATIM)
  add_custom_target(package-${name} DEPENDS ${static} ModelMLIR${name}Shared ${tool})
  add_dependencies(runtime-package package-${name})
  install(FILES ${static} DESTINATION lib)
  install(TARGETS ModelMLIR${name}Shared ${tool}
    RUNTIME DESTINATION bin LIBRARY DESTINATION lib ARCHIVE DESTINATION lib BUNDLE DESTINATION bin)

  set(libraries ${model_mlir_cxx_libraries} ${model_mlir_system_libraries} ${ARGN})
  set(${name}_libraries ${libraries} PARENT_SCOPE)
  list(TRANSFORM libraries PREPEND -l OUTPUT_VARIABLE link_flags)
  list(JOIN link_flags " " link_flags)
  configure_file(cmake/model-mlir.pc.in package/${file}.pc @ONLY)
  configure_file(cmake/model-mlir-static.pc.in package/${file}-static.pc @ONLY)
endfunction()

package_library(Runtime model-mlir model-run "Runs the programs that model-compile writes")
if(MODEL_MLIR_GENERATION)
  package_library(Generation model-mlir-generate model-generate "model-mlir's runtime, with chat and speech"
    ${model_mlir_rust_libraries})
  install(FILES include/model-mlir-c/Generation.h DESTINATION include/model-mlir-c)
  install(DIRECTORY include/model-mlir/Generation DESTINATION include/model-mlir)
endif()
install(FILES include/model-mlir-c/Regions.h include/model-mlir-c/Runtime.h DESTINATION include/model-mlir-c)
install(DIRECTORY include/model-mlir/Format include/model-mlir/Ops include/model-mlir/Runtime
  include/model-mlir/Support DESTINATION include/model-mlir)

set(packaged "")
foreach(name Runtime Generation)
  if(TARGET package-${name})
    set(shared ModelMLIR${name}Shared)
    string(APPEND packaged "model_mlir_packaged(${name} $<TARGET_PROPERTY:${shared},OUTPUT_NAME> "
      "$<TARGET_FILE_NAME:${shared}> $<TARGET_LINKER_FILE_NAME:${shared}> \"${${name}_libraries}\")\n")
  endif()
endforeach()
configure_file(cmake/PackageConfig.cmake.in package/Config.in @ONLY)
file(GENERATE OUTPUT package/ModelMLIRConfig.cmake INPUT ${PROJECT_BINARY_DIR}/package/Config.in)
write_basic_package_version_file(package/ModelMLIRConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/pkgconfig FILES_MATCHING PATTERN *.pc)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION lib/cmake/ModelMLIR FILES_MATCHING PATTERN *.cmake)
