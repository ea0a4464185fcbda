#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Runtime/Tensor.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_NARROWWEIGHTS
#include "model-mlir/Backends/Native/Passes.h.inc"

namespace {

/// Converts unaligned f32, and gives whether that lost nothing.
template <typename Narrow> bool convertExactly(Bytes from, uint16_t *to) {
  uint32_t lost = 0;
  for (size_t i = 0; i < from.size() / 4; ++i) {
    uint32_t word = 0;
    std::memcpy(&word, from.data() + 4 * i, 4);
    if constexpr (std::is_same_v<Narrow, BFloat16>) {
      to[i] = word >> 16;
      lost |= word & 0xFFFF;
    } else {
      const Half half(std::bit_cast<float>(word));
      to[i] = half.bits;
      lost |= word ^ std::bit_cast<uint32_t>(float(half));
    }
  }
  return lost == 0;
}

template <typename Narrow>
ElementsAttr narrowTo(DType type, ConstantOp constant, const ConstantData &data) {
  MLIRContext *context = constant.getContext();
  // Most weights are refused by their first few elements.
  uint16_t probe[kMaxInlineBytes / 4];
  if (!convertExactly<Narrow>(data.bytes().first(kMaxInlineBytes), probe))
    return {};
  auto buffer = std::make_shared<Buffer>();
  if (!buffer->reserve(data.bytes().size() / 2).ok() ||
      !streamConstant(context, data.bytes(), [&](Bytes piece) {
        return convertExactly<Narrow>(piece, reinterpret_cast<uint16_t *>(buffer->data()) +
                                                 (piece.data() - data.bytes().data()) / 4);
      }))
    return {};
  return borrowConstant(
      tensorType(context, type, data.shape), {buffer->data(), data.bytes().size() / 2}, buffer,
      join({std::string_view(nameOfConstant(constant.getValue())), ".", nameOf(type)}));
}

/// A weight that an earlier back end's region has stays as it is, so that it is stored once.
bool takesNarrow(OpOperand &use) {
  auto linear = dyn_cast<LinearOp>(use.getOwner());
  auto gather = dyn_cast<GatherOp>(use.getOwner());
  return !isa<DelegateOp>(use.getOwner()->getParentOp()) &&
         (linear ? &use == &linear.getWeightMutable()
                 : gather && &use == &gather.getInputMutable());
}

struct NarrowWeights : impl::NarrowWeightsBase<NarrowWeights> {
  void narrow(ArrayRef<ConstantOp> constants) {
    std::optional<ConstantData> data = ConstantData::of(ConstantOp(constants[0]));
    if (!data || data->type != DType::F32 || data->bytes().size() <= kMaxInlineBytes ||
        !llvm::all_of(constants, [](ConstantOp constant) {
          return llvm::all_of(constant->getUses(), takesNarrow);
        }))
      return;
    ElementsAttr value = narrowTo<BFloat16>(DType::BF16, constants[0], *data);
    value = value ? value : narrowTo<Half>(DType::F16, constants[0], *data);
    releasePages(&getContext(), data->bytes());
    for (ConstantOp constant : value ? constants : ArrayRef<ConstantOp>()) {
      constant.setValueAttr(value);
      constant.getResult().setType(cast<RankedTensorType>(value.getType()));
      for (Operation *user : llvm::to_vector(constant->getUsers())) {
        if (!isa<GatherOp>(user))
          continue;
        IRRewriter rewriter(user);
        GraphBuilder b(rewriter, user->getLoc());
        (void)replaceOp(rewriter, user, b.cast(b.rebuildOnInput(user, constant), DType::F32));
      }
    }
  }

  void runOnOperation() override {
    adoptAllConstants(getOperation());
    llvm::MapVector<Attribute, SmallVector<ConstantOp>> byValue;
    getOperation().walk(
        [&](ConstantOp constant) { byValue[constant.getValue()].push_back(constant); });
    for (const auto &entry : byValue)
      narrow(entry.second);
  }
};

} // namespace
} // namespace mlir::model
