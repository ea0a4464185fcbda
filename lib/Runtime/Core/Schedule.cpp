#include "Method.h"

namespace model_mlir {

bool Instruction::readsElements(size_t input) const {
  if (!has(OpFlags::ComputesShape))
    return kernel && kernel->op->operand(input).readByRule;
  Ints axes = attrs.as<ComputeShapeAttrs>().axes;
  return input < axes.size() && axes[input] < 0;
}

namespace {

class Scheduler {
public:
  explicit Scheduler(Method &method)
      : method(method), values(method.values), origins(values.size()) {
    for (size_t i = 0; i < values.size(); ++i)
      values[i].root = ValueId(i);
  }

  void schedule(Block &block, uint32_t depth) {
    for (uint32_t &at = positions[depth] = 0; at < block.instructions.size(); ++at) {
      Instruction &instruction = block.instructions[at];
      if (at == 0 || block.instructions[at - 1].sizesResults() ||
          needsRunningStage(instruction, depth))
        block.stages.push_back({at, at, {}, {}});
      Stage &stage = block.stages.back();
      stage.end = at + 1;
      ++serial;
      if (stage.begin == at)
        stageStarts[depth] = serial;
      readInputs(instruction, stage, depth);
      for (Block &nested : instruction.blocks)
        if (instruction.kind != Instruction::Delegate)
          schedule(nested, depth + 1);
      defineOutputs(instruction, depth);
    }
    for (ValueId result : block.results)
      keepAlive(result);
    findHomes(method, block);
  }

private:
  struct Origin {
    uint32_t depth = 0;
    /// Rises with each instruction; 0 for constants and arguments.
    uint32_t serial = 0;
    /// Its elements exist as soon as its stage is planned.
    bool early = false;
    /// The stages that last recorded it as read.
    uint32_t shapeReader = 0, elementsReader = 0;
  };

  bool inStage(ValueId value, uint32_t depth) const {
    return origins[value].serial >= stageStarts[depth];
  }

  bool needsRunningStage(const Instruction &instruction, uint32_t depth) const {
    for (size_t i = 0; i < instruction.inputs.size(); ++i)
      if (ValueId input = instruction.inputs[i]; input != kAbsent && instruction.readsElements(i) &&
                                                 inStage(input, depth) && !origins[input].early)
        return true;
    return false;
  }

  void keepAlive(ValueId value) {
    ValueId root = values[value].root;
    uint32_t depth = origins[root].depth;
    values[root].lastUse = positions[depth];
    if (values[root].storage == Storage::Arena && !inStage(root, depth))
      values[root].storage = Storage::Own;
  }

  void readInputs(const Instruction &instruction, Stage &stage, uint32_t depth) {
    uint32_t reader = stageStarts[depth];
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      ValueId input = instruction.inputs[i];
      if (input == kAbsent || values[input].declared.data)
        continue;
      bool elements = instruction.readsElements(i);
      if (elements || !instruction.has(OpFlags::ComputesShape))
        keepAlive(input);
      values[values[input].root].overread |= instruction.kernel && instruction.kernel->overreads;
      if (inStage(input, depth))
        continue;
      if (std::exchange(origins[input].shapeReader, reader) != reader)
        stage.shapesRead.push_back(input);
      if (elements && std::exchange(origins[input].elementsReader, reader) != reader)
        stage.elementsRead.push_back(input);
    }
  }

  void defineOutputs(const Instruction &instruction, uint32_t depth) {
    bool early = instruction.has(OpFlags::ComputesShape);
    for (ValueId output : instruction.outputs) {
      origins[output] = {depth, serial, early};
      values[output].lastUse = positions[depth];
      if (instruction.isView())
        values[output].root = values[instruction.inputs[0]].root;
      else
        values[output].storage =
            early || instruction.sizesResults() ? Storage::Own : Storage::Arena;
    }
  }

  Method &method;
  std::vector<ValueInfo> &values;
  std::vector<Origin> origins;
  uint32_t serial = 0;
  /// For each open block, its current instruction and the serial at which its current stage began.
  uint32_t positions[kMaxNesting + 1] = {}, stageStarts[kMaxNesting + 1] = {};
};

} // namespace

void schedule(Method &method) {
  findViews(method, method.body);
  Scheduler(method).schedule(method.body, 0);
}

} // namespace model_mlir
