// A recurrent layer becomes a loop for each direction. Unrolled, it would need a fixed length, and
// XNNPACK would pack its weight once for every step.

#include "model-mlir/Transforms/Expander.h"

namespace mlir::model {
namespace {

class Recurrence {
public:
  template <typename Op>
  Recurrence(Expander &b, Op op, int64_t gates)
      : b(b), op(op), info(op), attrs(info.as<RecurrentAttrs>()), gates(gates),
        projected(op.getProjected()), allWeights(op.getWeight()), allExtras(op.getExtra()),
        lengths(op.getLengths()), starts{op.getHidden(), op.getCell()}, steps(b.dims(projected)[0]),
        batch(b.dims(projected)[1]), hidden(b.dims(allWeights)[2]) {
    StringRef(attrs.activations).split(functions, ',', -1, false);
  }

  Values expand() {
    for (StringRef name : functions)
      if (!llvm::is_contained({"Sigmoid", "Tanh", "Relu"}, name))
        return b.refuse(op, "it has the activation " + name);
    SmallVector<Values, 2> directions;
    for (direction = 0; direction < 1 + (attrs.direction == Direction::Bidirectional); ++direction)
      directions.push_back(buildLoop());
    Values results = directions.front();
    for (size_t i = 0; i < results.size() && directions.size() == 2; ++i)
      results[i] = b.concat({results[i], directions[1][i]}, i == 0 ? 1 : 0);
    return results;
  }

private:
  /// The current direction's part of an operand that has one for each.
  Value part(Value all) {
    return all ? b.squeeze(b.cut(all, 0, direction, direction + 1), {0}) : all;
  }
  Value gate(Value all, int64_t index, int64_t axis = -1) {
    return b.cut(all, axis < 0 ? rankOf(all) - 1 : axis, hidden * index, hidden * (index + 1));
  }
  Value times(Value state, Value weight, Value bias = {}) { return b.linear(state, weight, bias); }

  /// Applies the layer's activation of this number.
  Value activate(size_t number, Value x, bool clips = true) {
    const size_t index = direction * std::max<int64_t>(gates - 1, 1) + number;
    const StringRef name = index < functions.size()   ? functions[index]
                           : gates > 1 && number == 0 ? "Sigmoid"
                                                      : "Tanh";
    x = clips ? b.clamped(x, -attrs.clip, attrs.clip) : x;
    return name == "Relu"   ? b.clamp(x, 0, INFINITY)
           : name == "Tanh" ? b.op<TanhOp>(x)
                            : b.op<SigmoidOp>(x);
  }

  Values lstmStep(Value x, Value state, Value cell) {
    Value sums = b.add(times(state, weight), x);
    auto open = [&](int64_t index, Value seen) {
      Value sum = gate(sums, index);
      return activate(0, extra ? b.add(sum, b.mul(gate(extra, index), seen)) : sum);
    };
    Value input = open(0, cell);
    Value forget = attrs.variant ? b.sub(b.scalarLike(x, 1), input) : open(2, cell);
    Value kept = b.mul(forget, cell);
    Value next = b.add(kept, b.mul(input, activate(1, gate(sums, 3))));
    Value output = open(1, next);
    return {b.mul(output, activate(2, next, false)), next};
  }

  Values gruStep(Value x, Value state) {
    Value fromState = times(state, b.cut(weight, 0, 0, hidden * 2));
    Value opened = activate(0, b.add(fromState, b.cut(x, 1, 0, hidden * 2)));
    Value update = gate(opened, 0), reset = gate(opened, 1), last = gate(weight, 2, 0);
    Value recurrent = attrs.variant ? b.mul(times(state, last, extra), reset)
                                    : times(b.mul(state, reset), last, extra);
    Value candidate = activate(1, b.add(recurrent, gate(x, 2)));
    return {b.add(candidate, b.mul(update, b.sub(state, candidate)))};
  }

  /// Gives the next states, then the step's output.
  Values buildStep(Value time, ValueRange states) {
    Value x = b.cut(b.gather(projected, time, 0), 1, hidden * (gates * direction),
                    hidden * (gates * (direction + 1)));
    Values next = gates == 4   ? lstmStep(x, states[0], states[1])
                  : gates == 3 ? gruStep(x, states[0])
                               : Values{activate(0, b.add(times(states[0], weight), x))};
    Value output = next[0];
    if (lengths) {
      Value isInside = b.op<LessOp>(time, b.unsqueeze(b.cast(lengths, DType::I64), {1}));
      output = b.where(isInside, output, b.scalarLike(output, 0));
      for (auto [state, old] : llvm::zip(next, states))
        state = b.where(isInside, state, old);
    }
    next.push_back(output);
    return next;
  }

  Values buildLoop() {
    const bool backwards = direction == 1 || attrs.direction == Direction::Reverse;
    weight = part(allWeights);
    extra = part(allExtras);
    Values initial;
    for (Value start : ArrayRef(starts).take_front(op->getNumResults() - 1)) {
      Value given = part(start);
      initial.push_back(given ? given : b.broadcast(b.scalarLike(projected, 0), {batch, hidden}));
    }
    const Shape sizes = sizesOf(op->getResult(0));
    const DType type = dtypeOf(projected);
    SmallVector<Type> types(initial.size(), tensorType(b.context(), type, {sizes[2], sizes[3]}));
    types.push_back(tensorType(b.context(), type, {sizes[0], sizes[2], sizes[3]}));
    Value always = b.scalar(DType::Bool, 1), trips = b.number(steps);
    auto loop = LoopOp::create(b.builder, b.location, types, trips, always, initial);

    Block *body = b.builder.createBlock(&loop.getBody());
    Value index = body->addArgument(trips.getType(), b.location);
    for (Type state : ArrayRef(types).drop_back())
      body->addArgument(state, b.location);
    Values yields = buildStep(backwards ? b.sub(b.number(steps - 1), index) : index,
                              body->getArguments().drop_front());
    yields.insert(yields.begin(), always);
    YieldOp::create(b.builder, b.location, yields);
    b.builder.setInsertionPointAfter(loop);

    // The reshapes tell the analysis the sizes that it cannot see through the loop.
    Value stack = loop.getResults().back();
    Values results = {b.view(backwards ? b.flip(stack, 0) : stack, {steps, 1, batch, hidden})};
    for (Value state : loop.getResults().drop_back())
      results.push_back(b.view(state, {1, batch, hidden}));
    return results;
  }

  Expander &b;
  Operation *op;
  const OpInfo info;
  const RecurrentAttrs &attrs;
  const int64_t gates;
  const Value projected, allWeights, allExtras, lengths;
  /// The hidden state, and an LSTM's cell.
  const std::array<Value, 2> starts;
  const Dim steps, batch, hidden;
  SmallVector<StringRef> functions;

  // Of the current direction.
  int64_t direction = 0;
  Value weight, extra;
};

} // namespace

Values expandRecurrent(Expander &b, Operation *op) {
  if (auto lstm = dyn_cast<LstmOp>(op))
    return Recurrence(b, lstm, /*gates=*/4).expand();
  if (auto gru = dyn_cast<GruOp>(op))
    return Recurrence(b, gru, /*gates=*/3).expand();
  auto rnn = dyn_cast<RnnOp>(op);
  return rnn ? Recurrence(b, rnn, /*gates=*/1).expand() : Values();
}

} // namespace mlir::model
