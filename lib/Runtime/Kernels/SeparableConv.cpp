#include "Kernels/Define.h"

namespace model_mlir::kernels {

static Status lacking(const Call &) { return makeError("it has no kernel yet"); }

PLAIN_KERNEL(SeparableConv, separable_conv, lacking);

} // namespace model_mlir::kernels
