// model.if becomes scf.if, and model.loop becomes scf.while.

#include "Lowering.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::model::lowering {
namespace {

RankedTensorType signlessLike(Type type) {
  return cast<RankedTensorType>(type).clone(signless(type.getContext(), dtypeOf(type)));
}

void replace(Lowering &b, Value old, Value value) {
  old.replaceAllUsesWith(b.recast(value, cast<RankedTensorType>(old.getType())));
}

/// Moves a region's operators to the end of the current block, and gives what it yields, lowered.
SmallVector<Array> inlineAndLower(Lowering &b, Region &region) {
  const Location location = b.getLoc();
  Block *block = b.getInsertionBlock();
  Operation *yield = region.front().getTerminator();
  block->getOperations().splice(block->end(), region.front().getOperations());
  b.lowerBlock(*block);
  b.setInsertionPointToEnd(block);
  b.setLoc(location);
  auto yielded = llvm::map_to_vector(yield->getOperands(), [&](Value x) { return b.of(x); });
  yield->erase();
  return yielded;
}

Value insertAt(Lowering &b, const Array &part, const Array &whole, Dim first) {
  Dims offsets = Dims::filled(whole.rank(), 0);
  offsets[0] = first;
  const auto mixedOffsets = b.mixed(offsets), sizes = b.mixed(part.dims);
  return tensor::InsertSliceOp::create(b, b.fit(part.value, part.type, part.dims).value,
                                       whole.value, mixedOffsets, sizes,
                                       b.mixed(Dims::filled(whole.rank(), 1)));
}

/// The number of iterations is not known, so a stack's room doubles whenever it is full.
Value push(Lowering &b, Value room, const Array &item, Dim count, Dim trips) {
  const auto type = cast<RankedTensorType>(room.getType());
  const Array old = b.adopt(room);
  for (auto [before, now] : llvm::zip(old.dims.slice(1, old.rank()), item.dims))
    b.require(equal(count, 0) + equal(before, now), "an iteration's result has other sizes");
  auto grown = scf::IfOp::create(b, type, (b.size(count) == b.size(old.dims[0])).value, true);
  b.setInsertionPointToStart(grown.thenBlock());
  const Array larger = b.empty(item.type, joined({{minOf(count * 2 + 1, trips)}, item.dims}));
  scf::YieldOp::create(b, b.recast(insertAt(b, old, larger, 0), type));
  b.setInsertionPointToStart(grown.elseBlock());
  scf::YieldOp::create(b, room);
  b.setInsertionPointAfter(grown);
  return insertAt(b, b.reshape(item, joined({{1}, item.dims})), b.adopt(grown.getResult(0)), count);
}

} // namespace

void lowerIf(Lowering &b, IfOp op) {
  const SmallVector<Type> types(llvm::map_range(op.getResultTypes(), signlessLike));
  auto branch = scf::IfOp::create(b, types, b.only(b.of(op.getCondition())).value,
                                  /*addThenBlock=*/true, /*addElseBlock=*/true);
  for (auto [old, region] : llvm::zip(op->getRegions(), branch->getRegions())) {
    b.setInsertionPointToEnd(&region.front());
    SmallVector<Value> results;
    for (auto [array, type] : llvm::zip(inlineAndLower(b, old), types))
      results.push_back(b.recast(array.value, cast<RankedTensorType>(type)));
    scf::YieldOp::create(b, results);
  }
  b.setInsertionPointAfter(branch);
  for (auto [old, result] : llvm::zip(op.getResults(), branch.getResults()))
    replace(b, old, result);
  inheritHostAttributes(branch, op);
  op.erase();
}

/// The loop carries its count, its condition, the operator's carried values, and then its stacks.
void lowerLoop(Lowering &b, LoopOp op) {
  constexpr size_t kOwn = 2;
  Block &body = op.getBody().front();
  const size_t carried = op.getCarried().size();
  const Dim trips = b.symbolFor(max(b.only(b.of(op.getTrips())), 0));
  SmallVector<Value> initial = {b.size(0).value, b.only(b.of(op.getCondition())).value};
  for (auto [value, argument] : llvm::zip(op.getCarried(), body.getArguments().drop_front()))
    initial.push_back(b.recast(b.of(value).value, signlessLike(argument.getType())));
  for (Value stack : op.getResults().drop_front(carried)) {
    SmallVector<int64_t> sizes(signlessLike(stack.getType()).getShape());
    sizes[0] = ShapedType::kDynamic;
    const RankedTensorType type = signlessLike(stack.getType()).clone(sizes);
    initial.push_back(tensor::EmptyOp::create(
        b, type, SmallVector<Value>(type.getNumDynamicDims(), b.size(0).value)));
  }
  const SmallVector<Type> types(ValueRange(initial).getTypes());
  const SmallVector<Location> locations(types.size(), b.getLoc());
  auto loop = scf::WhileOp::create(b, types, initial);

  Block *test = b.createBlock(&loop.getBefore(), {}, types, locations);
  const Scalar goesOn = (Scalar(b, test->getArgument(0), DType::I64) < b.size(trips)) &
                        Scalar(b, test->getArgument(1), DType::Bool);
  scf::ConditionOp::create(b, goesOn.value, test->getArguments());

  const ValueRange state = b.createBlock(&loop.getAfter(), {}, types, locations)->getArguments();
  const Scalar iteration(b, state[0], DType::I64);
  replace(b, body.getArgument(0), b.filled(iteration.as(DType::I64), {}).value);
  for (auto [old, value] : llvm::zip(body.getArguments().drop_front(), state.drop_front(kOwn)))
    replace(b, old, value);
  const SmallVector<Array> yielded = inlineAndLower(b, op.getBody());
  SmallVector<Value> next = {(iteration + 1).value, b.only(yielded[0]).value};
  for (auto [array, old] : llvm::zip(ArrayRef(yielded).drop_front(), state.drop_front(kOwn)))
    next.push_back(next.size() < kOwn + carried
                       ? b.recast(array.value, cast<RankedTensorType>(old.getType()))
                       : push(b, old, array, b.symbolFor(iteration), trips));
  scf::YieldOp::create(b, next);

  b.setInsertionPointAfter(loop);
  for (auto [old, result] : llvm::zip(op.getResults(), loop.getResults().drop_front(kOwn))) {
    Value value = result;
    if (old.getResultNumber() >= carried) {
      SmallVector<OpFoldResult> sizes = tensor::getMixedSizes(b, b.getLoc(), value);
      sizes[0] = loop.getResult(0);
      if (const int64_t stated = sizesOf(old)[0]; stated != kDynamic)
        b.require(Scalar(b, loop.getResult(0), DType::I64) == stated,
                  "the iterations are not as many as a type states");
      value = tensor::ExtractSliceOp::create(b, value, b.mixed(Dims::filled(sizes.size(), 0)),
                                             sizes, b.mixed(Dims::filled(sizes.size(), 1)));
    }
    replace(b, old, value);
  }
  inheritHostAttributes(loop, op);
  op.erase();
}

} // namespace mlir::model::lowering
