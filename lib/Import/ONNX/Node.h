// One ONNX node while it is translated: its inputs, its attributes, and a builder.

#ifndef MODEL_MLIR_IMPORT_ONNX_NODE_H
#define MODEL_MLIR_IMPORT_ONNX_NODE_H

#include "ControlFlow.h"
#include "Sequence.h"
#include "Tensors.h"

#include <set>

namespace mlir::model::onnx {

class GraphImporter;
struct Scope;

class Node : public ImportBuilder {
public:
  Node(GraphImporter &importer, Scope &scope, const NodeProto &proto, int64_t opset,
       Location location);

  size_t numInputs() const { return inputs.size(); }
  /// Null if the input was left out.
  Value optional(size_t index);
  Value input(size_t index);
  /// An input of at least this rank, or with `most`, within these ranks.
  Value input(size_t index, int64_t least, int64_t most = kMaxRank);
  SmallVector<Value> inputsFrom(size_t first);
  /// An input of any kind.
  Item item(size_t index);
  /// The tensor or the sequence that an input is, or as an optional must hold.
  Item content(size_t index);
  Sequence &sequence(size_t index);
  /// Fails if an input that the importer cannot translate is given.
  void refuseInput(size_t index, const char *what);
  IntList constantInput(size_t index, const char *what);

  size_t numOutputs() const { return proto.outputs.size(); }
  bool wants(size_t index) const { return index < numOutputs() && !proto.outputs[index].empty(); }
  void output(Value value, size_t index = 0);
  void outputs(ValueRange values);
  void outputItems(ArrayRef<Item> items);

  // Reading an attribute marks it as read. Without a default, it is required.
  bool has(Text name) const { return attributes.contains(name); }
  const AttributeProto *attribute(Text name, int64_t type = 0);
  int64_t integer(Text name, std::optional<int64_t> otherwise = std::nullopt);
  bool flag(Text name, bool otherwise = false) { return integer(name, otherwise) != 0; }
  double real(Text name, std::optional<double> otherwise = std::nullopt);
  StringRef text(Text name, std::optional<StringRef> otherwise = std::nullopt);
  /// An enum whose cases ONNX spells as the dialect does.
  template <typename Choice> Choice choice(Text name, Choice otherwise) {
    return choiceFor<Choice>(name, text(name, spell(otherwise)));
  }
  IntList integers(Text name, std::optional<IntList> otherwise = std::nullopt);
  ArrayRef<float> reals(Text name);
  const GraphProto &graph(Text name);
  Value tensor(Text name);
  /// The attribute "axis", within the rank of `value`.
  int64_t axis(Value value, std::optional<int64_t> otherwise = std::nullopt) {
    return axisIn(integer("axis", otherwise), rankOf(value));
  }
  /// The element type that an attribute names.
  DType type(Text name, DType otherwise) {
    return integer(name, 0) ? dtypeFor(integer(name)) : otherwise;
  }
  /// For attributes that cannot change the result.
  void ignore(std::initializer_list<Text> names);
  /// Fails unless an integer attribute has the one value that the importer translates.
  void expect(Text name, int64_t value);
  /// A list that was an attribute before `opset` and is an input since; null if it is absent.
  Value listOperand(Text name, size_t index, int64_t since);

  /// Answers a question on which a rank depends, and that only a run can settle. The caller has
  /// each run check the answer. If the rest of the model does not fit it, the import starts again.
  bool guess(bool likely, int64_t question = 0);

  /// Fails for an input or an attribute that was not read, or an output that was not given.
  void finish();

  GraphImporter &importer;
  Scope &scope;
  const NodeProto &proto;
  const int64_t opset;
  std::map<Text, const AttributeProto *> attributes;
  Items results;

private:
  /// Whether the node broadcasts an operand to another's rank, whatever its own is.
  bool hidesRank(Value operand) const;

  Items inputs;
  SmallVector<bool> inputsRead;
  std::set<Text> attributesRead;
};

using Handler = std::function<void(Node &)>;
/// By "Name", or "domain.Name" outside the default domain.
using Handlers = std::map<std::string, Handler>;

void addAttentionOps(Handlers &ops);
void addBitOps(Handlers &ops);
void addControlOps(Handlers &ops);
void addElementwiseOps(Handlers &ops);
void addIndexOps(Handlers &ops);
void addLayoutOps(Handlers &ops);
void addMicrosoftOps(Handlers &ops);
void addNeuralOps(Handlers &ops);
void addPackOps(Handlers &ops);
void addQuantizedOps(Handlers &ops);
void addRecurrentOps(Handlers &ops);
void addReduceOps(Handlers &ops);
void addSequenceOps(Handlers &ops);
void addSignalOps(Handlers &ops);
void addWindowOps(Handlers &ops);

// These read the node's attributes, and serve the quantized forms of their operators too.
Sliding convSliding(Node &n, Value weight);
Value importConv(Node &n, Value x, Value weight, Value bias);
Value importQuantizedAveragePool(Node &n, Value x);
void importLstm(Node &n, Value x, Value weight, Value recurrence);

/// For axes that are known only at run time: a boolean for each of `rank` axes.
Value axisMask(Node &n, Value axes, int64_t rank);
/// Drops the dimensions that such axes name.
Value squeezeAt(Node &n, Value value, Value axes);

} // namespace mlir::model::onnx

#endif
