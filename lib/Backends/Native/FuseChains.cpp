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

bool isLink(Operation *op) {
  return op && (functionOf(op) || isa<ClampOp, GatedOp>(op)) &&
         dtypeOf(op->getResult(0)) == DType::F32;
}

/// Operators as the inputs and the steps of a chain.
class Spelling {
public:
  /// A value, or a number that is to become a constant.
  using Input = std::variant<Value, float>;

  /// The operators are in the order of their block.
  explicit Spelling(ArrayRef<Operation *> ops) {
    for (Operation *op : ops)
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
    return b.op<ChainOp>(ValueRange(values), llvm::join(texts, ", "));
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

  SmallVector<Input> inputs;
  SmallVector<std::pair<Elementwise, SmallVector<Term, 2>>> steps;
  DenseMap<Value, Term> results;
};

/// The operators that can be computed with `last`, and it, in their order.
SmallVector<Operation *> chainEndingAt(Operation *last, ShapeAnalysis &analysis) {
  SmallVector<Operation *> members = {last};
  auto tryToJoin = [&](Value operand) {
    Operation *producer = operand.getDefiningOp();
    auto isMember = [&](Operation *op) { return llvm::is_contained(members, op); };
    if (!isLink(producer) || isMember(producer) || producer->getBlock() != last->getBlock() ||
        !llvm::all_of(producer->getUsers(), isMember) ||
        !analysis.haveEqualShapes(operand, last->getResult(0)))
      return false;
    SmallVector<Operation *> grown = members;
    grown.insert(llvm::lower_bound(grown, producer, std::mem_fn(&Operation::isBeforeInBlock)),
                 producer);
    if (!Spelling(grown).fits())
      return false;
    members = std::move(grown);
    return true;
  };
  while (llvm::any_of(SmallVector<Operation *>(llvm::reverse(members)),
                      [&](Operation *op) { return llvm::any_of(op->getOperands(), tryToJoin); })) {
  }
  return members;
}

void fuseChains(FunctionOpInterface function) {
  auto followsLink = [](Operation *op) {
    return isLink(op) &&
           llvm::any_of(op->getOperands(), [](Value v) { return isLink(v.getDefiningOp()); });
  };
  if (llvm::none_of(undelegatedOps(function), followsLink))
    return;
  // Reading a size is no use of a value that is about to go.
  hoistShapeReads(function);
  ShapeAnalysis analysis(function, {.learn = false});
  // All are found first, since a new operator would have its block numbered again.
  SmallVector<SmallVector<Operation *>> chains;
  DenseSet<Operation *> taken;
  for (const SmallVector<Operation *> ops = undelegatedOps(function);
       Operation *op : llvm::reverse(ops)) {
    if (!followsLink(op) || taken.contains(op))
      continue;
    if (SmallVector<Operation *> members = chainEndingAt(op, analysis); members.size() > 1) {
      taken.insert_range(members);
      chains.push_back(std::move(members));
    }
  }
  for (SmallVector<Operation *> &members : chains) {
    IRRewriter rewriter(members.back());
    GraphBuilder b(rewriter, members.back()->getLoc());
    const Value fused = Spelling(members).build(b);
    (void)replaceOp(rewriter, members.pop_back_val(), fused);
    for (Operation *op : llvm::reverse(members))
      rewriter.eraseOp(op);
  }
}

struct FuseChains : impl::FuseChainsBase<FuseChains> {
  void runOnOperation() override { llvm::for_each(functionsOf(getOperation()), fuseChains); }
};

} // namespace
} // namespace mlir::model
