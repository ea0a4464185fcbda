#include "TosaBuilder.h"
#include "model-mlir/Dialect/GraphBuilder.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::model {
namespace {

/// TOSA gives the amounts before and after each axis in turn.
IntList beforeThenAfter(ArrayRef<int64_t> pairs) {
  IntList pads;
  for (size_t side : {0, 1})
    for (size_t i = side; i < pairs.size(); i += 2)
      pads.push_back(pairs[i]);
  return pads;
}

IntList toChannelsFirst(int64_t rank) {
  IntList perm = {0, rank - 1};
  llvm::append_range(perm, iota(1, rank - 1));
  return perm;
}

IntList toChannelsLast(int64_t rank) {
  IntList perm = iota(1, rank + 1);
  perm.front() = 0;
  perm.back() = 1;
  return perm;
}

IntList entriesOf(Value shape) {
  return llvm::to_vector(
      shape.getDefiningOp<tosa::ConstShapeOp>().getValues().getValues<int64_t>());
}

/// TOSA's modes are text in MLIR 21, and enums from 22 on.
template <typename Mode> StringRef nameOfMode(Mode mode) {
  if constexpr (std::is_enum_v<Mode>)
    return stringifyEnum(mode);
  else
    return mode;
}

template <typename Op> bool ignoresNan(Op op) { return nameOfMode(op.getNanMode()) == "IGNORE"; }

/// Each family's function gives null for the operators of the others.
class TosaBuilder final : public GraphBuilder {
public:
  TosaBuilder(OpBuilder &builder, Operation *source)
      : GraphBuilder(builder, source->getLoc()), source(source) {}

  FailureOr<SmallVector<Value>> convert() {
    SmallVector<Value> results;
    if (auto real = dyn_cast<tosa::RFFT2dOp>(source))
      results = fourier(real.getInputReal(), {}, /*inverse=*/false);
    else if (auto complex = dyn_cast<tosa::FFT2dOp>(source))
      results = fourier(complex.getInputReal(), complex.getInputImag(), complex.getInverse());
    for (auto family : {&TosaBuilder::elementwise, &TosaBuilder::reduction, &TosaBuilder::layout,
                        &TosaBuilder::neural})
      if (Value result = results.empty() ? (this->*family)() : Value())
        results = {result};
    if (!isValid || !areAllCompatible(ValueRange(results).getTypes(), source->getResultTypes()))
      return failure();
    return results;
  }

private:
  using Switch = llvm::TypeSwitch<Operation *, Value>;

  void accept(Operation *, const Status &status) override { isValid &= status.ok(); }

  /// An operand, as one of our constants if it is constant.
  Value in(Value value) {
    ElementsAttr elements;
    return !isConstant(value) && matchPattern(value, m_Constant(&elements)) ? constant(elements)
                                                                            : value;
  }
  /// An operand in the result's element type, which may be wider.
  Value widened(Value value) { return cast(in(value), resultType()); }
  DType resultType() const { return dtypeOf(source->getResult(0)); }

  int64_t staticSize(Value value, int64_t axis) {
    const Shape sizes = sizesOf(value);
    isValid &= axis < int64_t(sizes.size()) && sizes[axis] != kDynamic;
    return isValid ? sizes[axis] : 1;
  }

  Value isNumber(Value value) { return op<EqualOp>(value, value); }

  /// Applies the reduction `extreme`, for which `neutral` stands in for a NaN that is ignored.
  Value withNanMode(bool ignores, Value value, double neutral, function_ref<Value(Value)> extreme) {
    if (!ignores)
      return extreme(value);
    Value numbers = isNumber(value), filler = scalarLike(value, neutral);
    Value seen = extreme(where(numbers, scalarLike(value, 0), filler));
    return where(op<EqualOp>(seen, filler), scalarLike(value, NAN),
                 extreme(where(numbers, value, filler)));
  }

  template <typename Ours> auto unary() {
    return [this](Operation *theirs) { return op<Ours>(in(theirs->getOperand(0))); };
  }
  template <typename Ours> auto binary(bool swaps = false) {
    return [this, swaps](auto theirs) {
      Value a = in(theirs.getInput1()), b = in(theirs.getInput2());
      return swaps ? op<Ours>(b, a) : op<Ours>(a, b);
    };
  }
  template <typename Ours> auto extreme() {
    return [this](auto theirs) {
      Value a = in(theirs.getInput1()), b = in(theirs.getInput2()), result = op<Ours>(a, b);
      return ignoresNan(theirs) ? where(isNumber(a), where(isNumber(b), result, a), b) : result;
    };
  }

