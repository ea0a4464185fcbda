#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Ops/Scalars.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::model {

IntList iota(int64_t first, int64_t last) {
  return llvm::to_vector(llvm::seq(first, std::max(first, last)));
}

Sliding Sliding::of(WindowOpInterface op) {
  return {IntList(op.getStrides()), IntList(op.getDilations()), IntList(op.getPads()),
          op.getPadding(), op.getLayout()};
}

Pooling Pooling::of(PoolOpInterface op) {
  return {Sliding::of(op), IntList(op.getKernel()), op.getCeilMode(), op.getCountPads()};
}

TypeRange GraphBuilder::placeholders(unsigned count) {
  placeholderTypes.assign(count, tensorType(context(), DType::F32, {}));
  return placeholderTypes;
}

Operation *GraphBuilder::insert(OperationState &state, Type declared) {
  Result<SmallVector<Type>> types = inferTypes(
      context(), OpInfo::ofParts(state.name, state.operands, state.getRawProperties()), declared);
  if (types.ok())
    state.types.assign(types->begin(), types->end());
  // What is built on a refused operation gets further if its result is like its input.
  else if (!state.operands.empty() && isa<RankedTensorType>(state.operands.front().getType()))
    llvm::fill(state.types, state.operands.front().getType());
  Operation *op = builder.create(state);
  accept(op, types.takeError());
  return op;
}

static Result<SmallVector<Type>> inferAgain(Operation *op) {
  return inferTypes(op->getContext(), OpInfo(op),
                    isa<CastOp, ComputeShapeOp>(op) ? op->getResult(0).getType() : Type());
}

bool followsShapeRule(Operation *op) { return inferAgain(op).ok(); }

void GraphBuilder::insertCopy(Operation *copy) {
  copy->setLoc(location);
  Result<SmallVector<Type>> types = inferAgain(copy);
  if (types.ok())
    for (auto [result, type] : llvm::zip(copy->getResults(), *types))
      result.setType(type);
  accept(builder.insert(copy), types.takeError());
}

Value GraphBuilder::named(StringRef mnemonic, ValueRange operands) {
  OperationState state(location, ("model." + mnemonic).str(), operands, placeholders(1));
  return resultOf(insert(state));
}

Value GraphBuilder::rebuildOn(Operation *model, ArrayRef<Value> operands) {
  Operation *copy = model->clone();
  copy->setOperands(operands);
  insertCopy(copy);
  return resultOf(copy);
}

Value GraphBuilder::rebuildOnInput(Operation *model, Value input) {
  SmallVector<Value> operands = model->getOperands();
  operands.front() = input;
  return rebuildOn(model, operands);
}

Value GraphBuilder::constant(ElementsAttr value) {
  return ConstantOp::create(builder, location, value.getType(), value);
}

template <typename T>
static ElementsAttr convertElements(MLIRContext *context, DType type, const Shape &shape,
                                    ArrayRef<T> elements) {
  SmallVector<int64_t> storage(elements.size());
  const Tensor tensor{type, shape, storage.data()};
  for (auto [index, element] : llvm::enumerate(elements))
    storeElement(tensor, int64_t(index), element);
  return copyConstant(tensorType(context, type, shape), {tensor.as<std::byte>(), tensor.bytes()});
}

Value GraphBuilder::constant(DType type, const Shape &shape, ArrayRef<double> elements) {
  return constant(convertElements(context(), type, shape, elements));
}

Value GraphBuilder::ints(ArrayRef<int64_t> elements, DType type, std::optional<Shape> shape) {
  return constant(
      convertElements(context(), type, shape.value_or(Shape{int64_t(elements.size())}), elements));
}

Value GraphBuilder::shape(ArrayRef<int64_t> sizes) {
  return ConstantShapeOp::create(builder, location, ShapeType::get(context(), sizes.size()), sizes);
}

Value GraphBuilder::conv(Value input, Value weight, Value bias, const Sliding &sliding,
                         int64_t groups) {
  return op<ConvOp>(input, weight, bias, /*residual=*/Value(), groups, sliding.strides,
                    sliding.dilations, sliding.pads, sliding.padding, sliding.layout);
}

Value GraphBuilder::convTranspose(Value input, Value weight, Value bias, const Sliding &sliding,
                                  const IntList &outputPadding, int64_t groups) {
  return op<ConvTransposeOp>(input, weight, bias, groups, outputPadding, sliding.strides,
                             sliding.dilations, sliding.pads, sliding.padding, sliding.layout);
}

