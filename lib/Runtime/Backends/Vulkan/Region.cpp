#include "Region.h"
#include "States.h"

namespace model_mlir::vulkan {

namespace {

Status misplaced(const Value &value) {
  if (value.encoding.storage == Storage::Host)
    return makeError("a tensor has no storage; the program was written without --tag-vulkan");
  return makeError("it cannot have ", value.declared.describe(), " in a ",
                   kStorageNames[size_t(value.encoding.storage)],
                   value.encoding.fused ? ", fused" : "");
}

bool isStatic(const Shape &shape) { return !std::ranges::count(shape, kDynamic); }

/// A dynamic tensor is checked at its bounds. One with none is checked when its shape is known.
Status checkLimits(const Value &value, const Limits &limits) {
  const Shape &shape = value.encoding.bounds.empty() ? value.declared.shape : value.encoding.bounds;
  if (value.encoding.storage > Storage::Buffer || !isStatic(shape))
    return {};
  return limits.check(value.encoding.storage, shape)
      .within({nameOf(value.declared.type), shape.span()});
}

class RegionLoader {
public:
  RegionLoader(const Limits &limits, Constants &constants, States &states)
      : limits(limits), constants(constants), states(states) {}

  Result<Region> load(const DelegateRegion &source) {
    for (const DelegateRegion::Value &value : source.values)
      MODEL_TRY(loadValue(value));
    region.arguments = source.arguments;
    region.results = source.results;
    isOnDevice.resize(region.values.size());
    for (const DelegateRegion::Op &op : source.ops) {
      Step step{op};
      MODEL_TRY(step.explain(check(step)));
      region.steps.push_back(std::move(step));
    }
    for (int argument : region.arguments)
      if (!isOnDevice[argument])
        region.values[argument].encoding = {};
    for (int result : region.results) {
      Value &value = region.values[result];
      if (value.producer < 0)
        return makeError("no operator of the region gives one of its results");
      if (value.encoding.fused)
        return misplaced(value);
      value.isHalf = false;
    }
    for (const Value &value : region.values)
      if (value.encoding.fused && value.fusion == Fusion::None)
        return misplaced(value);
    findEpochs(region);
    return std::move(region);
  }

private:
  int add(Value value) {
    value.root = int(region.values.size());
    region.values.push_back(value);
    return value.root;
  }

  Status loadValue(const DelegateRegion::Value &source) {
    MODEL_ASSIGN(encoding, Encoding::parse(source.encoding));
    if (!encoding.bounds.empty() && encoding.bounds.size() != source.declared.rank())
      return makeError("the bounds in '", source.encoding, "' do not match ",
                       source.declared.describe());
    Value &value = region.values[add({source.declared, encoding})];
    if (source.global < 0)
      return {};
    MODEL_ASSIGN(buffer, states.get(source.global));
    value.resident = buffer;
    value.encoding = {Storage::Buffer};
    value.root = stateRoots.try_emplace(source.global, value.root).first->second;
    region.usesState = true;
    return {};
  }

  Status check(Step &step) {
    std::vector<OperandInfo> infos(step.inputs.size());
    for (size_t i = 0; i < infos.size(); ++i)
      if (const Tensor *tensor =
              step.inputs[i] < 0 ? nullptr : &region.values[step.inputs[i]].declared)
        infos[i] = {true, tensor->type, tensor->shape, tensor->data != nullptr};
    step.usage = usageOf({*step.def, *step.attrs, infos});
    if (!step.outputs.empty())
      step.storage = region.values[step.outputs[0]].encoding.storage;
    for (int output : step.outputs) {
      Value &value = region.values[output];
      if (value.encoding.storage != step.storage || !(step.usage.storages & setOf(step.storage)))
        return misplaced(value);
      if (!contains(kResultTypes, value.declared.type))
        return makeError("no shader gives ", nameOf(value.declared.type));
      MODEL_TRY(checkLimits(value, limits));
      value.producer = int(region.steps.size());
      value.isHalf = value.encoding.half && isImage(step.storage);
      step.isDynamic |= !isStatic(value.declared.shape);
    }
    for (size_t i = 0; i < step.inputs.size(); ++i)
      if (step.inputs[i] >= 0)
        MODEL_TRY(checkOperand(step, i));
    if (step.def->has(OpFlags::View) && step.storage == Storage::Buffer &&
        !region.values[step.outputs[0]].encoding.fused)
      region.values[step.outputs[0]].root = region.values[step.inputs[0]].root;
    if (step.def->has(OpFlags::HasEffect))
      prepareUpdate(step);
    else if (step.def->name == "cached_attention")
      prepareReach(step);
    return {};
  }

