// The kernel that runs a Vulkan region.

#include "Plan.h"
#include "Transfer.h"
#include "model-mlir/Runtime/Instance.h"

#include <chrono>
#include <list>

namespace model_mlir {
namespace vulkan {
namespace {

/// What all the regions of an instance share.
struct Backend {
  Device device;
  Pipelines pipelines{device};
  Constants constants{device};
  unsigned process = forkCount();
};

class Delegate : public Operator {
public:
  Status prepare(const Call &call) override {
    backend = &call.resources->shared<Backend>();
    if (!backend->device.handle)
      MODEL_TRY(backend->device.open(*call.resources));
    MODEL_ASSIGN(loaded, Region::load(call, backend->device.limits, backend->constants));
    region = std::move(loaded);
    observer = call.resources->shared<DelegateObserver>().report;
    if (call.resources->option(kProfileOption).empty() || !observer || !*observer)
      observer = nullptr;
    return backend->device.driver.checkValidation();
  }

  Status run(const Call &call) override {
    if (backend->process != forkCount())
      return makeError("a Vulkan device does not survive a fork; load the program in the child");
    MODEL_ASSIGN(plan, planFor(call));
    const auto start = std::chrono::steady_clock::now().time_since_epoch();
    MODEL_TRY(plan->run(call));
    return observer ? report(*plan, std::chrono::nanoseconds(start).count()) : Status();
  }

private:
  static constexpr size_t kMostPlans = 16;

  /// A plan depends on the arguments' shapes, and on the elements of those that stay on the host.
  Result<Plan *> planFor(const Call &call) {
    key.clear();
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      const Tensor &input = call.input(i);
      key.append(reinterpret_cast<const char *>(input.shape.begin()),
                 input.rank() * sizeof(int64_t));
      if (region.values[region.arguments[i]].encoding.storage == Storage::Host && input.size())
        key.append(input.as<char>(), input.bytes());
    }
    if (auto found = std::ranges::find(plans, key, &Entry::first); found != plans.end()) {
      plans.splice(plans.begin(), plans, found);
      return found->second.get();
    }
    if (plans.size() == kMostPlans)
      plans.pop_back();
    auto plan = std::make_unique<Plan>(region, backend->device);
    if (Status status = plan->build(call, backend->pipelines, observer); !status.ok()) {
      if (plans.empty())
        return status;
      // The memory that it lacks may be the other plans'.
      plan.reset();
      plans.clear();
      return planFor(call);
    }
    return plans.emplace_front(key, std::move(plan)).second.get();
  }

  /// The device's clock is not the host's, so the steps are shown from the start of the run.
  Status report(const Plan &plan, int64_t start) const {
    MODEL_ASSIGN(ends, plan.readTimes());
    for (size_t i = 0; i < ends.size(); ++i) {
      const Step &step = region.steps[i];
      const int64_t begin = i ? ends[i - 1] : 0;
      (*observer)({step.def->name,
                   kVulkanSupport.backend,
                   step.location,
                   {},
                   start + begin,
                   ends[i] - begin});
    }
    return {};
  }

  using Entry = std::pair<std::string, std::unique_ptr<Plan>>;

  Backend *backend = nullptr;
  const std::function<void(const OperatorEvent &)> *observer = nullptr;
  Region region;
  /// The most recently used comes first.
  std::list<Entry> plans;
  std::string key;
};

} // namespace
} // namespace vulkan

namespace kernels {
extern constinit const Kernel vulkan_delegate = delegateKernel<vulkan::Delegate>(kVulkanSupport);
} // namespace kernels

} // namespace model_mlir
