# The dialect's canonicalizations use the analysis, so the two are one library.
target_sources(ModelMLIRDialect PRIVATE
  ElementRules.cpp EmitExpression.cpp ShapeAnalysis.cpp SymbolicAlgebra.cpp)
