// The directive `custom<Types>`: a function type, or one type that stands for all.

#ifndef MODEL_MLIR_DIALECT_IR_SHORTFORMS_H
#define MODEL_MLIR_DIALECT_IR_SHORTFORMS_H

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

/// The last of the types is the result's.
ParseResult parseSignature(OpAsmParser &parser, ArrayRef<Type *> types);
void printSignature(OpAsmPrinter &printer, ArrayRef<Type> types);

template <typename... Types> ParseResult parseTypes(OpAsmParser &parser, Types &...types) {
  return parseSignature(parser, {&types...});
}
template <typename... Types> void printTypes(OpAsmPrinter &printer, Operation *, Types... types) {
  printSignature(printer, {types...});
}

} // namespace mlir::model

#endif
