#include "TosaBuilder.h"

#include "mlir/IR/Matchers.h"

namespace mlir::model {

Value TosaBuilder::refuse() {
  isValid = false;
  return UnrealizedConversionCastOp::create(builder, location, source->getResult(0).getType(),
                                            ValueRange())
      .getResult(0);
}

Operation *TosaBuilder::create(StringRef name, ArrayRef<Value> operands, ArrayRef<AttrInit> attrs,
                               Type declared) {
  Result<Operation *> op = tryCreate(name, operands, attrs, declared);
  return op.ok() ? *op : refuse().getDefiningOp();
}

Value TosaBuilder::in(unsigned index) {
  Value value = source->getOperand(index);
  ElementsAttr elements;
  return !isConstant(value) && matchPattern(value, m_Constant(&elements)) ? constant(elements)
                                                                          : value;
}

IntList TosaBuilder::shapeOperand(unsigned index) {
  return llvm::to_vector(source->getOperand(index)
                             .getDefiningOp()
                             ->getAttrOfType<DenseIntElementsAttr>("values")
                             .getValues<int64_t>());
}

IntList TosaBuilder::list(StringRef name) const {
  if (auto narrow = source->getAttrOfType<DenseI32ArrayAttr>(name))
    return IntList(narrow.asArrayRef());
  return IntList(source->getAttrOfType<DenseI64ArrayAttr>(name).asArrayRef());
}

int64_t TosaBuilder::staticSize(Value value, int64_t axis) {
  const Shape sizes = sizesOf(value);
  isValid &= axis < int64_t(sizes.size()) && sizes[axis] != kDynamic;
  return isValid ? sizes[axis] : 1;
}

/// TOSA gives the amounts before and after each axis in turn.
static IntList beforeThenAfter(ArrayRef<int64_t> pairs) {
  IntList pads;
  for (size_t side : {0, 1})
    for (size_t i = side; i < pairs.size(); i += 2)
      pads.push_back(pairs[i]);
  return pads;
}

static IntList toChannelsFirst(int64_t rank) {
  IntList perm = {0, rank - 1};
  llvm::append_range(perm, iota(1, rank - 1));
  return perm;
}

static IntList toChannelsLast(int64_t rank) {
  IntList perm = iota(1, rank + 1);
  perm.front() = 0;
  perm.back() = 1;
  return perm;
}

Value TosaBuilder::withNanMode(Value value, double neutral, Function extreme) {
  if (!modes.ignoresNan)
    return extreme(value);
  Value numbers = isNumber(value), filler = scalarLike(value, neutral);
  Value seen = extreme(where(numbers, scalarLike(value, 0), filler));
  return where(op("equal", {seen, filler}), scalarLike(value, NAN),
               extreme(where(numbers, value, filler)));
}

Value TosaBuilder::elementwise(StringRef name) {
  if (llvm::is_contained(
          {"abs", "ceil", "cos", "erf", "exp", "floor", "log", "rsqrt", "sigmoid", "sin", "tanh"},
          name))
    return op(name, in(0));
  if (llvm::is_contained({"add", "equal", "mul", "pow", "sub"}, name))
    return op(name, {in(0), in(1)});
  if (name == "greater" || name == "greater_equal")
    return op(name == "greater" ? "less" : "less_equal", {in(1), in(0)});
  if (name.consume_front("logical_"))
    return name == "not"                                    ? op(name, in(0))
           : llvm::is_contained({"and", "or", "xor"}, name) ? op(name, {in(0), in(1)})
                                                            : Value();
  if (name == "identity")
    return in(0);
  if (name == "negate")
    return op("neg", in(0));
  if (name == "reciprocal")
    return div(scalarLike(source->getOperand(0), 1), in(0));
  if (name == "select")
    return where(in(0), in(1), in(2));
  if (name == "maximum" || name == "minimum") {
    Value a = in(0), b = in(1), extreme = op(name.take_front(3), {a, b});
    return modes.ignoresNan ? where(isNumber(a), where(isNumber(b), extreme, a), b) : extreme;
  }
  if (name == "clamp") {
    auto bound = [&](StringRef key) {
      return source->getAttrOfType<FloatAttr>(key).getValueAsDouble();
    };
    Value x = in(0);
    if (modes.ignoresNan)
      x = where(isNumber(x), x, scalarLike(x, bound("min_val")));
    return op("clamp", x, {{"min", bound("min_val")}, {"max", bound("max_val")}});
  }
  if (name == "cast") {
    const DType type = dtypeOf(source->getResult(0));
    return cast(isFloat(type) || type == DType::Bool ? in(0) : op("round", in(0)), type);
  }
  return {};
}

Value TosaBuilder::reduction(StringRef name) {
  if (name == "argmax") {
    Value x = in(0);
    if (modes.ignoresNan)
      x = where(isNumber(x), x, scalarLike(x, -INFINITY));
    return cast(op("arg_max", x, {{"axis", axis()}}), dtypeOf(source->getResult(0)));
  }
  if (!llvm::is_contained({"reduce_max", "reduce_min", "reduce_product", "reduce_sum"}, name))
    return {};
  return withNanMode(in(0), name == "reduce_max" ? -INFINITY : INFINITY, [&](Value value) {
    return op(name == "reduce_product" ? "reduce_prod" : name, value,
              {{"axes", IntList{axis()}}, {"keep_dims", true}});
  });
}

Value TosaBuilder::layout(StringRef name) {
  if (name == "reshape")
    return reshape(in(0), shapeOperand(1));
  if (name == "transpose")
    return permute(in(0), list("perms"));
  if (name == "tile")
    return op("tile", {in(0), shape(shapeOperand(1))});
  if (name == "reverse")
    return slice(in(0), axis(), -1, INT64_MIN, -1);
  if (name == "concat")
    return concat(llvm::map_to_vector(llvm::seq(source->getNumOperands()),
                                      [&](unsigned index) { return in(index); }),
                  axis());
  if (name == "pad")
    return op("pad", {in(0), shape(beforeThenAfter(shapeOperand(1))), in(2)},
              {{"axes", iota(0, rankOf(source->getOperand(0)))}});
  if (name == "slice") {
    const IntList starts = shapeOperand(1);
    IntList ends = shapeOperand(2);
    for (auto [start, end] : llvm::zip(starts, ends))
      end = end < 0 ? INT64_MAX : start + end;
    return op("slice", {in(0), shape(starts), shape(ends), shape(IntList(starts.size(), 1))},
              {{"axes", iota(0, int64_t(starts.size()))}});
  }
  if (name == "gather")
    return op("gather_nd", {in(0), unsqueeze(in(1), {2})}, {{"batch_dims", 1}});
  if (name == "scatter") {
    Value indices =
        op("expand", {unsqueeze(in(1), {2}), shape(staticSize(source->getOperand(0), 2))});
    return op("scatter_elements", {in(0), indices, in(2)}, {{"axis", 1}});
  }
  return {};
}

Attrs TosaBuilder::window(size_t spatialRank) {
  return {{"strides", list("stride")},
          {"dilations", source->hasAttr("dilation") ? list("dilation") : IntList(spatialRank, 1)},
          {"pads", source->hasAttr("pad") ? beforeThenAfter(list("pad")) : IntList(4, 0)}};
}

// Windows arrive with the channels first, as from the importers; --channels-last cancels the
// permutes.
Value TosaBuilder::convolution(StringRef name) {
  const int64_t rank = rankOf(source->getOperand(0));
  Value input = permute(widened(0), toChannelsFirst(rank)), weight = widened(1), bias = widened(2);
  Attrs attrs = window(rank - 2);
  if (name == "transpose_conv2d") {
    attrs.emplace_back("output_padding", IntList(2, 0));
    Value whole = op("conv_transpose", {input, permute(weight, {3, 0, 1, 2})}, attrs);
    Value padded =
        op("pad", {whole, shape(beforeThenAfter(list("out_pad")))}, {{"axes", IntList{2, 3}}});
    return add(permute(padded, toChannelsLast(rank)), bias);
  }
  if (name == "depthwise_conv2d") {
    attrs.emplace_back("groups", staticSize(weight, 2));
    const IntList sizes = {-1, 1, staticSize(weight, 0), staticSize(weight, 1)};
    weight = reshape(permute(weight, {2, 3, 0, 1}), sizes);
  } else {
    weight = permute(weight, toChannelsFirst(rank));
  }
  bias = op("expand", {bias, shape(staticSize(weight, 0))});
  return permute(op("conv", {input, weight, bias}, attrs), toChannelsLast(rank));
}

Value TosaBuilder::pool(StringRef kind, Value value) {
  Attrs attrs = window(2);
  attrs.emplace_back("kernel", list("kernel"));
  return permute(op(kind, permute(value, toChannelsFirst(4)), attrs), toChannelsLast(4));
}

// TOSA's rational scales and offsets have no match in model.resize, so each axis is gathered.
Value TosaBuilder::resize() {
  constexpr int64_t kLongestAxis = 1 << 20;
  const IntList scale = shapeOperand(1), offset = shapeOperand(2);
  const bool isNearest = modes.isNearest;
  Value value = widened(0);
  for (int64_t axis : {1, 2}) {
    const int64_t over = scale[2 * axis - 2], under = scale[2 * axis - 1];
    const int64_t last = staticSize(value, axis) - 1, size = staticSize(source->getResult(0), axis);
    if (last < 0 || size > kLongestAxis)
      return refuse();
    IntList lower, upper;
    SmallVector<double> shares;
    for (int64_t i = 0; i < size; ++i) {
      const int64_t place = i * under + offset[axis - 1],
                    whole = llvm::divideFloorSigned(place, over);
      shares.push_back(double(place - whole * over) / double(over));
      lower.push_back(std::clamp<int64_t>(whole + (isNearest && shares.back() >= 0.5), 0, last));
      upper.push_back(std::clamp<int64_t>(whole + 1, 0, last));
    }
    Value low = op("gather", {value, ints(lower)}, {{"axis", axis}});
    if (!isNearest) {
      Value high = op("gather", {value, ints(upper)}, {{"axis", axis}});
      Value share =
          constant(dtypeOf(value), axis == 1 ? Shape{size, 1, 1} : Shape{size, 1}, shares);
      low = add(mul(low, sub(scalarLike(share, 1), share)), mul(high, share));
    }
    value = low;
  }
  return value;
}

SmallVector<Value> TosaBuilder::fourier() {
  const bool isReal = source->getNumOperands() == 1;
  const bool inverse = !isReal && source->getAttrOfType<BoolAttr>("inverse").getValue();
  Value value = unsqueeze(in(0), {3});
  if (!isReal)
    value = concat({value, unsqueeze(in(1), {3})}, 3);
  for (int64_t axis : {2, 1}) {
    const int64_t length = staticSize(value, axis);
    value = op("dft", {value, shape(length)},
               {{"axis", axis}, {"inverse", inverse}, {"onesided", isReal && axis == 2}});
    // TOSA's inverse is not normalised.
    if (inverse)
      value = mul(value, double(length));
  }
  return {squeeze(slice(value, 3, 0, 1), {3}), squeeze(slice(value, 3, 1, 2), {3})};
}

Value TosaBuilder::convertSingle(StringRef name) {
  if (name == "const")
    return constant(source->getAttrOfType<ElementsAttr>("values"));
  if (name == "matmul")
    return op("matmul", {widened(0), widened(1)});
  if (llvm::is_contained({"conv2d", "conv3d", "depthwise_conv2d", "transpose_conv2d"}, name))
    return convolution(name);
  if (name == "avg_pool2d")
    return pool("avg_pool", in(0));
  if (name == "max_pool2d")
    return withNanMode(in(0), -INFINITY, [&](Value value) { return pool("max_pool", value); });
  if (name == "resize")
    return resize();
  for (auto family : {&TosaBuilder::elementwise, &TosaBuilder::reduction, &TosaBuilder::layout})
    if (Value result = (this->*family)(name))
      return result;
  return refuse();
}

FailureOr<SmallVector<Value>> TosaBuilder::convert() {
  const StringRef name = source->getName().stripDialect();
  SmallVector<Value> results =
      name == "fft2d" || name == "rfft2d" ? fourier() : SmallVector<Value>{convertSingle(name)};
  if (!isValid ||
      !llvm::equal(ValueRange(results).getTypes(), source->getResultTypes(), areCompatible))
    return failure();
  return results;
}

} // namespace mlir::model
