// The one way to read and make constants, whether they are dense attributes or resources.

#ifndef MODEL_MLIR_DIALECT_CONSTANTS_H
#define MODEL_MLIR_DIALECT_CONSTANTS_H

#include "model-mlir/Dialect/ModelDialect.h"
#include "model-mlir/Ops/Tensor.h"

#include <unordered_map>

namespace mlir::model {

/// Constants up to this size are dense attributes. Larger ones are resources, which are never
/// uniqued.
constexpr size_t kMaxInlineBytes = 1024;
/// A splat has to be spelled out to be used, so a few bytes of IR could ask for any amount of
/// memory.
constexpr size_t kMaxSplatBytes = size_t(1) << 30;

/// A constant's elements as the runtime lays them out. They are borrowed where possible, and may
/// be unaligned.
class ConstantData {
public:
  /// Nothing if the value is no constant, a splat that is too large, or a resource that was elided
  /// or has the wrong size.
  static std::optional<ConstantData> of(Value value);
  static std::optional<ConstantData> of(Attribute held, Type type);

  Bytes bytes() const { return expanded.empty() ? borrowed : Bytes(expanded); }
  /// The tensor, valid while this object lives. Unaligned elements are copied first.
  Tensor aligned();

  DType type;
  Shape shape;

private:
  Bytes borrowed;
  std::vector<std::byte> expanded;
};

bool isConstant(Value value);
/// Whether there are data, and they are f32 with neither a NaN nor an infinity.
bool isFiniteConstant(std::optional<ConstantData> data);
/// The elements of a constant shape, or of a small constant of integers or booleans.
std::optional<SmallVector<int64_t>> constantInts(Value value);
/// An element of a small constant.
std::optional<double> constantReal(Value value, size_t index);
/// The value of a constant that has one element.
std::optional<double> constantScalar(Value value);

/// The dense elements that another dialect's constant-like operation gives, or null.
ElementsAttr hostConstant(Value value);
/// Gives our operators a model.constant in the place of each such operand. One that nothing else
/// uses is erased. Gives true if there was any.
bool adoptConstants(RewriterBase &rewriter, Operation *op);
/// The same for all operators under `root`.
bool adoptAllConstants(Operation *root);

/// The key of a resource, or nothing.
StringRef nameOfConstant(Attribute value);
/// `name` is what the IR calls a large one.
ElementsAttr copyConstant(RankedTensorType type, Bytes bytes, StringRef name = {});
/// Takes over a large buffer without copying it. `owner` keeps the bytes alive; without one they
/// must lie in one of the dialect's mapped files.
ElementsAttr borrowConstant(RankedTensorType type, Bytes bytes,
                            std::shared_ptr<void> owner = nullptr, StringRef name = {});
/// The same elements under another shape.
ElementsAttr reshapeConstant(ElementsAttr value, RankedTensorType type);
/// Frees a resource that nothing refers to any more.
void discardConstant(ElementsAttr value);
/// Gives back the memory of bytes that were read from a mapped file. They stay readable.
void releasePages(MLIRContext *context, Bytes bytes);

/// Extends a hash, the same way on every machine.
uint64_t mixHash(uint64_t hash, Bytes bytes);

/// Finds byte strings that are equal, reading little of those that are not. It borrows them.
class BytesIndex {
public:
  explicit BytesIndex(MLIRContext *context) : context(context) {}
  /// Equal bytes get equal numbers, which count up from 0.
  size_t add(Bytes bytes);
  ArrayRef<Bytes> distinct() const { return items; }

private:
  uint64_t hashAll(Bytes bytes) const;
  bool areEqual(Bytes a, Bytes b) const;

  MLIRContext *context;
  std::vector<Bytes> items;
  DenseMap<std::pair<const void *, size_t>, size_t> byAddress;
  /// The first item with each hash of a sample, until a second needs the hash of everything.
  std::unordered_map<uint64_t, std::optional<size_t>> bySample;
  std::unordered_multimap<uint64_t, size_t> byContent;
};

/// Calls `use` on consecutive pieces of a large constant, giving back each one's pages afterwards.
/// Stops, and gives false, when `use` does.
bool streamConstant(MLIRContext *context, Bytes bytes, function_ref<bool(Bytes piece)> use);

} // namespace mlir::model

#endif
