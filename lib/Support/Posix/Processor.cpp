#include "../X86.h"
#include "model-mlir/Support/Machine.h"

#include <cstdio>
#if defined(__APPLE__)
#include <sys/sysctl.h>
#elif defined(__linux__)
#include <sys/auxv.h>
#endif

namespace model_mlir {

#if defined(__APPLE__)
std::string describeProcessor() {
  std::string text = "Apple" + describeX86();
  for (const char *name : {"hw.cputype", "hw.cpusubtype", "hw.cpufamily", "hw.cpusubfamily"}) {
    uint32_t value = 0;
    size_t size = sizeof value;
    sysctlbyname(name, &value, &size, nullptr, 0);
    text += join({" ", value});
  }
  return text;
}
#elif defined(__linux__)
/// The design of each Arm core. XNNPACK chooses its kernels by these lines, so cores with the same
/// instructions can pack differently.
static std::string describeArmCores() {
  std::string text;
#if defined(__aarch64__) || defined(__arm__)
  if (FILE *file = std::fopen("/proc/cpuinfo", "re")) {
    for (char line[1024]; std::fgets(line, sizeof line, file);)
      if (std::string_view(line).starts_with("CPU "))
        text += line;
    std::fclose(file);
  }
#endif
#ifdef __aarch64__
  // A sandbox may hide that file. This gives only the core that is running.
  if (uint64_t design = 0; text.empty() && (getauxval(AT_HWCAP) & HWCAP_CPUID)) {
    asm volatile("mrs %0, MIDR_EL1" : "=r"(design));
    text = join({design});
  }
#endif
  return text;
}

std::string describeProcessor() {
  return join({"Linux ", getauxval(AT_HWCAP), " ", getauxval(AT_HWCAP2), " ", describeArmCores(),
               describeX86()});
}
#else
std::string describeProcessor() { return describeX86(); }
#endif

static ProcessorFeatures findFeatures() {
#if defined(__aarch64__) && defined(__APPLE__)
  auto has = [](const char *name) {
    uint32_t value = 0;
    size_t size = sizeof value;
    sysctlbyname(name, &value, &size, nullptr, 0);
    return value != 0;
  };
  return {.dotprod = has("hw.optional.arm.FEAT_DotProd"),
          .i8mm = has("hw.optional.arm.FEAT_I8MM"),
          .fp16 = has("hw.optional.arm.FEAT_FP16"),
          .bf16 = has("hw.optional.arm.FEAT_BF16")};
#elif defined(__aarch64__) && defined(__linux__)
  // An old C library has no names for these bits.
  auto has = [](unsigned long word, int bit) { return (getauxval(word) >> bit & 1) != 0; };
  return {.dotprod = has(AT_HWCAP, 20),
          .i8mm = has(AT_HWCAP2, 13),
          .fp16 = has(AT_HWCAP, 10),
          .bf16 = has(AT_HWCAP2, 14)};
#else
  return findX86Features();
#endif
}

const ProcessorFeatures &processorFeatures() {
  static const ProcessorFeatures features = findFeatures();
  return features;
}

} // namespace model_mlir
