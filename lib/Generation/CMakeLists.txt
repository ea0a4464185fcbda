model_mlir_crate(text ${CMAKE_CURRENT_SOURCE_DIR}/text)
model_mlir_library(Generation
  Audio.cpp Generator.cpp Model.cpp Options.cpp Resampler.cpp Sampler.cpp TextJob.cpp Tokenizer.cpp
  Transcription.cpp
  LINK ModelMLIR::Runtime)
target_link_libraries(ModelMLIRGeneration PRIVATE
  ModelMLIR::text ${model_mlir_rust_libraries} ${model_mlir_system_libraries})

model_mlir_library(GenerationC CAPI.cpp LINK ModelMLIR::RuntimeC)
target_link_libraries(ModelMLIRGenerationC PRIVATE ModelMLIR::Generation)
target_include_directories(ModelMLIRGenerationC PRIVATE ${PROJECT_SOURCE_DIR}/lib/Runtime)
set_target_properties(ModelMLIRGenerationC PROPERTIES INTERFACE_COMPILE_FEATURES "")

if(NOT EMSCRIPTEN)
  model_mlir_shared_library(GenerationShared model-mlir-generate OBJECTS GenerationC RuntimeC
    HEADERS Generation.h Regions.h Runtime.h LINK ModelMLIR::Generation)
endif()
