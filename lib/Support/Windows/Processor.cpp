#include "../X86.h"
#include "System.h"
#include "model-mlir/Support/Machine.h"

namespace model_mlir {

std::string describeProcessor() {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return join({"Windows ", system.wProcessorArchitecture, " ", system.wProcessorLevel, " ",
               system.wProcessorRevision, describeX86()});
}

const ProcessorFeatures &processorFeatures() {
  static const ProcessorFeatures features = findX86Features();
  return features;
}

} // namespace model_mlir
