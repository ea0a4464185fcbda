#include "Handles.h"
#include "model-mlir/Runtime/Delegate.h"
#include "model-mlir/Runtime/Vulkan.h"

using namespace model_mlir;
using namespace model_mlir::capi;

namespace {

/// Passes events on as C's. It keeps its memory from one to the next.
struct Relay {
  void operator()(const OperatorEvent &event) {
    op = event.op;
    backend = event.backend;
    location = event.location;
    shader = event.shader;
    outputs.clear();
    for (const Tensor *output : event.outputs)
      outputs.push_back(toC(*output));
    const ModelEvent converted = {
        op.c_str(),        backend.c_str(), location.c_str(), event.startNanoseconds,
        event.nanoseconds, outputs.size(),  outputs.data(),   shader.c_str()};
    observer(&converted, context);
  }

  ModelObserver observer;
  void *context;
  std::string op, backend, location, shader;
  std::vector<ModelTensor> outputs;
};

} // namespace

ModelOptions *modelOptionsCreate() { return new ModelOptions; }
void modelOptionsFree(ModelOptions *options) { delete options; }

void modelOptionsSetThreads(ModelOptions *options, unsigned threads) {
  options->instance.threads = threads;
}
void modelOptionsSetMemoryLimit(ModelOptions *options, size_t bytes) {
  options->instance.memoryLimit = bytes;
}
void modelOptionsSetSeed(ModelOptions *options, uint64_t seed) { options->instance.seed = seed; }
void modelOptionsSetPackedCache(ModelOptions *options, const char *path) {
  options->packedCache = path ? path : "";
}
void modelOptionsSetDevice(ModelOptions *options, const char *device) {
  modelOptionsSetBackendOption(options, vulkan::kDeviceOption, device);
}

void modelOptionsSetBackendOption(ModelOptions *options, const char *name, const char *value) {
  std::vector<DelegateOption> &list = options->instance.delegateOptions;
  std::erase_if(list, [&](const DelegateOption &option) { return option.first == name; });
  if (value)
    list.emplace_back(name, value);
}

void modelOptionsSetObserver(ModelOptions *options, ModelObserver observer, void *context) {
  options->instance.observer = nullptr;
  if (observer)
    options->instance.observer = Relay{observer, context};
  modelOptionsSetBackendOption(options, kProfileOption, observer ? "on" : nullptr);
}
