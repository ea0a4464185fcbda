// ExecuTorch plans memory ahead, so every tensor needs an upper bound. This runs the shape rules on
// symbols as ShapeAnalysis does, but also follows sizes into delegates and around loops.

#include "Annotations.h"
#include "Methods.h"
#include "model-mlir/Dialect/Analysis/OperationShapes.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model {
#define GEN_PASS_DEF_PTEBOUNDSHAPES
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

class Bounder {
public:
  explicit Bounder(func::FuncOp function) {
    DenseMap<StringAttr, Dim> symbols;
    for (BlockArgument argument : function.getArguments()) {
      const SmallVector<DimAttr> dims = dimsOfArgument(function, argument.getArgNumber());
      const DimAttr *next = dims.begin();
      Dims &shape = shapes[argument];
      for (int64_t size : sizesOf(argument)) {
        shape.push_back(size);
        if (size != kDynamic)
          continue;
        const DimAttr dim = *next++;
        shape.back() =
            symbols.try_emplace(dim.getSymbol(), algebra.newSymbol({dim.getMin(), dim.getMax()}))
                .first->second;
      }
    }
    visit(function.front());
  }

private:
  class Rule final : public OperationShapes {
  public:
    Rule(Bounder &outer, Operation *op, const OpInfo &info)
        : OperationShapes(op, info), outer(outer) {}

    Dims shape(size_t operand) override { return outer.shapes.lookup(info.operands[operand]); }
    Dim element(size_t operand, size_t index) override {
      return outer.element(info.operands[operand], index);
    }
    Dim unknown() override {
      return outer.upTo(isa<NonZeroOp>(op) ? outer.most(product(shape(0))) : INT64_MAX);
    }

  private:
    Bounder &outer;
  };

  int64_t most(Dim dim) const { return std::max<int64_t>(algebra.bounds(dim).max, 0); }
  Dim upTo(int64_t bound) { return algebra.newSymbol({0, bound}); }

  Dim element(Value value, size_t index) {
    if (std::optional<IntList> constant = constantInts(value); constant && index < constant->size())
      return (*constant)[index];
    if (Operation *view = value.getDefiningOp(); hasFlag(view, OpFlags::View))
      return element(view->getOperand(0), index);
    auto known = elements.find({value, index});
    return known != elements.end() ? known->second : elements[{value, index}] = algebra.newSymbol();
  }

  void define(Value value, const Dims &dims) {
    Dims shape;
    for (auto [axis, size] : llvm::enumerate(sizesOf(value)))
      shape.push_back(size != kDynamic                              ? size
                      : axis < dims.size() && !dims[axis].isFault() ? dims[axis]
                                                                    : upTo(INT64_MAX));
    shapes[value] = shape;
  }

  Shape bounds(Value value) const {
    Shape shape;
    for (Dim dim : shapes.lookup(value))
      shape.push_back(most(dim) == INT64_MAX ? kDynamic : most(dim));
    return shape;
  }

  void evaluateShape(ComputeShapeOp op) {
    std::array<Dim, kMaxExprStack> stack;
    const size_t count = evaluate(
        op.getCode(),
        [&](size_t leaf) {
          const int64_t axis = op.getAxes()[leaf];
          return axis < 0 ? element(op.getOperand(leaf), ~axis)
                          : shapes.lookup(op.getOperand(leaf))[axis];
        },
        stack);
    for (size_t i = 0; i < count; ++i)
      elements[{op, i}] = stack[i];
  }

  SmallVector<Dims> applyRule(Operation *op) {
    const OpInfo info(op);
    Rule rule(*this, op, info);
    if (!rule.run(info.def).ok())
      return {};
    if (auto computeShape = dyn_cast<ComputeShapeOp>(op))
      evaluateShape(computeShape);
    if (auto top = dyn_cast<TopKOp>(op))
      for (Dims &dims : rule.results)
        dims[top.getAxis()] = minOf(dims[top.getAxis()], rule.shape(0)[top.getAxis()]);
    return rule.results;
  }

