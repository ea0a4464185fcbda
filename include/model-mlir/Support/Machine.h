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

/// Instructions that kernels choose between, beyond Highway's targets.
struct ProcessorFeatures {
  /// x86's dot products of bytes, without AVX-512.
  bool avxVnni = false;
  /// Arm's dot products and matrix products of bytes, and its arithmetic on f16.
  bool dotprod = false, i8mm = false, fp16 = false;
  /// Arm's products of bf16, or those of AVX-512.
  bool bf16 = false;
  /// Vectors are added in other units than those that multiply them, as AMD's are.
  bool separateAdders = false;
};
const ProcessorFeatures &processorFeatures();

/// Differs between a process and a child that it forks after the first call.
unsigned forkCount();
int64_t steadyNanoseconds();

} // namespace model_mlir

#endif
