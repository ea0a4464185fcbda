#include "model-mlir/Transforms/FoldConstants.h"
#include "model-mlir/Runtime/Evaluate.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_FOLDCONSTANTS
#include "model-mlir/Transforms/Passes.h.inc"

/// As in `fc.weight.permute`, after the first operand that has a name.
static std::string derivedName(Operation *op, ArrayRef<Value> operands) {
  for (Value operand : operands)
    if (auto constant = operand ? operand.getDefiningOp<ConstantOp>() : nullptr)
      if (const StringRef name = nameOfConstant(constant.getValue()); !name.empty())
        return (name + "." + op->getName().stripDialect()).str();
  return op->getName().stripDialect().str();
}

std::optional<SmallVector<ElementsAttr>>
evaluateOnConstants(Operation *op, ArrayRef<Value> operands, size_t byteLimit) {
  const OpInfo info(*defOf(op), operands, op->getAttrs());
  MLIRContext *context = op->getContext();
  if (!checkKernelTypes(info.use()).ok())
    return std::nullopt;
  if (auto source = operands.empty() ? ConstantOp() : operands[0].getDefiningOp<ConstantOp>();
      source && info.def.has(OpFlags::View)) {
    Result<SmallVector<Type>> types = inferTypes(context, info, {});
    if (auto type = types.ok() ? dyn_cast<RankedTensorType>(types->front()) : nullptr)
      return SmallVector<ElementsAttr>{reshapeConstant(source.getValue(), type)};
  }
  std::vector<std::optional<ConstantData>> data(operands.size());
  SmallVector<Tensor> tensors(operands.size());
  SmallVector<Tensor *> inputs(operands.size());
  SmallVector<Bytes> sources;
  for (auto [operand, constant, tensor, input] : llvm::zip(operands, data, tensors, inputs)) {
    if (!operand)
      continue;
    constant = ConstantData::of(operand);
    if (!constant)
      return std::nullopt;
    sources.push_back(constant->bytes());
    tensor = constant->aligned();
    input = &tensor;
  }
  std::vector<OwnedTensor> outputs;
  for (Type type : op->getResultTypes())
    outputs.push_back({{dtypeOf(type), sizesOf(type)}, {}});
  const bool succeeded = evaluateOperator(info.def, info.attrs, inputs, outputs, byteLimit).ok();
  for (Bytes source : sources)
    if (source.size() > kMaxInlineBytes)
      releasePages(context, source);
  if (!succeeded)
    return std::nullopt;
  const std::string name = derivedName(op, operands);
  return llvm::map_to_vector(outputs, [&](OwnedTensor &output) {
    return borrowConstant(tensorType(context, output.type, output.shape),
                          {output.as<std::byte>(), output.bytes()},
                          std::make_shared<Buffer>(std::move(output.storage)), name);
  });
}

static size_t byteLimit(Operation *op) {
  constexpr size_t kFreeGrowth = size_t(256) << 10;
  size_t bytes = 0;
  for (Value operand : op->getOperands())
    bytes += product(sizesOf(operand)) * byteWidth(dtypeOf(operand));
  // A weight in 16 bits has to become f32 for the kernels that take nothing else.
  const bool widensFloats = isa<CastOp>(op) && isFloat(dtypeOf(op->getOperand(0)));
  return std::max(widensFloats ? 2 * bytes : bytes, kFreeGrowth);
}

bool foldConstants(Operation *root) {
  bool changed = adoptAllConstants(root);
  // The constants made here that alone refer to their resource. One that is folded away is freed.
  DenseSet<Operation *> temporary;
  IRRewriter rewriter(root->getContext());
  root->walk([&](Operation *op) {
    // Quantized constants stay quantized.
    if (!defOf(op) || !isMemoryEffectFree(op) ||
        isa<ComputeShapeOp, DequantizeOp, DequantizeWeightOp>(op) ||
        isa<DelegateOp>(op->getParentOp()) || !llvm::all_of(op->getOperands(), isConstant))
      return;
    std::optional<SmallVector<ElementsAttr>> values =
        evaluateOnConstants(op, OpInfo(op).operands, byteLimit(op));
    if (!values)
      return;
    rewriter.setInsertionPoint(op);
    GraphBuilder b(rewriter, op->getLoc());
    const bool sharesResource = hasFlag(op, OpFlags::View);
    for (auto [result, value] : llvm::zip(op->getResults(), *values)) {
      Value constant = b.constant(value);
      if (isa<ShapeType>(result.getType()))
        constant = b.shape(constantInts(constant).value_or(IntList()));
      else if (!sharesResource)
        temporary.insert(constant.getDefiningOp());
      replaceValue(rewriter, result, constant);
    }
    llvm::SetVector<Value> operands(op->operand_begin(), op->operand_end());
    rewriter.eraseOp(op);
    for (Value operand : operands) {
      Operation *constant = operand.getDefiningOp();
      if (sharesResource)
        temporary.erase(constant);
      if (!operand.use_empty())
        continue;
      if (temporary.erase(constant))
        discardConstant(cast<ConstantOp>(constant).getValue());
      rewriter.eraseOp(constant);
    }
    changed = true;
  });
  return changed;
}

namespace {
struct FoldConstants : impl::FoldConstantsBase<FoldConstants> {
  void runOnOperation() override { foldConstants(getOperation()); }
};
} // namespace

} // namespace mlir::model
