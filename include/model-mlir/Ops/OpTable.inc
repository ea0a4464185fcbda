// Written by model-tblgen from ModelOps.td. To refresh it, build update-op-table.

#ifdef GET_DECLARATIONS
#undef GET_DECLARATIONS
enum class Activation : uint8_t { None, Gelu, GeluTanh, HardSwish, Sigmoid, Silu, Tanh };
inline constexpr std::string_view kActivationCases[] = {"none", "gelu", "gelu_tanh", "hard_swish", "sigmoid", "silu", "tanh"};
constexpr Cases casesOf(Activation) { return kActivationCases; }
enum class Aspect : uint8_t { Stretch, NotLarger, NotSmaller };
inline constexpr std::string_view kAspectCases[] = {"stretch", "not_larger", "not_smaller"};
constexpr Cases casesOf(Aspect) { return kAspectCases; }
enum class Border : uint8_t { Zeros, Border, Reflection };
inline constexpr std::string_view kBorderCases[] = {"zeros", "border", "reflection"};
constexpr Cases casesOf(Border) { return kBorderCases; }
enum class Coordinates : uint8_t { HalfPixel, HalfPixelSymmetric, PytorchHalfPixel, AlignCorners, Asymmetric, TfHalfPixelForNn, TfCropAndResize };
inline constexpr std::string_view kCoordinatesCases[] = {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"};
constexpr Cases casesOf(Coordinates) { return kCoordinatesCases; }
enum class Direction : uint8_t { Forward, Reverse, Bidirectional };
inline constexpr std::string_view kDirectionCases[] = {"forward", "reverse", "bidirectional"};
constexpr Cases casesOf(Direction) { return kDirectionCases; }
enum class Distribution : uint8_t { Uniform, Normal };
inline constexpr std::string_view kDistributionCases[] = {"uniform", "normal"};
constexpr Cases casesOf(Distribution) { return kDistributionCases; }
enum class InputRounding : uint8_t { PerRow, PerTensor, None };
inline constexpr std::string_view kInputRoundingCases[] = {"per_row", "per_tensor", "none"};
constexpr Cases casesOf(InputRounding) { return kInputRoundingCases; }
enum class Interpolation : uint8_t { Nearest, Linear, Cubic };
inline constexpr std::string_view kInterpolationCases[] = {"nearest", "linear", "cubic"};
constexpr Cases casesOf(Interpolation) { return kInterpolationCases; }
enum class Layout : uint8_t { ChannelsFirst, ChannelsLast };
inline constexpr std::string_view kLayoutCases[] = {"channels_first", "channels_last"};
constexpr Cases casesOf(Layout) { return kLayoutCases; }
enum class PadMode : uint8_t { Constant, Reflect, Edge, Wrap };
inline constexpr std::string_view kPadModeCases[] = {"constant", "reflect", "edge", "wrap"};
constexpr Cases casesOf(PadMode) { return kPadModeCases; }
enum class Padding : uint8_t { Explicit, SameUpper, SameLower };
inline constexpr std::string_view kPaddingCases[] = {"explicit", "same_upper", "same_lower"};
constexpr Cases casesOf(Padding) { return kPaddingCases; }
enum class Reduction : uint8_t { None, Add, Mul, Min, Max };
inline constexpr std::string_view kReductionCases[] = {"none", "add", "mul", "min", "max"};
constexpr Cases casesOf(Reduction) { return kReductionCases; }
enum class Rounding : uint8_t { RoundPreferFloor, RoundPreferCeil, Floor, Ceil };
inline constexpr std::string_view kRoundingCases[] = {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"};
constexpr Cases casesOf(Rounding) { return kRoundingCases; }
enum class ScanKind : uint8_t { Sum, Product, LogSumExp };
inline constexpr std::string_view kScanKindCases[] = {"sum", "product", "log_sum_exp"};
constexpr Cases casesOf(ScanKind) { return kScanKindCases; }
enum class WeightLayout : uint8_t { OutIn, InOut };
inline constexpr std::string_view kWeightLayoutCases[] = {"out_in", "in_out"};
constexpr Cases casesOf(WeightLayout) { return kWeightLayoutCases; }
enum class ZeroRows : uint8_t { No, Masked, Nan };
inline constexpr std::string_view kZeroRowsCases[] = {"no", "masked", "nan"};
constexpr Cases casesOf(ZeroRows) { return kZeroRowsCases; }

struct AddAttrs {
  float min;
  float max;
};

struct AddmmAttrs {
  float alpha;
  float beta;
};

struct ArgReduceAttrs {
  int64_t axis;
  bool keepDims;
  bool last;
};

struct PoolAttrs {
  Ints kernel;
  bool ceilMode;
  bool countPads;
  Ints strides;
  Ints dilations;
  Ints pads;
  Padding padding;
  Layout layout;
};

struct AssertAttrs {
  std::string_view message;
};

struct AttentionAttrs {
  int64_t heads;
  int64_t kvHeads;
  float scale;
  bool causal;
  ZeroRows zeroMaskedRows;
  bool relaxed;
};

struct BatchNormAttrs {
  float epsilon;
};

struct ChainAttrs {
  std::string_view steps;
  bool epilogue;
};

struct ClampAttrs {
  float min;
  float max;
};

struct ComputeShapeAttrs {
  Ints axes;
  Ints code;
};

struct ConcatAttrs {
  int64_t axis;
};

struct ConvAttrs {
  int64_t groups;
  Ints strides;
  Ints dilations;
  Ints pads;
  Padding padding;
  Layout layout;
  Activation activation;
  float min;
  float max;
  bool relaxed;
};

struct ConvTransposeAttrs {
  int64_t groups;
  Ints outputPadding;
  Ints strides;
  Ints dilations;
  Ints pads;
  Padding padding;
  Layout layout;
};

struct CumulateAttrs {
  ScanKind kind;
  bool exclusive;
  bool reverse;
};

struct DequantizeAttrs {
  Uniform inputType;
};

struct DequantizeWeightAttrs {
  int64_t features;
  int64_t bits;
  int64_t groupSize;
};

struct DftAttrs {
  int64_t axis;
  bool inverse;
  bool onesided;
};

struct EluAttrs {
  float alpha;
};

struct FakeQuantizeAttrs {
  InputRounding rounding;
  int64_t inputGroup;
};

struct GatedAttrs {
  Activation activation;
};

struct GatherElementsAttrs {
  int64_t axis;
};

struct GatherNdAttrs {
  int64_t batchDims;
};

struct GatherAttrs {
  int64_t axis;
};

struct GridSampleAttrs {
  Interpolation mode;
  Border border;
  bool alignCorners;
};

struct RecurrentAttrs {
  Direction direction;
  float clip;
  bool variant;
  std::string_view activations;
  std::span<const float> alphas;
  std::span<const float> betas;
  bool relaxed;
};

struct IntegerConvAttrs {
  int64_t groups;
  Ints strides;
  Ints dilations;
  Ints pads;
  Padding padding;
  Layout layout;
};

struct NormAttrs {
  float epsilon;
};

struct LeakyReluAttrs {
  float alpha;
};

struct LinearAttrs {
  WeightLayout weightLayout;
  Activation activation;
  float min;
  float max;
  bool relaxed;
};

struct SoftmaxAttrs {
  int64_t axis;
};

struct NonMaxSuppressionAttrs {
  bool centered;
};

struct PadAttrs {
  Ints axes;
  PadMode mode;
};

struct PermuteAttrs {
  Ints perm;
};

struct PutAttrs {
  int64_t axis;
};

struct QuantizeAttrs {
  Uniform resultType;
};

struct QuantizedBinaryAttrs {
  Uniform lhsType;
  Uniform rhsType;
  Uniform resultType;
  float min;
  float max;
};

struct QuantizedPoolAttrs {
  Ints kernel;
  bool ceilMode;
  bool countPads;
  Ints strides;
  Ints dilations;
  Ints pads;
  Padding padding;
  Layout layout;
  Uniform inputType;
  Uniform resultType;
};

struct QuantizedConvAttrs {
  int64_t groups;
  Ints strides;
  Ints dilations;
  Ints pads;
  Padding padding;
  Layout layout;
  Activation activation;
  float min;
  float max;
  Uniform inputType;
  Uniform residualType;
  Uniform resultType;
};

struct QuantizedGatherAttrs {
  int64_t features;
  int64_t bits;
  int64_t groupSize;
};

struct QuantizedLinearAttrs {
  int64_t bits;
  int64_t groupSize;
  InputRounding rounding;
  int64_t inputGroup;
  Activation activation;
  float min;
  float max;
  Uniform inputType;
  Uniform residualType;
  Uniform resultType;
};

struct QuantizedMeanAttrs {
  int64_t first;
  int64_t last;
  Uniform inputType;
  Uniform resultType;
};

struct RandomAttrs {
  Distribution distribution;
  int64_t seed;
};

struct ReduceAttrs {
  Ints axes;
  bool keepDims;
};

struct ReshapeAttrs {
  bool zeroCopies;
};

struct ResizeAttrs {
  Ints axes;
  Interpolation mode;
  Coordinates coordinates;
  Rounding rounding;
  Aspect aspect;
  float cubicA;
  float extrapolation;
  bool excludeOutside;
  bool antialias;
};

struct RoiAlignAttrs {
  int64_t height;
  int64_t width;
  int64_t samplingRatio;
  float scale;
  bool halfPixel;
  bool takeMax;
};

struct RotaryEmbeddingAttrs {
  int64_t heads;
  bool interleaved;
};

struct ScatterElementsAttrs {
  int64_t axis;
  Reduction reduction;
};

struct ScatterNdAttrs {
  Reduction reduction;
};

struct SeparableConvAttrs {
  Ints strides;
  Ints dilations;
  Ints pads;
  Padding padding;
  Layout layout;
  Activation activation;
  float min;
  float max;
  Activation expandActivation;
  float expandMin;
  float expandMax;
  Activation projectActivation;
  float projectMin;
  float projectMax;
  bool relaxed;
};

struct SliceAttrs {
  Ints axes;
};

struct SqueezeAttrs {
  Ints axes;
};

struct TopKAttrs {
  int64_t axis;
  bool smallest;
};

struct UniqueAttrs {
  bool sorted;
};

struct UnsqueezeAttrs {
  Ints axes;
};

namespace rules {
void unary(ShapeContext &c);
void binary(ShapeContext &c);
void addmm(ShapeContext &c);
void argReduce(ShapeContext &c);
void argPool(ShapeContext &c);
void noResult(ShapeContext &c);
void attention(ShapeContext &c);
void pool(ShapeContext &c);
void batchNorm(ShapeContext &c);
void cachedAttention(ShapeContext &c);
void cast(ShapeContext &c);
void chain(ShapeContext &c);
void computeShape(ShapeContext &c);
void concat(ShapeContext &c);
void conv(ShapeContext &c);
void convTranspose(ShapeContext &c);
void cumulate(ShapeContext &c);
void dequantize(ShapeContext &c);
void dequantizeWeight(ShapeContext &c);
void dft(ShapeContext &c);
void dynamicQuantize(ShapeContext &c);
void compare(ShapeContext &c);
void expand(ShapeContext &c);
void fakeQuantize(ShapeContext &c);
void gatherElements(ShapeContext &c);
void gatherNd(ShapeContext &c);
void gather(ShapeContext &c);
void gridSample(ShapeContext &c);
void gru(ShapeContext &c);
void integerConv(ShapeContext &c);
void integerMatmul(ShapeContext &c);
void norm(ShapeContext &c);
void linear(ShapeContext &c);
void softmax(ShapeContext &c);
void lookup(ShapeContext &c);
void lstm(ShapeContext &c);
void matmul(ShapeContext &c);
void nonMaxSuppression(ShapeContext &c);
void nonZero(ShapeContext &c);
void pad(ShapeContext &c);
void permute(ShapeContext &c);
void put(ShapeContext &c);
void quantize(ShapeContext &c);
void quantizedBinary(ShapeContext &c);
void quantizedPool(ShapeContext &c);
void quantizedConv(ShapeContext &c);
void quantizedGather(ShapeContext &c);
void quantizedLinear(ShapeContext &c);
void quantizedMean(ShapeContext &c);
void random(ShapeContext &c);
void range(ShapeContext &c);
void reduce(ShapeContext &c);
void reshape(ShapeContext &c);
void resize(ShapeContext &c);
void rnn(ShapeContext &c);
void roiAlign(ShapeContext &c);
void rotaryEmbedding(ShapeContext &c);
void scatterElements(ShapeContext &c);
void scatterNd(ShapeContext &c);
void separableConv(ShapeContext &c);
void slice(ShapeContext &c);
void squeeze(ShapeContext &c);
void tile(ShapeContext &c);
void toList(ShapeContext &c);
void topK(ShapeContext &c);
void unique(ShapeContext &c);
void unsqueeze(ShapeContext &c);
void update(ShapeContext &c);
void where(ShapeContext &c);
void write(ShapeContext &c);
} // namespace rules

namespace ops {
extern const OpDef kAbs;
extern const OpDef kAcos;
extern const OpDef kAcosh;
extern const OpDef kAdd;
extern const OpDef kAddmm;
extern const OpDef kAnd;
extern const OpDef kArgMax;
extern const OpDef kArgMaxPool;
extern const OpDef kArgMin;
extern const OpDef kAsin;
extern const OpDef kAsinh;
extern const OpDef kAssert;
extern const OpDef kAtan;
extern const OpDef kAtanh;
extern const OpDef kAttention;
extern const OpDef kAvgPool;
extern const OpDef kBatchNorm;
extern const OpDef kCachedAttention;
extern const OpDef kCast;
extern const OpDef kCeil;
extern const OpDef kChain;
extern const OpDef kClamp;
extern const OpDef kComputeShape;
extern const OpDef kConcat;
extern const OpDef kConv;
extern const OpDef kConvTranspose;
extern const OpDef kCos;
extern const OpDef kCosh;
extern const OpDef kCumulate;
extern const OpDef kDequantize;
extern const OpDef kDequantizeWeight;
extern const OpDef kDft;
extern const OpDef kDiv;
extern const OpDef kDynamicQuantize;
extern const OpDef kElu;
extern const OpDef kEqual;
extern const OpDef kErf;
extern const OpDef kExp;
extern const OpDef kExpand;
extern const OpDef kExpm1;
extern const OpDef kFakeQuantize;
extern const OpDef kFloorDiv;
extern const OpDef kFloor;
extern const OpDef kGated;
extern const OpDef kGatherElements;
extern const OpDef kGatherNd;
extern const OpDef kGather;
extern const OpDef kGelu;
extern const OpDef kGeluTanh;
extern const OpDef kGridSample;
extern const OpDef kGru;
extern const OpDef kHardSwish;
extern const OpDef kIntegerConv;
extern const OpDef kIntegerMatmul;
extern const OpDef kLayerNorm;
extern const OpDef kLeakyRelu;
extern const OpDef kLessEqual;
extern const OpDef kLess;
extern const OpDef kLinear;
extern const OpDef kLog1p;
extern const OpDef kLog;
extern const OpDef kLogSoftmax;
extern const OpDef kLookup;
extern const OpDef kLstm;
extern const OpDef kMatmul;
extern const OpDef kMax;
extern const OpDef kMaxPool;
extern const OpDef kMin;
extern const OpDef kMod;
extern const OpDef kMul;
extern const OpDef kNeg;
extern const OpDef kNonMaxSuppression;
extern const OpDef kNonZero;
extern const OpDef kNot;
extern const OpDef kOr;
extern const OpDef kPad;
extern const OpDef kPermute;
extern const OpDef kPow;
extern const OpDef kPut;
extern const OpDef kQuantize;
extern const OpDef kQuantizedAdd;
extern const OpDef kQuantizedAvgPool;
extern const OpDef kQuantizedConv;
extern const OpDef kQuantizedGather;
extern const OpDef kQuantizedLinear;
extern const OpDef kQuantizedMaxPool;
extern const OpDef kQuantizedMean;
extern const OpDef kQuantizedMul;
extern const OpDef kRandom;
extern const OpDef kRange;
extern const OpDef kRead;
extern const OpDef kReduceMax;
extern const OpDef kReduceMean;
extern const OpDef kReduceMin;
extern const OpDef kReduceProd;
extern const OpDef kReduceSum;
extern const OpDef kRefine;
extern const OpDef kRelayout;
extern const OpDef kRem;
extern const OpDef kReshape;
extern const OpDef kResize;
extern const OpDef kRmsNorm;
extern const OpDef kRnn;
extern const OpDef kRoiAlign;
extern const OpDef kRotaryEmbedding;
extern const OpDef kRound;
extern const OpDef kRsqrt;
extern const OpDef kScatterElements;
extern const OpDef kScatterNd;
extern const OpDef kSeparableConv;
extern const OpDef kShiftLeft;
extern const OpDef kShiftRight;
extern const OpDef kSigmoid;
extern const OpDef kSign;
extern const OpDef kSilu;
extern const OpDef kSin;
extern const OpDef kSinh;
extern const OpDef kSlice;
extern const OpDef kSoftmax;
extern const OpDef kSoftplus;
extern const OpDef kSqrt;
extern const OpDef kSqueeze;
extern const OpDef kSub;
extern const OpDef kTan;
extern const OpDef kTanh;
extern const OpDef kTile;
extern const OpDef kToShape;
extern const OpDef kToTensor;
extern const OpDef kTopK;
extern const OpDef kUnique;
extern const OpDef kUnsqueeze;
extern const OpDef kUpdate;
extern const OpDef kWhere;
extern const OpDef kWrite;
extern const OpDef kXor;
} // namespace ops
#endif

#ifdef GET_DEFINITIONS
#undef GET_DEFINITIONS

static constexpr OperandDef kAbsOperands[] = {{kNumberTypes, Arity::Required, false}};
constinit const OpDef kAbs = {"abs", 1, rules::unary, kAbsOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kAcosOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kAcos = {"acos", 1, rules::unary, kAcosOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kAcoshOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kAcosh = {"acosh", 1, rules::unary, kAcoshOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kAddAttrs[] = {
    {"min", AttrKind::Float, offsetof(AddAttrs, min)},
    {"max", AttrKind::Float, offsetof(AddAttrs, max)},
};
static_assert(sizeof(AddAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kAddOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kAdd = {"add", 1, rules::binary, kAddOperands, kAddAttrs, 0 | OpFlags::Elementwise};

static constexpr AttrField kAddmmAttrs[] = {
    {"alpha", AttrKind::Float, offsetof(AddmmAttrs, alpha)},
    {"beta", AttrKind::Float, offsetof(AddmmAttrs, beta)},
};
static_assert(sizeof(AddmmAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kAddmmOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}};
constinit const OpDef kAddmm = {"addmm", 1, rules::addmm, kAddmmOperands, kAddmmAttrs, 0};

static constexpr OperandDef kAndOperands[] = {{kBitTypes, Arity::Required, false}, {kBitTypes, Arity::Required, false}};
constinit const OpDef kAnd = {"and", 1, rules::binary, kAndOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kArgReduceAttrs[] = {
    {"axis", AttrKind::Int, offsetof(ArgReduceAttrs, axis)},
    {"keep_dims", AttrKind::Bool, offsetof(ArgReduceAttrs, keepDims)},
    {"last", AttrKind::Bool, offsetof(ArgReduceAttrs, last)},
};
static_assert(sizeof(ArgReduceAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kArgMaxOperands[] = {{kNumberTypes, Arity::Required, false}};
constinit const OpDef kArgMax = {"arg_max", 1, rules::argReduce, kArgMaxOperands, kArgReduceAttrs, 0};

static constexpr AttrField kPoolAttrs[] = {
    {"kernel", AttrKind::Ints, offsetof(PoolAttrs, kernel)},
    {"ceil_mode", AttrKind::Bool, offsetof(PoolAttrs, ceilMode)},
    {"count_pads", AttrKind::Bool, offsetof(PoolAttrs, countPads)},
    {"strides", AttrKind::Ints, offsetof(PoolAttrs, strides)},
    {"dilations", AttrKind::Ints, offsetof(PoolAttrs, dilations)},
    {"pads", AttrKind::Ints, offsetof(PoolAttrs, pads)},
    {"padding", AttrKind::Choice, offsetof(PoolAttrs, padding), kPaddingCases},
    {"layout", AttrKind::Choice, offsetof(PoolAttrs, layout), kLayoutCases},
};
static_assert(sizeof(PoolAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kArgMaxPoolOperands[] = {{kF32Type, Arity::Required, false}};
constinit const OpDef kArgMaxPool = {"arg_max_pool", 1, rules::argPool, kArgMaxPoolOperands, kPoolAttrs, 0};

static constexpr OperandDef kArgMinOperands[] = {{kNumberTypes, Arity::Required, false}};
constinit const OpDef kArgMin = {"arg_min", 1, rules::argReduce, kArgMinOperands, kArgReduceAttrs, 0};

static constexpr OperandDef kAsinOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kAsin = {"asin", 1, rules::unary, kAsinOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kAsinhOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kAsinh = {"asinh", 1, rules::unary, kAsinhOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kAssertAttrs[] = {
    {"message", AttrKind::Text, offsetof(AssertAttrs, message)},
};
static_assert(sizeof(AssertAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kAssertOperands[] = {{kBoolType, Arity::Required, false}};
constinit const OpDef kAssert = {"assert", 1, rules::noResult, kAssertOperands, kAssertAttrs, 0 | OpFlags::HasEffect};

static constexpr OperandDef kAtanOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kAtan = {"atan", 1, rules::unary, kAtanOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kAtanhOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kAtanh = {"atanh", 1, rules::unary, kAtanhOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kAttentionAttrs[] = {
    {"heads", AttrKind::Int, offsetof(AttentionAttrs, heads)},
    {"kv_heads", AttrKind::Int, offsetof(AttentionAttrs, kvHeads)},
    {"scale", AttrKind::Float, offsetof(AttentionAttrs, scale)},
    {"causal", AttrKind::Bool, offsetof(AttentionAttrs, causal)},
    {"zero_masked_rows", AttrKind::Choice, offsetof(AttentionAttrs, zeroMaskedRows), kZeroRowsCases},
    {"relaxed", AttrKind::Bool, offsetof(AttentionAttrs, relaxed)},
};
static_assert(sizeof(AttentionAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kAttentionOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32OrBoolTypes, Arity::Optional, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kAttention = {"attention", 2, rules::attention, kAttentionOperands, kAttentionAttrs, 0};

static constexpr OperandDef kAvgPoolOperands[] = {{kF32Type, Arity::Required, false}};
constinit const OpDef kAvgPool = {"avg_pool", 1, rules::pool, kAvgPoolOperands, kPoolAttrs, 0};

static constexpr AttrField kBatchNormAttrs[] = {
    {"epsilon", AttrKind::Float, offsetof(BatchNormAttrs, epsilon)},
};
static_assert(sizeof(BatchNormAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kBatchNormOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}};
constinit const OpDef kBatchNorm = {"batch_norm", 1, rules::batchNorm, kBatchNormOperands, kBatchNormAttrs, 0};

static constexpr OperandDef kCachedAttentionOperands[] = {{kF32Type, Arity::Required, false}, {kCacheTypes, Arity::Required, false, true}, {kCacheTypes, Arity::Required, false, true}, {kF32OrBoolTypes, Arity::Optional, false}};
constinit const OpDef kCachedAttention = {"cached_attention", 3, rules::cachedAttention, kCachedAttentionOperands, kAttentionAttrs, 0};

static constexpr OperandDef kCastOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kCast = {"cast", 1, rules::cast, kCastOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kCeilOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kCeil = {"ceil", 1, rules::unary, kCeilOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kChainAttrs[] = {
    {"steps", AttrKind::Text, offsetof(ChainAttrs, steps)},
    {"epilogue", AttrKind::Bool, offsetof(ChainAttrs, epilogue)},
};
static_assert(sizeof(ChainAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kChainOperands[] = {{kF32Type, Arity::Variadic, false}};
constinit const OpDef kChain = {"chain", 1, rules::chain, kChainOperands, kChainAttrs, 0};

static constexpr AttrField kClampAttrs[] = {
    {"min", AttrKind::Float, offsetof(ClampAttrs, min)},
    {"max", AttrKind::Float, offsetof(ClampAttrs, max)},
};
static_assert(sizeof(ClampAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kClampOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kClamp = {"clamp", 1, rules::unary, kClampOperands, kClampAttrs, 0 | OpFlags::Elementwise};

static constexpr AttrField kComputeShapeAttrs[] = {
    {"axes", AttrKind::Ints, offsetof(ComputeShapeAttrs, axes)},
    {"code", AttrKind::Ints, offsetof(ComputeShapeAttrs, code)},
};
static_assert(sizeof(ComputeShapeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kComputeShapeOperands[] = {{kAnyType, Arity::Variadic, false}};
constinit const OpDef kComputeShape = {"compute_shape", 1, rules::computeShape, kComputeShapeOperands, kComputeShapeAttrs, 0 | OpFlags::ComputesShape};

static constexpr AttrField kConcatAttrs[] = {
    {"axis", AttrKind::Int, offsetof(ConcatAttrs, axis)},
};
static_assert(sizeof(ConcatAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kConcatOperands[] = {{kAnyType, Arity::Variadic, false}};
constinit const OpDef kConcat = {"concat", 1, rules::concat, kConcatOperands, kConcatAttrs, 0};

static constexpr AttrField kConvAttrs[] = {
    {"groups", AttrKind::Int, offsetof(ConvAttrs, groups)},
    {"strides", AttrKind::Ints, offsetof(ConvAttrs, strides)},
    {"dilations", AttrKind::Ints, offsetof(ConvAttrs, dilations)},
    {"pads", AttrKind::Ints, offsetof(ConvAttrs, pads)},
    {"padding", AttrKind::Choice, offsetof(ConvAttrs, padding), kPaddingCases},
    {"layout", AttrKind::Choice, offsetof(ConvAttrs, layout), kLayoutCases},
    {"activation", AttrKind::Choice, offsetof(ConvAttrs, activation), kActivationCases},
    {"min", AttrKind::Float, offsetof(ConvAttrs, min)},
    {"max", AttrKind::Float, offsetof(ConvAttrs, max)},
    {"relaxed", AttrKind::Bool, offsetof(ConvAttrs, relaxed)},
};
static_assert(sizeof(ConvAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kConvOperands[] = {{kF32Type, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kConv = {"conv", 1, rules::conv, kConvOperands, kConvAttrs, 0};

static constexpr AttrField kConvTransposeAttrs[] = {
    {"groups", AttrKind::Int, offsetof(ConvTransposeAttrs, groups)},
    {"output_padding", AttrKind::Ints, offsetof(ConvTransposeAttrs, outputPadding)},
    {"strides", AttrKind::Ints, offsetof(ConvTransposeAttrs, strides)},
    {"dilations", AttrKind::Ints, offsetof(ConvTransposeAttrs, dilations)},
    {"pads", AttrKind::Ints, offsetof(ConvTransposeAttrs, pads)},
    {"padding", AttrKind::Choice, offsetof(ConvTransposeAttrs, padding), kPaddingCases},
    {"layout", AttrKind::Choice, offsetof(ConvTransposeAttrs, layout), kLayoutCases},
};
static_assert(sizeof(ConvTransposeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kConvTransposeOperands[] = {{kF32Type, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kConvTranspose = {"conv_transpose", 1, rules::convTranspose, kConvTransposeOperands, kConvTransposeAttrs, 0};

static constexpr OperandDef kCosOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kCos = {"cos", 1, rules::unary, kCosOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kCoshOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kCosh = {"cosh", 1, rules::unary, kCoshOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kCumulateAttrs[] = {
    {"kind", AttrKind::Choice, offsetof(CumulateAttrs, kind), kScanKindCases},
    {"exclusive", AttrKind::Bool, offsetof(CumulateAttrs, exclusive)},
    {"reverse", AttrKind::Bool, offsetof(CumulateAttrs, reverse)},
};
static_assert(sizeof(CumulateAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kCumulateOperands[] = {{kNumberTypes, Arity::Required, false}, {kI64Type, Arity::Required, true}};
constinit const OpDef kCumulate = {"cumulate", 1, rules::cumulate, kCumulateOperands, kCumulateAttrs, 0};

static constexpr AttrField kDequantizeAttrs[] = {
    {"input_type", AttrKind::Int, offsetof(DequantizeAttrs, inputType)},
};
static_assert(sizeof(DequantizeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kDequantizeOperands[] = {{kByteTypes, Arity::Required, false}};
constinit const OpDef kDequantize = {"dequantize", 1, rules::dequantize, kDequantizeOperands, kDequantizeAttrs, 0 | OpFlags::Elementwise};

static constexpr AttrField kDequantizeWeightAttrs[] = {
    {"features", AttrKind::Int, offsetof(DequantizeWeightAttrs, features)},
    {"bits", AttrKind::Int, offsetof(DequantizeWeightAttrs, bits)},
    {"group_size", AttrKind::Int, offsetof(DequantizeWeightAttrs, groupSize)},
};
static_assert(sizeof(DequantizeWeightAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kDequantizeWeightOperands[] = {{kByteTypes, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kI8Type, Arity::Optional, false}};
constinit const OpDef kDequantizeWeight = {"dequantize_weight", 1, rules::dequantizeWeight, kDequantizeWeightOperands, kDequantizeWeightAttrs, 0};

static constexpr AttrField kDftAttrs[] = {
    {"axis", AttrKind::Int, offsetof(DftAttrs, axis)},
    {"inverse", AttrKind::Bool, offsetof(DftAttrs, inverse)},
    {"onesided", AttrKind::Bool, offsetof(DftAttrs, onesided)},
};
static_assert(sizeof(DftAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kDftOperands[] = {{kF32Type, Arity::Required, false}, {kI64Type, Arity::Required, true}};
constinit const OpDef kDft = {"dft", 1, rules::dft, kDftOperands, kDftAttrs, 0};

static constexpr OperandDef kDivOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kDiv = {"div", 1, rules::binary, kDivOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kDynamicQuantizeOperands[] = {{kF32Type, Arity::Required, false}};
constinit const OpDef kDynamicQuantize = {"dynamic_quantize", 1, rules::dynamicQuantize, kDynamicQuantizeOperands, {}, 0};

static constexpr AttrField kEluAttrs[] = {
    {"alpha", AttrKind::Float, offsetof(EluAttrs, alpha)},
};
static_assert(sizeof(EluAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kEluOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kElu = {"elu", 1, rules::unary, kEluOperands, kEluAttrs, 0 | OpFlags::Elementwise};

static constexpr OperandDef kEqualOperands[] = {{kAnyType, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kEqual = {"equal", 1, rules::compare, kEqualOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kErfOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kErf = {"erf", 1, rules::unary, kErfOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kExpOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kExp = {"exp", 1, rules::unary, kExpOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kExpandOperands[] = {{kAnyType, Arity::Required, false}, {kI64Type, Arity::Required, true}};
constinit const OpDef kExpand = {"expand", 1, rules::expand, kExpandOperands, {}, 0};

static constexpr OperandDef kExpm1Operands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kExpm1 = {"expm1", 1, rules::unary, kExpm1Operands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kFakeQuantizeAttrs[] = {
    {"rounding", AttrKind::Choice, offsetof(FakeQuantizeAttrs, rounding), kInputRoundingCases},
    {"input_group", AttrKind::Int, offsetof(FakeQuantizeAttrs, inputGroup)},
};
static_assert(sizeof(FakeQuantizeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kFakeQuantizeOperands[] = {{kF32Type, Arity::Required, false}};
constinit const OpDef kFakeQuantize = {"fake_quantize", 1, rules::fakeQuantize, kFakeQuantizeOperands, kFakeQuantizeAttrs, 0};

static constexpr OperandDef kFloorDivOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kFloorDiv = {"floor_div", 1, rules::binary, kFloorDivOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kFloorOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kFloor = {"floor", 1, rules::unary, kFloorOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kGatedAttrs[] = {
    {"activation", AttrKind::Choice, offsetof(GatedAttrs, activation), kActivationCases},
};
static_assert(sizeof(GatedAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kGatedOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}};
constinit const OpDef kGated = {"gated", 1, rules::binary, kGatedOperands, kGatedAttrs, 0 | OpFlags::Elementwise};

static constexpr AttrField kGatherElementsAttrs[] = {
    {"axis", AttrKind::Int, offsetof(GatherElementsAttrs, axis)},
};
static_assert(sizeof(GatherElementsAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kGatherElementsOperands[] = {{kAnyType, Arity::Required, false}, {kIndexTypes, Arity::Required, false}};
constinit const OpDef kGatherElements = {"gather_elements", 1, rules::gatherElements, kGatherElementsOperands, kGatherElementsAttrs, 0};

static constexpr AttrField kGatherNdAttrs[] = {
    {"batch_dims", AttrKind::Int, offsetof(GatherNdAttrs, batchDims)},
};
static_assert(sizeof(GatherNdAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kGatherNdOperands[] = {{kAnyType, Arity::Required, false}, {kIndexTypes, Arity::Required, false}};
constinit const OpDef kGatherNd = {"gather_nd", 1, rules::gatherNd, kGatherNdOperands, kGatherNdAttrs, 0};

static constexpr AttrField kGatherAttrs[] = {
    {"axis", AttrKind::Int, offsetof(GatherAttrs, axis)},
};
static_assert(sizeof(GatherAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kGatherOperands[] = {{kAnyType, Arity::Required, false}, {kIndexTypes, Arity::Required, false}};
constinit const OpDef kGather = {"gather", 1, rules::gather, kGatherOperands, kGatherAttrs, 0};

static constexpr OperandDef kGeluOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kGelu = {"gelu", 1, rules::unary, kGeluOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kGeluTanhOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kGeluTanh = {"gelu_tanh", 1, rules::unary, kGeluTanhOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kGridSampleAttrs[] = {
    {"mode", AttrKind::Choice, offsetof(GridSampleAttrs, mode), kInterpolationCases},
    {"border", AttrKind::Choice, offsetof(GridSampleAttrs, border), kBorderCases},
    {"align_corners", AttrKind::Bool, offsetof(GridSampleAttrs, alignCorners)},
};
static_assert(sizeof(GridSampleAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kGridSampleOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}};
constinit const OpDef kGridSample = {"grid_sample", 1, rules::gridSample, kGridSampleOperands, kGridSampleAttrs, 0};

static constexpr AttrField kRecurrentAttrs[] = {
    {"direction", AttrKind::Choice, offsetof(RecurrentAttrs, direction), kDirectionCases},
    {"clip", AttrKind::Float, offsetof(RecurrentAttrs, clip)},
    {"variant", AttrKind::Bool, offsetof(RecurrentAttrs, variant)},
    {"activations", AttrKind::Text, offsetof(RecurrentAttrs, activations)},
    {"alphas", AttrKind::Floats, offsetof(RecurrentAttrs, alphas)},
    {"betas", AttrKind::Floats, offsetof(RecurrentAttrs, betas)},
    {"relaxed", AttrKind::Bool, offsetof(RecurrentAttrs, relaxed)},
};
static_assert(sizeof(RecurrentAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kGruOperands[] = {{kF32Type, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}, {kIndexTypes, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kGru = {"gru", 1, rules::gru, kGruOperands, kRecurrentAttrs, 0};

static constexpr OperandDef kHardSwishOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kHardSwish = {"hard_swish", 1, rules::unary, kHardSwishOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kIntegerConvAttrs[] = {
    {"groups", AttrKind::Int, offsetof(IntegerConvAttrs, groups)},
    {"strides", AttrKind::Ints, offsetof(IntegerConvAttrs, strides)},
    {"dilations", AttrKind::Ints, offsetof(IntegerConvAttrs, dilations)},
    {"pads", AttrKind::Ints, offsetof(IntegerConvAttrs, pads)},
    {"padding", AttrKind::Choice, offsetof(IntegerConvAttrs, padding), kPaddingCases},
    {"layout", AttrKind::Choice, offsetof(IntegerConvAttrs, layout), kLayoutCases},
};
static_assert(sizeof(IntegerConvAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kIntegerConvOperands[] = {{kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}};
constinit const OpDef kIntegerConv = {"integer_conv", 1, rules::integerConv, kIntegerConvOperands, kIntegerConvAttrs, 0};

static constexpr OperandDef kIntegerMatmulOperands[] = {{kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}};
constinit const OpDef kIntegerMatmul = {"integer_matmul", 1, rules::integerMatmul, kIntegerMatmulOperands, {}, 0};

static constexpr AttrField kNormAttrs[] = {
    {"epsilon", AttrKind::Float, offsetof(NormAttrs, epsilon)},
};
static_assert(sizeof(NormAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kLayerNormOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kLayerNorm = {"layer_norm", 1, rules::norm, kLayerNormOperands, kNormAttrs, 0};

static constexpr AttrField kLeakyReluAttrs[] = {
    {"alpha", AttrKind::Float, offsetof(LeakyReluAttrs, alpha)},
};
static_assert(sizeof(LeakyReluAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kLeakyReluOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kLeakyRelu = {"leaky_relu", 1, rules::unary, kLeakyReluOperands, kLeakyReluAttrs, 0 | OpFlags::Elementwise};

static constexpr OperandDef kLessEqualOperands[] = {{kAnyType, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kLessEqual = {"less_equal", 1, rules::compare, kLessEqualOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kLessOperands[] = {{kAnyType, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kLess = {"less", 1, rules::compare, kLessOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kLinearAttrs[] = {
    {"weight_layout", AttrKind::Choice, offsetof(LinearAttrs, weightLayout), kWeightLayoutCases},
    {"activation", AttrKind::Choice, offsetof(LinearAttrs, activation), kActivationCases},
    {"min", AttrKind::Float, offsetof(LinearAttrs, min)},
    {"max", AttrKind::Float, offsetof(LinearAttrs, max)},
    {"relaxed", AttrKind::Bool, offsetof(LinearAttrs, relaxed)},
};
static_assert(sizeof(LinearAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kLinearOperands[] = {{kF32Type, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kLinear = {"linear", 1, rules::linear, kLinearOperands, kLinearAttrs, 0};

static constexpr OperandDef kLog1pOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kLog1p = {"log1p", 1, rules::unary, kLog1pOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kLogOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kLog = {"log", 1, rules::unary, kLogOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kSoftmaxAttrs[] = {
    {"axis", AttrKind::Int, offsetof(SoftmaxAttrs, axis)},
};
static_assert(sizeof(SoftmaxAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kLogSoftmaxOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kLogSoftmax = {"log_softmax", 1, rules::softmax, kLogSoftmaxOperands, kSoftmaxAttrs, 0};

static constexpr OperandDef kLookupOperands[] = {{kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}};
constinit const OpDef kLookup = {"lookup", 1, rules::lookup, kLookupOperands, {}, 0};

static constexpr OperandDef kLstmOperands[] = {{kF32Type, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}, {kIndexTypes, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kLstm = {"lstm", 1, rules::lstm, kLstmOperands, kRecurrentAttrs, 0};

static constexpr OperandDef kMatmulOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kMatmul = {"matmul", 1, rules::matmul, kMatmulOperands, {}, 0};

static constexpr OperandDef kMaxOperands[] = {{kAnyType, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kMax = {"max", 1, rules::binary, kMaxOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kMaxPoolOperands[] = {{kF32Type, Arity::Required, false}};
constinit const OpDef kMaxPool = {"max_pool", 1, rules::pool, kMaxPoolOperands, kPoolAttrs, 0};

static constexpr OperandDef kMinOperands[] = {{kAnyType, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kMin = {"min", 1, rules::binary, kMinOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kModOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kMod = {"mod", 1, rules::binary, kModOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kMulOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kMul = {"mul", 1, rules::binary, kMulOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kNegOperands[] = {{kNumberTypes, Arity::Required, false}};
constinit const OpDef kNeg = {"neg", 1, rules::unary, kNegOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kNonMaxSuppressionAttrs[] = {
    {"centered", AttrKind::Bool, offsetof(NonMaxSuppressionAttrs, centered)},
};
static_assert(sizeof(NonMaxSuppressionAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kNonMaxSuppressionOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kI64Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}};
constinit const OpDef kNonMaxSuppression = {"non_max_suppression", 1, rules::nonMaxSuppression, kNonMaxSuppressionOperands, kNonMaxSuppressionAttrs, 0 | OpFlags::SizesResults};

static constexpr OperandDef kNonZeroOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kNonZero = {"non_zero", 1, rules::nonZero, kNonZeroOperands, {}, 0 | OpFlags::SizesResults};

static constexpr OperandDef kNotOperands[] = {{kBitTypes, Arity::Required, false}};
constinit const OpDef kNot = {"not", 1, rules::unary, kNotOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kOrOperands[] = {{kBitTypes, Arity::Required, false}, {kBitTypes, Arity::Required, false}};
constinit const OpDef kOr = {"or", 1, rules::binary, kOrOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kPadAttrs[] = {
    {"axes", AttrKind::Ints, offsetof(PadAttrs, axes)},
    {"mode", AttrKind::Choice, offsetof(PadAttrs, mode), kPadModeCases},
};
static_assert(sizeof(PadAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kPadOperands[] = {{kAnyType, Arity::Required, false}, {kI64Type, Arity::Required, true}, {kAnyType, Arity::Optional, false}};
constinit const OpDef kPad = {"pad", 1, rules::pad, kPadOperands, kPadAttrs, 0};

static constexpr AttrField kPermuteAttrs[] = {
    {"perm", AttrKind::Ints, offsetof(PermuteAttrs, perm)},
};
static_assert(sizeof(PermuteAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kPermuteOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kPermute = {"permute", 1, rules::permute, kPermuteOperands, kPermuteAttrs, 0};

static constexpr OperandDef kPowOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kPow = {"pow", 1, rules::binary, kPowOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kPutAttrs[] = {
    {"axis", AttrKind::Int, offsetof(PutAttrs, axis)},
};
static_assert(sizeof(PutAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kPutOperands[] = {{kAnyType, Arity::Required, false}, {kIndexTypes, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kPut = {"put", 1, rules::put, kPutOperands, kPutAttrs, 0 | OpFlags::Overwrites};

static constexpr AttrField kQuantizeAttrs[] = {
    {"result_type", AttrKind::Int, offsetof(QuantizeAttrs, resultType)},
};
static_assert(sizeof(QuantizeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kQuantizeOperands[] = {{kF32Type, Arity::Required, false}};
constinit const OpDef kQuantize = {"quantize", 1, rules::quantize, kQuantizeOperands, kQuantizeAttrs, 0 | OpFlags::Elementwise};

static constexpr AttrField kQuantizedBinaryAttrs[] = {
    {"lhs_type", AttrKind::Int, offsetof(QuantizedBinaryAttrs, lhsType)},
    {"rhs_type", AttrKind::Int, offsetof(QuantizedBinaryAttrs, rhsType)},
    {"result_type", AttrKind::Int, offsetof(QuantizedBinaryAttrs, resultType)},
    {"min", AttrKind::Float, offsetof(QuantizedBinaryAttrs, min)},
    {"max", AttrKind::Float, offsetof(QuantizedBinaryAttrs, max)},
};
static_assert(sizeof(QuantizedBinaryAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kQuantizedAddOperands[] = {{kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}};
constinit const OpDef kQuantizedAdd = {"quantized_add", 1, rules::quantizedBinary, kQuantizedAddOperands, kQuantizedBinaryAttrs, 0 | OpFlags::Elementwise};

static constexpr AttrField kQuantizedPoolAttrs[] = {
    {"kernel", AttrKind::Ints, offsetof(QuantizedPoolAttrs, kernel)},
    {"ceil_mode", AttrKind::Bool, offsetof(QuantizedPoolAttrs, ceilMode)},
    {"count_pads", AttrKind::Bool, offsetof(QuantizedPoolAttrs, countPads)},
    {"strides", AttrKind::Ints, offsetof(QuantizedPoolAttrs, strides)},
    {"dilations", AttrKind::Ints, offsetof(QuantizedPoolAttrs, dilations)},
    {"pads", AttrKind::Ints, offsetof(QuantizedPoolAttrs, pads)},
    {"padding", AttrKind::Choice, offsetof(QuantizedPoolAttrs, padding), kPaddingCases},
    {"layout", AttrKind::Choice, offsetof(QuantizedPoolAttrs, layout), kLayoutCases},
    {"input_type", AttrKind::Int, offsetof(QuantizedPoolAttrs, inputType)},
    {"result_type", AttrKind::Int, offsetof(QuantizedPoolAttrs, resultType)},
};
static_assert(sizeof(QuantizedPoolAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kQuantizedAvgPoolOperands[] = {{kByteTypes, Arity::Required, false}};
constinit const OpDef kQuantizedAvgPool = {"quantized_avg_pool", 1, rules::quantizedPool, kQuantizedAvgPoolOperands, kQuantizedPoolAttrs, 0};

static constexpr AttrField kQuantizedConvAttrs[] = {
    {"groups", AttrKind::Int, offsetof(QuantizedConvAttrs, groups)},
    {"strides", AttrKind::Ints, offsetof(QuantizedConvAttrs, strides)},
    {"dilations", AttrKind::Ints, offsetof(QuantizedConvAttrs, dilations)},
    {"pads", AttrKind::Ints, offsetof(QuantizedConvAttrs, pads)},
    {"padding", AttrKind::Choice, offsetof(QuantizedConvAttrs, padding), kPaddingCases},
    {"layout", AttrKind::Choice, offsetof(QuantizedConvAttrs, layout), kLayoutCases},
    {"activation", AttrKind::Choice, offsetof(QuantizedConvAttrs, activation), kActivationCases},
    {"min", AttrKind::Float, offsetof(QuantizedConvAttrs, min)},
    {"max", AttrKind::Float, offsetof(QuantizedConvAttrs, max)},
    {"input_type", AttrKind::Int, offsetof(QuantizedConvAttrs, inputType)},
    {"residual_type", AttrKind::Int, offsetof(QuantizedConvAttrs, residualType)},
    {"result_type", AttrKind::Int, offsetof(QuantizedConvAttrs, resultType)},
};
static_assert(sizeof(QuantizedConvAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kQuantizedConvOperands[] = {{kF32OrByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32OrByteTypes, Arity::Optional, false}, {kWeightTypes, Arity::Required, false}, {kI8Type, Arity::Optional, false}};
constinit const OpDef kQuantizedConv = {"quantized_conv", 1, rules::quantizedConv, kQuantizedConvOperands, kQuantizedConvAttrs, 0};

static constexpr AttrField kQuantizedGatherAttrs[] = {
    {"features", AttrKind::Int, offsetof(QuantizedGatherAttrs, features)},
    {"bits", AttrKind::Int, offsetof(QuantizedGatherAttrs, bits)},
    {"group_size", AttrKind::Int, offsetof(QuantizedGatherAttrs, groupSize)},
};
static_assert(sizeof(QuantizedGatherAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kQuantizedGatherOperands[] = {{kIndexTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kI8Type, Arity::Optional, false}};
constinit const OpDef kQuantizedGather = {"quantized_gather", 1, rules::quantizedGather, kQuantizedGatherOperands, kQuantizedGatherAttrs, 0};

static constexpr AttrField kQuantizedLinearAttrs[] = {
    {"bits", AttrKind::Int, offsetof(QuantizedLinearAttrs, bits)},
    {"group_size", AttrKind::Int, offsetof(QuantizedLinearAttrs, groupSize)},
    {"rounding", AttrKind::Choice, offsetof(QuantizedLinearAttrs, rounding), kInputRoundingCases},
    {"input_group", AttrKind::Int, offsetof(QuantizedLinearAttrs, inputGroup)},
    {"activation", AttrKind::Choice, offsetof(QuantizedLinearAttrs, activation), kActivationCases},
    {"min", AttrKind::Float, offsetof(QuantizedLinearAttrs, min)},
    {"max", AttrKind::Float, offsetof(QuantizedLinearAttrs, max)},
    {"input_type", AttrKind::Int, offsetof(QuantizedLinearAttrs, inputType)},
    {"residual_type", AttrKind::Int, offsetof(QuantizedLinearAttrs, residualType)},
    {"result_type", AttrKind::Int, offsetof(QuantizedLinearAttrs, resultType)},
};
static_assert(sizeof(QuantizedLinearAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kQuantizedLinearOperands[] = {{kF32OrByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32OrByteTypes, Arity::Optional, false}, {kWeightTypes, Arity::Required, false}, {kI8Type, Arity::Optional, false}};
constinit const OpDef kQuantizedLinear = {"quantized_linear", 1, rules::quantizedLinear, kQuantizedLinearOperands, kQuantizedLinearAttrs, 0};

static constexpr OperandDef kQuantizedMaxPoolOperands[] = {{kByteTypes, Arity::Required, false}};
constinit const OpDef kQuantizedMaxPool = {"quantized_max_pool", 1, rules::quantizedPool, kQuantizedMaxPoolOperands, kQuantizedPoolAttrs, 0};

static constexpr AttrField kQuantizedMeanAttrs[] = {
    {"first", AttrKind::Int, offsetof(QuantizedMeanAttrs, first)},
    {"last", AttrKind::Int, offsetof(QuantizedMeanAttrs, last)},
    {"input_type", AttrKind::Int, offsetof(QuantizedMeanAttrs, inputType)},
    {"result_type", AttrKind::Int, offsetof(QuantizedMeanAttrs, resultType)},
};
static_assert(sizeof(QuantizedMeanAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kQuantizedMeanOperands[] = {{kByteTypes, Arity::Required, false}};
constinit const OpDef kQuantizedMean = {"quantized_mean", 1, rules::quantizedMean, kQuantizedMeanOperands, kQuantizedMeanAttrs, 0};

static constexpr OperandDef kQuantizedMulOperands[] = {{kByteTypes, Arity::Required, false}, {kByteTypes, Arity::Required, false}};
constinit const OpDef kQuantizedMul = {"quantized_mul", 1, rules::quantizedBinary, kQuantizedMulOperands, kQuantizedBinaryAttrs, 0 | OpFlags::Elementwise};

static constexpr AttrField kRandomAttrs[] = {
    {"distribution", AttrKind::Choice, offsetof(RandomAttrs, distribution), kDistributionCases},
    {"seed", AttrKind::Int, offsetof(RandomAttrs, seed)},
};
static_assert(sizeof(RandomAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kRandomOperands[] = {{kI64Type, Arity::Required, true}};
constinit const OpDef kRandom = {"random", 1, rules::random, kRandomOperands, kRandomAttrs, 0};

static constexpr OperandDef kRangeOperands[] = {{kNumberTypes, Arity::Required, true}, {kNumberTypes, Arity::Required, true}, {kNumberTypes, Arity::Required, true}};
constinit const OpDef kRange = {"range", 1, rules::range, kRangeOperands, {}, 0};

static constexpr OperandDef kReadOperands[] = {{kAnyType, Arity::Required, false, true}};
constinit const OpDef kRead = {"read", 1, rules::unary, kReadOperands, {}, 0};

static constexpr AttrField kReduceAttrs[] = {
    {"axes", AttrKind::Ints, offsetof(ReduceAttrs, axes)},
    {"keep_dims", AttrKind::Bool, offsetof(ReduceAttrs, keepDims)},
};
static_assert(sizeof(ReduceAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kReduceMaxOperands[] = {{kAnyType, Arity::Required, false}, {kI64Type, Arity::Optional, true}};
constinit const OpDef kReduceMax = {"reduce_max", 1, rules::reduce, kReduceMaxOperands, kReduceAttrs, 0};

static constexpr OperandDef kReduceMeanOperands[] = {{kNumberTypes, Arity::Required, false}, {kI64Type, Arity::Optional, true}};
constinit const OpDef kReduceMean = {"reduce_mean", 1, rules::reduce, kReduceMeanOperands, kReduceAttrs, 0};

static constexpr OperandDef kReduceMinOperands[] = {{kAnyType, Arity::Required, false}, {kI64Type, Arity::Optional, true}};
constinit const OpDef kReduceMin = {"reduce_min", 1, rules::reduce, kReduceMinOperands, kReduceAttrs, 0};

static constexpr OperandDef kReduceProdOperands[] = {{kNumberTypes, Arity::Required, false}, {kI64Type, Arity::Optional, true}};
constinit const OpDef kReduceProd = {"reduce_prod", 1, rules::reduce, kReduceProdOperands, kReduceAttrs, 0};

static constexpr OperandDef kReduceSumOperands[] = {{kNumberTypes, Arity::Required, false}, {kI64Type, Arity::Optional, true}};
constinit const OpDef kReduceSum = {"reduce_sum", 1, rules::reduce, kReduceSumOperands, kReduceAttrs, 0};

static constexpr OperandDef kRefineOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kRefine = {"refine", 1, rules::unary, kRefineOperands, {}, 0 | OpFlags::View};

static constexpr OperandDef kRelayoutOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kRelayout = {"relayout", 1, rules::unary, kRelayoutOperands, {}, 0};

static constexpr OperandDef kRemOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kRem = {"rem", 1, rules::binary, kRemOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kReshapeAttrs[] = {
    {"zero_copies", AttrKind::Bool, offsetof(ReshapeAttrs, zeroCopies)},
};
static_assert(sizeof(ReshapeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kReshapeOperands[] = {{kAnyType, Arity::Required, false}, {kI64Type, Arity::Required, true}};
constinit const OpDef kReshape = {"reshape", 1, rules::reshape, kReshapeOperands, kReshapeAttrs, 0 | OpFlags::View};

static constexpr AttrField kResizeAttrs[] = {
    {"axes", AttrKind::Ints, offsetof(ResizeAttrs, axes)},
    {"mode", AttrKind::Choice, offsetof(ResizeAttrs, mode), kInterpolationCases},
    {"coordinates", AttrKind::Choice, offsetof(ResizeAttrs, coordinates), kCoordinatesCases},
    {"rounding", AttrKind::Choice, offsetof(ResizeAttrs, rounding), kRoundingCases},
    {"aspect", AttrKind::Choice, offsetof(ResizeAttrs, aspect), kAspectCases},
    {"cubic_a", AttrKind::Float, offsetof(ResizeAttrs, cubicA)},
    {"extrapolation", AttrKind::Float, offsetof(ResizeAttrs, extrapolation)},
    {"exclude_outside", AttrKind::Bool, offsetof(ResizeAttrs, excludeOutside)},
    {"antialias", AttrKind::Bool, offsetof(ResizeAttrs, antialias)},
};
static_assert(sizeof(ResizeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kResizeOperands[] = {{kF32Type, Arity::Required, false}, {kI64Type, Arity::Optional, true}, {kF32Type, Arity::Optional, true}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kResize = {"resize", 2, rules::resize, kResizeOperands, kResizeAttrs, 0};

static constexpr OperandDef kRmsNormOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kRmsNorm = {"rms_norm", 1, rules::norm, kRmsNormOperands, kNormAttrs, 0};

static constexpr OperandDef kRnnOperands[] = {{kF32Type, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}, {kIndexTypes, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kRnn = {"rnn", 1, rules::rnn, kRnnOperands, kRecurrentAttrs, 0};

static constexpr AttrField kRoiAlignAttrs[] = {
    {"height", AttrKind::Int, offsetof(RoiAlignAttrs, height)},
    {"width", AttrKind::Int, offsetof(RoiAlignAttrs, width)},
    {"sampling_ratio", AttrKind::Int, offsetof(RoiAlignAttrs, samplingRatio)},
    {"scale", AttrKind::Float, offsetof(RoiAlignAttrs, scale)},
    {"half_pixel", AttrKind::Bool, offsetof(RoiAlignAttrs, halfPixel)},
    {"take_max", AttrKind::Bool, offsetof(RoiAlignAttrs, takeMax)},
};
static_assert(sizeof(RoiAlignAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kRoiAlignOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kIndexTypes, Arity::Required, false}};
constinit const OpDef kRoiAlign = {"roi_align", 1, rules::roiAlign, kRoiAlignOperands, kRoiAlignAttrs, 0};

static constexpr AttrField kRotaryEmbeddingAttrs[] = {
    {"heads", AttrKind::Int, offsetof(RotaryEmbeddingAttrs, heads)},
    {"interleaved", AttrKind::Bool, offsetof(RotaryEmbeddingAttrs, interleaved)},
};
static_assert(sizeof(RotaryEmbeddingAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kRotaryEmbeddingOperands[] = {{kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}, {kF32Type, Arity::Required, false}};
constinit const OpDef kRotaryEmbedding = {"rotary_embedding", 1, rules::rotaryEmbedding, kRotaryEmbeddingOperands, kRotaryEmbeddingAttrs, 0};

static constexpr OperandDef kRoundOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kRound = {"round", 1, rules::unary, kRoundOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kRsqrtOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kRsqrt = {"rsqrt", 1, rules::unary, kRsqrtOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kScatterElementsAttrs[] = {
    {"axis", AttrKind::Int, offsetof(ScatterElementsAttrs, axis)},
    {"reduction", AttrKind::Choice, offsetof(ScatterElementsAttrs, reduction), kReductionCases},
};
static_assert(sizeof(ScatterElementsAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kScatterElementsOperands[] = {{kAnyType, Arity::Required, false}, {kIndexTypes, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kScatterElements = {"scatter_elements", 1, rules::scatterElements, kScatterElementsOperands, kScatterElementsAttrs, 0 | OpFlags::Overwrites};

static constexpr AttrField kScatterNdAttrs[] = {
    {"reduction", AttrKind::Choice, offsetof(ScatterNdAttrs, reduction), kReductionCases},
};
static_assert(sizeof(ScatterNdAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kScatterNdOperands[] = {{kAnyType, Arity::Required, false}, {kIndexTypes, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kScatterNd = {"scatter_nd", 1, rules::scatterNd, kScatterNdOperands, kScatterNdAttrs, 0 | OpFlags::Overwrites};

static constexpr AttrField kSeparableConvAttrs[] = {
    {"strides", AttrKind::Ints, offsetof(SeparableConvAttrs, strides)},
    {"dilations", AttrKind::Ints, offsetof(SeparableConvAttrs, dilations)},
    {"pads", AttrKind::Ints, offsetof(SeparableConvAttrs, pads)},
    {"padding", AttrKind::Choice, offsetof(SeparableConvAttrs, padding), kPaddingCases},
    {"layout", AttrKind::Choice, offsetof(SeparableConvAttrs, layout), kLayoutCases},
    {"activation", AttrKind::Choice, offsetof(SeparableConvAttrs, activation), kActivationCases},
    {"min", AttrKind::Float, offsetof(SeparableConvAttrs, min)},
    {"max", AttrKind::Float, offsetof(SeparableConvAttrs, max)},
    {"expand_activation", AttrKind::Choice, offsetof(SeparableConvAttrs, expandActivation), kActivationCases},
    {"expand_min", AttrKind::Float, offsetof(SeparableConvAttrs, expandMin)},
    {"expand_max", AttrKind::Float, offsetof(SeparableConvAttrs, expandMax)},
    {"project_activation", AttrKind::Choice, offsetof(SeparableConvAttrs, projectActivation), kActivationCases},
    {"project_min", AttrKind::Float, offsetof(SeparableConvAttrs, projectMin)},
    {"project_max", AttrKind::Float, offsetof(SeparableConvAttrs, projectMax)},
    {"relaxed", AttrKind::Bool, offsetof(SeparableConvAttrs, relaxed)},
};
static_assert(sizeof(SeparableConvAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kSeparableConvOperands[] = {{kF32Type, Arity::Required, false}, {kWeightTypes, Arity::Required, false}, {kF32Type, Arity::Optional, false}, {kF32Type, Arity::Optional, false}, {kWeightTypes, Arity::Optional, false}, {kF32Type, Arity::Optional, false}, {kWeightTypes, Arity::Optional, false}, {kF32Type, Arity::Optional, false}};
constinit const OpDef kSeparableConv = {"separable_conv", 1, rules::separableConv, kSeparableConvOperands, kSeparableConvAttrs, 0};

static constexpr OperandDef kShiftLeftOperands[] = {{kIntegerTypes, Arity::Required, false}, {kIntegerTypes, Arity::Required, false}};
constinit const OpDef kShiftLeft = {"shift_left", 1, rules::binary, kShiftLeftOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kShiftRightOperands[] = {{kIntegerTypes, Arity::Required, false}, {kIntegerTypes, Arity::Required, false}};
constinit const OpDef kShiftRight = {"shift_right", 1, rules::binary, kShiftRightOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kSigmoidOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kSigmoid = {"sigmoid", 1, rules::unary, kSigmoidOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kSignOperands[] = {{kNumberTypes, Arity::Required, false}};
constinit const OpDef kSign = {"sign", 1, rules::unary, kSignOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kSiluOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kSilu = {"silu", 1, rules::unary, kSiluOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kSinOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kSin = {"sin", 1, rules::unary, kSinOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kSinhOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kSinh = {"sinh", 1, rules::unary, kSinhOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kSliceAttrs[] = {
    {"axes", AttrKind::Ints, offsetof(SliceAttrs, axes)},
};
static_assert(sizeof(SliceAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kSliceOperands[] = {{kAnyType, Arity::Required, false}, {kI64Type, Arity::Required, true}, {kI64Type, Arity::Required, true}, {kI64Type, Arity::Required, true}};
constinit const OpDef kSlice = {"slice", 1, rules::slice, kSliceOperands, kSliceAttrs, 0};

static constexpr OperandDef kSoftmaxOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kSoftmax = {"softmax", 1, rules::softmax, kSoftmaxOperands, kSoftmaxAttrs, 0};

static constexpr OperandDef kSoftplusOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kSoftplus = {"softplus", 1, rules::unary, kSoftplusOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kSqrtOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kSqrt = {"sqrt", 1, rules::unary, kSqrtOperands, {}, 0 | OpFlags::Elementwise};

static constexpr AttrField kSqueezeAttrs[] = {
    {"axes", AttrKind::Ints, offsetof(SqueezeAttrs, axes)},
};
static_assert(sizeof(SqueezeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kSqueezeOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kSqueeze = {"squeeze", 1, rules::squeeze, kSqueezeOperands, kSqueezeAttrs, 0 | OpFlags::View};

static constexpr OperandDef kSubOperands[] = {{kNumberTypes, Arity::Required, false}, {kNumberTypes, Arity::Required, false}};
constinit const OpDef kSub = {"sub", 1, rules::binary, kSubOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kTanOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kTan = {"tan", 1, rules::unary, kTanOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kTanhOperands[] = {{kFloatTypes, Arity::Required, false}};
constinit const OpDef kTanh = {"tanh", 1, rules::unary, kTanhOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kTileOperands[] = {{kAnyType, Arity::Required, false}, {kI64Type, Arity::Required, true}};
constinit const OpDef kTile = {"tile", 1, rules::tile, kTileOperands, {}, 0};

static constexpr OperandDef kToShapeOperands[] = {{kI64Type, Arity::Required, false}};
constinit const OpDef kToShape = {"to_shape", 1, rules::toList, kToShapeOperands, {}, 0 | OpFlags::View};

static constexpr OperandDef kToTensorOperands[] = {{kI64Type, Arity::Required, true}};
constinit const OpDef kToTensor = {"to_tensor", 1, rules::toList, kToTensorOperands, {}, 0 | OpFlags::View};

static constexpr AttrField kTopKAttrs[] = {
    {"axis", AttrKind::Int, offsetof(TopKAttrs, axis)},
    {"smallest", AttrKind::Bool, offsetof(TopKAttrs, smallest)},
};
static_assert(sizeof(TopKAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kTopKOperands[] = {{kNumberTypes, Arity::Required, false}, {kI64Type, Arity::Required, true}};
constinit const OpDef kTopK = {"top_k", 1, rules::topK, kTopKOperands, kTopKAttrs, 0};

static constexpr AttrField kUniqueAttrs[] = {
    {"sorted", AttrKind::Bool, offsetof(UniqueAttrs, sorted)},
};
static_assert(sizeof(UniqueAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kUniqueOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kUnique = {"unique", 1, rules::unique, kUniqueOperands, kUniqueAttrs, 0 | OpFlags::SizesResults};

static constexpr AttrField kUnsqueezeAttrs[] = {
    {"axes", AttrKind::Ints, offsetof(UnsqueezeAttrs, axes)},
};
static_assert(sizeof(UnsqueezeAttrs) <= AttrStorage::kBytes);
static constexpr OperandDef kUnsqueezeOperands[] = {{kAnyType, Arity::Required, false}};
constinit const OpDef kUnsqueeze = {"unsqueeze", 1, rules::unsqueeze, kUnsqueezeOperands, kUnsqueezeAttrs, 0 | OpFlags::View};

static constexpr OperandDef kUpdateOperands[] = {{kAnyType, Arity::Required, false, true}, {kIndexTypes, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kUpdate = {"update", 1, rules::update, kUpdateOperands, kPutAttrs, 0 | OpFlags::HasEffect};

static constexpr OperandDef kWhereOperands[] = {{kBoolType, Arity::Required, false}, {kAnyType, Arity::Required, false}, {kAnyType, Arity::Required, false}};
constinit const OpDef kWhere = {"where", 1, rules::where, kWhereOperands, {}, 0 | OpFlags::Elementwise};

static constexpr OperandDef kWriteOperands[] = {{kAnyType, Arity::Required, false, true}, {kAnyType, Arity::Required, false}};
constinit const OpDef kWrite = {"write", 1, rules::write, kWriteOperands, {}, 0 | OpFlags::HasEffect};

static constexpr OperandDef kXorOperands[] = {{kBitTypes, Arity::Required, false}, {kBitTypes, Arity::Required, false}};
constinit const OpDef kXor = {"xor", 1, rules::binary, kXorOperands, {}, 0 | OpFlags::Elementwise};
#endif

#ifdef MODEL_OP
MODEL_OP(Abs, abs)
MODEL_OP(Acos, acos)
MODEL_OP(Acosh, acosh)
MODEL_OP(Add, add)
MODEL_OP(Addmm, addmm)
MODEL_OP(And, and)
MODEL_OP(ArgMax, arg_max)
MODEL_OP(ArgMaxPool, arg_max_pool)
MODEL_OP(ArgMin, arg_min)
MODEL_OP(Asin, asin)
MODEL_OP(Asinh, asinh)
MODEL_OP(Assert, assert)
MODEL_OP(Atan, atan)
MODEL_OP(Atanh, atanh)
MODEL_OP(Attention, attention)
MODEL_OP(AvgPool, avg_pool)
MODEL_OP(BatchNorm, batch_norm)
MODEL_OP(CachedAttention, cached_attention)
MODEL_OP(Cast, cast)
MODEL_OP(Ceil, ceil)
MODEL_OP(Chain, chain)
MODEL_OP(Clamp, clamp)
MODEL_OP(ComputeShape, compute_shape)
MODEL_OP(Concat, concat)
MODEL_OP(Conv, conv)
MODEL_OP(ConvTranspose, conv_transpose)
MODEL_OP(Cos, cos)
MODEL_OP(Cosh, cosh)
MODEL_OP(Cumulate, cumulate)
MODEL_OP(Dequantize, dequantize)
MODEL_OP(DequantizeWeight, dequantize_weight)
MODEL_OP(Dft, dft)
MODEL_OP(Div, div)
MODEL_OP(DynamicQuantize, dynamic_quantize)
MODEL_OP(Elu, elu)
MODEL_OP(Equal, equal)
MODEL_OP(Erf, erf)
MODEL_OP(Exp, exp)
MODEL_OP(Expand, expand)
MODEL_OP(Expm1, expm1)
MODEL_OP(FakeQuantize, fake_quantize)
MODEL_OP(FloorDiv, floor_div)
MODEL_OP(Floor, floor)
MODEL_OP(Gated, gated)
MODEL_OP(GatherElements, gather_elements)
MODEL_OP(GatherNd, gather_nd)
MODEL_OP(Gather, gather)
MODEL_OP(Gelu, gelu)
MODEL_OP(GeluTanh, gelu_tanh)
MODEL_OP(GridSample, grid_sample)
MODEL_OP(Gru, gru)
MODEL_OP(HardSwish, hard_swish)
MODEL_OP(IntegerConv, integer_conv)
MODEL_OP(IntegerMatmul, integer_matmul)
MODEL_OP(LayerNorm, layer_norm)
MODEL_OP(LeakyRelu, leaky_relu)
MODEL_OP(LessEqual, less_equal)
MODEL_OP(Less, less)
MODEL_OP(Linear, linear)
MODEL_OP(Log1p, log1p)
MODEL_OP(Log, log)
MODEL_OP(LogSoftmax, log_softmax)
MODEL_OP(Lookup, lookup)
MODEL_OP(Lstm, lstm)
MODEL_OP(Matmul, matmul)
MODEL_OP(Max, max)
MODEL_OP(MaxPool, max_pool)
MODEL_OP(Min, min)
MODEL_OP(Mod, mod)
MODEL_OP(Mul, mul)
MODEL_OP(Neg, neg)
MODEL_OP(NonMaxSuppression, non_max_suppression)
MODEL_OP(NonZero, non_zero)
MODEL_OP(Not, not)
MODEL_OP(Or, or)
MODEL_OP(Pad, pad)
MODEL_OP(Permute, permute)
MODEL_OP(Pow, pow)
MODEL_OP(Put, put)
MODEL_OP(Quantize, quantize)
MODEL_OP(QuantizedAdd, quantized_add)
MODEL_OP(QuantizedAvgPool, quantized_avg_pool)
MODEL_OP(QuantizedConv, quantized_conv)
MODEL_OP(QuantizedGather, quantized_gather)
MODEL_OP(QuantizedLinear, quantized_linear)
MODEL_OP(QuantizedMaxPool, quantized_max_pool)
MODEL_OP(QuantizedMean, quantized_mean)
MODEL_OP(QuantizedMul, quantized_mul)
MODEL_OP(Random, random)
MODEL_OP(Range, range)
MODEL_OP(Read, read)
MODEL_OP(ReduceMax, reduce_max)
MODEL_OP(ReduceMean, reduce_mean)
MODEL_OP(ReduceMin, reduce_min)
MODEL_OP(ReduceProd, reduce_prod)
MODEL_OP(ReduceSum, reduce_sum)
MODEL_OP(Refine, refine)
MODEL_OP(Relayout, relayout)
MODEL_OP(Rem, rem)
MODEL_OP(Reshape, reshape)
MODEL_OP(Resize, resize)
MODEL_OP(RmsNorm, rms_norm)
MODEL_OP(Rnn, rnn)
MODEL_OP(RoiAlign, roi_align)
MODEL_OP(RotaryEmbedding, rotary_embedding)
MODEL_OP(Round, round)
MODEL_OP(Rsqrt, rsqrt)
MODEL_OP(ScatterElements, scatter_elements)
MODEL_OP(ScatterNd, scatter_nd)
MODEL_OP(SeparableConv, separable_conv)
MODEL_OP(ShiftLeft, shift_left)
MODEL_OP(ShiftRight, shift_right)
MODEL_OP(Sigmoid, sigmoid)
MODEL_OP(Sign, sign)
MODEL_OP(Silu, silu)
MODEL_OP(Sin, sin)
MODEL_OP(Sinh, sinh)
MODEL_OP(Slice, slice)
MODEL_OP(Softmax, softmax)
MODEL_OP(Softplus, softplus)
MODEL_OP(Sqrt, sqrt)
MODEL_OP(Squeeze, squeeze)
MODEL_OP(Sub, sub)
MODEL_OP(Tan, tan)
MODEL_OP(Tanh, tanh)
MODEL_OP(Tile, tile)
MODEL_OP(ToShape, to_shape)
MODEL_OP(ToTensor, to_tensor)
MODEL_OP(TopK, top_k)
MODEL_OP(Unique, unique)
MODEL_OP(Unsqueeze, unsqueeze)
MODEL_OP(Update, update)
MODEL_OP(Where, where)
MODEL_OP(Write, write)
MODEL_OP(Xor, xor)
#undef MODEL_OP
#endif
