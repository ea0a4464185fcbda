// The products of mixtures of experts.

#include "Experts.h"
#include "TryFirst.h"

namespace mlir::model::torch {

static void groupedMm(Node &n) {
  n.ignore({"out_dtype"});
  Value x = n.self(), weights = n.tensor(1), ends = n.optional("offs");
  n.output(ends ? groupedProduct(n, x, weights, ends) : n.matmul(x, weights));
}

void addExpertOps(Handlers &ops) {
  ops["aten._grouped_mm"] = ops["transformers.grouped_mm_fallback"] = groupedMm;
  tryFirst(ops, {"bmm", "matmul"}, [](Node &n) { return routedProduct(n, n.self(), n.tensor(1)); });
}

} // namespace mlir::model::torch
