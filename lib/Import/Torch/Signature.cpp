#include "Signature.h"
#include "ImportError.h"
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
    min = min == 2 && max == INT64_MAX ? 0 : min;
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
      types.push_back(tensorType(context, meta.dtype(), meta.shape()));
      for (auto [axis, size] : llvm::enumerate(meta.sizes))
        if (!size.expression.empty())
          dims.push_back(
              describeSize(context, program, size.expression, join({input->text, ".", axis})));
    } else {
      types.push_back(
          tensorType(context, input->kind == Argument::SymFloat ? DType::F64 : DType::I64, {}));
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

void require(func::FuncOp function, ShapeAnalysis &analysis, Dim condition) {
  if (!condition.isSymbolic() || analysis.dependsOn(condition, {}))
    return;
  OpBuilder builder = OpBuilder::atBlockBegin(&function.front());
  GraphBuilder b(builder, builder.getUnknownLoc());
  auto spelled = analysis.materialize(b, condition).getDefiningOp<ComputeShapeOp>();
  if (!spelled)
    return;
  SmallVector<Attribute> symbols, assumptions;
  for (auto [input, axis] : llvm::zip(spelled.getInputs(), spelled.getAxes()))
    if (auto argument = dyn_cast<BlockArgument>(input))
      symbols.push_back(
          dimsOfArgument(
              function,
              argument.getArgNumber())[llvm::count(sizesOf(input).slice(0, axis), kDynamic)]
              .getSymbol());
  if (auto earlier = function->getAttrOfType<ArrayAttr>(kAssumeAttr))
    llvm::append_range(assumptions, earlier);
  auto assumption =
      AssumeAttr::get(b.context(), builder.getArrayAttr(symbols), spelled.getCodeAttr());
  if (symbols.size() == spelled.getNumOperands() && !llvm::is_contained(assumptions, assumption)) {
    assumptions.push_back(assumption);
    function->setAttr(kAssumeAttr, builder.getArrayAttr(assumptions));
  }
  spelled.erase();
}

std::vector<Text> requireGuards(func::FuncOp function, ShapeAnalysis &analysis,
                                const ExportedProgram &program) {
  std::vector<std::pair<Text, Dim>> sizes;
  std::map<std::string, Dims> shapes;
  for (auto [input, argument] : llvm::zip(userInputs(program), function.getArguments())) {
    const Dims &shape = shapes[std::string(input->text)] = analysis.shapeOf(argument);
    for (size_t axis = 0; axis < shape.size(); ++axis)
      if (Text expression = program.graph.metaOf(input->text).sizes[axis].expression;
          !expression.empty())
        sizes.emplace_back(expression, shape[axis]);
  }
  std::map<Text, Dim> symbols;
  for (auto [expression, size] : sizes)
    if (std::optional<Linear> linear = asLinear(expression);
        linear && (linear->isSymbol() || !symbols.contains(linear->symbol)))
      symbols[linear->symbol] = floorDiv(size - linear->offset, linear->factor);

  auto symbol = [&](Text name) {
    if (!symbols.contains(name))
      fail("no input has the size '", name, "'");
    return symbols[name];
  };
  auto input = [&](Text path, int64_t axis) {
    auto found = shapes.find(StringRef(path).lower());
    if (found == shapes.end() || uint64_t(axis) >= found->second.size())
      fail("there is no such input");
    return found->second[axis];
  };
  for (auto [expression, size] : sizes)
    require(function, analysis, equal(size, evaluateSize(expression, {symbol})));
  std::vector<Text> unchecked;
  for (StringRef guard : program.guards) {
    try {
      // The others are on constants, and on strides, which a program's inputs do not have.
      if (guard.contains(".size()") && !guard.contains(".stride()"))
        require(function, analysis, evaluateSize(guard, {symbol, input}));
    } catch (const ImportError &) {
      unchecked.push_back(guard);
    }
  }
  return unchecked;
}

} // namespace mlir::model::torch
