// Where each tensor of a method lies. Sizes are taken at their bounds.

#ifndef MODEL_MLIR_PTE_WRITE_MEMORYPLAN_H
#define MODEL_MLIR_PTE_WRITE_MEMORYPLAN_H

#include "model-mlir/Dialect/OpInfo.h"

#include "mlir/IR/BuiltinOps.h"

namespace mlir::model::pte {

/// The arenas' numbers. ExecuTorch shares that of the state between a program's methods.
constexpr uint32_t kScratchArena = 1, kStateArena = 2;

struct Place {
  uint32_t arena;
  uint64_t offset;
};

/// The globals, at the same places for every method.
struct StatePlan {
  explicit StatePlan(ModuleOp module);

  struct State {
    GlobalOp global;
    uint64_t offset;
    /// How many methods use it.
    unsigned methods;
  };
  /// The state that a value of a state type names.
  const State &of(Value handle) const {
    return states.find(handle.getDefiningOp<GetGlobalOp>().getGlobal())->second;
  }

  llvm::StringMap<State> states;
  uint64_t bytes = 0;
};

class MemoryPlan {
public:
  MemoryPlan(func::FuncOp function, const StatePlan &states);

  /// Nothing for a constant, or a view of one.
  std::optional<Place> find(Value tensor) const;
  /// Whether a model.read must copy. Otherwise its result is the state's own memory.
  bool copies(ReadOp read) const { return find(read)->arena == kScratchArena; }
  uint64_t scratchBytes() const { return bytes; }

private:
  struct Buffer {
    /// The first and the last moment at which it holds a value.
    unsigned first, last;
    uint64_t size = 0;
    std::optional<Place> place;
  };

  void visit(Block &block);
  void define(Value tensor, unsigned moment);
  void shareStates(const StatePlan &states);
  void placeBuffers();

  llvm::MapVector<Value, Buffer> buffers;
  /// The moments at which each global is changed.
  llvm::StringMap<SmallVector<unsigned>> changes;
  /// The buffers from above that each enclosing operation uses.
  DenseMap<Operation *, SmallVector<Value>> captured;
  unsigned now = 0;
  uint64_t bytes = 0;
};

/// The value whose buffer a tensor lies in: views have none, nor have a loop's arguments.
Value ownerOf(Value tensor);

} // namespace mlir::model::pte

#endif