  Value elementwise() {
    return Switch(source)
        .Case<tosa::AbsOp>(unary<AbsOp>())
        .Case<tosa::CeilOp>(unary<CeilOp>())
        .Case<tosa::CosOp>(unary<CosOp>())
        .Case<tosa::ErfOp>(unary<ErfOp>())
        .Case<tosa::ExpOp>(unary<ExpOp>())
        .Case<tosa::FloorOp>(unary<FloorOp>())
        .Case<tosa::LogOp>(unary<LogOp>())
        .Case<tosa::RsqrtOp>(unary<RsqrtOp>())
        .Case<tosa::SigmoidOp>(unary<SigmoidOp>())
        .Case<tosa::SinOp>(unary<SinOp>())
        .Case<tosa::TanhOp>(unary<TanhOp>())
        .Case<tosa::NegateOp>(unary<NegOp>())
        .Case<tosa::LogicalNotOp>(unary<NotOp>())
        .Case<tosa::AddOp>(binary<AddOp>())
        .Case<tosa::EqualOp>(binary<EqualOp>())
        .Case<tosa::MulOp>(binary<MulOp>())
        .Case<tosa::PowOp>(binary<PowOp>())
        .Case<tosa::SubOp>(binary<SubOp>())
        .Case<tosa::LogicalAndOp>(binary<AndOp>())
        .Case<tosa::LogicalOrOp>(binary<OrOp>())
        .Case<tosa::LogicalXorOp>(binary<XorOp>())
        .Case<tosa::GreaterOp>(binary<LessOp>(/*swaps=*/true))
        .Case<tosa::GreaterEqualOp>(binary<LessEqualOp>(/*swaps=*/true))
        .Case<tosa::MaximumOp>(extreme<MaxOp>())
        .Case<tosa::MinimumOp>(extreme<MinOp>())
        .Case([&](tosa::ConstOp theirs) { return constant(theirs.getValues()); })
        .Case([&](tosa::IdentityOp theirs) { return in(theirs.getInput1()); })
        .Case([&](tosa::ReciprocalOp theirs) {
          Value one = scalarLike(theirs.getInput1(), 1);
          return div(one, in(theirs.getInput1()));
        })
        .Case([&](tosa::SelectOp theirs) {
          return where(in(theirs.getPred()), in(theirs.getOnTrue()), in(theirs.getOnFalse()));
        })
        .Case([&](tosa::ClampOp theirs) {
          const double min = llvm::cast<FloatAttr>(theirs.getMinVal()).getValueAsDouble(),
                       max = llvm::cast<FloatAttr>(theirs.getMaxVal()).getValueAsDouble();
          Value x = in(theirs.getInput());
          return clamp(ignoresNan(theirs) ? where(isNumber(x), x, scalarLike(x, min)) : x, min,
                       max);
        })
        .Case([&](tosa::CastOp theirs) {
          Value x = in(theirs.getInput());
          return cast(isFloat(resultType()) || resultType() == DType::Bool ? x : op<RoundOp>(x),
                      resultType());
        })
        .Default(Value());
  }

  template <typename Ours, typename Theirs>
  Value reduced(Theirs theirs, bool ignores = false, double neutral = 0) {
    return withNanMode(ignores, in(theirs.getInput()), neutral,
                       [&](Value value) { return reduce<Ours>(value, {theirs.getAxis()}); });
  }

  Value reduction() {
    return Switch(source)
        .Case([&](tosa::ArgMaxOp theirs) {
          Value x = in(theirs.getInput());
          x = ignoresNan(theirs) ? where(isNumber(x), x, scalarLike(x, -INFINITY)) : x;
          return cast(op<ArgMaxOp>(x, int64_t(theirs.getAxis())), resultType());
        })
        .Case([&](tosa::ReduceMaxOp theirs) {
          return reduced<ReduceMaxOp>(theirs, ignoresNan(theirs), -INFINITY);
        })
        .Case([&](tosa::ReduceMinOp theirs) {
          return reduced<ReduceMinOp>(theirs, ignoresNan(theirs), INFINITY);
        })
        .Case([&](tosa::ReduceProductOp theirs) { return reduced<ReduceProdOp>(theirs); })
        .Case([&](tosa::ReduceSumOp theirs) { return reduced<ReduceSumOp>(theirs); })
        .Default(Value());
  }

