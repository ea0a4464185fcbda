// Runs a program's methods. An instance serves one thread at a time.

#ifndef MODEL_MLIR_RUNTIME_INSTANCE_H
#define MODEL_MLIR_RUNTIME_INSTANCE_H

#include "model-mlir/Runtime/Program.h"

#include <functional>

namespace model_mlir {

struct Input : Tensor {
  /// Buffer::kPadding bytes after the data may be read, so that no kernel needs a copy of it.
  bool padded = false;

  /// As `Input()` is. It then has its port's default.
  bool isLeftOut() const { return !data && rank() == 0; }
};

/// Reports an operator that has just run. Its outputs are valid during the callback.
struct OperatorEvent {
  std::string_view op, backend, location;
  std::span<Tensor *const> outputs;
  /// On the steady clock.
  int64_t startNanoseconds, nanoseconds;
  /// In a Vulkan region there is an event for each shader that the operator runs.
  std::string_view shader = {};
  /// The loops that it shared between threads, each of which ends by waiting for them, and their
  /// time.
  int64_t sharedLoops = 0, sharedNanoseconds = 0;
};

constexpr unsigned kMaxThreads = 1024;

struct InstanceOptions {
  /// With 0, one for each core, within the container's quota. No more run than there are cores.
  unsigned threads = 0;
  /// The most bytes for activations, workspace and state. With 0, the machine's memory or the
  /// container's.
  size_t memoryLimit = 0;
  /// Starts the generator of the random operators.
  uint64_t seed = 0;
  std::function<void(const OperatorEvent &)> observer = {};
  std::vector<DelegateOption> delegateOptions = {};
};

class Instance {
public:
  /// Packs the weights that no earlier instance of the program has.
  static Result<std::unique_ptr<Instance>> create(const std::shared_ptr<const Program> &program,
                                                  const InstanceOptions &options = {});
  ~Instance();

  /// Takes inputs in the signature's order. The outputs are valid until the method's next run, and
  /// may be passed to it. After an error, the state is as it was, and the instance can run again.
  Result<std::span<const Tensor>> run(std::span<const Input> inputs, size_t method = 0);
  /// Gives every state its initial value.
  void reset();
  /// Makes the current run fail, if there is one. Any thread or signal handler may call it.
  void cancel();
  /// Why the program's Vulkan regions run on the CPU; empty if they do not.
  std::string_view fallbackReason() const;
  /// The bytes held for activations, workspace and state.
  size_t memoryUsed() const;

private:
  struct State;
  Instance();

  static Result<std::unique_ptr<Instance>> createFor(const std::shared_ptr<const Program> &program,
                                                     const std::vector<Method> &methods,
                                                     const InstanceOptions &options);

  std::unique_ptr<State> state;
};

} // namespace model_mlir

#endif
