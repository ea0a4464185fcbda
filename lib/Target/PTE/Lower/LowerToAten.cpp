// Maps the operators that --pte-legalize leaves outside the delegates to ExecuTorch's kernels.

#include "Lower/CallBuilder.h"
#include "Methods.h"
#include "model-mlir/Ops/ShapeContext.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::model {
#define GEN_PASS_DEF_PTELOWERTOATEN
#include "model-mlir/PTE/Passes.h.inc"
} // namespace mlir::model

namespace mlir::model::pte {
namespace {

using Values = SmallVector<Value, 2>;
using List = Argument::List;

/// The kernel that takes an operator's operands and nothing else, if there is one.
const Kernel *directKernel(Operation *op) {
  auto is = [](const char *name) { return [=](Operation *) { return name; }; };
  // The others are named as ours are.
  const Kernel *kernel =
      findKernel("aten::" + llvm::TypeSwitch<Operation *, std::string>(op)
                                .Case<AndOp>(is("bitwise_and.Tensor_out"))
                                .Case<EqualOp>(is("eq.Tensor_out"))
                                .Case<LessOp>(is("lt.Tensor_out"))
                                .Case<LessEqualOp>(is("le.Tensor_out"))
                                .Case<MaxOp>(is("maximum.out"))
                                .Case<MinOp>(is("minimum.out"))
                                .Case<ModOp>(is("remainder.Tensor_out"))
                                .Case<NotOp>(is("bitwise_not.out"))
                                .Case<OrOp>(is("bitwise_or.Tensor_out"))
                                .Case<PowOp>(is("pow.Tensor_Tensor_out"))
                                .Case<RemOp>(is("fmod.Tensor_out"))
                                .Case<ShiftLeftOp>(is("bitwise_left_shift.Tensor_out"))
                                .Case<ShiftRightOp>(is("bitwise_right_shift.Tensor_out"))
                                .Case<WhereOp>(is("where.self_out"))
                                .Case<XorOp>(is("bitwise_xor.Tensor_out"))
                                .Default(join({defOf(op)->name, ".out"})));
  return kernel && kernel->signature.ltrim('T').empty() ? kernel : nullptr;
}

/// Lowers one operator. Each function gives nothing for one that it does not know.
class Lowering {
public:
  Lowering(CallBuilder &b, Operation *op)
      : b(b), op(op), info(op), x(op->getNumOperands() ? op->getOperand(0) : Value()) {}

  Values run() {
    for (auto rule : {&Lowering::elementwise, &Lowering::neural, &Lowering::reduction,
                      &Lowering::layout, &Lowering::indexing, &Lowering::source})
      if (Values results = (this->*rule)(); !results.empty())
        return results;
    return refuse("ExecuTorch has no kernel for it");
  }

  /// ATen's indices are i64, and most of its kernels take no negative ones.
  static Value naturalIndices(CallBuilder &b, Value indices, Dim size) {
    if (std::optional<IntList> list = constantInts(indices);
        list && llvm::all_of(*list, [](int64_t index) { return index >= 0; }))
      return b.constants().ints(*list, DType::I64, sizesOf(indices));
    const Output wide = Output(indices).as(DType::I64);
    if (dtypeOf(indices) != DType::I64)
      indices = b.call("aten::_to_copy.out", {indices, false, {}}, wide);
    Value isNegative = b.call("aten::lt.Scalar_out", {indices, 0}, wide.as(DType::Bool));
    Value fromEnd = b.call("aten::add.Scalar_out", {indices, size, 1}, wide);
    return b.call("aten::where.self_out", {isNegative, fromEnd, indices}, wide);
  }

private:
  Values refuse(const Twine &reason) {
    pte::refuse(op, reason);
    return {};
  }
  Output result() const { return op->getResult(0); }
  Values call(StringRef kernel, ArrayRef<Argument> arguments) {
    return {b.call(("aten::" + kernel).str(), arguments, result())};
  }
  int64_t axis() const { return cast<AxisOpInterface>(op).getAxis(); }
  /// Of a binary operator.
  Value rhs() const { return op->getOperand(1); }

