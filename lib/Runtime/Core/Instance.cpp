#include "BlockRunner.h"
#include "model-mlir/Ops/Dim.h"
#include "model-mlir/Runtime/Delegate.h"
#include "model-mlir/Runtime/Vulkan.h"
#include "model-mlir/Support/Machine.h"

#include <cstdlib>
#include <cstring>

namespace model_mlir {
namespace {

class MethodRunner {
public:
  MethodRunner(const Method &method, Resources &resources, const InstanceOptions &options,
               std::span<const Buffer> globals)
      : method(method), frame{method,
                              resources,
                              options,
                              std::vector<Tensor>(method.values.size()),
                              std::vector<Buffer>(method.values.size()),
                              std::vector<Shape>(method.values.size())},
        body(method.body, frame), symbols(method.signature.symbols.size()),
        outputs(method.body.results.size()), spares(method.body.arguments.size()) {
    ours.reserve(1 + outputs.size() + spares.size());
    for (size_t i = 0; i < method.values.size(); ++i) {
      frame.tensors[i] = method.values[i].declared;
      if (method.values[i].global >= 0)
        frame.tensors[i].data = globals[method.values[i].global].data();
    }
  }

  Status prepare() {
    for (const Port &port : method.signature.inputs)
      MODEL_TRY(frame.resources.checkIntact(port.defaultValue.span()));
    return body.prepare();
  }

  Result<std::span<const Tensor>> run(std::span<const Input> inputs) {
    const std::vector<Port> &ports = method.signature.inputs;
    for (size_t i = inputs.size(); i < ports.size(); ++i)
      if (!ports[i].defaultValue.data)
        return makeError("input '", ports[i].name, "' is missing");
    if (inputs.size() > ports.size())
      return makeError("the method takes ", ports.size(), " inputs, but got ", inputs.size());
    std::ranges::fill(symbols, Binding());
    listOurs();
    for (size_t i = 0; i < ports.size(); ++i) {
      const bool isDefault =
          ports[i].defaultValue.data && (i >= inputs.size() || inputs[i].isLeftOut());
      const Input input = isDefault ? Input{ports[i].defaultValue} : inputs[i];
      Status status = check(ports[i], input);
      if (status.ok())
        status = bind(i, input);
      MODEL_TRY(std::move(status).within({"input '", ports[i].name, "'"}));
    }
    for (const Assumption &assumption : method.assumptions)
      MODEL_TRY(check(assumption));
    MODEL_TRY(body.run());
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs[i] = frame.tensors[method.body.results[i]];
    return std::span<const Tensor>(outputs);
  }

private:
  struct Binding {
    int64_t size = 0;
    const Port *source = nullptr;
  };

  Status check(const Port &port, const Tensor &input) {
    if (input.type != port.type)
      return makeError("expected the element type ", nameOf(port.type), ", but got ",
                       nameOf(input.type));
    if (input.rank() != port.shape.size())
      return makeError("expected rank ", port.shape.size(), ", but got the shape ",
                       input.shape.span());
    if (!byteSize(input.type, input.shape.span()) || (!input.data && input.size()))
      return makeError("the shape ", input.shape.span(), " is invalid, or there is no data");
    for (size_t axis = 0; axis < input.rank(); ++axis) {
      int64_t size = input.shape[axis];
      if (port.shape[axis] != kDynamic) {
        if (size != port.shape[axis])
          return makeError("axis ", axis, " must be ", port.shape[axis], ", but is ", size,
                           " in the shape ", input.shape.span());
        continue;
      }
      const Symbol &symbol = method.signature.symbols[port.symbols[axis]];
      Binding &bound = symbols[port.symbols[axis]];
      if (size < symbol.min || size > symbol.max)
        return makeError("axis ", axis, " (", symbol.name, ") must be at ",
                         size < symbol.min ? "least " : "most ",
                         size < symbol.min ? symbol.min : symbol.max, ", but is ", size);
      if (bound.source && bound.size != size)
        return makeError("axis ", axis, " (", symbol.name, ") must be ", bound.size,
                         ", as in input '", bound.source->name, "', but is ", size);
      bound = {size, bound.source ? bound.source : &port};
    }
    return {};
  }

  Status check(const Assumption &assumption) const {
    std::array<Dim, kMaxExprStack> stack;
    evaluate(assumption.code, [&](size_t leaf) { return symbols[leaf].size; }, stack);
    if (stack[0].isKnown() && !stack[0].is(0))
      return {};
    std::string sizes;
    for (size_t i = 0; i < symbols.size(); ++i)
      sizes += join({i ? ", " : "", method.signature.symbols[i].name, " = ", symbols[i].size});
    return makeError("the program assumes ", assumption.text, ", but the inputs have ", sizes);
  }

  /// Lists the memory that a run could overwrite or free. An input may lie there, as an earlier
  /// run's output does.
  void listOurs() {
    ours.clear();
    auto add = [&](const Buffer &buffer) {
      if (buffer.data())
        ours.emplace_back(buffer.data(), buffer.capacity());
    };
    add(body.memory());
    for (ValueId result : method.body.results)
      add(frame.buffers[method.values[result].root]);
    std::ranges::for_each(spares, add);
    // The C library's search and sort add no code to the core.
    if (!ours.empty())
      std::qsort(ours.data(), ours.size(), sizeof(Bytes), [](const void *a, const void *b) {
        return compare(static_cast<const Bytes *>(a)->data(), b);
      });
  }

  static int compare(const void *pointer, const void *entry) {
    const Bytes block = *static_cast<const Bytes *>(entry);
    return offsetIn(block, pointer) < block.size() ? 0
           : std::less<>()(pointer, block.data())  ? -1
                                                   : 1;
  }

