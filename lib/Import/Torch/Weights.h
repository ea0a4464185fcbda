// The weights of an archive's programs: constants, or state where some program writes them.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_WEIGHTS_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_WEIGHTS_H

#include "Archive.h"
#include "ImportBuilder.h"

#include "llvm/ADT/EquivalenceClasses.h"

namespace mlir::model::torch {

class Weights {
public:
  /// Names one tensor, which may have several names, in several programs.
  using Id = const Weight *;

  explicit Weights(const Archive &archive);

  /// Weights of one storage are one tensor. Those of one name are too, if they are state.
  Id idOf(const Weight &weight) const;
  /// Gives true if it was no state before.
  bool makeState(Id id);
  /// Declares every state. It must come before `load` and `store`.
  void declareStates(OpBuilder &builder);

  Value load(ImportBuilder &b, const Weight &weight);
  void store(ImportBuilder &b, Id id, Value value);

private:
  Value nameState(ImportBuilder &b, Id id);

  const Archive &archive;
  /// By name or storage, and by storage alone.
  llvm::EquivalenceClasses<Id> same;
  DenseMap<Id, Id> stored;
  llvm::MapVector<Id, GlobalOp> states;
  /// So that tied weights are one resource.
  std::map<std::pair<const void *, const void *>, ElementsAttr> borrowed;
};

} // namespace mlir::model::torch

#endif
