// What operators make of the symbolic elements of small integer values.

#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

namespace mlir::model {
namespace {

using Elements = SmallVector<Dim>;

/// An operand whose elements are all known.
struct Known {
  Shape shape;
  Elements elements;

  Dim at(const Shape &index) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      offset = offset * shape[axis] + index[axis];
    return elements[offset];
  }

  Dim broadcastAt(const Shape &index) const {
    Shape own = index.slice(index.size() - shape.size(), index.size());
    for (size_t axis = 0; axis < shape.size(); ++axis)
      own[axis] %= shape[axis];
    return at(own);
  }
};

Elements generate(const Shape &shape, function_ref<Dim(Shape index)> element) {
  Elements elements;
  for (int64_t i = 0; i < product(shape); ++i) {
    Shape index = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      index[axis] = i / product(shape, axis + 1) % shape[axis];
    elements.push_back(element(index));
  }
  return elements;
}

const Dim kUnknown = Dim::fault(Dim::Mismatch);

/// What combines two elements, in a binary operator or in a reduction.
std::optional<ExprOp> binaryExpression(Operation *op, bool onBooleans) {
  auto is = [](ExprOp kind, bool holds = true) {
    return [=](Operation *) { return holds ? std::optional(kind) : std::nullopt; };
  };
  return llvm::TypeSwitch<Operation *, std::optional<ExprOp>>(op)
      .Case<AddOp, ReduceSumOp>(is(ExprOp::Add))
      .Case<SubOp>(is(ExprOp::Sub))
      .Case<MulOp, ReduceProdOp>(is(ExprOp::Mul))
      .Case<DivOp>(is(ExprOp::TruncDiv))
      .Case<FloorDivOp>(is(ExprOp::FloorDiv))
      .Case<ModOp>(is(ExprOp::Mod))
      .Case<MinOp, ReduceMinOp>(is(ExprOp::Min))
      .Case<MaxOp, ReduceMaxOp>(is(ExprOp::Max))
      .Case<EqualOp>(is(ExprOp::Equal))
      .Case<LessOp>(is(ExprOp::Less))
      .Case<LessEqualOp>(is(ExprOp::LessEqual))
      .Case<AndOp>(is(ExprOp::Min, onBooleans))
      .Case<OrOp>(is(ExprOp::Max, onBooleans))
      .Case<XorOp>(is(ExprOp::NotEqual, onBooleans))
      .Default([](Operation *) { return std::nullopt; });
}

Dim elementwise(Operation *op, ArrayRef<Dim> x) {
  const bool givesBooleans = dtypeOf(op->getResult(0)) == DType::Bool;
  if (std::optional<ExprOp> kind = binaryExpression(op, givesBooleans))
    return apply(*kind, x[0], x[1]);
  if (isa<CastOp>(op))
    return givesBooleans ? notEqual(x[0], 0) : x[0];
  if (isa<NotOp>(op))
    return givesBooleans ? 1 - x[0] : -1 - x[0];
  if (isa<NegOp, AbsOp>(op))
    return isa<NegOp>(op) ? 0 - x[0] : maxOf(x[0], 0 - x[0]);
  if (isa<RemOp>(op))
    return x[0] - apply(ExprOp::TruncDiv, x[0], x[1]) * x[1];
  return isa<WhereOp>(op) ? select(x[0], x[1], x[2]) : kUnknown;
}

Dim sliced(SliceOp op, ArrayRef<Known> in, Shape index) {
  for (auto [i, axis] : llvm::enumerate(op.getAxes())) {
    Dim step = in[3].elements[i];
    Dim at = resolveSlice(in[0].shape[axis], in[1].elements[i], in[2].elements[i], step).first +
             step * index[axis];
    if (!at.isKnown())
      return kUnknown;
    index[axis] = at.value();
  }
  return in[0].at(index);
}

Dim gathered(GatherOp op, ArrayRef<Known> in, const Shape &index) {
  const size_t axis = op.getAxis(), after = axis + in[1].shape.size();
  const Dim at = in[1].at(index.slice(axis, after));
  const int64_t size = in[0].shape[axis];
  if (!at.isKnown() || at.value() < -size || at.value() >= size)
    return kUnknown;
  Shape source = index.slice(0, axis);
  source.push_back((at.value() + size) % size);
  for (size_t i = after; i < index.size(); ++i)
    source.push_back(index[i]);
  return in[0].at(source);
}

Dim elementAt(Operation *op, ArrayRef<Known> in, Shape index) {
  if (hasFlag(op, OpFlags::Elementwise))
    return elementwise(op, llvm::map_to_vector(in, [&](const Known &operand) {
                         return operand.broadcastAt(index);
                       }));
  if (isa<ExpandOp, TileOp>(op))
    return in[0].broadcastAt(index);
  if (isa<RangeOp>(op))
    return in[0].elements[0] + in[2].elements[0] * index[0];
  if (auto slice = dyn_cast<SliceOp>(op))
    return sliced(slice, in, index);
  if (auto gather = dyn_cast<GatherOp>(op))
    return gathered(gather, in, index);
  if (auto permute = dyn_cast<PermuteOp>(op)) {
    Shape source = index;
    for (auto [i, axis] : llvm::enumerate(permute.getPerm()))
      source[axis] = index[i];
    return in[0].at(source);
  }
  if (auto concat = dyn_cast<ConcatOp>(op)) {
    const Known *part = in.begin();
    for (int64_t &at = index[concat.getAxis()]; at >= part->shape[concat.getAxis()]; ++part)
      at -= part->shape[concat.getAxis()];
    return part->at(index);
  }
  return kUnknown;
}

} // namespace

