#ifndef MODEL_MLIR_SUPPORT_X86_H
#define MODEL_MLIR_SUPPORT_X86_H

#include "model-mlir/Support/Machine.h"
#include "model-mlir/Support/Status.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace model_mlir {

/// The model and the instructions of an x86 processor, and the registers that the system saves.
inline std::string describeX86() {
#ifdef __x86_64__
  unsigned model = 0, features[7] = {}, saved = 0, unused = 0;
  __get_cpuid(1, &model, &unused, &features[0], &features[1]);
  __get_cpuid_count(7, 0, &unused, &features[2], &features[3], &features[4]);
  __get_cpuid_count(7, 1, &features[5], &unused, &unused, &features[6]);
  if (features[0] & bit_OSXSAVE)
    asm("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  std::string text = join({" x86 ", model, " ", saved});
  for (unsigned word : features)
    text += join({" ", word});
  return text;
#else
  return {};
#endif
}

inline ProcessorFeatures findX86Features() {
#ifdef __x86_64__
  unsigned vendor = 0, features = 0, unused = 0;
  __get_cpuid(0, &unused, &vendor, &unused, &unused);
  __get_cpuid_count(7, 1, &features, &unused, &unused, &unused);
  return {.avxVnni = (features >> 4 & 1) != 0,
          .bf16 = (features >> 5 & 1) != 0,
          .separateAdders = vendor == signature_AMD_ebx};
#else
  return {};
#endif
}

} // namespace model_mlir

#endif
