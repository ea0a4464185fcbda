#ifndef MODEL_MLIR_RUNTIME_THREADPOOL_H
#define MODEL_MLIR_RUNTIME_THREADPOOL_H

#include "model-mlir/Ops/Types.h"

#include <atomic>

namespace model_mlir {

/// The threads of an instance, which XNNPACK and our kernels share. The caller is thread 0.
///
/// A loop waits for its tasks and never for a thread: what a worker has not begun, the others take.
/// So a worker that the system does not run costs next to nothing. Workers start with the first
/// loop that has work for them, and again in a forked child.
class ThreadPool {
public:
  /// Once `abandon` is set, loops skip the tasks that have not begun.
  explicit ThreadPool(unsigned threads = 1, const std::atomic<bool> *abandon = nullptr)
      : count(std::max(threads, 1U)), abandon(abandon) {}
  ThreadPool(const ThreadPool &) = delete;
  ~ThreadPool();

  int64_t size() const { return count; }
  /// The loops so far that had work for several threads.
  struct Shared {
    int64_t loops = 0, nanoseconds = 0;
  };
  const Shared &shared() const { return totals; }
  /// Workers spin between operators; this puts them to sleep until the next one.
  void rest();

  /// Calls `task(index, thread)` for each index below `tasks`. Neighbouring indices go to one
  /// thread, and to the same one in each loop, as long as the threads keep pace.
  template <typename Task> void forEach(int64_t tasks, const Task &task) {
    run(tasks, &task, [](const void *context, int64_t index, int64_t thread) {
      (*static_cast<const Task *>(context))(index, thread);
    });
  }

  /// Calls `task(first, last)` or `task(first, last, thread)` on ranges that cover [0, items).
  /// `cost` is an item's work, roughly in elements; little work stays on the calling thread.
  template <typename Task> void forRanges(int64_t items, int64_t cost, const Task &task) {
    // The most keeps a task to some milliseconds, so that a loop can be abandoned.
    constexpr int64_t kLeastWork = 8192, kMostWork = 1 << 22;
    cost = std::max<int64_t>(cost, 1);
    const int64_t step = std::clamp(divideUp(items, count > 1 ? 4 * count : 1),
                                    divideUp(kLeastWork, cost), divideUp(kMostWork, cost));
    forEach(divideUp(items, step), [&](int64_t index, [[maybe_unused]] int64_t thread) {
      const int64_t first = index * step, last = std::min(items, first + step);
      if constexpr (std::is_invocable_v<Task, int64_t, int64_t>)
        task(first, last);
      else
        task(first, last, thread);
    });
  }

private:
  class Crew;
  using Function = void (*)(const void *context, int64_t index, int64_t thread);

  void run(int64_t tasks, const void *context, Function task);
  bool isAbandoned() const { return abandon && abandon->load(std::memory_order_relaxed); }
  bool hasCrew() const;

  const int64_t count;
  const std::atomic<bool> *const abandon;
  Crew *crew = nullptr;
  Shared totals;
};

} // namespace model_mlir

#endif
