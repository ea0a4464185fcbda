#ifndef MODEL_MLIR_RUNTIME_CORE_BLOCKRUNNER_H
#define MODEL_MLIR_RUNTIME_CORE_BLOCKRUNNER_H

#include "Method.h"
#include "model-mlir/Runtime/Instance.h"

namespace model_mlir {

/// The values of one method in one instance.
struct Frame {
  const Method &method;
  Resources &resources;
  const InstanceOptions &options;
  std::vector<Tensor> tensors;
  /// For each value, its memory if it has Storage::Own, or the copy of an argument.
  std::vector<Buffer> buffers;
  /// Empty for a value that is dense.
  std::vector<Shape> strides;
};

/// Places the buffers of a block, and runs its instructions.
class BlockRunner {
public:
  BlockRunner(const Block &block, Frame &frame);

  Status prepare();
  /// The block's arguments must be set.
  Status run();
  const Buffer &memory() const { return arena; }

private:
  struct Step {
    std::vector<Tensor *> tensors;
    std::vector<Buffer *> outputBuffers;
    std::vector<const Shape *> strides;
    Call call;
    std::unique_ptr<Operator> op;
    std::vector<BlockRunner> blocks;
    /// Every output is empty.
    bool skip = false;
    /// Where the home that it opens begins in the arena.
    size_t home = 0;
  };

  /// A value's bytes in the arena.
  struct Slot {
    size_t begin, end;
    ValueId value;
    uint32_t lastUse;
  };

  struct Plan {
    /// What the stage read when it was planned, if `valid`.
    std::string inputs;
    bool valid = false;
    std::vector<Slot> slots;
    size_t bytes = 0;
    /// The instruction that reaches furthest into the arena, which is named if memory runs out.
    uint32_t largest = 0;
    const std::byte *base = nullptr;
  };

  /// Checks the constants that will be read as they lie in the program.
  Status checkConstants(const Instruction &instruction) const;
  Status checkResults(const Block &of) const;
  Status enter(const Stage &stage, Plan &plan);
  Status planStep(uint32_t index, Plan &plan);
  void coarsen();
  Slot findRoom(size_t bytes, uint32_t index, ValueId value);
  Status reserve(uint32_t index, ValueId value, const Tensor &tensor, Plan &plan);
  Status nest(uint32_t index, ValueId value, Plan &plan);
  Status runStep(uint32_t index);
  Status report(uint32_t index, int64_t start, const ThreadPool::Shared &before);
  Status runIf(Step &step);
  Status runLoop(Step &step);
  Status at(uint32_t index, Status status) const;

  const Block &block;
  Frame &frame;
  std::vector<Step> steps;
  std::vector<Plan> plans;
  Buffer arena;
  // Members only so that planning does not allocate.
  std::string currentInputs;
  std::vector<Slot> live;
  /// A result with strides, as the observer gets it.
  Buffer gathered;
};

} // namespace model_mlir

#endif
