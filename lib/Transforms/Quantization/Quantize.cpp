// The pass that finds a model's layers and rounds their weights.

#include "Quantization.h"
#include "RoundWeights.h"
#include "model-mlir/Ops/Scalars.h"

#include "llvm/Support/Regex.h"

namespace mlir::model {
#define GEN_PASS_DEF_QUANTIZEWEIGHTS
#include "model-mlir/Quantization/Passes.h.inc"

namespace {

constexpr int64_t kDefaultGroupSize = 32;
constexpr int64_t kInputGroup = 32;

/// A layer here is a linear, a convolution, or the gather of an embedding.
OpOperand &weightSlot(Operation *layer) {
  auto gather = dyn_cast<GatherOp>(layer);
  return gather ? gather.getInputMutable() : cast<LayerOpInterface>(layer).getWeightMutable();
}
ConstantOp weightOf(Operation *layer) {
  return weightSlot(layer).get().getDefiningOp<ConstantOp>();
}
bool isTransposed(Operation *layer) {
  auto linear = dyn_cast<LinearOp>(layer);
  return linear && linear.getWeightLayout() == WeightLayout::InOut;
}

/// Whether a value becomes rotary angles or an attention mask, which are tables but no embeddings.
bool steersAttention(Value value, int depth = 0) {
  constexpr int kMostDepth = 6;
  return depth < kMostDepth &&
         llvm::any_of(
             value.getUses(),
             [&](OpOperand &use) {
               Operation *user = use.getOwner();
               if (auto rotary = dyn_cast<RotaryEmbeddingOp>(user))
                 return &use != &rotary.getInputMutable();
               if (auto attention = dyn_cast<AttentionOp>(user))
                 return use.get() == attention.getMask();
               if (auto attention = dyn_cast<CachedAttentionOp>(user))
                 return use.get() == attention.getMask();
               return (isa<CastOp, ConcatOp, ExpandOp, PermuteOp, SliceOp, TileOp>(user) ||
                       hasFlag(user, OpFlags::View)) &&
                      steersAttention(user->getResult(0), depth + 1);
             });
}

bool isLayer(Operation *op) {
  if (!isa<LinearOp, ConvOp, GatherOp>(op) || !weightOf(op))
    return false;
  Value weight = weightOf(op);
  if (!contains(kWeightTypes, dtypeOf(weight)) || product(sizesOf(weight)) == 0)
    return false;
  if (auto gather = dyn_cast<GatherOp>(op))
    return gather.getAxis() == 0 && rankOf(weight) == 2 && !steersAttention(gather);
  return dtypeOf(cast<LayerOpInterface>(op).getInput()) == DType::F32;
}

/// A pattern matches whole parts of a name, between slashes and dots, and `*` matches anything.
llvm::Regex toRegex(StringRef pattern) {
  SmallVector<StringRef> pieces;
  pattern.trim("/.").split(pieces, '*');
  return llvm::Regex(
      "(^|[/.])" + llvm::join(llvm::map_to_vector(pieces, llvm::Regex::escape), ".*") + "($|[/.])");
}

/// What computed a linear's input, before any selection of its tokens.
Operation *inputSource(Operation *layer) {
  auto linear = dyn_cast<LinearOp>(layer);
  Operation *source = linear ? linear.getInput().getDefiningOp() : nullptr;
  while (source && (isa<CastOp, SliceOp>(source) || hasFlag(source, OpFlags::View)))
    source = source->getOperand(0).getDefiningOp();
  return source;
}

/// In a language model, RMS norms and gates give a few values that are hundreds of times the rest.
/// Rounding in groups, which is a fifth slower, keeps such a value from erasing its whole row.
int64_t inputGroupOf(Operation *layer, const WeightFormat &format, int64_t features) {
  constexpr int64_t kLongestRow = 1 << 14;
  if (format.groupSize)
    return format.groupSize;
  return isa_and_nonnull<GatedOp, MulOp, RmsNormOp>(inputSource(layer)) || features > kLongestRow
             ? kInputGroup
             : 0;
}

/// Without data, a norm's scales are the best guess at the sizes of the features that follow it.
std::vector<float> importanceOf(Operation *layer) {
  auto norm = dyn_cast_or_null<NormOpInterface>(inputSource(layer));
  std::optional<ConstantData> scales = ConstantData::of(norm ? norm.getScale() : Value());
  if (!scales || scales->shape[0] != sizesOf(weightOf(layer))[!isTransposed(layer)])
    return {};
  const Tensor tensor = scales->aligned();
  std::vector<float> sizes(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i)
    sizes[i] = std::max(std::abs(loadElement<float>(tensor, i)), 0x1p-20F);
  return sizes;
}

/// An embedding that also gives the logits costs a language model a third of int4's whole error.
/// Where it is at most a quarter of the weights, 8 bits for it leave the mean under 5.4.
bool keepsEightBits(ArrayRef<Operation *> layers, int64_t allElements) {
  return llvm::any_of(layers, llvm::IsaPred<GatherOp>) &&
         llvm::any_of(layers, llvm::IsaPred<LinearOp>) &&
         4 * product(sizesOf(weightOf(layers.front()))) <= allElements;
}

struct RoundedWeight {
  ElementsAttr integers, scales;
  int64_t features;
  WeightFormat format;
  DictionaryAttr notes;
};

/// Calls `use(row, floats)` for each row of a layer's weight, while that gives true.
template <typename Use> void forRows(Operation *layer, const ConstantData &data, const Use &use) {
  constexpr int64_t kBand = 16;
  const bool transposed = isTransposed(layer);
  const Tensor matrix{data.type,
                      {data.shape[0], product(data.shape, 1)},
                      const_cast<std::byte *>(data.bytes().data())};
  const int64_t rows = matrix.shape[transposed], features = matrix.shape[!transposed];
  std::vector<float> band(kBand * features);
  for (int64_t row = 0; row < rows; ++row) {
    if (row % kBand == 0)
      readRows(matrix, transposed, row, std::min(kBand, rows - row), band.data());
    if (!use(row, std::span<const float>(band.data() + row % kBand * features, features)))
      return;
  }
}

/// A weight that was rounded before, by a method that knew more than we do, keeps its width.
std::optional<WeightFormat> exactFormat(Operation *layer, int64_t groupSize) {
  const std::optional<ConstantData> data = ConstantData::of(weightOf(layer));
  int64_t bits = 0;
  if (data)
    forRows(layer, *data, [&](int64_t, std::span<const float> floats) {
      const int64_t own = exactBits(floats, groupSize);
      bits = own ? std::max(bits, own) : 0;
      return bits != 0;
    });
  return bits ? std::optional(WeightFormat{bits, groupSize, false, true}) : std::nullopt;
}

/// Rounds the weight that some layers share.
FailureOr<RoundedWeight> roundWeight(ArrayRef<Operation *> layers, WeightFormat format) {
  ConstantOp constant = weightOf(layers.front());
  MLIRContext *context = constant.getContext();
  auto refuse = [&] {
    return emitError(layers.front()->getLoc())
           << "cannot quantize the weight '" << sourceName(constant.getLoc()) << "' of layer '"
           << sourceName(layers.front()->getLoc()) << "': ";
  };
  std::optional<ConstantData> data = ConstantData::of(constant);
  if (!data)
    return refuse() << "its data was elided, has the wrong size, or is a splat of over 1 GiB";
  const bool transposed = isTransposed(layers.front());
  const Shape matrix{data->shape[0], product(data->shape, 1)};
  const int64_t rows = matrix[transposed], features = matrix[!transposed],
                rowBytes = divideUp(features * format.bits, 8),
                groups = format.groupSize ? divideUp(features, format.groupSize) : 1;
  std::vector<float> importance;
  for (Operation *layer : layers)
    if (importance.empty() && format.bits == 4)
      importance = importanceOf(layer);

  const Shape shape = data->shape.size() > 2 ? data->shape : Shape{rows, rowBytes};
  RoundingError error;
  std::optional<std::pair<int64_t, float>> bad;
  RoundedWeight rounded{{}, {}, format.bits == 8 ? shape.back() : features, format, {}};
  auto fill = [&](const Tensor &integers, const Tensor &scales) {
    forRows(layers.front(), *data, [&](int64_t row, std::span<const float> floats) {
      if (auto found = llvm::find_if_not(floats, [](float x) { return std::isfinite(x); });
          found != floats.end()) {
        bad = {row, *found};
        return false;
      }
      roundRow(floats, importance.empty() ? nullptr : importance.data(), format,
               integers.as<uint8_t>() + row * rowBytes,
               scales.as<std::byte>() + row * groups * byteWidth(scales.type), error);
      return true;
    });
  };
  rounded.integers = makeElements(
      context, format.bits == 8 ? DType::I8 : DType::U8, shape, [&](const Tensor &integers) {
        rounded.scales =
            makeElements(context, format.groupSize ? DType::BF16 : DType::F32, {rows, groups},
                         [&](const Tensor &scales) { fill(integers, scales); });
      });
  releasePages(context, data->bytes());
  if (bad)
    return refuse() << "channel " << bad->first << " has "
                    << (std::isnan(bad->second) ? "a NaN" : "an infinity")
                    << "; mend it, or leave the layer out with --quantize-skip";
  Builder b(context);
  const double share =
      error.squaredWeights > 0 ? std::sqrt(error.squaredError / error.squaredWeights) : 0;
  rounded.notes = b.getDictionaryAttr(
      {b.getNamedAttr(kErrorNote, b.getF64FloatAttr(share)),
       b.getNamedAttr(kBytesNote, b.getI64IntegerAttr(int64_t(data->bytes().size())))});
  return rounded;
}

/// layer(x, w) -> layer(fake_quantize(x), dequantize_weight(integers, scales))
void useWeight(Operation *layer, const RoundedWeight &rounded) {
  IRRewriter rewriter(layer);
  GraphBuilder named(rewriter, weightOf(layer).getLoc());
  Value integers = named.constant(rounded.integers), scales = named.constant(rounded.scales);
  Value weight = named.op<DequantizeWeightOp>(integers, scales, /*zero=*/Value(), rounded.features,
                                              rounded.format.bits, rounded.format.groupSize);
  GraphBuilder b(rewriter, rewriter.getFusedLoc(layer->getLoc(), rounded.notes));
  Value result = b.rebuild(layer, [&](Operation *copy) {
    weightSlot(copy).assign(weight);
    auto linear = dyn_cast<LinearOp>(copy);
    if (!linear)
      return;
    linear.setWeightLayout(WeightLayout::OutIn);
    if (!linear.getInput().getDefiningOp<DequantizeOp>())
      linear.getInputMutable().assign(
          b.op<FakeQuantizeOp>(linear.getInput(), InputRounding::PerRow,
                               inputGroupOf(layer, rounded.format, rounded.features)));
  });
  // A table of 16 bits gave its rows in 16 bits, mostly only to have them widened.
  for (Operation *user : llvm::to_vector(layer->getUsers()))
    if (isa<CastOp>(user) && dtypeOf(user->getResult(0)) == DType::F32)
      (void)replaceOp(rewriter, user, result);
  (void)replaceOp(rewriter, layer, b.cast(result, dtypeOf(layer->getResult(0))));
}

struct QuantizeWeights : impl::QuantizeWeightsBase<QuantizeWeights> {
  using Base::Base;

