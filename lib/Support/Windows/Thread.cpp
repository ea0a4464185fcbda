#include "model-mlir/Support/Thread.h"
#include "System.h"

#include <memory>
#include <process.h>
#include <utility>

namespace model_mlir {

void Thread::start(void *(*function)(void *), void *argument) {
  using Job = std::pair<void *(*)(void *), void *>;
  auto *job = new Job(function, argument);
  auto enter = [](void *given) -> unsigned {
    const std::unique_ptr<Job> own(static_cast<Job *>(given));
    own->first(own->second);
    return 0;
  };
  handle = _beginthreadex(nullptr, 0, enter, job, 0, nullptr);
  if (!handle)
    delete job;
}

void Thread::join() {
  if (!handle)
    return;
  HANDLE thread = toHandle(intptr_t(std::exchange(handle, 0)));
  WaitForSingleObject(thread, INFINITE);
  CloseHandle(thread);
}

void waitWhile(std::atomic<uint32_t> &word, uint32_t value) {
  while (word == value)
    WaitOnAddress(&word, &value, sizeof value, INFINITE);
}

void wakeAll(std::atomic<uint32_t> &word) { WakeByAddressAll(&word); }

} // namespace model_mlir