  /// The kernels shift as C++ does, which leaves an amount outside the width undefined.
  Values shift(StringRef kernel) {
    const auto last = int64_t(8 * byteWidth(dtypeOf(x)) - 1);
    Value amount = rhs();
    if (std::optional<IntList> known = constantInts(amount);
        known && llvm::all_of(*known, [&](int64_t bits) { return bits >= 0 && bits <= last; }))
      return {b.call(kernel, {x, amount}, result())};
    Value clamped = b.call("aten::clamp.out", {amount, 0, last}, amount);
    Value isInside =
        b.call("aten::eq.Tensor_out", {amount, clamped}, Output(amount).as(DType::Bool));
    Value inside = b.call(kernel, {x, clamped}, result());
    const bool keepsSign = isa<ShiftRightOp>(op) && contains(kSignedTypes, dtypeOf(x));
    Value outside = b.constants().scalarLike(x, keepsSign ? double(last) : 0);
    return call("where.self_out",
                {isInside, inside, keepsSign ? b.call(kernel, {x, outside}, x) : outside});
  }

  /// Quantizing relies on a cast that saturates, which ATen's does not.
  Value saturated() {
    const DType type = result().type;
    if (!isFloat(dtypeOf(x)) || !contains(kIntegerTypes, type) || byteWidth(type) > 2)
      return x;
    const int64_t count = int64_t(1) << (8 * byteWidth(type)),
                  lowest = contains(kSignedTypes, type) ? -count / 2 : 0;
    return b.call("aten::clamp.out", {x, lowest, lowest + count - 1}, x);
  }

  Values elementwise() {
    if (!info.def.has(OpFlags::Elementwise))
      return {};
    if (isa<AddOp, SubOp>(op))
      return hasNoEpilogue(op) ? call(isa<AddOp>(op) ? "add.out" : "sub.out", {x, rhs(), 1})
                               : Values();
    if (isa<FloorDivOp>(op))
      return call("div.out_mode", {x, rhs(), "floor"});
    if (isa<CastOp>(op))
      return call("_to_copy.out", {saturated(), false, {}});
    if (isa<ClampOp>(op)) {
      const auto [min, max] = info.as<ClampAttrs>();
      return call("clamp.out", {x, min, max});
    }
    if (isa<EluOp>(op))
      return call("elu.out", {x, info.as<EluAttrs>().alpha, 1, 1});
    if (isa<LeakyReluOp>(op))
      return call("leaky_relu.out", {x, info.as<LeakyReluAttrs>().alpha});
    if (isa<GeluOp, GeluTanhOp>(op))
      return call("gelu.out", {x, isa<GeluOp>(op) ? "none" : "tanh"});
    const Kernel *kernel = directKernel(op);
    if (isa<ShiftLeftOp, ShiftRightOp>(op))
      return shift(kernel->name);
    return kernel ? Values{b.call(kernel->name, List(op->operand_begin(), op->operand_end()),
                                  result())}
                  : Values();
  }

  static bool isPlainWindow(WindowOpInterface window) {
    const ArrayRef<int64_t> pads = window.getPads();
    return window.getLayout() == Layout::ChannelsFirst &&
           window.getPadding() == Padding::Explicit && pads.size() == 4 && pads[0] >= 0 &&
           pads[1] >= 0 && pads.take_front(2) == pads.take_back(2);
  }

  template <typename Op> Values convolution(Op conv, ArrayRef<int64_t> outputPadding) {
    if (!isPlainWindow(conv) || !hasNoEpilogue(op))
      return {};
    return call("convolution.out", {x, Value(conv.getWeight()), Value(conv.getBias()),
                                    Argument::listOf(conv.getStrides()),
                                    Argument::listOf(conv.getPads().take_front(2)),
                                    Argument::listOf(conv.getDilations()), isa<ConvTransposeOp>(op),
                                    Argument::listOf(outputPadding), conv.getGroups()});
  }

