// The parts of ONNX's schema that the importer reads. Everything borrows the file: protobuf's own
// parser would copy each weight, and stops at 2 GiB.

#ifndef MODEL_MLIR_IMPORT_ONNX_PROTO_H
#define MODEL_MLIR_IMPORT_ONNX_PROTO_H

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

namespace mlir::model::onnx {

using Text = std::string_view;

struct TensorProto {
  Text name;
  int64_t dataType = 0;
  std::vector<int64_t> dims;
  std::optional<Text> raw;
  /// The elements of whichever typed field is set. Floats and doubles are their bits.
  std::vector<int64_t> words;
  bool isExternal = false;
  std::map<Text, Text> external;
};

struct Dimension {
  /// Negative unless the size is static.
  int64_t size = -1;
  Text symbol;
};

struct ValueInfoProto {
  Text name;
  /// What the value is if it is no tensor, such as "a sequence".
  const char *otherKind = nullptr;
  int64_t dataType = 0;
  std::optional<std::vector<Dimension>> shape;
};

struct GraphProto;

struct AttributeProto {
  Text name;
  /// In a function's body, the attribute of the calling node that this one stands for.
  Text reference;
  int64_t type = 0;
  std::vector<int64_t> ints;
  std::vector<float> floats;
  std::vector<Text> strings;
  std::optional<TensorProto> tensor;
  std::vector<GraphProto> graphs;

  enum : uint8_t { Float = 1, Int, String, Tensor, Graph, Floats, Ints, Strings };
};

struct NodeProto {
  Text name, opType, domain, overload;
  std::vector<Text> inputs, outputs;
  std::vector<AttributeProto> attributes;
};

struct GraphProto {
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<ValueInfoProto> inputs, outputs, valueInfos;
};

struct FunctionProto {
  Text name, domain, overload;
  /// Its inputs and outputs have names only.
  GraphProto body;
  std::vector<AttributeProto> defaults;
  std::map<Text, int64_t> opsets;
};

struct ModelProto {
  int64_t irVersion = 0;
  GraphProto graph;
  std::map<Text, int64_t> opsets;
  std::vector<FunctionProto> functions;
};

/// `release` is called with each weight that was skipped over. Throws ImportError.
ModelProto parseModel(Text file, const std::function<void(Text)> &release);

} // namespace mlir::model::onnx

#endif
