#include "ImportBuilder.h"
#include "model-mlir/Transforms/FoldConstants.h"

#include <numeric>

namespace mlir::model {

/// MLIR's builder and verifier have both returned when this throws.
void ImportBuilder::accept(Operation *op, const Status &status) {
  std::string problem;
  if (!status.ok()) {
    const auto types =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) { return describe(operand); });
    problem = join({status.message(), " (", defOf(op)->name, " of ", llvm::join(types, ", "), ")"});
  } else {
    ScopedDiagnosticHandler quiet(context(),
                                  [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
    (void)op->getName().verifyInvariants(op);
  }
  if (!problem.empty()) {
    op->erase();
    fail(problem);
  }
  refine(op);
}

void ImportBuilder::refine(Operation *op) {
  analysis.visit(op);
  for (Value result : op->getResults())
    result.setType(analysis.refinedType(result));
}

Value ImportBuilder::evaluate(Value value, unsigned depth, DenseMap<Value, Value> &known) {
  constexpr size_t kMostBytes = 1 << 16;
  constexpr unsigned kMostDepth = 64;
  if (isConstant(value) || known.contains(value))
    return isConstant(value) ? value : known[value];
  known[value] = {};
  if (std::optional<DimList> elements = analysis.elementsOf(value);
      elements && llvm::all_of(*elements, std::mem_fn(&Dim::isKnown)))
    return known[value] = analysis.materialize(*this, *elements, value.getType());
  Operation *op = value.getDefiningOp();
  if (!defOf(op) || !isMemoryEffectFree(op) || depth > kMostDepth)
    return {};
  SmallVector<Value> operands = OpInfo(op).operands;
  for (Value &operand : llvm::make_filter_range(operands, [](Value given) { return given; })) {
    operand = evaluate(operand, depth + 1, known);
    if (!operand)
      return {};
  }
  std::optional<SmallVector<ElementsAttr>> results = evaluateOnConstants(op, operands, kMostBytes);
  return results
             ? known[value] = constant((*results)[llvm::cast<OpResult>(value).getResultNumber()])
             : Value();
}

Value ImportBuilder::tryConstant(Value value) {
  DenseMap<Value, Value> known;
  return evaluate(value, 0, known);
}

std::optional<IntList> ImportBuilder::tryInts(Value value) {
  return sizesOf(value) == Shape{0} ? IntList() : constantInts(tryConstant(value));
}

std::optional<double> ImportBuilder::tryScalar(Value value) {
  return constantScalar(tryConstant(value));
}

DimList ImportBuilder::dims(Value value) {
  const Dims shape = literal.shapeOf(value);
  return {shape.begin(), shape.end()};
}

DimList ImportBuilder::elements(Value list) {
  if (std::optional<IntList> known = tryInts(list))
    return {known->begin(), known->end()};
  std::optional<DimList> symbols = literal.elementsOf(toShape(list));
  if (!symbols)
    fail("a list of sizes is too long");
  return *symbols;
}

static void checkSizes(ShapeAnalysis &analysis, ArrayRef<Dim> sizes) {
  for (Dim size : sizes)
    if (analysis.dependsOn(size, {}))
      fail(size.isFault() ? size.describeFault() : "a size is too complicated");
}

Value ImportBuilder::shapeOf(ArrayRef<Dim> sizes) {
  checkSizes(literal, sizes);
  return literal.materialize(*this, sizes);
}

Value ImportBuilder::tensorOf(ArrayRef<Dim> values, bool scalar) {
  checkSizes(literal, values);
  return literal.materialize(
      *this, values,
      tensorType(context(), DType::I64, scalar ? Shape() : Shape{int64_t(values.size())}));
}

Value ImportBuilder::toShape(Value list) {
  if (std::optional<IntList> known = constantInts(list))
    return shape(*known);
  return op<ToShapeOp>(cast(list, DType::I64));
}

bool ImportBuilder::assume(Dim condition) {
  auto function = dyn_cast_or_null<func::FuncOp>(builder.getBlock()->getParentOp());
  auto spelled = function && !analysis.dependsOn(condition, {})
                     ? analysis.materialize(*this, condition).getDefiningOp<ComputeShapeOp>()
                     : nullptr;
  if (!spelled || !llvm::all_of(spelled.getInputs(), llvm::IsaPred<BlockArgument>))
    return false;
  SmallVector<Attribute> symbols, assumptions;
  for (auto [input, axis] : llvm::zip(spelled.getInputs(), spelled.getAxes()))
    symbols.push_back(
        dimsOfArgument(function,
                       llvm::cast<BlockArgument>(input)
                           .getArgNumber())[llvm::count(sizesOf(input).slice(0, axis), kDynamic)]
            .getSymbol());
  if (auto earlier = function->getAttrOfType<ArrayAttr>(kAssumeAttr))
    llvm::append_range(assumptions, earlier);
  auto assumption =
      AssumeAttr::get(context(), builder.getArrayAttr(symbols), spelled.getCodeAttr());
  if (!llvm::is_contained(assumptions, assumption)) {
    assumptions.push_back(assumption);
    function->setAttr(kAssumeAttr, builder.getArrayAttr(assumptions));
  }
  return true;
}

void ImportBuilder::require(Value condition, StringRef message) {
  condition = cast(condition, DType::Bool);
  const std::optional<DimList> known = analysis.elementsOf(condition);
  if (!known || !llvm::all_of(*known, [&](Dim holds) { return holds.is(1) || assume(holds); }))
    create<AssertOp>(condition, message);
}

void ImportBuilder::require(Dim condition, StringRef message) {
  if (condition.is(0) && isa_and_nonnull<func::FuncOp>(builder.getBlock()->getParentOp()))
    fail(std::string_view(message));
  if (!condition.is(1))
    require(tensorOf(condition), message);
}

int64_t ImportBuilder::staticSize(Value value, int64_t axis) {
  const int64_t size = sizesOf(value)[axisIn(axis, rankOf(value))];
  if (size == kDynamic)
    fail("axis ", axis, " of ", describe(value), " must have a static size");
  return size;
}

int64_t ImportBuilder::axisIn(int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank)
    fail("axis ", axis, " is out of range for rank ", rank);
  return axis < 0 ? axis + rank : axis;
}

