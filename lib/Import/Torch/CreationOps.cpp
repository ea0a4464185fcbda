// The operators that make new tensors, or overwrite whole ones.

#include "Node.h"

namespace mlir::model::torch {
namespace {

DimList wantedSizes(Node &n) {
  n.ignore({"self", "stride"});
  return n.has("size") ? n.sizes("size") : n.dims(n.self());
}

std::function<void(Node &)> filled(double value) {
  return [value](Node &n) {
    Value element = n.scalar(n.resultType(), value);
    n.output(n.expand(element, wantedSizes(n)));
  };
}

void full(Node &n) {
  Value element = n.operand(n.has("value") ? "value" : "fill_value", n.resultType());
  n.output(n.expand(element, wantedSizes(n)));
}

void arange(Node &n) {
  const bool isReal = llvm::any_of(std::array{"start", "end", "step"}, [&](const char *name) {
    return n.argument(name).kind == Argument::Float || n.argument(name).kind == Argument::SymFloat;
  });
  const DType type = isReal ? DType::F64 : DType::I64;
  auto given = [&](Key key, double otherwise) {
    return n.has(key) ? n.operand(key, type) : n.scalar(type, otherwise);
  };
  Value start = given("start", 0), step = given("step", 1),
        values = n.op<RangeOp>(start, given("end", 0), step);
  // For integers, the fractions count towards the length alone.
  if (isReal && !isFloat(n.resultType()))
    values = n.add(n.cast(start, DType::I64),
                   n.mul(n.indices(n.dims(values)[0]), n.cast(step, DType::I64)));
  n.output(values);
}

/// Each half is counted from its own end, so that both ends are exact.
void linspace(Node &n) {
  const Dim steps = n.size("steps");
  auto real = [&](Value value) { return n.cast(value, DType::F64); };
  const DType type = isFloat(n.resultType()) ? DType::F64 : DType::I64;
  Value start = real(n.operand("start", type)), end = real(n.operand("end", type));
  Value last = real(n.tensorOf(maxOf(steps - 1, 1))), step = n.div(n.sub(end, start), last);
  Value places = n.indices(steps), rising = n.add(start, n.mul(step, real(places))),
        falling = n.sub(end, n.mul(step, n.sub(last, real(places))));
  Value values = n.where(n.op<LessOp>(places, n.tensorOf(floorDiv(steps, 2))), rising, falling);
  n.output(n.where(n.cast(n.tensorOf(equal(steps, 1)), DType::Bool), start, values));
}

void eye(Node &n) {
  const Dim rows = n.size("n");
  n.output(n.op<EqualOp>(n.unsqueeze(n.indices(rows), {1}), n.indices(n.size("m", rows))));
}

void oneHot(Node &n) {
  Value x = n.naturalIndices(0);
  Dim classes = n.size("num_classes", -1);
  if (classes.is(-1))
    classes = n.elements(n.reduce<ReduceMaxOp>(x, iota(0, rankOf(x)), false))[0] + 1;
  n.require(n.op<LessOp>(x, n.tensorOf(classes, true)), "a class is not below num_classes");
  n.output(n.op<EqualOp>(n.unsqueeze(x, {rankOf(x)}), n.indices(classes)));
}

std::function<void(Node &)> random(Distribution distribution) {
  return [distribution](Node &n) {
    n.output(n.op<RandomOp>(n.shapeOf(wantedSizes(n)), distribution));
  };
}

} // namespace

void addCreationOps(Handlers &ops) {
  addAten(ops, {"arange"}, arange);
  addAten(ops, {"clone", "_to_copy"}, [](Node &n) { n.output(n.self()); });
  addAten(ops, {"copy"}, [](Node &n) {
    Value source = n.valueOf(n.argument("src"));
    n.output(broadcastLike(n, source, n.self()));
  });
  addAten(ops,
          {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided", "new_zeros",
           "zero", "zeros", "zeros_like"},
          filled(0));
  addAten(ops, {"eye"}, eye);
  addAten(ops, {"fill", "full", "full_like", "new_full"}, full);
  addAten(ops, {"linspace"}, linspace);
  addAten(ops, {"new_ones", "ones", "ones_like"}, filled(1));
  addAten(ops, {"one_hot"}, oneHot);
  addAten(ops, {"rand", "rand_like"}, random(Distribution::Uniform));
  addAten(ops, {"randn", "randn_like"}, random(Distribution::Normal));
  addAten(ops, {"scalar_tensor"}, [](Node &n) { n.output(n.operand(0, n.resultType())); });
}

} // namespace mlir::model::torch
