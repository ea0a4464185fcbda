// ONNX's quantization operators. With constant parameters they become the dialect's conversions
// around float operators, and otherwise the arithmetic that defines them.

#include "Folded.h"
#include "GraphImporter.h"
#include "Quantized.h"

namespace mlir::model::onnx {
namespace {

bool isSingle(Value value) { return isStatic(sizesOf(value)) && product(sizesOf(value)) == 1; }

/// The quantized type of a tensor with one constant scale, or null.
Type uniformType(Node &n, const Parameters &p, DType type) {
  if (!contains(kByteTypes, type) || !isSingle(p.scale) ||
      (p.zero && (!isSingle(p.zero) || dtypeOf(p.zero) != type)))
    return {};
  const std::optional<double> scale = n.tryScalar(p.scale), zero = p.zero ? n.tryScalar(p.zero) : 0;
  return scale && zero && *scale > 0 && std::isnormal(float(*scale))
             ? toType(n.context(), {float(*scale), int16_t(*zero), type})
             : Type();
}

/// Lines a scale or a zero point up with x: for the tensor, for one axis, or for blocks along it.
Value lineUp(Node &n, Value parameter, Value x, const Parameters &p) {
  if (isSingle(parameter))
    return n.reshape(parameter, {});
  const int64_t axis = n.axisIn(p.axis, rankOf(x));
  if (p.block > 0)
    return n.gather(parameter, n.div(n.indices(n.dims(x)[axis]), n.ints(p.block)), axis);
  return n.unsqueeze(parameter, iota(1, rankOf(x) - axis));
}

/// The cast saturates.
Value roundTo(Node &n, Value scaled, Value zero, DType type) {
  Value rounded = n.op<RoundOp>(n.cast(scaled, DType::F32));
  return n.cast(zero ? n.add(rounded, n.cast(zero, DType::F32)) : rounded, type);
}

Value quantizeIn(Node &n, Value x, const Parameters &p, DType type, DType precision) {
  if (Type uniform = precision == DType::F32 ? uniformType(n, p, type) : Type())
    return n.op<QuantizeOp>(n.cast(x, precision), uniform);
  return roundTo(n, n.div(n.cast(x, precision), n.cast(lineUp(n, p.scale, x, p), precision)),
                 p.zero ? lineUp(n, p.zero, x, p) : Value(), type);
}

Parameters parametersOf(Node &n) {
  return {n.input(1), n.optional(2), n.integer("axis", 1), n.integer("block_size", 0)};
}

void quantizeLinear(Node &n) {
  n.ignore({"saturate"});
  const Parameters p = parametersOf(n);
  const int64_t declared = n.integer("output_dtype", 0);
  const bool isNibble = isNibbleType(declared);
  const DType type = isNibble ? (declared == kInt4 ? DType::I8 : DType::U8)
                              : n.type("output_dtype", p.zero ? dtypeOf(p.zero) : DType::U8);
  Value result = quantizeIn(n, n.input(0), p, type, n.type("precision", dtypeOf(p.scale)));
  if (isNibble || n.importer.nibbles.contains(p.zero)) {
    const double least = type == DType::I8 ? -8 : 0;
    result = n.op<MinOp>(n.op<MaxOp>(result, n.scalar(type, least)), n.scalar(type, least + 15));
    n.importer.nibbles.insert(result);
  }
  n.output(result);
}

void dequantizeLinear(Node &n) {
  n.output(n.cast(dequantized(n, n.input(0), parametersOf(n)),
                  n.type("output_dtype", dtypeOf(n.input(1)))));
}

/// A vector of parameters for the left operand has one for each row.
Value byRow(Node &n, Value parameter) {
  return parameter && rankOf(parameter) == 1 && sizesOf(parameter)[0] != 1
             ? n.unsqueeze(parameter, {1})
             : parameter;
}

/// Whether the parameters of a QLinear operator's input, weight and result are constants that a
/// quantized layer can take.
bool fitsLayer(Node &n) {
  return uniformType(n, Parameters::at(n, 1), dtypeOf(n.input(0))) &&
         uniformType(n, Parameters::at(n, 6), dtypeOf(n.input(7))) && rankOf(n.input(4)) <= 1 &&
         rankOf(n.input(5)) <= 1;
}

/// Turns the integer sums of a QLinear operator into its result.
Value requantize(Node &n, Value sums, Value inputScale, Value weightScale) {
  auto real = [&](Value value) { return n.cast(value, DType::F32); };
  Value factor = n.div(n.mul(real(inputScale), real(weightScale)), real(n.input(6)));
  return roundTo(n, n.mul(real(sums), factor), n.input(7), dtypeOf(n.input(7)));
}

void qLinearMatmul(Node &n) {
  if (!fitsLayer(n))
    return n.output(requantize(n, integerMatmul(n, n.input(0), n.input(3), n.input(2), n.input(5)),
                               byRow(n, n.input(1)), n.input(4)));
  Value product = n.matmul(dequantized(n, n.input(0), Parameters::at(n, 1)),
                           dequantized(n, n.input(3), Parameters::at(n, 4, -1)));
  n.output(quantized(n, product, Parameters::at(n, 6)));
}

Value integerConv(Node &n, Value x, Value weight, Value xZero, Value weightZero) {
  const Sliding s = convSliding(n, weight);
  Value zeros = n.expand(weightZero ? weightZero : n.scalarLike(weight, 0), n.dims(weight)[0]);
  Value sums = n.op<IntegerConvOp>(n.moveAxis(x, 1, -1), n.moveAxis(weight, 1, -1),
                                   xZero ? n.reshape(xZero, {}) : n.scalarLike(x, 0), zeros,
                                   n.integer("group", 1), s.strides, s.dilations, s.pads, s.padding,
                                   Layout::ChannelsLast);
  return n.moveAxis(sums, -1, 1);
}

void qLinearConv(Node &n) {
  Value x = n.input(0, 3), weight = n.input(3, 3), bias = n.optional(8);
  if (!fitsLayer(n)) {
    Value sums = integerConv(n, x, weight, n.input(2), n.input(5));
    return n.output(requantize(n, bias ? n.add(sums, n.perChannel(bias, sums)) : sums, n.input(1),
                               n.perChannel(n.reshape(n.input(4), -1), sums)));
  }
  if (bias)
    bias = n.mul(n.cast(bias, DType::F32), n.mul(n.input(1), n.input(4)));
  Value input = dequantized(n, x, Parameters::at(n, 1));
  Value result = importConv(n, input, dequantized(n, weight, Parameters::at(n, 4, 0)), bias);
  n.output(quantized(n, result, Parameters::at(n, 6)));
}

} // namespace

Value dequantized(Node &n, Value x, const Parameters &p) {
  if (contains(kByteTypes, dtypeOf(x)) && rankOf(x) >= 2) {
    const bool isWhole = isSingle(p.scale) && (!p.zero || isSingle(p.zero));
    const Granularity granularity{isWhole ? 0 : n.axisIn(p.axis, rankOf(x)), isWhole ? 0 : p.block,
                                  n.importer.nibbles.contains(x)};
    if (Value stored = folded(n, x); isConstant(stored)) {
      GraphBuilder named(n.builder, x.getLoc());
      if (Value weight =
              dequantizeStored(named, stored, folded(n, p.scale), folded(n, p.zero), granularity))
        return weight;
    }
  }
  if (Type uniform = uniformType(n, p, dtypeOf(x)))
    return n.op<DequantizeOp>(x, uniform);
  Value steps = n.cast(x, DType::I32);
  if (p.zero)
    steps = n.sub(steps, n.cast(lineUp(n, p.zero, x, p), DType::I32));
  return n.mul(n.cast(steps, DType::F32), n.cast(lineUp(n, p.scale, x, p), DType::F32));
}

Value quantized(Node &n, Value x, const Parameters &p, DType otherwise) {
  return quantizeIn(n, x, p, p.zero ? dtypeOf(p.zero) : otherwise, DType::F32);
}

Value integerMatmul(Node &n, Value a, Value b, Value aZero, Value bZero) {
  const bool isRow = rankOf(a) == 1, isColumn = rankOf(b) == 1;
  a = isRow ? n.unsqueeze(a, {0}) : a;
  b = isColumn ? n.unsqueeze(b, {1}) : b;
  auto linedUp = [&](Value zero, Value operand) {
    return n.toRank(zero ? zero : n.scalarLike(operand, 0), rankOf(operand));
  };
  Value sums = n.op<IntegerMatmulOp>(a, b, linedUp(byRow(n, aZero), a), linedUp(bZero, b));
  IntList added;
  if (isRow)
    added.push_back(rankOf(sums) - 2);
  if (isColumn)
    added.push_back(rankOf(sums) - 1);
  return n.squeeze(sums, added);
}

void addQuantizedOps(Handlers &ops) {
  ops["ConvInteger"] = [](Node &n) {
    n.output(integerConv(n, n.input(0, 3), n.input(1, 3), n.optional(2), n.optional(3)));
  };
  ops["DequantizeLinear"] = ops["com.microsoft.DequantizeLinear"] = dequantizeLinear;
  ops["DynamicQuantizeLinear"] = [](Node &n) {
    n.outputs(n.create<DynamicQuantizeOp>(n.input(0))->getResults());
  };
  ops["MatMulInteger"] = [](Node &n) {
    n.output(integerMatmul(n, n.input(0), n.input(1), n.optional(2), n.optional(3)));
  };
  ops["QLinearConv"] = qLinearConv;
  ops["QLinearMatMul"] = qLinearMatmul;
  ops["QuantizeLinear"] = ops["com.microsoft.QuantizeLinear"] = quantizeLinear;
  addMicrosoftQuantizedOps(ops);
}

} // namespace mlir::model::onnx
