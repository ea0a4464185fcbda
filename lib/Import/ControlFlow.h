// Builds branches and loops, whose types follow from their bodies.

#ifndef MODEL_MLIR_LIB_IMPORT_CONTROLFLOW_H
#define MODEL_MLIR_LIB_IMPORT_CONTROLFLOW_H

#include "ImportBuilder.h"

namespace mlir::model {

/// A region that is built before its operator, whose result types depend on it.
class Draft {
public:
  explicit Draft(ImportBuilder &b, TypeRange arguments = {});
  Draft(const Draft &) = delete;
  ~Draft() { owner.forget(region); }

  /// Calls `build` with the builder at the region's end.
  template <typename Build> auto extend(const Build &build) {
    const OpBuilder::InsertionGuard guard(owner.builder);
    owner.builder.setInsertionPointToEnd(&region.front());
    return build();
  }
  void moveTo(Region &target);

  Region region;
  SmallVector<Value> yields;

private:
  ImportBuilder &owner;
};

/// The type that values of both types have. `what` names them in the error.
Type commonType(Type a, Type b, const char *what);

/// Builds a model.if of two regions.
SmallVector<Value> branch(ImportBuilder &b, Value condition, Draft &taken, Draft &other);
/// Builds both branches of a model.if, or the one that a known condition takes.
SmallVector<Value> branch(ImportBuilder &b, Value condition,
                          function_ref<SmallVector<Value>(bool taken)> build);

/// Builds a model.loop. `body` takes the iteration's number and the carried values, and gives what
/// the region yields.
SmallVector<Value> repeat(ImportBuilder &b, Value trips, Value condition, ArrayRef<Value> carried,
                          function_ref<SmallVector<Value>(ValueRange)> body);

} // namespace mlir::model

#endif
