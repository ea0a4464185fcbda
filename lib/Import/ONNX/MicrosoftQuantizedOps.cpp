// The operators that ONNX Runtime's quantization tools write.

#include "GraphImporter.h"
#include "Quantized.h"
#include "model-mlir/Ops/Scalars.h"

namespace mlir::model::onnx {
namespace {

/// Input `index` with its scale and zero point after it, as floats.
Value operand(Node &n, size_t index, int64_t axis = 1) {
  return dequantized(n, n.input(index), Parameters::at(n, index + 1, axis));
}

/// An operator whose first input is quantized and whose result's parameters are at `index`.
Handler toBytes(size_t index, std::function<Value(Node &)> compute) {
  return [index, compute = std::move(compute)](Node &n) {
    n.output(quantized(n, compute(n), Parameters::at(n, index), dtypeOf(n.input(0))));
  };
}

Value withChannelsFirst(Node &n, function_ref<Value(Value)> pool) {
  Value x = dequantized(n, n.input(0, 3), Parameters::at(n, 1));
  return n.flag("channels_last") ? n.moveAxis(pool(n.moveAxis(x, -1, 1)), 1, -1) : pool(x);
}

Value softmax(Node &n) {
  Value x = operand(n, 0);
  const int64_t axis = n.axis(x, -1);
  // Before opset 13 it worked on all the axes from `axis` on.
  return n.integer("opset") >= 13 ? n.op<SoftmaxOp>(x, axis)
                                  : n.viewAs(n.op<SoftmaxOp>(n.flattenFrom(x, axis), axis), x);
}

void concat(Node &n) {
  SmallVector<Value> parts = {operand(n, 2)};
  for (size_t i = 5; i < n.numInputs(); i += 3)
    parts.push_back(operand(n, i));
  n.output(quantized(n, n.concat(parts, n.axis(parts[0])), Parameters::at(n, 0)));
}

void gemm(Node &n) {
  const bool isTransposed = n.flag("transB");
  Value a = operand(n, 0), b = operand(n, 3, isTransposed ? 0 : 1);
  Value result =
      n.matmul(n.flag("transA") ? n.moveAxis(a, 0, 1) : a, isTransposed ? n.moveAxis(b, 0, 1) : b);
  if (Value bias = n.optional(6))
    result = n.add(result, n.mul(n.cast(bias, DType::F32), n.mul(n.input(1), n.input(4))));
  result = n.mul(result, n.real("alpha", 1));
  n.output(n.optional(7) ? quantized(n, result, Parameters::at(n, 7)) : result);
}

Value withBias(Node &n, Value result, size_t index) {
  return n.optional(index) ? n.add(result, n.input(index)) : result;
}

Value rounded(Node &n, Value x) { return n.op<FakeQuantizeOp>(x, InputRounding::PerTensor); }

void matmulIntegerToFloat(Node &n) {
  Value sums = integerMatmul(n, n.input(0), n.input(1), n.optional(4), n.optional(5));
  auto real = [&](Value value) { return n.cast(value, DType::F32); };
  Value product = n.mul(real(sums), n.mul(real(n.input(2)), real(n.input(3))));
  n.output(withBias(n, n.cast(product, dtypeOf(n.input(2))), 6));
}

/// Its weights are [directions, in, gates], with scales for each direction, or for each gate too.
void dynamicLstm(Node &n) {
  auto weight = [&](size_t index, size_t scale) {
    Value stored = n.input(index, 3, 3);
    const DimList sizes = n.dims(stored);
    auto perRow = [&](Value parameter) {
      return n.expand(n.view(parameter, {sizes[0], 1, -1}), {sizes[0], 1, sizes[2]});
    };
    return n.moveAxis(dequantized(n, stored,
                                  {perRow(n.input(scale)), perRow(n.input(scale + 1)), 1,
                                   n.staticSize(stored, 1)}),
                      1, 2);
  };
  Value input = rounded(n, n.input(0, 3, 3)), first = weight(1, 8);
  importLstm(n, input, first, weight(2, 10));
}

/// A constant of ui8 that holds rows of unsigned integers, the first in the lowest bits.
class PackedRows {
public:
  PackedRows(Node &n, size_t index, int64_t rows, int64_t count, int64_t bits, const char *what)
      : data(ConstantData::of(n.input(index))), bits(bits), stride(divideUp(count * bits, 8)) {
    if (!data || data->type != DType::U8)
      fail(what, " must be a constant of ui8");
    if (data->bytes().size() % rows || int64_t(data->bytes().size()) / rows != stride)
      fail(what, " has ", data->bytes().size(), " bytes, which is not ", rows, " rows of ", stride);
  }