  bool isOurs(const void *pointer) const {
    return !ours.empty() && std::bsearch(pointer, ours.data(), ours.size(), sizeof(Bytes), compare);
  }

  Status bind(size_t index, const Input &input) {
    ValueId argument = method.body.arguments[index];
    const ValueInfo &info = method.values[argument];
    bool isReturned = info.lastUse == method.body.instructions.size();
    bool isAligned = reinterpret_cast<uintptr_t>(input.data) % byteWidth(input.type) == 0;
    frame.tensors[argument] = input;
    if (input.data && isAligned && !isReturned && (input.padded || !info.overread) &&
        !isOurs(input.data))
      return {};
    // The last copy may be an output that a later input refers to, so it has to stay whole.
    if (isReturned)
      std::swap(frame.buffers[argument], spares[index]);
    return frame.buffers[argument].copy(input, frame.tensors[argument], &frame.resources.budget);
  }

  const Method &method;
  Frame frame;
  BlockRunner body;
  std::vector<Binding> symbols;
  std::vector<Tensor> outputs;
  std::vector<Buffer> spares;
  std::vector<Bytes> ours;
};

} // namespace

struct Instance::State {
  State(std::shared_ptr<const Program> loaded, InstanceOptions given, Quota quota)
      : program(std::move(loaded)), options(std::move(given)),
        pool(std::min<int64_t>(options.threads ? options.threads : quota.cores, usableCores()),
             &resources.cancelled) {
    resources.budget.limit =
        options.memoryLimit ? std::min<uint64_t>({options.memoryLimit, INT64_MAX / 4, PTRDIFF_MAX})
                            : std::min(physicalMemory(), quota.bytes);
    resources.checksums = &program->checksums;
    resources.randomState = options.seed;
    resources.options = options.delegateOptions;
    resources.shared<DelegateObserver>().report = &options.observer;
    delegates.globals = program->states;
  }

  std::shared_ptr<const Program> program;
  InstanceOptions options;
  Resources resources{pool, program->packedWeights()};
  DelegateStates &delegates = resources.shared<DelegateStates>();
  ThreadPool pool;
  std::vector<Buffer> globals;
  std::vector<std::unique_ptr<MethodRunner>> methods;
  Status fallback;
};

Instance::Instance() = default;
Instance::~Instance() = default;

Result<std::unique_ptr<Instance>> Instance::create(const std::shared_ptr<const Program> &program,
                                                   const InstanceOptions &options) {
  if (options.threads > kMaxThreads)
    return makeError("at most ", kMaxThreads, " threads can be used");
  Result<std::unique_ptr<Instance>> wanted =
      program->lacksVulkan ? makeError("this runtime was built without Vulkan")
                           : createFor(program, program->methods, options);
  auto insists = [](const DelegateOption &option) {
    return option.first.starts_with("vulkan-") && option.first != vulkan::kPipelineCacheOption;
  };
  if (wanted.ok() || program->methodsOnCpu.empty() ||
      std::ranges::any_of(options.delegateOptions, insists))
    return wanted;
  MODEL_ASSIGN(instance, createFor(program, program->methodsOnCpu, options));
  instance->state->fallback = wanted.takeError();
  return std::move(instance);
}

Result<std::unique_ptr<Instance>> Instance::createFor(const std::shared_ptr<const Program> &program,
                                                      const std::vector<Method> &methods,
                                                      const InstanceOptions &options) {
  std::unique_ptr<Instance> instance(new Instance);
  instance->state = std::make_unique<State>(program, options, readQuota());
  State &state = *instance->state;
  state.globals = std::vector<Buffer>(state.program->states.size());
  for (size_t i = 0; i < state.globals.size(); ++i) {
    const Global &global = state.program->states[i];
    MODEL_TRY(state.globals[i]
                  .reserve(global.initial.bytes(), &state.resources.budget)
                  .within({"state '", global.name, "'"}));
    MODEL_TRY(state.resources.checkIntact(global.initial.span()));
  }
  instance->reset();
  for (const Method &method : methods) {
    state.methods.push_back(
        std::make_unique<MethodRunner>(method, state.resources, state.options, state.globals));
    MODEL_TRY(state.methods.back()->prepare());
  }
  // What is left to read after packing is mostly rows of embeddings.
  if (state.program->file)
    state.program->file->expectScatteredReads();
  state.pool.rest();
  MODEL_TRY(state.program->packed.checkUnchanged());
  return instance;
}

Result<std::span<const Tensor>> Instance::run(std::span<const Input> inputs, size_t method) {
  if (method >= state->methods.size())
    return makeError("the program has no method number ", method);
  state->resources.cancelled = false;
  MODEL_TRY(state->program->packed.checkUnchanged());
  Result<std::span<const Tensor>> outputs = state->methods[method]->run(inputs);
  if (Status status = state->program->packed.checkUnchanged(); !status.ok())
    outputs = std::move(status);
  if (!outputs.ok())
    state->resources.journal.undo();
  state->resources.journal.forget();
  for (DelegateState *keeper : state->delegates.keepers)
    keeper->endRun(!outputs.ok());
  state->pool.rest();
  return outputs;
}

void Instance::reset() {
  state->resources.stateIsFinite = true;
  for (DelegateState *keeper : state->delegates.keepers)
    keeper->reset();
  for (size_t i = 0; i < state->globals.size(); ++i) {
    if (const Tensor &initial = state->program->states[i].initial; initial.data)
      std::memcpy(state->globals[i].data(), initial.data, initial.bytes());
    else
      state->globals[i].zero();
  }
}

void Instance::cancel() { state->resources.cancelled = true; }

std::string_view Instance::fallbackReason() const { return state->fallback.message(); }

size_t Instance::memoryUsed() const { return state->resources.budget.used; }

} // namespace model_mlir
