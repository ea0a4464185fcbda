// Builds the code that runs a program's methods through model-mlir-c/Regions.h.

#ifndef MODEL_MLIR_TARGET_CALLS_RUNTIMECALLS_H
#define MODEL_MLIR_TARGET_CALLS_RUNTIMECALLS_H

#include "model-mlir/Dialect/ModelDialect.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::model {

/// Pointers and sizes are passed as `index`, so the code needs no LLVM dialect and fits any target.
class RuntimeCalls {
public:
  /// Embeds the program, or only its path if there is one.
  RuntimeCalls(ModuleOp module, const std::shared_ptr<std::vector<std::byte>> &program,
               const std::string &path, unsigned threads);

  /// A function from dense memrefs to new ones, which its caller owns.
  func::FuncOp addCaller(Location location, size_t method, FunctionType type);

private:
  Operation *addGlobal(StringRef name, ElementsAttr value, bool isConstant);
  Value index(int64_t number);
  Value addressOf(Value buffer);
  Value addressOf(Operation *global);
  /// Declares the function on its first use.
  Value call(StringRef name, Type result, ValueRange arguments);

  SymbolTable symbols;
  ImplicitLocOpBuilder b;
  Operation *source, *pool;
  /// Of an embedded program.
  int64_t size;
  uint64_t hash;
  unsigned threads;
};

} // namespace mlir::model

#endif
