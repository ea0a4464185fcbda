#include "Lowering.h"
#include "model-mlir/Dialect/Analysis/OperationShapes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/RegionGraphTraits.h"
#include "llvm/ADT/PostOrderIterator.h"

namespace mlir::model::lowering {

/// Runs an operator's shape rule, and asserts what the runtime would check.
class Lowering::Rule final : public OperationShapes {
public:
  Rule(Lowering &b, Operation *op, const OpInfo &info) : OperationShapes(op, info), b(b) {}

  /// The first result's sizes, or nothing if the operator cannot succeed.
  std::optional<Dims> resultDims() {
    const Status status = run(info.def);
    Dims dims = status.ok() ? results.front() : Dims();
    bool fits = status.ok();
    for (auto [stated, dim] : llvm::zip(sizesOf(op->getResult(0)), dims)) {
      if (!b.hasValue(dim))
        continue;
      const Dim holds = stated == kDynamic ? lessEqual(0, dim) : equal(dim, stated);
      b.require(holds, "a size of the result is negative, or not as its type states");
      fits &= !holds.is(0);
      dim = stated == kDynamic ? b.shortened(dim) : stated;
      if (b.bounds(dim).min < 0)
        dim = b.symbolFor(b.size(dim));
    }
    if (!status.ok())
      b.require(Dim(0), StringRef(status.message()));
    return fits ? std::optional(dims) : std::nullopt;
  }

  Dims shape(size_t operand) override { return b.of(info.operands[operand]).dims; }
  Dim element(size_t operand, size_t index) override {
    return b.entries(info.operands[operand])[index];
  }
  Dim unknown() override { return b.unknown(); }

private:
  void leaveOpen(ExprOp relation, Dim x, Dim y, const char *what) override {
    if (relation == ExprOp::Equal)
      b.require(equal(x, y), Twine(what) + " differ");
    else
      b.require(relation == ExprOp::NotEqual ? x : equal(x, y) + equal(x, 1) + equal(y, 1), what);
  }

  Lowering &b;
};

Array Lowering::of(Value value) {
  if (!value)
    return {};
  if (!arrays.contains(value)) {
    const InsertionGuard guard(*this);
    setInsertionPointAfterValue(value);
    arrays[value] = adopt(value);
  }
  const Array known = arrays[value];
  return fit(known.value, known.type, known.dims);
}

SmallVector<Dim> Lowering::entries(Value value) {
  if (auto found = lists.find(value); found != lists.end())
    return llvm::map_to_vector(found->second, [&](Dim dim) { return resolve(dim); });
  if (const std::optional<IntList> constant = constantInts(value))
    return {constant->begin(), constant->end()};
  const Array list = of(value);
  const Dim count = isStatic(sizesOf(value)) ? product(sizesOf(value)) : 1;
  // The symbols serve all users, so they are read where the list is defined.
  const InsertionGuard guard(*this);
  const Array defined = arrays[value];
  setInsertionPointAfterValue(defined.value);
  SmallVector<Dim> &elements = lists[value];
  for (int64_t i = 0; i < count.value(); ++i) {
    Scalars index(list.rank());
    for (int64_t axis = list.rank() - 1, rest = i; axis >= 0; --axis) {
      const int64_t extent = std::max<int64_t>(sizesOf(value)[axis], 1);
      index[axis] = size(rest % extent);
      rest /= extent;
    }
    elements.push_back(symbolFor(at(defined, index), {}));
  }
  return elements;
}

Array Lowering::listOf(Value value, ArrayRef<Dim> elements) {
  const DType type = dtypeOf(value);
  const auto numbers = llvm::map_to_vector(elements, [&](Dim dim) {
    return (dim.isKnown() && type == DType::I64 ? number(type, dim.value()) : size(dim).as(type))
        .value;
  });
  // An i32 may wrap.
  if (type != DType::I32)
    lists[value] = llvm::map_to_vector(
        elements, [&](Dim dim) { return type == DType::Bool ? notEqual(dim, 0) : shortened(dim); });
  Dims dims;
  for (int64_t size : sizesOf(value))
    dims.push_back(size);
  return numbers.empty() ? empty(type, dims)
                         : Array{tensor::FromElementsOp::create(*this, typeOf(type, dims), numbers),
                                 type, dims};
}

Array Lowering::lowerConstant(ConstantOp op) {
  const DType type = dtypeOf(op.getType());
  const RankedTensorType plain = op.getType().clone(signless(getContext(), type));
  ElementsAttr value = op.getValue();
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    value = dense.bitcast(plain.getElementType());
  else if (const auto data = ConstantData::of(op); data && type == DType::Bool)
    value = DenseElementsAttr::get(
        plain, llvm::map_to_vector(data->bytes(), [](std::byte x) { return x != std::byte(0); }));
  else
    value = reshapeConstant(value, plain);
  const Array array = adopt(arith::ConstantOp::create(*this, cast<TypedAttr>(value)));
  return {array.value, type, array.dims};
}

void Lowering::lowerAssertion(AssertOp op) {
  if (lists.contains(op.getCondition())) {
    for (Dim condition : entries(op.getCondition()))
      require(condition, op.getMessage());
  } else {
    const Array holds = of(op.getCondition());
    requireAll(holds.dims, [&](const Scalars &index) { return at(holds, index); }, op.getMessage());
  }
  lowered.push_back(op);
}

void Lowering::lower(Operation *op) {
  if (auto assertion = dyn_cast<AssertOp>(op))
    return lowerAssertion(assertion);
  if (op->getNumResults() != 1 || isa<DelegateOp>(op) || !isMemoryEffectFree(op))
    return;
  const Value result = op->getResult(0);
  Array array;
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    array = lowerConstant(constant);
  } else if (isa<ConstantShapeOp>(op)) {
    array = listOf(result, entries(result));
  } else if (auto sizes = dyn_cast<ComputeShapeOp>(op)) {
    std::array<Dim, kMaxExprStack> stack;
    auto leaf = [&](size_t i) {
      const int64_t axis = sizes.getAxes()[i];
      return axis < 0 ? entries(op->getOperand(i))[~axis] : of(op->getOperand(i)).dims[axis];
    };
    array = listOf(result, ArrayRef(stack).take_front(evaluate(sizes.getCode(), leaf, stack)));
  } else if (defOf(op)) {
    const OpInfo info(op);
    const std::optional<Dims> dims = Rule(*this, op, info).resultDims();
    if (!dims || llvm::any_of(*dims, [](Dim dim) { return dim.is(0); })) {
      Dims stated;
      for (int64_t size : sizesOf(result))
        stated.push_back(std::max<int64_t>(size, 0));
      array = empty(dtypeOf(result), dims.value_or(stated));
    }
    for (auto *family : {lowerElementwise, lowerLayout, lowerProduct, lowerWindow, lowerReduction,
                         lowerIndexing, lowerSignal})
      array = array ? array : family(*this, op, *dims);
    if (isa<ToShapeOp, ToTensorOp>(op) && lists.contains(op->getOperand(0)))
      lists[result] = entries(op->getOperand(0));
  }
  if (std::exchange(hasFault, false) || !array)
    return;
  if (Operation *heir = array.value.getDefiningOp(); heir && heir->use_empty())
    inheritHostAttributes(heir, op);
  arrays[result] = array;
  lowered.push_back(op);
}

