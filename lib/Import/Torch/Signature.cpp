#include "Signature.h"
#include "SizeText.h"

#include <set>

namespace mlir::model::torch {
namespace {

/// A size that is `factor * symbol + offset`, as torch.export.Dim allows.
struct Linear {
  Text symbol;
  int64_t factor, offset;

  bool isSymbol() const { return factor == 1 && offset == 0; }
};

std::optional<Linear> asLinear(Text expression) {
  std::set<Text> symbols;
  auto at = [&](int64_t value) {
    return evaluateSize(expression, {[&](Text name) { return symbols.insert(name), Dim(value); }});
  };
  const Dim offset = at(0), factor = at(1) - offset;
  if (symbols.size() != 1 || !factor.isKnown() || factor.value() < 1 ||
      llvm::any_of(std::array<Text, 5>{"Div", "Mod", "Max", "Min", "Pow"},
                   [&](Text name) { return expression.find(name) != Text::npos; }))
    return std::nullopt;
  return Linear{*symbols.begin(), factor.value(), offset.value()};
}

DimAttr describeSize(MLIRContext *context, const ExportedProgram &program, Text expression,
                     std::string name) {
  int64_t min = 0, max = INT64_MAX;
  if (std::optional<Linear> linear = asLinear(expression)) {
    if (auto range = program.ranges.find(linear->symbol); range != program.ranges.end())
      std::tie(min, max) = range->second;
    // Tracing takes every size for 2 or more, but PyTorch runs the graph on less.
    min = min == 2 ? 0 : min;
    const Dim low = Dim(min) * linear->factor + linear->offset,
              high = Dim(max) * linear->factor + linear->offset;
    min = low.isKnown() ? std::max<int64_t>(low.value(), 0) : 0;
    max = high.isKnown() && max != INT64_MAX ? high.value() : INT64_MAX;
    name = linear->isSymbol() ? std::string(linear->symbol) : name;
  }
  if (min > max)
    fail("dimension '", name, "' cannot be from ", min, " to ", max);
  return DimAttr::get(context, StringAttr::get(context, name), min, max);
}

} // namespace

SmallVector<const Argument *> userInputs(const ExportedProgram &program) {
  SmallVector<const Argument *> inputs;
  for (const Argument &input : program.graph.inputs)
    if (input.isValue() && !program.weights.contains(input.text))
      inputs.push_back(&input);
  return inputs;
}

void noteLayout(const TensorMeta &meta, NamedAttrList &attributes, MLIRContext *context) {
  if (meta.isComplex())
    attributes.set(kComplexAttr, UnitAttr::get(context));
  else if (meta.isChannelsLast() && !meta.isDense(iota(0, int64_t(meta.sizes.size()))))
    attributes.set(kChannelsLastAttr, UnitAttr::get(context));
}

func::FuncOp declareFunction(OpBuilder &builder, StringRef name, const ExportedProgram &program) {
  MLIRContext *context = builder.getContext();
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attributes;
  for (const Argument *input : userInputs(program)) {
    NamedAttrList list;
    list.set(kNameAttr, builder.getStringAttr(input->text));
    SmallVector<Attribute> dims;
    if (input->kind == Argument::Tensor) {
      const TensorMeta &meta = program.graph.metaOf(input->text);
      types.push_back(tensorType(context, meta.dtype(), meta.asPairs().shape()));
      noteLayout(meta, list, context);
      for (auto [axis, size] : llvm::enumerate(meta.sizes))
        if (!size.expression.empty())
          dims.push_back(
              describeSize(context, program, size.expression, join({input->text, ".", axis})));
    } else {
      types.push_back(tensorType(context,
                                 input->kind == Argument::SymFloat  ? DType::F64
                                 : input->kind == Argument::SymBool ? DType::Bool
                                                                    : DType::I64,
                                 {}));
    }
    if (!dims.empty())
      list.set(kDimsAttr, builder.getArrayAttr(dims));
    attributes.push_back(list.getDictionary(context));
  }
  auto function = func::FuncOp::create(builder, builder.getUnknownLoc(), name,
                                       builder.getFunctionType(types, {}));
  function.setAllArgAttrs(attributes);
  builder.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

namespace {

/// Finds the inputs' sizes, and the integers among them, by the names that guards use.
class InputSizes {
public:
  InputSizes(ImportBuilder &b, func::FuncOp function, const ExportedProgram &program) : b(b) {
    unsigned next = 0;
    for (const Argument &input : program.graph.inputs) {
      if (input.isValue() && program.weights.contains(input.text))
        continue;
      flat.emplace_back(&input, input.isValue() ? function.getArgument(next++) : Value());
      byName[input.text] = flat.size() - 1;
      if (input.kind == Argument::Tensor)
        for (auto [size, dim] :
             llvm::zip(program.graph.metaOf(input.text).sizes, b.dims(flat.back().second)))
          add(size.expression, dim);
      else if (input.kind == Argument::SymInt)
        integers.push_back(add(program.graph.integers.lookup(input.text), at(flat.size() - 1, {})));
    }
  }

  Dim evaluate(Text text) {
    auto symbol = [&](Text name) {
      if (!symbols.contains(name))
        fail("no input has the size '", name, "'");
      return symbols[name];
    };
    auto input = [&](ArrayRef<StringRef> path, std::optional<int64_t> axis) {
      return at(indexOf(path), axis);
    };
    return evaluateSize(text, {symbol, input, &b});
  }

  /// Each with the expression that it was traced as.
  std::vector<std::pair<Text, Dim>> sizes, integers;

private:
  std::pair<Text, Dim> add(Text expression, Dim size) {
    if (expression.empty())
      return {expression, size};
    if (std::optional<Linear> linear = asLinear(expression);
        linear && (linear->isSymbol() ? isDirect.insert(linear->symbol).second
                                      : !symbols.contains(linear->symbol)))
      symbols[linear->symbol] = floorDiv(size - linear->offset, linear->factor);
    return sizes.emplace_back(expression, size);
  }

  /// A strict export numbers the inputs. Otherwise the graph's name is the path as an identifier,
  /// with a number after it if that is one of Python's own.
  size_t indexOf(ArrayRef<StringRef> path) const {
    if (size_t index; path.size() == 2 && path[0] == "flat_args" &&
                      !path[1].getAsInteger(10, index) && index < flat.size())
      return index;
    std::string name = StringRef(llvm::join(path, "_")).lower();
    std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
    for (const std::string &candidate : {name, name + "_1"})
      if (auto found = byName.find(candidate); found != byName.end())
        return found->second;
    fail("there is no input '", name, "'");
  }

  Dim at(size_t index, std::optional<int64_t> axis) {
    const auto [input, value] = flat[index];
    if (axis && input->kind == Argument::Tensor)
      return b.dims(value)[b.axisIn(*axis, rankOf(value))];
    if (!axis && (input->kind == Argument::Int || input->kind == Argument::Bool))
      return input->integer;
    if (axis || (input->kind != Argument::SymInt && input->kind != Argument::SymBool))
      fail("an input is not of the kind that it reads");
    return b.elements(value)[0];
  }

  ImportBuilder &b;
  std::vector<std::pair<const Argument *, Value>> flat;
  std::map<Text, size_t> byName;
  std::map<Text, Dim> symbols;
  std::set<Text> isDirect;
};

} // namespace

void requireGuards(ImportBuilder &b, func::FuncOp function, const ExportedProgram &program) {
  InputSizes inputs(b, function, program);
  for (auto [expression, size] : inputs.sizes)
    b.require(equal(size, inputs.evaluate(expression)),
              "the inputs' sizes do not agree as they did when the graph was traced");
  for (auto [expression, integer] : inputs.integers) {
    const std::optional<Linear> linear = expression.empty() ? std::nullopt : asLinear(expression);
    auto range =
        linear && linear->isSymbol() ? program.ranges.find(linear->symbol) : program.ranges.end();
    if (range == program.ranges.end())
      continue;
    // PyTorch checks no lower bound under 3.
    if (const int64_t min = range->second.first; min > 2)
      b.require(lessEqual(min, integer), join({"an integer input must be at least ", min}));
    if (const int64_t max = range->second.second; max != INT64_MAX)
      b.require(lessEqual(integer, max), join({"an integer input must be at most ", max}));
  }
  for (StringRef guard : program.guards) {
    // A program's inputs are dense.
    if (guard.contains(".stride()") || guard.contains(".storage_offset()"))
      continue;
    // Python compares with the largest size to rule out an overflow, which a program checks anyway.
    if (guard.contains("<= 9223372036854775807 + "))
      continue;
    const std::string condition = join({"the graph holds only if ", Text(guard)});
    try {
      b.require(inputs.evaluate(guard), condition);
    } catch (const ImportError &error) {
      fail(condition, ", which a program cannot check: ", error.message);
    }
  }
}

} // namespace mlir::model::torch
