#include "model-mlir/Support/Machine.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <unistd.h>

using namespace model_mlir;

namespace {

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
