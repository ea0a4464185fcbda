#include "LoopNest.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::model::raising {

std::optional<Indexed> LoopNest::indexed(OpOperand *operand) {
  Indexed x{operand->get(), {}};
  for (auto [index, size] :
       llvm::zip(source.getMatchingIndexingMap(operand).getResults(), sizesOf(x.value))) {
    if (auto loop = dyn_cast<AffineDimExpr>(index); loop && !x.has(loop.getPosition()))
      x.loops.push_back(loop.getPosition());
    else if (index == 0 && size == 1)
      x.loops.push_back(Indexed::kNoLoop);
    else
      return std::nullopt;
  }
  return x;
}

Indexed LoopNest::narrowest(Indexed x) {
  auto expand = x.value.getDefiningOp<ExpandOp>();
  if (!expand)
    return x;
  Indexed narrow{expand.getInput(),
                 IntList(ArrayRef(x.loops).take_back(rankOf(expand.getInput())))};
  for (auto [loop, size] : llvm::zip(narrow.loops, sizesOf(narrow.value))) {
    // A dynamic size may be one that was stretched.
    if (size == kDynamic)
      return x;
    loop = size == 1 ? Indexed::kNoLoop : loop;
  }
  return narrow;
}

Value LoopNest::align(const Indexed &x, ArrayRef<int64_t> loops, bool isWhole) {
  while (!isWhole && !loops.empty() && !x.has(loops.front()))
    loops = loops.drop_front();
  IntList dropped, kept, perm, added;
  for (auto [axis, loop] : llvm::enumerate(x.loops))
    if (loop == Indexed::kNoLoop)
      dropped.push_back(int64_t(axis));
    else
      kept.push_back(loop);
  for (auto [axis, loop] : llvm::enumerate(loops))
    if (const auto *found = llvm::find(kept, loop); found != kept.end())
      perm.push_back(found - kept.begin());
    else
      added.push_back(int64_t(axis));
  // Axes of size 1 that would only go and come back stay.
  if (llvm::is_sorted(perm) && x.loops.size() >= loops.size() &&
      llvm::equal(ArrayRef(x.loops).take_back(loops.size()), loops, [&](int64_t own, int64_t loop) {
        return own == loop || (own == Indexed::kNoLoop && !x.has(loop));
      }))
    return squeeze(x.value, iota(0, int64_t(x.loops.size() - loops.size())));
  return unsqueeze(permute(squeeze(x.value, dropped), perm), added);
}

Value LoopNest::toResult(Value value, ArrayRef<int64_t> loops, ArrayRef<Indexed> used) {
  const Indexed computed{value, IntList(loops.take_back(rankOf(value)))};
  value = align(computed, result.loops);
  const bool isCovered =
      llvm::all_of(llvm::zip(result.loops, sizesOf(result.value)), [&](auto axis) {
        return std::get<1>(axis) == 1 ||
               llvm::any_of(used, [&](const Indexed &x) { return x.has(std::get<0>(axis)); });
      });
  return isCovered ? toRank(value, rankOf(result.value))
                   : op<ExpandOp>(value, sizes(dims(result.value)));
}

Value LoopNest::evaluate(Value scalar, ArrayRef<int64_t> loops) {
  if (evaluated.contains(scalar))
    return evaluated[scalar];
  Value value;
  Operation *producer = scalar.getDefiningOp();
  if (scalar.getParentBlock() != source.getBlock() ||
      (producer && producer->hasTrait<OpTrait::ConstantLike>())) {
    value = constantOf(scalar);
  } else if (producer) {
    SmallVector<Value> operands;
    for (Value operand : producer->getOperands())
      if (!operands.emplace_back(evaluate(operand, loops)))
        return {};
    value = raiseScalar(*this, producer, operands);
  } else if (OpOperand *operand = source.getMatchingOpOperand(llvm::cast<BlockArgument>(scalar));
             source.isScalar(operand)) {
    value = constantOf(operand->get());
  } else if (const std::optional<Indexed> x = indexed(operand)) {
    value = align(read.emplace_back(narrowest(*x)), loops);
  }
  return evaluated[scalar] = value;
}

Value LoopNest::raiseElementwise() {
  Value value = evaluate(source.getBlock()->getTerminator()->getOperand(0), result.loops);
  return value ? toResult(value, result.loops, read) : value;
}

Value LoopNest::finish(Value value, Operation *combiner) {
  const double identity = isa<arith::AddFOp>(combiner)       ? 0
                          : isa<arith::MulFOp>(combiner)     ? 1
                          : isa<arith::MaximumFOp>(combiner) ? -INFINITY
                                                             : INFINITY;
  const std::optional<double> start = uniformValue(result.value);
  if (start == identity)
    return value;
  return raiseScalar(
      *this, combiner,
      {value, start ? scalarLike(value, *start) : align(narrowest(result), result.loops)});
}

