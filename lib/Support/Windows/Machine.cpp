#include "model-mlir/Support/Machine.h"
#include "System.h"

#include <algorithm>
#include <bit>
#include <psapi.h>

namespace model_mlir {

/// Containers are job objects here.
Quota readQuota(std::string_view) {
  Quota quota;
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &limits, sizeof limits,
                            nullptr);
  if (limits.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY)
    quota.bytes = int64_t(limits.JobMemoryLimit);
  if (limits.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_PROCESS_MEMORY)
    quota.bytes = std::min(quota.bytes, int64_t(limits.ProcessMemoryLimit));
  return quota;
}

unsigned usableCores() {
  // The mask is empty for a process whose threads lie in several groups of processors.
  DWORD_PTR allowed = 0, present = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present);
  return allowed ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

int64_t physicalMemory() {
  MEMORYSTATUSEX status{sizeof status};
  GlobalMemoryStatusEx(&status);
  return std::min<int64_t>(int64_t(status.ullTotalPhys), PTRDIFF_MAX);
}

int64_t peakMemory() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return int64_t(counters.PeakWorkingSetSize);
}

unsigned forkCount() { return 0; }

int64_t steadyNanoseconds() {
  LARGE_INTEGER ticks, rate;
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&rate);
  return ticks.QuadPart / rate.QuadPart * 1'000'000'000 +
         ticks.QuadPart % rate.QuadPart * 1'000'000'000 / rate.QuadPart;
}

} // namespace model_mlir
