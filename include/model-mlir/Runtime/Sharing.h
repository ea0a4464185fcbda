// How a kernel's tensors may share memory with others, so that slices, permutes and concatenations
// need no copy. A kernel that says nothing gets dense tensors, and writes one.

#ifndef MODEL_MLIR_RUNTIME_SHARING_H
#define MODEL_MLIR_RUNTIME_SHARING_H

#include "model-mlir/Ops/Types.h"

namespace model_mlir {

struct Call;

/// How elements lie in memory. Each includes those before it.
enum class Spacing : uint8_t {
  /// Dense, and no part of a larger tensor.
  Whole,
  Dense,
  /// The last axis is dense, and each such row is equally far from the next.
  Rows,
  /// The last axis is dense.
  Runs,
  Any,
};

/// The functions that give a Spacing or a bool are asked by the loader. Their call has only the
/// attributes, the declared shapes and the constants, and no shape rule has checked it.
struct Sharing {
  /// What it can read from this input.
  Spacing (*reads)(const Call &, size_t input) = nullptr;
  /// Whether it can write its result as Spacing::Rows.
  bool (*writesRows)(const Call &) = nullptr;
  /// If so, the result is the inputs side by side, and it leaves alone those that lie in place.
  bool joinsRows = false;

  /// For a result that only picks elements from the first input: how they lie in a dense one.
  Spacing (*picks)(const Call &) = nullptr;
  /// Gives the offset of the first in elements, and the strides.
  int64_t (*locate)(const Call &, Shape &strides) = nullptr;

  /// Whether it hands all of its result to Call::tail.
  bool (*runsTail)(const Call &) = nullptr;
  /// Whether it is to be the tail of the kernel before it, through Operator::asTail.
  bool (*isTail)(const Call &) = nullptr;
};

/// A part of a tensor, whose rows are its last axis.
struct Part {
  int64_t row, rows, column, columns;
  /// It takes every so many rows.
  int64_t rowStep = 1;
};

/// An operator that works in place on each part of another's result, as soon as that is written.
class Tail {
public:
  /// Threads may call it at once, with parts that do not overlap.
  virtual void finish(const Part &part) const = 0;

protected:
  ~Tail() = default;
};

} // namespace model_mlir

#endif
