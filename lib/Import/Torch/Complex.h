// A complex tensor is two real ones. It is one tensor of pairs only in a function's signature, in a
// weight and around a Fourier transform.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_COMPLEX_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_COMPLEX_H

#include "Node.h"

namespace mlir::model::torch {

/// Comes before the name of a handler for nodes that take or give complex numbers.
constexpr Text kComplexPrefix = "complex:";

struct Complex {
  /// The imaginary part of a real number is null.
  Value real, imaginary = {};
};

bool isComplex(const Graph &graph, const Argument &argument);
bool hasComplexNumbers(const Graph &graph, const NodeDef &node);

/// Along a new last axis, which has one element for a real number.
Value asPairs(ImportBuilder &b, Complex z);
Complex fromPairs(ImportBuilder &b, Value pairs);
/// The views that torch.view_as_real and torch.view_as_complex give.
Variable &viewAsPairs(GraphImporter &importer, Location location, Variable &z);
Variable &viewAsComplex(GraphImporter &importer, Location location, Variable &pairs);

/// A real or complex tensor or number, with parts of the given type.
Complex complexOperand(Node &n, Key key, DType type);
void outputComplex(Node &n, Complex z);
void addComplexAten(Handlers &ops, std::initializer_list<Text> names,
                    const std::function<void(Node &)> &handler);

} // namespace mlir::model::torch

#endif
