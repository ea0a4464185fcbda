find_path(MODEL_MLIR_FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)
# flatc must match the headers, and Python packages put other versions on the PATH.
find_program(MODEL_MLIR_FLATC flatc HINTS ${MODEL_MLIR_FLATBUFFERS_INCLUDE_DIR}/../bin REQUIRED)

set(schema ${PROJECT_SOURCE_DIR}/include/model-mlir/Format/Program.fbs)
set(folder ${PROJECT_BINARY_DIR}/include/model-mlir/Format)
add_custom_command(OUTPUT ${folder}/Program_generated.h
  COMMAND ${MODEL_MLIR_FLATC} --cpp --scoped-enums -o ${folder} ${schema}
  DEPENDS ${schema})

model_mlir_library(Format Checksums.cpp Container.cpp ${folder}/Program_generated.h
  LINK ModelMLIR::Ops)
target_include_directories(ModelMLIRFormat SYSTEM PUBLIC
  $<BUILD_INTERFACE:${MODEL_MLIR_FLATBUFFERS_INCLUDE_DIR}>)
