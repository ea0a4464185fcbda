// Every kernel of a full runtime, as KERNEL(back end, operator).

#define MODEL_OP(Name, mnemonic) KERNEL(plain, mnemonic)
#include "model-mlir/Ops/OpTable.inc"

KERNEL(native, conv)
KERNEL(native, linear)

#ifdef MODEL_MLIR_HAS_VULKAN
KERNEL(vulkan, delegate)
#endif

KERNEL(xnnpack, abs)
KERNEL(xnnpack, avg_pool)
KERNEL(xnnpack, ceil)
KERNEL(xnnpack, clamp)
KERNEL(xnnpack, conv)
KERNEL(xnnpack, conv_transpose)
KERNEL(xnnpack, div)
KERNEL(xnnpack, elu)
KERNEL(xnnpack, floor)
KERNEL(xnnpack, gelu)
KERNEL(xnnpack, hard_swish)
KERNEL(xnnpack, leaky_relu)
KERNEL(xnnpack, linear)
KERNEL(xnnpack, matmul)
KERNEL(xnnpack, max)
KERNEL(xnnpack, max_pool)
KERNEL(xnnpack, min)
KERNEL(xnnpack, mul)
KERNEL(xnnpack, neg)
KERNEL(xnnpack, permute)
KERNEL(xnnpack, round)
KERNEL(xnnpack, sigmoid)
KERNEL(xnnpack, softmax)
KERNEL(xnnpack, sub)
KERNEL(xnnpack, tanh)
