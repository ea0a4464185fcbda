#include "GraphImporter.h"

namespace mlir::model::torch {

Variable &Scope::lookUp(Text name) const {
  Variable *found = variables.lookup(name);
  if (!found)
    fail("nothing defines '", name, "'");
  return *found;
}

void addAten(Handlers &ops, std::initializer_list<Text> names,
             const std::function<void(Node &)> &handler) {
  for (Text name : names)
    ops[join({"aten.", name})] = handler;
}

Value broadcastLike(Node &n, Value value, Value model) {
  value = n.cast(n.squeeze(value, iota(0, rankOf(value) - rankOf(model))), dtypeOf(model));
  return isStatic(sizesOf(model)) && sizesOf(value) == sizesOf(model)
             ? value
             : n.expand(value, n.dims(model));
}

Node::Node(GraphImporter &importer, Scope &scope, const NodeDef &def, Location location)
    : ImportBuilder(importer.builder, location, *importer.analysis), importer(importer),
      scope(scope), def(def), read(def.inputs.size()) {}

const Argument &Node::argument(Key key) {
  static const Argument none;
  for (auto [index, input] : llvm::enumerate(def.inputs)) {
    if (key.position < 0 ? input.first == key.name : int(index) == key.position) {
      read.set(index);
      return input.second;
    }
  }
  return none;
}

static std::string nameOfKey(Key key) {
  return key.position < 0 ? join({"'", key.name, "'"}) : join({key.position});
}

const Argument &Node::required(Key key) {
  if (!has(key))
    fail("argument ", nameOfKey(key), " is missing");
  return argument(key);
}

void Node::ignore(std::initializer_list<Key> keys) {
  for (Key key : keys)
    argument(key);
}

bool Node::isData(const Argument &given) const {
  static constexpr Text kNames[] = {"append",  "fill_value", "input", "other",
                                    "prepend", "s",          "self",  "source",
                                    "src",     "tensors",    "value", "values"};
  return llvm::any_of(def.inputs, [&](const auto &input) {
    return llvm::is_contained(kNames, input.first) &&
           (&input.second == &given ||
            llvm::is_contained(llvm::make_pointer_range(input.second.items), &given));
  });
}

Variable &Node::lookUp(const Argument &given) {
  Variable &whole = scope.lookUp(given.text);
  if (shown != ImaginaryPart || !isData(given))
    return whole;
  return whole.imaginary ? *whole.imaginary
                         : importer.variables.emplace_back(
                               expand(scalarLike(whole.read(), 0), dims(whole.read())));
}

Variable &Node::variable(Key key) {
  if (!required(key).isValue())
    fail("argument ", nameOfKey(key), " must be a tensor");
  return lookUp(argument(key));
}

SmallVector<Variable *> Node::variables(Key key) {
  if (required(key).kind != Argument::List)
    return {&variable(key)};
  return llvm::map_to_vector(argument(key).items, [&](const Argument &item) {
    if (!item.isValue())
      fail("argument ", nameOfKey(key), " must hold tensors");
    return &lookUp(item);
  });
}

const TensorMeta &Node::meta(Key key) { return scope.graph.metaOf(required(key).text); }

Value Node::naturalIndices(Key key) {
  Value given = tensor(key);
  requireNatural(given);
  return given;
}

SmallVector<Value> Node::tensors(Key key) {
  return llvm::map_to_vector(required(key).items, [&](const Argument &item) {
    return item.kind == Argument::None ? Value() : valueOf(item);
  });
}

Value Node::valueOf(const Argument &given) {
  if (shown != Whole && isData(given) &&
      (given.kind == Argument::Complex || (shown == ImaginaryPart && !given.isValue())))
    return scalar(DType::F64, shown == RealPart ? given.real : given.imaginary);
  switch (given.kind) {
  case Argument::Int: return ints(given.integer, DType::I64, Shape());
  case Argument::Float: return scalar(DType::F64, given.real);
  case Argument::Bool: return scalar(DType::Bool, given.real);
  default: break;
  }
  if (!given.isValue())
    fail("an argument must be a tensor or a real number");
  return lookUp(given).read();
}

Value Node::operand(Key key, DType type) {
  const Argument &given = required(key);
  if (shown != Whole)
    return cast(valueOf(given), type);
  if (given.kind == Argument::Int)
    return ints(given.integer, type, Shape());
  return given.kind == Argument::Float ? scalar(type, given.real) : cast(valueOf(given), type);
}

int64_t Node::integer(Key key, std::optional<int64_t> otherwise) {
  const Dim value = otherwise && !has(key) ? *otherwise : sizeOf(required(key));
  if (!value.isKnown())
    fail("argument ", nameOfKey(key), " must be static");
  return value.value();
}

double Node::real(Key key, std::optional<double> otherwise) {
  if (otherwise && !has(key))
    return *otherwise;
  std::optional<double> value =
      required(key).isValue() ? tryScalar(tensor(key)) : argument(key).real;
  if (!value)
    fail("argument ", nameOfKey(key), " must be static");
  return *value;
}

IntList Node::integers(Key key) {
  return llvm::map_to_vector(sizes(key), [&](Dim value) {
    if (!value.isKnown())
      fail("argument ", nameOfKey(key), " must be static");
    return value.value();
  });
}

Dim Node::sizeOf(const Argument &given) {
  if (given.kind == Argument::Int || given.kind == Argument::Bool)
    return given.integer;
  const DimList list = elements(valueOf(given));
  if (list.size() != 1)
    fail("an argument must be one integer");
  return list[0];
}

Dim Node::size(Key key, std::optional<Dim> otherwise) {
  return otherwise && !has(key) ? *otherwise : sizeOf(required(key));
}

DimList Node::sizes(Key key) {
  const Argument &given = argument(key);
  if (given.kind != Argument::List)
    return has(key) ? DimList{sizeOf(given)} : DimList();
  return llvm::map_to_vector(given.items, [&](const Argument &item) { return sizeOf(item); });
}

DType Node::resultType(size_t index) const {
  if (index >= numOutputs())
    fail("the node has too few outputs");
  switch (def.outputs[index].kind) {
  case Argument::Tensor: return scope.graph.metaOf(def.outputs[index].text).dtype();
  case Argument::Float:
  case Argument::SymFloat: return DType::F64;
  case Argument::Bool:
  case Argument::SymBool: return DType::Bool;
  default: return DType::I64;
  }
}

bool Node::wants(size_t index) const {
  return index < numOutputs() && scope.graph.used.contains(def.outputs[index].text);
}

/// Gives a value the type that the graph declares.
Value Node::conform(Value value, size_t index) {
  // PyTorch takes a float to a narrow integer through a wide one, so it wraps.
  if (isFloat(dtypeOf(value)) && contains(kIntegerTypes, resultType(index)) &&
      byteWidth(resultType(index)) < sizeof(int32_t))
    value = cast(value, DType::I64);
  value = cast(value, resultType(index));
  if (def.outputs[index].kind != Argument::Tensor)
    return value;
  const Shape declared = scope.graph.metaOf(def.outputs[index].text).shape();
  const Type type = tensorType(context(), dtypeOf(value), declared);
  if (!areCompatible(type, value.getType()))
    fail("the result is ", describe(value), ", but the graph declares ",
         Piece::sizes(declared.span()));
  if (mostStatic(type, value.getType()) == value.getType())
    return value;
  auto refined = RefineOp::create(builder, location, mostStatic(type, value.getType()), value);
  refine(refined);
  return refined;
}

void Node::output(Value value) {
  if (!value)
    return results.push_back(nullptr);
  value = conform(value, results.size());
  if (isInPlace)
    variable(0).write(value);
  output(isInPlace ? variable(0) : importer.variables.emplace_back(value));
}

void Node::output(Value real, Value imaginary) {
  imaginary = conform(imaginary, results.size());
  output(real);
  if (!isInPlace)
    lastResult().pairWith(importer.variables.emplace_back(imaginary));
  else if (lastResult().imaginary)
    lastResult().imaginary->write(imaginary);
  else
    fail("a complex result is written to a real tensor");
}

void Node::outputSqueezed(Value value) {
  resultType(results.size());
  const bool isScalar = scope.graph.metaOf(def.outputs[results.size()].text).sizes.empty();
  output(isScalar ? squeeze(value, iota(0, rankOf(value))) : value);
}

void Node::pairResults(const Node &other) {
  for (auto [real, imaginary] : llvm::zip(results, other.results))
    real->pairWith(*imaginary);
}

void Node::outputView(const Variable::Take &take, Variable::PutBack putBack) {
  if (copies)
    return output(take(self()));
  if (!putBack)
    putBack = [this, take](Value base, Value viewed) {
      Value places = take(viewAs(indices(productOf(dims(base))), base));
      return viewAs(op<ScatterElementsOp>(reshape(base, -1), reshape(places, -1),
                                          reshape(viewed, -1), /*axis=*/0),
                    base);
    };
  if (scatters) {
    Value base = self();
    return output(putBack(base, operand("src", dtypeOf(base))));
  }
  outputViewOf(variable(0), take, std::move(putBack));
}

void Node::outputViewOf(Variable &base, const Variable::Take &take, Variable::PutBack putBack) {
  // A view is first taken here, while the scope that declares its type is alive.
  auto checked = [this, take, index = results.size(), isFirst = true](Value whole) mutable {
    return std::exchange(isFirst, false) ? conform(take(whole), index) : take(whole);
  };
  output(importer.variables.emplace_back(base, checked, std::move(putBack)));
  results.back()->read();
}

void Node::finish() {
  // The graph declares each result's type, and a program has one device and one layout.
  ignore({"dtype", "device", "layout", "pin_memory", "memory_format", "non_blocking"});
  for (auto [index, input] : llvm::enumerate(def.inputs))
    if (!read[index] && input.second.kind != Argument::None)
      fail("argument '", input.first, "' is not supported");
  for (auto [index, named] : llvm::enumerate(def.outputs)) {
    Variable *result = index < results.size() ? results[index] : nullptr;
    if (!result && wants(index))
      fail("output ", index, " is not supported");
    scope.variables[named.text] = result;
  }
}

} // namespace mlir::model::torch
