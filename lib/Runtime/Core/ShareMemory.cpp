// Decides which values lie inside others. Both walks go backwards, so a value's users come first.

#include "Method.h"

namespace model_mlir {
namespace {

/// Asks an instruction's kernel, with what the program declares.
class Question {
public:
  Question(Method &method, const Instruction &instruction)
      : sharing(instruction.kernel && instruction.kernel->sharing && instruction.outputs.size() &&
                        instruction.inputs.size() && instruction.inputs[0] != kAbsent
                    ? *instruction.kernel->sharing
                    : Sharing()) {
    for (const auto *ids : {&instruction.inputs, &instruction.outputs})
      for (ValueId id : *ids)
        tensors.push_back(id == kAbsent ? nullptr : &method.values[id].declared);
    call = {std::span(tensors).first(instruction.inputs.size()),
            std::span(tensors).last(instruction.outputs.size()), &instruction.attrs, nullptr};
  }

  bool holds(bool (*predicate)(const Call &)) const { return predicate && predicate(call); }

  const Sharing sharing;
  Call call = {};

private:
  std::vector<Tensor *> tensors;
};

} // namespace

void findViews(Method &method, Block &block) {
  auto limit = [&](ValueId value, Spacing most) {
    if (value != kAbsent)
      method.values[value].spacing = std::min(method.values[value].spacing, most);
  };
  for (ValueId result : block.results)
    limit(result, Spacing::Whole);
  for (size_t index = block.instructions.size(); index-- > 0;) {
    Instruction &instruction = block.instructions[index];
    for (Block &nested : instruction.blocks)
      if (instruction.kind != Instruction::Delegate)
        findViews(method, nested);
    const Question q(method, instruction);
    const Spacing wanted =
        instruction.outputs.empty() ? Spacing::Any : method.values[instruction.outputs[0]].spacing;
    instruction.picksInPlace = q.sharing.picks && q.sharing.picks(q.call) <= wanted;
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      Spacing reads = Spacing::Dense;
      if (instruction.kind != Instruction::Call || instruction.has(OpFlags::Overwrites))
        reads = Spacing::Whole;
      else if (instruction.has(OpFlags::ComputesShape) && !instruction.readsElements(i))
        reads = Spacing::Any;
      else if (q.sharing.reads && instruction.inputs[i] != kAbsent)
        reads = q.sharing.reads(q.call, i);
      limit(instruction.inputs[i],
            i == 0 && instruction.isView() ? std::min(reads, wanted) : reads);
    }
  }
}

namespace {

class Homes {
public:
  Homes(Method &method, Block &block) : method(method), values(method.values), block(block) {}

  void find() {
    for (const Instruction &instruction : block.instructions)
      if (instruction.outputs.size() == 1)
        values[instruction.outputs[0]].home = kWanted;
    for (auto index = uint32_t(block.instructions.size()); index-- > 0;) {
      const Instruction &instruction = block.instructions[index];
      if (instruction.outputs.size() != 1)
        continue;
      const Question q(method, instruction);
      const ValueId result = instruction.outputs[0];
      if (!accepts(index, q)) {
        values[result].home = kAbsent;
        values[result].column = 0;
      }
      if (values[result].storage != Storage::Nested && values[result].storage != Storage::Arena)
        continue;
      if (index > 0 && q.holds(q.sharing.isTail))
        offerAsTail(index);
      if (q.sharing.joinsRows && q.holds(q.sharing.writesRows))
        offerToParts(instruction);
    }
  }

private:
  /// The home of a value of this block that no user has offered one.
  static constexpr ValueId kWanted = -2;

  int64_t widthOf(ValueId value) const {
    return value != kAbsent && values[value].declared.rank() ? values[value].declared.shape.back()
                                                             : 0;
  }

  bool offer(ValueId part, ValueId whole, int64_t column) {
    ValueInfo &info = values[part];
    if (info.home != kWanted || info.storage != Storage::Arena)
      return false;
    info.home = values[whole].home == kAbsent ? whole : values[whole].home;
    info.column = values[whole].column + column;
    return true;
  }

  void offerAsTail(uint32_t index) {
    Instruction &tail = block.instructions[index];
    const std::vector<ValueId> &before = block.instructions[index - 1].outputs;
    const ValueId input = tail.inputs[0];
    tail.isTail = before.size() == 1 && before[0] == input && values[input].lastUse == index &&
                  widthOf(input) != 0 && widthOf(input) == widthOf(tail.outputs[0]) &&
                  offer(input, tail.outputs[0], 0);
  }

  void offerToParts(const Instruction &joining) {
    const int64_t total = widthOf(joining.outputs[0]);
    int64_t column = 0;
    for (ValueId part : joining.inputs) {
      if (widthOf(part) <= 0 || widthOf(part) >= total || widthOf(part) > total - column)
        return;
      offer(part, joining.outputs[0], std::exchange(column, column + widthOf(part)));
    }
  }

  /// Takes the home that an instruction's result was offered, if its kernel and its users can.
  bool accepts(uint32_t index, const Question &q) {
    const ValueId result = block.instructions[index].outputs[0];
    ValueInfo &info = values[result];
    if (info.home == kWanted)
      return false;
    bool fits = widthOf(result) == widthOf(info.home) ||
                (q.holds(q.sharing.writesRows) && info.spacing >= Spacing::Rows);
    if (Instruction &next = block.instructions[index + 1]; next.isTail)
      fits = next.isTail = fits && q.holds(q.sharing.runsTail);
    if (fits) {
      ValueInfo &home = values[info.home];
      info.storage = home.storage = Storage::Nested;
      home.home = info.home;
      home.opener = index;
      home.lastUse = std::max(home.lastUse, info.lastUse);
    }
    return fits;
  }

  Method &method;
  std::vector<ValueInfo> &values;
  Block &block;
};

} // namespace

void findHomes(Method &method, Block &block) { Homes(method, block).find(); }

} // namespace model_mlir
