#include "model-mlir/Runtime/ThreadPool.h"

#include <sched.h>
#include <thread>

namespace model_mlir {

static unsigned availableCores() {
#ifdef __linux__
  if (cpu_set_t set; sched_getaffinity(0, sizeof set, &set) == 0)
    return CPU_COUNT(&set);
#endif
  return std::thread::hardware_concurrency();
}

ThreadPool::ThreadPool(unsigned threads) {
  threads = threads ? threads : availableCores();
  if (threads > 1) {
    pool = pthreadpool_create(threads);
    count = int64_t(pthreadpool_get_threads_count(pool));
  }
}

ThreadPool::~ThreadPool() { pthreadpool_destroy(pool); }

void ThreadPool::run(int64_t tasks, const void *context, pthreadpool_task_1d_with_thread_t task) {
  if (tasks > 0)
    pthreadpool_parallelize_1d_with_thread(pool, task, const_cast<void *>(context), tasks, 0);
}

void ThreadPool::rest() {
  if (pool)
    pthreadpool_parallelize_1d(
        pool, [](void *, size_t) {}, nullptr, count, PTHREADPOOL_FLAG_YIELD_WORKERS);
}

} // namespace model_mlir
