// Finds all that ExecuTorch could not load or run, before a byte is written.

#include "Annotations.h"
#include "Kernels.h"
#include "Write/Writers.h"
#include "XnnpackSupport.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"
#include "model-mlir/PTE/Emit.h"

namespace mlir::model::pte {
namespace {

constexpr int64_t kMostTensorBytes = int64_t(1) << 40;

bool isTensor(Value value) {
  return value && isTensorOf(value.getType(), kAnyType) && !isScalar(value);
}

/// Whether an entry of a call's `args` is what a letter of the signature asks for.
bool matches(Operation *call, char kind, Attribute argument) {
  const Value operand = operandNamed(call, argument);
  const auto integer = dyn_cast<IntegerAttr>(argument);
  const bool isInteger =
      (operand && isScalar(operand)) || (integer && integer.getType().isInteger(64));
  auto isListOf = [&](char item) {
    auto items = dyn_cast<ArrayAttr>(argument);
    return items && llvm::all_of(items, [&](Attribute each) { return matches(call, item, each); });
  };
  switch (kind) {
  case 'T': return isTensor(operand);
  case 'I': return isInteger;
  case 'S': return isInteger || isa<FloatAttr>(argument);
  case 'D': return isa<FloatAttr>(argument);
  case 'B': return isa<BoolAttr>(argument);
  case 'X': return isa<StringAttr>(argument) && !operand;
  case 'N': return isa<UnitAttr>(argument);
  case 'L': return isListOf('I');
  case 'A': return isListOf('T');
  case 'O': return isListOf('t');
  default: return isa<UnitAttr>(argument) || matches(call, llvm::toUpper(kind), argument);
  }
}

class Checker {
public:
  LogicalResult run(ModuleOp module) {
    const SmallVector<func::FuncOp> methods = methodsOf(module);
    if (methods.empty())
      return emitError(module.getLoc(), "there is no public function to make a method of");
    for (auto global : module.getOps<GlobalOp>()) {
      checkSizes(global, dtypeOf(global.getType()), sizesOf(global.getType()));
      if (global.getInitial() && !ConstantData::of(global.getInitialAttr(), global.getType()))
        add(global, kUnreadable);
    }
    for (func::FuncOp function : methods)
      checkMethod(function);
    if (unbounded.empty() && problems.empty() && consequences.empty())
      return success();
    InFlightDiagnostic error = emitError(module.getLoc(), "ExecuTorch cannot run this model:");
    for (const auto &[symbol, input] : unbounded)
      error << "\n  dimension '" << symbol << "' of input '" << input
            << "' has no upper bound; pass --dim " << symbol << "=MIN:MAX, or --dim " << symbol
            << "=N";
    for (const auto &[problem, places] :
         unbounded.empty() && problems.empty() ? consequences : problems)
      error << "\n  " << problem << ", at " << places.front()
            << (places.size() > 1 ? join({" and ", places.size() - 1, " more"}) : "");
    return error;
  }

private:
  using Problems = std::map<std::string, SmallVector<std::string>>;
  static constexpr const char *kUnreadable =
      "its data was elided, has the wrong size, or is a splat of over 1 GiB";
  static constexpr const char *kNotLegal = "it is not legalised; run --model-pipeline=pte first";

  static void addTo(Problems &list, Operation *op, const Twine &problem) {
    list[(nameBeforeLowering(op) + ": " + problem).str()].push_back(sourcePlace(op->getLoc()));
  }
  void add(Operation *op, const Twine &problem) { addTo(problems, op, problem); }

  void checkSizes(Operation *op, DType type, const Shape &bounds) {
    if (!contains(kAtenTypes, type))
      add(op, "ExecuTorch's kernels do not know " + Twine(nameOf(type)));
    if (!isStatic(bounds))
      addTo(consequences, op, "a size has no bound; run --pte-bound-shapes first");
    else if (byteSize(type, bounds.span()).value_or(INT64_MAX) > kMostTensorBytes ||
             llvm::any_of(bounds, [](int64_t size) { return size > INT32_MAX; }))
      add(op, "a tensor is too large at the bounds of its sizes");
  }
  void checkSizes(Operation *op, ValueRange values) {
    for (Value value : values)
      if (isTensor(value))
        checkSizes(op, dtypeOf(value), boundsOf(value));
  }

  void checkMethod(func::FuncOp function) {
    if (!function.getBody().hasOneBlock() || !isa<func::ReturnOp>(function.front().back()) ||
        !llvm::all_of(function.getArguments(), isTensor) ||
        !llvm::all_of(function.front().back().getOperands(), isTensor))
      return add(function,
                 "a method needs one block, and ranked tensors as its arguments and results");
    for (unsigned i = 0; i < function.getNumArguments(); ++i)
      for (DimAttr dim : dimsOfArgument(function, i))
        if (dim.getMax() == INT64_MAX)
          unbounded.insert({dim.getSymbol().getValue(), argumentName(function, i)});
    checkSizes(function, function.getArguments());
    checkBlock(function.front());
  }

