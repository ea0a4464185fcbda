// PyTorch's tensors are written in place and share memory. The dialect's values do neither.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_VARIABLE_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_VARIABLE_H

#include "mlir/IR/Value.h"

#include <functional>

namespace mlir::model::torch {

/// A tensor's current value. Writing a view rewrites its base, and other views are then taken anew.
class Variable {
public:
  using Take = std::function<Value(Value base)>;
  using PutBack = std::function<Value(Value base, Value viewed)>;

  explicit Variable(Value value) : value(value) {}
  /// One whose value is made on its first use.
  explicit Variable(std::function<Value()> make) : make(std::move(make)) {}
  Variable(Variable &base, Take take, PutBack putBack)
      : base(&base), root(base.root), take(std::move(take)), putBack(std::move(putBack)) {}
  Variable(const Variable &) = delete;

  Value read() {
    if (base && (!value || version != root->version)) {
      value = take(base->read());
      version = root->version;
    }
    return value = value ? value : make();
  }

  void write(Value next) {
    if (base)
      base->write(putBack(base->read(), next));
    value = next;
    root->version += !base;
    version = root->version;
  }

  /// Makes this the real part of a complex tensor. Both parts then count their writes together.
  Variable &pairWith(Variable &other) {
    imaginary = &other;
    other.root = other.base ? other.root : root;
    return *this;
  }

  bool wasWritten() const { return root->version > 0; }
  bool wasUsed() const { return bool(value); }

  Variable *imaginary = nullptr;

private:
  Value value;
  std::function<Value()> make;
  Variable *base = nullptr, *root = this;
  Take take;
  PutBack putBack;
  /// A root counts its writes. A view has the count at which its value was taken.
  uint64_t version = 0;
};

} // namespace mlir::model::torch

#endif
