#include "model-mlir/Runtime/Evaluate.h"

namespace model_mlir {

namespace kernels {
#define MODEL_OP(Name, mnemonic) extern const Kernel plain_##mnemonic;
#include "model-mlir/Ops/OpTable.inc"
} // namespace kernels

// Not the default registry: the compiler folds any operator, whichever kernels the runtime selects.
static constexpr const Kernel *kPlainKernels[] = {
#define MODEL_OP(Name, mnemonic) &kernels::plain_##mnemonic,
#include "model-mlir/Ops/OpTable.inc"
};

Status evaluateOperator(const OpDef &op, const AttrStorage &attrs, std::span<Tensor *const> inputs,
                        std::span<OwnedTensor> outputs, size_t byteLimit) {
  const Kernel &kernel = **std::ranges::find(kPlainKernels, &op, &Kernel::op);
  ThreadPool pool;
  PackedWeights packed;
  Resources resources{pool, packed};
  std::vector<Tensor *> tensors;
  std::vector<Buffer> sized(outputs.size());
  std::vector<Buffer *> buffers;
  for (size_t i = 0; i < outputs.size(); ++i) {
    tensors.push_back(&outputs[i]);
    buffers.push_back(&sized[i]);
  }
  const Call call{inputs, tensors, &attrs, &resources, 0, buffers};
  MODEL_TRY(inferShapes(op, call));
  size_t bytes = 0;
  for (OwnedTensor &output : outputs) {
    bytes += output.bytes();
    if (bytes > byteLimit)
      return makeError("the result is too large to fold");
    MODEL_TRY(output.storage.place(output));
  }
  if (op.has(OpFlags::SizesResults)) {
    MODEL_TRY(kernel.run(call));
    for (OwnedTensor &output : outputs)
      MODEL_TRY(output.storage.copy(output, output));
    return {};
  }
  if (bytes == 0 || kernel.run)
    return bytes ? kernel.run(call) : Status();
  std::unique_ptr<Operator> instance = kernel.create();
  MODEL_TRY(instance->prepare(call));
  MODEL_TRY(instance->resize(call));
  return instance->run(call);
}

} // namespace model_mlir
