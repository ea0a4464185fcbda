// LSTM, GRU and RNN: one linear for the inputs of all steps and directions, then the recurrence.

#include "Node.h"

namespace mlir::model::torch {
namespace {

struct Kind {
  StringLiteral name;
  /// PyTorch's gate for each of the dialect's.
  IntList gates;
  size_t states = 1;
};

/// One direction of one layer. The biases may be null.
struct Parameters {
  Value input, recurrent, inputBias, recurrentBias;
};

Value inGateOrder(Node &n, const Kind &kind, Value rows) {
  const int64_t hidden = n.staticSize(rows, 0) / int64_t(kind.gates.size());
  return n.concat(llvm::map_to_vector(kind.gates,
                                      [&](int64_t gate) {
                                        return n.slice(rows, 0, gate * hidden, (gate + 1) * hidden);
                                      }),
                  0);
}

/// Takes `[steps, batch, features]`, and states of `[directions, batch, hidden]`.
Operation *layer(Node &n, const Kind &kind, Value x, ArrayRef<Parameters> directions,
                 ArrayRef<Value> states) {
  const bool isGru = kind.name == "gru";
  SmallVector<Value> inputs, recurrents, biases, extras;
  for (const Parameters &one : directions) {
    inputs.push_back(inGateOrder(n, kind, one.input));
    recurrents.push_back(n.unsqueeze(inGateOrder(n, kind, one.recurrent), {0}));
    Value bias = one.recurrentBias;
    // A GRU's reset gate scales the recurrent bias of its last gate, so that one stays apart.
    if (const int64_t hidden = n.staticSize(one.recurrent, 1); bias && isGru) {
      extras.push_back(n.unsqueeze(n.slice(bias, 0, 2 * hidden, 3 * hidden), {0}));
      bias = n.padAxis(n.slice(bias, 0, 0, 2 * hidden), 0, 0, hidden);
    }
    if (bias || one.inputBias)
      biases.push_back(inGateOrder(n, kind,
                                   bias && one.inputBias ? n.add(one.inputBias, bias)
                                   : bias                ? bias
                                                         : one.inputBias));
  }
  auto joined = [&](ArrayRef<Value> parts) { return parts.empty() ? Value() : n.concat(parts, 0); };
  Value projected = n.linear(x, joined(inputs), joined(biases));
  const bool isTwoWay = directions.size() == 2, isRelu = kind.name == "rnn_relu";
  const SmallVector<float> zeros(isRelu ? directions.size() : 0);
  const StringRef activations = !isRelu ? "" : isTwoWay ? "Relu,Relu" : "Relu";
  auto build = [&]<typename Op>(Op) -> Operation * {
    return n.create<Op>(projected, joined(recurrents), states[0],
                        kind.states == 2 ? states[1] : Value(), /*lengths=*/Value(), joined(extras),
                        isTwoWay ? Direction::Bidirectional : Direction::Forward, /*clip=*/INFINITY,
                        /*variant=*/isGru, activations, /*alphas=*/zeros, /*betas=*/zeros);
  };
  return kind.name == "lstm" ? build(LstmOp()) : isGru ? build(GruOp()) : build(RnnOp());
}

SmallVector<Value> initialStates(Node &n, const Kind &kind) {
  SmallVector<Value> states =
      kind.states == 2 ? n.tensors("hx") : SmallVector<Value>{n.tensor("hx")};
  if (states.size() != kind.states || llvm::is_contained(states, Value()))
    fail("there must be ", kind.states, " initial states");
  return states;
}

void stack(Node &n, const Kind &kind) {
  if (n.has("batch_sizes"))
    fail("packed sequences are not supported");
  const int64_t layers = n.integer("num_layers"), directions = 1 + n.flag("bidirectional"),
                each = n.flag("has_biases") ? 4 : 2;
  if (const double share = n.real("dropout"); n.flag("train") && share > 0 && layers > 1)
    fail("the module is in training mode; call eval() before exporting");
  const SmallVector<Value> all = n.tensors("params"), first = initialStates(n, kind);
  if (layers < 1 || !(Dim(layers) * directions * each).is(int64_t(all.size())) ||
      llvm::is_contained(all, Value()))
    fail("projections are not supported");
  auto swapped = [&](Value x) { return n.flag("batch_first") ? n.permute(x, {1, 0, 2}) : x; };
  Value x = swapped(n.self());
  SmallVector<SmallVector<Value>> last(kind.states);
  for (int64_t i = 0; i < layers; ++i) {
    SmallVector<Parameters> parameters;
    for (int64_t at = i * directions * each; at < (i + 1) * directions * each; at += each)
      parameters.push_back({all[at], all[at + 1], each == 4 ? all[at + 2] : Value(),
                            each == 4 ? all[at + 3] : Value()});
    Operation *op = layer(n, kind, x, parameters, llvm::map_to_vector(first, [&](Value state) {
                            return n.slice(state, 0, i * directions, (i + 1) * directions);
                          }));
    x = n.flattenFrom(n.permute(op->getResult(0), {0, 2, 1, 3}), 2);
    for (auto [states, state] : llvm::zip(last, op->getResults().drop_front()))
      states.push_back(state);
  }
  n.output(swapped(x));
  for (ArrayRef<Value> states : last)
    n.output(n.concat(states, 0));
}

void cell(Node &n, const Kind &kind) {
  const Parameters parameters{n.tensor("w_ih"), n.tensor("w_hh"), n.optional("b_ih"),
                              n.optional("b_hh")};
  auto lifted = [&](Value value) { return n.unsqueeze(value, {0}); };
  Value x = lifted(n.self());
  Operation *op =
      layer(n, kind, x, parameters, llvm::map_to_vector(initialStates(n, kind), lifted));
  for (Value state : op->getResults().drop_front())
    n.output(n.squeeze(state, {0}));
}

} // namespace

void addRecurrentOps(Handlers &ops) {
  for (const Kind &kind : {Kind{"lstm", {0, 3, 1, 2}, 2}, Kind{"gru", {1, 0, 2}},
                           Kind{"rnn_tanh", {0}}, Kind{"rnn_relu", {0}}}) {
    addAten(ops, {Text(kind.name)}, [kind](Node &n) { stack(n, kind); });
    addAten(ops, {join({Text(kind.name), "_cell"})}, [kind](Node &n) { cell(n, kind); });
  }
}

} // namespace mlir::model::torch
