#include "model-mlir/Runtime/Delegate.h"
#include "Method.h"

#include <unordered_map>

namespace model_mlir {

static constexpr OperandDef kAnyOperands[] = {{kAnyType, Arity::Variadic}};
constinit const OpDef kDelegateOp = {"delegate",   1,  nullptr,
                                     kAnyOperands, {}, OpFlags::SizesResults};

Result<DelegateRegion> DelegateRegion::of(const Call &call) {
  const Block &body = call.instruction->blocks.front();
  DelegateRegion region;
  std::unordered_map<ValueId, int32_t> numbers = {{kAbsent, -1}};
  bool valid = true;
  auto number = [&](const std::vector<ValueId> &ids, bool defines) {
    std::vector<int32_t> list;
    for (ValueId id : ids) {
      auto [entry, isNew] = numbers.try_emplace(id, region.values.size());
      if (isNew) {
        const ValueInfo &info = call.method->values[id];
        valid &= defines || info.declared.data || info.global >= 0;
        region.values.push_back({info.declared, info.encoding, info.global});
      }
      list.push_back(entry->second);
    }
    return list;
  };
  region.arguments = number(body.arguments, true);
  for (const Instruction &instruction : body.instructions) {
    valid &= instruction.def != nullptr;
    std::vector<int32_t> inputs = number(instruction.inputs, false);
    region.ops.push_back({instruction.def, &instruction.attrs, std::move(inputs),
                          number(instruction.outputs, true), instruction.location});
  }
  region.results = number(body.results, false);

  auto alike = [&](int32_t inner, const Tensor *outer) {
    const Tensor &declared = region.values[inner].declared;
    return declared.type == outer->type && declared.rank() == outer->rank();
  };
  if (!valid || !std::ranges::equal(region.arguments, call.inputs, alike) ||
      !std::ranges::equal(region.results, call.outputs, alike))
    return makeError("the program is damaged: a region does not match its operator");
  return region;
}

} // namespace model_mlir
