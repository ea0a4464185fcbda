set(sources AtomicFile.cpp Interruption.cpp Machine.cpp MappedFile.cpp Pages.cpp Paths.cpp
  Processor.cpp SharedLibrary.cpp Thread.cpp ${model_mlir_platform_sources})
list(TRANSFORM sources PREPEND ${model_mlir_platform}/)
model_mlir_library(Support Files.cpp OlderLibstdcxx.cpp Status.cpp ${sources}
  LINK ${model_mlir_system_libraries})
target_compile_definitions(ModelMLIRSupport PRIVATE ${model_mlir_system_definitions})
