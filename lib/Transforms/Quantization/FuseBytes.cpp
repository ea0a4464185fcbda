// The patterns that keep activations in bytes between quantized layers.

#include "Quantization.h"
#include "model-mlir/Transforms/FoldConstants.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::model {
namespace {

/// outer(inner(x)) becomes inner(outer(x)), where one of them changes only the element type.
LogicalResult exchange(PatternRewriter &rewriter, Operation *outer, Operation *inner) {
  auto apply = [&](Operation *op, Value input) {
    GraphBuilder b(rewriter, op->getLoc());
    Value result = b.rebuildOnInput(op, input);
    // One that moves elements may know more of its sizes than its rule can tell.
    if (!isa<QuantizeOp, DequantizeOp, FakeQuantizeOp>(op))
      result.setType(tensorType(b.context(), dtypeOf(result), sizesOf(op->getResult(0))));
    return result;
  };
  return replaceOp(rewriter, outer, apply(inner, apply(outer, inner->getOperand(0))));
}

/// move(dequantize(x)) -> dequantize(move(x)), and so for a fake_quantize of the whole tensor
template <typename Op> LogicalResult sinkDequantize(Op op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  auto rounded = dyn_cast_or_null<FakeQuantizeOp>(producer);
  const bool keepsAll = !llvm::is_one_of<Op, SliceOp, GatherOp>::value;
  if (!isa_and_nonnull<DequantizeOp>(producer) &&
      !(rounded && keepsAll && rounded.getRounding() == InputRounding::PerTensor && rankOf(op) > 0))
    return rewriter.notifyMatchFailure(op, "the input was not just rounded");
  return exchange(rewriter, op, producer);
}

/// quantize(move(x)) -> move(quantize(x))
LogicalResult hoistQuantize(QuantizeOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<PermuteOp, RefineOp, ReshapeOp, SqueezeOp, UnsqueezeOp>(producer) ||
      !producer->hasOneUse())
    return rewriter.notifyMatchFailure(op, "the input was not just moved");
  return exchange(rewriter, op, producer);
}

/// quantize(dequantize(x)) -> x, for one type
LogicalResult cancel(QuantizeOp op, PatternRewriter &rewriter) {
  auto bytes = op.getInput().getDefiningOp<DequantizeOp>();
  if (!bytes || toUniform(bytes.getInputTypeAttr()) != toUniform(op.getResultTypeAttr()))
    return rewriter.notifyMatchFailure(op, "the input was not dequantized from the same type");
  return replaceOp(rewriter, op, bytes.getInput());
}

/// quantize(concat(a, b)) -> concat(quantize(a), quantize(b))
LogicalResult joinBytes(QuantizeOp op, PatternRewriter &rewriter) {
  auto concat = soleProducer<ConcatOp>(op.getInput());
  if (!concat)
    return rewriter.notifyMatchFailure(op, "the input is no concatenation that only this reads");
  GraphBuilder b(rewriter, concat.getLoc());
  auto parts = llvm::map_to_vector(concat.getInputs(),
                                   [&](Value part) { return b.rebuildOnInput(op, part); });
  return replaceOp(rewriter, op, b.rebuildOn(concat, parts));
}

/// Null unless the quantized operator takes the pooling, which needs channels last.
template <typename Op>
Value poolBytes(PatternRewriter &rewriter, PoolOpInterface pool, Value bytes, Type from, Type to) {
  Value pooled = GraphBuilder(rewriter, pool.getLoc()).pool<Op>(bytes, Pooling::of(pool), from, to);
  if (followsShapeRule(pooled.getDefiningOp()))
    return pooled;
  rewriter.eraseOp(pooled.getDefiningOp());
  return {};
}

