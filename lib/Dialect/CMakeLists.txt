model_mlir_tablegen(mlir-tblgen Dialect/ModelBase.td Dialect/ModelDialect.h.inc -gen-dialect-decls)
model_mlir_tablegen(mlir-tblgen Dialect/ModelBase.td Dialect/ModelDialect.cpp.inc -gen-dialect-defs)
model_mlir_tablegen(mlir-tblgen Dialect/ModelBase.td Dialect/ModelTypes.h.inc -gen-typedef-decls)
model_mlir_tablegen(mlir-tblgen Dialect/ModelBase.td Dialect/ModelTypes.cpp.inc -gen-typedef-defs)
model_mlir_tablegen(mlir-tblgen Dialect/ModelBase.td Dialect/ModelAttributes.h.inc -gen-attrdef-decls)
model_mlir_tablegen(mlir-tblgen Dialect/ModelBase.td Dialect/ModelAttributes.cpp.inc -gen-attrdef-defs)
model_mlir_tablegen(mlir-tblgen Dialect/ModelOps.td Dialect/ModelOps.h.inc -gen-op-decls)
model_mlir_tablegen(mlir-tblgen Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Model)
foreach(family Elementwise Neural Quant Reduce Shape Signal State Structure)
  model_mlir_tablegen(mlir-tblgen Dialect/${family}Ops.td Dialect/${family}Ops.cpp.inc -gen-op-defs)
  list(APPEND families ${family}Ops.cpp)
endforeach()

model_mlir_compiler_library(Dialect ${families} ${generated}
  Backends.cpp ComputeShapePatterns.cpp Constants.cpp Expressions.cpp GraphBuilder.cpp LinearPatterns.cpp
  ModelDialect.cpp OpInfo.cpp SimplifyPatterns.cpp
  LINK ModelMLIR::Format ModelMLIR::Upstream)

# An MLIR that Clang built, as Debian's is, needs Clang's names for traits from GCC's code too.
get_target_property(mlir_ir MLIRIR LOCATION)
file(STRINGS ${mlir_ir} clang_names REGEX "IsTerminator<Empty>" LIMIT_COUNT 1)
if(clang_names)
  set(symbol _ZN4mlir6detail22FallbackTypeIDResolver22registerImplicitTypeIDEN4llvm9StringRefE)
  target_sources(ModelMLIRDialect PRIVATE TraitNames.cpp)
  set_source_files_properties(TraitNames.cpp PROPERTIES
    COMPILE_DEFINITIONS MODEL_MLIR_REGISTER_NAME="${symbol}" SKIP_PRECOMPILE_HEADERS ON)
  target_link_options(ModelMLIRDialect INTERFACE
    LINKER:--wrap=${symbol} LINKER:--undefined=__wrap_${symbol})
endif()
