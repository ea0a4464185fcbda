// The operators that PT2E and torchao leave in a graph. With constant parameters they become the
// dialect's conversions around float operators, and otherwise the arithmetic that defines them.

#include "Folded.h"
#include "Node.h"
#include "TryFirst.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Quantization/StoredWeights.h"

namespace mlir::model::torch {
namespace {

/// The length, along each axis, of the blocks that share a scale.
class Blocks {
public:
  static constexpr int64_t kWhole = 0;
  using Reader = Blocks (*)(Node &, Value);

  static Blocks perTensor(Node &, Value x) { return Blocks(IntList(rankOf(x), kWhole)); }
  static Blocks perChannel(Node &n, Value x) {
    IntList lengths(rankOf(x), kWhole);
    lengths[n.axisIn(n.integer("axis"), rankOf(x))] = 1;
    return Blocks(lengths);
  }
  static Blocks perToken(Node &n, Value x) { return alongRows(n, x, kWhole); }
  static Blocks perGroup(Node &n, Value x) { return alongRows(n, x, n.integer("group_size", 128)); }
  static Blocks stated(Node &n, Value x) {
    const DimList given = n.sizes("block_size");
    if (int64_t(given.size()) != rankOf(x))
      fail("the block's rank is not that of ", n.describe(x));
    IntList lengths;
    for (auto [length, size] : llvm::zip(given, sizesOf(x)))
      lengths.push_back(lengthOf(length.isKnown() ? length.value() : kWhole, size));
    return Blocks(lengths);
  }

  /// `x` with two axes for each that has groups.
  Value split(Node &n, Value x) const {
    return hasGroups() ? n.view(x, sizes(n, x, /*ofParameter=*/false)) : x;
  }
  Value merge(Node &n, Value blocks, Value x) const {
    return hasGroups() ? n.viewAs(blocks, x) : blocks;
  }
  /// Lines a scale or a zero point up with what `split` gives, as f32.
  Value lineUp(Node &n, Value parameter, Value x) const {
    parameter = n.cast(parameter, DType::F32);
    return isSingle(parameter) ? n.reshape(parameter, {}) : n.view(parameter, sizes(n, x, true));
  }
  /// The axes of what `split` gives that run within a block.
  IntList innerAxes() const {
    IntList axes;
    for (int64_t axis = 0; int64_t length : lengths) {
      axis += length > 1;
      if (length != 1)
        axes.push_back(axis);
      ++axis;
    }
    return axes;
  }

  /// As ONNX would have it, if it can. One block may then stand for a whole row.
  std::optional<Granularity> granularity(const Shape &shape) const {
    const auto rank = int64_t(shape.size());
    const IntList varying = llvm::filter_to_vector(
        iota(0, rank), [&](int64_t axis) { return lengths[axis] != kWhole; });
    if (varying.size() <= 1 && !hasGroups())
      return Granularity{varying.empty() ? 0 : varying[0]};
    if (!areInRows(shape))
      return std::nullopt;
    return Granularity{rank - 1, lengths.back() == kWhole ? shape.back() : lengths.back()};
  }
  /// Whether no block has elements of two rows.
  bool areInRows(const Shape &shape) const {
    return llvm::all_of(iota(0, int64_t(shape.size()) - 1),
                        [&](int64_t axis) { return lengths[axis] == 1 || shape[axis] == 1; });
  }
  bool isWhole(size_t first = 0) const {
    return llvm::all_of(llvm::drop_begin(lengths, first),
                        [](int64_t length) { return length == kWhole; });
  }

  static bool isSingle(Value value) { return llvm::count(sizesOf(value), 1) == rankOf(value); }

private:
  explicit Blocks(IntList lengths) : lengths(std::move(lengths)) {}

