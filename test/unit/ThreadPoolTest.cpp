#include "model-mlir/Runtime/ThreadPool.h"
#include "model-mlir/Support/Machine.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>
#include <unistd.h>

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

class QuotaTest : public testing::Test {
protected:
  ~QuotaTest() override { std::filesystem::remove_all(root); }

  void write(const std::string &path, const std::string &text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text;
  }
  std::pair<int64_t, int64_t> read() const {
    const Quota quota = readQuota(root.native());
    return {quota.cores, quota.bytes};
  }

  using Limits = std::pair<int64_t, int64_t>;
  const std::filesystem::path root = testing::TempDir() + "quota-" + std::to_string(getpid());
};

TEST_F(QuotaTest, IsTheLeastOfAGroupAndThoseAboveIt) {
  EXPECT_EQ(read(), Limits(INT64_MAX, INT64_MAX));
  write("proc/self/cgroup", "0::/pod/app\n");
  write("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/pod/app/memory.max", "max\n");
  write("sys/fs/cgroup/other/cpu.max", "1000 100000\n");
  EXPECT_EQ(read(), Limits(INT64_MAX, INT64_MAX));
  write("sys/fs/cgroup/pod/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/pod/memory.max", "2000\n");
  write("sys/fs/cgroup/pod/app/memory.max", "1000\n");
  EXPECT_EQ(read(), Limits(2, 1000));
}

TEST_F(QuotaTest, IsFoundAtTheTopOfAContainer) {
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/cpu.max", "200000 100000\n");
  write("sys/fs/cgroup/memory.max", "1073741824\n");
  EXPECT_EQ(read(), Limits(2, 1 << 30));
}

TEST_F(QuotaTest, IsFoundInVersionOne) {
  write("proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(read(), Limits(INT64_MAX, 4096));
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(read(), Limits(1, 4096));
}

} // namespace
