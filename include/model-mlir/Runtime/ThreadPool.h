#ifndef MODEL_MLIR_RUNTIME_THREADPOOL_H
#define MODEL_MLIR_RUNTIME_THREADPOOL_H

#include "model-mlir/Ops/Types.h"

#include <pthreadpool.h>

namespace model_mlir {

/// The threads of an instance, which XNNPACK and our kernels share. The caller is thread 0.
class ThreadPool {
public:
  /// With 0, one thread for each core that the process may use.
  explicit ThreadPool(unsigned threads = 1);
  ThreadPool(const ThreadPool &) = delete;
  ~ThreadPool();

  int64_t size() const { return count; }
  /// Null when there is one thread.
  pthreadpool_t handle() const { return pool; }
  /// Workers spin between operators; this puts them to sleep until the next one.
  void rest();

  /// Calls `task(index, thread)` for each index below `tasks`.
  template <typename Task> void forEach(int64_t tasks, const Task &task) {
    run(tasks, &task, [](void *context, size_t thread, size_t index) {
      (*static_cast<const Task *>(context))(int64_t(index), int64_t(thread));
    });
  }

  /// Calls `task(first, last)` on ranges that cover [0, items). `cost` is an item's work, roughly
  /// in elements; little work stays on the calling thread.
  template <typename Task> void forRanges(int64_t items, int64_t cost, const Task &task) {
    constexpr int64_t kLeastWork = 8192;
    int64_t step = std::max(divideUp(kLeastWork, std::max<int64_t>(cost, 1)),
                            divideUp(items, pool ? 4 * count : 1));
    forEach(divideUp(items, step), [&](int64_t index, int64_t) {
      task(index * step, std::min(items, (index + 1) * step));
    });
  }

private:
  void run(int64_t tasks, const void *context, pthreadpool_task_1d_with_thread_t task);

  pthreadpool_t pool = nullptr;
  int64_t count = 1;
};

} // namespace model_mlir

#endif
