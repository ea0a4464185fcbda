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

} // namespace model_mlir
