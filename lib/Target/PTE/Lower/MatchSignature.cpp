// ExecuTorch's runtime knows a method's inputs only by their greatest sizes. This makes the method
// check the rest itself, and gives it the inputs and outputs that ExecuTorch's own export would.

#include "Lower/CallBuilder.h"
#include "Methods.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model {
#define GEN_PASS_DEF_PTEMATCHSIGNATURE
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

void require(CallBuilder &b, Dim condition, StringRef message) {
  if (condition.isKnown() && !condition.is(0))
    return;
  Value holds = b.call("executorch_prim::lt.Scalar", {0, condition}, {DType::Bool, {}, {}});
  b.constants().create<AssertOp>(holds, message);
}

void checkInputs(CallBuilder &b, func::FuncOp function) {
  DenseMap<Attribute, Dim> symbols;
  for (BlockArgument input : function.getArguments()) {
    const SmallVector<DimAttr> dims = dimsOfArgument(function, input.getArgNumber());
    const DimAttr *next = dims.begin();
    for (auto [axis, stated] : llvm::enumerate(sizesOf(input))) {
      if (stated != kDynamic)
        continue;
      const DimAttr dim = *next++;
      // The runtime checks the number of elements, which bounds one dynamic size.
      const bool checksMax = dims.size() > 1;
      const Dim size = b.sizeOf(input, axis);
      auto [first, isNew] = symbols.try_emplace(dim.getSymbol(), size);
      if (!isNew)
        require(b, equal(size, first->second), "two inputs disagree on a size");
      if (dim.getMin() > 0)
        require(b, size - (dim.getMin() - 1), "a size is below its bound");
      if (checksMax && dim.getMax() != INT64_MAX)
        require(b, dim.getMax() + 1 - size, "a size is above its bound");
    }
  }
  if (auto assumptions = function->getAttrOfType<ArrayAttr>(kAssumeAttr)) {
    for (auto assumption : assumptions.getAsRange<AssumeAttr>()) {
      std::array<Dim, kMaxExprStack> stack;
      evaluate(
          assumption.getCondition().asArrayRef(),
          [&](size_t leaf) { return symbols.lookup(assumption.getSymbols()[leaf]); }, stack);
      require(b, notEqual(stack[0], 0), "the inputs break an assumption");
    }
  }
}

/// The delegate can join an empty tensor to others, and elsewhere may give wrong sizes for one.
void checkNotEmpty(DelegateOp delegate) {
  CallBuilder b(delegate.getContext());
  b.startAt(delegate);
  for (auto [input, inside] : llvm::zip(delegate.getInputs(), delegate.getBody().getArguments()))
    if (!llvm::all_of(inside.getUsers(), llvm::IsaPred<ConcatOp>))
      for (Dim size : b.dimsOf(input))
        require(b, size, "ExecuTorch's XNNPACK delegate cannot take an empty tensor");
}

Value reorder(CallBuilder &b, Value tensor, bool toChannelsLast) {
  return b.call(kReorderKernel,
                {tensor, false, Argument::listOf(dimOrder(rankOf(tensor), toChannelsLast))},
                tensor);
}

/// What a method writes to its inputs comes before its results.
void arrangeResults(CallBuilder &b, func::FuncOp function) {
  Operation *terminator = &function.front().back();
  b.startAt(terminator);
  SmallVector<std::pair<int64_t, unsigned>> order;
  for (unsigned i = 0; i < function.getNumResults(); ++i) {
    if (function.getResultAttr(i, kChannelsLastAttr) && rankOf(terminator->getOperand(i)) > 2)
      terminator->setOperand(i, reorder(b, terminator->getOperand(i), true));
    if (auto input = function.getResultAttrOfType<IntegerAttr>(i, kWritesAttr))
      order.emplace_back(input.getInt(), i);
    if (!function.getResultAttr(i, kExtraAttr))
      order.emplace_back(INT64_MAX, i);
  }
  llvm::sort(order);
  SmallVector<Value> results;
  SmallVector<DictionaryAttr> attributes;
  for (unsigned index : llvm::make_second_range(order)) {
    results.push_back(terminator->getOperand(index));
    NamedAttrList names;
    if (Attribute name = function.getResultAttr(index, kNameAttr))
      names.set(kNameAttr, name);
    attributes.push_back(names.getDictionary(function.getContext()));
  }
  terminator->setOperands(results);
  function.setType(
      b.rewriter.getFunctionType(function.getArgumentTypes(), terminator->getOperandTypes()));
  function.setAllResultAttrs(attributes);
}

bool hasComplexPort(func::FuncOp function) {
  SmallVector<DictionaryAttr> ports;
  function.getAllArgAttrs(ports);
  function.getAllResultAttrs(ports);
  return llvm::any_of(ports, [](DictionaryAttr port) { return port.contains(kComplexAttr); });
}

struct MatchSignature : impl::PteMatchSignatureBase<MatchSignature> {
  void runOnOperation() override {
    for (func::FuncOp function : singleBlockFunctions(getOperation())) {
      if (hasComplexPort(function)) {
        function.emitError("a .pte file cannot take or give complex tensors; put "
                           "torch.view_as_complex and torch.view_as_real into the model");
        return signalPassFailure();
      }
      run(function);
    }
  }

  void run(func::FuncOp function) {
    CallBuilder b(&getContext());
    function.walk(checkNotEmpty);
    Operation *first = &function.front().front();
    b.startAt(function, first);
    for (BlockArgument input : function.getArguments()) {
      if (function.getArgAttr(input.getArgNumber(), kChannelsLastAttr) && rankOf(input) > 2) {
        Value dense = reorder(b, input, false);
        input.replaceAllUsesExcept(dense, dense.getDefiningOp());
      }
    }
    checkInputs(b, function);
    arrangeResults(b, function);
  }
};

} // namespace
} // namespace mlir::model::pte
