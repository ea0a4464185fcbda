// The compiler's side of a back end: what it takes, and what it needs done to a model first.

#ifndef MODEL_MLIR_PARTITION_BACKEND_H
#define MODEL_MLIR_PARTITION_BACKEND_H

#include "model-mlir/Ops/SupportTable.h"
#include "model-mlir/Partition/CompileOptions.h"

namespace mlir::model {

/// What a back end can do to the result of a linear or a convolution as it stores it.
struct Epilogues {
  /// Also after an add.
  bool clamp = false;
  bool activation = false, residual = false;
  /// Fuse them only inside its regions. That is for a back end which declines some of what its
  /// table takes, since the next one might not take the fused operator.
  bool afterPartition = false;
};

/// Only `support` must be given. The pipeline calls the rest in this order.
class Backend : public std::enable_shared_from_this<Backend> {
public:
  virtual ~Backend() = default;

  /// The runtime's loader asks the same table.
  virtual const SupportTable &support() const = 0;
  std::string_view name() const { return support().backend; }

  /// Of the weights of its linears and convolutions. With f16 and bf16 those stay narrow, and with
  /// i8 the model is quantized before the back end sees it.
  virtual TypeSet weightTypes(const CompileOptions &) const { return kF32Type; }
  /// It takes linears and embeddings with quantized weights and f32 activations, but no other
  /// quantized operator.
  virtual bool takesQuantizedWeights() const { return false; }
  /// Of its convolutions and pooling.
  virtual Layout layout() const { return Layout::ChannelsLast; }
  virtual Epilogues epilogues(const CompileOptions &) const { return {}; }
  /// Adds passes of its own. They see all that the back ends before it have left.
  virtual void addPasses(OpPassManager &, const CompileOptions &) const {}
  /// Adds the passes that outline its regions and finish them; by default `--partition-backend`.
  virtual Status addPartition(OpPassManager &passes, const CompileOptions &options) const;
};

/// Back ends by name. A copy shares them.
class BackendRegistry {
public:
  BackendRegistry() = default;
  explicit BackendRegistry(const Backend &only) : backends{only.shared_from_this()} {}

  /// Fails on a name that is taken.
  Status add(std::shared_ptr<const Backend> backend);
  /// An error lists the names that there are.
  Result<const Backend *> find(std::string_view name) const;
  /// For `emitProgram`.
  std::vector<const SupportTable *> supportTables() const;

private:
  std::vector<std::shared_ptr<const Backend>> backends;
};

} // namespace mlir::model

#endif
