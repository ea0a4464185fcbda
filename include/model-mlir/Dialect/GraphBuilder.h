// Builds operators with the types that their shape rules give:
//
//   GraphBuilder b(rewriter, op.getLoc());
//   Value weights = b.op<SoftmaxOp>(b.mul(scores, 0.125), /*axis=*/3);

#ifndef MODEL_MLIR_DIALECT_GRAPHBUILDER_H
#define MODEL_MLIR_DIALECT_GRAPHBUILDER_H

#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model {

using IntList = SmallVector<int64_t>;

/// first, first + 1, ..., last - 1
IntList iota(int64_t first, int64_t last);

constexpr WeightLayout transposed(WeightLayout layout) {
  return layout == WeightLayout::InOut ? WeightLayout::OutIn : WeightLayout::InOut;
}

/// How a convolution or a pooling moves over its spatial axes.
struct Sliding {
  static Sliding of(WindowOpInterface op);
  /// By steps of 1, with no padding.
  static Sliding plain(int64_t axes, Layout layout = Layout::ChannelsFirst) {
    return {IntList(axes, 1), IntList(axes, 1), IntList(2 * axes, 0), Padding::Explicit, layout};
  }

  IntList strides, dilations, pads;
  Padding padding = Padding::Explicit;
  Layout layout = Layout::ChannelsFirst;
};

struct Pooling {
  static Pooling of(PoolOpInterface op);

  Sliding sliding;
  IntList kernel;
  bool ceilMode = false, countPads = false;
};

class GraphBuilder {
public:
  GraphBuilder(OpBuilder &builder, Location location) : builder(builder), location(location) {}
  virtual ~GraphBuilder() = default;

  /// Takes the operands and then the attributes, in the order of ODS. A null operand is an optional
  /// one left out. Unlike `Op::create`, it never aborts: where the shape rule refuses the operands,
  /// the operation is left for the verifier to report.
  template <typename Op, typename... Args> Op create(Args &&...args) {
    OperationState state(location, Op::getOperationName());
    Op::build(builder, state, placeholders(leastResults<Op>()), std::forward<Args>(args)...);
    return llvm::cast<Op>(insert(state));
  }
  /// As create, for the first result.
  template <typename Op, typename... Args> Value op(Args &&...args) {
    return resultOf(create<Op>(std::forward<Args>(args)...));
  }

  /// An operator with one result and default attributes, by its name without the dialect.
  Value named(StringRef mnemonic, ValueRange operands);

  /// A copy of `model` that `change` has changed, with its types inferred again.
  template <typename Op, typename Change> Op clone(Op model, const Change &change) {
    Op copy = copyOf(model);
    change(copy);
    insertCopy(copy);
    return copy;
  }
  /// As clone, for the first result.
  template <typename Op, typename Change> Value rebuild(Op model, const Change &change) {
    return resultOf(clone(model, change));
  }
  /// The same operator on as many other operands.
  Value rebuildOn(Operation *model, ArrayRef<Value> operands);
  /// The same operator on another first operand.
  Value rebuildOnInput(Operation *model, Value input);

  Value constant(ElementsAttr value);
  Value constant(DType type, const Shape &shape, ArrayRef<double> elements);
  Value scalar(DType type, double value) { return constant(type, {}, value); }
  Value scalarLike(Value like, double value) { return scalar(dtypeOf(like), value); }
  Value ints(ArrayRef<int64_t> elements, DType type = DType::I64,
             std::optional<Shape> shape = std::nullopt);
  Value shape(ArrayRef<int64_t> sizes);

  Value add(Value a, Value b) { return op<AddOp>(a, b); }
  Value sub(Value a, Value b) { return op<SubOp>(a, b); }
  Value mul(Value a, Value b) { return op<MulOp>(a, b); }
  Value div(Value a, Value b) { return op<DivOp>(a, b); }
  Value add(Value a, double b) { return add(a, scalarLike(a, b)); }
  Value mul(Value a, double b) { return mul(a, scalarLike(a, b)); }
  Value where(Value condition, Value a, Value b) { return op<WhereOp>(condition, a, b); }
  Value clamp(Value value, double min, double max) { return op<ClampOp>(value, min, max); }

