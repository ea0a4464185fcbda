#include "Kernels/Define.h"

namespace model_mlir::kernels {

PLAIN_KERNEL(Assert, assert, [](const Call &call) {
  const std::span holds(call.data<uint8_t>(0), call.input(0).size());
  return std::ranges::count(holds, 0) ? makeError(call.attrs<AssertAttrs>().message) : Status();
});

} // namespace model_mlir::kernels