  Values pool(const PoolAttrs &attrs) {
    if (!isPlainWindow(cast<WindowOpInterface>(op)) || attrs.ceilMode || attrs.pads[0] ||
        attrs.pads[1])
      return {};
    const Argument kernel = Argument::listOf(attrs.kernel),
                   strides = Argument::listOf(attrs.strides);
    if (isa<AvgPoolOp>(op))
      return attrs.dilations[0] == 1 && attrs.dilations[1] == 1
                 ? call("avg_pool2d.out", {x, kernel, strides, List{0, 0}, false, true, {}})
                 : Values();
    return {b.callAll("aten::max_pool2d_with_indices.out",
                      {x, kernel, strides, List{0, 0}, Argument::listOf(attrs.dilations), false},
                      {result(), result().as(DType::I64)})
                .front()};
  }

  Values neural() {
    if (isa<MatmulOp>(op) && rankOf(x) == rankOf(rhs()) && rankOf(x) <= 3)
      return call(rankOf(x) == 2 ? "mm.out" : "bmm.out", {x, rhs()});
    if (auto conv = dyn_cast<ConvOp>(op); conv && !conv.getResidual())
      return convolution(conv, {0, 0});
    if (auto conv = dyn_cast<ConvTransposeOp>(op))
      return convolution(conv, conv.getOutputPadding());
    if (isa<MaxPoolOp, AvgPoolOp>(op))
      return pool(info.as<PoolAttrs>());
    if (auto norm = dyn_cast<LayerNormOp>(op)) {
      Output moments = result();
      moments.sizes.back() = moments.bounds.back() = 1;
      return {b.callAll("aten::native_layer_norm.out",
                        {x, List{b.sizeOf(x, rankOf(x) - 1)}, Value(norm.getScale()),
                         Value(norm.getBias()), norm.getEpsilon()},
                        {result(), moments, moments})
                  .front()};
    }
    if (auto sample = dyn_cast<GridSampleOp>(op); sample && rankOf(x) == 4) {
      const auto &attrs = info.as<GridSampleAttrs>();
      const int mode = attrs.mode == Interpolation::Linear    ? 0
                       : attrs.mode == Interpolation::Nearest ? 1
                                                              : 2;
      return call("grid_sampler_2d.out",
                  {x, Value(sample.getGrid()), mode, int(attrs.border), attrs.alignCorners});
    }
    return {};
  }

  Values reduce(const ReduceAttrs &attrs) {
    if (cast<ReduceOpInterface>(op).getKept() || attrs.axes.empty())
      return {};
    const Argument axes = Argument::listOf(attrs.axes);
    if (isa<ReduceMaxOp, ReduceMinOp>(op))
      return llvm::is_contained(sizesOf(x), 0)
                 ? refuse("its input is empty")
                 : call(isa<ReduceMaxOp>(op) ? "amax.out" : "amin.out", {x, axes, attrs.keepDims});
    if (isa<ReduceProdOp>(op))
      return attrs.axes.size() == 1 ? call("prod.int_out", {x, attrs.axes[0], attrs.keepDims, {}})
                                    : Values();
    return call(isa<ReduceMeanOp>(op) ? "mean.out" : "sum.IntList_out",
                {x, axes, attrs.keepDims, {}});
  }

  Values reduction() {
    if (isa<ReduceOpInterface>(op))
      return reduce(info.as<ReduceAttrs>());
    if (isa<ArgMaxOp, ArgMinOp>(op) && !info.as<ArgReduceAttrs>().last)
      return call(isa<ArgMaxOp>(op) ? "argmax.out" : "argmin.out",
                  {x, axis(), info.as<ArgReduceAttrs>().keepDims});
    if (isa<SoftmaxOp, LogSoftmaxOp>(op))
      return call(isa<SoftmaxOp>(op) ? "_softmax.out" : "_log_softmax.out", {x, axis(), false});
    if (auto scan = dyn_cast<CumulateOp>(op);
        scan && scan.getKind() == ScanKind::Sum && !scan.getExclusive() && !scan.getReverse())
      return call("cumsum.out", {x, b.element(scan.getAxis()), {}});
    if (auto top = dyn_cast<TopKOp>(op))
      return b.callAll("aten::topk.values",
                       {x, b.element(top.getK()), axis(), !top.getSmallest(), true},
                       {Value(top.getValues()), Value(top.getIndices())});
    if (isa<NonZeroOp>(op)) {
      Output rows = result();
      std::ranges::reverse(rows.sizes);
      std::ranges::reverse(rows.bounds);
      return call("permute_copy.out", {b.call("aten::nonzero.out", {x}, rows), List{1, 0}});
    }
    return {};
  }

