// What the system grants this process.

#ifndef MODEL_MLIR_SUPPORT_MACHINE_H
#define MODEL_MLIR_SUPPORT_MACHINE_H

#include <cstdint>
#include <string>

namespace model_mlir {

/// The least limits of the process's control groups and of those above them, or INT64_MAX.
struct Quota {
  /// The share of processor time, in cores and rounded up.
  int64_t cores = INT64_MAX;
  int64_t bytes = INT64_MAX;
};

/// `root` is the folder that holds proc and sys.
Quota readQuota(std::string_view root = "");
/// The cores that the process may be scheduled on.
unsigned usableCores();
/// No more than a pointer difference can count.
int64_t physicalMemory();
/// The most memory that the process has had resident, in bytes.
int64_t peakMemory();
/// A text that differs between processors with different instructions, or different kinds of core.
std::string describeProcessor();

/// Differs between a process and a child that it forks after the first call.
unsigned forkCount();
int64_t steadyNanoseconds();

} // namespace model_mlir

#endif
