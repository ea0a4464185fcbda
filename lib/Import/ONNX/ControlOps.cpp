// If, Loop and Scan.

#include "GraphImporter.h"

namespace mlir::model::onnx {

/// The type that values of both types have.
static Type commonType(Type a, Type b, const char *what) {
  Shape shape = sizesOf(a);
  const Shape other = sizesOf(b);
  if (dtypeOf(a) != dtypeOf(b) || shape.size() != other.size())
    fail(what, " differ in element type or rank: ", nameOf(dtypeOf(a)), shape.span(), " and ",
         nameOf(dtypeOf(b)), other.span());
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = shape[axis] == other[axis] ? shape[axis] : kDynamic;
  return tensorType(a.getContext(), dtypeOf(a), shape);
}

namespace {

/// A region that is built before its operator, whose result types depend on it.
class Draft {
public:
  Draft(Node &n, TypeRange arguments, function_ref<SmallVector<Value>(ValueRange)> build)
      : analysis(*n.importer.analysis) {
    OpBuilder::InsertionGuard guard(n.builder);
    Block *block = n.builder.createBlock(&region, {}, arguments,
                                         SmallVector<Location>(arguments.size(), n.location));
    yields = build(block->getArguments());
    YieldOp::create(n.builder, n.location, yields);
  }
  Draft(const Draft &) = delete;
  ~Draft() { analysis.forget(region); }

  Region region;
  SmallVector<Value> yields;

private:
  ShapeAnalysis &analysis;
};

} // namespace

SmallVector<Value> branch(Node &n, Value condition, function_ref<SmallVector<Value>(bool)> build) {
  // Exporters guard operators that only one rank can take with such conditions, so the branch that
  // is not taken may have no valid types.
  if (std::optional<double> known = n.tryScalar(condition))
    return build(*known != 0);
  if (dtypeOf(condition) != DType::Bool)
    fail("the condition must be a boolean");
  Draft taken(n, {}, [&](ValueRange) { return build(true); }),
      other(n, {}, [&](ValueRange) { return build(false); });
  if (taken.yields.size() != other.yields.size())
    fail("the branches give ", taken.yields.size(), " and ", other.yields.size(), " outputs");
  SmallVector<Type> types;
  for (auto [a, b] : llvm::zip(taken.yields, other.yields))
    types.push_back(commonType(a.getType(), b.getType(), "the branches' outputs"));
  auto op = IfOp::create(n.builder, n.location, types, condition);
  op.getThenRegion().takeBody(taken.region);
  op.getElseRegion().takeBody(other.region);
  n.refine(op);
  return op.getResults();
}

SmallVector<Value> repeat(Node &n, Value trips, Value condition, ArrayRef<Value> carried,
                          function_ref<SmallVector<Value>(ValueRange)> body) {
  if (dtypeOf(trips) != DType::I64 || dtypeOf(condition) != DType::Bool)
    fail("the count must be an i64, and the condition a boolean");
  SmallVector<Type> arguments = {tensorType(n.context(), DType::I64, {})};
  llvm::append_range(arguments, ValueRange(carried).getTypes());
  // A carried value keeps a static size only if the body gives it back. Each try makes more
  // dynamic.
  while (true) {
    Draft draft(n, arguments, body);
    if (draft.yields.size() < arguments.size() || dtypeOf(draft.yields[0]) != DType::Bool)
      fail("the body must give a condition and each carried value");
    const SmallVector<Type> tried = arguments;
    for (size_t i = 1; i < arguments.size(); ++i)
      arguments[i] =
          commonType(arguments[i], draft.yields[i].getType(), "a carried value and its next one");
    if (arguments != tried)
      continue;
    SmallVector<Type> types(llvm::drop_begin(arguments));
    for (Value item : ArrayRef(draft.yields).drop_front(arguments.size())) {
      if (size_t(rankOf(item)) == kMaxRank)
        fail("a stacked output's rank would be above ", kMaxRank);
      IntList shape = {ShapedType::kDynamic};
      llvm::append_range(shape, cast<ShapedType>(item.getType()).getShape());
      types.push_back(cast<ShapedType>(item.getType()).clone(shape));
    }
    auto op = LoopOp::create(n.builder, n.location, types, trips, condition, carried);
    op.getBody().takeBody(draft.region);
    n.refine(op);
    return op.getResults();
  }
}

static void importIf(Node &n) {
  const GraphProto &taken = n.graph("then_branch"), &other = n.graph("else_branch");
  n.outputs(branch(n, n.input(0), [&](bool isTaken) {
    return n.importer.import(isTaken ? taken : other, n.scope.nested(), {});
  }));
}

static void loop(Node &n) {
  Value always = n.scalar(DType::Bool, 1), trips = n.optional(0) ? n.input(0) : n.ints(INT64_MAX),
        condition = n.optional(1);
  n.outputs(
      repeat(n, trips, condition ? condition : always, n.inputsFrom(2), [&](ValueRange arguments) {
        SmallVector<Value> inputs = arguments;
        inputs.insert(inputs.begin() + 1, always);
        return n.importer.import(n.graph("body"), n.scope.nested(), inputs);
      }));
}

static void scan(Node &n) {
  if (n.opset < 9)
    fail("Scan needs opset 9 or later");
  const SmallVector<Value> inputs = n.inputsFrom(0);
  const int64_t scanned = n.integer("num_scan_inputs"),
                states = int64_t(inputs.size()) - std::max<int64_t>(scanned, 0);
  if (scanned < 1 || states < 0)
    fail("num_scan_inputs must be from 1 to ", inputs.size());
  auto setting = [&](Text name, size_t index) {
    const IntList values = n.integers(name, IntList());
    return index < values.size() ? values[index] : 0;
  };
  auto directed = [&](Value value, Text name, size_t index) {
    return setting(name, index) ? n.slice(value, 0, -1, INT64_MIN, -1) : value;
  };
  SmallVector<Value> sequences;
  for (auto [index, input] : llvm::enumerate(ArrayRef(inputs).drop_front(states)))
    sequences.push_back(directed(n.moveAxis(input, setting("scan_input_axes", index), 0),
                                 "scan_input_directions", index));
  Value always = n.scalar(DType::Bool, 1);
  SmallVector<Value> results =
      repeat(n, n.tensorOf(n.dims(sequences[0])[0]), always, ArrayRef(inputs).take_front(states),
             [&](ValueRange arguments) {
               SmallVector<Value> items = arguments.drop_front();
               for (Value sequence : sequences)
                 items.push_back(n.gather(sequence, arguments[0]));
               SmallVector<Value> yields = {always};
               yields.append(n.importer.import(n.graph("body"), n.scope.nested(), items));
               return yields;
             });
  for (auto [index, stack] : llvm::enumerate(MutableArrayRef(results).drop_front(states)))
    stack = n.moveAxis(directed(stack, "scan_output_directions", index), 0,
                       setting("scan_output_axes", index));
  n.outputs(results);
}

void addControlOps(Handlers &ops) {
  ops["If"] = importIf;
  ops["Loop"] = loop;
  ops["Scan"] = scan;
}

} // namespace mlir::model::onnx
