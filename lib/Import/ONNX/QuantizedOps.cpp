// Quantization operators, as the integer and float arithmetic that defines them.

#include "Node.h"

namespace mlir::model::onnx {
namespace {

/// Lines a scale or a zero point up with x: for the tensor, for one axis, or for blocks along it.
Value lineUp(Node &n, Value parameter, Value x) {
  const int64_t block = n.integer("block_size", 0);
  n.ignore({"axis"});
  if (block > 0)
    return n.gather(parameter, n.div(n.indices(n.dims(x)[n.axis(x, 1)]), n.ints(block)),
                    n.axis(x, 1));
  return product(sizesOf(parameter)) == 1
             ? n.reshape(parameter, {})
             : n.unsqueeze(parameter, iota(1, rankOf(x) - n.axis(x, 1)));
}

/// The cast saturates.
Value quantize(Node &n, Value scaled, Value zero, DType type) {
  return n.cast(n.add(n.op("round", scaled), n.cast(zero, DType::F32)), type);
}

Value centred(Node &n, Value x, Value zero) {
  return zero ? n.sub(n.cast(x, DType::I32), n.cast(zero, DType::I32)) : n.cast(x, DType::I32);
}

void quantizeLinear(Node &n) {
  n.ignore({"saturate"});
  Value x = n.input(0), zero = n.optional(2);
  const DType precision = n.type("precision", dtypeOf(n.input(1))),
              type = n.type("output_dtype", zero ? dtypeOf(zero) : DType::U8);
  Value scaled =
      n.cast(n.div(n.cast(x, precision), n.cast(lineUp(n, n.input(1), x), precision)), DType::F32);
  n.output(quantize(n, scaled, zero ? lineUp(n, zero, x) : n.scalar(type, 0), type));
}

void dequantizeLinear(Node &n) {
  Value x = n.input(0),
        steps =
            n.cast(centred(n, x, n.optional(2) ? lineUp(n, n.input(2), x) : Value()), DType::F32);
  n.output(n.cast(n.mul(steps, n.cast(lineUp(n, n.input(1), x), DType::F32)),
                  n.type("output_dtype", dtypeOf(n.input(1)))));
}

void dynamicQuantizeLinear(Node &n) {
  Value x = n.input(0);
  auto extreme = [&](StringRef kind) {
    return n.op(kind, {n.reduce(kind, x, iota(0, rankOf(x)), false), n.scalarLike(x, 0)});
  };
  Value low = extreme("min"), range = n.sub(extreme("max"), low);
  Value scale = n.where(n.op("equal", {range, n.scalarLike(x, 0)}), n.scalarLike(x, 1),
                        n.div(range, n.scalarLike(x, 255)));
  Value zero = n.cast(n.op("round", n.op("neg", n.div(low, scale))), DType::U8);
  n.outputs({quantize(n, n.div(x, scale), zero, DType::U8), scale, zero});
}

/// A vector of parameters for the left operand has one for each row.
Value byRow(Node &n, Value parameter) {
  return parameter && rankOf(parameter) == 1 && sizesOf(parameter)[0] != 1
             ? n.unsqueeze(parameter, {1})
             : parameter;
}

void qLinearMatmul(Node &n) {
  Value sums =
      n.matmul(centred(n, n.input(0), byRow(n, n.input(2))), centred(n, n.input(3), n.input(5)));
  auto scale = [&](size_t index) { return n.cast(n.input(index), DType::F32); };
  Value factor = n.div(n.mul(byRow(n, scale(1)), scale(4)), scale(6));
  n.output(quantize(n, n.mul(n.cast(sums, DType::F32), factor), n.input(7), dtypeOf(n.input(7))));
}

} // namespace

void addQuantizedOps(Handlers &ops) {
  ops["DequantizeLinear"] = dequantizeLinear;
  ops["DynamicQuantizeLinear"] = dynamicQuantizeLinear;
  ops["MatMulInteger"] = [](Node &n) {
    n.output(n.matmul(centred(n, n.input(0), byRow(n, n.optional(2))),
                      centred(n, n.input(1), n.optional(3))));
  };
  ops["QLinearMatMul"] = qLinearMatmul;
  ops["QuantizeLinear"] = quantizeLinear;
}

} // namespace mlir::model::onnx
