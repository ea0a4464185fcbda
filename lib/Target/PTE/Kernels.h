// The kernels of ExecuTorch that programs call. A call is a model.custom whose option `args` lists
// every argument of the kernel's schema before its outputs, with `unit` for None:
//
//   model.custom "aten::add.out"(%a, %b) {args = [#model.operand<0>, #model.operand<1>, 1]}
//
// A scalar that is computed at run time has the type tensor<i64>, but is no tensor in the program.

#ifndef MODEL_MLIR_PTE_KERNELS_H
#define MODEL_MLIR_PTE_KERNELS_H

#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model::pte {

constexpr StringLiteral kArgumentsOption = "args";
constexpr StringLiteral kViewKernel = "executorch_prim::et_view.default";
constexpr StringLiteral kReorderKernel = "dim_order_ops::_to_dim_order_copy.out";

/// The element types that ExecuTorch's kernels know.
constexpr TypeSet kAtenTypes = kAnyType & ~typeSet(DType::U16, DType::U32, DType::U64);

enum class Returns : uint8_t {
  /// Fills `outputs` tensors, which the call then lists once more.
  Tensors,
  Scalar,
  /// Points a tensor at the first argument's memory.
  View,
};

struct Kernel {
  StringLiteral name;
  /// A letter for each argument: T tensor, I integer, S scalar, D double, B boolean, X string,
  /// N None, L list of integers, A list of tensors, O list of tensors or None. In lower case, None
  /// is allowed too.
  StringLiteral signature;
  /// Of the first tensor that it reads.
  TypeSet types = kAtenTypes;
  Returns returns = Returns::Tensors;
  unsigned outputs = 1;
};

/// Null if there is none of that name.
const Kernel *findKernel(StringRef name);
/// Null if the operation calls none.
const Kernel *kernelOf(Operation *op);

/// The operand that an entry of `args` names, or null.
Value operandNamed(Operation *call, Attribute argument);
/// Whether a value is a scalar in the program: a kernel's result or a loop's counter.
bool isScalar(Value value);
/// A tensor's axes, from the outermost in memory.
SmallVector<uint8_t> dimOrder(int64_t rank, bool isChannelsLast);
/// Whether a value is an input that is marked so, or was reordered so.
bool isChannelsLast(Value value);
/// The value whose memory this one is a view of, or itself.
Value viewRoot(Value value);

} // namespace mlir::model::pte

#endif
