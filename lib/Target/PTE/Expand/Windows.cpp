// Convolutions and pooling. Both XNNPACK and ATen want two spatial axes and constant pads; ATen
// also wants the channels first and the same pad on both sides.

#include "Expand/Rules.h"

namespace mlir::model::pte {
namespace {

/// Null for a pooling.
OpOperand *weightSlot(Operation *op) {
  if (auto transposed = dyn_cast<ConvTransposeOp>(op))
    return &transposed.getWeightMutable();
  auto conv = dyn_cast<ConvOp>(op);
  return conv ? &conv.getWeightMutable() : nullptr;
}

/// Applies `change` to the operands that have spatial axes.
void mapImages(WindowOpInterface op, function_ref<Value(Value)> change) {
  op.getInputMutable().assign(change(op.getInput()));
  if (OpOperand *weight = weightSlot(op))
    weight->assign(change(weight->get()));
}

class Window {
public:
  Window(Expander &b, WindowOpInterface op)
      : b(b), op(op), pool(dyn_cast<PoolOpInterface>(*op)),
        transposed(dyn_cast<ConvTransposeOp>(*op)), strides(op.getStrides()),
        dilations(op.getDilations()), pads(op.getPads()),
        first(op.getLayout() == Layout::ChannelsLast ? 1 : 2) {}

  Values legalize() {
    if (strides.size() == 3)
      return b.refuse(op, "it has three spatial axes");
    if (isa<AvgPoolOp>(op) && llvm::any_of(dilations, [](int64_t step) { return step > 1; }))
      return b.refuse(op, "its window is dilated");
    if (strides.size() == 1)
      return {addAxis()};
    const bool isEven = pads[0] == pads[2] && pads[1] == pads[3] && pads[0] >= 0 && pads[1] >= 0;
    if (transposed && (!isEven || transposed.getOutputPadding() != ArrayRef<int64_t>{0, 0}))
      return {padAfter()};
    if (op.getPadding() != Padding::Explicit || !isEven ||
        (pool && (pads[0] || pads[1] || pool.getCeilMode())))
      return {padBefore()};
    if (first == 1)
      return {channelsFirst()};
    if (pool && b.analysis.bounds(b.dims(op.getInput())[1]).min < 1)
      return {channelsAsBatch()};
    return splitClamp(b, dyn_cast<ClampedOpInterface>(*op));
  }

private:
  /// window(x) over one axis -> squeeze(window(unsqueeze(x))) over two
  Value addAxis() {
    Value result = b.rebuild(op, [&](WindowOpInterface copy) {
      mapImages(copy, [&](Value image) { return b.unsqueeze(image, {first}); });
      copy.setStrides({1, strides[0]});
      copy.setDilations({1, dilations[0]});
      copy.setPads({0, pads[0], 0, pads[1]});
      if (pool)
        cast<PoolOpInterface>(*copy).setKernel({1, pool.getKernel()[0]});
      if (transposed)
        cast<ConvTransposeOp>(*copy).setOutputPadding({0, transposed.getOutputPadding()[0]});
    });
    return b.squeeze(result, {first});
  }

  /// window(x) {channels_last} -> permute(window(permute(x)))
  Value channelsFirst() {
    Value result = b.rebuild(op, [&](WindowOpInterface copy) {
      mapImages(copy, [&](Value image) { return b.permute(image, {0, 3, 1, 2}); });
      copy.setLayout(Layout::ChannelsFirst);
    });
    return b.permute(result, {0, 2, 3, 1});
  }

  /// ATen's pools take an empty batch, but no empty channels.
  Value channelsAsBatch() {
    const Dims input = b.dims(op.getInput());
    Value planes = b.view(op.getInput(), Dims{input[0] * input[1], 1, input[2], input[3]});
    return b.view(b.rebuildOnInput(op, planes), b.dims(op->getResult(0)));
  }

  /// A transposed convolution's pads crop its result.
  Value padAfter() {
    const ArrayRef<int64_t> extra = transposed.getOutputPadding();
    Value bias = transposed.getBias(), whole = b.rebuild(transposed, [](ConvTransposeOp copy) {
      copy.getBiasMutable().clear();
      copy.setPads({0, 0, 0, 0});
      copy.setOutputPadding({0, 0});
    });
    Value y = b.padded(whole, {first, first + 1},
                       {-pads[0], -pads[1], extra[0] - pads[2], extra[1] - pads[3]});
    return bias ? b.add(y, first == 1 ? bias : b.unsqueeze(bias, {1, 2})) : y;
  }

  Value withoutPads(Value input) {
    return b.rebuild(op, [&](WindowOpInterface copy) {
      copy.getInputMutable().assign(input);
      copy.setPads({0, 0, 0, 0});
      copy.setPadding(Padding::Explicit);
      if (auto pooling = dyn_cast<PoolOpInterface>(*copy)) {
        pooling.setCeilMode(false);
        pooling.setCountPads(false);
      }
    });
  }

  /// window(x) {pads} -> window(pad(x))
  Value padBefore() {
    const Dims input = b.dims(op.getInput()), output = b.dims(op->getResult(0));
    const bool isExplicit = op.getPadding() == Padding::Explicit,
               roundsUp = pool && pool.getCeilMode();
    // The overhang is what a last window that was rounded up reads past the pads.
    SmallVector<Dim> stated(4), overhang(4), all(4);
    for (int64_t i = 0; i < 2; ++i) {
      const Dim size = input[first + i],
                kernel = pool ? pool.getKernel()[i] : b.dims(weightSlot(op)->get())[first + i],
                span = (kernel - 1) * dilations[i] + 1;
      // This form names the size once, which keeps the expressions small.
      const Dim total = maxOf(span - 1 - apply(ExprOp::Mod, size - 1, strides[i]), 0);
      const int64_t oddGoesFirst = op.getPadding() == Padding::SameLower;
      stated[i] = isExplicit ? pads[i] : floorDiv(total + oddGoesFirst, 2);
      stated[2 + i] = isExplicit ? pads[2 + i] : floorDiv(total + 1 - oddGoesFirst, 2);
      if (roundsUp)
        overhang[2 + i] = maxOf(
            (output[first + i] - 1) * strides[i] + span - size - stated[i] - stated[2 + i], 0);
      all[i] = stated[i];
      all[2 + i] = stated[2 + i] + overhang[2 + i];
    }
    const IntList axes = {first, first + 1};
    Value result =
        withoutPads(b.padded(op.getInput(), axes, all, isa<MaxPoolOp>(op) ? -INFINITY : 0));
    if (!isa<AvgPoolOp>(op) || (pool.getCountPads() && !roundsUp))
      return result;

    // The same mean over ones and zeros is the share of each window that counts.
    Dims plane = Dims::filled(4, 1);
    for (int64_t axis : axes)
      plane[axis] = input[axis];
    Value ones = b.broadcast(b.scalarLike(result, 1), plane);
    return b.div(result, withoutPads(b.padded(b.padded(ones, axes, stated, pool.getCountPads()),
                                              axes, overhang)));
  }

  Expander &b;
  WindowOpInterface op;
  /// The same operator, if it is of that kind.
  PoolOpInterface pool;
  ConvTransposeOp transposed;
  const ArrayRef<int64_t> strides, dilations, pads;
  /// The first spatial axis.
  const int64_t first;
};

} // namespace

Values legalizeWindow(Expander &b, WindowOpInterface op) { return Window(b, op).legalize(); }

} // namespace mlir::model::pte
