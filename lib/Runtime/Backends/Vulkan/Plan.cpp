#include "Plan.h"
#include "Kernels/Indices.h"
#include "Transfer.h"

#include <cstring>

namespace model_mlir::vulkan {

/// The strictest alignment that a device may ask of a descriptor's offset.
constexpr int64_t kBindingAlignment = 256;
constexpr int64_t kParameterBytes = roundUp(sizeof(Parameters), kBindingAlignment);

static Tuning tuningFor(const Device &device) {
  // Mesa's lavapipe silently ends a shader's loops after this many iterations in all.
  constexpr int64_t kLavapipeIterations = 65535;
  const VkPhysicalDeviceProperties &properties = device.physical->properties;
  const bool isCpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU,
             isDiscrete = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  return {isCpu        ? kGroupSize
          : isDiscrete ? 65536
                       : 8192,
          isCpu && properties.vendorID == VK_VENDOR_ID_MESA ? kLavapipeIterations : INT64_MAX,
          device.limits.bufferBytes};
}

const Resource &Plan::resourceOf(int value) const {
  if (size_t(value) >= region.values.size())
    return resources[value];
  const int root = region.values[value].root;
  return region.values[root].constant ? *region.values[root].constant : resources[root];
}

Status Plan::createResource(int value, int birth) {
  if (!isOnDevice(value) || region.values[value].root != value)
    return {};
  Result<Extents> extents = extentsOf(region.values[value].encoding.storage, tensors[value].shape);
  Result<Resource> resource =
      extents.ok() ? device.createResource(*extents, cleanup) : extents.takeError();
  MODEL_TRY(resource.takeError().within({tensors[value].describe()}));
  resources[value] = *resource;
  lifetimes.push_back({&resources[value], birth, std::max(birth, lastUses[value])});
  return {};
}

Status Plan::lowerSteps(const Call &call) {
  const Tuning tuning = tuningFor(device);
  for (int index = 0; index < int(region.steps.size()); ++index) {
    const Step &step = region.steps[index];
    std::vector<Tensor *> inputs, outputs;
    for (int input : step.inputs)
      inputs.push_back(input < 0 ? nullptr : &tensors[input]);
    for (int output : step.outputs)
      outputs.push_back(&tensors[output]);
    const Call inner{inputs, outputs, step.attrs, call.resources};
    MODEL_TRY(step.explain(inferShapes(*step.def, inner)));
    for (int output : step.outputs) {
      // The choice of storage relied on the static sizes.
      const Tensor &stated = region.values[output].declared;
      if (!std::ranges::equal(stated.shape, tensors[output].shape, [](int64_t size, int64_t real) {
            return size == kDynamic || size == real;
          }))
        return step.explain(makeError("the result is ", tensors[output].describe(),
                                      ", but the program states ", stated.describe()));
      MODEL_TRY(step.explain(createResource(output, index)));
    }
    Lowering lowering{step, inner, region.values, tuning, dispatches, int(resources.size())};
    MODEL_TRY(step.explain(lower(lowering)));
    for (const Extents &extents : lowering.temporaries) {
      MODEL_ASSIGN(temporary, device.createResource(extents, cleanup));
      lifetimes.push_back({&resources.emplace_back(temporary), index, index});
    }
    ends.push_back(dispatches.size());
  }
  return {};
}

Status Plan::createStaging() {
  int64_t bytes = 0;
  for (const std::vector<int> *values : {&region.arguments, &region.results})
    for (int value : *values)
      stagingOffsets.push_back(std::exchange(bytes, bytes + resourceOf(value).extents.bytes()));
  MODEL_ASSIGN(buffer, device.createHostBuffer(bytes, HostUse::Staging, cleanup));
  staging = buffer;
  lifetimes.insert(lifetimes.begin(), {&staging, -1, INT32_MAX});
  return {};
}

/// In the order of their births, resources take the first gap between those that are still live.
Status Plan::placeResources(MemoryBudget &budget) {
  std::array<std::vector<const Lifetime *>, VK_MAX_MEMORY_TYPES> living;
  std::array<VkDeviceSize, VK_MAX_MEMORY_TYPES> sizes = {};
  for (Lifetime &born : lifetimes) {
    const Resource &resource = *born.resource;
    std::vector<const Lifetime *> &live = living[resource.memoryType];
    std::erase_if(live, [&](const Lifetime *other) { return other->last < born.first; });
    auto next = live.begin();
    for (; next != live.end() && (*next)->offset < born.offset + resource.bytes; ++next)
      born.offset =
          roundUp(int64_t((*next)->offset + (*next)->resource->bytes), int64_t(resource.alignment));
    live.insert(next, &born);
    sizes[resource.memoryType] = std::max(sizes[resource.memoryType], born.offset + resource.bytes);
  }
  for (const Lifetime &placed : lifetimes) {
    const uint32_t type = placed.resource->memoryType;
    MODEL_ASSIGN(memory, device.scratch(type, sizes[type], budget));
    MODEL_TRY(device.bind(*placed.resource, memory, placed.offset, cleanup));
  }
  return {};
}

Status Plan::writeParameters() {
  int64_t bytes = 0;
  for (const Dispatch &dispatch : dispatches) {
    parameterOffsets.push_back(bytes);
    bytes +=
        kParameterBytes + roundUp(int64_t(dispatch.table.size()) * kTexelBytes, kBindingAlignment);
  }
  MODEL_ASSIGN(buffer, device.createHostBuffer(bytes, HostUse::Parameters, cleanup));
  MODEL_ASSIGN(memory, device.allocate(buffer.memoryType, buffer.bytes));
  MODEL_TRY(device.bind(parameters = buffer, memory, 0, cleanup));
  for (size_t i = 0; i < dispatches.size(); ++i) {
    std::byte *start = parameters.mapped + parameterOffsets[i];
    std::memcpy(start, &dispatches[i].parameters, sizeof(Parameters));
    std::ranges::copy(dispatches[i].table, reinterpret_cast<ivec4 *>(start + kParameterBytes));
  }
  return {};
}

Status Plan::recordDispatch(VkCommandBuffer into, size_t index, Pipelines &pipelines) {
  const Api &api = device.api;
  const Dispatch &dispatch = dispatches[index];
  const auto offset = VkDeviceSize(parameterOffsets[index]);
  std::vector<VkDescriptorType> types;
  std::vector<std::pair<VkDescriptorBufferInfo, VkDescriptorImageInfo>> targets;
  auto bind = [&](VkDescriptorType type, VkDescriptorBufferInfo buffer, VkImageView view = {}) {
    types.push_back(type);
    targets.push_back({buffer, {VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL}});
  };
  bind(VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, {parameters.buffer, offset, kParameterBytes});
  for (int value : dispatch.values) {
    const Resource &resource = resourceOf(value);
    bind(resource.buffer     ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
         : types.size() == 1 ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE
                             : VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
         {resource.buffer, 0, VK_WHOLE_SIZE}, resource.view);
  }
  if (!dispatch.table.empty())
    bind(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
         {parameters.buffer, offset + kParameterBytes, dispatch.table.size() * kTexelBytes});

  MODEL_ASSIGN(pipeline, pipelines.get(dispatch, types));
  const VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = descriptors,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &pipeline.bindings};
  VkDescriptorSet set = VK_NULL_HANDLE;
  MODEL_TRY(
      check(api.vkAllocateDescriptorSets(device.handle, &info, &set), "allocate descriptors"));
  std::vector<VkWriteDescriptorSet> writes(types.size());
  for (uint32_t i = 0; i < writes.size(); ++i)
    writes[i] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                 .dstSet = set,
                 .dstBinding = i,
                 .descriptorCount = 1,
                 .descriptorType = types[i],
                 .pImageInfo = &targets[i].second,
                 .pBufferInfo = &targets[i].first};
  api.vkUpdateDescriptorSets(device.handle, writes.size(), writes.data(), 0, nullptr);
  api.vkCmdBindPipeline(into, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
  api.vkCmdBindDescriptorSets(into, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1, &set, 0,
                              nullptr);
  // Every device takes this many groups along each axis.
  constexpr int64_t kMostGroups = 65535;
  const int64_t groups = divideUp(dispatch.parameters.items, kGroupSize / dispatch.constants.team),
                lines = divideUp(groups, kMostGroups);
  api.vkCmdDispatch(into, divideUp(groups, lines), lines, 1);
  return {};
}

