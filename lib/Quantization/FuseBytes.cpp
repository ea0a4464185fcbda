// The patterns that keep activations in bytes between quantized layers.

#include "Quantization.h"

#include "llvm/ADT/SetVector.h"

namespace mlir::model {
namespace {

Value rebuiltOn(GraphBuilder &b, Operation *op, Value input) {
  SmallVector<Value> operands = OpInfo(op).operands;
  operands[0] = input;
  Value result = b.rebuild(op, operands)->getResult(0);
  result.setType(tensorType(b.context(), dtypeOf(result), sizesOf(op->getResult(0))));
  return result;
}

/// outer(inner(x)) becomes inner(outer(x)), where one of them changes only the element type.
LogicalResult exchange(PatternRewriter &rewriter, Operation *outer, Operation *inner) {
  auto apply = [&](Operation *op, Value input) {
    GraphBuilder b(rewriter, op->getLoc());
    return isa<QuantizeOp, DequantizeOp, FakeQuantizeOp>(op) ? b.rebuild(op, input)->getResult(0)
                                                             : rebuiltOn(b, op, input);
  };
  return replaceOp(rewriter, outer, apply(inner, apply(outer, inner->getOperand(0))));
}

template <typename Op> LogicalResult sinkDequantize(Op op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  auto rounded = dyn_cast_or_null<FakeQuantizeOp>(producer);
  const bool keepsAll = !llvm::is_one_of<Op, SliceOp, GatherOp>::value;
  if (!isa_and_nonnull<DequantizeOp>(producer) &&
      !(rounded && keepsAll && rounded.getRounding() == "per_tensor" && rankOf(op) > 0))
    return rewriter.notifyMatchFailure(op, "the input was not just rounded");
  return exchange(rewriter, op, producer);
}

LogicalResult hoistQuantize(QuantizeOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<PermuteOp, RefineOp, ReshapeOp, SqueezeOp, UnsqueezeOp>(producer) ||
      !producer->hasOneUse())
    return rewriter.notifyMatchFailure(op, "the input was not just moved");
  return exchange(rewriter, op, producer);
}

LogicalResult cancel(QuantizeOp op, PatternRewriter &rewriter) {
  auto bytes = op.getInput().getDefiningOp<DequantizeOp>();
  if (!bytes || toUniform(bytes.getInputTypeAttr()) != toUniform(op.getResultTypeAttr()))
    return rewriter.notifyMatchFailure(op, "the input was not dequantized from the same type");
  return replaceOp(rewriter, op, bytes.getInput());
}

LogicalResult joinBytes(QuantizeOp op, PatternRewriter &rewriter) {
  auto concat = soleProducer<ConcatOp>(op.getInput());
  if (!concat)
    return rewriter.notifyMatchFailure(op, "the input is no concatenation that only this reads");
  GraphBuilder b(rewriter, concat.getLoc());
  auto parts = llvm::map_to_vector(
      concat.getInputs(), [&](Value part) -> Value { return b.rebuild(op, part)->getResult(0); });
  return replaceOp(rewriter, op, b.rebuild(concat, parts)->getResult(0));
}

/// Null unless the pooling has channels last.
Value poolBytes(GraphBuilder &b, Operation *pool, Value bytes, Attribute from, Attribute to) {
  Attrs attrs = {{"input_type", from}, {"result_type", to}};
  for (NamedAttribute attribute : pool->getAttrs())
    attrs.emplace_back(attribute.getName().getValue(), attribute.getValue());
  Result<Operation *> op =
      b.tryCreate(isa<MaxPoolOp>(pool) ? "quantized_max_pool" : "quantized_avg_pool", bytes, attrs);
  return op.ok() ? (*op)->getResult(0) : Value();
}

/// ONNX's pooling of bytes arrives as one of floats between two casts.
LogicalResult maxPoolBytes(MaxPoolOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<DequantizeOp, CastOp>(producer) ||
      !contains(kByteTypes, dtypeOf(producer->getOperand(0))))
    return rewriter.notifyMatchFailure(op, "the input was not bytes");
  GraphBuilder b(rewriter, op.getLoc());
  Value bytes = producer->getOperand(0);
  const Attribute type = isa<CastOp>(producer) ? toAttribute(b.context(), {1, 0, dtypeOf(bytes)})
                                               : producer->getAttr("input_type");
  Value pooled = poolBytes(b, op, bytes, type, type);
  if (!pooled)
    return rewriter.notifyMatchFailure(op, "the layout is not channels-last");
  for (Operation *user : llvm::to_vector(op->getUsers()))
    if (isa<CastOp>(producer) && isa<CastOp>(user) && dtypeOf(user->getResult(0)) == dtypeOf(bytes))
      (void)replaceOp(rewriter, user, pooled);
  return replaceOp(rewriter, op, b.rebuild(producer, pooled)->getResult(0));
}

