// Subgraphs, assertions, and the operators that read sizes.

#include "ControlFlow.h"
#include "GraphImporter.h"

namespace mlir::model::torch {
namespace {

const Graph &graphAt(Node &n, int position) {
  if (!n.argument(position).graph)
    fail("argument ", position, " must be a graph");
  return *n.argument(position).graph;
}

/// Calls a graph that may neither write its inputs nor return views of them.
SmallVector<Value> call(Node &n, const Graph &graph, ValueRange first, ValueRange more = {}) {
  SmallVector<Variable *> inputs;
  for (ValueRange part : {first, more})
    for (Value value : part)
      inputs.push_back(value ? &n.importer.variables.emplace_back(value) : nullptr);
  SmallVector<Value> results;
  for (Variable *output : n.importer.import(graph, inputs)) {
    if (!output)
      fail("a branch or a loop gives None");
    results.push_back(output->read());
  }
  if (llvm::any_of(inputs, [](Variable *input) { return input && input->wasWritten(); }))
    fail("a branch or a loop writes its input");
  return results;
}

/// A `with` block, whose settings come before its graph.
void inlineBlock(Node &n, int position) {
  SmallVector<Variable *> inputs;
  for (int i = position + 1; size_t(i) < n.def.inputs.size(); ++i)
    inputs.push_back(n.argument(i).isValue() ? &n.variable(i) : nullptr);
  for (Variable *output : n.importer.import(graphAt(n, position), inputs))
    output ? n.output(*output) : n.output(Value());
}

void cond(Node &n) {
  const SmallVector<Value> operands = n.tensors(3);
  const Graph &taken = graphAt(n, 1), &other = graphAt(n, 2);
  for (Value result : branch(n, n.operand(0, DType::Bool), [&](bool isTaken) {
         return call(n, isTaken ? taken : other, operands);
       }))
    n.output(result);
}

void whileLoop(Node &n) {
  const SmallVector<Value> carried = n.tensors(2), fixed = n.tensors(3);
  auto holds = [&](ValueRange values) {
    const SmallVector<Value> results = call(n, graphAt(n, 0), values, fixed);
    if (results.size() != 1 || llvm::is_contained(values, Value()))
      fail("the condition must give one value, from values that are not None");
    return results[0];
  };
  for (Value result : repeat(n, n.ints(INT64_MAX), holds(carried), carried, [&](ValueRange given) {
         SmallVector<Value> yields = call(n, graphAt(n, 1), given.drop_front(), fixed);
         yields.insert(yields.begin(), holds(yields));
         return yields;
       }))
    n.output(result);
}

void assertion(Node &n) {
  n.ignore({"dep_token"});
  n.require(n.operand(0, DType::Bool), n.text("assert_msg", "an assertion failed"));
}

void constrainRange(Node &n) {
  const Dim size = n.size(0);
  n.require(
      minOf(lessEqual(n.size("min", n.def.target.find("for_size") == Text::npos ? size : 0), size),
            lessEqual(size, n.size("max", size))),
      "a number is outside the range that the model states for it");
}

/// It states types and strides, which the graph's own declarations and dense tensors settle.
void skip(Node &n) {
  for (int i = 0; size_t(i) < n.def.inputs.size(); ++i)
    n.ignore({i});
}

} // namespace

void addControlOps(Handlers &ops) {
  ops["higher_order.cond"] = cond;
  ops["higher_order.while_loop"] = whileLoop;
  ops["higher_order.wrap_with_set_grad_enabled"] = [](Node &n) {
    n.ignore({0});
    inlineBlock(n, 1);
  };
  ops["higher_order.wrap_with_autocast"] = [](Node &n) {
    n.ignore({0, 1, 3});
    if (n.flag(2))
      fail("autocast is not supported: convert the module with .to(dtype) instead");
    inlineBlock(n, 4);
  };
  addAten(ops, {"_assert_async", "_assert_scalar"}, assertion);
  addAten(ops, {"_assert_tensor_metadata"}, skip);
  addAten(ops, {"sym_constrain_range", "sym_constrain_range_for_size"}, constrainRange);
  addAten(ops, {"sym_size"}, [](Node &n) {
    n.output(n.tensorOf(n.dims(n.self())[n.axisIn(n.integer("dim"), rankOf(n.self()))], true));
  });
  addAten(ops, {"sym_numel"},
          [](Node &n) { n.output(n.tensorOf(n.productOf(n.dims(n.self())), true)); });
  addAten(ops, {"item", "_local_scalar_dense"}, [](Node &n) { n.output(n.reshape(n.self(), {})); });
}

} // namespace mlir::model::torch
