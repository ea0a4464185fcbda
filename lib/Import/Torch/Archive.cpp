#include "Archive.h"
#include "Limits.h"
#include "Pickle.h"
#include "Zip.h"

namespace mlir::model::torch {

DType TensorMeta::dtype() const {
  static const std::map<int64_t, DType> types = {
      {1, DType::U8},   {2, DType::I8},   {3, DType::I16}, {4, DType::I32},   {5, DType::I64},
      {6, DType::F16},  {7, DType::F32},  {8, DType::F64}, {12, DType::Bool}, {13, DType::BF16},
      {28, DType::U16}, {34, DType::U32}, {35, DType::U64}};
  auto found = types.find(isComplex() ? scalarType - 3 : scalarType);
  if (found == types.end())
    fail("floats of 8 bits are not supported");
  return found->second;
}

TensorMeta TensorMeta::asPairs() const {
  if (!isComplex())
    return *this;
  TensorMeta pairs = *this;
  pairs.scalarType -= 3;
  pairs.offset.example = int64_t(2 * uint64_t(offset.example));
  for (Size &stride : pairs.strides)
    stride.example = int64_t(2 * uint64_t(stride.example));
  pairs.sizes.push_back({2, {}});
  pairs.strides.push_back({1, {}});
  return pairs;
}

Shape TensorMeta::shape() const {
  if (sizes.size() > kMaxRank)
    fail("a tensor's rank is above ", kMaxRank);
  Shape shape, known;
  for (const Size &size : sizes) {
    shape.push_back(size.expression.empty() ? size.example : kDynamic);
    known.push_back(size.expression.empty() ? size.example : 1);
  }
  if (!byteSize(DType::F64, known.span()))
    fail("the shape ", Piece::sizes(shape.span()), " is invalid or too large");
  return shape;
}

bool TensorMeta::isDense(ArrayRef<int64_t> order) const {
  Dim expected = 1;
  for (int64_t axis : llvm::reverse(order)) {
    if (sizes[axis].example > 1 && !expected.is(strides[axis].example))
      return false;
    expected = expected * sizes[axis].example;
  }
  return true;
}

bool TensorMeta::isChannelsLast() const {
  return sizes.size() == 4 ? isDense({0, 2, 3, 1}) : sizes.size() == 5 && isDense({0, 2, 3, 4, 1});
}

const TensorMeta &Graph::metaOf(Text name) const {
  auto found = tensors.find(name);
  if (found == tensors.end())
    fail("the graph does not give the type of '", name, "'");
  return found->second;
}

namespace {

constexpr int64_t kSchemaVersion = 8;
constexpr Text kFlatProgram = "serialized_exported_program.json";

/// A part of a document, which fails when it is not what the schema says.
class Json {
public:
  Json(const llvm::json::Value &value, Text where) : value(&value), where(where) {}

  bool isNull() const { return value->kind() == llvm::json::Value::Null; }
  bool has(Text key) const { return object().get(StringRef(key)) && !(*this)[key].isNull(); }
  Json operator[](Text key) const {
    const llvm::json::Value *found = object().get(StringRef(key));
    if (!found)
      fail("'", where, "' lacks '", key, "'");
    return {*found, key};
  }
  auto items() const {
    return llvm::map_range(*expect(value->getAsArray()),
                           [where = where](const auto &item) { return Json(item, where); });
  }
  auto members() const {
    return llvm::map_range(object(), [](const auto &member) {
      const Text key = StringRef(member.first);
      return std::pair(key, Json(member.second, key));
    });
  }
  /// A union is an object of one member.
  std::pair<Text, Json> choice() const {
    expect(object().size() == 1);
    return *members().begin();
  }
  int64_t integer() const { return *expect(value->getAsInteger()); }
  bool boolean() const { return *expect(value->getAsBoolean()); }
  Text text() const { return *expect(value->getAsString()); }
  double real() const {
    if (std::optional<StringRef> name = value->getAsString())
      return *name == "Infinity" ? INFINITY : *name == "-Infinity" ? -INFINITY : NAN;
    return *expect(value->getAsNumber());
  }

private:
  const llvm::json::Object &object() const { return *expect(value->getAsObject()); }
  template <typename T> T expect(T found) const {
    if (!found)
      fail("'", where, "' is malformed");
    return found;
  }

