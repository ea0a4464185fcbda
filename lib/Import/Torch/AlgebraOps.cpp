// Distances, and the rarer products of matrices.

#include "ControlFlow.h"
#include "Formulas.h"
#include "Node.h"

#include <numbers>

namespace mlir::model::torch {
namespace {

/// Between each row of one matrix and each of the other.
Value distances(Node &n, Value a, Value b, double order) {
  Value differences =
      n.sub(n.unsqueeze(a, {n.axisIn(-1, rankOf(a))}), n.unsqueeze(b, {n.axisIn(-2, rankOf(b))}));
  return vectorNorm(n, differences, order, {rankOf(differences) - 1}, false);
}

Value distancesByProduct(Node &n, Value a, Value b) {
  auto squares = [&](Value x) { return n.reduce<ReduceSumOp>(n.mul(x, x), {rankOf(x) - 1}); };
  Value sums = n.add(n.matmul(n.mul(a, -2), n.moveAxis(b, -1, -2)), squares(a));
  return n.op<SqrtOp>(n.clamp(n.add(sums, n.moveAxis(squares(b), -1, -2)), 0, INFINITY));
}

/// The product is quicker and rounds worse, so it is used just where PyTorch uses it.
void crossDistances(Node &n) {
  constexpr int64_t kMostRows = 25;
  Value a = n.self(), b = n.tensor(1);
  auto rows = [&](Value x) { return n.dims(x)[n.axisIn(-2, rankOf(x))]; };
  const double order = n.real("p", 2);
  const int64_t mode = n.integer("compute_mode", 0);
  const Dim multiplies = order != 2 || mode == 2 ? 0
                         : mode == 1             ? 1
                                                 : less(kMostRows, maxOf(rows(a), rows(b)));
  n.output(branch(n, numberOf(n, multiplies, DType::Bool), [&](bool taken) {
    return SmallVector<Value>{taken ? distancesByProduct(n, a, b) : distances(n, a, b, order)};
  })[0]);
}

void pairDistances(Node &n) {
  Value x = n.self(), all = distances(n, x, x, n.real("p", 2)), rows = n.indices(n.dims(x)[0]);
  Value above = n.op<LessOp>(n.unsqueeze(rows, {1}), rows);
  n.output(n.gather(n.reshape(all, -1), placesOf(n, n.reshape(above, -1))));
}

void addBatchProduct(Node &n) {
  Value bias = n.self(), a = n.tensor(1);
  Value sum = n.mul(n.einsum("bij,bjk->ik", {a, n.tensor(2)}), n.real("alpha", 1));
  const double beta = n.real("beta", 1);
  n.output(beta == 0 ? sum : n.add(sum, n.mul(bias, beta)));
}

void bilinear(Node &n) {
  Value a = n.self(), b = n.tensor(1);
  Value result = n.einsum("...i,oij,...j->...o", {a, n.tensor(2), b});
  n.output(n.has("bias") ? n.add(result, n.tensor("bias")) : result);
}

/// Taylor's series in f64, of a matrix that is halved until it is small, and then as many squares.
void matrixExponential(Node &n) {
  constexpr int kTerms = 16, kMostHalvings = 1024;
  Value x = n.operand(0, DType::F64), line = n.indices(n.dims(x)[n.axisIn(-2, rankOf(x))]);
  Value norms = vectorNorm(n, x, 1, {rankOf(x) - 1}, false);
  norms = n.where(isBelow(n, norms, INFINITY), norms, n.scalarLike(x, 0));
  Value norm = n.reduce<ReduceMaxOp>(n.clamp(norms, 1, INFINITY), iota(0, rankOf(norms)), false);
  Value halvings =
      n.op<CeilOp>(n.clamp(n.mul(n.op<LogOp>(norm), std::numbers::log2e), 0, kMostHalvings));
  x = n.div(x, n.op<PowOp>(n.scalarLike(x, 2), halvings));
  Value unit = n.cast(n.op<EqualOp>(n.unsqueeze(line, {1}), line), DType::F64), sum = unit;
  for (int k = kTerms; k > 0; --k)
    sum = n.add(n.mul(n.matmul(x, sum), 1.0 / k), unit);
  Value always = n.scalar(DType::Bool, 1);
  n.output(repeat(n, n.cast(halvings, DType::I64), always, sum, [&](ValueRange given) {
    return SmallVector<Value>{always, n.matmul(given[1], given[1])};
  })[0]);
}

} // namespace

void addAlgebraOps(Handlers &ops) {
  addAten(ops, {"addbmm"}, addBatchProduct);
  addAten(ops, {"bilinear"}, bilinear);
  addAten(ops, {"cdist", "_cdist_forward"}, crossDistances);
  addAten(ops, {"linalg_matrix_exp", "matrix_exp"}, matrixExponential);
  addAten(ops, {"pdist", "_pdist_forward"}, pairDistances);
}

} // namespace mlir::model::torch
