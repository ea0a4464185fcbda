// Sequences and optionals. They exist only while a graph is imported, and are made of tensors.

#ifndef MODEL_MLIR_LIB_IMPORT_ONNX_SEQUENCE_H
#define MODEL_MLIR_LIB_IMPORT_ONNX_SEQUENCE_H

#include "ImportBuilder.h"

namespace mlir::model::onnx {

/// Any number of tensors of one rank, along the first axis of `data`.
struct Stack {
  /// Of tensors that all have one shape.
  static Stack of(Value data);
  /// The tensors of all parts. The sizes of `element` must hold for each.
  static Stack join(ImportBuilder &b, ArrayRef<Stack> parts, Type element);

  Value sizesOrAll(ImportBuilder &b) const;
  Value at(ImportBuilder &b, Value index) const;
  Stack select(ImportBuilder &b, Value indices) const;

  Value data;
  /// The shape of each tensor, which is padded at its ends. Null if none is padded.
  Value sizes;
  /// With the sizes that all the tensors are known to have.
  Type element;
};

/// The tensors of `head`, whose number only a run knows, and then those of `tail`.
class Sequence {
public:
  /// The sequence is `source`, cut along an axis into pieces of one length.
  struct Cut {
    Value source, length;
    int64_t axis;
  };

  Sequence(ImportBuilder &b, std::optional<Stack> head, ArrayRef<Value> tail = {})
      : head(head), tail(tail), home(b.builder.getBlock()) {}

  bool isEmpty() const { return !head && tail.empty(); }
  Dim length(ImportBuilder &b) const;
  /// The type that all its tensors have, and `other` too if it is not null.
  Type elementType(Type other = {}) const;
  /// All its tensors. These are stacked where the sequence was made, and so outside later loops.
  Stack stacked(ImportBuilder &b, ShapeAnalysis &analysis);

  std::optional<Stack> head;
  SmallVector<Value> tail;
  std::optional<Cut> cut;

private:
  Block *home;
  std::optional<Stack> whole;
};

/// What a name in a graph stands for. With no member set, it is an input that was left out.
struct Item {
  Item(Value tensor = {}) : tensor(tensor) {}
  Item(Sequence sequence) : sequence(std::make_shared<Sequence>(std::move(sequence))) {}

  explicit operator bool() const { return tensor || sequence || isPresent; }

  Value tensor;
  std::shared_ptr<Sequence> sequence;
  /// Set for an optional: whether it holds its tensor or sequence.
  Value isPresent;
  /// Set for a tensor of one element whose rank, in some runs, is lower than it is here.
  bool rankVaries = false;
};
using Items = SmallVector<Item>;

/// The tensors as which an item passes through a branch or a loop.
class Form {
public:
  /// Makes room for an item. Gives true if there was none.
  bool admit(const Item &item);
  /// Appends the tensors of an item that was admitted.
  void flatten(ImportBuilder &b, ShapeAnalysis &analysis, const Item &item,
               SmallVector<Value> &values) const;
  /// Takes them from the front of `values`.
  Item restore(ImportBuilder &b, ArrayRef<Value> &values) const;

private:
  enum Kind : uint8_t { Nothing, Tensor, List, Stacked };

  Kind kind = Nothing;
  bool isOptional = false;
  /// That of the tensor, of each in the list, or of all in the stack.
  SmallVector<Type> types;
};

inline bool haveOneRank(Type a, Type b) { return sizesOf(a).size() == sizesOf(b).size(); }

} // namespace mlir::model::onnx

#endif
