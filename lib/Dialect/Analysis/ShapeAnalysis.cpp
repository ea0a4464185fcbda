#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"
#include "model-mlir/Dialect/Analysis/OperationShapes.h"

#include "llvm/ADT/MapVector.h"

namespace mlir::model {

std::string argumentName(FunctionOpInterface function, unsigned index) {
  auto name = function.getArgAttrOfType<StringAttr>(index, kNameAttr);
  return name ? name.str() : join({"input", index});
}

SmallVector<DimAttr> dimsOfArgument(FunctionOpInterface function, unsigned index) {
  if (auto dims = function.getArgAttrOfType<ArrayAttr>(index, kDimsAttr))
    return llvm::to_vector(dims.getAsRange<DimAttr>());
  SmallVector<DimAttr> dims;
  MLIRContext *context = function.getContext();
  for (auto [axis, size] : llvm::enumerate(sizesOf(function.getArgumentTypes()[index])))
    if (size == kDynamic)
      dims.push_back(DimAttr::get(
          context, StringAttr::get(context, join({argumentName(function, index), ".", axis})), 0,
          INT64_MAX));
  return dims;
}

SmallVector<AssumeAttr> assumptionsOf(FunctionOpInterface function) {
  auto all = function->getAttrOfType<ArrayAttr>(kAssumeAttr);
  if (!all)
    return {};
  DenseSet<Attribute> symbols;
  for (unsigned index = 0; index < function.getNumArguments(); ++index)
    for (DimAttr dim : dimsOfArgument(function, index))
      symbols.insert(dim.getSymbol());
  return llvm::filter_to_vector(all.getAsRange<AssumeAttr>(), [&](AssumeAttr assumption) {
    return llvm::all_of(assumption.getSymbols(),
                        [&](Attribute symbol) { return symbols.contains(symbol); });
  });
}

/// Runs one operator's shape rule on symbolic dimensions.
class ShapeAnalysis::Rule final : public OperationShapes {
public:
  Rule(ShapeAnalysis &analysis, Operation *op, const OpInfo &info)
      : OperationShapes(op, info), analysis(analysis) {}

  Dims shape(size_t operand) override { return analysis.shapeOf(info.operands[operand]); }
  Dim element(size_t operand, size_t index) override {
    const auto &elements = analysis.factsOf(info.operands[operand]).elements;
    if (elements && index < elements->size())
      return analysis.algebra.resolve((*elements)[index]);
    std::optional<IntList> constant = constantInts(info.operands[operand]);
    return constant && index < constant->size() ? (*constant)[index] : analysis.algebra.newSymbol();
  }
  Dim unknown() override { return analysis.algebra.newSymbol({0, INT64_MAX}); }

  /// With an entry of 0 the input is empty, so a copied size that is not 0 makes the reshape fail
  /// unless a second entry is 0 as well. Assuming that away leaves the entries as they stand.
  void assumeNonEmpty() {
    const Dims from = shape(0);
    Dims to;
    for (size_t i = 0; i < std::min(length(1), kMaxRank); ++i)
      to.push_back(element(1, i));
    if (!product(from).is(product(to)) ||
        llvm::any_of(to, [&](Dim dim) { return dim.is(0) || analysis.bounds(dim).min < 0; }))
      return;
    for (size_t i = 0; i < std::min(from.size(), to.size()); ++i)
      if (const Dim size = select(equal(to[i], 0), from[i], to[i]); !size.is(to[i]))
        analysis.learn(op,
                       analysis.bounds(from[i]).min > 0 ? notEqual(to[i], 0) : equal(size, to[i]));
  }

private:
  void leaveOpen(ExprOp relation, Dim a, Dim b, const char *) override {
    if (relation == ExprOp::Equal)
      analysis.learn(op, equal(a, b));
  }