  const llvm::json::Value *value;
  Text where;
};

Size readSize(Json json) {
  if (json.has("as_int"))
    return {json["as_int"].integer(), {}};
  const Json symbolic = json["as_expr"];
  const Text expression = symbolic["expr_str"].text();
  if (StringRef digits = expression; digits.consume_front("Integer(") && digits.consume_back(")"))
    if (int64_t value; !digits.getAsInteger(10, value))
      return {value, {}};
  return {symbolic.has("hint") ? symbolic["hint"]["as_int"].integer() : kDynamic, expression};
}

TensorMeta readMeta(Json json) {
  constexpr int64_t kStrided = 7;
  TensorMeta meta{json["dtype"].integer(), llvm::map_to_vector<4>(json["sizes"].items(), readSize),
                  llvm::map_to_vector<4>(json["strides"].items(), readSize),
                  readSize(json["storage_offset"])};
  if (json["layout"].integer() != kStrided || meta.sizes.size() != meta.strides.size())
    fail("sparse tensors are not supported");
  return meta;
}

Graph readGraph(Json json);

Argument readArgument(Json json, Graph &graph);

Argument readArgument(Text tag, Json json, Graph &graph) {
  static const std::map<Text, Argument::Kind> symbols = {{"as_sym_int", Argument::SymInt},
                                                         {"as_sym_float", Argument::SymFloat},
                                                         {"as_sym_bool", Argument::SymBool}};
  if (tag == "as_none")
    return {};
  if (tag == "as_int")
    return {Argument::Int, json.integer(), double(json.integer())};
  if (tag == "as_bool")
    return {Argument::Bool, json.boolean(), double(json.boolean())};
  if (tag == "as_float")
    return {Argument::Float, 0, json.real()};
  if (tag == "as_complex")
    return {
        .kind = Argument::Complex, .real = json["real"].real(), .imaginary = json["imag"].real()};
  if (tag == "as_string")
    return {.kind = Argument::String, .text = json.text()};
  if (tag == "as_tensor")
    return {.kind = Argument::Tensor, .text = json["name"].text()};
  if (symbols.contains(tag) && json.has("as_name"))
    return {.kind = symbols.at(tag), .text = json["as_name"].text()};
  if (symbols.contains(tag) || tag == "as_optional_tensor")
    return readArgument(json, graph);
  if (tag == "as_scalar_type")
    return {Argument::Other, json.integer()};
  if (tag == "as_graph")
    return {.kind = Argument::Subgraph, .graph = std::make_shared<Graph>(readGraph(json["graph"]))};
  if (!tag.ends_with('s'))
    return {Argument::Other};
  Argument list{Argument::List};
  for (Json item : json.items())
    list.items.push_back(readArgument(tag.substr(0, tag.size() - 1), item, graph));
  return list;
}

Argument readArgument(Json json, Graph &graph) {
  auto [tag, value] = json.choice();
  return readArgument(tag, value, graph);
}

void markUsed(const Argument &argument, Graph &graph) {
  if (argument.isValue())
    graph.used.insert(argument.text);
  for (const Argument &item : argument.items)
    markUsed(item, graph);
}

Argument readUse(Json json, Graph &graph) {
  Argument argument = readArgument(json, graph);
  markUsed(argument, graph);
  return argument;
}

void readOrigin(Json metadata, NodeDef &node) {
  // Each module is "key,path,class".
  if (metadata.has("nn_module_stack"))
    for (StringRef module : llvm::split(metadata["nn_module_stack"].text(), ';'))
      if (!module.starts_with("_empty_nn_module_stack"))
        node.module = module.rsplit(',').first.rsplit(',').second;
  if (!metadata.has("stack_trace"))
    return;
  // Each frame is a line with its place, and then one with its code.
  for (StringRef frame, later = metadata["stack_trace"].text(); !later.empty();) {
    std::tie(frame, later) = later.ltrim().split('\n');
    auto [file, rest] = frame.substr(6).split("\", line ");
    if (unsigned line; frame.starts_with("File \"") && !rest.consumeInteger(10, line) &&
                       !file.starts_with("<eval_with_key>") && !file.starts_with("torch/") &&
                       (node.file.empty() || !file.contains("/torch/"))) {
      const StringRef code = later.split('\n').first.trim();
      std::tie(node.file, node.line) = std::pair(Text(file), line);
      node.code = code.starts_with("File \"") ? "" : code;
    }
  }
}

NodeDef readNode(Json json, Graph &graph) {
  NodeDef node;
  node.target = json["target"].text();
  for (Json input : json["inputs"].items())
    node.inputs.emplace_back(input["name"].text(), readUse(input["arg"], graph));
  for (Json item : json["outputs"].items()) {
    if (Argument output = readArgument(item, graph); output.kind == Argument::List)
      llvm::append_range(node.outputs, output.items);
    else
      node.outputs.push_back(output);
  }
  node.name = json.has("name")       ? json["name"].text()
              : node.outputs.empty() ? node.target
                                     : node.outputs[0].text;
  readOrigin(json["metadata"], node);
  return node;
}

Graph readGraph(Json json) {
  Graph graph;
  for (Json input : json["inputs"].items())
    graph.inputs.push_back(readArgument(input, graph));
  for (Json output : json["outputs"].items())
    graph.outputs.push_back(readUse(output, graph));
  const auto nodes = json["nodes"].items();
  checkNodeCount(llvm::size(nodes));
  for (Json node : nodes)
    graph.nodes.push_back(readNode(node, graph));
  for (auto [name, meta] : json["tensor_values"].members())
    graph.tensors[name] = readMeta(meta);
  for (auto [name, size] : json["sym_int_values"].members())
    if (size.has("as_expr"))
      graph.integers[name] = size["as_expr"]["expr_str"].text();
  return graph;
}

/// The parser recurses, so a deep document must not reach it.
bool nestsTooDeep(StringRef text) {
  constexpr int64_t kMostDepth = 200;
  int64_t depth = 0;
  bool inString = false;
  for (size_t i = 0; i < text.size() && depth <= kMostDepth; ++i) {
    const char c = text[i];
    i += c == '\\';
    inString ^= c == '"';
    depth += inString ? 0 : (c == '[' || c == '{') - (c == ']' || c == '}');
  }
  return depth > kMostDepth;
}

class ArchiveReader {
public:
  ArchiveReader(Bytes file, Archive &archive) : archive(archive) {
    // Since torch 2.8 everything lies in one folder, which is named after the file.
    const std::map<Text, ZipEntry> all = listZip(file);
    isFlat = all.contains(kFlatProgram);
    for (const auto &[name, entry] : all)
      entries[isFlat ? name : Text(StringRef(name).split('/').second)] = entry;
  }

