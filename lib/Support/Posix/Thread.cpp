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

} // namespace model_mlir
