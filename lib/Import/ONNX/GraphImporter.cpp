#include "GraphImporter.h"
#include "Limits.h"
#include "model-mlir/Transforms/SpecializeDims.h"

#include "mlir/IR/Verifier.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>
#include <unordered_set>

namespace mlir::model::onnx {

constexpr int64_t kOldestOpset = 7, kNewestOpset = 29;

/// Whether opset 7 still has an operator as the first opset defined it.
static bool isAsInFirstOpset(Text name) {
  static const std::unordered_set<Text> names = {"ArgMax",
                                                 "ArgMin",
                                                 "Constant",
                                                 "Conv",
                                                 "ConvTranspose",
                                                 "DepthToSpace",
                                                 "Flatten",
                                                 "Gather",
                                                 "GlobalAveragePool",
                                                 "GlobalMaxPool",
                                                 "Hardmax",
                                                 "Identity",
                                                 "If",
                                                 "LRN",
                                                 "LogSoftmax",
                                                 "Loop",
                                                 "LpNormalization",
                                                 "MatMul",
                                                 "MaxPool",
                                                 "Not",
                                                 "Shape",
                                                 "Size",
                                                 "Slice",
                                                 "Softmax",
                                                 "Softplus",
                                                 "Softsign",
                                                 "SpaceToDepth",
                                                 "Squeeze",
                                                 "TopK",
                                                 "Transpose",
                                                 "Unsqueeze"};
  return names.contains(name) || name.starts_with("Reduce") || name.starts_with("Random");
}

static void checkDepth(unsigned depth) {
  constexpr unsigned kMaxDepth = 200;
  if (depth > kMaxDepth)
    fail("functions and graphs nest more than ", kMaxDepth, " deep");
}

const Handlers &allHandlers() {
  static const Handlers handlers = [] {
    Handlers ops;
    for (auto *add : {addAttentionOps, addBitOps, addControlOps, addElementwiseOps, addIndexOps,
                      addLayoutOps, addMicrosoftOps, addNeuralOps, addPackOps, addQuantizedOps,
                      addRecurrentOps, addReduceOps, addSequenceOps, addSignalOps, addWindowOps})
      add(ops);
    return ops;
  }();
  return handlers;
}

static std::string qualifiedName(const NodeProto &node) {
  return join({node.domain, node.domain.empty() ? "" : ".", node.opType});
}

static std::string nameOfNode(const NodeProto &node) {
  return std::string(!node.name.empty()     ? node.name
                     : node.outputs.empty() ? node.opType
                                            : node.outputs[0]);
}

void collectReads(const NodeProto &node, std::vector<Text> &names) {
  llvm::append_range(names, node.inputs);
  for (const AttributeProto &attribute : node.attributes) {
    for (const GraphProto &graph : attribute.graphs) {
      std::vector<Text> inner;
      std::unordered_set<Text> own;
      for (const NodeProto &nested : graph.nodes) {
        collectReads(nested, inner);
        own.insert(nested.outputs.begin(), nested.outputs.end());
      }
      for (const ValueInfoProto &output : graph.outputs)
        inner.push_back(output.name);
      for (const ValueInfoProto &input : graph.inputs)
        own.insert(input.name);
      for (const TensorProto &initializer : graph.initializers)
        own.insert(initializer.name);
      llvm::copy_if(inner, std::back_inserter(names),
                    [&](Text name) { return !own.contains(name); });
    }
  }
}

/// The nodes in their own order, except that each comes after those that it reads.
static std::vector<const NodeProto *> sortNodes(const GraphProto &graph) {
  enum State : uint8_t { New, Open, Done };
  std::unordered_map<Text, size_t> producers;
  for (auto [index, node] : llvm::enumerate(graph.nodes))
    for (Text output : node.outputs)
      if (!output.empty() && !producers.emplace(output, index).second)
        fail("two nodes give '", output, "'");
  std::vector<State> states(graph.nodes.size(), New);
  std::vector<const NodeProto *> sorted;
  std::vector<size_t> stack(graph.nodes.size());
  std::iota(stack.rbegin(), stack.rend(), 0);
  while (!stack.empty()) {
    const size_t index = stack.back();
    if (states[index] != New) {
      if (std::exchange(states[index], Done) == Open)
        sorted.push_back(&graph.nodes[index]);
      stack.pop_back();
      continue;
    }
    states[index] = Open;
    std::vector<Text> reads;
    collectReads(graph.nodes[index], reads);
    for (Text name : reads) {
      auto producer = producers.find(name);
      if (producer != producers.end() && states[producer->second] == Open)
        fail("the graph has a cycle through '", name, "'");
      if (producer != producers.end() && states[producer->second] == New)
        stack.push_back(producer->second);
    }
  }
  return sorted;
}

GraphImporter::GraphImporter(MLIRContext *context, const std::string &path,
                             const OnnxImportOptions &options)
    : builder(context), tensors(context, path), path(path), options(options) {}

const FunctionProto *GraphImporter::findFunction(const NodeProto &node) const {
  auto found = functions.find({node.domain, node.opType, node.overload});
  return found == functions.end() ? nullptr : found->second;
}

size_t GraphImporter::survey(const GraphProto &graph, Survey &found, unsigned level) const {
  checkDepth(level);
  size_t count = 0;
  for (const NodeProto &node : graph.nodes) {
    if (const FunctionProto *function = findFunction(node)) {
      if (!found.sizes.contains(function))
        found.sizes[function] = survey(function->body, found, level + 1);
      count += found.sizes[function];
    } else if (const std::string name = qualifiedName(node);
               !allHandlers().contains(name) && !llvm::is_contained(options.customOps, name)) {
      found.unsupported[name].push_back(nameOfNode(node));
    }
    for (const AttributeProto &attribute : node.attributes)
      for (const GraphProto &nested : attribute.graphs)
        count += survey(nested, found, level + 1);
    checkNodeCount(++count);
  }
  return count;
}

const Item &GraphImporter::lookUp(Scope &scope, Text name) {
  for (Scope *at = &scope; at; at = at->parent)
    if (auto found = at->values.find(name); found != at->values.end())
      return found->second;
  fail("nothing defines '", name, "'");
}

static RankedTensorType declaredType(MLIRContext *context, const ValueInfoProto &info) {
  if (info.otherKind)
    fail("'", info.name, "' is ", info.otherKind, ", and a model takes and gives only tensors");
  if (!info.shape || info.shape->size() > kMaxRank)
    fail("'", info.name, "' needs a declared shape, of rank ", kMaxRank, " at most");
  Shape shape, known;
  for (const Dimension &dim : *info.shape) {
    shape.push_back(std::max(dim.size, kDynamic));
    known.push_back(std::max<int64_t>(dim.size, 1));
  }
  if (!byteSize(DType::F64, known.span()))
    fail("'", info.name, "' is too large");
  try {
    return tensorType(context, dtypeFor(info.dataType), shape);
  } catch (const ImportError &error) {
    fail("'", info.name, "': ", error.message);
  }
}

func::FuncOp GraphImporter::declareMain(ArrayRef<const ValueInfoProto *> inputs) {
  MLIRContext *context = builder.getContext();
  auto types = llvm::map_to_vector(
      inputs, [&](const ValueInfoProto *input) -> Type { return declaredType(context, *input); });
  auto function = func::FuncOp::create(builder, builder.getUnknownLoc(), "main",
                                       builder.getFunctionType(types, {}));
  llvm::StringMap<Interval> ranges;
  for (StringRef dim : options.dims)
    ranges[dim.rsplit('=').first] = parseRange(dim.rsplit('=').second).value_or(Interval());
  SmallVector<DictionaryAttr> attributes;
  for (const ValueInfoProto *input : inputs) {
    NamedAttrList list;
    list.set(kNameAttr, builder.getStringAttr(input->name));
    SmallVector<Attribute> dims;
    for (auto [axis, dim] : llvm::enumerate(*input->shape)) {
      // Some exporters give every unknown size the same placeholder, which promises no equality.
      const bool isNamed = !llvm::is_contained<Text>({"", "?", "-1", "None"}, dim.symbol);
      const std::string name = isNamed ? std::string(dim.symbol) : join({input->name, ".", axis});
      if (const Interval range = ranges.lookup(name); dim.size < 0)
        dims.push_back(DimAttr::get(context, builder.getStringAttr(name),
                                    std::max<int64_t>(range.min, 0), range.max));
    }
    if (!dims.empty())
      list.set(kDimsAttr, builder.getArrayAttr(dims));
    attributes.push_back(list.getDictionary(context));
  }
  function.setAllArgAttrs(attributes);
  separate(function, separations);
  builder.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

void GraphImporter::callFunction(Node &node, const FunctionProto &function) {
  std::map<Text, int64_t> opsets = function.opsets;
  opsets.insert(node.scope.opsets->begin(), node.scope.opsets->end());
  Scope scope{nullptr, &opsets, node.attributes, llvm::hash_combine(node.scope.call, &node.proto)};
  for (const auto &[name, attribute] : node.attributes)
    node.ignore({name});
  for (const AttributeProto &attribute : function.defaults)
    scope.attributes.emplace(attribute.name, &attribute);
  node.outputItems(import(function.body, scope,
                          llvm::map_to_vector(llvm::seq(function.body.inputs.size()),
                                              [&](size_t i) { return node.item(i); })));
}

void GraphImporter::callCustom(Node &node) {
  NamedAttrList settings;
  for (const auto &[name, given] : node.attributes) {
    switch (given->type) {
    case AttributeProto::Int:
      settings.set(name, builder.getI64IntegerAttr(node.integer(name)));
      break;
    case AttributeProto::Float:
      settings.set(name, builder.getF32FloatAttr(float(node.real(name))));
      break;
    case AttributeProto::String: settings.set(name, builder.getStringAttr(node.text(name))); break;
    case AttributeProto::Ints:
      settings.set(name, builder.getDenseI64ArrayAttr(node.integers(name)));
      break;
    case AttributeProto::Floats:
      settings.set(name, builder.getDenseF32ArrayAttr(node.reals(name)));
      break;
    default: break;
    }
  }
  SmallVector<Type> types;
  for (Text name : node.proto.outputs) {
    auto infos =
        llvm::concat<const ValueInfoProto>(node.scope.graph->outputs, node.scope.graph->valueInfos);
    auto info = llvm::find_if(
        infos, [&](const ValueInfoProto &candidate) { return candidate.name == name; });
    if (info == infos.end())
      fail("the graph must declare the type of '", name, "', which a custom operator gives");
    types.push_back(declaredType(builder.getContext(), *info));
  }
  node.outputs(CustomOp::create(builder, node.location, types, qualifiedName(node.proto),
                                node.inputsFrom(0), settings.getDictionary(builder.getContext()))
                   .getResults());
}

void GraphImporter::importNode(const NodeProto &proto, Scope &scope) {
  // The survey counted a graph that is passed to a function only once.
  checkNodeCount(++nodesImported);
  auto opset = scope.opsets->find(proto.domain);
  const int64_t version = opset == scope.opsets->end() ? 0 : opset->second;
  Node node(*this, scope, proto, version, NameLoc::get(builder.getStringAttr(nameOfNode(proto))));
  const std::string name = qualifiedName(proto);
  if (const FunctionProto *function = findFunction(proto))
    callFunction(node, *function);
  else if (llvm::is_contained(options.customOps, name))
    callCustom(node);
  else if (proto.domain.empty() &&
           (version < (isAsInFirstOpset(name) ? 1 : kOldestOpset) || version > kNewestOpset))
    fail("opset ", version, " is not supported; ", kOldestOpset, " to ", kNewestOpset, " are");
  else if (!allHandlers().contains(name))
    fail("the operator is not supported");
  else
    allHandlers().at(name)(node);
  node.finish();
  for (auto [output, value] : llvm::zip(proto.outputs, node.results))
    scope.values[output] = value;
}

ElementsAttr GraphImporter::read(const TensorProto &initializer) {
  try {
    return tensors.read(initializer);
  } catch (const ImportError &error) {
    fail("initializer '", initializer.name, "': ", error.message);
  }
}

static size_t countMisfits(ArrayRef<ValueInfoProto> declared, const Scope &scope) {
  return llvm::count_if(declared, [&](const ValueInfoProto &info) {
    auto found = scope.values.find(info.name);
    return info.shape && found != scope.values.end() && found->second.tensor &&
           size_t(rankOf(found->second.tensor)) != info.shape->size();
  });
}

Items GraphImporter::import(const GraphProto &graph, Scope scope, ArrayRef<Item> inputs) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  checkDepth(depth);
  scope.graph = &graph;
  for (const TensorProto &initializer : graph.initializers) {
    Item &item = scope.values[initializer.name];
    if (isa_and_present<BlockArgument>(item.tensor))
      continue;
    item = GraphBuilder(builder, NameLoc::get(builder.getStringAttr(initializer.name)))
               .constant(read(initializer));
    if (isNibbleType(initializer.dataType))
      nibbles.insert(item.tensor);
  }
  auto open = llvm::filter_to_vector(graph.inputs, [&](const ValueInfoProto &input) {
    return !scope.values.contains(input.name);
  });
  if (open.size() != inputs.size())
    fail("a graph takes ", open.size(), " inputs, but gets ", inputs.size());
  for (auto [input, value] : llvm::zip(open, inputs))
    if (!scope.values.emplace(input.name, value).second)
      fail("two inputs are named '", input.name, "'");
  ++position.back();
  position.insert(position.end(), {0, 0});
  for (const NodeProto *node : sortNodes(graph)) {
    ++position[position.size() - 2];
    position.back() = 0;
    try {
      importNode(*node, scope);
    } catch (const ImportError &error) {
      fail("node '", nameOfNode(*node), "' (", qualifiedName(*node), "): ", error.message);
    }
  }
  position.resize(position.size() - 2);
  if (depth == 1)
    misfits = {countMisfits(graph.outputs, scope), countMisfits(graph.valueInfos, scope)};
  Items outputs;
  for (const ValueInfoProto &output : graph.outputs)
    if (!outputs.emplace_back(lookUp(scope, output.name)))
      fail("output '", output.name, "' has no value");
  return outputs;
}

/// The initializers that are inputs too, and are meant as defaults. Old files had to list every
/// weight so, and some exporters still do.
static std::unordered_set<Text> findDefaults(const ModelProto &model) {
  std::unordered_set<Text> inputs, listed;
  for (const ValueInfoProto &input : model.graph.inputs)
    inputs.insert(input.name);
  for (const TensorProto &initializer : model.graph.initializers)
    if (inputs.contains(initializer.name))
      listed.insert(initializer.name);
  const bool listsAll = listed.size() == model.graph.initializers.size();
  bool listsWeight = false;
  for (const NodeProto &node : model.graph.nodes) {
    const StringRef type = node.opType;
    if (llvm::any_of(std::array{"Conv", "Dequantize", "Gemm", "GRU", "LSTM", "MatMul", "RNN"},
                     [&](StringRef part) { return type.contains(part); }))
      for (Text weight : ArrayRef(node.inputs)
                             .take_front(4)
                             .drop_front(!node.inputs.empty() && !type.contains("Dequantize")))
        listsWeight |= listed.erase(weight) > 0;
  }
  if (model.irVersion < 4 || (listsAll && listsWeight))
    listed.clear();
  return listed;
}

static bool fitsDeclaration(const TensorProto &tensor, const ValueInfoProto &info) {
  return info.shape && tensor.dataType == info.dataType && !isNibbleType(info.dataType) &&
         llvm::equal(tensor.dims, *info.shape, [](int64_t size, const Dimension &dim) {
           return dim.size < 0 || dim.size == size;
         });
}

OwningOpRef<ModuleOp> GraphImporter::attempt() {
  nibbles.clear();
  nodesImported = 0;
  position = {0};
  std::unordered_map<Text, const TensorProto *> initializers;
  for (const TensorProto &initializer : model.graph.initializers)
    initializers[initializer.name] = &initializer;
  SmallVector<const ValueInfoProto *> inputs, defaulted;
  const std::unordered_set<Text> defaults = findDefaults(model);
  for (const ValueInfoProto &input : model.graph.inputs) {
    if (!initializers.contains(input.name))
      inputs.push_back(&input);
    // One that an operator needs as a constant stays one.
    else if (defaults.contains(input.name) && fitsDeclaration(*initializers[input.name], input) &&
             guesses.ask({&input, 0, 0}, true))
      defaulted.push_back(&input);
  }
  const size_t required = inputs.size();
  inputs.append(defaulted);

  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  builder.setInsertionPointToStart(module->getBody());
  func::FuncOp function = declareMain(inputs);
  analysis.emplace(function, ShapeAnalysis::Options{.learn = false});
  Scope scope{nullptr, &model.opsets};
  const ValueRange arguments = function.getArguments();
  for (auto [index, input] : llvm::drop_begin(llvm::enumerate(inputs), required)) {
    function.setArgAttr(index, kDefaultAttr, read(*initializers[input->name]));
    scope.values[input->name] = arguments[index];
  }
  SmallVector<Value> outputs;
  for (const Item &output : import(model.graph, std::move(scope),
                                   llvm::to_vector_of<Item>(arguments.take_front(required)))) {
    const Text name = model.graph.outputs[outputs.size()].name;
    if (!output.tensor || output.isPresent)
      fail("output '", name, "' is ", output.isPresent ? "an optional" : "a sequence",
           ", and a model takes and gives only tensors");
    if (output.rankVaries)
      fail("the rank of output '", name, "' depends on data");
    if (nibbles.contains(output.tensor))
      fail("output '", name, "' has 4 bits, which only values inside a model may have");
    outputs.push_back(output.tensor);
  }
  func::ReturnOp::create(builder, builder.getUnknownLoc(), outputs);
  function.setType(
      builder.getFunctionType(function.getArgumentTypes(), ValueRange(outputs).getTypes()));
  function.setAllResultAttrs(
      llvm::map_to_vector(model.graph.outputs, [&](const ValueInfoProto &output) {
        return builder.getDictionaryAttr(
            builder.getNamedAttr(kNameAttr, builder.getStringAttr(output.name)));
      }));
  // Attributes and shapes that were constant operands leave their constants unused.
  function.walk([](ConstantOp constant) {
    if (constant.use_empty())
      constant.erase();
  });
  return module;
}

OwningOpRef<ModuleOp> GraphImporter::bestAttempt() {
  OwningOpRef<ModuleOp> module;
  std::string problem;
  Guesses::Score best;
  guesses.search(
      [&] {
        try {
          OwningOpRef<ModuleOp> made = attempt();
          position = {SIZE_MAX, SIZE_MAX - misfits[0], SIZE_MAX - misfits[1]};
          if (position > best)
            module = std::move(made);
        } catch (const ImportError &error) {
          problem = position > best ? error.message : problem;
        }
        best = std::max(best, position);
        return position;
      },
      {SIZE_MAX, SIZE_MAX, SIZE_MAX});
  if (!module)
    fail(problem);
  return module;
}

OwningOpRef<ModuleOp> GraphImporter::run() {
  const Bytes file = tensors.map(path);
  model = parseModel({reinterpret_cast<const char *>(file.data()), file.size()}, [&](Text skipped) {
    if (skipped.size() > 65536)
      releasePages(builder.getContext(), std::as_bytes(std::span(skipped)));
  });
  for (const FunctionProto &function : model.functions)
    functions.emplace(std::tuple(function.domain, function.name, function.overload), &function);
  Survey found;
  survey(model.graph, found, 1);
  std::string list;
  for (const auto &[name, nodes] : found.unsupported)
    list += join({"\n  ", name, ", at node '", nodes[0], "'",
                  nodes.size() > 1 ? join({" and ", nodes.size() - 1, " more"}) : ""});
  if (!list.empty())
    fail("these operators are not supported:", list);

  OwningOpRef<ModuleOp> module = bestAttempt();
  separations = findUnrelated(*module->getOps<func::FuncOp>().begin());
  try {
    return separations.empty() ? std::move(module) : bestAttempt();
  } catch (const ImportError &) {
    // A rank or a constant came of the equal sizes, so the names do relate their axes.
    return module;
  }
}

} // namespace mlir::model::onnx

namespace mlir::model {

OwningOpRef<ModuleOp> importOnnx(const std::string &path, MLIRContext *context,
                                 const OnnxImportOptions &options) {
  context->loadDialect<ModelDialect>();
  try {
    OwningOpRef<ModuleOp> module = onnx::GraphImporter(context, path, options).run();
    return succeeded(verify(*module)) ? std::move(module) : nullptr;
  } catch (const ImportError &error) {
    emitError(UnknownLoc::get(context)) << path << ": " << error.message;
    return nullptr;
  }
}

std::vector<std::string> supportedOnnxOps() {
  std::vector<std::string> names;
  for (const auto &entry : onnx::allHandlers())
    names.push_back(entry.first);
  return names;
}

} // namespace mlir::model