  static int64_t lengthOf(int64_t length, int64_t size) {
    return length < 0 || (size != kDynamic && length >= size) ? kWhole : length;
  }
  static Blocks alongRows(Node &n, Value x, int64_t length) {
    IntList lengths(n.axisIn(-1, rankOf(x)), 1);
    lengths.push_back(lengthOf(length, sizesOf(x).back()));
    return Blocks(lengths);
  }
  bool hasGroups() const {
    return llvm::any_of(lengths, [](int64_t length) { return length > 1; });
  }
  DimList sizes(Node &n, Value x, bool ofParameter) const {
    DimList all;
    for (auto [length, size] : llvm::zip(lengths, n.dims(x))) {
      if (length != kWhole)
        all.push_back(floorDiv(size, length));
      if (length != 1)
        all.push_back(ofParameter ? 1 : length == kWhole ? size : length);
    }
    return all;
  }

  IntList lengths;
};

/// The integers that a node may use.
struct Range {
  Range(Node &n, DType type) {
    const double count = std::ldexp(1, int(8 * byteWidth(type)));
    const double least = contains(kSignedTypes, type) ? -count / 2 : 0;
    low = n.real("quant_min", least);
    high = n.real("quant_max", least + count - 1);
  }
  double steps() const { return high - low; }

  double low, high;
};

struct Parameters {
  explicit Parameters(Node &n) : scale(either(n, "scale", "scales")) {
    zero = either(n, "zero_point", "zero_points");
    if (!scale)
      fail("the scale is missing");
    if (zero && (product(sizesOf(zero)) == 0 || isFilledWithZeros(zero)))
      zero = {};
  }

  /// The quantized type of a tensor with one constant scale.
  std::optional<Uniform> uniform(Node &n, DType type) const {
    if (!contains(kByteTypes, type) || !Blocks::isSingle(scale) ||
        (zero && !Blocks::isSingle(zero)))
      return std::nullopt;
    const std::optional<double> step = n.tryScalar(scale), middle = zero ? n.tryScalar(zero) : 0;
    const double least = type == DType::I8 ? -128 : 0;
    if (!step || !middle || *step < 0 || !std::isnormal(float(*step)) ||
        *middle != std::clamp(std::trunc(*middle), least, least + 255))
      return std::nullopt;
    return Uniform{float(*step), int16_t(*middle), type};
  }

