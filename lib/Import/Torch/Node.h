// One node of a graph, as the function that translates it sees it.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_NODE_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_NODE_H

#include "Archive.h"
#include "ImportBuilder.h"
#include "Variable.h"

#include "llvm/ADT/SmallBitVector.h"

namespace mlir::model::torch {

class GraphImporter;

struct Scope {
  Variable &lookUp(Text name) const;

  const Graph &graph;
  llvm::StringMap<Variable *> variables = {};
};

/// An argument's name or, for one that is never left out, its position.
struct Key {
  Key(const char *name) : name(name) {}
  Key(int position) : position(position) {}

  Text name;
  int position = -1;
};

/// It lives as long as the importer, so a view may capture it and its dimensions. Every argument
/// must be read or ignored: one that is not would silently change nothing.
class Node : public ImportBuilder {
public:
  Node(GraphImporter &importer, Scope &scope, const NodeDef &def, Location location);

  /// One that was left out is None.
  const Argument &argument(Key key);
  bool has(Key key) { return argument(key).kind != Argument::None; }
  void ignore(std::initializer_list<Key> keys);

  Variable &variable(Key key);
  /// One tensor counts as a list.
  SmallVector<Variable *> variables(Key key);
  const TensorMeta &meta(Key key);
  Value tensor(Key key) { return variable(key).read(); }
  Value self() { return tensor(0); }
  Value optional(Key key) { return has(key) ? tensor(key) : Value(); }
  /// A tensor of rank 0 becomes a list of one element.
  Value atLeastList(Key key) { return toRank(tensor(key), 1); }
  /// Indices of an operator that takes no negative ones.
  Value naturalIndices(Key key);
  /// With null for each None.
  SmallVector<Value> tensors(Key key);
  /// A tensor or a number, in its own type or converted.
  Value valueOf(const Argument &given);
  Value operand(Key key, DType type);

  int64_t integer(Key key, std::optional<int64_t> otherwise = std::nullopt);
  double real(Key key, std::optional<double> otherwise = std::nullopt);
  bool flag(Key key, bool otherwise = false) { return integer(key, otherwise) != 0; }
  Text text(Key key, Text otherwise) { return has(key) ? argument(key).text : otherwise; }
  /// One integer counts as a list, and None as an empty one.
  IntList integers(Key key);
  /// Integers that may be symbolic.
  Dim size(Key key, std::optional<Dim> otherwise = std::nullopt);
  DimList sizes(Key key);
  /// A tensor of rank 0 counts as one of rank 1, as in PyTorch.
  int64_t axis(Key key, Value of, std::optional<int64_t> otherwise = std::nullopt) {
    return axisIn(integer(key, otherwise), std::max<int64_t>(rankOf(of), 1));
  }

  /// The element type that the graph declares. Outputs are converted to it.
  DType resultType(size_t index = 0) const;
  size_t numOutputs() const { return def.outputs.size(); }
  bool wants(size_t index) const;
  /// Each of these gives the next output. One that is not wanted may be null.
  void output(Value value);
  void output(Variable &variable) { results.push_back(&variable); }
  void output(Value real, Value imaginary);
  /// Undoes atLeastList.
  void outputSqueezed(Value value);
  /// Without `putBack`, a write goes to the places that `take` takes.
  void outputView(const Variable::Take &take, Variable::PutBack putBack = {});
  void outputViewOf(Variable &base, const Variable::Take &take, Variable::PutBack putBack);
  Variable &lastResult() const { return *results.back(); }
  /// Takes the other's results as the imaginary parts of its own.
  void pairResults(const Node &other);
  /// Checks the arguments and the outputs, and names the outputs in the scope.
  void finish();

  GraphImporter &importer;
  Scope &scope;
  const NodeDef &def;
  /// Set for an operator that writes its first argument, and one that copies in place of a view.
  bool isInPlace = false, copies = false;
  /// Set for one that gives its input with `src` written to the view.
  bool scatters = false;
  /// Which part of complex data the arguments give. That of real data is zero.
  enum Part : uint8_t { Whole, RealPart, ImaginaryPart } shown = Whole;

private:
  const Argument &required(Key key);
  Dim sizeOf(const Argument &given);
  bool isData(const Argument &given) const;
  Variable &lookUp(const Argument &given);
  Value conform(Value value, size_t index);

  llvm::SmallBitVector read;
  SmallVector<Variable *> results;
};

using Handlers = std::map<std::string, std::function<void(Node &)>, std::less<>>;

/// Gives several of ATen's operators one handler.
void addAten(Handlers &ops, std::initializer_list<Text> names,
             const std::function<void(Node &)> &handler);

void addAlgebraOps(Handlers &ops);
void addComplexOps(Handlers &ops);
void addControlOps(Handlers &ops);
void addCreationOps(Handlers &ops);
void addElementwiseOps(Handlers &ops);
void addExpertOps(Handlers &ops);
void addFourierOps(Handlers &ops);
void addIndexOps(Handlers &ops);
void addLayoutOps(Handlers &ops);
void addNeuralOps(Handlers &ops);
void addQuantizedOps(Handlers &ops);
void addRecurrentOps(Handlers &ops);
void addReduceOps(Handlers &ops);
void addResampleOps(Handlers &ops);
void addScatterOps(Handlers &ops);
void addSearchOps(Handlers &ops);
void addViewOps(Handlers &ops);
void addVisionOps(Handlers &ops);
void addWindowOps(Handlers &ops);

/// `value` stretched to the sizes of `model`, in its element type.
Value broadcastLike(Node &n, Value value, Value model);
/// The type that the first two arguments are compared in.
DType comparisonType(Node &n);
PadMode padModeNamed(Text name);
/// One output for each axis, with the coordinates of the elements that are not zero.
void outputCoordinates(Node &n);

} // namespace mlir::model::torch

#endif
