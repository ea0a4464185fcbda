#include "model-mlir/Support/Thread.h"

#include <bit>
#include <pthread.h>
#include <utility>

namespace model_mlir {

void Thread::start(void *(*function)(void *), void *argument) {
  if (pthread_t thread; pthread_create(&thread, nullptr, function, argument) == 0)
    handle = std::bit_cast<uintptr_t>(thread);
}

void Thread::join() {
  if (handle)
    pthread_join(std::bit_cast<pthread_t>(std::exchange(handle, 0)), nullptr);
}

#ifdef __wasm__
void waitWhile(std::atomic<uint32_t> &word, uint32_t value) {
  while (word == value)
    __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int *>(&word), int(value), -1);
}
void wakeAll(std::atomic<uint32_t> &word) {
  __builtin_wasm_memory_atomic_notify(reinterpret_cast<int *>(&word), UINT32_MAX);
}
#else
void waitWhile(std::atomic<uint32_t> &word, uint32_t value) { word.wait(value); }
void wakeAll(std::atomic<uint32_t> &word) { word.notify_all(); }
#endif

} // namespace model_mlir
