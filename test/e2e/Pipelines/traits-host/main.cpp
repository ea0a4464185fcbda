// Asks for the traits of an operation that MLIR's own library registered.

#include "mlir/IR/BuiltinOps.h"

int main() {
  using namespace mlir;
  MLIRContext context;
  OperationName name("builtin.module", &context);
  llvm::outs() << "symbol " << name.hasTrait<SymbolOpInterface::Trait>() << '\n'
               << "symbol user " << name.hasTrait<SymbolUserOpInterface::Trait>() << '\n';
}
