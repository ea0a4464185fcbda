#ifndef MODEL_MLIR_IMPORT_ONNX_GRAPHIMPORTER_H
#define MODEL_MLIR_IMPORT_ONNX_GRAPHIMPORTER_H

#include "DimensionNames.h"
#include "Guesses.h"
#include "Node.h"
#include "model-mlir/Import/ONNX.h"

namespace mlir::model::onnx {

/// The names that a graph can use.
struct Scope {
  Scope *parent = nullptr;
  const std::map<Text, int64_t> *opsets = nullptr;
  /// Inside a function, the calling node's attributes.
  std::map<Text, const AttributeProto *> attributes = {};
  /// Tells apart the calls of one function.
  size_t call = 0;
  std::unordered_map<Text, Item> values = {};
  const GraphProto *graph = nullptr;

  Scope nested() { return {this, opsets, attributes, call}; }
};

class GraphImporter {
public:
  GraphImporter(MLIRContext *context, const std::string &path, const OnnxImportOptions &options);

  OwningOpRef<ModuleOp> run();

  /// Translates a graph at the builder's place, and gives its outputs.
  Items import(const GraphProto &graph, Scope scope, ArrayRef<Item> inputs);
  const Item &lookUp(Scope &scope, Text name);

  OpBuilder builder;
  TensorReader tensors;
  std::optional<ShapeAnalysis> analysis;
  /// The values of 4 bits. Each element has a byte here.
  DenseSet<Value> nibbles;
  Guesses guesses;

private:
  struct Survey {
    /// The nodes of each operator that has no handler.
    std::map<std::string, std::vector<std::string>> unsupported;
    /// How many nodes a call of each function stands for.
    std::map<const FunctionProto *, size_t> sizes;
  };

  const FunctionProto *findFunction(const NodeProto &node) const;
  /// Counts a graph's nodes with every call expanded. A few functions that call each other can
  /// stand for billions, so the limits are checked here, before anything is built.
  size_t survey(const GraphProto &graph, Survey &found, unsigned level) const;
  func::FuncOp declareMain(ArrayRef<const ValueInfoProto *> inputs);
  /// Imports the whole model under the current guesses.
  OwningOpRef<ModuleOp> attempt();
  OwningOpRef<ModuleOp> bestAttempt();
  ElementsAttr read(const TensorProto &initializer);
  void importNode(const NodeProto &proto, Scope &scope);
  void callFunction(Node &node, const FunctionProto &function);
  void callCustom(Node &node);

  const std::string &path;
  const OnnxImportOptions &options;
  ModelProto model;
  /// By domain, name and overload.
  std::map<std::tuple<Text, Text, Text>, const FunctionProto *> functions;
  unsigned depth = 0;
  size_t nodesImported = 0;
  Separations separations;
  /// Where the import stands: for each open graph, the number of its node and of that node's graph.
  Guesses::Score position;
  /// How many of the main graph's outputs, and of its other values, lack their declared rank.
  std::array<size_t, 2> misfits = {};
};

const Handlers &allHandlers();
/// The names that a node reads, with those that its graphs do.
void collectReads(const NodeProto &node, std::vector<Text> &names);

} // namespace mlir::model::onnx

#endif