Value LoopNest::raiseReduction(Operation *combiner, Value term) {
  const IntList loops = iota(0, source.getNumLoops());
  Value terms = evaluate(term, loops);
  // Anything larger than an operand would have to be spelled out first.
  if (!terms || llvm::none_of(read, [&](const Indexed &x) {
        return llvm::all_of(loops, [&](int64_t loop) { return x.has(loop); });
      }))
    return {};
  const IntList kept =
                    llvm::filter_to_vector(loops, [&](int64_t loop) { return result.has(loop); }),
                axes =
                    llvm::filter_to_vector(loops, [&](int64_t loop) { return !result.has(loop); });
  const bool keepDims = llvm::equal(result.loops, loops, [&](int64_t own, int64_t loop) {
    return own == (result.has(loop) ? loop : Indexed::kNoLoop);
  });
  Value reduced = isa<arith::AddFOp>(combiner)       ? reduce<ReduceSumOp>(terms, axes, keepDims)
                  : isa<arith::MulFOp>(combiner)     ? reduce<ReduceProdOp>(terms, axes, keepDims)
                  : isa<arith::MaximumFOp>(combiner) ? reduce<ReduceMaxOp>(terms, axes, keepDims)
                                                     : reduce<ReduceMinOp>(terms, axes, keepDims);
  return finish(keepDims ? reduced : toResult(reduced, kept, read), combiner);
}

/// The last loop that only the left operand has gives the rows, and the last that only the right
/// one has gives the columns. The others are batches, over which model.matmul broadcasts.
Value LoopNest::raiseProduct(Operation *combiner) {
  constexpr int64_t kNoRow = -2, kNoColumn = -3;
  SmallVector<unsigned> summed;
  source.getReductionDims(summed);
  std::array<Indexed, 2> factors;
  for (auto [number, factor] : llvm::enumerate(factors)) {
    const std::optional<Indexed> x = indexed(source.getDpsInputOperand(int64_t(number)));
    if (!x || summed.size() != 1 || !x->has(summed[0]))
      return {};
    const Indexed narrow = narrowest(*x);
    factor = narrow.has(summed[0]) ? narrow : *x;
  }
  const auto &[lhs, rhs] = factors;
  int64_t row = kNoRow, column = kNoColumn;
  for (int64_t loop : result.loops)
    if (loop != Indexed::kNoLoop && lhs.has(loop) != rhs.has(loop))
      (lhs.has(loop) ? row : column) = loop;
  const IntList batch = llvm::filter_to_vector(result.loops, [&](int64_t loop) {
    return loop != Indexed::kNoLoop && loop != row && loop != column;
  });
  auto over = [&](int64_t second, int64_t last) {
    IntList loops = batch;
    loops.append({second, last});
    return loops;
  };
  auto matrices = [&](const Indexed &x, const IntList &loops) {
    Value aligned = align(x, loops);
    return rankOf(aligned) < 2 ? toRank(aligned, 2) : aligned;
  };
  Value left = matrices(lhs, over(row, summed[0]));
  Value product = op<MatmulOp>(left, matrices(rhs, over(summed[0], column)));
  const IntList loops = over(std::max(row, Indexed::kNoLoop), std::max(column, Indexed::kNoLoop));
  return hasFailed ? Value() : finish(toResult(product, loops, factors), combiner);
}

Value LoopNest::raise() {
  const std::optional<Indexed> output = indexed(init);
  if (!output)
    return {};
  result = *output;
  const auto kinds = source.getIteratorTypesArray();
  for (auto [loop, kind] : llvm::enumerate(kinds))
    if (result.has(int64_t(loop)) != (kind == utils::IteratorType::parallel))
      return {};
  Block *body = source.getBlock();
  if (!llvm::all_of(body->without_terminator(),
                    [](Operation &op) { return isMemoryEffectFree(&op); }))
    return {};
  if (source.getNumReductionLoops() == 0)
    return raiseElementwise();

  Operation *combiner = body->getTerminator()->getOperand(0).getDefiningOp();
  const BlockArgument total = source.getMatchingBlockArgument(init);
  if (!isa_and_nonnull<arith::AddFOp, arith::MulFOp, arith::MaximumFOp, arith::MinimumFOp>(
          combiner) ||
      !total.hasOneUse() || *total.user_begin() != combiner)
    return {};
  const Value term = combiner->getOperand(combiner->getOperand(0) == total);
  auto product = term.getDefiningOp<arith::MulFOp>();
  const bool hasTwo = source.getNumDpsInputs() == 2,
             multiplies = hasTwo && product && isa<arith::AddFOp>(combiner) &&
                          llvm::is_contained(product->getOperands(), body->getArgument(0)) &&
                          llvm::is_contained(product->getOperands(), body->getArgument(1));
  if (hasTwo && !indexed(source.getDpsInputOperand(0)))
    return multiplies || term == body->getArgument(0) ? raiseWindow(combiner, !multiplies)
                                                      : Value();
  Value value = multiplies ? raiseProduct(combiner) : Value();
  return value ? value : raiseReduction(combiner, term);
}

} // namespace mlir::model::raising
