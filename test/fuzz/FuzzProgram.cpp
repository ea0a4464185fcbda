// Loads a program and, if that succeeds, runs each of its methods at several sizes.

#include "Fuzzer.h"
#include "model-mlir/Format/Container.h"
#include "model-mlir/Runtime/Inputs.h"

#include <atomic>
#include <cstring>
#include <mutex>
#include <thread>

using namespace model_mlir;

namespace {

/// Buffers of this size come from malloc, where the sanitizer guards them.
constexpr size_t kMemoryLimit = 1 << 20;

/// Cancels a run that takes long, as an application would: a valid program may loop for ever.
class Watchdog {
public:
  Watchdog()
      : thread([this](const std::stop_token &stop) {
          for (; !stop.stop_requested(); std::this_thread::sleep_for(kTick))
            if (const std::lock_guard lock(guard); watched && ++ticks > 1)
              watched->cancel();
        }) {}

  void watch(Instance *instance) {
    const std::lock_guard lock(guard);
    watched = instance;
    ticks = 0;
  }

private:
  static constexpr std::chrono::milliseconds kTick{50};
  std::mutex guard;
  Instance *watched = nullptr;
  int ticks = 0;
  std::jthread thread;
};

/// Inputs whose dynamic sizes are as near to `size` as the bounds allow, if they are small.
Result<InputSet> makeInputs(const Signature &signature, int64_t size) {
  InputSources sources{.makeUp = true};
  int64_t largest = 0;
  for (const Symbol &symbol : signature.symbols) {
    sources.dims[std::string(symbol.name)] = std::max(std::min(size, symbol.max), symbol.min);
    largest = std::max({largest, size, symbol.min});
  }
  for (const Port &port : signature.inputs) {
    Shape shape = port.shape;
    std::ranges::replace(shape, kDynamic, largest);
    if (byteSize(port.type, shape.span()).value_or(INT64_MAX) > int64_t(kMemoryLimit))
      return makeError("too large");
  }
  return gatherInputs(signature, sources);
}

void runMethod(Instance &instance, const Signature &signature, size_t method) {
  for (int64_t size : {3, 0, 1}) {
    if (Result<InputSet> set = makeInputs(signature, size); set.ok())
      if (auto outputs = instance.run(set->inputs, method); outputs.ok())
        std::ranges::for_each(*outputs, fuzz::touch);
    if (signature.symbols.empty())
      return;
  }
}

} // namespace

/// Moving bytes breaks every offset in a FlatBuffer, so this mostly overwrites its numbers.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  fuzz::Random random(seed);
  if (size < 2 * sizeof(Header) || random() % 8 == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  const size_t width = random() % 2 ? 8 : 4;
  // Sizes, indices and attributes are small, or -1. Offsets and text seldom are.
  for (int tries = 0;; ++tries) {
    uint8_t *place = data + random() % (size / width) * width;
    int32_t old = 0;
    std::memcpy(&old, place, sizeof old);
    if (tries < 8 && (old < -1 || old > 64))
      continue;
    const int64_t number = fuzz::edgeNumber(random);
    std::memcpy(place, &number, width);
    return size;
  }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static Watchdog watchdog;
  Program::Loaded program = Program::load(std::as_bytes(std::span(data, size)));
  if (!program.ok())
    return 0;
  auto instance = Instance::create(*program, {.threads = 1, .memoryLimit = kMemoryLimit});
  if (!instance.ok())
    return 0;
  watchdog.watch(instance->get());
  for (size_t method = 0; method < (*program)->numMethods(); ++method)
    runMethod(**instance, (*program)->signature(method), method);
  watchdog.watch(nullptr);
  return 0;
}
