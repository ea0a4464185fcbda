#include "model-mlir/Support/Machine.h"
#include "model-mlir/Support/Status.h"

#include <algorithm>
#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace model_mlir {

/// Reads one number, or two. A file that is missing or says "max" leaves them as they are.
static void readNumbers(std::string_view folder, const char *name, int64_t *numbers) {
  if (FILE *file = std::fopen(join({folder, "/", name}).c_str(), "re")) {
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote it.
    std::ignore = std::fscanf(file, "%" SCNd64 " %" SCNd64, numbers, numbers + 1);
    std::fclose(file);
  }
}

/// The files of version 2 of control groups, then those of version 1.
static void applyGroup(std::string_view folder, Quota &quota) {
  int64_t time[3] = {}, memory[2] = {};
  readNumbers(folder, "cpu.max", time);
  readNumbers(folder, "memory.max", memory);
  readNumbers(folder, "cpu.cfs_quota_us", time);
  readNumbers(folder, "cpu.cfs_period_us", time + 1);
  readNumbers(folder, "memory.limit_in_bytes", memory);
  if (time[0] > 0 && time[1] > 0)
    quota.cores = std::min(quota.cores, (time[0] - 1) / time[1] + 1);
  if (memory[0] > 0)
    quota.bytes = std::min(quota.bytes, memory[0]);
}

Quota readQuota(std::string_view root) {
  Quota quota;
  FILE *groups = std::fopen(join({root, "/proc/self/cgroup"}).c_str(), "re");
  if (!groups)
    return quota;
  // Each line is "number:controllers:path", with no controllers in version 2.
  for (char buffer[4096]; std::fgets(buffer, sizeof buffer, groups);) {
    std::string_view line(buffer);
    line.remove_prefix(line.find(':') + 1);
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos)
      continue;
    // A container may see its own group at the top, whatever the path says.
    const std::string_view controllers(line.begin(), line.begin() + colon);
    for (size_t end = colon + 1; end < line.size(); ++end)
      if (line[end] == '/' || line[end] == '\n')
        applyGroup(join({root, "/sys/fs/cgroup/", controllers,
                         std::string_view(line.begin() + colon + 1, line.begin() + end)}),
                   quota);
  }
  std::fclose(groups);
  return quota;
}

unsigned usableCores() {
#ifdef __linux__
  if (cpu_set_t set; sched_getaffinity(0, sizeof set, &set) == 0)
    return CPU_COUNT(&set);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

int64_t physicalMemory() {
  return std::min<int64_t>(int64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE), PTRDIFF_MAX);
}

#ifdef __APPLE__
int64_t peakMemory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}
#else
/// Unlike getrusage's figure, this one does not carry over from the process that started us.
int64_t peakMemory() {
  int64_t kilobytes = 0;
  if (FILE *status = std::fopen("/proc/self/status", "re")) {
    for (char line[256]; std::fgets(line, sizeof line, status);)
      // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote it.
      std::ignore = std::sscanf(line, "VmHWM: %" SCNd64, &kilobytes);
    std::fclose(status);
  }
  return kilobytes * 1024;
}
#endif

unsigned forkCount() {
  // Only a child that has no other thread yet writes it.
  static unsigned count = 0;
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { ++count; });
  return count;
}

int64_t steadyNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

} // namespace model_mlir
