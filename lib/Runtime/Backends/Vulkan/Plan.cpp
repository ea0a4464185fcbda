#include "Plan.h"
#include "Kernels/Indices.h"
#include "Transfer.h"
#include "model-mlir/Runtime/Instance.h"

namespace model_mlir::vulkan {

Status Plan::size(int index) {
  const Value &value = region.values[index];
  if (value.root != index || value.encoding.storage == Storage::Host)
    return {};
  Result<Extents> extents = extentsOf(value.encoding.storage, tensors[index].shape);
  MODEL_TRY((extents.ok() ? device.limits.check(*extents) : extents.takeError())
                .within({tensors[index].describe()}));
  if (!value.needsMemory())
    return {};
  Result<Extents> most = extentsOf(value.encoding.storage, value.encoding.bounds);
  Slot &slot =
      schedule.slots[index] = {{*extents},
                               value.encoding.bounds.empty() || !most.ok() ? *extents : *most,
                               value.first,
                               std::max(value.first, value.last),
                               Slot::Scratch};
  slot.resource.extents.half = slot.most.half = value.isHalf;
  if (value.isKept)
    std::tie(slot.first, slot.last, slot.kind) = std::tuple(-1, kForEver, Slot::Kept);
  return {};
}

Status Plan::lowerStep(const Step &step, Resources &resources) {
  std::vector<Tensor *> inputs, outputs;
  inputs.reserve(step.inputs.size());
  outputs.reserve(step.outputs.size());
  for (int input : step.inputs)
    inputs.push_back(input < 0 ? nullptr : &tensors[input]);
  for (int output : step.outputs)
    outputs.push_back(&tensors[output]);
  const Call call{inputs, outputs, step.attrs, &resources};
  MODEL_TRY(inferShapes(*step.def, call));
  for (int output : step.outputs) {
    // The choice of storage relied on the static sizes.
    const Tensor &stated = region.values[output].declared;
    if (!std::ranges::equal(stated.shape, tensors[output].shape, [](int64_t size, int64_t real) {
          return size == kDynamic || size == real;
        }))
      return makeError("the result is ", tensors[output].describe(), ", but the program states ",
                       stated.describe());
    MODEL_TRY(size(output));
  }
  if (step.places >= 0)
    tensors[step.places].shape = {call.input(1).size()};
  if (step.replaced >= 0)
    tensors[step.replaced].shape = inputs.back()->shape;
  if (step.reach >= 0)
    (tensors[step.reach].shape = call.input(3).shape).back() = 1;
  for (int own : {step.places, step.replaced, step.reach})
    MODEL_TRY(own < 0 ? Status() : size(own));

  const size_t first = schedule.dispatches.size();
  Lowering lowering{step, call, region, tensors, device.tuning, schedule};
  MODEL_TRY(lower(lowering));
  for (Dispatch &dispatch : std::span(schedule.dispatches).subspan(first)) {
    for (int &value : dispatch.values)
      value = size_t(value) < region.values.size() ? region.values[value].root : value;
    Specialization &constants = dispatch.constants;
    constants.writesHalves = int(schedule.slots[dispatch.values[0]].resource.extents.half);
    Parameters &p = dispatch.parameters;
    std::tie(p.team, p.rank, p.sized) = std::tuple(constants.team, constants.rank, constants.sized);
    if (step.isDynamic) {
      constants.rank = constants.sized = -1;
      constants.team = dispatch.hasSizedTeam ? -1 : constants.team;
    }
  }
  schedule.ends.push_back(schedule.dispatches.size());
  return {};
}

void Plan::listCopies() {
  uploaded.clear();
  for (int argument : region.arguments)
    if (region.values[argument].needsMemory())
      uploaded.push_back(argument);
  std::vector<int> copied = uploaded;
  for (const Places &places : region.places)
    copied.push_back(places.value);
  const size_t uploads = copied.size();
  for (int result : region.results)
    copied.push_back(region.values[result].root);

  std::vector<Slot> &slots = schedule.slots;
  // The copies point at slots, which may not move from here on.
  slots.reserve(slots.size() + copied.size());
  for (size_t i = 0; i < copied.size(); ++i) {
    const Slot &slot = slots[copied[i]];
    slots.push_back(
        {Resource::range({Storage::Buffer, slot.resource.extents.bytes() / kTexelBytes}), slot.most,
         -1, kForEver, Slot::Staging});
    (i < uploads ? schedule.uploads : schedule.downloads)
        .push_back({&slot.resource, &slots.back().resource});
  }
}

Status Plan::build(const Call &call) {
  schedule.dispatches.clear();
  schedule.ends.clear();
  schedule.uploads.clear();
  schedule.downloads.clear();
  schedule.slots.clear();
  tensors.clear();
  for (const Value &value : region.values) {
    tensors.push_back(value.declared);
    schedule.slots.push_back({value.resident ? *value.resident : Resource()});
  }
  for (size_t i = 0; i < region.arguments.size(); ++i) {
    tensors[region.arguments[i]] = call.input(i);
    MODEL_TRY(size(region.arguments[i]));
  }
  for (const Step &step : region.steps)
    MODEL_TRY(step.explain(lowerStep(step, *call.resources)));
  listCopies();
  MODEL_TRY(workspace.place(schedule.slots, call.resources->budget));
  MODEL_TRY(descriptors.write(schedule.dispatches, schedule.slots, call.pool()));
  return commands.record(region, schedule);
}

/// No shader gives integers, so indices are always an argument or a constant.
Status Plan::checkIndices(const Step &step) const {
  const bool isTable = step.usage.role(0) == Role::Indices;
  if (!isTable && step.usage.role(1) != Role::Indices && step.usage.role(1) != Role::Places)
    return {};
  if (!step.outputs.empty() && tensors[step.outputs[0]].size() == 0)
    return {};
  const int64_t axis = isTable                ? 0
                       : step.outputs.empty() ? step.attrs->as<PutAttrs>().axis
                                              : step.attrs->as<GatherAttrs>().axis;
  const int64_t size = tensors[step.inputs[isTable]].shape[axis];
  return step.explain(kernels::Indices(tensors[step.inputs[!isTable]]).check({&size, 1}));
}

Status Plan::prepare(const Call &call) {
  wanted.clear();
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    const Tensor &input = call.input(i);
    wanted.append(reinterpret_cast<const char *>(input.shape.begin()),
                  input.rank() * sizeof(int64_t));
    if (region.values[region.arguments[i]].isRead && input.size())
      wanted.append(input.as<char>(), input.bytes());
  }
  if (planned != wanted) {
    planned.reset();
    MODEL_TRY(build(call));
    planned = wanted;
  }
  for (size_t i = 0; i < region.arguments.size(); ++i)
    tensors[region.arguments[i]].data = call.input(i).data;
  for (const Step &step : region.steps)
    MODEL_TRY(checkIndices(step));
  auto copy = schedule.uploads.begin();
  for (int argument : uploaded) {
    pack(tensors[argument], copy->resource->extents, copy->staging->mapped, call.pool());
    ++copy;
  }
  for (const Places &places : region.places)
    packPlaces(tensors[places.indices], places.size, copy++->staging->mapped);
  return {};
}

Status Plan::run(const Call &call) {
  const int64_t start = steadyNanoseconds();
  MODEL_TRY(commands.run(call.resources->cancelled));
  for (size_t i = 0; i < region.results.size(); ++i) {
    const auto [resource, staging] = schedule.downloads[i];
    MODEL_TRY(call.resizeOutput(i, tensors[region.results[i]].shape));
    unpack(staging->mapped, resource->extents, call.output(i), call.pool());
  }
  return observer ? report(start) : Status();
}

/// The device's clock is not the host's, so the dispatches are shown from the start of the run.
Status Plan::report(int64_t start) const {
  MODEL_ASSIGN(times, commands.readTimes());
  for (const Commands::Time &time : times) {
    const Step &step = region.steps[time.step];
    (*observer)({step.def->name,
                 kVulkanSupport.backend,
                 step.location,
                 {},
                 start + time.start,
                 time.end - time.start,
                 schedule.dispatches[time.dispatch].shader});
  }
  return {};
}

} // namespace model_mlir::vulkan