  void read() {
    if (isFlat)
      archive.programs.push_back(readProgram("model", parse(kFlatProgram)));
    for (const auto &[path, entry] : entries)
      if (StringRef name = path; name.consume_front("models/") && name.consume_back(".json"))
        archive.programs.push_back(readProgram(name, parse(path)));
    if (archive.programs.empty())
      fail("it holds no exported program; write it with torch.export.save, not torch.save");
    if (entries.contains("byteorder") && textOf("byteorder") != "little")
      fail("big-endian archives are not supported");
  }

private:
  Bytes bytesOf(Text path) const {
    auto found = entries.find(path);
    if (found == entries.end())
      fail("the archive lacks '", path, "'");
    if (found->second.isCompressed)
      fail("'", path, "' is compressed, which torch.export.save never does");
    return found->second.data;
  }
  StringRef textOf(Text path) const {
    return {reinterpret_cast<const char *>(bytesOf(path).data()), bytesOf(path).size()};
  }

  Json parse(Text path) {
    if (nestsTooDeep(textOf(path)))
      fail("'", path, "' nests too deep");
    llvm::Expected<llvm::json::Value> document = llvm::json::parse(textOf(path));
    if (!document)
      fail("'", path, "': ", llvm::toString(document.takeError()));
    return {archive.documents.emplace_back(std::move(*document)), "the document"};
  }

  /// Before torch 2.9 all weights are in one pickle, and all constants in another.
  void readTensors(Text program, Text kind, SavedTensors &tensors) {
    const std::string folder = join({"data/", kind, "/"}),
                      pickle = !isFlat             ? join({folder, program, ".pt"})
                               : kind == "weights" ? "serialized_state_dict.pt"
                                                   : "serialized_constants.pt";
    if (isFlat || entries.contains(pickle))
      return readSavedTensors(bytesOf(pickle), "", tensors);
    for (auto [name, payload] :
         parse(join({folder, program, "_", kind, "_config.json"}))["config"].members()) {
      const Text file = payload["path_name"].text();
      if (!payload["use_pickle"].boolean())
        tensors[std::string(name)] =
            Weight{name, readMeta(payload["tensor_meta"]).asPairs(), bytesOf(join({folder, file}))};
      else if (!StringRef(file).contains("_obj_"))
        readSavedTensors(bytesOf(join({folder, file})), name, tensors);
    }
  }

