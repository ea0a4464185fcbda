// The directives of the assembly formats that let a person write less than the printer does.

#ifndef MODEL_MLIR_DIALECT_IR_SHORTFORMS_H
#define MODEL_MLIR_DIALECT_IR_SHORTFORMS_H

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

/// A function type, or one type that stands for all. The last of the types is the result's.
ParseResult parseSignature(OpAsmParser &parser, ArrayRef<Type *> types);
void printSignature(OpAsmPrinter &printer, ArrayRef<Type> types);

template <typename... Types> ParseResult parseTypes(OpAsmParser &parser, Types &...types) {
  return parseSignature(parser, {&types...});
}
template <typename... Types> void printTypes(OpAsmPrinter &printer, Operation *, Types... types) {
  printSignature(printer, {types...});
}

ParseResult parseLinearResult(OpAsmParser &parser, NamedAttrList &attributes, Type &result);
ParseResult parseWindowResult(OpAsmParser &parser, NamedAttrList &attributes, Type &result);
ParseResult parseTransposedResult(OpAsmParser &parser, NamedAttrList &attributes, Type &result);
inline void printLinearResult(OpAsmPrinter &printer, Operation *, DictionaryAttr, Type result) {
  printer << result;
}
constexpr auto printWindowResult = printLinearResult, printTransposedResult = printLinearResult;

} // namespace mlir::model

#endif