  int operator()(int64_t row, int64_t i) const {
    return int(data->bytes()[row * stride + i * bits / 8]) >> i * bits % 8 & ((1 << bits) - 1);
  }

private:
  std::optional<ConstantData> data;
  int64_t bits, stride;
};

/// The weight of MatMulNBits or GatherBlockQuantized: `rows` rows, each stored as `stored`
/// integers.
Value blockedWeight(Node &n, std::array<size_t, 3> inputs, int64_t rows, int64_t features,
                    int64_t stored, int64_t bits, int64_t block) {
  const int64_t groups = divideUp(features, block), middle = bits == 8 ? 128 : 8;
  const PackedRows integers(n, inputs[0], rows, stored, bits, "the weight");
  std::optional<ConstantData> scales = ConstantData::of(n.input(inputs[1]));
  if (!scales || !contains(kWeightTypes, scales->type) || product(scales->shape) != rows * groups)
    fail("the scales must be a constant of ", rows, " by ", groups, " floats");
  std::optional<PackedRows> zeros;
  if (n.optional(inputs[2]))
    zeros.emplace(n, inputs[2], rows, groups, bits, "the zero points");
  const Tensor factors = scales->aligned();
  auto constant = n.input(inputs[0]).getDefiningOp<ConstantOp>();
  GraphBuilder named(n.builder, constant.getLoc());
  return buildWeight(
      named,
      {{rows, features},
       bits == 8 ? 8 : 4,
       block,
       scales->type,
       [&](int64_t row, int64_t k) { return int(integers(row, k) - middle); },
       [&](int64_t row, int64_t group) {
         return loadElement<float>(factors, row * groups + group);
       },
       [&](int64_t row, int64_t group) {
         return int((zeros ? (*zeros)(row, group) : 1 << (bits - 1)) - middle);
       },
       bits == 4 && stored == features
           ? reshapeConstant(constant.getValue(), constant.getType().clone({rows, features / 2}))
           : ElementsAttr()});
}

void checkBlocks(int64_t bits, int64_t block) {
  if (bits != 2 && bits != 4 && bits != 8)
    fail("weights of ", bits, " bits are not supported; 2, 4 and 8 are");
  if (block < 8 || block % 8 || block > INT16_MAX)
    fail("a block size of ", block, " is not supported");
}

void matmulNBits(Node &n) {
  constexpr int64_t kInt8Accuracy = 4;
  const int64_t features = n.integer("K"), rows = n.integer("N"), bits = n.integer("bits", 4),
                block = n.integer("block_size");
  checkBlocks(bits, block);
  if (features < 1 || features > INT32_MAX || rows < 1 || rows > INT32_MAX)
    fail("K and N are out of range");
  n.refuseInput(4, "a list of group indices");
  n.expect("weight_prepacked", 0);
  Value weight = blockedWeight(n, {1, 2, 3}, rows, features, roundUp(features, block), bits, block);
  Value x = n.cast(n.input(0, 1), DType::F32), bias = n.optional(5);
  if (n.integer("accuracy_level", 0) == kInt8Accuracy)
    x = n.op<FakeQuantizeOp>(x, InputRounding::PerRow, block);
  n.output(
      n.cast(n.linear(x, weight, bias ? n.cast(bias, DType::F32) : bias), dtypeOf(n.input(0))));
}

void gatherBlockQuantized(Node &n) {
  Value data = n.input(0, 2), table;
  const int64_t axis = n.integer("quantize_axis", 1), block = n.integer("block_size", 128),
                bits = n.integer("bits", 4);
  checkBlocks(bits, block);
  if (n.importer.nibbles.contains(data)) {
    table = dequantized(n, data, {n.input(2), n.optional(3), axis, block});
  } else {
    if (rankOf(data) != 2 || n.axisIn(axis, 2) != 1 || !isConstant(data) || !product(sizesOf(data)))
      fail("data of ui8 must be a constant matrix whose rows are quantized");
    const int64_t features = sizesOf(data)[1] * 8 / bits;
    table = blockedWeight(n, {0, 2, 3}, sizesOf(data)[0], features, features, bits, block);
  }
  n.output(n.cast(n.gather(table, n.input(1), n.axisIn(n.integer("gather_axis", 0), rankOf(data))),
                  dtypeOf(n.input(2))));
}

} // namespace

void addMicrosoftQuantizedOps(Handlers &ops) {
  auto add = [&](const std::string &name, Handler handler) {
    ops["com.microsoft." + name] = std::move(handler);
  };
  add("DynamicQuantizeLSTM", dynamicLstm);
  add("DynamicQuantizeMatMul", [](Node &n) {
    Value x = rounded(n, n.input(0));
    n.output(withBias(n, n.matmul(x, operand(n, 1, -1)), 4));
  });
  add("GatherBlockQuantized", gatherBlockQuantized);
  add("MatMulIntegerToFloat", matmulIntegerToFloat);
  add("MatMulNBits", matmulNBits);
  add("QGemm", gemm);
  add("QLinearAdd", toBytes(6, [](Node &n) { return n.add(operand(n, 0), operand(n, 3)); }));
  add("QLinearMul", toBytes(6, [](Node &n) { return n.mul(operand(n, 0), operand(n, 3)); }));
  add("QLinearAveragePool", toBytes(3, [](Node &n) {
        return withChannelsFirst(n, [&](Value x) { return importQuantizedAveragePool(n, x); });
      }));
  add("QLinearConcat", concat);
  add("QLinearGlobalAveragePool", toBytes(3, [](Node &n) {
        return withChannelsFirst(
            n, [&](Value x) { return n.reduce<ReduceMeanOp>(x, iota(2, rankOf(x))); });
      }));
  add("QLinearLeakyRelu",
      toBytes(3, [](Node &n) { return n.op<LeakyReluOp>(operand(n, 0), n.real("alpha", 0.01)); }));
  add("QLinearSigmoid", toBytes(3, [](Node &n) { return n.op<SigmoidOp>(operand(n, 0)); }));
  add("QLinearSoftmax", toBytes(3, softmax));
  add("QLinearWhere", [](Node &n) {
    Value onTrue = operand(n, 1);
    n.output(quantized(n, n.where(n.input(0), onTrue, operand(n, 4)), Parameters::at(n, 7)));
  });
}

} // namespace mlir::model::onnx
