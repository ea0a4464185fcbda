// The operator table: what the compiler and the runtime both know of each operator.

#ifndef MODEL_MLIR_OPS_OPDEF_H
#define MODEL_MLIR_OPS_OPDEF_H

#include "model-mlir/Ops/Types.h"
#include "model-mlir/Support/Status.h"

namespace model_mlir {

class ShapeContext;

enum class AttrKind : uint8_t { Int, Bool, Float, Text, Choice, Ints, Floats };

/// The names of an enum's cases, in their order.
using Cases = std::span<const std::string_view>;

/// Where a named attribute goes in an operator's attribute struct.
struct AttrField {
  std::string_view name;
  AttrKind kind;
  uint16_t offset;
  Cases cases = {};
};

/// An attribute as it is stored. A Bool is stored as an Int, and a Choice as Text.
struct AttrValue {
  std::string_view name;
  AttrKind kind = AttrKind::Int;
  int64_t integer = 0;
  float real = 0;
  std::string_view text;
  Ints integers;
  std::span<const float> reals;
};

/// Holds any operator's attribute struct, which borrows the lists and text that it came from.
class AttrStorage {
public:
  static constexpr size_t kBytes = 128;

  /// Every field must be given, and nothing else.
  Status decode(std::span<const AttrField> fields, std::span<const AttrValue> values);
  template <typename Attrs> const Attrs &as() const {
    return *reinterpret_cast<const Attrs *>(bytes);
  }

private:
  alignas(8) std::byte bytes[kBytes] = {};
};

enum class Arity : uint8_t { Required, Optional, Variadic };

struct OperandDef {
  TypeSet types = kAnyType;
  Arity arity = Arity::Required;
  /// The shape rule reads this operand's elements.
  bool readByRule = false;
  /// It names a global, which nothing else may be given.
  bool isState = false;
};

struct OpFlags {
  enum : uint8_t {
    Elementwise = 1,
    /// The result is the first operand's memory under another shape.
    View = 2,
    /// Reads only dimensions and shape values, so it runs while buffers are being placed.
    ComputesShape = 4,
    /// The results' sizes depend on data, so the kernel sets them.
    SizesResults = 8,
    /// Has no result: it changes a state, or checks its operand.
    HasEffect = 16,
    /// The result is the first operand with some changes, and may be given its memory.
    Overwrites = 32,
  };
};

struct OpDef {
  std::string_view name;
  uint32_t version;
  void (*shapeRule)(ShapeContext &);
  std::span<const OperandDef> operands;
  std::span<const AttrField> attrs;
  uint8_t flags;

  bool has(uint8_t flag) const { return (flags & flag) != 0; }
  /// The definition of operand `index`; a variadic one covers all from its own on.
  const OperandDef &operand(size_t index) const {
    return operands[std::min(index, operands.size() - 1)];
  }
};

#define GET_DECLARATIONS
#include "model-mlir/Ops/OpTable.inc"

template <typename Choice> constexpr std::string_view spell(Choice choice) {
  return casesOf(choice)[size_t(choice)];
}

template <typename Choice> constexpr std::optional<Choice> choiceNamed(std::string_view name) {
  const Cases cases = casesOf(Choice());
  const auto found = std::ranges::find(cases, name);
  return found == cases.end() ? std::nullopt : std::optional(Choice(found - cases.begin()));
}

/// Finds a built-in operator by its name without the dialect, or gives null.
const OpDef *findOp(std::string_view name);

} // namespace model_mlir

#endif