/// max_pool(dequantize(x)) -> dequantize(quantized_max_pool(x))
/// ONNX's pooling of bytes arrives as one of floats between two casts.
LogicalResult maxPoolBytes(MaxPoolOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<DequantizeOp, CastOp>(producer) ||
      !contains(kByteTypes, dtypeOf(producer->getOperand(0))))
    return rewriter.notifyMatchFailure(op, "the input was not bytes");
  GraphBuilder b(rewriter, op.getLoc());
  Value bytes = producer->getOperand(0);
  auto dequantize = dyn_cast<DequantizeOp>(producer);
  const Type type =
      dequantize ? dequantize.getInputType() : toType(b.context(), {1, 0, dtypeOf(bytes)});
  Value pooled = poolBytes<QuantizedMaxPoolOp>(rewriter, op, bytes, type, type);
  if (!pooled)
    return rewriter.notifyMatchFailure(op, "the layout is not channels-last");
  for (Operation *user : llvm::to_vector(op->getUsers()))
    if (isa<CastOp>(producer) && isa<CastOp>(user) && dtypeOf(user->getResult(0)) == dtypeOf(bytes))
      (void)replaceOp(rewriter, user, pooled);
  return replaceOp(rewriter, op, b.rebuildOnInput(producer, pooled));
}

/// quantize(avg_pool or reduce_mean(dequantize(x))) -> quantized_avg_pool or quantized_mean(x)
LogicalResult average(QuantizeOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  auto bytes = isa_and_nonnull<AvgPoolOp, ReduceMeanOp>(producer) && producer->getNumOperands() == 1
                   ? producer->getOperand(0).getDefiningOp<DequantizeOp>()
                   : nullptr;
  if (!bytes)
    return rewriter.notifyMatchFailure(op, "the input is no mean of bytes");
  GraphBuilder b(rewriter, producer->getLoc());
  const Type from = bytes.getInputType(), to = op.getResultType();
  auto mean = dyn_cast<ReduceMeanOp>(producer);
  if (!mean) {
    Value pooled = poolBytes<QuantizedAvgPoolOp>(rewriter, cast<AvgPoolOp>(producer),
                                                 bytes.getInput(), from, to);
    return pooled ? replaceOp(rewriter, op, pooled)
                  : rewriter.notifyMatchFailure(op, "the layout is not channels-last");
  }
  IntList axes(mean.getAxes());
  llvm::sort(axes);
  if (axes.empty() || axes != iota(axes.front(), axes.back() + 1))
    return rewriter.notifyMatchFailure(op, "the axes are not neighbours");
  Value result = b.op<QuantizedMeanOp>(bytes.getInput(), axes.front(), axes.back() + 1, from, to);
  return replaceOp(rewriter, op, mean.getKeepDims() ? result : b.squeeze(result, axes));
}

/// The elementwise operators that give a value from one dequantized tensor and constant scalars.
class ByteFunction {
public:
  /// Whether `result` is such a function.
  bool match(Value result) {
    rank = rankOf(result);
    return add(result) && source;
  }

  /// Evaluates the operators and then `last` on every byte.
  std::optional<ElementsAttr> table(PatternRewriter &rewriter, Operation *last) {
    GraphBuilder b(rewriter, last->getLoc());
    DenseMap<Value, Value> values;
    values[source.getInput()] = b.ints(iota(0, 256), dtypeOf(source.getInput()));
    ops.insert(last);
    std::optional<SmallVector<ElementsAttr>> results;
    for (Operation *op : ops) {
      auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        if (Value known = values.lookup(operand))
          return known;
        return b.scalarLike(operand, *constantScalar(operand));
      });
      Operation *onTable = b.rebuildOn(op, operands).getDefiningOp();
      results = evaluateOnConstants(onTable, operands, SIZE_MAX);
      rewriter.eraseOp(onTable);
      if (!results)
        return std::nullopt;
      values[op->getResult(0)] = b.constant(results->front());
    }
    return results->front();
  }

  DequantizeOp source;

