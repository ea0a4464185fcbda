// In a runtime without XNNPACK, our own kernels run its regions, so that a program runs anywhere.

#include "model-mlir/Runtime/Kernel.h"

namespace model_mlir::kernels {
namespace {

/// Packs the weight as the native back end does, where that would take the operator.
template <const Kernel &Native, const Kernel &Plain> class PackedIfNative : public Operator {
  Status prepare(const Call &call) override {
    std::vector<OperandInfo> operands(call.inputs.size());
    for (size_t i = 0; i < operands.size(); ++i)
      if (call.has(i))
        operands[i] = {true, call.input(i).type, call.input(i).shape, call.owns(i)};
    if (kNativeSupport.refusal({*Native.op, *call.attrStorage, operands}))
      return {};
    packed = Native.create();
    return packed->prepare(call);
  }
  Status resize(const Call &call) override { return packed ? packed->resize(call) : Status(); }
  Status run(const Call &call) override {
    return packed ? packed->run(call) : runInstead(Plain, call);
  }

  std::unique_ptr<Operator> packed;
};

} // namespace

#define PACKED(Name, mnemonic)                                                                     \
  extern const Kernel native_##mnemonic, plain_##mnemonic;                                         \
  extern constinit const Kernel xnnpack_##mnemonic = {                                             \
      .op = &ops::k##Name,                                                                         \
      .create = makeOperator<PackedIfNative<native_##mnemonic, plain_##mnemonic>>,                 \
      .backend = &kXnnpackSupport}

#define PLAIN(Name, mnemonic)                                                                      \
  extern const Kernel plain_##mnemonic;                                                            \
  extern constinit const Kernel xnnpack_##mnemonic = {                                             \
      .op = &ops::k##Name,                                                                         \
      .run = [](const Call &call) { return plain_##mnemonic.run(call); },                          \
      .backend = &kXnnpackSupport}

PACKED(Conv, conv);
PACKED(Linear, linear);
PLAIN(Abs, abs);
PLAIN(AvgPool, avg_pool);
PLAIN(Ceil, ceil);
PLAIN(Clamp, clamp);
PLAIN(ConvTranspose, conv_transpose);
PLAIN(Div, div);
PLAIN(Elu, elu);
PLAIN(Floor, floor);
PLAIN(Gelu, gelu);
PLAIN(HardSwish, hard_swish);
PLAIN(LeakyRelu, leaky_relu);
PLAIN(Matmul, matmul);
PLAIN(Max, max);
PLAIN(MaxPool, max_pool);
PLAIN(Min, min);
PLAIN(Mul, mul);
PLAIN(Neg, neg);
PLAIN(Permute, permute);
PLAIN(Round, round);
PLAIN(Sigmoid, sigmoid);
PLAIN(Softmax, softmax);
PLAIN(Sub, sub);
PLAIN(Tanh, tanh);

} // namespace model_mlir::kernels
