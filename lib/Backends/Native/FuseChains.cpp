#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Ops/Chain.h"
#include "model-mlir/Transforms/FoldShapes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_FUSECHAINS
#include "model-mlir/Backends/Native/Passes.h.inc"

namespace {

std::optional<Elementwise> functionOf(Operation *op) {
  return defOf(op) ? findElementwise(op->getName().stripDialect()) : std::nullopt;
}

/// The comparison of f32 that only this `where` uses, which joins a chain together with it.
Operation *conditionOf(Operation *op) {
  Operation *compare = isa<WhereOp>(op) ? op->getOperand(0).getDefiningOp() : nullptr;
  return isa_and_nonnull<EqualOp, LessOp, LessEqualOp>(compare) && compare->hasOneUse() &&
                 compare->getBlock() == op->getBlock() &&
                 dtypeOf(compare->getOperand(0)) == DType::F32
             ? compare
             : nullptr;
}

bool isLink(Operation *op) {
  return op && (functionOf(op) || isa<ClampOp, GatedOp>(op)) &&
         dtypeOf(op->getResult(0)) == DType::F32 && (!isa<WhereOp>(op) || conditionOf(op));
}

/// Whether its native kernel can run a chain on each part of its result.
bool takesEpilogue(Operation *op) {
  return isa_and_nonnull<ConvOp, LinearOp, SeparableConvOp>(op) &&
         !kNativeSupport.refusal(OpInfo(op).use());
}

struct Members {
  void add(Operation *link) {
    for (Operation *op : {link, conditionOf(link)})
      if (op)
        ops.insert(llvm::lower_bound(ops, op, std::mem_fn(&Operation::isBeforeInBlock)), op);
  }

  /// Whether a value is of their block and their result's shape, and has no other user.
  bool own(Value value, ShapeAnalysis &analysis) const {
    auto isMember = [&](Operation *op) { return llvm::is_contained(ops, op); };
    Operation *source = value.getDefiningOp();
    return !isMember(source) && source->getBlock() == ops.back()->getBlock() &&
           llvm::all_of(source->getUsers(), isMember) &&
           analysis.haveEqualShapes(value, ops.back()->getResult(0));
  }

  /// In the order of their block.
  SmallVector<Operation *> ops;
  /// The layer whose epilogue they are, if any.
  Operation *layer = nullptr;
};

/// Operators as the inputs and the steps of a chain.
class Spelling {
public:
  /// A value, or a number that is to become a constant.
  using Input = std::variant<Value, float>;

  explicit Spelling(const Members &members) : isEpilogue(members.layer) {
    if (members.layer)
      inputs.emplace_back(members.layer->getResult(0));
    for (Operation *op : members.ops)
      results[op->getResult(0)] = spell(op);
  }

  bool fits() const {
    return inputs.size() <= Chain::kMostInputs && steps.size() <= Chain::kMostSteps;
  }

  Value build(GraphBuilder &b) const {
    auto values = llvm::map_to_vector(inputs, [&](const Input &input) {
      const float *number = std::get_if<float>(&input);
      return number ? b.scalar(DType::F32, *number) : std::get<Value>(input);
    });
    auto texts = llvm::map_to_vector(steps, [&](const auto &step) {
      std::string text(nameOf(step.first));
      for (Term term : step.second)
        text += join({" ", term.index + (term.isStep ? inputs.size() : 0)});
      return text;
    });
    return b.op<ChainOp>(ValueRange(values), llvm::join(texts, ", "), isEpilogue);
  }

private:
  struct Term {
    bool isStep;
    size_t index;
  };

  Term termOf(const Input &input) {
    if (const Value *value = std::get_if<Value>(&input); value && results.contains(*value))
      return results.at(*value);
    if (!llvm::is_contained(inputs, input))
      inputs.push_back(input);
    return {false, size_t(llvm::find(inputs, input) - inputs.begin())};
  }

  Term step(Elementwise function, ArrayRef<Term> operands) {
    steps.emplace_back(function, operands);
    return {true, steps.size() - 1};
  }

