#include "GraphImporter.h"
#include "Complex.h"
#include "Signature.h"

namespace mlir::model::torch {

const Handlers &allHandlers() {
  static const Handlers handlers = [] {
    Handlers ops;
    for (auto *add : {addControlOps, addCreationOps, addElementwiseOps, addIndexOps, addLayoutOps,
                      addNeuralOps, addRecurrentOps, addReduceOps, addViewOps, addWindowOps,
                      addAlgebraOps, addFourierOps, addResampleOps, addScatterOps, addSearchOps,
                      addVisionOps, addComplexOps, addExpertOps, addQuantizedOps})
      add(ops);
    return ops;
  }();
  return handlers;
}

namespace {
struct Form {
  const std::function<void(Node &)> *handler = nullptr;
  bool isInPlace = false, copies = false;
};
} // namespace

static Form formOf(const Graph &graph, const NodeDef &node) {
  StringRef target = node.target;
  if (target.consume_front("torch.ops.") && target.count('.') == 2)
    target = target.rsplit('.').first;
  auto find = [prefix = hasComplexNumbers(graph, node) ? kComplexPrefix : ""](StringRef name) {
    auto found = allHandlers().find(join({prefix, Text(name)}));
    return found == allHandlers().end() ? nullptr : &found->second;
  };
  if (find(target))
    return {find(target)};
  if (target.consume_back("_copy"))
    return {find(target), false, true};
  return target.consume_back("_") ? Form{find(target), true} : Form();
}

void findUnsupported(const Graph &graph, std::map<Text, std::vector<const NodeDef *>> &found) {
  for (const NodeDef &node : graph.nodes) {
    if (!formOf(graph, node).handler)
      found[node.target].push_back(&node);
    for (const auto &[name, input] : node.inputs)
      if (input.graph)
        findUnsupported(*input.graph, found);
  }
}

static std::string nameOfNode(const NodeDef &node) {
  return join({node.module, node.module.empty() ? "" : "/", node.name});
}

std::string describe(const NodeDef &node) {
  constexpr size_t kMostCode = 200;
  return join({"node '", nameOfNode(node), "'",
               node.file.empty() ? "" : join({" at ", node.file, ":", node.line}),
               node.code.empty() ? "" : join({" `", node.code.substr(0, kMostCode), "`"})});
}

void GraphImporter::importNode(const NodeDef &def, Scope &scope) {
  const Location line = def.file.empty()
                            ? builder.getUnknownLoc()
                            : FileLineColLoc::get(builder.getStringAttr(def.file), def.line, 0);
  Node &node = nodes.emplace_back(*this, scope, def,
                                  NameLoc::get(builder.getStringAttr(nameOfNode(def)), line));
  const Form form = formOf(scope.graph, def);
  node.isInPlace = form.isInPlace;
  node.copies = form.copies;
  (*form.handler)(node);
  node.finish();
}

Node &GraphImporter::again(const Node &node) {
  Node &other = nodes.emplace_back(*this, node.scope, node.def, node.location);
  other.isInPlace = node.isInPlace;
  other.copies = node.copies;
  return other;
}

SmallVector<Variable *> GraphImporter::import(const Graph &graph, ArrayRef<Variable *> inputs) {
  if (inputs.size() != graph.inputs.size())
    fail("a graph takes ", graph.inputs.size(), " inputs, but gets ", inputs.size());
  Scope scope{graph};
  for (auto [input, variable] : llvm::zip(graph.inputs, inputs))
    scope.variables[input.text] = variable;
  for (const NodeDef &node : graph.nodes) {
    try {
      importNode(node, scope);
    } catch (const ImportError &error) {
      fail(describe(node), " (", node.target, "): ", error.message);
    }
  }
  const NodeDef end;
  Node numbers(*this, scope, end, builder.getUnknownLoc());
  return llvm::map_to_vector(graph.outputs, [&](const Argument &output) -> Variable * {
    if (output.kind == Argument::None || output.kind == Argument::String)
      return nullptr;
    return output.isValue() ? &scope.lookUp(output.text)
                            : &variables.emplace_back(numbers.valueOf(output));
  });
}

Variable &GraphImporter::bind(const Weight &weight) {
  Variable *&variable = bound[weights.idOf(weight)];
  if (!variable)
    variable = &variables.emplace_back([this, &weight] {
      ImportBuilder b(builder, NameLoc::get(builder.getStringAttr(weight.name)), *analysis);
      return weights.load(b, weight);
    });
  return *variable;
}

SmallVector<Weights::Id> GraphImporter::written() const {
  SmallVector<Weights::Id> ids;
  for (auto [id, variable] : bound)
    if (variable->wasWritten())
      ids.push_back(id);
  return ids;
}

void GraphImporter::finish(ArrayRef<Variable *> inputs, ArrayRef<Variable *> outputs) {
  std::map<Text, Variable *> targets[2];
  for (auto [input, variable] : llvm::zip(program.graph.inputs, inputs)) {
    auto weight = program.weights.find(input.text);
    const bool isInput = weight == program.weights.end();
    targets[isInput][isInput ? input.text : weight->second.name] = variable;
  }
  SmallVector<Value> results;
  SmallVector<NamedAttrList> attributes;
  auto addResult = [&](Value value, Text name, const Argument &declared) {
    results.push_back(value);
    attributes.emplace_back().set(kNameAttr, builder.getStringAttr(name));
    if (declared.kind == Argument::Tensor)
      noteLayout(program.graph.metaOf(declared.text), attributes.back(), builder.getContext());
  };
  SmallVector<std::pair<Variable *, Value>> writes;
  for (auto [spec, output, variable] : llvm::zip(program.outputs, program.graph.outputs, outputs)) {
    if (variable && spec.target.empty()) {
      addResult(variable->read(),
                output.isValue() ? std::string(output.text) : join({"output", results.size()}),
                output);
    } else if (Variable *target = targets[spec.isInput][spec.target]; target && variable) {
      writes.emplace_back(target, variable->read());
    } else if (variable) {
      fail("an output is written to '", spec.target, "', which the graph does not have");
    }
  }
  for (auto [target, value] : writes)
    target->write(value);
  for (Weights::Id id : written()) {
    ImportBuilder b(builder, NameLoc::get(builder.getStringAttr(id->name)), *analysis);
    weights.store(b, id, bound[id]->read());
  }
  // A program leaves its caller's tensors alone, so it returns what the graph wrote to them.
  for (auto [number, input] : llvm::enumerate(userInputs(program))) {
    Variable &variable = *targets[1][input->text];
    if (!variable.wasWritten())
      continue;
    size_t index = llvm::find(results, variable.read()) - results.begin();
    if (index == results.size() || attributes[index].get(kWritesAttr)) {
      index = results.size();
      addResult(variable.read(), input->text, *input);
      attributes[index].set(kExtraAttr, builder.getUnitAttr());
    }
    attributes[index].set(kWritesAttr, builder.getI64IntegerAttr(int64_t(number)));
  }
  func::ReturnOp::create(builder, builder.getUnknownLoc(), results);
  function.setType(
      builder.getFunctionType(function.getArgumentTypes(), ValueRange(results).getTypes()));
  function.setAllResultAttrs(llvm::map_to_vector(
      attributes, [&](NamedAttrList &list) { return list.getDictionary(builder.getContext()); }));
}

void GraphImporter::run(StringRef name) {
  const OpBuilder::InsertionGuard guard(builder);
  function = declareFunction(builder, name, program);
  analysis.emplace(function, ShapeAnalysis::Options{.learn = false});
  ImportBuilder guards(builder, NameLoc::get(builder.getStringAttr("a guard")), *analysis);
  requireGuards(guards, function, program);
  SmallVector<Variable *> inputs;
  unsigned next = 0;
  for (const Argument &input : program.graph.inputs) {
    auto weight = program.weights.find(input.text);
    inputs.push_back(!input.isValue() ? nullptr
                     : weight != program.weights.end()
                         ? &bind(weight->second)
                         : &variables.emplace_back(Value(function.getArgument(next++))));
  }
  // Outside the graph, a complex tensor is one of pairs.
  SmallVector<Variable *> parts = inputs;
  for (auto [input, variable] : llvm::zip(program.graph.inputs, parts))
    if (variable && isComplex(program.graph, input))
      variable = &viewAsComplex(*this, NameLoc::get(builder.getStringAttr(input.text)), *variable);
  SmallVector<Variable *> outputs = import(program.graph, parts);
  for (auto [output, variable] : llvm::zip(program.graph.outputs, outputs))
    if (variable && variable->imaginary)
      variable = &viewAsPairs(*this, NameLoc::get(builder.getStringAttr(output.text)), *variable);
  finish(inputs, outputs);
}

} // namespace mlir::model::torch
