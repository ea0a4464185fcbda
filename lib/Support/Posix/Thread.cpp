#include "model-mlir/Support/Thread.h"

#include <bit>
#include <pthread.h>
#include <utility>
#ifdef __EMSCRIPTEN__
#include <cmath>
#include <emscripten/threading.h>
#endif

namespace model_mlir {

void Thread::start(void *(*function)(void *), void *argument) {
  if (pthread_t thread; pthread_create(&thread, nullptr, function, argument) == 0)
    handle = std::bit_cast<uintptr_t>(thread);
}

void Thread::join() {
  if (handle)
    pthread_join(std::bit_cast<pthread_t>(std::exchange(handle, 0)), nullptr);
}

#ifdef __EMSCRIPTEN__
// With the instruction itself in this loop, Node.js 20's baseline compiler makes it wait for ever.
void waitWhile(std::atomic<uint32_t> &word, uint32_t value) {
  while (word == value)
    emscripten_futex_wait(&word, value, INFINITY);
}
void wakeAll(std::atomic<uint32_t> &word) { emscripten_futex_wake(&word, INT32_MAX); }
#else
void waitWhile(std::atomic<uint32_t> &word, uint32_t value) { word.wait(value); }
void wakeAll(std::atomic<uint32_t> &word) { word.notify_all(); }
#endif

} // namespace model_mlir