  /// The sizes of a view or an expand.
  Argument targetSizes() {
    const Shape known = result().sizes;
    Dims sizes = Dims::filled(known.size(), 0);
    ArrayRef<int64_t> axes;
    if (auto squeeze = dyn_cast<SqueezeOp>(op))
      axes = squeeze.getAxes();
    else if (auto unsqueeze = dyn_cast<UnsqueezeOp>(op))
      axes = unsqueeze.getAxes();
    const auto rank = int64_t(known.size());
    for (int64_t to = 0, from = 0; to < rank; ++to) {
      while (isa<SqueezeOp>(op) && llvm::is_contained(axes, from))
        ++from;
      const bool isNew = isa<UnsqueezeOp>(op) && llvm::is_contained(axes, to);
      sizes[to] = isNew ? 1 : known[to] != kDynamic ? known[to] : dynamicSize(to, from, rank);
      from += !isNew;
    }
    return Argument::listOf(sizes);
  }

  Dim dynamicSize(int64_t to, int64_t from, int64_t rank) {
    if (auto reshape = dyn_cast<ReshapeOp>(op)) {
      const Dim size = b.element(reshape.getShape(), to);
      return reshape.getZeroCopies() && to < rankOf(x)
                 ? select(equal(size, 0), b.sizeOf(x, to), size)
                 : size;
    }
    auto expand = dyn_cast<ExpandOp>(op);
    if (!expand)
      return b.sizeOf(x, from);
    const int64_t own = to - rank + rankOf(x), asked = to - rank + sizesOf(expand.getShape())[0];
    const Dim size = own < 0 ? 1 : b.sizeOf(x, own);
    return apply(ExprOp::Broadcast, size, asked < 0 ? 1 : b.element(expand.getShape(), asked));
  }

  /// Where every part is empty the kernel makes every size 0, so a view puts them right.
  Values concat() {
    Values joined = call("cat.out", {Argument::listOf(op->getOperands()), axis()});
    if (rankOf(x) == 1 ||
        llvm::any_of(op->getOperands(), [](Value part) { return isStatic(sizesOf(part)); }))
      return joined;
    Dims sizes = b.dimsOf(x);
    for (Value part : op->getOperands().drop_front())
      sizes[axis()] = sizes[axis()] + b.sizeOf(part, axis());
    return {b.view(joined[0], Argument::listOf(sizes), result())};
  }

  Values slice(SliceOp range) {
    Value y = x;
    for (auto [i, axis] : llvm::enumerate(range.getAxes())) {
      const auto index = int64_t(i);
      Dim step = b.element(range.getSteps(), index);
      if (!step.isKnown())
        return refuse("a step is known only at run time");
      Dim start = b.element(range.getStarts(), index), end = b.element(range.getEnds(), index);
      if (step.value() < 0) {
        const Dim size = b.sizeOf(x, axis);
        const auto [first, count] = resolveSlice(size, start, end, step);
        y = b.call("aten::flip.out", {y, List{axis}}, y);
        step = 0 - step;
        start = size - 1 - first;
        end = start + count * step;
      }
      y = b.call("aten::slice_copy.Tensor_out", {y, axis, start, end, step},
                 Output(y).with(axis, result()));
    }
    return {y};
  }

  Values pad(PadOp padding) {
    const SmallVector<Dim> amounts = b.elements(padding.getPads());
    if (padding.getMode() != PadMode::Constant ||
        llvm::any_of(amounts, [](Dim amount) { return amount.isKnown() && amount.value() < 0; }))
      return {};
    // ATen lists both amounts of the last axis first.
    List pairs(2 * rankOf(x), 0);
    for (auto [i, axis] : llvm::enumerate(padding.getAxes()))
      for (size_t side = 0; side < 2; ++side)
        pairs[2 * (rankOf(x) - 1 - axis) + side] = amounts[side * padding.getAxes().size() + i];
    return call("constant_pad_nd.out",
                {x, pairs, padding.getValue() ? b.scalar(padding.getValue()) : 0});
  }

