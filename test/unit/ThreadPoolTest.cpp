#include "model-mlir/Runtime/ThreadPool.h"
#include "model-mlir/Support/Machine.h"

#include <gtest/gtest.h>

#include <random>
#include <thread>

using namespace model_mlir;

namespace {

/// Whether each task ran once, and no two ran at once under one thread's number.
bool runsEachOnce(ThreadPool &pool, int64_t tasks) {
  std::vector<int> runs(tasks);
  std::vector<std::atomic<bool>> busy(pool.size());
  pool.forEach(tasks, [&](int64_t index, int64_t thread) {
    runs[index] += busy.at(thread).exchange(true) ? 2 : 1;
    busy[thread] = false;
  });
  return std::ranges::count(runs, 1) == tasks;
}

TEST(ThreadPool, RunsEachTaskOnceWithMoreThreadsThanCores) {
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  for (unsigned threads : {1, 2, 3, 16}) {
    ThreadPool pool(threads);
    for (int loop = 0; loop < 3000; ++loop) {
      ASSERT_TRUE(runsEachOnce(pool, int64_t(random() % 40)));
      if (random() % 16 == 0)
        pool.rest();
    }
  }
}

TEST(ThreadPool, OthersTakeTheShareOfAThreadThatIsHeldUp) {
  constexpr int64_t kTasks = 64;
  for (int64_t stuck : {int64_t(0), kTasks / 2}) {
    ThreadPool pool(2);
    std::atomic<int64_t> done = 0;
    pool.forEach(kTasks, [&](int64_t index, int64_t) {
      while (index == stuck && done < kTasks - 1)
        std::this_thread::yield();
      ++done;
    });
    EXPECT_EQ(done, kTasks);
  }
}

TEST(ThreadPool, AbandonsTheTasksThatHaveNotBegun) {
  for (unsigned threads : {1, 3}) {
    std::atomic<bool> abandon = false;
    std::atomic<unsigned> begun = 0;
    ThreadPool pool(threads, &abandon);
    pool.forEach(1000, [&](int64_t, int64_t) {
      ++begun;
      abandon = true;
    });
    EXPECT_LE(begun, threads);
    abandon = false;
    EXPECT_TRUE(runsEachOnce(pool, 100));
  }
}

} // namespace