  Value linear(Value input, Value weight, Value bias = {},
               WeightLayout layout = WeightLayout::OutIn) {
    return op<LinearOp>(input, weight, bias, /*residual=*/Value(), layout);
  }
  Value conv(Value input, Value weight, Value bias, const Sliding &sliding, int64_t groups = 1);
  Value convTranspose(Value input, Value weight, Value bias, const Sliding &sliding,
                      const IntList &outputPadding, int64_t groups = 1);
  /// `more` are the attributes that follow the window's.
  template <typename Op, typename... More>
  Value pool(Value input, const Pooling &pooling, More... more) {
    const Sliding &s = pooling.sliding;
    return op<Op>(input, pooling.kernel, pooling.ceilMode, pooling.countPads, s.strides,
                  s.dilations, s.pads, s.padding, s.layout, more...);
  }

  // These give their input back when they would do nothing.
  Value activate(Activation activation, Value value);
  template <typename Op> Value reduce(Value value, const IntList &axes, bool keepDims = true) {
    return axes.empty() ? value : op<Op>(value, /*kept=*/Value(), axes, keepDims);
  }
  Value cast(Value value, DType type);
  Value permute(Value value, const IntList &perm);
  Value squeeze(Value value, const IntList &axes);
  Value unsqueeze(Value value, const IntList &axes);
  /// Adds leading dimensions of 1.
  Value toRank(Value value, int64_t rank) {
    return unsqueeze(value, iota(0, rank - rankOf(value)));
  }

  Value reshape(Value value, ArrayRef<int64_t> sizes) { return op<ReshapeOp>(value, shape(sizes)); }
  Value slice(Value value, int64_t axis, int64_t start, int64_t end, int64_t step = 1);
  Value concat(ArrayRef<Value> values, int64_t axis) {
    return op<ConcatOp>(ValueRange(values), axis);
  }
  Value gather(Value value, Value indices, int64_t axis = 0) {
    return op<GatherOp>(value, indices, axis);
  }

  MLIRContext *context() const { return builder.getContext(); }

  OpBuilder &builder;
  Location location;

protected:
  /// Sees each operation of `create` and `clone`, and what its shape rule said.
  virtual void accept(Operation *, const Status &) {}
  /// What `op` and `rebuild` give for a new operation.
  virtual Value resultOf(Operation *op) { return op->getResult(0); }

private:
  template <typename Op> static constexpr unsigned leastResults() {
    return Op::template hasTrait<OpTrait::ZeroResults>()         ? 0
           : Op::template hasTrait<OpTrait::NResults<2>::Impl>() ? 2
           : Op::template hasTrait<OpTrait::NResults<3>::Impl>() ? 3
                                                                 : 1;
  }
  static Operation *copyOf(Operation *model) { return model->clone(); }
  template <typename Op> static Op copyOf(Op model) { return llvm::cast<Op>(model->clone()); }
  /// The types that results have until the shape rule has given theirs.
  TypeRange placeholders(unsigned count);
  Operation *insert(OperationState &state, Type declared = {});
  void insertCopy(Operation *copy);

  SmallVector<Type, 3> placeholderTypes;
};

/// Replaces the uses of `old` with a value of a compatible type, keeping what either type knows
/// and the type that other dialects' operators see. A new operator gets a host's attributes too.
void replaceValue(RewriterBase &rewriter, Value old, Value replacement);
/// As replaceValue for an operator's one result, and erases the operator.
LogicalResult replaceOp(RewriterBase &rewriter, Operation *op, Value replacement);

/// The operator that defines `value`, if it is an Op and nothing else uses the value's elements.
template <typename Op> Op soleProducer(Value value) {
  auto readsElements = [](OpOperand &use) { return !isa<ComputeShapeOp>(use.getOwner()); };
  auto producer = value.getDefiningOp<Op>();
  return producer && llvm::hasSingleElement(llvm::make_filter_range(value.getUses(), readsElements))
             ? producer
             : Op();
}

/// The operands of a binary operator as they are, and then swapped.
template <typename Op> std::array<std::pair<Value, Value>, 2> bothOrders(Op op) {
  return {{{op.getLhs(), op.getRhs()}, {op.getRhs(), op.getLhs()}}};
}

/// Whether the operator has neither an activation nor a clamp fused into it.
bool hasNoEpilogue(Operation *op);
bool isClamped(ClampedOpInterface op);
void removeClamp(ClampedOpInterface op);
/// The activation that an operator is, or None.
Activation activationOf(Operation *op);
/// Whether the operands and the attributes of an operation are ones that its shape rule takes.
bool followsShapeRule(Operation *op);

} // namespace mlir::model

#endif