  Value sliced(tosa::SliceOp theirs) {
    const IntList starts = entriesOf(theirs.getStart());
    IntList ends = entriesOf(theirs.getSize());
    for (auto [start, end] : llvm::zip(starts, ends))
      end = end < 0 ? INT64_MAX : start + end;
    return op<SliceOp>(in(theirs.getInput1()), shape(starts), shape(ends),
                       shape(IntList(starts.size(), 1)), iota(0, int64_t(starts.size())));
  }

  Value layout() {
    return Switch(source)
        .Case([&](tosa::ReshapeOp theirs) {
          return reshape(in(theirs.getInput1()), entriesOf(theirs.getShape()));
        })
        .Case([&](tosa::TransposeOp theirs) {
          return permute(in(theirs.getInput1()), IntList(theirs.getPerms()));
        })
        .Case([&](tosa::TileOp theirs) {
          return op<TileOp>(in(theirs.getInput1()), shape(entriesOf(theirs.getMultiples())));
        })
        .Case([&](tosa::ReverseOp theirs) {
          return slice(in(theirs.getInput1()), theirs.getAxis(), -1, INT64_MIN, -1);
        })
        .Case([&](tosa::ConcatOp theirs) {
          return concat(
              llvm::map_to_vector(theirs.getInput1(), [&](Value part) { return in(part); }),
              theirs.getAxis());
        })
        .Case([&](tosa::PadOp theirs) {
          return op<PadOp>(in(theirs.getInput1()),
                           shape(beforeThenAfter(entriesOf(theirs.getPadding()))),
                           in(theirs.getPadConst()), iota(0, rankOf(theirs.getInput1())));
        })
        .Case([&](tosa::SliceOp theirs) { return sliced(theirs); })
        .Case([&](tosa::GatherOp theirs) {
          return op<GatherNdOp>(in(theirs.getValues()), unsqueeze(in(theirs.getIndices()), {2}),
                                /*batch_dims=*/1);
        })
        .Case([&](tosa::ScatterOp theirs) {
          Value indices = op<ExpandOp>(unsqueeze(in(theirs.getIndices()), {2}),
                                       shape(staticSize(theirs.getValuesIn(), 2)));
          return op<ScatterElementsOp>(in(theirs.getValuesIn()), indices, in(theirs.getInput()),
                                       /*axis=*/1);
        })
        .Default(Value());
  }

  // Windows arrive with the channels first, as from the importers; --channels-last cancels the
  // permutes.
  template <typename Theirs> Value convolution(Theirs theirs) {
    const int64_t rank = rankOf(theirs.getInput());
    Value input = permute(widened(theirs.getInput()), toChannelsFirst(rank)),
          weight = widened(theirs.getWeight()), bias = widened(theirs.getBias());
    int64_t groups = 1;
    if (isa<tosa::DepthwiseConv2DOp>(theirs)) {
      groups = staticSize(weight, 2);
      const IntList sizes = {-1, 1, staticSize(weight, 0), staticSize(weight, 1)};
      weight = reshape(permute(weight, {2, 3, 0, 1}), sizes);
    } else {
      weight = permute(weight, toChannelsFirst(rank));
    }
    bias = op<ExpandOp>(bias, shape(staticSize(weight, 0)));
    const Sliding sliding{IntList(theirs.getStride()), IntList(theirs.getDilation()),
                          beforeThenAfter(theirs.getPad())};
    return permute(conv(input, weight, bias, sliding, groups), toChannelsLast(rank));
  }

  Value transposedConvolution(tosa::TransposeConv2DOp theirs) {
    Value input = permute(widened(theirs.getInput()), toChannelsFirst(4)),
          weight = widened(theirs.getWeight()), bias = widened(theirs.getBias());
    Sliding sliding = Sliding::plain(2);
    sliding.strides = IntList(theirs.getStride());
    Value whole = convTranspose(input, permute(weight, {3, 0, 1, 2}), /*bias=*/{}, sliding, {0, 0});
    Value padded = op<PadOp>(whole, shape(beforeThenAfter(theirs.getOutPad())), /*value=*/Value(),
                             IntList{2, 3});
    return add(permute(padded, toChannelsLast(4)), bias);
  }

