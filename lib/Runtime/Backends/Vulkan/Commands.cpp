#include "Commands.h"

namespace model_mlir::vulkan {

Status Commands::beginSubmit() {
  if (used > 0)
    MODEL_TRY(device.end(current()));
  if (used == submits.size()) {
    MODEL_ASSIGN(commands, device.allocateCommands(pool));
    submits.push_back(commands);
  }
  ++used;
  work = 0;
  return device.begin(current());
}

Status Commands::prepareTimestamps(size_t count) {
  if (count > mostTimestamps) {
    MODEL_ASSIGN(queries, device.create(device.api.vkCreateQueryPool, device.api.vkDestroyQueryPool,
                                        {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                         .queryCount = uint32_t(count)},
                                        cleanup, "create a query pool"));
    timestamps = queries;
    mostTimestamps = count;
  }
  device.api.vkCmdResetQueryPool(current(), timestamps, 0, uint32_t(count));
  noteTime();
  return {};
}

void Commands::noteTime() {
  device.api.vkCmdWriteTimestamp(current(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps,
                                 uint32_t(timed.size()));
}

Status Commands::recordDispatch(const Dispatch &dispatch, size_t index) {
  // Starting a dispatch takes about as long as kLaunchWork multiply-adds.
  constexpr int64_t kMillion = 1'000'000, kLaunchWork = kMillion / 2;
  const int64_t perGroup = kGroupSize / dispatch.parameters.team,
                groups = divideUp(dispatch.parameters.items, perGroup);
  const int64_t groupWork = std::max<int64_t>(perGroup * dispatch.work, 1),
                budget = device.tuning.submitWork * kMillion;
  const int64_t most = std::clamp<int64_t>(
      budget / groupWork, 1, device.physical->properties.limits.maxComputeWorkGroupCount[0]);
  for (int64_t first = 0; first < groups; first += most) {
    const int64_t count = std::min(most, groups - first);
    if (work > 0 && work + count * groupWork > budget)
      MODEL_TRY(beginSubmit());
    if (first > 0)
      device.barrierBetweenShaders(current());
    Scalars scalars = dispatch.parameters;
    scalars.firstGroup = int(first);
    descriptors.launch(current(), index, scalars, count);
    scalars.undoes = 1;
    work += count * groupWork + kLaunchWork;
    if (dispatch.isUndoable)
      changes.push_back({index, used - 1, scalars, count});
  }
  return {};
}

Status Commands::record(const Region &region, const Schedule &schedule) {
  if (!pool) {
    MODEL_ASSIGN(made, device.createCommandPool(cleanup));
    pool = made;
  }
  MODEL_TRY(device.check(device.api.vkResetCommandPool(device.handle, pool, 0), "record commands"));
  used = done = 0;
  changes.clear();
  timed.clear();
  MODEL_TRY(beginSubmit());
  memory.copy(current(), schedule.uploads, true);
  if (isTimed)
    MODEL_TRY(prepareTimestamps(schedule.dispatches.size() + 1));

  std::multimap<int, VkImage> births;
  for (const Slot &slot : schedule.slots)
    if (slot.kind == Slot::Scratch && slot.resource.image && slot.first >= 0)
      births.emplace(slot.first, slot.resource.image);
  // What has been written since the last barrier, and in which epoch.
  std::vector<int> written;
  int epoch = -1;
  for (size_t step = 0, next = 0; step < region.steps.size(); ++step) {
    std::vector<VkImage> born;
    for (; !births.empty() && births.begin()->first <= region.steps[step].epoch;
         births.erase(births.begin()))
      born.push_back(births.begin()->second);
    if (!born.empty()) {
      device.barrier(current(), born);
      written.clear();
    }
    for (; next < schedule.ends[step]; ++next) {
      const Dispatch &dispatch = schedule.dispatches[next];
      if (dispatch.parameters.items == 0)
        continue;
      if (!written.empty() &&
          (isTimed || epoch != region.steps[step].epoch ||
           std::ranges::find_first_of(written, dispatch.values) != written.end())) {
        device.barrierBetweenShaders(current());
        written.clear();
      }
      epoch = region.steps[step].epoch;
      written.insert(written.end(), {dispatch.values.front(), dispatch.alsoWrites});
      MODEL_TRY(recordDispatch(dispatch, next));
      if (isTimed) {
        timed.push_back({step, next, 0, 0});
        noteTime();
      }
    }
  }
  memory.copy(current(), schedule.downloads, false);
  return device.end(current());
}

Status Commands::undo() {
  const size_t finished = std::exchange(done, 0);
  return device.runOnce([&](VkCommandBuffer commands) {
    for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
      if (change->submit >= finished)
        continue;
      descriptors.launch(commands, change->dispatch, change->undoing, change->groups);
      device.barrierBetweenShaders(commands);
    }
  });
}

Result<std::vector<Commands::Time>> Commands::readTimes() const {
  std::vector<Time> times = timed;
  if (times.empty())
    return times;
  std::vector<uint64_t> ticks(times.size() + 1);
  MODEL_TRY(device.check(device.api.vkGetQueryPoolResults(
                             device.handle, timestamps, 0, uint32_t(ticks.size()),
                             ticks.size() * sizeof(uint64_t), ticks.data(), sizeof(uint64_t),
                             VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                         "read timestamps"));
  const uint64_t valid = UINT64_MAX >> (64 - device.physical->timestampBits);
  auto at = [&](size_t query) {
    return int64_t(double((ticks[query] - ticks[0]) & valid) *
                   device.physical->properties.limits.timestampPeriod);
  };
  for (size_t i = 0; i < times.size(); ++i)
    std::tie(times[i].start, times[i].end) = std::pair(at(i), at(i + 1));
  return times;
}

} // namespace model_mlir::vulkan