Value GraphBuilder::activate(Activation activation, Value value) {
  switch (activation) {
  case Activation::None: break;
  case Activation::Gelu: return op<GeluOp>(value);
  case Activation::GeluTanh: return op<GeluTanhOp>(value);
  case Activation::HardSwish: return op<HardSwishOp>(value);
  case Activation::Sigmoid: return op<SigmoidOp>(value);
  case Activation::Silu: return op<SiluOp>(value);
  case Activation::Tanh: return op<TanhOp>(value);
  }
  return value;
}

Activation activationOf(Operation *op) {
  return llvm::TypeSwitch<Operation *, Activation>(op)
      .Case([](GeluOp) { return Activation::Gelu; })
      .Case([](GeluTanhOp) { return Activation::GeluTanh; })
      .Case([](HardSwishOp) { return Activation::HardSwish; })
      .Case([](SigmoidOp) { return Activation::Sigmoid; })
      .Case([](SiluOp) { return Activation::Silu; })
      .Case([](TanhOp) { return Activation::Tanh; })
      .Default([](Operation *) { return Activation::None; });
}

Value GraphBuilder::cast(Value value, DType type) {
  if (dtypeOf(value) == type)
    return value;
  const Type declared = tensorType(context(), type, {});
  OperationState state(location, CastOp::getOperationName());
  CastOp::build(builder, state, declared, value);
  return resultOf(insert(state, declared));
}

Value GraphBuilder::permute(Value value, const IntList &perm) {
  return perm == iota(0, rankOf(value)) ? value : op<PermuteOp>(value, perm);
}
Value GraphBuilder::squeeze(Value value, const IntList &axes) {
  return axes.empty() ? value : op<SqueezeOp>(value, axes);
}
Value GraphBuilder::unsqueeze(Value value, const IntList &axes) {
  return axes.empty() ? value : op<UnsqueezeOp>(value, axes);
}

Value GraphBuilder::slice(Value value, int64_t axis, int64_t start, int64_t end, int64_t step) {
  return op<SliceOp>(value, shape(start), shape(end), shape(step), IntList{axis});
}

/// The operator that does the work of `old` in a replacement which was made for it, or null.
static Operation *heirOf(Operation *old, Value replacement) {
  auto onlyMoves = [](Operation *op) { return hasFlag(op, OpFlags::View) || isa<PermuteOp>(op); };
  Operation *heir = replacement.use_empty() ? replacement.getDefiningOp() : nullptr;
  while (heir && onlyMoves(heir) && !onlyMoves(old) && heir->getOperand(0).hasOneUse() &&
         defOf(heir->getOperand(0).getDefiningOp()))
    heir = heir->getOperand(0).getDefiningOp();
  return heir && isa_and_nonnull<ModelDialect>(heir->getDialect()) ? heir : nullptr;
}

void replaceValue(RewriterBase &rewriter, Value old, Value replacement) {
  if (Operation *source = old.getDefiningOp(); source && !source->getRawDictionaryAttrs().empty())
    if (Operation *heir = heirOf(source, replacement))
      rewriter.modifyOpInPlace(heir, [&] { inheritHostAttributes(heir, source); });
  const Type wanted =
      hasFlexibleUsers(old) ? mostStatic(old.getType(), replacement.getType()) : old.getType();
  if (replacement.getType() != wanted) {
    // A type may be rewritten only on a new value: the sizes in it are checked where it is defined.
    if (Operation *producer = replacement.getDefiningOp();
        defOf(producer) && replacement.use_empty()) {
      rewriter.modifyOpInPlace(producer, [&] { replacement.setType(wanted); });
    } else {
      OpBuilder::InsertionGuard guard(rewriter);
      if (!producer || producer->getBlock() != old.getParentBlock() || !old.getDefiningOp() ||
          producer->isBeforeInBlock(old.getDefiningOp()))
        rewriter.setInsertionPointAfterValue(old);
      else
        rewriter.setInsertionPointAfter(producer);
      replacement = RefineOp::create(rewriter, old.getLoc(), wanted, replacement);
    }
  }
  rewriter.replaceAllUsesWith(old, replacement);
}

LogicalResult replaceOp(RewriterBase &rewriter, Operation *op, Value replacement) {
  replaceValue(rewriter, op->getResult(0), replacement);
  rewriter.eraseOp(op);
  return success();
}

bool hasNoEpilogue(Operation *op) {
  auto layer = dyn_cast<LayerOpInterface>(op);
  auto clamped = dyn_cast<ClampedOpInterface>(op);
  return (!layer || layer.getActivation() == Activation::None) && (!clamped || !isClamped(clamped));
}

bool isClamped(ClampedOpInterface op) {
  return op.getMin() != -INFINITY || op.getMax() != INFINITY;
}

void removeClamp(ClampedOpInterface op) {
  op.setMin(-INFINITY);
  op.setMax(INFINITY);
}

} // namespace mlir::model
