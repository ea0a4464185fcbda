#ifndef MODEL_MLIR_SUPPORT_THREAD_H
#define MODEL_MLIR_SUPPORT_THREAD_H

#include <atomic>
#include <cstdint>

namespace model_mlir {

/// Unlike std::thread, it reports a failure to start without an exception.
class Thread {
public:
  /// Stays idle if the system grants no more threads.
  void start(void *(*function)(void *), void *argument);
  /// Does nothing for an idle one.
  void join();

private:
  uintptr_t handle = 0;
};

/// As std::atomic's wait and notify_all, which some libraries implement by polling.
void waitWhile(std::atomic<uint32_t> &word, uint32_t value);
void wakeAll(std::atomic<uint32_t> &word);

/// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

} // namespace model_mlir

#endif
