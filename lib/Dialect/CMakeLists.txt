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
