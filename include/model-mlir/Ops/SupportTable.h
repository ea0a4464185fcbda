// Which operators each back end takes. The partitioner and the loader both ask these tables.

#ifndef MODEL_MLIR_OPS_SUPPORTTABLE_H
#define MODEL_MLIR_OPS_SUPPORTTABLE_H

#include "model-mlir/Ops/OpDef.h"

namespace model_mlir {

struct OperandInfo {
  bool present = false;
  DType type = DType::F32;
  /// With kDynamic for the sizes that are not static.
  Shape shape;
  /// A constant that the back end owns.
  bool owned = false;
};

/// What is known of one use of an operator before it runs.
struct OpUse {
  const OpDef &op;
  const AttrStorage &attrs;
  std::span<const OperandInfo> operands;

  bool has(size_t operand) const { return operand < operands.size() && operands[operand].present; }
};

struct SupportRow {
  std::string_view op;
  /// Gives null if the back end takes this use, and otherwise the reason.
  const char *(*check)(const OpUse &);
  uint8_t flags = 0;

  enum : uint8_t {
    /// The operator is worth a region by itself. Others only go along with one that is.
    Anchor = 1,
    /// The back end has no kernel of its own for it, and runs the plain one.
    Plain = 2,
  };
};

struct SupportTable {
  std::string_view backend;
  std::span<const SupportRow> rows;

  const SupportRow *find(std::string_view op) const;
  /// Gives null if the back end takes this use, and otherwise the reason.
  const char *refusal(const OpUse &use) const;
};

extern const SupportTable kXnnpackSupport;
extern const SupportTable kNativeSupport;
extern const SupportTable kVulkanSupport;
inline constexpr const SupportTable *kBuiltinSupport[] = {&kNativeSupport, &kXnnpackSupport,
                                                          &kVulkanSupport};

} // namespace model_mlir

#endif
