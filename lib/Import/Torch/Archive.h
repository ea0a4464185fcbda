// What the importer needs of an archive's programs. Texts and weights are borrowed.

#ifndef MODEL_MLIR_LIB_IMPORT_TORCH_ARCHIVE_H
#define MODEL_MLIR_LIB_IMPORT_TORCH_ARCHIVE_H

#include "model-mlir/Dialect/GraphBuilder.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/JSON.h"

#include <deque>
#include <map>

namespace mlir::model::torch {

using Text = std::string_view;

struct Size {
  /// The size in the example that was traced, or kDynamic if it depends on data.
  int64_t example = 0;
  /// In SymPy's notation. It is empty for a static size.
  Text expression;

  bool operator==(const Size &) const = default;
};

struct TensorMeta {
  int64_t scalarType = 0;
  SmallVector<Size, 4> sizes, strides;
  Size offset;

  /// These fail on what the dialect cannot hold.
  DType dtype() const;
  Shape shape() const;
  /// Whether the example's elements lie without gaps when the axes are in this order.
  bool isDense(ArrayRef<int64_t> order) const;
  bool isChannelsLast() const;
  /// `dtype` is then that of the parts.
  bool isComplex() const { return scalarType >= 9 && scalarType <= 11; }
  /// As torch.view_as_real gives it. A real tensor stays as it is.
  TensorMeta asPairs() const;
  bool operator==(const TensorMeta &) const = default;
};

struct Graph;

struct Argument {
  enum Kind : uint8_t {
    None,
    Int,
    Float,
    Complex,
    Bool,
    String,
    List,
    Subgraph,
    /// A device, a layout and the like.
    Other,
    // The rest are values of the graph, which `text` names.
    Tensor,
    SymInt,
    SymFloat,
    SymBool,
  };

  bool isValue() const { return kind >= Tensor; }

  Kind kind = None;
  int64_t integer = 0;
  /// Integers and booleans have this too.
  double real = 0;
  Text text = {};
  std::vector<Argument> items = {};
  std::shared_ptr<Graph> graph = {};
  double imaginary = 0;
};

struct NodeDef {
  Text name, target;
  /// Those that have their defaults are left out.
  std::vector<std::pair<Text, Argument>> inputs;
  /// With the items of a list in its place.
  std::vector<Argument> outputs;
  /// The innermost module, and the innermost line outside PyTorch with its code.
  Text module, file, code;
  unsigned line = 0;
};

struct Graph {
  const TensorMeta &metaOf(Text name) const;

  std::vector<Argument> inputs, outputs;
  std::vector<NodeDef> nodes;
  llvm::StringMap<TensorMeta> tensors;
  /// The expression of each symbolic integer.
  llvm::StringMap<Text> integers;
  /// The values that a node or an output reads.
  llvm::StringSet<> used;
};

/// A parameter, a buffer or a constant tensor. Its strides and offset index the storage.
struct Weight {
  Text name;
  TensorMeta meta;
  Bytes storage;
};

struct ExportedProgram {
  struct Output {
    /// The weight or the input that it is written back to. Empty for a result.
    Text target;
    bool isInput = false;
  };

  std::string name;
  Graph graph;
  /// By the name of the graph's input.
  std::map<Text, Weight> weights;
  std::vector<Output> outputs;
  std::map<Text, std::pair<int64_t, int64_t>> ranges;
  /// The conditions on the inputs under which the graph was traced, in Python.
  std::vector<Text> guards;
};

struct Archive {
  explicit Archive(Bytes file);

  std::deque<llvm::json::Value> documents;
  /// Of the weights that were pickled.
  llvm::StringSet<> names;
  /// In the order of their names.
  std::vector<ExportedProgram> programs;
};

} // namespace mlir::model::torch

#endif
