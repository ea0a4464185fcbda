#include "model-mlir-c/Regions.h"
#include "model-mlir/Runtime/Instance.h"
#include "model-mlir/Support/SharedLibrary.h"

#include <cstdio>
#include <mutex>

using namespace model_mlir;

namespace {

struct Pool {
  std::shared_ptr<const Program> program;
  std::vector<std::unique_ptr<ModelCall>> idle;
};

/// Guards every pool, and the words that point to them.
std::mutex poolsGuard;

} // namespace

struct ModelCall {
  Pool *pool = nullptr;
  std::unique_ptr<Instance> instance;
  size_t method = 0;
  std::vector<Input> inputs;
  std::span<const Tensor> outputs;
  /// The first failure waits here for modelCallRun.
  Status status;
};

static Result<Pool *> openPool(void *&slot, const void *source, size_t size, uint64_t hash) {
  if (slot)
    return static_cast<Pool *>(slot);
  MODEL_ASSIGN(program, size ? Program::load(Bytes(static_cast<const std::byte *>(source), size))
                             : Program::load(static_cast<const char *>(source)));
  if (program->contentHash() != hash)
    return makeError(size ? "the program" : static_cast<const char *>(source),
                     " is not the one that this code was compiled with");
  // Nothing ends the pool's instances, and so their threads, before the process does.
  keepThisLibraryLoaded();
  slot = new Pool{program};
  return static_cast<Pool *>(slot);
}

static Status prepare(ModelCall &call, size_t threads, size_t method) {
  const std::shared_ptr<const Program> &program = call.pool->program;
  if (!call.instance) {
    MODEL_ASSIGN(instance, Instance::create(program, {unsigned(threads)}));
    call.instance = std::move(instance);
  }
  call.method = method;
  for (const Port &port : program->signature(method).inputs)
    call.inputs.push_back({{port.type, port.shape}});
  return {};
}

ModelCall *modelCallBegin(void **pool, const void *program, size_t size, uint64_t hash,
                          size_t threads, size_t method) {
  std::unique_lock lock(poolsGuard);
  Result<Pool *> opened = openPool(*pool, program, size, hash);
  if (!opened.ok())
    return new ModelCall{.status = opened.takeError()};
  auto &idle = (*opened)->idle;
  ModelCall *call = idle.empty() ? new ModelCall{*opened} : idle.back().release();
  if (!idle.empty())
    idle.pop_back();
  lock.unlock();
  call->status = prepare(*call, threads, method);
  return call;
}

void modelCallSetData(ModelCall *call, size_t input, const void *data) {
  if (call->status.ok())
    call->inputs[input].data = const_cast<void *>(data);
}

void modelCallSetSize(ModelCall *call, size_t input, size_t axis, size_t size) {
  if (call->status.ok())
    call->inputs[input].shape[axis] = int64_t(size);
}

size_t modelCallRun(ModelCall *call) {
  if (call->status.ok()) {
    auto outputs = call->instance->run(call->inputs, call->method);
    call->outputs = *outputs;
    call->status = outputs.takeError();
  }
  if (!call->status.ok())
    std::fprintf(stderr, "model-mlir: %s\n", std::string(call->status.message()).c_str());
  return !call->status.ok();
}

size_t modelCallGetSize(const ModelCall *call, size_t output, size_t axis) {
  return call->status.ok() ? size_t(call->outputs[output].shape[axis]) : 0;
}

void modelCallGetData(const ModelCall *call, size_t output, void *data) {
  if (call->status.ok())
    std::ranges::copy(call->outputs[output].span(), static_cast<std::byte *>(data));
}

void modelCallEnd(ModelCall *call) {
  std::unique_ptr<ModelCall> owned(call);
  if (!call->pool)
    return;
  call->inputs.clear();
  const std::lock_guard lock(poolsGuard);
  call->pool->idle.push_back(std::move(owned));
}
