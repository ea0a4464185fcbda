#include "GraphImporter.h"

namespace mlir::model::onnx {

Node::Node(GraphImporter &importer, Scope &scope, const NodeProto &proto, int64_t opset,
           Location location)
    : ImportBuilder(importer.builder, location, *importer.analysis), importer(importer),
      scope(scope), proto(proto), opset(opset), results(proto.outputs.size()),
      inputsRead(proto.inputs.size()) {
  for (Text name : proto.inputs)
    inputs.push_back(name.empty() ? Item() : importer.lookUp(scope, name));
  for (const AttributeProto &given : proto.attributes) {
    if (given.reference.empty())
      attributes[given.name] = &given;
    else if (auto bound = scope.attributes.find(given.reference); bound != scope.attributes.end())
      attributes[given.name] = bound->second;
  }
}

Item Node::item(size_t index) {
  if (index >= inputs.size())
    return {};
  inputsRead[index] = true;
  return inputs[index];
}

bool Node::hidesRank(Value operand) const {
  // Of its second input, it reads only the element type.
  if (proto.opType == "CastLike")
    return !inputs[0].rankVaries;
  return llvm::is_contained<Text>({"Add", "And", "Div", "Equal", "Greater", "Less", "Max", "Min",
                                   "Mul", "Or", "Pow", "Sub", "Where"},
                                  proto.opType) &&
         llvm::any_of(inputs, [&](const Item &other) {
           return other.tensor && !other.rankVaries && rankOf(other.tensor) >= rankOf(operand);
         });
}

Item Node::content(size_t index) {
  Item given = item(index);
  if (!given.tensor && !given.sequence)
    fail("input ", index, given ? " is an empty optional" : " is missing");
  if (given.rankVaries && !hidesRank(given.tensor))
    fail("the rank of input ", index, " depends on data");
  if (Value isPresent = std::exchange(given.isPresent, {}))
    require(isPresent, "an optional is empty");
  return given;
}

Sequence &Node::sequence(size_t index) {
  if (!content(index).sequence)
    fail("input ", index, " must be a sequence");
  return *inputs[index].sequence;
}

Value Node::optional(size_t index) { return item(index) ? input(index) : Value(); }

Value Node::input(size_t index) {
  if (!content(index).tensor)
    fail("input ", index, " must be a tensor, but is a sequence");
  return inputs[index].tensor;
}

Value Node::input(size_t index, int64_t least, int64_t most) {
  if (int64_t rank = rankOf(input(index)); rank < least || rank > most)
    fail("input ", index, " cannot have rank ", rank);
  return input(index);
}

SmallVector<Value> Node::inputsFrom(size_t first) {
  SmallVector<Value> values;
  for (size_t i = first; i < inputs.size(); ++i)
    values.push_back(input(i));
  return values;
}

void Node::refuseInput(size_t index, const char *what) {
  if (optional(index))
    fail(what, " is not supported");
}

IntList Node::constantInput(size_t index, const char *what) {
  std::optional<IntList> values = tryInts(input(index));
  if (!values)
    fail(what, " must be constant");
  return *values;
}

void Node::output(Value value, size_t index) {
  if (index < results.size())
    results[index] = value;
}

void Node::outputs(ValueRange values) {
  for (auto [index, value] : llvm::enumerate(values))
    output(value, index);
}

void Node::outputItems(ArrayRef<Item> items) {
  for (auto [result, given] : llvm::zip(results, items))
    result = given;
}

bool Node::guess(bool likely, int64_t question) {
  return importer.guesses.ask({&proto, scope.call, question}, likely);
}

const AttributeProto *Node::attribute(Text name, int64_t type) {
  auto found = attributes.find(name);
  if (found == attributes.end())
    return nullptr;
  if (type && found->second->type && found->second->type != type)
    fail("attribute '", name, "' has the wrong type");
  attributesRead.insert(found->first);
  return found->second;
}

template <typename T> static T required(Text name, std::optional<T> otherwise) {
  if (!otherwise)
    fail("attribute '", name, "' is missing");
  return *otherwise;
}

int64_t Node::integer(Text name, std::optional<int64_t> otherwise) {
  const AttributeProto *given = attribute(name, AttributeProto::Int);
  return !given ? required(name, otherwise) : given->ints.empty() ? 0 : given->ints[0];
}

double Node::real(Text name, std::optional<double> otherwise) {
  const AttributeProto *given = attribute(name, AttributeProto::Float);
  return !given ? required(name, otherwise) : given->floats.empty() ? 0 : given->floats[0];
}

StringRef Node::text(Text name, std::optional<StringRef> otherwise) {
  const AttributeProto *given = attribute(name, AttributeProto::String);
  return !given                   ? required(name, otherwise)
         : given->strings.empty() ? StringRef()
                                  : StringRef(given->strings[0]);
}

IntList Node::integers(Text name, std::optional<IntList> otherwise) {
  const AttributeProto *given = attribute(name, AttributeProto::Ints);
  return given ? IntList(given->ints.begin(), given->ints.end())
               : required(name, std::move(otherwise));
}

ArrayRef<float> Node::reals(Text name) {
  const AttributeProto *given = attribute(name, AttributeProto::Floats);
  return given ? ArrayRef(given->floats) : ArrayRef<float>();
}

const GraphProto &Node::graph(Text name) {
  const AttributeProto *given = attribute(name, AttributeProto::Graph);
  if (!given || given->graphs.empty())
    fail("attribute '", name, "' is missing");
  return given->graphs[0];
}

Value Node::tensor(Text name) {
  const AttributeProto *given = attribute(name, AttributeProto::Tensor);
  if (!given || !given->tensor)
    fail("attribute '", name, "' is missing");
  Value value = constant(importer.tensors.read(*given->tensor));
  if (isNibbleType(given->tensor->dataType))
    importer.nibbles.insert(value);
  return value;
}

void Node::ignore(std::initializer_list<Text> names) {
  for (Text name : names)
    attribute(name);
}

void Node::expect(Text name, int64_t value) {
  if (integer(name, value) != value)
    fail("attribute '", name, "' is supported only as ", value);
}

Value Node::listOperand(Text name, size_t index, int64_t since) {
  return opset >= since ? optional(index) : has(name) ? ints(integers(name)) : Value();
}

void Node::finish() {
  for (const auto &[name, given] : attributes)
    if (!attributesRead.contains(name))
      fail("attribute '", name, "' is not supported");
  for (size_t i = 0; i < inputs.size(); ++i)
    if (inputs[i] && !inputsRead[i])
      fail("input ", i, " is not supported");
  for (size_t i = 0; i < results.size(); ++i)
    if (wants(i) && !results[i])
      fail("output ", i, " is not supported");
}

} // namespace mlir::model::onnx
