#include "Proto.h"
#include "ImportError.h"

#include <bit>
#include <cstring>

namespace mlir::model::onnx {
namespace {

[[noreturn]] void malformed() { fail("the file is truncated, or is not an ONNX model"); }

/// Steps through the fields of one message in protobuf's wire format.
class Fields {
public:
  explicit Fields(Text message) : rest(message) {}

  bool next() {
    if (rest.empty())
      return false;
    const uint64_t key = varint();
    number = key >> 3;
    wire = key & 7;
    if (number == 0)
      malformed();
    if (wire == kLength)
      payload = take(varint());
    else
      word = scalar(wire);
    return true;
  }

  int64_t integer() const { return wire == kLength ? (malformed(), 0) : int64_t(word); }
  Text text() const { return wire == kLength ? payload : (malformed(), Text()); }

  /// Appends a repeated number, packed or not. `encoding` is that of one element.
  void append(std::vector<int64_t> &values, unsigned encoding = kVarint) const {
    if (wire != kLength)
      return values.push_back(int64_t(word));
    for (Fields packed(payload); !packed.rest.empty();)
      values.push_back(int64_t(packed.scalar(encoding)));
  }

  static constexpr unsigned kVarint = 0, kFixed64 = 1, kLength = 2, kFixed32 = 5;
  uint64_t number = 0;

private:
  Text take(uint64_t size) {
    if (size > rest.size())
      malformed();
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  }

  uint64_t varint() {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = uint8_t(take(1)[0]);
      value |= uint64_t(byte & 0x7F) << shift;
      if (byte < 0x80)
        return value;
    }
    malformed();
  }

  uint64_t scalar(unsigned encoding) {
    if (encoding == kVarint)
      return varint();
    if (encoding != kFixed32 && encoding != kFixed64)
      malformed();
    uint64_t value = 0;
    const Text bytes = take(encoding == kFixed32 ? 4 : 8);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  Text rest, payload;
  unsigned wire = 0;
  uint64_t word = 0;
};

Text domainOf(Text name) { return name == "ai.onnx" ? "" : name; }

// Each parser starts with the numbers that onnx.proto gives the fields of its message.

void parseOpset(Text message, std::map<Text, int64_t> &opsets) {
  enum : uint8_t { kDomain = 1, kVersion = 2 };
  Text domain;
  int64_t version = 0;
  for (Fields f(message); f.next();) {
    if (f.number == kDomain)
      domain = domainOf(f.text());
    else if (f.number == kVersion)
      version = f.integer();
  }
  opsets[domain] = version;
}

std::vector<Dimension> parseShape(Text message) {
  enum : uint8_t { kValue = 1, kParam = 2 };
  std::vector<Dimension> shape;
  for (Fields dims(message); dims.next();) {
    Dimension &dim = shape.emplace_back();
    for (Fields f(dims.text()); f.next();) {
      if (f.number == kValue)
        dim.size = f.integer();
      else if (f.number == kParam)
        dim.symbol = f.text();
    }
  }
  return shape;
}

void parseType(Text message, ValueInfoProto &info) {
  enum : uint8_t { kTensor = 1, kSequence = 4, kMap = 5, kSparseTensor = 8, kOptional = 9 };
  enum : uint8_t { kElemType = 1, kShape = 2 };
  for (Fields kind(message); kind.next();) {
    switch (kind.number) {
    case kTensor:
      for (Fields f(kind.text()); f.next();) {
        if (f.number == kElemType)
          info.dataType = f.integer();
        else if (f.number == kShape)
          info.shape = parseShape(f.text());
      }
      break;
    case kSequence: info.otherKind = "a sequence"; break;
    case kMap: info.otherKind = "a map"; break;
    case kSparseTensor: info.otherKind = "a sparse tensor"; break;
    case kOptional: info.otherKind = "an optional"; break;
    default: break;
    }
  }
}

ValueInfoProto parseValueInfo(Text message) {
  enum : uint8_t { kName = 1, kType = 2 };
  ValueInfoProto info;
  for (Fields f(message); f.next();) {
    if (f.number == kName)
      info.name = f.text();
    else if (f.number == kType)
      parseType(f.text(), info);
  }
  return info;
}

class Parser {
public:
  explicit Parser(const std::function<void(Text)> &release) : release(release) {}