  ShapeAnalysis &analysis;
};

ShapeAnalysis::ShapeAnalysis(FunctionOpInterface function, Options options)
    : function(function), options(options) {
  if (function.isExternal())
    return;
  bindArguments();
  visitRegion(function.getFunctionBody());
}

void ShapeAnalysis::bindArguments() {
  DenseMap<StringAttr, Interval> ranges;
  for (unsigned index = 0; index < function.getNumArguments(); ++index) {
    for (DimAttr dim : dimsOfArgument(function, index)) {
      Interval &range = ranges[dim.getSymbol()];
      range = {std::max(range.min, dim.getMin()), std::min(range.max, dim.getMax())};
    }
  }
  DenseMap<StringAttr, Dim> symbols;
  for (BlockArgument argument : function.getArguments()) {
    if (argument.getArgNumber() >= function.getNumArguments())
      break;
    SmallVector<DimAttr> dims = dimsOfArgument(function, argument.getArgNumber());
    const DimAttr *next = dims.begin();
    Dims shape;
    for (int64_t size : sizesOf(argument)) {
      shape.push_back(size);
      if (size != kDynamic)
        continue;
      StringAttr name = next++->getSymbol();
      if (!symbols.contains(name))
        if (std::optional<SymbolId> id =
                algebra.asSymbol(symbols[name] = algebra.newSymbol(ranges[name])))
          argumentSymbols[*id] = name;
      shape.back() = symbols[name];
    }
    define(argument, shape);
  }
  for (AssumeAttr assumption : assumptionsOf(function)) {
    std::array<Dim, kMaxExprStack> stack;
    evaluate(
        assumption.getCondition().asArrayRef(),
        [&](size_t leaf) { return symbols[cast<StringAttr>(assumption.getSymbols()[leaf])]; },
        stack);
    algebra.assume(stack[0]);
  }
}

bool ShapeAnalysis::learn(Operation *op, Dim condition) {
  if (!options.learn || op->getBlock() != &function.front() ||
      !algebra.allSymbols(condition, [&](SymbolId id) { return argumentSymbols.contains(id); }) ||
      !algebra.assume(condition))
    return false;
  learned.push_back(condition);
  return true;
}

bool ShapeAnalysis::recordAssumptions() {
  if (learned.empty())
    return false;
  Builder builder(function);
  SmallVector<Attribute> assumptions;
  if (auto earlier = function->getAttrOfType<ArrayAttr>(kAssumeAttr))
    llvm::append_range(assumptions, earlier);
  for (Dim condition : std::exchange(learned, {})) {
    llvm::SetVector<Attribute> names;
    std::vector<int64_t> code;
    algebra.emit(condition, code, [&](SymbolId id) {
      names.insert(argumentSymbols[id]);
      return llvm::find(names, argumentSymbols[id]) - names.begin();
    });
    auto assumption =
        AssumeAttr::get(builder.getContext(), builder.getArrayAttr(names.getArrayRef()),
                        builder.getDenseI64ArrayAttr(code));
    if (!llvm::is_contained(assumptions, assumption))
      assumptions.push_back(assumption);
  }
  ArrayAttr list = builder.getArrayAttr(assumptions);
  const bool changed = function->getAttr(kAssumeAttr) != list;
  function->setAttr(kAssumeAttr, list);
  return changed;
}

/// Gives an expression whose symbols all have roots: itself, or a symbol rooted here.
Dim ShapeAnalysis::rootedAt(Dim dim, Root root) {
  if (!dim.isFault() && algebra.allSymbols(dim, [&](SymbolId id) { return roots.contains(id); }))
    return dim;
  Interval range = algebra.bounds(dim);
  if (root.axis >= 0 && range.min < 0)
    dim = algebra.newSymbol({0, range.max < 1 ? INT64_MAX : range.max});
  else if (!algebra.asSymbol(dim))
    dim = algebra.newSymbol(range);
  if (std::optional<SymbolId> id = algebra.asSymbol(dim))
    roots[*id] = root;
  return dim;
}

void ShapeAnalysis::define(Value value, std::optional<Dims> shape,
                           std::optional<SmallVector<Dim>> elements) {
  Facts result;
  for (auto [axis, size] : llvm::enumerate(sizesOf(value))) {
    Dim dim = shape && axis < shape->size() ? (*shape)[axis] : Dim::fault(Dim::Mismatch);
    result.shape.push_back(
        size != kDynamic && !dim.isKnown() ? size : rootedAt(dim, {value, int64_t(axis)}));
  }
  if (isa<ShapeType>(value.getType()) && tracksElements(value.getType())) {
    result.elements.emplace();
    for (int64_t i = 0; i < result.shape[0].value(); ++i)
      result.elements->push_back(
          rootedAt(elements ? (*elements)[i] : Dim::fault(Dim::Mismatch), {value, ~i}));
  } else if (elements && !dependsOn(*elements, {})) {
    result.elements.emplace(elements->begin(), elements->end());
  }
  facts[value] = std::move(result);
}

const ShapeAnalysis::Facts &ShapeAnalysis::factsOf(Value value) {
  if (!facts.contains(value)) {
    // An operator that a rewrite made since: its operands are known, or are as new as it is.
    if (Operation *op = value.getDefiningOp(); op && function && !op->getNumRegions())
      visit(op);
    else
      define(value, std::nullopt);
  }
  return facts.find(value)->second;
}

void ShapeAnalysis::forget(Operation *op) {
  for (Value result : op->getResults())
    facts.erase(result);
  for (Region &region : op->getRegions())
    forget(region);
}

void ShapeAnalysis::forget(Region &region) {
  for (Block &block : region) {
    for (Value argument : block.getArguments())
      facts.erase(argument);
    for (Operation &op : block)
      forget(&op);
  }
}

void ShapeAnalysis::transfer(Value from, Value to) {
  Facts known = factsOf(from);
  for (Dim dim : known.shape)
    if (std::optional<SymbolId> id = algebra.asSymbol(dim); id && roots[*id].value == from)
      roots[*id].value = to;
  facts[to] = std::move(known);
}

void ShapeAnalysis::visitRegion(Region &region) {
  for (Operation &op : region.getOps())
    visit(&op);
}

static bool isEmptyStack(LoopOp loop, OpResult result) {
  const std::optional<IntList> trips = constantInts(loop.getTrips());
  return result.getResultNumber() >= loop.getCarried().size() && trips && trips->size() == 1 &&
         trips->front() == 0;
}

void ShapeAnalysis::visitStructure(Operation *op) {
  if (!isa<DelegateOp>(op))
    for (Region &region : op->getRegions())
      visitRegion(region);
  for (OpResult result : op->getResults()) {
    std::optional<Dims> shape;
    std::optional<SmallVector<Dim>> elements;
    if (isa<IfOp>(op)) {
      auto yielded = [&](unsigned region) {
        return shapeOf(op->getRegion(region).front().back().getOperand(result.getResultNumber()));
      };
      shape = yielded(0);
      for (auto [dim, other] : llvm::zip(*shape, yielded(1)))
        dim = dim.is(other) ? dim : Dim::fault(Dim::Mismatch);
    } else if (auto loop = dyn_cast<LoopOp>(op); loop && isEmptyStack(loop, result)) {
      shape = Dims{Dim(0)};
    } else if (std::optional<IntList> values =
                   tracksElements(result.getType()) ? constantInts(result) : std::nullopt) {
      elements.emplace(values->begin(), values->end());
    }
    define(result, shape, elements);
  }
}

void ShapeAnalysis::visit(Operation *op) {
  if (!defOf(op))
    return visitStructure(op);
  const OpInfo info(op);
  Rule rule(*this, op, info);
  if (auto reshape = dyn_cast<ReshapeOp>(op);
      reshape && options.assumeNonEmpty && reshape.getZeroCopies())
    rule.assumeNonEmpty();
  Status status = rule.run(info.def);
  for (auto [result, dims] : llvm::zip(op->getResults(), rule.results))
    for (auto [stated, dim] : llvm::zip(sizesOf(result), dims))
      if (status.ok() && stated != kDynamic && dim.isKnown() && !dim.is(stated))
        status = makeError("a size is ", dim.value(), ", but its type says ", stated);
  if (!status.ok()) {
    failed.emplace_back(op, status.message());
    return visitStructure(op);
  }
  for (auto [result, dims] : llvm::zip(op->getResults(), rule.results)) {
    define(result, dims);
    if (Type type = refinedType(result); op->getNumResults() == 1 && tracksElements(type))
      if (std::optional<SmallVector<Dim>> elements = computeElements(op, info, sizesOf(type)))
        define(result, dims, elements);
  }
}

Dims ShapeAnalysis::shapeOf(Value value) {
  Dims shape = factsOf(value).shape;
  for (Dim &dim : shape)
    dim = algebra.resolve(dim);
  return shape;
}

std::optional<SmallVector<Dim>> ShapeAnalysis::elementsOf(Value value) {
  const auto &elements = factsOf(value).elements;
  if (!elements)
    return std::nullopt;
  return SmallVector<Dim>(
      llvm::map_range(*elements, [&](Dim dim) { return algebra.resolve(dim); }));
}

Type ShapeAnalysis::refinedType(Value value) {
  if (!isTensorOf(value.getType(), kAnyType))
    return value.getType();
  Shape shape;
  for (Dim dim : shapeOf(value))
    shape.push_back(dim.isKnown() && dim.value() >= 0 ? dim.value() : kDynamic);
  return shape == sizesOf(value)
             ? value.getType()
             : mostStatic(value.getType(), tensorType(value.getContext(), dtypeOf(value), shape));
}

bool ShapeAnalysis::tracksElements(Type type) {
  constexpr int64_t kMostBytes = 32;
  return (isa<ShapeType>(type) || isTensorOf(type, kIndexTypes | kBoolType)) &&
         byteSize(DType::U8, sizesOf(type).span()).value_or(INT64_MAX) <= kMostBytes;
}

bool ShapeAnalysis::dependsOn(ArrayRef<Dim> dims, Value value) {
  return llvm::any_of(dims, [&](Dim dim) {
    return dim.isFault() || !algebra.allSymbols(dim, [&](SymbolId id) {
      return roots.contains(id) && roots[id].value != value;
    });
  });
}

ShapeAnalysis::Encoding ShapeAnalysis::encode(ArrayRef<Dim> dims) {
  Encoding encoding;
  SmallVector<SymbolId> leaves;
  for (Dim dim : dims) {
    algebra.emit(dim, encoding.code, [&](SymbolId id) {
      if (!llvm::is_contained(leaves, id)) {
        leaves.push_back(id);
        encoding.inputs.push_back(roots[id].value);
        encoding.axes.push_back(roots[id].axis);
      }
      return llvm::find(leaves, id) - leaves.begin();
    });
  }
  return encoding;
}

bool ShapeAnalysis::isMaterialized(ComputeShapeOp op, ArrayRef<Dim> dims) {
  Encoding encoding = encode(dims);
  return !encoding.inputs.empty() && llvm::equal(encoding.inputs, op.getInputs()) &&
         encoding.axes == op.getAxes() && ArrayRef(encoding.code) == op.getCode();
}

Value ShapeAnalysis::materialize(GraphBuilder &b, ArrayRef<Dim> dims, Type type) {
  type = type ? type : ShapeType::get(b.context(), dims.size());
  Encoding encoding = encode(dims);
  if (!encoding.inputs.empty())
    return ComputeShapeOp::create(b.builder, b.location, type, encoding.inputs, encoding.axes,
                                  encoding.code);
  IntList values = llvm::map_to_vector(dims, [](Dim dim) { return dim.value(); });
  return isa<ShapeType>(type) ? b.shape(values) : b.ints(values, dtypeOf(type), sizesOf(type));
}

} // namespace mlir::model