/// Whether nothing but sizes is made of a value's elements.
static bool isOnlySize(Value value) {
  constexpr size_t kMostValues = 256;
  llvm::SmallSetVector<Value, 8> derived;
  derived.insert(value);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (Operation *user : derived[next].getUsers()) {
      if (isa<ComputeShapeOp, RangeOp, ToShapeOp>(user))
        continue;
      if (!defOf(user) || user->getNumResults() != 1 ||
          !contains(kIndexTypes | kBoolType, dtypeOf(user->getResult(0))) ||
          derived.size() == kMostValues)
        return false;
      derived.insert(user->getResult(0));
    }
  }
  return true;
}

std::optional<SmallVector<Dim>> ShapeAnalysis::computeElements(Operation *op, const OpInfo &info,
                                                               const Shape &shape) {
  Elements result;
  if (auto computeShape = dyn_cast<ComputeShapeOp>(op)) {
    std::array<Dim, kMaxExprStack> stack;
    const size_t count = evaluate(
        computeShape.getCode(),
        [&](size_t leaf) {
          const int64_t axis = computeShape.getAxes()[leaf];
          if (axis >= 0)
            return shapeOf(info.operands[leaf])[axis];
          std::optional<Elements> elements = elementsOf(info.operands[leaf]);
          return elements ? (*elements)[~axis] : algebra.newSymbol();
        },
        stack);
    result.assign(stack.begin(), stack.begin() + count);
    for (Dim &dim : result)
      dim = dtypeOf(op->getResult(0)) == DType::Bool ? notEqual(dim, 0) : dim;
  } else {
    SmallVector<Known> in;
    for (Value operand : op->getOperands()) {
      std::optional<Elements> elements = elementsOf(operand);
      if (!elements)
        return std::nullopt;
      in.push_back({sizesOf(refinedType(operand)), *elements});
    }
    std::optional<ExprOp> reduction =
        isa<ReduceOpInterface>(op) ? binaryExpression(op, false) : std::nullopt;
    if (info.def.has(OpFlags::View))
      result = in[0].elements;
    else if (reduction && product(shape) == 1 && !in[0].elements.empty())
      result = {std::accumulate(in[0].elements.begin() + 1, in[0].elements.end(), in[0].elements[0],
                                [&](Dim a, Dim b) { return apply(*reduction, a, b); })};
    else
      result = generate(shape, [&](const Shape &index) { return elementAt(op, in, index); });
  }
  // An i32 wraps, so it is tracked only while it is known, or checked, to fit. The check would turn
  // a number that wraps into an error, so it is for sizes alone.
  for (Dim dim : result) {
    if (dim.isFault() || dtypeOf(op->getResult(0)) != DType::I32)
      continue;
    for (Dim fits : {lessEqual(INT32_MIN, dim), lessEqual(dim, INT32_MAX)})
      if (!fits.is(1) &&
          !(options.learn && (algebra.asSymbol(dim) || isOnlySize(op->getResult(0))) &&
            learn(op, fits)))
        return std::nullopt;
  }
  return int64_t(result.size()) == product(shape) ? std::optional(result) : std::nullopt;
}

} // namespace mlir::model