void Lowering::lowerBlock(Block &block) {
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(block))) {
    setInsertionPoint(op);
    setLoc(op->getLoc());
    if (auto branch = dyn_cast<IfOp>(op))
      lowerIf(*this, branch);
    else if (auto loop = dyn_cast<LoopOp>(op))
      lowerLoop(*this, loop);
    else if (isa_and_nonnull<ModelDialect>(op->getDialect()))
      lower(op);
    else
      for (Region &region : op->getRegions())
        lowerRegion(region);
  }
}

/// In this order, each block comes after those that dominate it.
void Lowering::lowerRegion(Region &region) {
  if (region.empty())
    return;
  const llvm::ReversePostOrderTraversal<Block *> reachable(&region.front());
  llvm::SetVector<Block *> blocks(reachable.begin(), reachable.end());
  blocks.insert_range(llvm::make_pointer_range(region));
  for (Block *block : blocks)
    lowerBlock(*block);
}

/// The users that remain are a host's operations, or delegates. They see the types that they saw,
/// except that a delegate takes a shape as a tensor.
void Lowering::replaceAll() {
  for (Operation *op : llvm::reverse(lowered)) {
    for (Value result : op->getResults()) {
      setInsertionPoint(op);
      setLoc(op->getLoc());
      if (auto type = dyn_cast<RankedTensorType>(result.getType()); type && !result.use_empty())
        result.replaceAllUsesWith(recast(arrays[result].value, type));
      result.replaceUsesWithIf(arrays[result].value,
                               [](OpOperand &use) { return isa<DelegateOp>(use.getOwner()); });
    }
    if (op->use_empty())
      op->erase();
  }
}

void Lowering::run(FunctionOpInterface function) {
  struct Recorder : OpBuilder::Listener {
    void notifyOperationInserted(Operation *op, InsertPoint) override { made.insert(op); }
    DenseSet<Operation *> made;
  } recorder;
  Lowering b(function, &recorder);
  b.lowerRegion(function.getFunctionBody());
  b.replaceAll();
  function->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (recorder.made.contains(op) && isOpTriviallyDead(op))
      op->erase();
  });
}

} // namespace mlir::model::lowering