Status Plan::recordAll(VkCommandBuffer into, Pipelines &pipelines) {
  auto born = std::ranges::lower_bound(lifetimes, 0, {}, &Lifetime::first);
  auto beginStep = [&](int step) {
    std::vector<const Resource *> fresh;
    for (; born != lifetimes.end() && born->first == step; ++born)
      fresh.push_back(born->resource);
    device.barrier(into, fresh);
  };
  auto noteTime = [&](size_t query) {
    if (timestamps)
      device.api.vkCmdWriteTimestamp(into, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps, query);
  };
  if (timestamps)
    device.api.vkCmdResetQueryPool(into, timestamps, 0, ends.size() + 1);
  device.barrier(into);
  for (size_t i = 0; i < region.arguments.size(); ++i)
    if (isOnDevice(region.arguments[i]))
      device.copy(into, resourceOf(region.arguments[i]), staging, stagingOffsets[i], true);
  noteTime(0);
  for (size_t step = 0, next = 0; step < ends.size(); ++step) {
    for (const size_t first = next; next < ends[step]; ++next) {
      if (next == first)
        beginStep(int(step));
      else
        device.barrier(into);
      MODEL_TRY(region.steps[step].explain(recordDispatch(into, next, pipelines)));
    }
    // An empty result is never written, but its image may still be bound.
    if (born != lifetimes.end() && born->first == int(step))
      beginStep(int(step));
    noteTime(step + 1);
  }
  device.barrier(into);
  for (size_t i = 0; i < region.results.size(); ++i)
    device.copy(into, resourceOf(region.results[i]), staging,
                stagingOffsets[region.arguments.size() + i], false);
  device.barrierToHost(into);
  return {};
}