  Values layout() {
    if (isa<ReshapeOp, SqueezeOp, UnsqueezeOp, RefineOp>(op))
      return {b.view(x, targetSizes(), result())};
    if (isa<ExpandOp>(op))
      return call("expand_copy.out", {x, targetSizes(), false});
    if (auto tile = dyn_cast<TileOp>(op))
      return call("repeat.out", {x, Argument::listOf(b.elements(tile.getRepeats()))});
    if (auto permute = dyn_cast<PermuteOp>(op))
      return call("permute_copy.out", {x, Argument::listOf(permute.getPerm())});
    if (isa<ConcatOp>(op))
      return concat();
    if (auto range = dyn_cast<SliceOp>(op))
      return slice(range);
    if (auto padding = dyn_cast<PadOp>(op))
      return pad(padding);
    return {};
  }

  Values indexing() {
    auto natural = [&](Value indices) { return naturalIndices(b, indices, b.sizeOf(x, axis())); };
    if (auto gather = dyn_cast<GatherOp>(op); gather && rankOf(gather.getIndices()) == 1)
      return call("index_select.out", {x, axis(), natural(gather.getIndices())});
    if (auto gather = dyn_cast<GatherElementsOp>(op))
      return call("gather.out", {x, axis(), natural(gather.getIndices()), false});
    if (auto put = dyn_cast<PutOp>(op)) {
      List selectors(axis());
      selectors.emplace_back(natural(put.getIndices()));
      return call("index_put.out", {x, selectors, Value(put.getUpdates()), false});
    }
    auto scatter = dyn_cast<ScatterElementsOp>(op);
    if (!scatter)
      return {};
    const Reduction reduction = scatter.getReduction();
    if (reduction != Reduction::None && reduction != Reduction::Add)
      return refuse(Twine("it reduces by ") + spell(reduction));
    return call(reduction == Reduction::Add ? "scatter_add.out" : "scatter.src_out",
                {x, axis(), natural(scatter.getIndices()), Value(scatter.getUpdates())});
  }

  Values sizesAsTensor() {
    const SmallVector<Dim> elements = b.elements(op->getResult(0));
    if (elements.size() <= 1)
      return call("full.out",
                  {Argument::listOf(result().sizes), elements.empty() ? 0 : elements[0]});
    List parts;
    for (Dim element : elements)
      parts.emplace_back(b.call("aten::full.out", {List{1}, element}, {result().type, {1}, {1}}));
    const Shape count = {int64_t(parts.size())};
    return {b.view(b.call("aten::cat.out", {parts, 0}, {result().type, count, count}),
                   Argument::listOf(result().sizes), result())};
  }

  /// The kernel refuses a range that ends before it starts, where the dialect gives an empty one.
  Argument rangeEnd(RangeOp range) {
    if (isFloat(dtypeOf(x)))
      return b.scalar(range.getLimit());
    const Dim start = b.element(x), end = b.element(range.getLimit()),
              step = b.element(range.getStep());
    if (step.isKnown())
      return step.value() > 0 ? maxOf(end, start) : minOf(end, start);
    const Dim rises = less(0, step), above = maxOf(end, start);
    return select(rises, above, minOf(end, start));
  }

  Values source() {
    if (isa<ComputeShapeOp, ToTensorOp>(op))
      return sizesAsTensor();
    if (auto range = dyn_cast<RangeOp>(op))
      return call("arange.start_out", {b.scalar(x), rangeEnd(range), b.scalar(range.getStep())});
    if (auto random = dyn_cast<RandomOp>(op))
      return random.getSeed()
                 ? refuse("ExecuTorch's generator takes no seed")
                 : call(random.getDistribution() == Distribution::Uniform ? "rand.out"
                                                                          : "randn.out",
                        {Argument::listOf(b.elements(x))});
    return {};
  }

