// What a kernel is, and what it is given.

#ifndef MODEL_MLIR_RUNTIME_KERNEL_H
#define MODEL_MLIR_RUNTIME_KERNEL_H

#include "model-mlir/Format/Checksums.h"
#include "model-mlir/Ops/SupportTable.h"
#include "model-mlir/Runtime/Journal.h"
#include "model-mlir/Runtime/PackedWeights.h"
#include "model-mlir/Runtime/Sharing.h"
#include "model-mlir/Runtime/ThreadPool.h"

#include <atomic>

namespace model_mlir {

struct Instruction;
struct Method;

/// A setting for a back end, such as the device to use: its name and its value.
using DelegateOption = std::pair<std::string, std::string>;

/// What the kernels of one instance share.
struct Resources {
  ThreadPool &pool;
  PackedWeights &packed;
  MemoryBudget budget = {};
  Buffer workspace = {};
  uint64_t randomState = 0;
  Journal journal = {};
  std::span<const DelegateOption> options = {};
  std::vector<std::pair<const void *, std::shared_ptr<void>>> objects = {};
  /// Set from any thread. The pool then skips tasks, so a kernel must not rely on what an earlier
  /// loop wrote to stay in bounds. One whose time is not bounded by its tasks should watch it.
  std::atomic<bool> cancelled = false;
  /// No NaN or infinity has been written to a state.
  bool stateIsFinite = true;
  /// Null where constants do not come from a program.
  const Checksums *checksums = nullptr;

  Status checkCancelled() const {
    return cancelled.load(std::memory_order_relaxed) ? makeError("the run was cancelled")
                                                     : Status();
  }
  /// Fails if these are bytes of the program, and damaged. See Kernel::sparseInput.
  Status checkIntact(Bytes part) const { return checksums ? checksums->check(part) : Status(); }
  /// Empty if it was not given.
  std::string_view option(std::string_view name) const {
    auto found = std::ranges::find(options, name, &DelegateOption::first);
    return found == options.end() ? std::string_view() : found->second;
  }
  /// The instance's one T, which is made on first use and outlives every Operator.
  template <typename T> T &shared() {
    static const char key = 0;
    for (const auto &[owner, object] : objects)
      if (owner == &key)
        return *static_cast<T *>(object.get());
    return *static_cast<T *>(objects.emplace_back(&key, std::make_shared<T>()).second.get());
  }
};

/// One use of a kernel. The shape rule has checked the inputs and sized the outputs.
struct Call {
  /// Null stands for an optional input that was left out.
  std::span<Tensor *const> inputs;
  std::span<Tensor *const> outputs;
  const AttrStorage *attrStorage;
  Resources *resources;
  /// A bit for each input that is a constant which the kernel may pack.
  uint32_t owned = 0;
  /// Each output's own memory, where the operator has OpFlags::SizesResults.
  std::span<Buffer *const> outputBuffers = {};
  /// For DelegateRegion::of.
  const Method *method = nullptr;
  const Instruction *instruction = nullptr;
  /// For a kernel with Sharing: those of the inputs and then the outputs, in elements. A tensor
  /// with none is dense.
  std::span<const Shape *const> strides = {};
  const Tail *tail = nullptr;

  template <typename Attrs> const Attrs &attrs() const { return attrStorage->as<Attrs>(); }
  bool has(size_t index) const { return index < inputs.size() && inputs[index]; }
  bool owns(size_t index) const { return (owned >> index & 1) != 0; }
  const Tensor &input(size_t index) const { return *inputs[index]; }
  const Tensor &output(size_t index = 0) const { return *outputs[index]; }
  /// An input's elements, or null if it was left out.
  template <typename T = float> const T *data(size_t index) const {
    return has(index) ? input(index).as<const T>() : nullptr;
  }
  ThreadPool &pool() const { return resources->pool; }

  /// Memory that is valid until the next request or the end of the kernel.
  template <typename T = float> Result<T *> workspace(int64_t count, int64_t times = 1) const {
    std::optional<int64_t> bytes = byteSize(DType::U8, Shape{count, times, sizeof(T)}.span());
    MODEL_TRY(resources->workspace.reserve(bytes.value_or(INT64_MAX), &resources->budget));
    return reinterpret_cast<T *>(resources->workspace.data());
  }
  /// With OpFlags::Overwrites, the two may be one already.
  void copyFirstInput() const {
    if (output().data != input(0).data)
      std::copy_n(input(0).as<std::byte>(), output().bytes(), output().as<std::byte>());
  }
  /// For operators with OpFlags::SizesResults.
  Status resizeOutput(size_t index, const Shape &shape) const {
    outputs[index]->shape = shape;
    return outputBuffers[index]->place(*outputs[index], &resources->budget);
  }
};

/// A kernel that keeps something between runs, such as a packed weight. Each instance has its own.
class Operator {
public:
  virtual ~Operator() = default;
  /// Runs once, when only the ranks, the types and the owned inputs are known.
  virtual Status prepare(const Call &) { return {}; }
  /// Runs when the shapes have changed, before there is data.
  virtual Status resize(const Call &) { return {}; }
  virtual Status run(const Call &call) = 0;
  /// Takes the place of `run`, before the first input is written. See Sharing::isTail.
  virtual const Tail *asTail(const Call &) { return nullptr; }
};

template <typename T> std::unique_ptr<Operator> makeOperator() { return std::make_unique<T>(); }

/// A kernel is not called when all its outputs are empty. It has either `run` or `create`.
struct Kernel {
  const OpDef *op;
  Status (*run)(const Call &) = nullptr;
  std::unique_ptr<Operator> (*create)() = nullptr;
  /// Null for a plain kernel.
  const SupportTable *backend = nullptr;
  /// Limits the kernel to this type of the first input, and prefers it to a general one.
  std::optional<DType> key = std::nullopt;
  /// It may read up to Buffer::kPadding bytes past an input.
  bool overreads = false;
  /// Says in errors where the kernel came from.
  const char *source = "built in";
  /// Finds the operators in a delegate kernel's regions. The core does not refer to the operator
  /// table itself, so that a selective build can leave it out.
  const OpDef *(*findOp)(std::string_view name) = nullptr;
  /// An input of which it reads little, and passes that to Resources::checkIntact. All other
  /// constants are checked before `prepare`, unless they were packed earlier.
  int8_t sparseInput = -1;
  const Sharing *sharing = nullptr;

  std::string_view backendName() const { return backend ? backend->backend : std::string_view(); }
};

/// Gives a call to a plain kernel, in place of a faster one that cannot take its values.
inline Status runInstead(const Kernel &plain, const Call &call) {
  for (const Tensor *input : call.inputs)
    if (input)
      MODEL_TRY(call.resources->checkIntact(input->span()));
  return plain.run(call);
}

/// Runs an operator's shape rule, which sets the outputs' shapes. Their types and ranks must be as
/// the outputs state them.
Status inferShapes(const OpDef &op, const Call &call);

} // namespace model_mlir

#endif
