#include "model-mlir/Quantization/StoredWeights.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Ops/StoredIntegers.h"

namespace mlir::model {

ElementsAttr makeElements(MLIRContext *context, DType type, const Shape &shape,
                          function_ref<void(const Tensor &)> fill) {
  auto memory = std::make_shared<std::vector<std::byte>>(product(shape) * byteWidth(type));
  fill({type, shape, memory->data()});
  return borrowConstant(tensorType(context, type, shape), *memory, memory);
}

static ElementsAttr packIntegers(MLIRContext *context, const WeightSource &source) {
  constexpr int64_t kTile = 64;
  const int64_t rows = source.shape[0], features = product(source.shape, 1),
                rowBytes = divideUp(features * source.bits, 8);
  const bool isWhole = source.bits == 8;
  auto fill = [&](const Tensor &bytes) {
    // In tiles, since the source is often transposed.
    for (int64_t first = 0; first < features; first += kTile) {
      for (int64_t row = 0; row < rows; ++row) {
        uint8_t *to = bytes.as<uint8_t>() + row * rowBytes;
        for (int64_t k = first; k < std::min(features, first + kTile); ++k)
          storeInteger(to, k, source.bits, source.integer(row, k));
      }
    }
  };
  return isWhole ? makeElements(context, DType::I8, source.shape, fill)
                 : makeElements(context, DType::U8, {rows, rowBytes}, fill);
}

Value buildWeight(GraphBuilder &b, const WeightSource &source) {
  const int64_t features = source.shape.back(),
                groups = source.groupSize ? divideUp(features, source.groupSize) : 1;
  bool isSymmetric = true;
  auto perGroup = [&](DType type, auto element) {
    return makeElements(b.context(), type, {source.shape[0], groups}, [&](const Tensor &tensor) {
      for (int64_t i = 0, count = tensor.size(); i < count; ++i)
        storeElement(tensor, i, element(i / groups, i % groups));
    });
  };
  const ElementsAttr zeros = perGroup(DType::I8, [&](int64_t row, int64_t group) {
    const int zero = source.zero(row, group);
    isSymmetric &= zero == 0;
    return zero;
  });
  if (isSymmetric)
    discardConstant(zeros);
  return b.op<DequantizeWeightOp>(
      b.constant(source.stored ? source.stored : packIntegers(b.context(), source)),
      b.constant(perGroup(source.scaleType, source.scale)),
      isSymmetric ? Value() : b.constant(zeros), features, source.bits,
      groups == 1 ? 0 : source.groupSize);
}

Value dequantizeStored(GraphBuilder &b, Value integers, Value scale, Value zero,
                       Granularity granularity) {
  std::optional<ConstantData> data = ConstantData::of(integers), scales = ConstantData::of(scale),
                              zeros = ConstantData::of(zero);
  if (!data || !scales || (zero && (!zeros || zeros->type != data->type)) ||
      !contains(kByteTypes, data->type) || !contains(kWeightTypes, scales->type) ||
      data->shape.size() < 2 || data->bytes().empty())
    return {};
  const Shape &shape = data->shape;
  const auto rank = int64_t(shape.size());
  const int64_t axis = granularity.axis, block = granularity.block, size = shape[axis],
                inner = product(shape, axis + 1), groups = block > 0 ? divideUp(size, block) : 1;
  Shape parameterShape = block > 0 ? shape : Shape{size};
  if (block > 0)
    parameterShape[axis] = groups;
  auto fits = [&](const ConstantData &parameter) {
    return product(parameter.shape) == 1 ||
           (block > 0 ? parameter.shape == parameterShape : product(parameter.shape) == size);
  };
  if (!fits(*scales) || (zeros && !fits(*zeros)) || (groups > 1 && block > INT16_MAX))
    return {};

  // With blocks, a row is a line along the axis. Otherwise it is a slice across it.
  IntList perm = iota(0, rank);
  perm.erase(perm.begin() + axis);
  perm.insert(block > 0 ? perm.end() : perm.begin(), axis);
  Shape moved;
  for (int64_t from : perm)
    moved.push_back(shape[from]);
  auto at = [&](int64_t along, int64_t across, int64_t length) {
    return inner == 1 ? across * length + along
                      : (across / inner * length + along) * inner + across % inner;
  };
  auto parameter = [&](const Tensor &tensor, int64_t row, int64_t group) {
    return loadElement<float>(tensor, tensor.size() == 1 ? 0
                                      : block > 0        ? at(group, row, groups)
                                                         : row);
  };
  const bool isSigned = data->type == DType::I8,
             halves =
                 granularity.nibbles && (block > 0 || (rank == 2 && product(scales->shape) > 1));
  const int middle = isSigned ? 0 : granularity.nibbles ? 8 : 128;
  const Tensor scaleTensor = scales->aligned(), zeroTensor = zeros ? zeros->aligned() : Tensor();
  const auto *bytes = reinterpret_cast<const uint8_t *>(data->bytes().data());
  const bool isLaidOut = isSigned && !halves && llvm::is_sorted(perm) && (block <= 0 || rank == 2);
  Value rows = buildWeight(
      b, {block > 0 ? Shape{product(shape) / size, size} : moved, halves ? 4 : 8,
          std::max<int64_t>(block, 0), scales->type,
          [&](int64_t row, int64_t k) {
            const uint8_t byte = bytes[block > 0 ? at(k, row, size) : at(row, k, size)];
            return isSigned ? int8_t(byte) : byte - middle;
          },
          [&](int64_t row, int64_t group) { return parameter(scaleTensor, row, group); },
          [&](int64_t row, int64_t group) {
            return (zeros ? int(parameter(zeroTensor, row, group)) : 0) - middle;
          },
          isLaidOut ? integers.getDefiningOp<ConstantOp>().getValue() : ElementsAttr()});
  releasePages(b.context(), data->bytes());
  IntList back(rank);
  for (auto [to, from] : llvm::enumerate(perm))
    back[from] = int64_t(to);
  return b.permute(sizesOf(rows) == moved ? rows : b.reshape(rows, {moved.begin(), moved.end()}),
                   back);
}

} // namespace mlir::model
