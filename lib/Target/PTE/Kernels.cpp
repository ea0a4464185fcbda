#include "Kernels.h"

namespace mlir::model::pte {

constexpr TypeSet kNumbers = kAtenTypes & kNumberTypes, kBits = kAtenTypes & kBitTypes,
                  kIntegers = kAtenTypes & kIntegerTypes;

// All are in the portable library, so a program runs on any build of ExecuTorch.
constexpr Kernel kKernels[] = {
    {"aten::_local_scalar_dense", "T", kAtenTypes, Returns::Scalar},
    {"aten::_log_softmax.out", "TIB", kF32Type},
    {"aten::_softmax.out", "TIB", kFloatTypes},
    {"aten::_to_copy.out", "TBN"},
    {"aten::abs.out", "T", kNumbers},
    {"aten::acos.out", "T"},
    {"aten::acosh.out", "T"},
    {"aten::add.Scalar_out", "TSS"},
    {"aten::add.out", "TTS"},
    {"aten::amax.out", "TLB"},
    {"aten::amin.out", "TLB"},
    {"aten::arange.start_out", "SSS"},
    {"aten::argmax.out", "TIB", kNumbers},
    {"aten::argmin.out", "TIB", kNumbers},
    {"aten::asin.out", "T"},
    {"aten::asinh.out", "T"},
    {"aten::atan.out", "T"},
    {"aten::atanh.out", "T"},
    {"aten::avg_pool2d.out", "TLLLBBN", kFloatTypes},
    {"aten::bitwise_and.Tensor_out", "TT", kBits},
    {"aten::bitwise_left_shift.Tensor_out", "TT", kIntegers},
    {"aten::bitwise_not.out", "T", kBits},
    {"aten::bitwise_or.Tensor_out", "TT", kBits},
    {"aten::bitwise_right_shift.Tensor_out", "TT", kIntegers},
    {"aten::bitwise_xor.Tensor_out", "TT", kBits},
    {"aten::bmm.out", "TT", kNumbers},
    {"aten::cat.out", "AI"},
    {"aten::ceil.out", "T"},
    {"aten::clamp.out", "Tss"},
    {"aten::clone.out", "TN"},
    {"aten::constant_pad_nd.out", "TLS"},
    {"aten::convolution.out", "TTtLLLBLI", kFloatTypes},
    {"aten::cos.out", "T"},
    {"aten::cosh.out", "T"},
    {"aten::cumsum.out", "TIN", kNumbers},
    {"aten::div.out", "TT", kFloatTypes},
    {"aten::div.out_mode", "TTX", kNumbers},
    {"aten::elu.out", "TSSS"},
    {"aten::eq.Tensor_out", "TT"},
    {"aten::erf.out", "T"},
    {"aten::exp.out", "T"},
    {"aten::expand_copy.out", "TLB"},
    {"aten::expm1.out", "T"},
    {"aten::flip.out", "TL"},
    {"aten::floor.out", "T"},
    {"aten::fmod.Tensor_out", "TT", kFloatTypes},
    {"aten::full.out", "LS"},
    {"aten::gather.out", "TITB"},
    {"aten::gelu.out", "TX"},
    {"aten::grid_sampler_2d.out", "TTIIB", kF32Type},
    {"aten::index_put.out", "TOTB"},
    {"aten::index_select.out", "TIT"},
    {"aten::le.Tensor_out", "TT"},
    {"aten::leaky_relu.out", "TS"},
    {"aten::log.out", "T"},
    {"aten::log1p.out", "T"},
    {"aten::lt.Scalar_out", "TS"},
    {"aten::lt.Tensor_out", "TT"},
    {"aten::max_pool2d_with_indices.out", "TLLLLB", kNumbers, Returns::Tensors, 2},
    {"aten::maximum.out", "TT"},
    {"aten::mean.out", "TLBN", kFloatTypes},
    {"aten::minimum.out", "TT"},
    {"aten::mm.out", "TT", kNumbers},
    {"aten::mul.out", "TT"},
    {"aten::native_layer_norm.out", "TLttD", kFloatTypes, Returns::Tensors, 3},
    {"aten::neg.out", "T", kNumbers},
    {"aten::nonzero.out", "T"},
    {"aten::permute_copy.out", "TL"},
    {"aten::pow.Tensor_Tensor_out", "TT", kNumbers},
    {"aten::prod.int_out", "TIBN", kFloatTypes | kI64Type},
    {"aten::rand.out", "L"},
    {"aten::randn.out", "L"},
    {"aten::remainder.Tensor_out", "TT", kFloatTypes},
    {"aten::repeat.out", "TL"},
    {"aten::round.out", "T"},
    {"aten::rsqrt.out", "T"},
    {"aten::scatter.src_out", "TITT"},
    {"aten::scatter_add.out", "TITT"},
    {"aten::sigmoid.out", "T"},
    {"aten::sign.out", "T"},
    {"aten::sin.out", "T"},
    {"aten::sinh.out", "T"},
    {"aten::slice_copy.Tensor_out", "TIIII"},
    {"aten::sqrt.out", "T"},
    {"aten::sub.out", "TTS", kNumbers},
    {"aten::sum.IntList_out", "TLBN"},
    {"aten::sym_size.int", "TI", kAtenTypes, Returns::Scalar},
    {"aten::tan.out", "T"},
    {"aten::tanh.out", "T"},
    {"aten::topk.values", "TIIBB", kNumbers, Returns::Tensors, 2},
    {"aten::where.self_out", "TTT"},
    {kReorderKernel, "TBL"},
    {"executorch_prim::add.Scalar", "II", kAtenTypes, Returns::Scalar},
    {kViewKernel, "TL", kAtenTypes, Returns::View},
    {"executorch_prim::floordiv.Scalar", "II", kAtenTypes, Returns::Scalar},
    {"executorch_prim::lt.Scalar", "II", kAtenTypes, Returns::Scalar},
    {"executorch_prim::mod.Scalar", "II", kAtenTypes, Returns::Scalar},
    {"executorch_prim::mul.Scalar", "II", kAtenTypes, Returns::Scalar},
    {"executorch_prim::sub.Scalar", "II", kAtenTypes, Returns::Scalar},
    {"executorch_prim::sym_max.Scalar", "II", kAtenTypes, Returns::Scalar},
    {"executorch_prim::sym_min.Scalar", "II", kAtenTypes, Returns::Scalar},
};

const Kernel *findKernel(StringRef name) {
  const Kernel *found =
      llvm::find_if(kKernels, [&](const Kernel &row) { return row.name == name; });
  return found == std::end(kKernels) ? nullptr : found;
}

const Kernel *kernelOf(Operation *op) {
  auto call = dyn_cast_or_null<CustomOp>(op);
  return call ? findKernel(call.getKernel()) : nullptr;
}

Value operandNamed(Operation *call, Attribute argument) {
  unsigned number = UINT_MAX;
  if (auto operand = dyn_cast<OperandAttr>(argument))
    number = operand.getNumber();
  // IR that was stored with release 0.1 has "%N".
  else if (auto text = dyn_cast<StringAttr>(argument); text && text.getValue().starts_with('%'))
    std::ignore = text.getValue().drop_front().getAsInteger(10, number);
  return number < call->getNumOperands() ? call->getOperand(number) : Value();
}

bool isScalar(Value value) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return argument.getArgNumber() == 0 && isa<LoopOp>(argument.getOwner()->getParentOp());
  const Kernel *kernel = kernelOf(value.getDefiningOp());
  return kernel && kernel->returns == Returns::Scalar;
}

SmallVector<uint8_t> dimOrder(int64_t rank, bool isChannelsLast) {
  auto order = llvm::to_vector_of<uint8_t>(llvm::seq(rank));
  if (isChannelsLast && rank > 2)
    std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return order;
}

bool isChannelsLast(Value value) {
  if (auto input = dyn_cast<BlockArgument>(value)) {
    auto function = dyn_cast<func::FuncOp>(input.getOwner()->getParentOp());
    return function && function.getArgAttr(input.getArgNumber(), kChannelsLastAttr);
  }
  auto call = value.getDefiningOp<CustomOp>();
  if (!call || call.getKernel() != kReorderKernel)
    return false;
  auto order = cast<ArrayAttr>(call.getOptions().getAs<ArrayAttr>(kArgumentsOption)[2]);
  return !order.empty() && order.getValue().back() == Builder(call).getI64IntegerAttr(1) &&
         order.size() > 2;
}

Value viewRoot(Value value) {
  for (auto call = value.getDefiningOp<CustomOp>();
       call && call.getKernel() == kViewKernel && call.getNumOperands();
       call = value.getDefiningOp<CustomOp>())
    value = call.getOperand(0);
  return value;
}

} // namespace mlir::model::pte