private:
  bool add(Value value, int depth = 0) {
    constexpr int kMostDepth = 8;
    Operation *op = value.getDefiningOp();
    if (isa_and_nonnull<ConstantOp>(op))
      return constantScalar(value).has_value();
    if (!op || depth > kMostDepth || !hasFlag(op, OpFlags::Elementwise) ||
        !checkKernelTypes(OpInfo(op).use()).ok() || (isa<QuantizeOp>(op) && depth))
      return false;
    auto bytes = dyn_cast<DequantizeOp>(op);
    if (bytes && !isConstant(bytes.getInput())) {
      if (rankOf(value) != rank || (source && source.getInput() != bytes.getInput()))
        return false;
      source = bytes;
    } else if (!ops.contains(op) && !llvm::all_of(op->getOperands(), [&](Value operand) {
                 return add(operand, depth + 1);
               })) {
      return false;
    }
    ops.insert(op);
    return true;
  }

  llvm::SetVector<Operation *> ops;
  int64_t rank = 0;
};

/// quantize(f(dequantize(x))) -> lookup(x, table), for an elementwise f
template <bool OnlyIdentity> LogicalResult tabulate(QuantizeOp op, PatternRewriter &rewriter) {
  ByteFunction function;
  std::optional<ElementsAttr> table =
      function.match(op.getInput()) ? function.table(rewriter, op) : std::nullopt;
  if (!table)
    return rewriter.notifyMatchFailure(op, "the input is no function of one byte");
  Value bytes = function.source.getInput();
  GraphBuilder b(rewriter, op.getInput().getLoc());
  Value entries = b.constant(*table);
  const bool isIdentity = dtypeOf(bytes) == dtypeOf(entries) &&
                          llvm::all_of(llvm::enumerate(*constantInts(entries)), [](auto entry) {
                            return uint8_t(entry.value()) == entry.index();
                          });
  if (OnlyIdentity && !isIdentity)
    return rewriter.notifyMatchFailure(op, "the target has no tables");
  return replaceOp(rewriter, op, isIdentity ? bytes : b.op<LookupOp>(bytes, entries));
}

/// quantize(dequantize(a) + dequantize(b)) -> quantized_add(a, b), and so for a product
template <typename Op, typename Fused>
LogicalResult combine(QuantizeOp op, PatternRewriter &rewriter) {
  auto producer = op.getInput().getDefiningOp<Op>();
  auto lhs = producer ? producer.getLhs().template getDefiningOp<DequantizeOp>() : nullptr,
       rhs = producer ? producer.getRhs().template getDefiningOp<DequantizeOp>() : nullptr;
  if (!lhs || !rhs)
    return rewriter.notifyMatchFailure(op, "the input is no sum or product of bytes");
  auto clamped = dyn_cast<ClampedOpInterface>(*producer);
  GraphBuilder b(rewriter, producer.getLoc());
  return replaceOp(rewriter, op,
                   b.op<Fused>(lhs.getInput(), rhs.getInput(), lhs.getInputType(),
                               rhs.getInputType(), op.getResultType(),
                               clamped ? clamped.getMin() : -INFINITY,
                               clamped ? clamped.getMax() : INFINITY));
}

} // namespace

void populateByteMovementPatterns(RewritePatternSet &patterns) {
  patterns.add(sinkDequantize<PermuteOp>).add(sinkDequantize<ReshapeOp>);
  patterns.add(sinkDequantize<SqueezeOp>).add(sinkDequantize<UnsqueezeOp>);
  patterns.add(sinkDequantize<SliceOp>).add(sinkDequantize<GatherOp>).add(sinkDequantize<RefineOp>);
  patterns.add(hoistQuantize).add(cancel).add(joinBytes).add(maxPoolBytes);
}

void dropIdentitiesOfBytes(FunctionOpInterface function) {
  PatternRewriter rewriter(function.getContext());
  for (Operation *op : undelegatedOps(function)) {
    rewriter.setInsertionPoint(op);
    if (auto last = dyn_cast<QuantizeOp>(op))
      (void)tabulate<true>(last, rewriter);
  }
}

void populateByteOperatorPatterns(RewritePatternSet &patterns, bool tables) {
  if (tables)
    patterns.add(tabulate<false>, 2);
  patterns.add(average);
  patterns.add(combine<AddOp, QuantizedAddOp>).add(combine<MulOp, QuantizedMulOp>);
}

} // namespace mlir::model