  Status checkOperand(Step &step, size_t index) {
    Value &value = region.values[step.inputs[index]];
    const Role role = step.usage.role(index);
    step.isDynamic |= !isStatic(value.declared.shape);
    if (role == Role::State || role == Role::Places)
      return {};
    const Storage has = value.encoding.storage, wanted = step.usage.storageOf(index, step.storage);
    const bool isConverted = step.def->name == "relayout" && has <= Storage::Buffer;
    if (has != wanted && !isConverted &&
        (wanted != Storage::PackedTexture || has != Storage::PackedBuffer))
      return misplaced(value);
    if (has == Storage::Host) {
      value.isRead = !value.declared.data;
      step.isDynamic |= value.isRead;
      return {};
    }
    isOnDevice[step.inputs[index]] = true;
    MODEL_TRY(checkLimits(value, limits));
    if (value.encoding.fused)
      return fuse(step, index, value);
    return value.declared.data
               ? upload(step, index)
                     .within(
                         {"the constant ", region.values[step.inputs[index]].declared.describe()})
               : Status();
  }

  Status fuse(Step &step, size_t index, Value &value) {
    const Fusion fusion = value.producer < 0 ? Fusion::None
                                             : canFuse(*region.steps[value.producer].def, *step.def,
                                                       step.usage, index, step.storage);
    if (fusion == Fusion::None || (value.fusion != Fusion::None && value.fusion != fusion))
      return misplaced(value);
    const Step &producer = region.steps[value.producer];
    for (int input : producer.inputs)
      if (input >= 0 && region.values[input].encoding.fused &&
          region.values[input].fusion != fusion)
        return misplaced(value);
    // Only an update can compute what a view or a permutation has fused into it.
    if (fusion == Fusion::Update && !step.outputs.empty() &&
        !region.values[step.outputs[0]].encoding.fused)
      return misplaced(value);
    value.fusion = fusion;
    step.isDynamic |= producer.isDynamic;
    return {};
  }

  /// Two operators may pack one constant in two ways, so each use becomes a value of its own.
  Status upload(Step &step, size_t index) {
    Value value = region.values[step.inputs[index]];
    PackedWeight &form = step.usage.weight;
    if (step.usage.role(index) == Role::Weight && !form.isQuantized() && value.encoding.half)
      form.bits = 16;
    Weight weight{form, value.declared};
    if (form.isQuantized()) {
      const auto scales =
          size_t(std::ranges::find(step.usage.roles, Role::Host) - step.usage.roles.begin());
      weight.storedBits = step.usage.storedBits;
      weight.scales = region.values[step.inputs[scales]].declared;
      weight.zeros = form.hasZeros ? region.values[step.inputs[scales + 1]].declared : Tensor();
    }
    MODEL_ASSIGN(resource, constants.get(weight, value.encoding.storage));
    value.resident = resource;
    step.inputs[index] = add(value);
    return {};
  }

  /// A buffer of the back end's own, for a value with these sizes and bounds.
  int addBuffer(const Shape &shape, const Shape &bounds, bool isKept) {
    return add({.declared = {DType::F32, shape},
                .encoding = {.storage = Storage::Buffer, .bounds = bounds},
                .isKept = isKept});
  }

  void prepareUpdate(Step &step) {
    region.writesState = true;
    const Value updates = region.values[step.inputs.back()];
    step.replaced = addBuffer(updates.declared.shape, updates.encoding.bounds, true);
    if (step.usage.role(1) != Role::Places)
      return;
    const auto axis = size_t(step.attrs->as<PutAttrs>().axis);
    const int64_t size = region.values[step.inputs[0]].declared.shape[axis];
    auto [entry, isNew] = placesOf.try_emplace({step.inputs[1], size});
    if (isNew) {
      const Shape &bounds = updates.encoding.bounds;
      entry->second = addBuffer({updates.declared.shape[axis]},
                                bounds.empty() ? Shape() : Shape{bounds[axis]}, true);
      region.places.push_back({entry->second, step.inputs[1], size});
    }
    step.places = entry->second;
  }

  /// The layers of a model share one mask, so it is searched once.
  void prepareReach(Step &step) {
    // A float holds the count.
    constexpr int64_t kMostKeys = 1 << 24;
    const int64_t keys = region.values[step.inputs[1]].declared.shape[2];
    if (step.inputs.size() < 4 || step.inputs[3] < 0 || step.attrs->as<AttentionAttrs>().causal ||
        keys > kMostKeys)
      return;
    Shape shape = region.values[step.inputs[3]].declared.shape,
          bounds = region.values[step.inputs[3]].encoding.bounds;
    if (shape.empty() || shape.size() > 4 || shape.back() != keys)
      return;
    auto [entry, isNew] = reaches.try_emplace(step.inputs[3]);
    if (isNew) {
      shape.back() = 1;
      if (!bounds.empty())
        bounds.back() = 1;
      entry->second = addBuffer(shape, bounds, false);
      region.values[entry->second].producer = int(region.steps.size());
    }
    step.reach = entry->second;
  }

  const Limits &limits;
  Constants &constants;
  States &states;
  Region region;
  std::vector<bool> isOnDevice;
  std::map<int32_t, int> stateRoots;
  std::map<std::pair<int, int64_t>, int> placesOf;
  std::map<int, int> reaches;
};

} // namespace

Result<Region> Region::load(const DelegateRegion &source, const Limits &limits,
                            Constants &constants, States &states) {
  return RegionLoader(limits, constants, states).load(source);
}

} // namespace model_mlir::vulkan