  template <typename Ours, typename Theirs> Value pooled(Theirs theirs, Value value) {
    const Pooling pooling{{IntList(theirs.getStride()), {1, 1}, beforeThenAfter(theirs.getPad())},
                          IntList(theirs.getKernel())};
    return permute(pool<Ours>(permute(value, toChannelsFirst(4)), pooling), toChannelsLast(4));
  }

  Value neural() {
    return Switch(source)
        .Case([&](tosa::MatMulOp theirs) {
          return op<MatmulOp>(widened(theirs.getA()), widened(theirs.getB()));
        })
        .Case<tosa::Conv2DOp, tosa::Conv3DOp, tosa::DepthwiseConv2DOp>(
            [&](auto theirs) { return convolution(theirs); })
        .Case([&](tosa::TransposeConv2DOp theirs) { return transposedConvolution(theirs); })
        .Case([&](tosa::AvgPool2dOp theirs) {
          return pooled<AvgPoolOp>(theirs, in(theirs.getInput()));
        })
        .Case([&](tosa::MaxPool2dOp theirs) {
          return withNanMode(ignoresNan(theirs), in(theirs.getInput()), -INFINITY,
                             [&](Value value) { return pooled<MaxPoolOp>(theirs, value); });
        })
        .Case([&](tosa::ResizeOp theirs) { return resize(theirs); })
        .Default(Value());
  }

  // TOSA's rational scales and offsets have no match in model.resize, so each axis is gathered.
  Value resize(tosa::ResizeOp theirs) {
    constexpr int64_t kLongestAxis = 1 << 20;
    const IntList scale = entriesOf(theirs.getScale()), offset = entriesOf(theirs.getOffset());
    const bool isNearest = nameOfMode(theirs.getMode()) == "NEAREST_NEIGHBOR";
    Value value = widened(theirs.getInput());
    for (int64_t axis : {1, 2}) {
      const int64_t over = scale[2 * axis - 2], under = scale[2 * axis - 1];
      const int64_t last = staticSize(value, axis) - 1,
                    size = staticSize(source->getResult(0), axis);
      if (last < 0 || size > kLongestAxis)
        return {};
      IntList lower, upper;
      SmallVector<double> shares;
      for (int64_t i = 0; i < size; ++i) {
        const int64_t place = i * under + offset[axis - 1],
                      whole = llvm::divideFloorSigned(place, over);
        shares.push_back(double(place - whole * over) / double(over));
        lower.push_back(std::clamp<int64_t>(whole + (isNearest && shares.back() >= 0.5), 0, last));
        upper.push_back(std::clamp<int64_t>(whole + 1, 0, last));
      }
      Value low = gather(value, ints(lower), axis);
      if (!isNearest) {
        Value high = gather(value, ints(upper), axis);
        Value share =
            constant(dtypeOf(value), axis == 1 ? Shape{size, 1, 1} : Shape{size, 1}, shares);
        low = add(mul(low, sub(scalarLike(share, 1), share)), mul(high, share));
      }
      value = low;
    }
    return value;
  }

  SmallVector<Value> fourier(Value real, Value imaginary, bool inverse) {
    const bool isReal = !imaginary;
    Value value = unsqueeze(in(real), {3});
    if (!isReal)
      value = concat({value, unsqueeze(in(imaginary), {3})}, 3);
    for (int64_t axis : {2, 1}) {
      const int64_t length = staticSize(value, axis);
      value = op<DftOp>(value, shape(length), axis, inverse, isReal && axis == 2);
      // TOSA's inverse is not normalised.
      if (inverse)
        value = mul(value, double(length));
    }
    return {squeeze(slice(value, 3, 0, 1), {3}), squeeze(slice(value, 3, 1, 2), {3})};
  }

  Operation *source;
  bool isValid = true;
};

} // namespace

FailureOr<SmallVector<Value>> buildForTosa(OpBuilder &builder, Operation *source) {
  return TosaBuilder(builder, source).convert();
}

} // namespace mlir::model
