// What a shape rule sees. The verifier, the symbolic analysis and the runtime each implement it.

#ifndef MODEL_MLIR_OPS_SHAPECONTEXT_H
#define MODEL_MLIR_OPS_SHAPECONTEXT_H

#include "model-mlir/Ops/Dim.h"
#include "model-mlir/Ops/OpDef.h"

namespace model_mlir {

/// A rule may branch on ranks, element types and attributes, but never on a dimension. It is the
/// only check that a kernel's operands get, so it must reject all that the kernel cannot take.
class ShapeContext {
public:
  explicit ShapeContext(const AttrStorage &storage) : storage(storage) {}

  /// Checks the operands' number, then runs the operator's rule.
  Status run(const OpDef &op);

  template <typename Attrs> const Attrs &attrs() const { return storage.as<Attrs>(); }

  virtual size_t numOperands() const = 0;
  /// False for an optional operand that was left out.
  virtual bool has(size_t operand) const = 0;
  virtual DType type(size_t operand) const = 0;
  virtual Dims shape(size_t operand) = 0;
  /// An element of an integer operand that is marked readByRule.
  virtual Dim element(size_t operand, size_t index) = 0;
  /// An element of a float operand that is marked readByRule, if it is known.
  virtual std::optional<double> real(size_t operand, size_t index) = 0;
  /// The first result's type as the IR or the program states it.
  virtual DType declaredType() const = 0;
  virtual Dims declaredShape() = 0;
  /// A size that depends on data.
  virtual Dim unknown() = 0;

  /// States the next result.
  void result(DType type, const Dims &shape);

  /// Fails with `problem` unless the condition holds, and gives false once anything has failed.
  bool check(bool condition, const char *problem);
  bool require(Dim condition, const char *problem);
  /// Requires two sizes to be equal, and gives the better known.
  Dim same(Dim a, Dim b, const char *what);
  void same(const Dims &a, const Dims &b, const char *what);
  Dims broadcast(const Dims &a, const Dims &b);
  bool hasRank(size_t operand, size_t least, size_t most);
  bool hasRank(size_t operand, size_t rank) { return hasRank(operand, rank, rank); }
  bool isAxis(int64_t axis, size_t rank);
  /// Checks that axes are distinct and below `rank`, and gives them as a bit set.
  unsigned axisSet(Ints axes, size_t rank);
  /// The length of a shape operand, which is static.
  size_t length(size_t operand);
  bool hasLength(size_t operand, size_t expected);
  bool failed() const { return !error.ok(); }

protected:
  ~ShapeContext() = default;
  virtual void setResult(size_t index, DType type, const Dims &shape) = 0;
  /// Told of each condition that the operator enforces but that is not known to hold: that two
  /// sizes are `Equal` or `NotEqual`, or that they `Broadcast`. The text is that of `same` or
  /// `require`.
  virtual void leaveOpen(ExprOp, Dim, Dim, const char *) {}
  void fail(Status status);

  size_t numResults = 0;

private:
  bool mayHold(Dim condition, const char *problem);

  const AttrStorage &storage;
  Status error;
};

/// Padding before and after a spatial axis, once `same_*` padding is resolved.
std::pair<Dim, Dim> resolvePads(Padding padding, Ints pads, size_t axis, Dim size, Dim span,
                                int64_t stride);

/// The first index and the number of elements that a slice takes from an axis.
std::pair<Dim, Dim> resolveSlice(Dim size, Dim start, Dim end, Dim step);

/// The scale that a resize with a kept aspect ratio applies to all its axes.
double aspectScale(Aspect aspect, Ints from, Ints to);

} // namespace model_mlir

#endif
