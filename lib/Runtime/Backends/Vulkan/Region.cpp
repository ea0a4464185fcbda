#include "Region.h"
#include "Transfer.h"

namespace model_mlir::vulkan {
namespace {

Status misplaced(const Value &value) {
  if (value.encoding.storage == Storage::Host)
    return makeError("a tensor has no storage; the program was written without --tag-vulkan");
  return makeError("it cannot have ", value.declared.describe(), " in a ",
                   kStorageNames[size_t(value.encoding.storage)]);
}

/// A dynamic tensor is checked at its bounds. One with none is checked when its shape is known.
Status checkLimits(const Value &value, const Limits &limits) {
  const Shape &shape = value.encoding.bounds.empty() ? value.declared.shape : value.encoding.bounds;
  if (value.encoding.storage > Storage::Buffer || std::ranges::count(shape, kDynamic))
    return {};
  return limits.check(value.encoding.storage, shape)
      .within({nameOf(value.declared.type), shape.span()});
}

class RegionLoader {
public:
  RegionLoader(const Call &call, const Limits &limits, Constants &constants)
      : call(call), limits(limits), constants(constants) {}

  Result<Region> load() {
    MODEL_ASSIGN(source, DelegateRegion::of(call));
    for (const DelegateRegion::Value &value : source.values) {
      MODEL_ASSIGN(encoding, Encoding::parse(value.encoding));
      region.values.push_back({value.declared, encoding, nullptr, int(region.values.size())});
    }
    region.arguments = source.arguments;
    region.results = source.results;
    std::vector<bool> isUsed(region.values.size()), isComputed(region.values.size());
    for (const DelegateRegion::Op &op : source.ops)
      for (int input : op.inputs)
        if (input >= 0)
          isUsed[input] = true;
    for (int result : region.results)
      isUsed[result] = true;
    for (int argument : region.arguments)
      if (!isUsed[argument])
        region.values[argument].encoding = {};

    for (DelegateRegion::Op &op : source.ops) {
      Step step{std::move(op)};
      MODEL_TRY(step.explain(check(step)));

      for (int output : step.outputs)
        isComputed[output] = true;
      region.steps.push_back(std::move(step));
    }
    for (int result : region.results)
      if (!isComputed[result])
        return makeError("no operator of the region gives one of its results");
    MODEL_TRY(constants.flush());
    return std::move(region);
  }

private:
  Status check(Step &step) {
    std::vector<OperandInfo> infos(step.inputs.size());
    for (size_t i = 0; i < infos.size(); ++i)
      if (const Tensor *tensor =
              step.inputs[i] < 0 ? nullptr : &region.values[step.inputs[i]].declared)
        infos[i] = {true, tensor->type, tensor->shape, tensor->data != nullptr};
    step.usage = usageOf({*step.def, *step.attrs, infos});
    step.storage = region.values[step.outputs[0]].encoding.storage;
    for (int output : step.outputs) {
      const Value &value = region.values[output];
      if (value.encoding.storage != step.storage || !(step.usage.storages & setOf(step.storage)))
        return misplaced(value);
      if (!contains(kResultTypes, value.declared.type))
        return makeError("no shader gives ", nameOf(value.declared.type));
      MODEL_TRY(checkLimits(value, limits));
    }
    for (size_t i = 0; i < step.inputs.size(); ++i)
      if (step.inputs[i] >= 0)
        MODEL_TRY(checkOperand(step, i));
    if (step.def->has(OpFlags::View) && step.storage == Storage::Buffer)
      region.values[step.outputs[0]].root = region.values[step.inputs[0]].root;
    return {};
  }

  Status checkOperand(Step &step, size_t index) {
    const Value value = region.values[step.inputs[index]];
    const Storage has = value.encoding.storage, wanted = step.usage.storageOf(index, step.storage);
    const bool isConverted = step.def->name == "relayout" && has <= Storage::Buffer;
    if (has != wanted && !isConverted &&
        (wanted != Storage::PackedTexture || has != Storage::PackedBuffer))
      return misplaced(value);
    MODEL_TRY(checkLimits(value, limits));
    if (!value.declared.data || has == Storage::Host)
      return {};
    // Two operators may pack one constant in two ways, so each use is a value of its own.
    Result<const Resource *> resource =
        constants.get(value.declared, has, step.usage.weight, call.resources->packed);
    MODEL_TRY(resource.takeError().within({"the constant ", value.declared.describe()}));
    step.inputs[index] = int(region.values.size());
    region.values.push_back({value.declared, value.encoding, *resource, step.inputs[index]});

    return {};
  }

  const Call &call;
  const Limits &limits;
  Constants &constants;
  Region region;
};

} // namespace

Result<Region> Region::load(const Call &call, const Limits &limits, Constants &constants) {
  return RegionLoader(call, limits, constants).load();
}

} // namespace model_mlir::vulkan
