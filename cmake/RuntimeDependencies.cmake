# Defines ModelMLIR::hwy and, if it is wanted, ModelMLIR::libXNNPACK.

# Where ./dev keeps the libraries that Debian 12 lacks.
if(DEFINED ENV{MODEL_MLIR_CACHE})
  set(model_mlir_cache $ENV{MODEL_MLIR_CACHE})
elseif(DEFINED ENV{XDG_CACHE_HOME})
  set(model_mlir_cache $ENV{XDG_CACHE_HOME}/model-mlir)
else()
  set(model_mlir_cache $ENV{HOME}/.cache/model-mlir)
endif()
list(APPEND CMAKE_PREFIX_PATH ${model_mlir_cache}/xnnpack)

# Has Install.cmake bundle the file of ModelMLIR::<name>.
function(model_mlir_bundle name file)
  set_target_properties(ModelMLIR::${name} PROPERTIES MODEL_MLIR_FILE ${file})
  set_property(GLOBAL APPEND PROPERTY MODEL_MLIR_IMPORTED ${name})
endfunction()

function(model_mlir_import name header library)
  find_path(MODEL_MLIR_${name}_INCLUDE_DIR ${header})
  if(NOT MODEL_MLIR_${name}_INCLUDE_DIR)
    message(FATAL_ERROR "${header} is missing. `./dev deps` installs what the build needs; "
      "docs/building.md lists it.")
  endif()
  find_library(MODEL_MLIR_${name}_LIBRARY ${library} REQUIRED)
  add_library(ModelMLIR::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(ModelMLIR::${name} PROPERTIES
    IMPORTED_LOCATION ${MODEL_MLIR_${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${MODEL_MLIR_${name}_INCLUDE_DIR})
  model_mlir_bundle(${name} ${MODEL_MLIR_${name}_LIBRARY})
endfunction()

model_mlir_import(hwy hwy/highway.h hwy)

if(MODEL_MLIR_XNNPACK AND MODEL_MLIR_XNNPACK_SOURCE_DIR)
  set(XNNPACK_LIBRARY_TYPE static CACHE STRING "")
  set(XNNPACK_USE_SYSTEM_LIBS ON CACHE BOOL "")
  foreach(option BUILD_TESTS BUILD_BENCHMARKS BUILD_ALL_MICROKERNELS ENABLE_KLEIDIAI)
    set(XNNPACK_${option} OFF CACHE BOOL "")
  endforeach()
  block()
    find_path(CPUINFO_SOURCE_DIR include/cpuinfo.h REQUIRED)
    # Of these, XNNPACK needs only the headers.
    foreach(name fxdiv pthreadpool)
      find_path(MODEL_MLIR_${name}_INCLUDE_DIR ${name}.h REQUIRED)
      if(NOT TARGET ${name})
        add_library(${name} INTERFACE IMPORTED GLOBAL)
        target_include_directories(${name} INTERFACE ${MODEL_MLIR_${name}_INCLUDE_DIR})
      endif()
    endforeach()
    set(CMAKE_POSITION_INDEPENDENT_CODE ON)
    string(APPEND CMAKE_C_FLAGS " -Wno-incompatible-pointer-types")
    add_subdirectory(${MODEL_MLIR_XNNPACK_SOURCE_DIR} xnnpack EXCLUDE_FROM_ALL SYSTEM)
  endblock()
  add_library(ModelMLIR::microkernels INTERFACE IMPORTED GLOBAL)
  add_library(ModelMLIR::libXNNPACK INTERFACE IMPORTED GLOBAL)
  model_mlir_import(cpuinfo cpuinfo.h cpuinfo)
  model_mlir_bundle(microkernels $<TARGET_FILE:microkernels-prod>)
  model_mlir_bundle(libXNNPACK $<TARGET_FILE:XNNPACK>)
  target_link_libraries(ModelMLIR::libXNNPACK INTERFACE
    XNNPACK ModelMLIR::microkernels ModelMLIR::cpuinfo)
elseif(MODEL_MLIR_XNNPACK)
  model_mlir_import(libXNNPACK xnnpack.h XNNPACK)
  file(STRINGS ${MODEL_MLIR_libXNNPACK_INCLUDE_DIR}/xnnpack.h recent REGEX xnn_create_unary_elementwise_nc)
  if(NOT recent)
    message(FATAL_ERROR "The XNNPACK in ${MODEL_MLIR_libXNNPACK_INCLUDE_DIR} is older than November 2024. "
      "Name another with CMAKE_PREFIX_PATH or MODEL_MLIR_XNNPACK_SOURCE_DIR; see docs/building.md.")
  endif()
  if(MODEL_MLIR_libXNNPACK_LIBRARY MATCHES "\\.a$")
    model_mlir_import(microkernels xnnpack.h microkernels-prod)
    model_mlir_import(cpuinfo cpuinfo.h cpuinfo)
    target_link_libraries(ModelMLIR::libXNNPACK INTERFACE
      ModelMLIR::microkernels ModelMLIR::cpuinfo)
  endif()
endif()

# The runtime implements this interface itself.
if(MODEL_MLIR_XNNPACK)
  find_path(MODEL_MLIR_pthreadpool_INCLUDE_DIR pthreadpool.h REQUIRED)
endif()
