# All that the build does differently from one system to another.

# The folder of lib/Support that calls the system.
set(model_mlir_platform Posix)

if(APPLE)
  set(model_mlir_origin @loader_path)
  set(model_mlir_drop_unused LINKER:-dead_strip LINKER:-dead_strip_dylibs)
else()
  set(model_mlir_origin $ORIGIN)
  set(model_mlir_drop_unused LINKER:--gc-sections LINKER:--as-needed)
endif()
