#include "BlockRunner.h"

#include <chrono>

namespace model_mlir {

BlockRunner::BlockRunner(const Block &block, Frame &frame)
    : block(block), frame(frame), steps(block.instructions.size()), plans(block.stages.size()) {}

Status BlockRunner::at(uint32_t index, Status status) const {
  const Instruction &instruction = block.instructions[index];
  return std::move(status).within({instruction.name, " at ", instruction.location});
}

Status BlockRunner::prepare() {
  for (uint32_t index = 0; index < steps.size(); ++index) {
    const Instruction &instruction = block.instructions[index];
    Step &step = steps[index];
    for (ValueId input : instruction.inputs)
      step.tensors.push_back(input == kAbsent ? nullptr : &frame.tensors[input]);
    for (ValueId output : instruction.outputs) {
      step.tensors.push_back(&frame.tensors[output]);
      step.outputBuffers.push_back(&frame.buffers[output]);
    }
    std::span tensors(step.tensors);
    step.call = {tensors.first(instruction.inputs.size()),
                 tensors.last(instruction.outputs.size()),
                 &instruction.attrs,
                 &frame.resources,
                 instruction.owned,
                 step.outputBuffers,
                 &frame.method,
                 &instruction};
    for (const Block &nested : instruction.blocks)
      if (instruction.kind != Instruction::Delegate)
        MODEL_TRY(step.blocks.emplace_back(nested, frame).prepare());
    if (instruction.kernel && instruction.kernel->create) {
      step.op = instruction.kernel->create();
      MODEL_TRY(at(index, step.op->prepare(step.call)));
    }
  }
  return {};
}

/// Takes the first gap between the values that are still live.
BlockRunner::Slot BlockRunner::findRoom(size_t bytes, uint32_t index, ValueId value) {
  std::erase_if(live,
                [&](const Slot &slot) { return frame.method.values[slot.value].lastUse < index; });
  size_t begin = 0;
  auto next = live.begin();
  for (; next != live.end() && next->begin - begin < bytes; ++next)
    begin = next->end;
  return *live.insert(next, {begin, begin + bytes, value});
}

Status BlockRunner::planStep(uint32_t index, Plan &plan) {
  const Instruction &instruction = block.instructions[index];
  Step &step = steps[index];
  if (instruction.kind != Instruction::Call)
    return {};
  MODEL_TRY(inferShapes(*instruction.kernel->op, step.call));
  if (instruction.sizesResults())
    return {};
  step.skip = !instruction.has(OpFlags::View | OpFlags::WritesState);
  for (ValueId output : instruction.outputs) {
    Tensor &tensor = frame.tensors[output];
    const ValueInfo &info = frame.method.values[output];
    for (size_t axis = 0; axis < tensor.rank(); ++axis)
      if (int64_t stated = info.declared.shape[axis];
          stated != kDynamic && stated != tensor.shape[axis])
        return makeError("the result is ", tensor.describe(), ", but the program states ",
                         info.declared.describe());
    size_t bytes = tensor.bytes();
    step.skip &= bytes == 0;
    if (info.storage == Storage::Own) {
      MODEL_TRY(frame.buffers[output].place(tensor, &frame.resources.budget));
    } else if (info.storage == Storage::Arena) {
      Slot slot = findRoom(
          std::min<size_t>(bytes + (-bytes % Buffer::kPadding), frame.resources.budget.limit + 1),
          index, output);
      plan.slots.push_back(slot);
      plan.bytes = std::max(plan.bytes, slot.end);
      if (plan.bytes > frame.resources.budget.limit)
        return makeError("its result, ", tensor.describe(), ", is past the memory limit of ",
                         frame.resources.budget.limit, " bytes");
      if (plan.bytes == slot.end)
        plan.largest = index;
    }
  }
  if (step.skip)
    return {};
  if (instruction.has(OpFlags::ComputesShape))
    return instruction.kernel->run(step.call);
  return step.op ? step.op->resize(step.call) : Status();
}

/// Plans a stage again if what it reads has changed, and points its values into the arena.
Status BlockRunner::enter(const Stage &stage, Plan &plan) {
  currentInputs.clear();
  for (ValueId value : stage.shapesRead)
    currentInputs.append(reinterpret_cast<const char *>(frame.tensors[value].shape.begin()),
                         frame.tensors[value].rank() * sizeof(int64_t));
  for (ValueId value : stage.elementsRead)
    currentInputs.append(frame.tensors[value].as<char>(), frame.tensors[value].bytes());

  if (!plan.valid || plan.inputs != currentInputs) {
    plan.valid = false;
    plan.slots.clear();
    plan.bytes = 0;
    plan.base = nullptr;
    live.clear();
    for (uint32_t index = stage.begin; index < stage.end; ++index)
      if (Status status = planStep(index, plan); !status.ok())
        return at(index, std::move(status));
    MODEL_TRY(at(plan.largest, arena.reserve(plan.bytes, &frame.resources.budget)));
    plan.inputs = currentInputs;
    plan.valid = true;
  }
  if (std::exchange(plan.base, arena.data()) != arena.data())
    for (const Slot &slot : plan.slots)
      frame.tensors[slot.value].data = arena.data() + slot.begin;
  return {};
}

Status BlockRunner::runStep(uint32_t index) {
  const Instruction &instruction = block.instructions[index];
  Step &step = steps[index];
  if (!instruction.kernel)
    return instruction.kind == Instruction::If ? runIf(step) : runLoop(step);
  if (step.skip || instruction.has(OpFlags::ComputesShape))
    return {};
  if (instruction.has(OpFlags::View)) {
    step.call.outputs[0]->data = step.call.input(0).data;
    return {};
  }
  return step.op ? step.op->run(step.call) : instruction.kernel->run(step.call);
}

static int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Status BlockRunner::run() {
  const auto &observer = frame.options.observer;
  for (size_t i = 0; i < plans.size(); ++i) {
    const Stage &stage = block.stages[i];
    MODEL_TRY(enter(stage, plans[i]));
    for (uint32_t index = stage.begin; index < stage.end; ++index) {
      MODEL_TRY(frame.resources.checkCancelled());
      int64_t start = observer ? now() : 0;
      if (Status status = runStep(index); !status.ok())
        return at(index, std::move(status));
      if (const Instruction &done = block.instructions[index]; observer && done.kernel)
        observer({done.name, done.backend, done.location, steps[index].call.outputs, start,
                  now() - start});
    }
  }
  return {};
}

} // namespace model_mlir
