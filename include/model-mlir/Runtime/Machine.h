// What the system grants this process.

#ifndef MODEL_MLIR_RUNTIME_MACHINE_H
#define MODEL_MLIR_RUNTIME_MACHINE_H

#include <cstdint>
#include <string_view>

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
int64_t physicalMemory();

/// Differs between a process and a child that it forks after the first call.
unsigned forkCount();
int64_t steadyNanoseconds();

} // namespace model_mlir

#endif