  Term spell(Operation *op) {
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value v) { return termOf(v); });
    if (auto gated = dyn_cast<GatedOp>(op)) {
      if (auto activation = findElementwise(model_mlir::spell(gated.getActivation())))
        operands[0] = step(*activation, operands[0]);
      return step(Elementwise::Mul, operands);
    }
    if (auto leaky = dyn_cast<LeakyReluOp>(op))
      operands.push_back(termOf(leaky.getAlpha()));
    if (auto elu = dyn_cast<EluOp>(op))
      operands.push_back(termOf(elu.getAlpha()));
    const std::optional<Elementwise> function = functionOf(op);
    Term result = function ? step(*function, operands) : operands[0];
    if (auto clamped = dyn_cast<ClampedOpInterface>(op)) {
      if (clamped.getMin() != -INFINITY || (!function && clamped.getMax() == INFINITY))
        result = step(Elementwise::Max, {result, termOf(clamped.getMin())});
      if (clamped.getMax() != INFINITY)
        result = step(Elementwise::Min, {result, termOf(clamped.getMax())});
    }
    return result;
  }

  bool isEpilogue;
  SmallVector<Input> inputs;
  SmallVector<std::pair<Elementwise, SmallVector<Term, 2>>> steps;
  DenseMap<Value, Term> results;
};

/// The operators that can be computed with `last`, and it.
Members chainEndingAt(Operation *last, ShapeAnalysis &analysis) {
  Members members;
  members.add(last);
  auto tryToJoin = [&](Value operand) {
    if (!isLink(operand.getDefiningOp()) || !members.own(operand, analysis))
      return false;
    Members grown = members;
    grown.add(operand.getDefiningOp());
    if (!Spelling(grown).fits())
      return false;
    members = std::move(grown);
    return true;
  };
  while (llvm::any_of(SmallVector<Operation *>(llvm::reverse(members.ops)),
                      [&](Operation *op) { return llvm::any_of(op->getOperands(), tryToJoin); })) {
  }
  for (Operation *op : members.ops)
    for (Value operand : op->getOperands())
      if (Operation *layer = operand.getDefiningOp();
          takesEpilogue(layer) && members.own(operand, analysis) &&
          (!members.layer || members.layer->isBeforeInBlock(layer)))
        members.layer = layer;
  return members;
}

void fuseChains(FunctionOpInterface function) {
  auto mayJoin = [](Operation *op) {
    return isLink(op) && (isa<WhereOp>(op) || llvm::any_of(op->getOperands(), [](Value v) {
                            return isLink(v.getDefiningOp()) || takesEpilogue(v.getDefiningOp());
                          }));
  };
  if (llvm::none_of(undelegatedOps(function), mayJoin))
    return;
  // Reading a size is no use of a value that is about to go.
  hoistShapeReads(function);
  ShapeAnalysis analysis(function, {.learn = false});
  // All are found first, since a new operator would have its block numbered again.
  SmallVector<Members> chains;
  DenseSet<Operation *> taken;
  for (const SmallVector<Operation *> ops = undelegatedOps(function);
       Operation *op : llvm::reverse(ops)) {
    if (!mayJoin(op) || taken.contains(op))
      continue;
    if (Members members = chainEndingAt(op, analysis); members.ops.size() > 1 || members.layer) {
      taken.insert_range(members.ops);
      chains.push_back(std::move(members));
    }
  }
  for (Members &members : chains) {
    Operation *last = members.ops.back();
    if (members.layer)
      members.layer->moveBefore(last);
    IRRewriter rewriter(last);
    GraphBuilder b(rewriter, last->getLoc());
    (void)replaceOp(rewriter, last, Spelling(members).build(b));
    for (Operation *op : llvm::drop_begin(llvm::reverse(members.ops)))
      rewriter.eraseOp(op);
  }
}

struct FuseChains : impl::FuseChainsBase<FuseChains> {
  void runOnOperation() override { llvm::for_each(functionsOf(getOperation()), fuseChains); }
};

} // namespace
} // namespace mlir::model
