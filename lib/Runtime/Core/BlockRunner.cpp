#include "BlockRunner.h"
#include "model-mlir/Support/Machine.h"

namespace model_mlir {

BlockRunner::BlockRunner(const Block &block, Frame &frame)
    : block(block), frame(frame), steps(block.instructions.size()), plans(block.stages.size()) {}

Status BlockRunner::at(uint32_t index, Status status) const {
  const Instruction &instruction = block.instructions[index];
  return std::move(status).within({instruction.name, " at ", instruction.location});
}

Status BlockRunner::checkConstants(const Instruction &instruction) const {
  const Kernel *kernel = instruction.kernel;
  for (size_t i = 0; i < instruction.inputs.size(); ++i) {
    if (instruction.inputs[i] == kAbsent || (kernel && size_t(kernel->sparseInput) == i))
      continue;
    const Tensor &input = frame.method.values[instruction.inputs[i]].declared;
    if (input.data && !(kernel && kernel->create && i < 32 && (instruction.owned >> i & 1) &&
                        frame.resources.packed.holds(input)))
      MODEL_TRY(frame.resources.checkIntact(input.span()));
  }
  for (const Block &nested : instruction.blocks) {
    MODEL_TRY(checkResults(nested));
    for (const Instruction &inner : nested.instructions)
      if (instruction.kind == Instruction::Delegate)
        MODEL_TRY(checkConstants(inner));
  }
  return {};
}

Status BlockRunner::checkResults(const Block &of) const {
  for (ValueId result : of.results)
    MODEL_TRY(frame.resources.checkIntact(frame.method.values[result].declared.span()));
  return {};
}

Status BlockRunner::prepare() {
  MODEL_TRY(checkResults(block));
  for (uint32_t index = 0; index < steps.size(); ++index) {
    const Instruction &instruction = block.instructions[index];
    MODEL_TRY(at(index, checkConstants(instruction)));
    Step &step = steps[index];
    for (const auto *values : {&instruction.inputs, &instruction.outputs}) {
      for (ValueId value : *values) {
        step.tensors.push_back(value == kAbsent ? nullptr : &frame.tensors[value]);
        step.strides.push_back(value == kAbsent ? nullptr : &frame.strides[value]);
      }
    }
    for (ValueId output : instruction.outputs)
      step.outputBuffers.push_back(&frame.buffers[output]);
    std::span tensors(step.tensors);
    step.call = {tensors.first(instruction.inputs.size()),
                 tensors.last(instruction.outputs.size()),
                 &instruction.attrs,
                 &frame.resources,
                 instruction.owned,
                 step.outputBuffers,
                 &frame.method,
                 &instruction,
                 step.strides};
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

/// Joins neighbouring slots in pairs, each of which stays until both its values are done with.
void BlockRunner::coarsen() {
  for (size_t i = 0; i < live.size() / 2; ++i) {
    const Slot low = live[2 * i], high = live[2 * i + 1];
    live[i] = {low.begin, high.end, kAbsent, std::max(low.lastUse, high.lastUse)};
  }
  live.erase(live.begin() + ptrdiff_t(live.size() / 2), live.end() - ptrdiff_t(live.size() % 2));
}

/// Takes the place of an operand that is overwritten, or else the first gap between the values that
/// are still live.
BlockRunner::Slot BlockRunner::findRoom(size_t bytes, uint32_t index, ValueId value) {
  // Beyond this, searching would make planning quadratic.
  constexpr size_t kMostLive = 256;
  const Instruction &instruction = block.instructions[index];
  const std::vector<ValueInfo> &values = frame.method.values;
  std::erase_if(live, [&](const Slot &slot) { return slot.lastUse < index; });
  if (live.size() > kMostLive)
    coarsen();
  const uint32_t lastUse = values[value].lastUse;
  auto isSpent = [&](const Slot &slot) {
    auto isThere = [&](ValueId input) { return values[input].root == slot.value; };
    return slot.lastUse == index && isThere(instruction.inputs[0]) &&
           std::ranges::count_if(instruction.inputs, isThere) == 1;
  };
  if (instruction.has(OpFlags::Overwrites))
    if (auto spent = std::ranges::find_if(live, isSpent); spent != live.end())
      return *spent = {spent->begin, spent->end, value, lastUse};
  size_t begin = 0;
  auto next = live.begin();
  for (; next != live.end() && next->begin - begin < bytes; ++next)
    begin = next->end;
  return *live.insert(next, {begin, begin + bytes, value, lastUse});
}

Status BlockRunner::reserve(uint32_t index, ValueId value, const Tensor &tensor, Plan &plan) {
  const size_t limit = frame.resources.budget.limit;
  const uint64_t bytes = byteSize(tensor.type, tensor.shape.span()).value_or(INT64_MAX);
  const Slot slot = findRoom(
      size_t(std::min<uint64_t>(bytes + (-bytes % Buffer::kPadding), limit + 1)), index, value);
  plan.slots.push_back(slot);
  plan.bytes = std::max(plan.bytes, slot.end);
  if (plan.bytes > limit)
    return makeError("its result, ", tensor.describe(), ", is past the memory limit of ", limit,
                     " bytes");
  if (plan.bytes == slot.end)
    plan.largest = index;
  return {};
}

/// A home has as many rows as each of its parts, which its own shape rule checks before any runs.
Status BlockRunner::nest(uint32_t index, ValueId value, Plan &plan) {
  const ValueInfo &info = frame.method.values[value], &home = frame.method.values[info.home];
  Tensor whole = frame.tensors[value];
  if (home.declared.shape.back() != info.declared.shape.back()) {
    whole.shape.back() = home.declared.shape.back();
    frame.strides[value] = whole.shape;
  }
  if (home.opener == index) {
    MODEL_TRY(reserve(index, info.home, whole, plan));
    steps[index].home = plan.slots.back().begin;
  }
  if (!byteSize(whole.type, whole.shape.span()))
    return makeError("its result is a part of ", whole.describe(), ", which is too large");
  for (size_t axis = 0; axis < frame.strides[value].size(); ++axis)
    frame.strides[value][axis] = product(whole.shape, axis + 1);
  const size_t begin =
      steps[home.opener].home + (whole.size() ? size_t(info.column) * byteWidth(whole.type) : 0);
  plan.slots.push_back({begin, begin, value, 0});
  return {};
}

Status BlockRunner::planStep(uint32_t index, Plan &plan) {
  const Instruction &instruction = block.instructions[index];
  Step &step = steps[index];
  if (instruction.kind != Instruction::Call)
    return {};
  MODEL_TRY(inferShapes(*instruction.kernel->op, step.call));
  if (instruction.sizesResults())
    return {};
  step.skip = !instruction.isView() && !instruction.has(OpFlags::HasEffect);
  for (ValueId output : instruction.outputs) {
    Tensor &tensor = frame.tensors[output];
    const ValueInfo &info = frame.method.values[output];
    for (size_t axis = 0; axis < tensor.rank(); ++axis)
      if (int64_t stated = info.declared.shape[axis];
          stated != kDynamic && stated != tensor.shape[axis])
        return makeError("the result is ", tensor.describe(), ", but the program states ",
                         info.declared.describe());
    step.skip &= tensor.size() == 0;
    if (info.storage == Storage::Own)
      MODEL_TRY(frame.buffers[output].place(tensor, &frame.resources.budget));
    else if (info.storage == Storage::Arena)
      MODEL_TRY(reserve(index, output, tensor, plan));
    else if (info.storage == Storage::Nested)
      MODEL_TRY(nest(index, output, plan));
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
  if (step.skip || instruction.isTail || instruction.has(OpFlags::ComputesShape))
    return {};
  if (instruction.isView()) {
    Tensor &view = *step.call.outputs[0];
    const int64_t offset =
        instruction.picksInPlace && view.size()
            ? instruction.kernel->sharing->locate(step.call, frame.strides[instruction.outputs[0]])
            : 0;
    view.data = step.call.input(0).as<std::byte>() + offset * int64_t(byteWidth(view.type));
    return {};
  }
  if (index + 1 < steps.size() && block.instructions[index + 1].isTail)
    step.call.tail = steps[index + 1].op->asTail(steps[index + 1].call);
  return step.op ? step.op->run(step.call) : instruction.kernel->run(step.call);
}

static std::byte *gather(const std::byte *from, const Tensor &tensor, const Shape &strides,
                         size_t axis, std::byte *to) {
  const auto width = int64_t(byteWidth(tensor.type));
  if (axis == tensor.rank() || (axis + 1 == tensor.rank() && strides[axis] == 1))
    return std::copy_n(from, product(tensor.shape, axis) * width, to);
  for (int64_t i = 0; i < tensor.shape[axis]; ++i)
    to = gather(from + i * strides[axis] * width, tensor, strides, axis + 1, to);
  return to;
}

Status BlockRunner::report(uint32_t index, int64_t start, const ThreadPool::Shared &before) {
  const int64_t end = steadyNanoseconds();
  const Instruction &done = block.instructions[index];
  std::span<Tensor *const> outputs = steps[index].call.outputs;
  Tensor dense, *const only = &dense;
  if (outputs.size() == 1 && outputs[0]->size() && !frame.strides[done.outputs[0]].empty()) {
    dense = *outputs[0];
    MODEL_TRY(gathered.place(dense, &frame.resources.budget));
    gather(outputs[0]->as<std::byte>(), dense, frame.strides[done.outputs[0]], 0,
           dense.as<std::byte>());
    outputs = {&only, 1};
  }
  const ThreadPool::Shared &after = frame.resources.pool.shared();
  frame.options.observer({done.name,
                          done.backend,
                          done.location,
                          outputs,
                          start,
                          end - start,
                          {},
                          after.loops - before.loops,
                          after.nanoseconds - before.nanoseconds});
  return {};
}

Status BlockRunner::run() {
  const auto &observer = frame.options.observer;
  for (size_t i = 0; i < plans.size(); ++i) {
    const Stage &stage = block.stages[i];
    MODEL_TRY(enter(stage, plans[i]));
    for (uint32_t index = stage.begin; index < stage.end; ++index) {
      int64_t start = observer ? steadyNanoseconds() : 0;
      const ThreadPool::Shared before = frame.resources.pool.shared();
      if (Status status = runStep(index); !status.ok())
        return at(index, std::move(status));
      MODEL_TRY(frame.resources.checkCancelled());
      if (observer && block.instructions[index].kernel)
        MODEL_TRY(report(index, start, before));
    }
  }
  return {};
}

} // namespace model_mlir
