#include "Kernels/Define.h"

namespace model_mlir::kernels {

static Status lacking(const Call &) { return makeError("it has no kernel yet"); }

PLAIN_KERNEL(SeparableConv, separable_conv, lacking);
PLAIN_KERNEL(Quantize, quantize, lacking);
PLAIN_KERNEL(Dequantize, dequantize, lacking);
PLAIN_KERNEL(DynamicQuantize, dynamic_quantize, lacking);
PLAIN_KERNEL(FakeQuantize, fake_quantize, lacking);
PLAIN_KERNEL(DequantizeWeight, dequantize_weight, lacking);
PLAIN_KERNEL(QuantizedGather, quantized_gather, lacking);
PLAIN_KERNEL(QuantizedLinear, quantized_linear, lacking);
PLAIN_KERNEL(QuantizedConv, quantized_conv, lacking);
PLAIN_KERNEL(QuantizedAdd, quantized_add, lacking);
PLAIN_KERNEL(QuantizedMul, quantized_mul, lacking);
PLAIN_KERNEL(Lookup, lookup, lacking);
PLAIN_KERNEL(QuantizedAvgPool, quantized_avg_pool, lacking);
PLAIN_KERNEL(QuantizedMaxPool, quantized_max_pool, lacking);
PLAIN_KERNEL(QuantizedMean, quantized_mean, lacking);
PLAIN_KERNEL(IntegerMatmul, integer_matmul, lacking);
PLAIN_KERNEL(IntegerConv, integer_conv, lacking);

} // namespace model_mlir::kernels
