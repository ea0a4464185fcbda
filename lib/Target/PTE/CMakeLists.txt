set(folder ${PROJECT_BINARY_DIR}/include/model-mlir/PTE)
foreach(name Program Xnnpack)
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/Write/${name}.fbs)
  add_custom_command(OUTPUT ${folder}/${name}_generated.h
    COMMAND ${MODEL_MLIR_FLATC} --cpp --scoped-enums -o ${folder} ${schema}
    DEPENDS ${schema})
  list(APPEND schemas ${folder}/${name}_generated.h)
endforeach()

add_custom_target(ModelMLIRPteSchemas DEPENDS ${schemas})
model_mlir_passes(PTE Pte)
model_mlir_compiler_library(PTE ${schemas} ${generated}
  Annotations.cpp BindDefaults.cpp BoundShapes.cpp HoistSlices.cpp Kernels.cpp PartitionXnnpack.cpp
  Pipeline.cpp SkipEmptyParts.cpp StaticQuantization.cpp XnnpackSupport.cpp
  Expand/Decompose.cpp Expand/Indexing.cpp Expand/Legalize.cpp
  Expand/Quantized.cpp Expand/Windows.cpp
  Lower/CallBuilder.cpp Lower/LowerToAten.cpp Lower/MatchSignature.cpp
  Write/DataStore.cpp Write/Emit.cpp Write/MemoryPlan.cpp Write/MethodWriter.cpp
  Write/Refusals.cpp Write/XnnpackWriter.cpp
  LINK ModelMLIR::Partition)
target_include_directories(ModelMLIRPTE PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