  ModelProto model(Text message) {
    enum : uint8_t { kIrVersion = 1, kGraph = 7, kOpsetImport = 8, kFunctions = 25 };
    ModelProto model;
    bool hasGraph = false;
    for (Fields f(message); f.next();) {
      hasGraph |= f.number == kGraph;
      if (f.number == kGraph)
        model.graph = graph(f.text());
      else if (f.number == kOpsetImport)
        parseOpset(f.text(), model.opsets);
      else if (f.number == kIrVersion)
        model.irVersion = f.integer();
      else if (f.number == kFunctions)
        model.functions.push_back(function(f.text()));
    }
    if (!hasGraph || model.opsets.empty())
      malformed();
    return model;
  }

private:
  TensorProto tensor(Text message) {
    enum : uint8_t {
      kDims = 1,
      kDataType = 2,
      kFloatData = 4,
      kInt32Data = 5,
      kInt64Data = 7,
      kName = 8,
      kRawData = 9,
      kDoubleData = 10,
      kUint64Data = 11,
      kExternalData = 13,
      kDataLocation = 14
    };
    constexpr int64_t kExternal = 1;
    TensorProto tensor;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case kDims: f.append(tensor.dims); break;
      case kDataType: tensor.dataType = f.integer(); break;
      case kFloatData: f.append(tensor.words, Fields::kFixed32); break;
      case kInt32Data:
      case kInt64Data:
      case kUint64Data: f.append(tensor.words); break;
      case kName: tensor.name = f.text(); break;
      case kRawData: tensor.raw = f.text(); break;
      case kDoubleData: f.append(tensor.words, Fields::kFixed64); break;
      case kExternalData: {
        constexpr uint64_t kKey = 1;
        Text key, value;
        for (Fields pair(f.text()); pair.next();)
          (pair.number == kKey ? key : value) = pair.text();
        tensor.external[key] = value;
        break;
      }
      case kDataLocation: tensor.isExternal = f.integer() == kExternal; break;
      default: break;
      }
    }
    release(message);
    return tensor;
  }

  AttributeProto attribute(Text message) {
    enum : uint8_t {
      kName = 1,
      kFloat = 2,
      kInt = 3,
      kString = 4,
      kTensor = 5,
      kGraph = 6,
      kFloats = 7,
      kInts = 8,
      kStrings = 9,
      kType = 20,
      kRefAttrName = 21
    };
    AttributeProto attribute;
    std::vector<int64_t> bits;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case kName: attribute.name = f.text(); break;
      case kFloat:
      case kFloats: f.append(bits, Fields::kFixed32); break;
      case kInt:
      case kInts: f.append(attribute.ints); break;
      case kString:
      case kStrings: attribute.strings.push_back(f.text()); break;
      case kTensor: attribute.tensor = tensor(f.text()); break;
      case kGraph: attribute.graphs.push_back(graph(f.text())); break;
      case kType: attribute.type = f.integer(); break;
      case kRefAttrName: attribute.reference = f.text(); break;
      default: break;
      }
    }
    for (int64_t word : bits)
      attribute.floats.push_back(std::bit_cast<float>(uint32_t(word)));
    return attribute;
  }

  NodeProto node(Text message) {
    enum : uint8_t {
      kInput = 1,
      kOutput = 2,
      kName = 3,
      kOpType = 4,
      kAttribute = 5,
      kDomain = 7,
      kOverload = 8
    };
    NodeProto node;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case kInput: node.inputs.push_back(f.text()); break;
      case kOutput: node.outputs.push_back(f.text()); break;
      case kName: node.name = f.text(); break;
      case kOpType: node.opType = f.text(); break;
      case kAttribute: node.attributes.push_back(attribute(f.text())); break;
      case kDomain: node.domain = domainOf(f.text()); break;
      case kOverload: node.overload = f.text(); break;
      default: break;
      }
    }
    return node;
  }

  GraphProto graph(Text message) {
    enum : uint8_t {
      kNode = 1,
      kInitializer = 5,
      kInput = 11,
      kOutput = 12,
      kValueInfo = 13,
      kSparseInitializer = 15
    };
    constexpr unsigned kMaxDepth = 30;
    if (++depth > kMaxDepth)
      fail("graphs nest more than ", kMaxDepth, " deep");
    GraphProto graph;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case kNode: graph.nodes.push_back(node(f.text())); break;
      case kInitializer: graph.initializers.push_back(tensor(f.text())); break;
      case kInput: graph.inputs.push_back(parseValueInfo(f.text())); break;
      case kOutput: graph.outputs.push_back(parseValueInfo(f.text())); break;
      case kValueInfo: graph.valueInfos.push_back(parseValueInfo(f.text())); break;
      case kSparseInitializer: fail("sparse initializers are not supported");
      default: break;
      }
    }
    --depth;
    return graph;
  }

  FunctionProto function(Text message) {
    enum : uint8_t {
      kName = 1,
      kInput = 4,
      kOutput = 5,
      kNode = 7,
      kOpsetImport = 9,
      kDomain = 10,
      kAttributeProto = 11,
      kOverload = 13
    };
    FunctionProto function;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case kName: function.name = f.text(); break;
      case kInput: function.body.inputs.push_back({f.text()}); break;
      case kOutput: function.body.outputs.push_back({f.text()}); break;
      case kNode: function.body.nodes.push_back(node(f.text())); break;
      case kOpsetImport: parseOpset(f.text(), function.opsets); break;
      case kDomain: function.domain = domainOf(f.text()); break;
      case kAttributeProto: function.defaults.push_back(attribute(f.text())); break;
      case kOverload: function.overload = f.text(); break;
      default: break;
      }
    }
    return function;
  }

  const std::function<void(Text)> &release;
  unsigned depth = 0;
};

} // namespace

ModelProto parseModel(Text file, const std::function<void(Text)> &release) {
  return Parser(release).model(file);
}

} // namespace mlir::model::onnx
