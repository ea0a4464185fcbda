// Convolutions and pooling. Both XNNPACK and ATen want two spatial axes and constant pads; ATen
// also wants the channels first and the same pad on both sides.

#include "Expand/Expander.h"

namespace mlir::model::pte {
namespace {

class Window {
public:
  Window(Expander &b, Operation *op)
      : b(b), op(op), operands(OpInfo(op).operands), strides(list("strides")),
        dilations(list("dilations")), pads(list("pads")), count(int64_t(strides.size())),
        first(op->getAttrOfType<StringAttr>("layout") == "channels_last" ? 1 : 2),
        isPool(isa<MaxPoolOp, AvgPoolOp>(op)) {}

  Values legalize() {
    if (count == 3)
      return Expander::refuse(op, "it has three spatial axes");
    if (isa<AvgPoolOp>(op) && llvm::any_of(dilations, [](int64_t step) { return step > 1; }))
      return Expander::refuse(op, "its window is dilated");
    if (count == 1)
      return {addAxis()};
    const bool isExplicit = op->getAttrOfType<StringAttr>("padding") == "explicit";
    const bool isEven = pads[0] == pads[2] && pads[1] == pads[3] && pads[0] >= 0 && pads[1] >= 0;
    if (isa<ConvTransposeOp>(op) && (!isEven || list("output_padding") != IntList{0, 0}))
      return {padAfter()};
    if (!isExplicit || !isEven || (isPool && (pads[0] || pads[1] || flag("ceil_mode"))))
      return {padBefore()};
    if (first == 1)
      return {channelsFirst()};
    if (isPool && b.analysis.bounds(b.dims(operands[0])[1]).min < 1)
      return {channelsAsBatch()};
    return splitClamp(b, op);
  }

private:
  IntList list(StringRef name) const {
    return IntList(op->getAttrOfType<DenseI64ArrayAttr>(name).asArrayRef());
  }
  bool flag(StringRef name) const { return op->getAttrOfType<BoolAttr>(name).getValue(); }
  Value rebuild(ArrayRef<AttrInit> changes) {
    return b.rebuild(op, operands, changes)->getResult(0);
  }

  Value addAxis() {
    for (size_t i = 0; i < (isPool ? 1U : 2U); ++i)
      operands[i] = b.unsqueeze(operands[i], {first});
    Attrs changes = {{"strides", IntList{1, strides[0]}},
                     {"dilations", IntList{1, dilations[0]}},
                     {"pads", IntList{0, pads[0], 0, pads[1]}}};
    if (isPool)
      changes.emplace_back("kernel", IntList{1, list("kernel")[0]});
    if (isa<ConvTransposeOp>(op))
      changes.emplace_back("output_padding", IntList{0, list("output_padding")[0]});
    return b.squeeze(rebuild(changes), {first});
  }

  Value channelsFirst() {
    for (size_t i = 0; i < (isPool ? 1U : 2U); ++i)
      operands[i] = b.permute(operands[i], {0, 3, 1, 2});
    return b.permute(rebuild({{"layout", "channels_first"}}), {0, 2, 3, 1});
  }

  /// ATen's pools take an empty batch, but no empty channels.
  Value channelsAsBatch() {
    const Dims input = b.dims(operands[0]);
    operands[0] = b.view(operands[0], Dims{input[0] * input[1], 1, input[2], input[3]});
    return b.view(rebuild({}), b.dims(op->getResult(0)));
  }

  /// A transposed convolution's pads crop its result.
  Value padAfter() {
    const IntList extra = list("output_padding");
    const Value bias = operands.size() > 2 ? operands.pop_back_val() : Value();
    Value whole = rebuild({{"pads", IntList(4, 0)}, {"output_padding", IntList(2, 0)}});
    Value y = b.padded(whole, {first, first + 1},
                       {-pads[0], -pads[1], extra[0] - pads[2], extra[1] - pads[3]});
    return bias ? b.add(y, first == 1 ? bias : b.unsqueeze(bias, {1, 2})) : y;
  }

  Value padBefore() {
    const StringRef padding = op->getAttrOfType<StringAttr>("padding");
    const Dims input = b.dims(operands[0]), output = b.dims(op->getResult(0));
    // The overhang is what a last window that was rounded up reads past the pads.
    SmallVector<Dim> stated(4), overhang(4), all(4);
    for (int64_t i = 0; i < 2; ++i) {
      const Dim size = input[first + i],
                kernel = isPool ? list("kernel")[i] : b.dims(operands[1])[first + i],
                span = (kernel - 1) * dilations[i] + 1;
      // This form names the size once, which keeps the expressions small.
      const Dim total = maxOf(span - 1 - apply(ExprOp::Mod, size - 1, strides[i]), 0);
      const int64_t oddGoesFirst = padding == "same_lower";
      stated[i] = padding == "explicit" ? pads[i] : floorDiv(total + oddGoesFirst, 2);
      stated[2 + i] = padding == "explicit" ? pads[2 + i] : floorDiv(total + 1 - oddGoesFirst, 2);
      if (isPool && flag("ceil_mode"))
        overhang[2 + i] = maxOf(
            (output[first + i] - 1) * strides[i] + span - size - stated[i] - stated[2 + i], 0);
      all[i] = stated[i];
      all[2 + i] = stated[2 + i] + overhang[2 + i];
    }
    const IntList axes = {first, first + 1};
    Attrs changes = {{"pads", IntList(4, 0)}, {"padding", "explicit"}};
    if (isPool)
      changes.append({{"ceil_mode", false}, {"count_pads", false}});
    operands[0] = b.padded(operands[0], axes, all, isa<MaxPoolOp>(op) ? -INFINITY : 0);
    Value result = rebuild(changes);
    if (!isa<AvgPoolOp>(op) || (flag("count_pads") && !flag("ceil_mode")))
      return result;

    // The same mean over ones and zeros is the share of each window that counts.
    Dims plane = Dims::filled(4, 1);
    for (int64_t axis : axes)
      plane[axis] = input[axis];
    Value ones = b.broadcast(b.scalarLike(result, 1), plane);
    operands[0] = b.padded(b.padded(ones, axes, stated, flag("count_pads")), axes, overhang);
    return b.div(result, rebuild(changes));
  }

  Expander &b;
  Operation *op;
  SmallVector<Value> operands;
  const IntList strides, dilations, pads;
  /// The number of spatial axes, and the first one.
  const int64_t count, first;
  const bool isPool;
};

} // namespace

Values legalizeWindow(Expander &b, Operation *op) { return Window(b, op).legalize(); }

} // namespace mlir::model::pte
