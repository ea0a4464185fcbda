// LSTM, GRU and RNN: one linear for the inputs of all steps and directions, then the recurrence.

#include "Node.h"

namespace mlir::model::onnx {
namespace {

/// As the operators have them. The defaults are empty.
struct Activations {
  std::string names;
  SmallVector<float> alphas, betas;
};

/// ONNX lists an alpha and a beta only for the activations that take them.
Activations readActivations(Node &n, ArrayRef<Text> defaults, int64_t directions) {
  struct Parameters {
    Text name;
    std::optional<float> alpha, beta;
  };
  static const Parameters known[] = {{"Sigmoid"},
                                     {"Tanh"},
                                     {"Relu"},
                                     {"Softsign"},
                                     {"Softplus"},
                                     {"Affine", 1, 0},
                                     {"LeakyRelu", 0.01F},
                                     {"ThresholdedRelu", 1},
                                     {"ScaledTanh", 1, 1},
                                     {"HardSigmoid", 0.2F, 0.5F},
                                     {"Elu", 1}};
  ArrayRef<float> givenAlphas = n.reals("activation_alpha"),
                  givenBetas = n.reals("activation_beta");
  const AttributeProto *given = n.attribute("activations", AttributeProto::Strings);
  if (!given)
    return {};
  if (given->strings.size() < defaults.size() * directions)
    fail("there must be ", defaults.size(), " activations for each direction");
  SmallVector<float> alphas, betas;
  SmallVector<StringRef> names;
  bool areDefaults = true;
  for (auto [index, name] :
       llvm::enumerate(ArrayRef(given->strings).take_front(defaults.size() * directions))) {
    const Parameters *function = llvm::find_if(known, [name = name](const Parameters &row) {
      return StringRef(row.name).equals_insensitive(name);
    });
    if (function == std::end(known))
      fail("there is no activation '", name, "'");
    names.push_back(function->name);
    alphas.push_back(function->alpha && !givenAlphas.empty() ? givenAlphas.consume_front()
                                                             : function->alpha.value_or(0));
    betas.push_back(function->beta && !givenBetas.empty() ? givenBetas.consume_front()
                                                          : function->beta.value_or(0));
    areDefaults &= function->name == defaults[index % defaults.size()];
  }
  return areDefaults ? Activations() : Activations{llvm::join(names, ","), alphas, betas};
}

struct Operands {
  static Operands of(Node &n) { return {n.input(0, 3, 3), n.input(1, 3, 3), n.input(2, 3, 3)}; }
  Value x, weight, recurrence;
};

template <typename Op>
void recurrent(Node &n, const Operands &operands, int64_t gates, ArrayRef<Text> activations) {
  const bool batchFirst = n.flag("layout"), isLstm = gates == 4, isGru = gates == 3;
  auto swapped = [&](Value value) {
    return value && batchFirst ? n.permute(value, {1, 0, 2}) : value;
  };
  Value weight = operands.weight, bias = n.optional(3), extra = isLstm ? n.optional(7) : Value();
  const int64_t directions = n.staticSize(weight, 0), hidden = n.staticSize(operands.recurrence, 2),
                width = gates * hidden;
  n.expect("hidden_size", hidden);
  const Direction direction = n.choice("direction", Direction::Forward);
  const bool variant = isLstm ? n.flag("input_forget") : isGru && n.flag("linear_before_reset");
  const Activations functions = readActivations(n, activations, directions);

  Value rows = n.view(weight, {directions * width, n.dims(weight)[2]});
  Value projected = n.matmul(swapped(operands.x), n.permute(rows, {1, 0}));
  if (bias) {
    // A GRU's reset gate may scale the recurrent bias of its hidden gate, so that one stays apart.
    Value recurrent = n.padAxis(n.slice(bias, 1, width, 2 * width - (isGru ? hidden : 0)), 1, 0,
                                isGru ? hidden : 0);
    projected = n.add(projected,
                      n.reshape(n.add(n.slice(bias, 1, 0, width), recurrent), directions * width));
    extra = isGru ? n.slice(bias, 1, 2 * width - hidden, 2 * width) : extra;
  }
  Operation *op = n.create<Op>(projected, operands.recurrence, swapped(n.optional(5)),
                               isLstm ? swapped(n.optional(6)) : Value(), n.optional(4), extra,
                               direction, n.real("clip", INFINITY), variant, functions.names,
                               functions.alphas, functions.betas);
  n.output(batchFirst ? n.permute(op->getResult(0), {2, 0, 1, 3}) : op->getResult(0));
  for (unsigned i = 1; i < op->getNumResults(); ++i) {
    Value state = op->getResult(i);
    // ONNX does not say what an empty sequence gives. ONNX Runtime gives zeros.
    if (Value lengths = n.optional(4))
      state =
          n.where(n.unsqueeze(n.cast(lengths, DType::Bool), {1}), state, n.scalarLike(state, 0));
    n.output(swapped(state), i);
  }
}

} // namespace

void importLstm(Node &n, Value x, Value weight, Value recurrence) {
  recurrent<LstmOp>(n, {x, weight, recurrence}, 4, {"Sigmoid", "Tanh", "Tanh"});
}

void addRecurrentOps(Handlers &ops) {
  ops["GRU"] = [](Node &n) { recurrent<GruOp>(n, Operands::of(n), 3, {"Sigmoid", "Tanh"}); };
  ops["LSTM"] = [](Node &n) {
    const auto [x, weight, recurrence] = Operands::of(n);
    importLstm(n, x, weight, recurrence);
  };
  ops["RNN"] = [](Node &n) { recurrent<RnnOp>(n, Operands::of(n), 1, {"Tanh"}); };
}

} // namespace mlir::model::onnx
