// A back end that runs a whole region at once, such as a GPU's. One that only has kernels for
// single operators registers those instead, and the loader inlines its regions.

#ifndef MODEL_MLIR_RUNTIME_DELEGATE_H
#define MODEL_MLIR_RUNTIME_DELEGATE_H

#include "model-mlir/Runtime/Kernel.h"

#include <functional>

namespace model_mlir {

/// The body of a model.delegate. The loader has checked each operator against its shape rule and
/// the back end's support table. It borrows from the program.
struct DelegateRegion {
  struct Value {
    /// With kDynamic for the sizes that are not static. Only a constant has data.
    Tensor declared;
    /// The text of its type's encoding in the IR.
    std::string_view encoding;
    /// If it names a state, an index into DelegateStates::globals.
    int32_t global = -1;
  };
  struct Op {
    const OpDef *def;
    const AttrStorage *attrs;
    /// Indices into `values`; -1 is an optional operand that was left out.
    std::vector<int32_t> inputs, outputs;
    std::string_view location;
  };

  /// The region of a call to a delegate kernel. Its arguments and results have the element types
  /// and ranks of the call's inputs and outputs.
  static Result<DelegateRegion> of(const Call &call);

  std::vector<Value> values;
  std::vector<int32_t> arguments, results;
  /// Each follows those whose results it uses.
  std::vector<Op> ops;
};

struct OperatorEvent;

/// With any value, asks delegates to time the operators in their regions. The observer gets these
/// events, which have no outputs, before that of the region itself.
constexpr const char *kProfileOption = "profile";

/// The instance's observer, through Resources::shared.
struct DelegateObserver {
  const std::function<void(const OperatorEvent &)> *report = nullptr;
};

struct Global;

/// What a back end keeps between runs, such as the states that only its regions use.
class DelegateState {
public:
  virtual ~DelegateState() = default;
  /// For Instance::reset.
  virtual void reset() = 0;
  /// After a run that has failed, the states must be as they were before it.
  virtual void endRun(bool hasFailed) = 0;
};

/// Through Resources::shared. A back end that keeps something adds itself.
struct DelegateStates {
  std::span<const Global> globals;
  std::vector<DelegateState *> keepers;
};

extern const OpDef kDelegateOp;

/// The kernel that runs the regions of `table`'s back end. T is an Operator: `prepare` may read the
/// region, `resize` is never called, and `run` sizes the outputs with Call::resizeOutput.
template <typename T> constexpr Kernel delegateKernel(const SupportTable &table) {
  return {.op = &kDelegateOp, .create = makeOperator<T>, .backend = &table, .findOp = findOp};
}

} // namespace model_mlir

#endif
