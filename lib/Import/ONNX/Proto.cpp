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

void parseOpset(Text message, std::map<Text, int64_t> &opsets) {
  Text domain;
  int64_t version = 0;
  for (Fields f(message); f.next();) {
    if (f.number == 1)
      domain = domainOf(f.text());
    else if (f.number == 2)
      version = f.integer();
  }
  opsets[domain] = version;
}

std::vector<Dimension> parseShape(Text message) {
  std::vector<Dimension> shape;
  for (Fields dims(message); dims.next();) {
    Dimension &dim = shape.emplace_back();
    for (Fields f(dims.text()); f.next();) {
      if (f.number == 1)
        dim.size = f.integer();
      else if (f.number == 2)
        dim.symbol = f.text();
    }
  }
  return shape;
}

void parseType(Text message, ValueInfoProto &info) {
  for (Fields kind(message); kind.next();) {
    switch (kind.number) {
    case 1:
      for (Fields f(kind.text()); f.next();) {
        if (f.number == 1)
          info.dataType = f.integer();
        else if (f.number == 2)
          info.shape = parseShape(f.text());
      }
      break;
    case 4: info.otherKind = "a sequence"; break;
    case 5: info.otherKind = "a map"; break;
    case 8: info.otherKind = "a sparse tensor"; break;
    case 9: info.otherKind = "an optional"; break;
    default: break;
    }
  }
}

ValueInfoProto parseValueInfo(Text message) {
  ValueInfoProto info;
  for (Fields f(message); f.next();) {
    if (f.number == 1)
      info.name = f.text();
    else if (f.number == 2)
      parseType(f.text(), info);
  }
  return info;
}

class Parser {
public:
  explicit Parser(const std::function<void(Text)> &release) : release(release) {}

  ModelProto model(Text message) {
    ModelProto model;
    bool hasGraph = false;
    for (Fields f(message); f.next();) {
      hasGraph |= f.number == 7;
      if (f.number == 7)
        model.graph = graph(f.text());
      else if (f.number == 8)
        parseOpset(f.text(), model.opsets);
      else if (f.number == 25)
        model.functions.push_back(function(f.text()));
    }
    if (!hasGraph || model.opsets.empty())
      malformed();
    return model;
  }

private:
  TensorProto tensor(Text message) {
    TensorProto tensor;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case 1: f.append(tensor.dims); break;
      case 2: tensor.dataType = f.integer(); break;
      case 4: f.append(tensor.words, Fields::kFixed32); break;
      case 5:
      case 7:
      case 11: f.append(tensor.words); break;
      case 8: tensor.name = f.text(); break;
      case 9: tensor.raw = f.text(); break;
      case 10: f.append(tensor.words, Fields::kFixed64); break;
      case 13: {
        Text entry[2];
        for (Fields pair(f.text()); pair.next();)
          entry[pair.number != 1] = pair.text();
        tensor.external[entry[0]] = entry[1];
        break;
      }
      case 14: tensor.isExternal = f.integer() == 1; break;
      default: break;
      }
    }
    release(message);
    return tensor;
  }

  AttributeProto attribute(Text message) {
    AttributeProto attribute;
    std::vector<int64_t> bits;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case 1: attribute.name = f.text(); break;
      case 2:
      case 7: f.append(bits, Fields::kFixed32); break;
      case 3:
      case 8: f.append(attribute.ints); break;
      case 4:
      case 9: attribute.strings.push_back(f.text()); break;
      case 5: attribute.tensor = tensor(f.text()); break;
      case 6: attribute.graphs.push_back(graph(f.text())); break;
      case 20: attribute.type = f.integer(); break;
      case 21: attribute.reference = f.text(); break;
      default: break;
      }
    }
    for (int64_t word : bits)
      attribute.floats.push_back(std::bit_cast<float>(uint32_t(word)));
    return attribute;
  }

  NodeProto node(Text message) {
    NodeProto node;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case 1: node.inputs.push_back(f.text()); break;
      case 2: node.outputs.push_back(f.text()); break;
      case 3: node.name = f.text(); break;
      case 4: node.opType = f.text(); break;
      case 5: node.attributes.push_back(attribute(f.text())); break;
      case 7: node.domain = domainOf(f.text()); break;
      case 8: node.overload = f.text(); break;
      default: break;
      }
    }
    return node;
  }

  GraphProto graph(Text message) {
    constexpr unsigned kMaxDepth = 30;
    if (++depth > kMaxDepth)
      fail("graphs nest more than ", kMaxDepth, " deep");
    GraphProto graph;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case 1: graph.nodes.push_back(node(f.text())); break;
      case 5: graph.initializers.push_back(tensor(f.text())); break;
      case 11: graph.inputs.push_back(parseValueInfo(f.text())); break;
      case 12: graph.outputs.push_back(parseValueInfo(f.text())); break;
      case 13: graph.valueInfos.push_back(parseValueInfo(f.text())); break;
      case 15: fail("sparse initializers are not supported");
      default: break;
      }
    }
    --depth;
    return graph;
  }

  FunctionProto function(Text message) {
    FunctionProto function;
    for (Fields f(message); f.next();) {
      switch (f.number) {
      case 1: function.name = f.text(); break;
      case 4: function.body.inputs.push_back({f.text()}); break;
      case 5: function.body.outputs.push_back({f.text()}); break;
      case 7: function.body.nodes.push_back(node(f.text())); break;
      case 9: parseOpset(f.text(), function.opsets); break;
      case 10: function.domain = domainOf(f.text()); break;
      case 11: function.defaults.push_back(attribute(f.text())); break;
      case 13: function.overload = f.text(); break;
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
