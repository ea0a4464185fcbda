foreach(kind Dialect:dialect Types:typedef Attributes:attrdef Interfaces:op-interface)
  string(REPLACE ":" ";" kind ${kind})
  list(POP_FRONT kind name generator)
  set(source Dialect/ModelBase.td)
  if(name STREQUAL "Interfaces")
    set(source Dialect/ModelInterfaces.td)
  endif()
  model_mlir_tablegen(mlir-tblgen ${source} Dialect/Model${name}.h.inc -gen-${generator}-decls)
  model_mlir_tablegen(mlir-tblgen ${source} Dialect/Model${name}.cpp.inc -gen-${generator}-defs)
endforeach()
model_mlir_tablegen(mlir-tblgen Dialect/ModelOps.td Dialect/ModelOps.h.inc -gen-op-decls)
foreach(family Elementwise Neural Quant Reduce Shape Signal State Structure)
  model_mlir_tablegen(mlir-tblgen Dialect/${family}Ops.td Dialect/${family}Ops.cpp.inc -gen-op-defs)
  list(APPEND families IR/${family}Ops.cpp)
endforeach()

model_mlir_compiler_library(Dialect ${families} ${generated}
  IR/Attributes.cpp IR/ComputeShapePatterns.cpp IR/Constants.cpp IR/Expressions.cpp IR/Folders.cpp
  IR/GraphBuilder.cpp IR/LinearPatterns.cpp IR/ModelDialect.cpp IR/OpInfo.cpp IR/ShortForms.cpp
  IR/SimplifyPatterns.cpp IR/HostConstants.cpp
  Interfaces/ControlFlow.cpp Interfaces/ModelInterfaces.cpp Interfaces/ReifyShapes.cpp
  Interfaces/ShapeRules.cpp Interfaces/Speculation.cpp
  Analysis/Delegates.cpp Analysis/Describe.cpp Analysis/ElementRules.cpp Analysis/EmitExpression.cpp
  Analysis/ShapeAnalysis.cpp Analysis/SymbolicAlgebra.cpp
  LINK ModelMLIR::Format ModelMLIR::Upstream)

# GCC and Clang name traits differently, and MLIR needs the names of the one that built it. The code
# that has the other's may be ours or the host's.
if(NOT model_mlir_in_llvm)
  get_target_property(mlir_ir MLIRIR LOCATION)
  file(STRINGS ${mlir_ir} clang_names REGEX "IsTerminator<Empty>" LIMIT_COUNT 1)
  set(from_clang false)
  set(other Clang)
  if(clang_names)
    set(from_clang true)
    set(other GNU)
  endif()
  set(symbol _ZN4mlir6detail22FallbackTypeIDResolver22registerImplicitTypeIDEN4llvm9StringRefE)
  set(is_mixed $<OR:$<STREQUAL:${CMAKE_CXX_COMPILER_ID},${other}>,$<CXX_COMPILER_ID:${other}>>)
  target_sources(ModelMLIRDialect PRIVATE IR/TraitNames.cpp)
  set_source_files_properties(IR/TraitNames.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON COMPILE_DEFINITIONS
    "MODEL_MLIR_REGISTER_NAME=\"${symbol}\";MODEL_MLIR_FROM_CLANG=${from_clang}")
  target_link_options(ModelMLIRDialect INTERFACE
    $<${is_mixed}:LINKER:--wrap=${symbol}> $<${is_mixed}:LINKER:--undefined=__wrap_${symbol}>)
endif()
