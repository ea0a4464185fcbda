cmake_minimum_required(VERSION 3.25)
project(MixedApp LANGUAGES C)

set(MODEL "" CACHE FILEPATH "An ONNX sentence encoder, such as all-MiniLM-L6-v2")
find_package(ModelMLIR REQUIRED COMPONENTS Runtime)
foreach(tool model-opt model-translate mlir-opt mlir-translate llc)
  find_program(${tool} ${tool} HINTS /usr/lib/llvm-22/bin REQUIRED)
endforeach()
file(STRINGS to-llvm.txt to_llvm)
list(JOIN to_llvm "" to_llvm)
configure_file(export.mlir export.mlir COPYONLY)

# XNNPACK takes what it can. The rest becomes Linalg, and then code of the app's own.
add_custom_command(OUTPUT model.o DEPENDS ${MODEL} export.mlir to-llvm.txt VERBATIM
  COMMAND ${model-translate} --import-onnx --emit-bytecode ${MODEL} -o imported.mlirbc
  COMMAND ${model-opt} --partition-xnnpack --convert-delegates-to-calls --convert-model-to-linalg
          --emit-bytecode imported.mlirbc -o mixed.mlirbc
  COMMAND ${mlir-opt} --transform-preload-library=transform-library-paths=export.mlir
          --transform-interpreter --emit-bytecode mixed.mlirbc -o exported.mlirbc
  COMMAND ${mlir-opt} --pass-pipeline=${to_llvm} --emit-bytecode exported.mlirbc -o llvm.mlirbc
  COMMAND ${mlir-translate} --mlir-to-llvmir llvm.mlirbc -o model.ll
  COMMAND ${llc} -O2 --filetype=obj --relocation-model=pic model.ll -o model.o)

add_executable(mixed-app main.c model.o)
target_link_libraries(mixed-app PRIVATE ModelMLIR::RuntimeC m)
