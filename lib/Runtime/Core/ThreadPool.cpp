#include "model-mlir/Runtime/ThreadPool.h"
#include "model-mlir/Support/Machine.h"
#include "model-mlir/Support/Thread.h"

#include <thread>
#include <utility>
#include <vector>

namespace model_mlir {
namespace {

/// A worker spins through the gaps between operators, then offers its core to others, and at last
/// sleeps. In nanoseconds.
constexpr int64_t kSpinBeforeYield = 20'000, kSpinBeforeSleep = 1'000'000;
/// The caller spins this much longer than a task should take, before it takes the worker for
/// preempted and frees its own core for it.
constexpr int64_t kPatience = 30'000;

} // namespace

/// The workers, and the loop that they share with the caller.
class ThreadPool::Crew {
public:
  explicit Crew(const ThreadPool &pool) : pool(pool), shares(pool.count) {
    for (Share &share : shares) {
      share.crew = this;
      // The share of a worker that could not start is taken by the others.
      if (&share != shares.data())
        share.worker.start(serve, &share);
    }
  }

  ~Crew() {
    stopping = true;
    announce();
    for (Share &share : shares)
      share.worker.join();
  }

  void run(int64_t start, uint32_t tasks, const void *newContext, Function newTask, int64_t began) {
    base = start;
    context = newContext;
    task = newTask;
    unfinished.store(tasks, std::memory_order_relaxed);
    resting.store(false, std::memory_order_relaxed);
    const uint32_t each = tasks / shares.size(), more = tasks % shares.size();
    for (uint32_t i = 0, first = 0; i < shares.size(); ++i) {
      const uint32_t last = first + each + (i < more);
      shares[i].range.store({std::exchange(first, last), last}, std::memory_order_release);
    }
    announce();
    const uint32_t done = work(0);
    if (unfinished.fetch_sub(done) != done)
      awaitTasks(kPatience + 2 * (steadyNanoseconds() - began) / std::max(done, 1U));
  }

  const unsigned process = forkCount();
  std::atomic<bool> resting = false;

private:
  struct alignas(uint64_t) Range {
    uint32_t first, last;
  };
  /// A thread's tasks. It takes them from the front, and the others from the back.
  struct alignas(64) Share {
    std::atomic<Range> range = Range();
    Crew *crew = nullptr;
    Thread worker;
  };

  void announce() {
    ++loops;
    if (workersSleep.load() && workersSleep.exchange(false))
      wakeAll(loops);
  }

  /// Runs tasks until none is left to begin, and gives their number. The loop's description is read
  /// only while a task is held, since the caller cannot move on until that is counted as finished.
  uint32_t work(size_t thread) {
    uint32_t done = 0;
    for (size_t i = 0; i < shares.size(); ++i) {
      std::atomic<Range> &range = shares[(thread + i) % shares.size()].range;
      for (Range left = range.load(std::memory_order_relaxed); left.first != left.last;) {
        const Range rest = {left.first + (i == 0), left.last - (i != 0)};
        if (!range.compare_exchange_weak(left, rest, std::memory_order_acquire,
                                         std::memory_order_relaxed))
          continue;
        if (!pool.isAbandoned())
          task(context, base + (i == 0 ? left.first : rest.last), int64_t(thread));
        ++done;
        left = rest;
      }
    }
    return done;
  }

  void awaitTasks(int64_t patience) {
    for (const int64_t end = steadyNanoseconds() + patience; unfinished.load(); relax()) {
      if (steadyNanoseconds() < end)
        continue;
      callerSleeps = true;
      if (const uint32_t left = unfinished.load())
        waitWhile(unfinished, left);
      callerSleeps = false;
    }
  }

  void awaitLoop(uint32_t seen) {
    for (const int64_t start = steadyNanoseconds(); loops.load() == seen; relax()) {
      const int64_t waited = steadyNanoseconds() - start;
      if (waited > kSpinBeforeSleep || resting.load(std::memory_order_relaxed)) {
        workersSleep = true;
        waitWhile(loops, seen);
      } else if (waited > kSpinBeforeYield) {
        std::this_thread::yield();
      }
    }
  }

  static void *serve(void *own) {
    Crew &crew = *static_cast<Share *>(own)->crew;
    for (uint32_t seen = crew.loops; !crew.stopping; seen = crew.loops) {
      const uint32_t done = crew.work(static_cast<Share *>(own) - crew.shares.data());
      if (done && crew.unfinished.fetch_sub(done) == done && crew.callerSleeps)
        wakeAll(crew.unfinished);
      crew.awaitLoop(seen);
    }
    return nullptr;
  }

  const ThreadPool &pool;
  std::vector<Share> shares;
  int64_t base = 0;
  const void *context = nullptr;
  Function task = nullptr;
  std::atomic<uint32_t> loops = 0;
  std::atomic<bool> workersSleep = false, stopping = false;
  alignas(64) std::atomic<uint32_t> unfinished = 0;
  std::atomic<bool> callerSleeps = false;
};

/// A forked child has its parent's crew but not the threads, so it leaves that crew alone.
bool ThreadPool::hasCrew() const { return crew && crew->process == forkCount(); }

ThreadPool::~ThreadPool() {
  if (hasCrew())
    delete crew;
}

void ThreadPool::run(int64_t tasks, const void *context, Function task) {
  if (count == 1 || tasks <= 1) {
    for (int64_t index = 0; index < tasks && !isAbandoned(); ++index)
      task(context, index, 0);
    return;
  }
  if (!hasCrew())
    crew = new Crew(*this);
  const int64_t began = steadyNanoseconds();
  for (int64_t start = 0; start < tasks; start += UINT32_MAX)
    crew->run(start, uint32_t(std::min<int64_t>(tasks - start, UINT32_MAX)), context, task, began);
  totals = {totals.loops + 1, totals.nanoseconds + steadyNanoseconds() - began};
}

void ThreadPool::rest() {
  if (crew)
    crew->resting.store(true, std::memory_order_relaxed);
}

} // namespace model_mlir