  /// Gives the sizes of what the block yields.
  SmallVector<Dims> visit(Block &block) {
    for (Operation &op : block.without_terminator())
      visit(&op);
    return llvm::map_to_vector(block.back().getOperands(),
                               [&](Value value) { return shapes.lookup(value); });
  }

  SmallVector<Dims> visitIf(IfOp op) {
    SmallVector<Dims> results = visit(op.getThenRegion().front());
    for (auto [dims, others] : llvm::zip(results, visit(op.getElseRegion().front())))
      for (auto [dim, other] : llvm::zip(dims, others))
        dim = dim.is(other) ? dim : upTo(std::max(most(dim), most(other)));
    return results;
  }

  /// A carried value keeps its first bounds if one trip does not exceed them.
  SmallVector<Dims> visitLoop(LoopOp op) {
    Block &body = op.getBody().front();
    SmallVector<Dims> results;
    define(body.getArgument(0), {});
    for (auto [initial, argument] : llvm::zip(op.getCarried(), body.getArguments().drop_front())) {
      Dims &dims = results.emplace_back(shapes.lookup(initial));
      for (Dim &dim : dims)
        dim = upTo(most(dim));
      define(argument, dims);
    }
    const size_t carried = results.size();
    const SmallVector<Dims> yields = visit(body);
    for (auto [dims, next] : llvm::zip(results, llvm::drop_begin(yields)))
      for (auto [dim, later] : llvm::zip(dims, next))
        if (most(later) > most(dim))
          refuse(op, "a value that it carries may grow");
    for (const Dims &slice : llvm::drop_begin(yields, 1 + carried)) {
      Dims &stack = results.emplace_back(Dims{upTo(most(element(op.getTrips(), 0)))});
      for (Dim dim : slice)
        stack.push_back(upTo(most(dim)));
    }
    return results;
  }

  /// Only the operator at which a bound is first lost is to blame for it.
  bool readsUnbounded(Operation *op) const {
    auto isUnbounded = [&](Value operand) {
      Operation *producer = operand.getDefiningOp();
      return !isStatic(bounds(operand)) ||
             (isa_and_nonnull<ComputeShapeOp>(producer) && readsUnbounded(producer));
    };
    return op
        ->walk([&](Operation *inner) {
          return llvm::any_of(inner->getOperands(), isUnbounded) ? WalkResult::interrupt()
                                                                 : WalkResult::advance();
        })
        .wasInterrupted();
  }

  void visit(Operation *op) {
    SmallVector<Dims> results;
    if (defOf(op)) {
      results = applyRule(op);
    } else if (auto delegate = dyn_cast<DelegateOp>(op)) {
      for (auto [argument, input] : llvm::zip(delegate.getBody().getArguments(), op->getOperands()))
        define(argument, shapes.lookup(input));
      results = visit(delegate.getBody().front());
    } else if (auto branch = dyn_cast<IfOp>(op)) {
      results = visitIf(branch);
    } else if (auto loop = dyn_cast<LoopOp>(op)) {
      results = visitLoop(loop);
    }
    results.resize(op->getNumResults());
    for (auto [result, dims] : llvm::zip(op->getResults(), results))
      define(result, dims);
    if (isa<CustomOp>(op))
      return;
    const auto all = llvm::map_to_vector(op->getResults(), [&](Value v) { return bounds(v); });
    setBounds(op, all);
    // A bound would not help those that have no kernel, and the lowering says so.
    if (!llvm::all_of(all, isStatic) && !readsUnbounded(op) &&
        !isa<NonMaxSuppressionOp, UniqueOp>(op))
      refuse(op, "a size of its result depends on data, and has no bound");
  }

  SymbolicAlgebra algebra;
  DenseMap<Value, Dims> shapes;
  DenseMap<std::pair<Value, size_t>, Dim> elements;
};

struct BoundShapes : impl::PteBoundShapesBase<BoundShapes> {
  void runOnOperation() override {
    for (func::FuncOp function : singleBlockFunctions(getOperation()))
      const Bounder bounder(function);
  }
};

} // namespace
} // namespace mlir::model::pte
