// The kernel that runs a Vulkan region.

#include "Plan.h"
#include "States.h"

#include <deque>

namespace model_mlir {
namespace vulkan {
namespace {

/// An open device, with all that lives on it.
struct Session {
  explicit Session(Resources &resources) : resources(resources) {}

  Status open() {
    MODEL_TRY(device.open(resources));
    return pipelines.open(resources.option(kPipelineCacheOption));
  }

  Status load(const DelegateRegion &source) {
    const Observer *observer = resources.shared<DelegateObserver>().report;
    const bool isTimed = !resources.option(kProfileOption).empty() && observer && *observer;
    MODEL_ASSIGN(region, Region::load(source, device.limits, constants, states));
    MODEL_TRY(constants.flush());
    plans.emplace_back(std::move(region), device, memory, pipelines, parameters,
                       isTimed ? observer : nullptr);
    return device.driver.checkValidation();
  }

  Resources &resources;
  Device device;
  Memory memory{device};
  Pipelines pipelines{device};
  Pool parameters{memory, Use::Parameters};
  Constants constants{device, memory, resources};
  States states{device, constants, resources};
  std::deque<Plan> plans;
};

/// What all the regions of an instance share. It outlives a lost device.
class Backend final : public DelegateState {
public:
  ~Backend() override { close(); }

  /// Gives the region's number.
  Result<size_t> add(const Call &call) {
    if (!resources) {
      resources = call.resources;
      resources->shared<DelegateStates>().keepers.push_back(this);
      MODEL_TRY(open());
    }
    MODEL_ASSIGN(source, DelegateRegion::of(call));
    MODEL_TRY(session->load(sources.emplace_back(std::move(source))));
    return sources.size() - 1;
  }

  Status run(size_t number, const Call &call) {
    if (process != forkCount())
      return makeError("a Vulkan device does not survive a fork; load the program in the child");
    if (!session)
      MODEL_TRY(open());
    session->constants.rest();
    Plan &plan = session->plans[number];
    if (plan.region.usesState) {
      if (statesAreLost)
        return makeError("the state was lost with the Vulkan device; reset it to go on");
      MODEL_TRY(session->states.prepare());
    }
    if (std::ranges::count(toUndo, &plan))
      return makeError("a region that changes a state cannot run twice in one call");
    MODEL_TRY(plan.prepare(call));
    if (plan.region.writesState)
      toUndo.push_back(&plan);
    return plan.run(call);
  }

  void reset() override {
    statesHaveChanged = statesAreLost = false;
    if (session)
      session->states.reset();
  }

  void endRun(bool hasFailed) override {
    if (!session || process != forkCount())
      return;
    statesHaveChanged |= !hasFailed && !toUndo.empty();
    Device &device = session->device;
    for (; !toUndo.empty(); toUndo.pop_back())
      if (hasFailed && !device.isLost && !toUndo.back()->undo().ok())
        device.isLost = true;
    if (!device.isLost)
      return session->pipelines.save();
    statesAreLost |= statesHaveChanged;
    close();
  }

private:
  Status open() {
    session = std::make_unique<Session>(*resources);
    Status status = session->open();
    for (size_t i = 0; i < sources.size() && status.ok(); ++i)
      status = session->load(sources[i]);
    if (!status.ok())
      close();
    return status;
  }

  void close() {
    // Freeing what running commands use could bring the whole device down.
    if (session && session->device.isHung)
      std::ignore = session.release();
    session.reset();
  }

  Resources *resources = nullptr;
  std::vector<DelegateRegion> sources;
  std::unique_ptr<Session> session;
  /// The plans that have changed a state in this run.
  std::vector<Plan *> toUndo;
  /// Since the last reset.
  bool statesHaveChanged = false, statesAreLost = false;
  const unsigned process = forkCount();
};

class Delegate : public Operator {
public:
  Status prepare(const Call &call) override {
    backend = &call.resources->shared<Backend>();
    MODEL_ASSIGN(added, backend->add(call));
    number = added;
    return {};
  }

  Status run(const Call &call) override { return backend->run(number, call); }

private:
  Backend *backend = nullptr;
  size_t number = 0;
};

} // namespace
} // namespace vulkan

namespace kernels {
extern constinit const Kernel vulkan_delegate = delegateKernel<vulkan::Delegate>(kVulkanSupport);
} // namespace kernels

} // namespace model_mlir
