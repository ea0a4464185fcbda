set(sources AtomicFile.cpp Interruption.cpp Machine.cpp MappedFile.cpp Pages.cpp Paths.cpp
  SharedLibrary.cpp Thread.cpp)
list(TRANSFORM sources PREPEND ${model_mlir_platform}/)
model_mlir_library(Support Status.cpp ${sources} LINK Threads::Threads ${CMAKE_DL_LIBS})