  /// A graph takes a tensor subclass whole, and then reads the tensors that it wraps. Those become
  /// its inputs instead.
  void bindWeights(ExportedProgram &program, std::map<Text, std::string> names,
                   const SavedTensors &tensors) {
    Graph &graph = program.graph;
    std::erase_if(graph.nodes, [&](const NodeDef &node) {
      if (!StringRef(node.target).contains("export.access_subclass_inner_tensor") ||
          node.inputs.size() != 2 || node.outputs.size() != 1 ||
          !names.contains(node.inputs[0].second.text))
        return false;
      names[node.outputs[0].text] =
          join({names[node.inputs[0].second.text], ".", node.inputs[1].second.text});
      graph.inputs.push_back(node.outputs[0]);
      return true;
    });
    for (const auto &[input, name] : names) {
      auto found = tensors.find(name);
      if (found == tensors.end())
        fail("'", name, "' is missing, or is a pickled object that only its own code could read");
      if (const std::optional<Weight> &weight = found->second)
        program.weights[input] = {archive.names.insert(name).first->getKey(), weight->meta,
                                  weight->storage};
    }
    auto isWrapper = [&](const Argument &value) {
      return value.isValue() && names.contains(value.text) && !program.weights.contains(value.text);
    };
    std::erase_if(graph.inputs, isWrapper);
    for (const NodeDef &node : graph.nodes)
      for (const Argument &input : llvm::make_second_range(node.inputs))
        if (isWrapper(input))
          fail("'", names[input.text], "' is a tensor subclass, and only its own code could apply ",
               node.target, " to it");
  }

  void readSignature(Json signature, Text name, ExportedProgram &program) {
    SavedTensors tensors;
    readTensors(name, "constants", tensors);
    readTensors(name, "weights", tensors);
    std::map<Text, std::string> names;
    for (Json item : signature["input_specs"].items()) {
      auto [kind, spec] = item.choice();
      if (kind == "parameter" || kind == "buffer" || kind == "tensor_constant")
        names[spec["arg"]["name"].text()] = spec[join({kind, "_name"})].text();
      else if (kind != "user_input" && kind != "constant_input")
        fail("an input of the kind '", kind, "' is not supported");
    }
    bindWeights(program, std::move(names), tensors);
    for (Json item : signature["output_specs"].items()) {
      auto [kind, spec] = item.choice();
      if (StringRef of = kind; of.consume_back("_mutation"))
        program.outputs.push_back({spec[join({Text(of), "_name"})].text(), of == "user_input"});
      else if (kind == "user_output")
        program.outputs.emplace_back();
      else
        fail("an output of the kind '", kind, "' is not supported");
    }
    if (program.outputs.size() != program.graph.outputs.size())
      fail("the signature and the graph have different numbers of outputs");
  }

  ExportedProgram readProgram(Text name, Json json) {
    const std::string writer = json.has("torch_version")
                                   ? join({"torch ", json["torch_version"].text()})
                                   : "a torch before 2.6";
    try {
      return readParts(name, json);
    } catch (const ImportError &error) {
      fail(error.message, " (it is from ", writer, ")");
    }
  }

  ExportedProgram readParts(Text name, Json json) {
    if (const int64_t major = json["schema_version"]["major"].integer(); major != kSchemaVersion)
      fail("its schema has version ", major, ", and version ", kSchemaVersion,
           " is supported, which torch writes since 2.7");
    ExportedProgram program{std::string(name), readGraph(json["graph_module"]["graph"])};
    readSignature(json["graph_module"]["signature"], name, program);
    for (auto [symbol, range] : json["range_constraints"].members())
      program.ranges[symbol] = {range.has("min_val") ? range["min_val"].integer() : 0,
                                range.has("max_val") ? range["max_val"].integer() : INT64_MAX};
    if (json.has("guards_code"))
      for (Json guard : json["guards_code"].items())
        program.guards.push_back(guard.text());
    return program;
  }

  Archive &archive;
  std::map<Text, ZipEntry> entries;
  bool isFlat = false;
};

} // namespace

Archive::Archive(Bytes file) { ArchiveReader(file, *this).read(); }

} // namespace mlir::model::torch