IntList ImportBuilder::axesIn(IntList axes, int64_t rank) {
  for (int64_t &axis : axes)
    axis = axisIn(axis, rank);
  return axes;
}

Dim ImportBuilder::productOf(ArrayRef<Dim> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Dim(1), std::multiplies<>());
}

Value ImportBuilder::flattenFrom(Value value, int64_t axis) {
  if (axis + 1 == rankOf(value))
    return value;
  DimList sizes = dims(value);
  const Dim rest = productOf(ArrayRef(sizes).drop_front(axis));
  sizes.resize(axis);
  sizes.push_back(rest);
  return view(value, sizes);
}

Value ImportBuilder::part(Value value, int64_t axis, Dim start, Dim end) {
  return op<SliceOp>(value, shapeOf(start), shapeOf(end), shape(1), IntList{axis});
}

Value ImportBuilder::padAxis(Value value, int64_t axis, Dim before, Dim after, Value filler) {
  return before.is(0) && after.is(0)
             ? value
             : op<PadOp>(value, shapeOf({before, after}), filler, IntList{axis});
}

Value ImportBuilder::moveAxis(Value value, int64_t from, int64_t to) {
  IntList perm = iota(0, rankOf(value));
  perm.erase(perm.begin() + axisIn(from, rankOf(value)));
  perm.insert(perm.begin() + axisIn(to, rankOf(value)), axisIn(from, rankOf(value)));
  return permute(value, perm);
}

Value ImportBuilder::indices(Dim count) {
  return op<RangeOp>(scalar(DType::I64, 0), tensorOf(count, true), scalar(DType::I64, 1));
}

Value ImportBuilder::matmul(Value a, Value b) {
  const bool isRow = rankOf(a) == 1, isColumn = rankOf(b) == 1;
  Value product = op<MatmulOp>(isRow ? unsqueeze(a, {0}) : a, isColumn ? unsqueeze(b, {1}) : b);
  IntList added;
  if (isRow)
    added.push_back(rankOf(product) - 2);
  if (isColumn)
    added.push_back(rankOf(product) - 1);
  return squeeze(product, added);
}

template <typename Op>
Value ImportBuilder::normalize(Value input, int64_t axis, Value scale, Value bias, double epsilon) {
  const Shape features = sizesOf(input).slice(axis, rankOf(input));
  auto fits = [&](Value vector) {
    return !vector || (isStatic(features) && sizesOf(vector) == features);
  };
  if (fits(scale) && fits(bias)) {
    auto flat = [&](Value vector) { return vector ? flattenFrom(vector, 0) : vector; };
    Value result = op<Op>(flattenFrom(input, axis), flat(scale), flat(bias), epsilon);
    return features.size() == 1 ? result : viewAs(result, input);
  }
  Value result = normalize<Op>(input, axis, {}, {}, epsilon);
  result = scale ? mul(result, scale) : result;
  return bias ? add(result, bias) : result;
}

template Value ImportBuilder::normalize<LayerNormOp>(Value, int64_t, Value, Value, double);
template Value ImportBuilder::normalize<RmsNormOp>(Value, int64_t, Value, Value, double);

} // namespace mlir::model