Status Plan::build(const Call &call, Pipelines &pipelines, bool timed) {
  const Api &api = device.api;
  for (const Value &value : region.values)
    tensors.push_back(value.declared);
  resources.resize(tensors.size());
  lastUses.assign(tensors.size(), -1);
  for (size_t step = 0; step < region.steps.size(); ++step)
    for (int input : region.steps[step].inputs)
      if (input >= 0)
        lastUses[region.values[input].root] = int(step);
  for (int result : region.results)
    lastUses[region.values[result].root] = INT32_MAX;
  for (size_t i = 0; i < region.arguments.size(); ++i) {
    tensors[region.arguments[i]] = call.input(i);
    MODEL_TRY(createResource(region.arguments[i], -1));
  }
  MODEL_TRY(lowerSteps(call));
  MODEL_TRY(createStaging());
  MODEL_TRY(placeResources(call.resources->budget));
  MODEL_TRY(writeParameters());

  const auto sets = uint32_t(dispatches.size() + 1);
  const auto bindings = uint32_t(sets * std::size(Parameters().sizes));
  const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, sets},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, sets},
                                        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, bindings},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, bindings}};
  MODEL_ASSIGN(pool, device.create(api.vkCreateDescriptorPool, api.vkDestroyDescriptorPool,
                                   {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = sets,
                                    .poolSizeCount = std::size(sizes),
                                    .pPoolSizes = sizes},
                                   cleanup, "create a descriptor pool"));
  descriptors = pool;
  if (timed && device.physical->timestampBits) {
    MODEL_ASSIGN(queries, device.create(api.vkCreateQueryPool, api.vkDestroyQueryPool,
                                        {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                         .queryCount = uint32_t(ends.size() + 1)},
                                        cleanup, "create a query pool"));
    timestamps = queries;
  }
  MODEL_ASSIGN(recorded, device.record(cleanup, [&](VkCommandBuffer into) {
    return recordAll(into, pipelines);
  }));
  commands = recorded;
  return {};
}

/// No shader gives integers, so indices are always an argument or a constant.
Status Plan::checkIndices(const Step &step) const {
  if (step.usage.role(1) != Role::Indices || tensors[step.outputs[0]].size() == 0)
    return {};
  const int64_t size = tensors[step.inputs[0]].shape[step.attrs->as<GatherAttrs>().axis];
  return step.explain(kernels::Indices(tensors[step.inputs[1]]).check({&size, 1}));
}

Status Plan::run(const Call &call) {
  for (size_t i = 0; i < region.arguments.size(); ++i) {
    const int argument = region.arguments[i];
    tensors[argument].data = call.input(i).data;
    if (isOnDevice(argument))
      pack(call.input(i), resourceOf(argument).extents, staging.mapped + stagingOffsets[i]);
  }
  for (const Step &step : region.steps)
    MODEL_TRY(checkIndices(step));
  MODEL_TRY(device.submit(commands));
  for (size_t i = 0; i < region.results.size(); ++i) {
    const int result = region.results[i];
    MODEL_TRY(call.resizeOutput(i, tensors[result].shape));
    unpack(staging.mapped + stagingOffsets[region.arguments.size() + i], resourceOf(result).extents,
           call.output(i));
  }
  return {};
}

Result<std::vector<int64_t>> Plan::readTimes() const {
  std::vector<int64_t> times;
  if (!timestamps)
    return times;
  std::vector<uint64_t> ticks(ends.size() + 1);
  MODEL_TRY(
      check(device.api.vkGetQueryPoolResults(
                device.handle, timestamps, 0, ticks.size(), ticks.size() * sizeof(uint64_t),
                ticks.data(), sizeof(uint64_t), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
            "read timestamps"));
  const uint64_t valid = UINT64_MAX >> (64 - device.physical->timestampBits);
  for (size_t step = 1; step < ticks.size(); ++step)
    times.push_back(int64_t(double((ticks[step] - ticks[0]) & valid) *
                            device.physical->properties.limits.timestampPeriod));
  return times;
}

} // namespace model_mlir::vulkan
