// The base of the kernels that XNNPACK runs. They use its operator interface, so that its operators
// share the instance's arena, workspace and threads, and take any change of shape.

#ifndef MODEL_MLIR_RUNTIME_XNNPACK_XNNOPERATOR_H
#define MODEL_MLIR_RUNTIME_XNNPACK_XNNOPERATOR_H

#include "model-mlir/Runtime/Kernel.h"

#include <xnnpack.h>

namespace model_mlir::kernels {

class XnnOperator : public Operator {
public:
  ~XnnOperator() override;

  /// `plain` takes the empty inputs that XNNPACK refuses, and those that lead to NaN.
  template <typename T> static std::unique_ptr<Operator> make(const Kernel &plain) {
    std::unique_ptr<XnnOperator> op = std::make_unique<T>();
    op->plain = &plain;
    return op;
  }

protected:
  virtual xnn_status create(const Call &call) = 0;
  /// Sets `workspaceBytes` if the operator needs any.
  virtual xnn_status reshape(const Call &call, pthreadpool_t pool) = 0;
  virtual xnn_status setup(const Call &call, void *workspace) = 0;

  /// The cache to create the operator with, if inputs 1 and 2 are the weight and the bias to pack.
  /// `format` tells apart the ways to pack them.
  xnn_weights_cache_t cacheFor(const Call &call, std::initializer_list<int64_t> format);
  static std::array<size_t, kMaxRank> sizesOf(Ints shape);

  xnn_operator_t handle = nullptr;
  /// During `create`, the second input as f32, if the region owns it.
  const float *weight = nullptr;
  size_t workspaceBytes = 0, workspaceAlignment = 0;

private:
  class Cache;

  Status prepare(const Call &call) final;
  Status resize(const Call &call) final;
  Status run(const Call &call) final;

  std::shared_ptr<Cache> cache;
  pthreadpool_t threads = nullptr;
  const Kernel *plain = nullptr;
  bool hasEmptyInput = false;
};

} // namespace model_mlir::kernels

#define XNNPACK_OPERATOR(Name, mnemonic, ...)                                                      \
  extern const Kernel plain_##mnemonic;                                                            \
  extern constinit const Kernel xnnpack_##mnemonic = {                                             \
      .op = &ops::k##Name,                                                                         \
      .create = [] { return XnnOperator::make<__VA_ARGS__>(plain_##mnemonic); },                   \
      .backend = &kXnnpackSupport,                                                                 \
      .overreads = true}

#endif