  Value scale, zero;

private:
  static bool isFilledWithZeros(Value value) {
    while (isa_and_nonnull<CastOp, ExpandOp, RefineOp, ReshapeOp>(value.getDefiningOp()))
      value = value.getDefiningOp()->getOperand(0);
    return constantScalar(value) == 0;
  }
  static Value either(Node &n, Key one, Key other) {
    return n.has(one) ? n.valueOf(n.argument(one)) : n.optional(other);
  }
};

/// `addsFirst` has the zero point added before the rounding, which moves its ties.
void quantize(Node &n, Blocks::Reader read, bool addsFirst) {
  n.ignore({"output_dtype"});
  Value x = n.cast(n.self(), DType::F32);
  const Blocks blocks = read(n, x);
  const Parameters p(n);
  const Range range(n, n.resultType());
  if (std::optional<Uniform> type = p.uniform(n, n.resultType())) {
    if (range.steps() < 255)
      x = n.clamp(x, (range.low - type->zeroPoint) * type->scale,
                  (range.high - type->zeroPoint) * type->scale);
    return n.output(n.op<QuantizeOp>(x, toType(n.context(), *type)));
  }
  Value steps = n.mul(blocks.split(n, x), n.div(n.scalarLike(x, 1), blocks.lineUp(n, p.scale, x)));
  if (!p.zero && contains(kByteTypes, n.resultType())) {
    steps = range.steps() < 255 ? n.clamp(steps, range.low, range.high) : steps;
    return n.output(
        n.op<QuantizeOp>(blocks.merge(n, steps, x), toType(n.context(), {1, 0, n.resultType()})));
  }
  steps = addsFirst ? steps : n.op<RoundOp>(steps);
  steps = p.zero ? n.add(steps, blocks.lineUp(n, p.zero, x)) : steps;
  steps = addsFirst ? n.op<RoundOp>(steps) : steps;
  n.output(n.cast(blocks.merge(n, n.clamp(steps, range.low, range.high), x), n.resultType()));
}

bool areIntegersWithin(Value constant, double low, double high) {
  std::optional<ConstantData> data = ConstantData::of(constant);
  if (!data)
    return false;
  const Tensor tensor = data->aligned();
  if (contains(kByteTypes, tensor.type))
    return llvm::all_of(data->bytes(),
                        [least = uint8_t(int(low)), span = int(high - low)](std::byte byte) {
                          return uint8_t(uint8_t(byte) - least) <= span;
                        });
  return llvm::all_of(llvm::seq(tensor.size()), [&](int64_t i) {
    const auto element = loadElement<double>(tensor, i);
    return element == std::clamp(std::trunc(element), low, high);
  });
}

/// Null unless the bytes and their parameters are constants that a quantized weight can hold.
Value dequantizeWeight(Node &n, Value bytes, const Parameters &p, const Blocks &blocks) {
  const DType type = dtypeOf(bytes);
  if (!contains(kByteTypes, type) || rankOf(bytes) < 2)
    return {};
  Value stored = folded(n, bytes);
  std::optional<Granularity> granularity = blocks.granularity(sizesOf(bytes));
  const double least = type == DType::I8 ? -128 : 0;
  if (!isConstant(stored) || !granularity ||
      (p.zero && !areIntegersWithin(folded(n, p.zero), least, least + 255)))
    return {};
  granularity->nibbles =
      Range(n, type).steps() < 16 && areIntegersWithin(stored, least / 16, least / 16 + 15);
  auto arranged = [&](Value parameter, DType wanted) {
    IntList sizes = llvm::to_vector(sizesOf(bytes));
    sizes.back() = -1;
    parameter = n.cast(parameter, wanted);
    return folded(n, granularity->block ? n.reshape(parameter, sizes) : parameter);
  };
  GraphBuilder named(n.builder, bytes.getLoc());
  return dequantizeStored(
      named, stored,
      arranged(p.scale, contains(kWeightTypes, dtypeOf(p.scale)) ? dtypeOf(p.scale) : DType::F32),
      p.zero ? arranged(p.zero, type) : p.zero, *granularity);
}

const NodeDef *producerOf(const Node &n, const Argument &value) {
  // Quantizers put these nodes next to each other.
  constexpr ptrdiff_t kMostDistance = 256;
  const NodeDef *first = &n.def - std::min(&n.def - n.scope.graph.nodes.data(), kMostDistance);
  for (const NodeDef *at = &n.def; value.isValue() && at-- != first;)
    if (llvm::is_contained(llvm::map_range(at->outputs, std::mem_fn(&Argument::text)), value.text))
      return at;
  return nullptr;
}

const Argument &argumentOf(const NodeDef &def, std::initializer_list<Text> names) {
  static const Argument none;
  for (const auto &[name, argument] : def.inputs)
    if (llvm::is_contained(names, name))
      return argument;
  return none;
}

/// The floats that the node's bytes were rounded from, over the 256 steps of their own range.
Value roundedOverOwnRange(Node &n) {
  const NodeDef *rounding = producerOf(n, n.argument(0));
  const NodeDef *choice = producerOf(n, argumentOf(n.def, {"scale", "scales"}));
  if (!rounding || !choice || choice->outputs.size() != 2 ||
      !StringRef(rounding->target).contains(".quantize_"))
    return {};
  const StringRef target = choice->target;
  const Argument &floats = argumentOf(*choice, {"input"});
  if (!target.contains(".choose_qparams.") && !target.contains("per_token_asymmetric") &&
      argumentOf(*choice, {"mapping_type"}).text != "ASYMMETRIC")
    return {};
  for (const NodeDef *def : {choice, rounding, &n.def}) {
    const Argument &low = argumentOf(*def, {"quant_min"}), &high = argumentOf(*def, {"quant_max"});
    if (low.kind != high.kind || (low.kind != Argument::None && high.real - low.real != 255) ||
        (def != choice &&
         (argumentOf(*def, {"scale", "scales"}).text != choice->outputs[0].text ||
          argumentOf(*def, {"zero_point", "zero_points"}).text != choice->outputs[1].text)))
      return {};
  }
  // What was rounded must be what the range came from, and not have been written since.
  Value x = n.valueOf(floats), source = n.self();
  while (source != x &&
         isa_and_nonnull<AddOp, CastOp, ClampOp, MulOp, RefineOp, ReshapeOp, RoundOp>(
             source.getDefiningOp()))
    source = source.getDefiningOp()->getOperand(0);
  return source == x && argumentOf(*rounding, {"input"}).text == floats.text ? x : Value();
}

void dequantize(Node &n, Blocks::Reader read) {
  n.ignore({"input_dtype", "out_dtype", "output_dtype", "quant_min", "quant_max"});
  Value x = n.self();
  const Blocks blocks = read(n, x);
  const Parameters p(n);
  if (Value weight = dequantizeWeight(n, x, p, blocks))
    return n.output(weight);
  if (std::optional<Uniform> type = p.uniform(n, dtypeOf(x)))
    return n.output(n.op<DequantizeOp>(x, toType(n.context(), *type)));
  if (contains(kByteTypes, dtypeOf(x)) && rankOf(x) > 0 && blocks.isWhole(rankOf(x) - 1) &&
      (blocks.isWhole() || blocks.areInRows(sizesOf(x))))
    if (Value floats = roundedOverOwnRange(n))
      return n.output(n.op<FakeQuantizeOp>(
          n.cast(floats, DType::F32),
          blocks.areInRows(sizesOf(x)) ? InputRounding::PerRow : InputRounding::PerTensor));
  Value steps = blocks.split(n, n.cast(x, DType::F32));
  steps = p.zero ? n.sub(steps, blocks.lineUp(n, p.zero, x)) : steps;
  n.output(blocks.merge(n, n.mul(steps, blocks.lineUp(n, p.scale, x)), x));
}

/// The ends of each block's range, which holds zero.
struct Extremes {
  Extremes(Node &n, Blocks::Reader read) : n(n) {
    Value x = n.cast(n.self(), DType::F32), zero = n.scalarLike(x, 0);
    const Blocks blocks = read(n, x);
    x = blocks.split(n, x);
    least = n.op<MinOp>(n.reduce<ReduceMinOp>(x, blocks.innerAxes()), zero);
    most = n.op<MaxOp>(n.reduce<ReduceMaxOp>(x, blocks.innerAxes()), zero);
    magnitude = n.reduce<ReduceMaxOp>(n.op<AbsOp>(x), blocks.innerAxes());
  }