LogicalResult average(QuantizeOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  auto bytes = isa_and_nonnull<AvgPoolOp, ReduceMeanOp>(producer) && producer->getNumOperands() == 1
                   ? producer->getOperand(0).getDefiningOp<DequantizeOp>()
                   : nullptr;
  if (!bytes)
    return rewriter.notifyMatchFailure(op, "the input is no mean of bytes");
  GraphBuilder b(rewriter, producer->getLoc());
  const Attribute from = bytes.getInputTypeAttr(), to = op.getResultTypeAttr();
  auto mean = dyn_cast<ReduceMeanOp>(producer);
  if (!mean) {
    Value pooled = poolBytes(b, producer, bytes.getInput(), from, to);
    return pooled ? replaceOp(rewriter, op, pooled)
                  : rewriter.notifyMatchFailure(op, "the layout is not channels-last");
  }
  IntList axes(mean.getAxes());
  llvm::sort(axes);
  if (axes.empty() || axes != iota(axes.front(), axes.back() + 1))
    return rewriter.notifyMatchFailure(op, "the axes are not neighbours");
  Value result = b.op("quantized_mean", bytes.getInput(),
                      {{"first", axes.front()},
                       {"last", axes.back() + 1},
                       {"input_type", from},
                       {"result_type", to}});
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
      Operation *onTable = b.rebuild(op, operands);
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

LogicalResult tabulate(QuantizeOp op, PatternRewriter &rewriter) {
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
  return replaceOp(rewriter, op, isIdentity ? bytes : b.op("lookup", {bytes, entries}));
}

LogicalResult combine(QuantizeOp op, PatternRewriter &rewriter) {
  Operation *producer = op.getInput().getDefiningOp();
  if (!isa_and_nonnull<AddOp, MulOp>(producer))
    return rewriter.notifyMatchFailure(op, "the input is no sum or product");
  auto lhs = producer->getOperand(0).getDefiningOp<DequantizeOp>(),
       rhs = producer->getOperand(1).getDefiningOp<DequantizeOp>();
  if (!lhs || !rhs)
    return rewriter.notifyMatchFailure(op, "an operand was not bytes");
  Attrs attrs = {{"lhs_type", lhs.getInputTypeAttr()},
                 {"rhs_type", rhs.getInputTypeAttr()},
                 {"result_type", op.getResultTypeAttr()}};
  for (NamedAttribute attribute : producer->getAttrs())
    attrs.emplace_back(attribute.getName().getValue(), attribute.getValue());
  return replaceOp(rewriter, op,
                   GraphBuilder(rewriter, producer->getLoc())
                       .op(isa<AddOp>(producer) ? "quantized_add" : "quantized_mul",
                           {lhs.getInput(), rhs.getInput()}, attrs));
}

} // namespace

void populateByteMovementPatterns(RewritePatternSet &patterns) {
  patterns.add(sinkDequantize<PermuteOp>).add(sinkDequantize<ReshapeOp>);
  patterns.add(sinkDequantize<SqueezeOp>).add(sinkDequantize<UnsqueezeOp>);
  patterns.add(sinkDequantize<SliceOp>).add(sinkDequantize<GatherOp>).add(sinkDequantize<RefineOp>);
  patterns.add(hoistQuantize).add(cancel).add(joinBytes).add(maxPoolBytes);
}

void populateByteOperatorPatterns(RewritePatternSet &patterns) {
  patterns.add(tabulate, 2).add(combine).add(average);
}

} // namespace mlir::model
