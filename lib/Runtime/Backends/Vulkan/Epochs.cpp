#include "Region.h"

namespace model_mlir::vulkan {

void findEpochs(Region &region) {
  std::vector<Value> &values = region.values;
  // For each step, the roots that it reads, also through what is fused into it.
  std::vector<std::vector<int>> reads(region.steps.size());
  std::vector<int> written(values.size(), -1);
  int epoch = 0;
  for (size_t index = 0; index < reads.size(); ++index) {
    Step &step = region.steps[index];
    std::vector<int> &roots = reads[index];
    for (int input : step.inputs) {
      if (input < 0)
        continue;
      roots.push_back(values[input].root);
      if (values[input].fusion != Fusion::None)
        roots.insert(roots.end(), reads[values[input].producer].begin(),
                     reads[values[input].producer].end());
    }
    // The lowering refuses a chain that is longer than this could be.
    constexpr size_t kMostFused = 64;
    if (!step.outputs.empty() && values[step.outputs[0]].fusion != Fusion::None &&
        roots.size() > kMostFused)
      roots.resize(kMostFused);
    const bool writesState = step.def->has(OpFlags::HasEffect),
               isRun = writesState || (values[step.outputs[0]].needsMemory() &&
                                       values[step.outputs[0]].root == step.outputs[0]);
    if (!isRun) {
      step.epoch = epoch;
      continue;
    }
    if (std::ranges::any_of(roots, [&](int root) { return written[root] == epoch; }) ||
        (writesState && values[roots[0]].last == epoch))
      ++epoch;
    step.epoch = epoch;
    for (int root : roots)
      values[root].last = epoch;
    if (writesState)
      written[roots[0]] = epoch;
    for (int output : step.outputs)
      written[output] = values[output].first = values[output].last = epoch;
    if (step.reach >= 0) {
      Value &reach = values[step.reach];
      reach.first = reach.first < 0 ? epoch : reach.first;
      reach.last = epoch;
    }
  }
  for (int result : region.results)
    values[values[result].root].last = kForEver;
}

} // namespace model_mlir::vulkan