  Value over(Value value, double divisor) const {
    return n.div(value, n.scalarLike(value, divisor));
  }

  void outputSymmetric(Value scale, double epsilon, double zero) const {
    output(n.clamp(scale, epsilon, INFINITY), n.expand(n.scalarLike(scale, zero), n.dims(scale)));
  }
  void outputAsymmetric(const Range &range, double epsilon) const {
    Value scale = n.clamp(over(n.sub(most, least), range.steps()), epsilon, INFINITY);
    output(scale, n.clamp(n.sub(n.scalarLike(scale, range.low), n.op<RoundOp>(n.div(least, scale))),
                          range.low, range.high));
  }

  Node &n;
  Value least, most, magnitude;

private:
  /// The graph declares which of the axes of size 1 stay.
  void output(Value scale, Value zero) const {
    n.ignore({"target_dtype", "scale_dtype", "zero_point_dtype", "keepdim"});
    const Shape declared =
        n.numOutputs() ? n.scope.graph.metaOf(n.def.outputs[0].text).shape() : Shape();
    const DimList dynamic = llvm::filter_to_vector(n.dims(scale), std::mem_fn(&Dim::isSymbolic));
    if (llvm::count(declared, kDynamic) != int64_t(dynamic.size()))
      fail("the scales are ", n.describe(scale), ", but the graph declares ",
           Piece::sizes(declared.span()));
    const Dim *next = dynamic.begin();
    const DimList sizes = llvm::map_to_vector(
        declared, [&](int64_t size) { return size == kDynamic ? *next++ : size; });
    n.output(n.view(scale, sizes));
    n.output(n.view(zero, sizes));
  }
};

DType typeNamedBy(Node &n, Key key) { return TensorMeta{n.argument(key).integer}.dtype(); }

void chooseAffine(Node &n) {
  const Extremes e(n, Blocks::stated);
  const Range range(n, typeNamedBy(n, "target_dtype"));
  const Text mapping = n.text("mapping_type", "");
  const double epsilon = n.real("eps", std::numeric_limits<float>::min()),
               middle = std::trunc((range.high + range.low + 1) / 2);
  if (mapping == "ASYMMETRIC")
    e.outputAsymmetric(range, epsilon);
  else if (mapping == "SYMMETRIC")
    e.outputSymmetric(e.over(e.magnitude, range.steps() / 2), epsilon, middle);
  else if (mapping == "SYMMETRIC_NO_CLIPPING_ERR")
    e.outputSymmetric(n.op<MaxOp>(e.over(e.least, range.low), e.over(e.most, range.high)), epsilon,
                      middle);
  else
    fail("there is no mapping '", mapping, "'");
}

void chooseSymmetric(Node &n) {
  const Extremes e(n, Blocks::perTensor);
  const DType type = typeNamedBy(n, "dtype");
  e.outputSymmetric(e.over(e.magnitude, Range(n, type).steps() / 2), n.real("eps"),
                    type == DType::U8 ? 128 : 0);
}

void chooseSymmetricPerToken(Node &n) {
  const Extremes e(n, Blocks::perToken);
  e.outputSymmetric(e.over(e.magnitude, 127), 1e-5 / 127, 0);
}

/// A constant matrix of i8, perhaps transposed, as a quantized weight with a scale of 1. Null for
/// any other value.
Value asUnscaledWeight(Node &n, Value matrix) {
  if (dtypeOf(matrix) != DType::I8 || rankOf(matrix) != 2)
    return {};
  if (auto permute = matrix.getDefiningOp<PermuteOp>()) {
    Value weight = asUnscaledWeight(n, permute.getInput());
    return weight ? n.permute(weight, IntList(permute.getPerm())) : weight;
  }
  GraphBuilder named(n.builder, matrix.getLoc());
  return dequantizeStored(named, matrix, n.scalar(DType::F32, 1), /*zero=*/{}, {});
}

/// torchao's layers of 8 bits cast their weight to floats, and scale the product afterwards.
Value productWithCastBytes(Node &n) {
  auto cast = n.tensor(1).getDefiningOp<CastOp>();
  Value weight = cast && contains(kWeightTypes, dtypeOf(cast))
                     ? asUnscaledWeight(n, cast.getInput())
                     : Value();
  return weight ? n.matmul(n.cast(n.self(), DType::F32), weight) : weight;
}

/// The floats that some bytes are. torchao moves signed ones up by 128, which a zero point can say.
Value asUnscaledInput(Node &n, Value bytes) {
  auto narrowed = bytes.getDefiningOp<CastOp>();
  auto moved = narrowed ? narrowed.getInput().getDefiningOp<AddOp>() : nullptr;
  auto widened = moved ? moved.getLhs().getDefiningOp<CastOp>() : nullptr;
  const bool isMoved = widened && dtypeOf(bytes) == DType::U8 && dtypeOf(widened) == DType::I32 &&
                       dtypeOf(widened.getInput()) == DType::I8 &&
                       n.tryScalar(moved.getRhs()) == 128 && rankOf(moved.getRhs()) == 0;
  bytes = isMoved ? widened.getInput() : bytes;
  return n.op<DequantizeOp>(bytes,
                            toType(n.context(), {1, int16_t(isMoved ? -128 : 0), dtypeOf(bytes)}));
}

/// With quantized inputs they take integer sums, less a constant, and cast those to floats.
Value castIntegerSums(Node &n) {
  auto difference = n.self().getDefiningOp<SubOp>();
  auto sums = (difference ? difference.getLhs() : n.self()).getDefiningOp<IntegerMatmulOp>();
  Value weight =
      sums && contains(kWeightTypes, n.resultType()) ? asUnscaledWeight(n, sums.getRhs()) : Value();
  if (!weight)
    return {};
  n.ignore({"copy", "other"});
  Value product = n.matmul(asUnscaledInput(n, sums.getLhs()), weight);
  return difference
             ? n.add(product, n.op<NegOp>(n.cast(folded(n, difference.getRhs()), DType::F32)))
             : product;
}

void integerProduct(Node &n) {
  auto zero = [&](Value like) { return n.toRank(n.scalarLike(like, 0), rankOf(like)); };
  n.output(n.op<IntegerMatmulOp>(n.self(), n.tensor(1), zero(n.self()), zero(n.tensor(1))));
}

void productWithScaledBytes(Node &n) {
  Value weight = asUnscaledWeight(n, n.tensor(1));
  n.output(n.mul(n.linear(n.cast(n.self(), DType::F32), weight ? weight : n.operand(1, DType::F32)),
                 n.operand(2, DType::F32)));
}

} // namespace

void addQuantizedOps(Handlers &ops) {
  auto addPair = [&](Text space, Text suffix, Blocks::Reader read, bool addsFirst = false) {
    ops[join({space, ".quantize_", suffix})] = [=](Node &n) { quantize(n, read, addsFirst); };
    ops[join({space, ".dequantize_", suffix})] = [=](Node &n) { dequantize(n, read); };
  };
  addPair("quantized_decomposed", "per_tensor", Blocks::perTensor);
  addPair("quantized_decomposed", "per_channel", Blocks::perChannel);
  addPair("quantized_decomposed", "per_token", Blocks::perToken, true);
  addPair("quantized_decomposed", "per_channel_group", Blocks::perGroup, true);
  for (Text space : {"torchao", "pt2e_quant"}) {
    addPair(space, "affine", Blocks::stated);
    ops[join({space, ".choose_qparams_affine"})] = chooseAffine;
  }
  ops["quantized_decomposed.choose_qparams"] = [](Node &n) {
    Extremes(n, Blocks::perTensor)
        .outputAsymmetric(Range(n, typeNamedBy(n, "dtype")), n.real("eps"));
  };
  ops["quantized_decomposed.choose_qparams_symmetric"] = chooseSymmetric;
  ops["quantized_decomposed.choose_qparams_per_token"] = chooseSymmetricPerToken;
  ops["quantized_decomposed.choose_qparams_per_token_asymmetric"] =
      ops["quantized_decomposed._choose_qparams_per_token_asymmetric_impl"] = [](Node &n) {
        Extremes(n, Blocks::perToken)
            .outputAsymmetric(Range(n, DType::I8), std::numeric_limits<float>::epsilon());
      };
  // Those on weights are resolved as the archive is read.
  ops["export.access_subclass_inner_tensor"] = [](Node &) {
    fail("only a weight may be a tensor subclass");
  };
  ops["aten._int_mm"] = integerProduct;
  ops["aten._weight_int8pack_mm"] = productWithScaledBytes;
  tryFirst(ops, {"matmul", "mm"}, productWithCastBytes);
  tryFirst(ops, {"_to_copy", "to"}, castIntegerSums);
}

} // namespace mlir::model::torch
