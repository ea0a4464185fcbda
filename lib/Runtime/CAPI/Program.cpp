#include "model-mlir-c/Runtime.h"
#include "model-mlir/Runtime/Instance.h"

using namespace model_mlir;

static_assert(ModelMaxRank == kMaxRank && ModelDynamic == kDynamic &&
              ModelBool == int(DType::Bool));

struct ModelError {
  std::string message;
};

struct ModelProgram {
  std::shared_ptr<const Program> program;
};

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

namespace {

template <typename Body> ModelError *guarded(Body body) {
  const Status status = body();
  return status.ok() ? nullptr : new ModelError{std::string(status.message())};
}

Status checkIndex(const char *what, size_t index, size_t count) {
  return index < count ? Status() : makeError("there is no ", what, " number ", index);
}

/// The loader has checked that a program's texts end in a zero.
const char *toText(std::string_view text) { return text.empty() ? "" : text.data(); }

ModelTensor toC(const Tensor &tensor) {
  ModelTensor result{ModelType(tensor.type), tensor.rank(), {}, tensor.data};
  std::ranges::copy(tensor.shape, result.sizes);
  return result;
}

ModelError *adopt(Program::Loaded loaded, ModelProgram **program) {
  *program = loaded.ok() ? new ModelProgram{*loaded} : nullptr;
  return guarded([&] { return loaded.takeError(); });
}

Status describe(const Program &program, size_t method, bool isInput, size_t index, ModelPort &to) {
  MODEL_TRY(checkIndex("method", method, program.numMethods()));
  const Signature &signature = program.signature(method);
  const std::vector<Port> &ports = isInput ? signature.inputs : signature.outputs;
  MODEL_TRY(checkIndex(isInput ? "input" : "output", index, ports.size()));
  const Port &port = ports[index];
  to = {toText(port.name), toC({port.type, port.shape})};
  for (size_t axis = 0; axis < port.shape.size(); ++axis) {
    const int64_t size = port.shape[axis];
    const Symbol symbol = size != kDynamic ? Symbol{{}, size, size}
                          : isInput        ? signature.symbols[port.symbols[axis]]
                                           : Symbol{{}, 0, INT64_MAX};
    to.symbols[axis] = size == kDynamic && isInput ? toText(symbol.name) : nullptr;
    to.min[axis] = symbol.min;
    to.max[axis] = symbol.max;
  }
  return {};
}

const Signature *signatureOf(const ModelProgram *program, size_t method) {
  return method < program->program->numMethods() ? &program->program->signature(method) : nullptr;
}

} // namespace

const char *modelErrorMessage(const ModelError *error) {
  return error ? error->message.c_str() : "";
}
void modelErrorFree(ModelError *error) { delete error; }

ModelError *modelProgramLoad(const char *path, ModelProgram **program) {
  return adopt(Program::load(path), program);
}
ModelError *modelProgramLoadMemory(const void *bytes, size_t size, ModelProgram **program) {
  return adopt(Program::load(Bytes(static_cast<const std::byte *>(bytes), size)), program);
}
void modelProgramFree(ModelProgram *program) { delete program; }

size_t modelProgramNumMethods(const ModelProgram *program) {
  return program->program->numMethods();
}
const char *modelProgramMethodName(const ModelProgram *program, size_t method) {
  return signatureOf(program, method) ? toText(signatureOf(program, method)->name) : nullptr;
}
size_t modelProgramNumInputs(const ModelProgram *program, size_t method) {
  return signatureOf(program, method) ? signatureOf(program, method)->inputs.size() : 0;
}
size_t modelProgramNumOutputs(const ModelProgram *program, size_t method) {
  return signatureOf(program, method) ? signatureOf(program, method)->outputs.size() : 0;
}

ModelError *modelProgramFindMethod(const ModelProgram *program, const char *name, size_t *method) {
  return guarded([&]() -> Status {
    MODEL_ASSIGN(found, program->program->findMethod(name));
    *method = found;
    return {};
  });
}

ModelError *modelProgramInput(const ModelProgram *program, size_t method, size_t index,
                              ModelPort *port) {
  return guarded([&] { return describe(*program->program, method, true, index, *port); });
}
ModelError *modelProgramOutput(const ModelProgram *program, size_t method, size_t index,
                               ModelPort *port) {
  return guarded([&] { return describe(*program->program, method, false, index, *port); });
}

ModelError *modelInstanceCreate(const ModelProgram *program, unsigned threads, size_t memoryLimit,
                                ModelInstance **instance) {
  *instance = nullptr;
  return guarded([&]() -> Status {
    MODEL_ASSIGN(created, Instance::create(program->program, {threads, memoryLimit}));
    *instance = new ModelInstance{program->program, std::move(created)};
    for (size_t method = 0; method < modelProgramNumMethods(program); ++method) {
      const size_t count = modelProgramNumInputs(program, method);
      (*instance)->calls.push_back({std::vector<Input>(count), std::vector<bool>(count)});
    }
    return {};
  });
}
void modelInstanceFree(ModelInstance *instance) { delete instance; }

ModelError *modelInstanceSetInput(ModelInstance *instance, size_t method, size_t index,
                                  const ModelTensor *tensor) {
  return guarded([&]() -> Status {
    MODEL_TRY(checkIndex("method", method, instance->calls.size()));
    ModelInstance::Call &call = instance->calls[method];
    MODEL_TRY(checkIndex("input", index, call.inputs.size()));
    if (unsigned(tensor->type) >= kNumDTypes || tensor->rank > kMaxRank)
      return makeError("input '", instance->program->signature(method).inputs[index].name,
                       "': the element type or the rank is invalid");
    call.inputs[index] = {
        {DType(tensor->type), Ints(tensor->sizes, tensor->rank), const_cast<void *>(tensor->data)}};
    call.isSet[index] = true;
    return {};
  });
}

ModelError *modelInstanceRun(ModelInstance *instance, size_t method) {
  return guarded([&]() -> Status {
    MODEL_TRY(checkIndex("method", method, instance->calls.size()));
    ModelInstance::Call &call = instance->calls[method];
    call.outputs.reset();
    for (size_t i = 0; i < call.inputs.size(); ++i)
      if (!call.isSet[i])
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