  /// A weight that a skipped layer uses stays as it is for all its layers, so that it is stored
  /// once.
  LogicalResult dropSkipped(SmallVector<Operation *> &layers) {
    DenseSet<Attribute> kept;
    for (const std::string &pattern : skip) {
      const llvm::Regex regex = toRegex(pattern);
      bool matches = false;
      for (Operation *layer : layers) {
        for (Location location : {layer->getLoc(), weightOf(layer).getLoc()}) {
          if (sourceName(location) == pattern ||
              (!StringRef(pattern).trim("/.").empty() && regex.match(sourceName(location)))) {
            kept.insert(weightOf(layer).getValue());
            matches = true;
          }
        }
      }
      if (!matches)
        return emitError(getOperation().getLoc())
               << "--quantize-skip: no layer or weight is named '" << pattern
               << "'; the report's \"quantized\" list has the names";
    }
    llvm::erase_if(layers,
                   [&](Operation *layer) { return kept.contains(weightOf(layer).getValue()); });
    return success();
  }

  LogicalResult quantize(ModuleOp module) {
    if (Status status = checkOptions({mode, groupSize, {}, calibration}); !status.ok())
      return emitError(module.getLoc(), status.message());
    auto layers = llvm::filter_to_vector(undelegatedOps(module), isLayer);
    if (failed(dropSkipped(layers)))
      return failure();
    llvm::erase_if(layers, [&](Operation *layer) {
      auto conv = dyn_cast<ConvOp>(layer);
      return conv && (calibration.empty() || conv.getLayout() != Layout::ChannelsLast);
    });
    if (layers.empty())
      emitWarning(module.getLoc(), "nothing was quantized: no linear or embedding with a constant "
                                   "weight is left, and convolutions need --calibrate");

    llvm::MapVector<std::pair<Attribute, int>, SmallVector<Operation *>> byWeight;
    for (Operation *layer : layers)
      byWeight[{weightOf(layer).getValue(), isTransposed(layer)}].push_back(layer);
    const WeightFormat format =
        mode == "int4" ? WeightFormat{4, groupSize ? groupSize : kDefaultGroupSize, positiveScales}
                       : WeightFormat{8, 0};
    int64_t elements = 0;
    for (const auto &[key, users] : byWeight)
      elements += product(sizesOf(weightOf(users.front())));
    // The weights come first, so that a NaN in one is reported as that.
    std::vector<RoundedWeight> weights;
    for (const auto &[key, users] : byWeight) {
      const std::optional<WeightFormat> exact = format.groupSize && !positiveScales
                                                    ? exactFormat(users.front(), format.groupSize)
                                                    : std::nullopt;
      FailureOr<RoundedWeight> rounded = roundWeight(
          users, exact.value_or(keepsEightBits(users, elements) ? WeightFormat{8, 0} : format));
      if (failed(rounded))
        return failure();
      weights.push_back(*rounded);
    }
    const DenseSet<Operation *> members(layers.begin(), layers.end());
    if (!calibration.empty() && failed(forEachFunction(module, [&](FunctionOpInterface function) {
          return quantizeActivations(function, members, calibration);
        })))
      return failure();
    for (auto [entry, rounded] : llvm::zip(byWeight, weights))
      for (Operation *layer : entry.second)
        useWeight(layer, rounded);
    eraseDeadOps(module);
    return success();
  }

  void runOnOperation() override {
    adoptAllConstants(getOperation());
    if (failed(quantize(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::model