  CallBuilder &b;
  Operation *op;
  const OpInfo info;
  const Value x;
};

void makeScalar(CallBuilder &b, OpOperand &use) {
  Value value = use.get();
  if (isConstant(value))
    return;
  const Dim count = dtypeOf(value) == DType::I64 ? b.element(value) : Dim();
  use.set(count.isSymbolic()
              ? b.valueOf(count)
              : b.call("aten::_local_scalar_dense", {value}, {dtypeOf(value), {}, {}}));
}

/// Jumps test scalars, and a loop counts in one.
void lowerControl(CallBuilder &b, Operation *op) {
  if (auto branch = dyn_cast<IfOp>(op))
    return makeScalar(b, branch.getConditionMutable());
  auto loop = cast<LoopOp>(op);
  makeScalar(b, loop.getTripsMutable());
  makeScalar(b, loop.getConditionMutable());
  Block &body = loop.getBody().front();
  if (Value counter = body.getArgument(0); !counter.use_empty()) {
    b.rewriter.setInsertionPointToStart(&body);
    Value tensor = b.call("aten::full.out", {List(), counter}, counter);
    counter.replaceAllUsesExcept(tensor, tensor.getDefiningOp());
  }
}

/// The carried values are overwritten one by one, so none may be read from another's memory.
void lowerLoopYield(CallBuilder &b, Operation *yield) {
  makeScalar(b, yield->getOpOperand(0));
  for (BlockArgument carried : yield->getBlock()->getArguments().drop_front()) {
    OpOperand &next = yield->getOpOperand(carried.getArgNumber());
    if (next.get() != carried &&
        llvm::is_contained(yield->getBlock()->getArguments(), viewRoot(next.get())))
      next.set(b.call("aten::clone.out", {next.get(), {}}, next.get()));
  }
}

struct LowerToAten : impl::PteLowerToAtenBase<LowerToAten> {
  void runOnOperation() override {
    for (func::FuncOp function : singleBlockFunctions(getOperation()))
      run(function);
    // An ONNX graph has no name for its method, and ExecuTorch's users call `forward`.
    auto main = getOperation().lookupSymbol<func::FuncOp>("main");
    if (main && !getOperation().lookupSymbol("forward") && main.symbolKnownUseEmpty(getOperation()))
      main.setSymName("forward");
  }

  void run(func::FuncOp function) {
    CallBuilder b(&getContext());
    SmallVector<Operation *> ops;
    function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
      ops.push_back(op);
      return isa<DelegateOp>(op) ? WalkResult::skip() : WalkResult::advance();
    });
    // Sizes that serve as tensors come last: most of their users can take them as scalars.
    auto isSizes = [](Operation *op) { return isa<ComputeShapeOp, ToTensorOp>(op); };
    const SmallVector<Operation *> sizes = llvm::filter_to_vector(ops, isSizes);
    llvm::erase_if(ops, isSizes);
    for (Operation *op : ops)
      lower(b, op);
    for (Operation *op : llvm::reverse(sizes))
      lowerAlone(op);
    eraseDeadOps(function);
  }

  /// With a builder of its own, since the scalars that another remembers may come later.
  void lowerAlone(Operation *op) {
    CallBuilder b(&getContext());
    lower(b, op);
  }

  /// What is replaced stays until the end, so that no value's address is used twice.
  static void lower(CallBuilder &b, Operation *op) {
    b.startAt(op);
    if (isa<IfOp, LoopOp>(op))
      return lowerControl(b, op);
    if (isa<YieldOp>(op) && isa<LoopOp>(op->getParentOp()))
      return lowerLoopYield(b, op);
    if (auto update = dyn_cast<UpdateOp>(op))
      return update.getIndicesMutable().set(Lowering::naturalIndices(
          b, update.getIndices(), sizesOf(update.getState())[update.getAxis()]));
    if (!defOf(op) || isRefused(op) || isa<AssertOp, ReadOp, WriteOp>(op) ||
        isa<ShapeType>(op->getResult(0).getType()))
      return;
    const Values results = Lowering(b, op).run();
    if (results.empty() || isRefused(op))
      return;
    for (auto [old, result] : llvm::zip(op->getResults(), results))
      old.replaceAllUsesWith(result);
    // Its effects would keep it alive.
    if (isa<RandomOp>(op))
      op->erase();
  }
};

} // namespace
} // namespace mlir::model::pte