  /// Gives false if the operation's results need no more checks.
  bool checkCommon(Operation *op) {
    if (auto reason = op->getAttrOfType<StringAttr>(kRefusalAttr)) {
      add(op, reason.getValue());
      return false;
    }
    if (isa<ConstantOp>(op) && !ConstantData::of(op->getResult(0)))
      add(op, kUnreadable);
    checkSizes(op, op->getResults());
    return !isa<AssertOp, ConstantOp, ConstantShapeOp, GetGlobalOp>(op);
  }

  void checkBlock(Block &block) {
    for (Operation &op : block.without_terminator()) {
      const bool isOpen = checkCommon(&op);
      if (isa<IfOp, LoopOp>(op))
        checkControl(&op);
      else if (!isOpen)
        continue;
      else if (auto delegate = dyn_cast<DelegateOp>(op))
        checkDelegate(delegate);
      else if (auto call = dyn_cast<CustomOp>(op))
        checkCall(call);
      else if (isa<ReadOp, UpdateOp, WriteOp>(op))
        checkState(&op);
      else if (isa<ComputeShapeOp, ToShapeOp>(op))
        addTo(consequences, &op, kNotLegal);
      else
        add(&op, defOf(&op) ? kNotLegal : "ExecuTorch has no kernel for it");
    }
  }

  void checkState(Operation *op) {
    if (!op->getOperand(0).getDefiningOp<GetGlobalOp>() ||
        !llvm::all_of(op->getOperands().drop_front(), isTensor) ||
        (isa<UpdateOp>(op) && dtypeOf(cast<UpdateOp>(op).getIndices()) != DType::I64))
      add(op, kNotLegal);
  }

  void checkControl(Operation *op) {
    auto isTestable = [](Value value) {
      return isScalar(value) || (constantInts(value) && product(sizesOf(value)) == 1);
    };
    const size_t scalars = isa<LoopOp>(op) ? 2 : 1;
    bool isLegal = llvm::all_of(op->getOperands().take_front(scalars), isTestable) &&
                   llvm::all_of(op->getOperands().drop_front(scalars), isTensor);
    for (Region &region : op->getRegions()) {
      Block &block = region.front();
      checkBlock(block);
      const ValueRange yields = block.back().getOperands();
      isLegal &= llvm::all_of(yields.take_front(scalars - 1), isTestable) &&
                 llvm::all_of(yields.drop_front(scalars - 1), isTensor);
      for (auto [argument, next] :
           llvm::drop_begin(llvm::zip(block.getArguments(), yields), scalars - 1))
        isLegal &= next == argument || !llvm::is_contained(block.getArguments(), viewRoot(next));
    }
    if (!isLegal)
      add(op, kNotLegal);
  }

  void checkCall(CustomOp call) {
    const Kernel *kernel = kernelOf(call);
    if (!kernel)
      return add(call, "ExecuTorch has no kernel '" + call.getKernel() + "'");
    auto arguments = call.getOptions().getAs<ArrayAttr>(kArgumentsOption);
    if (!arguments || call.getNumResults() != kernel->outputs ||
        !llvm::equal(kernel->signature, arguments,
                     [&](char kind, Attribute argument) { return matches(call, kind, argument); }))
      return add(call, "the arguments or the results do not fit " + kernel->name);
    if (auto first = llvm::find_if(call.getInputs(), isTensor);
        first != call.getInputs().end() && contains(kAtenTypes & ~kernel->types, dtypeOf(*first)))
      add(call, kernel->name + " does not take " + nameOf(dtypeOf(*first)));
  }

  void checkDelegate(DelegateOp delegate) {
    if (delegate.getBackend() != kXnnpack)
      return add(delegate, "a .pte cannot hold a " + delegate.getBackend() +
                               " region; pass --backends=xnnpack");
    const ValueRange yields = delegate.getBody().front().back().getOperands();
    if (delegate.getNumOperands() + yields.size() > kMostXnnpackArguments)
      add(delegate, "it has over 4096 inputs and outputs");
    auto isComputed = [](Value value) { return value.getDefiningOp() && !isConstant(value); };
    if (!llvm::all_of(delegate.getInputs(),
                      [](Value v) { return isTensor(v) && fitsXnnpack(v, /*mayBeBytes=*/true); }) ||
        yields.empty() || !llvm::all_of(yields, isComputed) ||
        DenseSet<Value>(yields.begin(), yields.end()).size() != yields.size())
      add(delegate,
          "it must take f32 or quantized tensors, and give distinct ones that it computes");
    for (Operation &op : delegate.getBody().front().without_terminator()) {
      if (!checkCommon(&op))
        continue;
      if (const char *reason = xnnpackRefusal(&op))
        add(&op, Twine("ExecuTorch's XNNPACK does not take it: ") + reason);
      else if (llvm::any_of(op.getOpOperands(), [](OpOperand &use) {
                 return isConstant(use.get()) && !xnnpackCanOwn(use);
               }))
        add(&op, "a delegate can own only the constants that it packs");
    }
  }

  llvm::MapVector<StringRef, std::string> unbounded;
  Problems problems;
  /// What follows from any other problem, and is shown only if there is none.
  Problems consequences;
};

} // namespace

SmallVector<func::FuncOp> methodsOf(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<func::FuncOp>(), [](func::FuncOp function) {
    return function.isPublic() && !function.isExternal();
  });
}

LogicalResult checkWritable(ModuleOp module) { return Checker().run(module); }

} // namespace mlir::model::pte
