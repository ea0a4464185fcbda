#ifndef MODEL_MLIR_IMPORT_ONNX_GRAPHIMPORTER_H
#define MODEL_MLIR_IMPORT_ONNX_GRAPHIMPORTER_H

#include "Node.h"
#include "model-mlir/Import/ONNX.h"

namespace mlir::model::onnx {

/// The names that a graph can use.
struct Scope {
  Scope *parent = nullptr;
  const std::map<Text, int64_t> *opsets = nullptr;
  /// Inside a function, the calling node's attributes.
  std::map<Text, const AttributeProto *> attributes = {};
  /// Null for an optional input of a function that was left out.
  std::unordered_map<Text, Value> values = {};
  const GraphProto *graph = nullptr;

  Scope nested() { return {this, opsets, attributes}; }
};

class GraphImporter {
public:
  GraphImporter(MLIRContext *context, const std::string &path, const OnnxImportOptions &options);

  OwningOpRef<ModuleOp> run();

  /// Translates a graph at the builder's place, and gives its outputs.
  SmallVector<Value> import(const GraphProto &graph, Scope scope, ValueRange inputs);
  Value lookUp(Scope &scope, Text name);

  OpBuilder builder;
  TensorReader tensors;
  std::optional<ShapeAnalysis> analysis;
  /// The values of 4 bits. Each element has a byte here.
  DenseSet<Value> nibbles;

private:
  const FunctionProto *findFunction(const NodeProto &node) const;
  void findUnsupported(const GraphProto &graph,
                       std::map<std::string, std::vector<std::string>> &unsupported,
                       std::set<const FunctionProto *> &seen) const;
  func::FuncOp declareMain(ArrayRef<const ValueInfoProto *> inputs);
  void importNode(const NodeProto &proto, Scope &scope);
  void callFunction(Node &node, const FunctionProto &function);
  void callCustom(Node &node);

  const std::string &path;
  const OnnxImportOptions &options;
  ModelProto model;
  unsigned depth = 0;
  size_t nodesImported = 0;
};

const Handlers &allHandlers();

} // namespace mlir::model::onnx

#endif
