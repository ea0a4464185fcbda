// If, Loop and Scan.

#include "GraphImporter.h"

namespace mlir::model::onnx {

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
