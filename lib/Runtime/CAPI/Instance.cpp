#include "Handles.h"
#include "model-mlir/Runtime/PackedCache.h"

using namespace model_mlir;
using namespace model_mlir::capi;

struct ModelInstance {
  struct Call {
    std::vector<Input> inputs;
    std::vector<bool> isSet;
    /// Nothing until a run succeeds.
    std::optional<std::span<const Tensor>> outputs;
  };

  std::shared_ptr<const Program> program;
  std::unique_ptr<Instance> instance;
  std::vector<Call> calls;
};

static ModelError *adopt(const ModelProgram *program, Result<std::unique_ptr<Instance>> created,
                         ModelInstance **instance) {
  *instance = created.ok() ? new ModelInstance{program->program, std::move(*created)} : nullptr;
  for (size_t method = 0; *instance && method < modelProgramNumMethods(program); ++method) {
    const size_t count = modelProgramNumInputs(program, method);
    (*instance)->calls.push_back({std::vector<Input>(count), std::vector<bool>(count)});
  }
  return guarded([&] { return created.takeError(); });
}

ModelError *modelInstanceCreateWithOptions(const ModelProgram *program, const ModelOptions *options,
                                           ModelInstance **instance) {
  const auto &[settings, cache] = options ? *options : ModelOptions();
  return adopt(program,
               cache.empty() ? Instance::create(program->program, settings)
                             : createWithPackedCache(program->program, cache, settings),
               instance);
}

ModelError *modelInstanceCreate(const ModelProgram *program, unsigned threads, size_t memoryLimit,
                                ModelInstance **instance) {
  return adopt(program, Instance::create(program->program, {threads, memoryLimit}), instance);
}
void modelInstanceFree(ModelInstance *instance) { delete instance; }

ModelError *modelInstanceSetInput(ModelInstance *instance, size_t method, size_t index,
                                  const ModelTensor *tensor) {
  return guarded([&]() -> Status {
    MODEL_TRY(checkIndex("method", method, instance->calls.size()));
    ModelInstance::Call &call = instance->calls[method];
    MODEL_TRY(checkIndex("input", index, call.inputs.size()));
    if (!tensor) {
      call.inputs[index] = {};
      call.isSet[index] = false;
      return {};
    }
    if (unsigned(tensor->type) >= kNumDTypes || tensor->rank > kMaxRank)
      return makeError("input '", instance->program->signature(method).inputs[index].name,
                       "': the element type or the rank is invalid");
    call.inputs[index] = {
        {DType(tensor->type), Ints(tensor->sizes, tensor->rank), const_cast<void *>(tensor->data)}};
    call.isSet[index] = true;
    return {};
  });
}

ModelError *modelInstanceSetPaddedInput(ModelInstance *instance, size_t method, size_t index,
                                        const ModelTensor *tensor) {
  ModelError *error = modelInstanceSetInput(instance, method, index, tensor);
  if (!error)
    instance->calls[method].inputs[index].padded = true;
  return error;
}

ModelError *modelInstanceRun(ModelInstance *instance, size_t method) {
  return guarded([&]() -> Status {
    MODEL_TRY(checkIndex("method", method, instance->calls.size()));
    ModelInstance::Call &call = instance->calls[method];
    call.outputs.reset();
    for (size_t i = 0; i < call.inputs.size(); ++i)
      if (!call.isSet[i] && !instance->program->signature(method).inputs[i].defaultValue.data)
        return makeError("input '", instance->program->signature(method).inputs[i].name,
                         "' is missing");
    MODEL_ASSIGN(outputs, instance->instance->run(call.inputs, method));
    call.outputs = outputs;
    return {};
  });
}

ModelError *modelInstanceOutput(const ModelInstance *instance, size_t method, size_t index,
                                ModelTensor *tensor) {
  return guarded([&]() -> Status {
    MODEL_TRY(checkIndex("method", method, instance->calls.size()));
    const auto &outputs = instance->calls[method].outputs;
    if (!outputs)
      return makeError("the method has no outputs until a run succeeds");
    MODEL_TRY(checkIndex("output", index, outputs->size()));
    *tensor = toC((*outputs)[index]);
    return {};
  });
}

void modelInstanceReset(ModelInstance *instance) { instance->instance->reset(); }
void modelInstanceCancel(ModelInstance *instance) { instance->instance->cancel(); }
const char *modelInstanceFallbackReason(const ModelInstance *instance) {
  // The view is of a whole string, or of nothing.
  return instance->instance->fallbackReason()
      .data(); // NOLINT(bugprone-suspicious-stringview-data-usage)
}
size_t modelInstanceMemoryUsed(const ModelInstance *instance) {
  return instance->instance->memoryUsed();
}
