// Translates one exported program into a function.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_GRAPHIMPORTER_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_GRAPHIMPORTER_H

#include "Node.h"
#include "Weights.h"

namespace mlir::model::torch {

const Handlers &allHandlers();

/// The nodes that cannot be translated, by operator.
void findUnsupported(const Graph &graph, std::map<Text, std::vector<const NodeDef *>> &found);
std::string describe(const NodeDef &node);

class GraphImporter {
public:
  GraphImporter(OpBuilder &builder, const ExportedProgram &program, Weights &weights)
      : builder(builder), program(program), weights(weights) {}

  void run(StringRef name);
  /// Translates a graph at the builder's place. An input that is no value may be null.
  SmallVector<Variable *> import(const Graph &graph, ArrayRef<Variable *> inputs);
  /// A node that translates the same definition once more.
  Node &again(const Node &node);
  /// The weights that were written, even by a run that failed.
  SmallVector<Weights::Id> written() const;

  OpBuilder &builder;
  func::FuncOp function;
  std::optional<ShapeAnalysis> analysis;
  std::deque<Variable> variables;

private:
  void importNode(const NodeDef &def, Scope &scope);
  Variable &bind(const Weight &weight);
  void finish(ArrayRef<Variable *> inputs, ArrayRef<Variable *> outputs);

  const ExportedProgram &program;
  Weights &weights;
  llvm::MapVector<Weights::Id, Variable *> bound;
  std::deque<Node> nodes;
};

} // namespace mlir::model::torch

#endif
