// Matrix products, norms and attention.

#include "Attention.h"
#include "Formulas.h"
#include "Node.h"

namespace mlir::model::torch {
namespace {

void linear(Node &n) {
  Value x = n.self(), weight = n.tensor("weight"), bias = n.optional("bias");
  const bool fits = rankOf(weight) == 2 && contains(kWeightTypes, dtypeOf(x));
  if (fits && (!bias || sizesOf(bias) == sizesOf(weight).slice(0, 1)))
    return n.output(n.linear(x, weight, bias));
  Value product = n.matmul(x, n.moveAxis(weight, 0, -1));
  n.output(bias ? n.add(product, bias) : product);
}

void addProduct(Node &n) {
  Value bias = n.self(), a = n.tensor(1), b = n.tensor(2);
  const double alpha = n.real("alpha", 1), beta = n.real("beta", 1);
  if (rankOf(a) == 2 && rankOf(b) == 2 && contains(kWeightTypes, dtypeOf(a)))
    return n.output(n.op<AddmmOp>(bias, a, b, alpha, beta));
  Value product = n.mul(n.matmul(a, b), alpha);
  n.output(beta == 0 ? product : n.add(product, n.mul(bias, beta)));
}

Value affine(Node &n, Value x) {
  x = n.has("weight") ? n.mul(x, n.perChannel(n.operand("weight", dtypeOf(x)), x)) : x;
  return n.has("bias") ? n.add(x, n.perChannel(n.operand("bias", dtypeOf(x)), x)) : x;
}

Value byRunningStatistics(Node &n) {
  Value x = n.self(), mean = n.operand("running_mean", dtypeOf(x));
  auto given = [&](Key key, double otherwise) {
    return n.has(key) ? n.operand(key, dtypeOf(x))
                      : n.expand(n.scalarLike(mean, otherwise), n.dims(mean));
  };
  return n.op<BatchNormOp>(x, given("weight", 1), given("bias", 0), mean,
                           n.operand("running_var", dtypeOf(x)), n.real("eps"));
}

/// The mean and the reciprocal of the deviation, as the second and third output.
void outputStatistics(Node &n, Value x, const IntList &axes, bool keepDims, double epsilon) {
  if (!n.wants(1) && !n.wants(2))
    return;
  Value mean = n.reduce<ReduceMeanOp>(x, axes), centred = n.sub(x, mean);
  n.output(keepDims ? mean : n.squeeze(mean, axes));
  n.output(n.op<RsqrtOp>(
      n.add(n.reduce<ReduceMeanOp>(n.mul(centred, centred), axes, keepDims), epsilon)));
}

void batchNorm(Node &n, bool isPerInstance) {
  n.ignore({"momentum", "cudnn_enabled"});
  if (!n.flag(isPerInstance ? "use_input_stats" : "training")) {
    n.output(byRunningStatistics(n));
    for (size_t i = 1; i < n.numOutputs(); ++i)
      n.output(n.wants(i) ? filled(n, DType::F32, 0, Dim(0)) : Value());
    return;
  }
  if (n.has("running_mean"))
    fail("the module is in training mode; call eval() before exporting");
  Value x = isPerInstance ? n.self() : n.moveAxis(n.self(), 1, 0);
  const int64_t axis = n.axisIn(isPerInstance ? 2 : 1, rankOf(x));
  Value result = n.normalize<LayerNormOp>(x, axis, {}, {}, n.real("eps"));
  n.output(affine(n, isPerInstance ? result : n.moveAxis(result, 0, 1)));
  outputStatistics(n, x, iota(axis, rankOf(x)), false, n.real("eps"));
}

void groupNorm(Node &n) {
  n.ignore({"cudnn_enabled", "N", "C", "HxW"});
  Value x = n.self();
  const DimList dims = n.dims(x);
  const Dim groups = n.size(n.has("group") ? "group" : "num_groups"),
            channels = floorDiv(dims[n.axisIn(1, rankOf(x))], groups);
  Value rows = n.view(x, {dims[0], groups, channels * n.productOf(ArrayRef(dims).drop_front(2))});
  n.output(affine(
      n, n.viewAs(n.op<LayerNormOp>(rows, /*scale=*/Value(), /*bias=*/Value(), n.real("eps", 1e-5)),
                  x)));
  outputStatistics(n, rows, {2}, false, n.real("eps", 1e-5));
}

template <typename Op> void norm(Node &n, double epsilon) {
  n.ignore({"cudnn_enable"});
  Value x = n.self();
  auto given = [&](Key key) { return n.has(key) ? n.operand(key, dtypeOf(x)) : Value(); };
  const int64_t axis = n.axisIn(-int64_t(n.argument("normalized_shape").items.size()), rankOf(x));
  Value scale = given("weight"), bias = given("bias");
  epsilon = n.real("eps", epsilon);
  n.output(n.normalize<Op>(x, axis, scale, bias, epsilon));
  outputStatistics(n, x, iota(axis, rankOf(x)), true, epsilon);
}

/// PyTorch's own decomposition counts a NaN that its kernel passes over.
void multiMarginLoss(Node &n) {
  Value x = n.toRank(n.self(), 2), targets = n.reshape(n.naturalIndices("target"), {-1, 1});
  Value excess = n.add(
      n.sub(n.scalarLike(x, n.real("margin", 1)), n.op<GatherElementsOp>(x, targets, /*axis=*/1)),
      x);
  Value counts = n.op<AndOp>(n.op<LessOp>(n.scalarLike(x, 0), excess),
                             n.op<NotOp>(n.op<EqualOp>(n.indices(n.dims(x)[1]), targets)));
  excess = n.real("p", 1) == 1 ? excess : n.mul(excess, excess);
  excess =
      n.has("weight") ? n.mul(excess, n.gather(n.toRank(n.tensor("weight"), 1), targets)) : excess;
  Value losses = n.reduce<ReduceMeanOp>(n.where(counts, excess, n.scalarLike(x, 0)), {1}, false);
  const int64_t reduction = n.integer("reduction", 1);
  n.output(reduction == 0   ? n.viewAs(losses, n.tensor("target"))
           : reduction == 1 ? n.reduce<ReduceMeanOp>(losses, {0}, false)
                            : n.reduce<ReduceSumOp>(losses, {0}, false));
}

void weightNorm(Node &n) {
  Value v = n.tensor("v");
  IntList axes = iota(0, rankOf(v));
  if (const int64_t kept = n.integer("dim", 0); kept != -1)
    axes.erase(axes.begin() + n.axisIn(kept, rankOf(v)));
  Value length = n.op<SqrtOp>(n.reduce<ReduceSumOp>(n.mul(v, v), axes));
  n.output(n.mul(v, n.div(n.tensor("g"), length)));
}

/// Attention with any leading axes, which broadcast.
void attention(Node &n) {
  if (n.real("dropout_p", 0) > 0)
    fail("the module is in training mode; call eval() before exporting");
  if (n.wants(1))
    fail("its second output, for the backward pass, is not supported");
  SmallVector<Value, 4> operands = {n.tensor("query"), n.tensor("key"), n.tensor("value")};
  int64_t rank = 2;
  for (Value operand : operands)
    rank = std::max(rank, rankOf(operand));
  if (n.has("attn_mask"))
    operands.push_back(n.tensor("attn_mask"));
  for (Value &operand : operands)
    operand = n.toRank(operand, std::max<int64_t>(rank, 4));
  const int64_t headAxis = std::max<int64_t>(rank, 4) - 3;
  const int64_t heads = sizesOf(operands[0])[headAxis], kvHeads = sizesOf(operands[1])[headAxis];
  // Heads that are not static or that broadcast otherwise count as part of the batch.
  const bool hasHeads =
      heads > 0 && kvHeads > 0 && heads % kvHeads == 0 && sizesOf(operands[2])[headAxis] == kvHeads;
  n.ignore({"enable_gqa"});
  const int64_t batchAxes = headAxis + !hasHeads;
  DimList batch(batchAxes, 1);
  for (Value operand : ArrayRef(operands).take_front(3))
    for (auto [size, own] : llvm::zip(batch, n.dims(operand)))
      size = size.is(1) ? own : size;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    const DimList own = n.dims(operand);
    const bool isStretched = llvm::any_of(llvm::zip(batch, own), [](auto pair) {
      return std::get<1>(pair).is(1) && !std::get<0>(pair).is(1);
    });
    if (batchAxes == 1 && (index == 3 || !isStretched))
      continue;
    DimList spread = batch, merged = {n.productOf(batch)};
    merged.resize(hasHeads ? 1 : 2, 1);
    for (DimList *sizes : {&spread, &merged})
      sizes->append(own.begin() + batchAxes, own.end());
    operand = n.view(n.expand(operand, spread), merged);
  }
  AttentionCall call{joinHeads(n, operands[0]), joinHeads(n, operands[1]),
                     joinHeads(n, operands[2]), hasHeads ? heads : 1, hasHeads ? kvHeads : 1};
  call.mask = operands.size() > 3 ? operands[3] : Value();
  call.causal = n.flag("is_causal");
  call.scale = n.has("scale") ? std::optional(n.real("scale")) : std::nullopt;
  Value result = separateHeads(n, call.build(n).result, call.heads);
  if (batchAxes > 1) {
    llvm::append_range(batch, llvm::drop_begin(n.dims(result), hasHeads ? 1 : 2));
    result = n.view(result, batch);
  }
  n.output(n.squeeze(result, iota(0, 4 - rank)));
}

} // namespace

void addNeuralOps(Handlers &ops) {
  addAten(ops, {"addmm", "addmv", "baddbmm"}, addProduct);
  addAten(ops,
          {"batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_no_training",
           "native_batch_norm"},
          [](Node &n) { batchNorm(n, false); });
  addAten(ops, {"bmm", "dot", "matmul", "mm", "mv"}, [](Node &n) {
    Value a = n.self();
    n.output(n.matmul(a, n.tensor(1)));
  });
  addAten(ops, {"einsum"}, [](Node &n) {
    n.ignore({"path"});
    const SmallVector<Value> operands = n.tensors("tensors");
    if (llvm::is_contained(operands, Value()))
      fail("an operand is None");
    n.output(n.einsum(n.text("equation", ""), operands));
  });
  addAten(ops, {"group_norm", "native_group_norm"}, groupNorm);
  addAten(ops, {"instance_norm"}, [](Node &n) { batchNorm(n, true); });
  addAten(ops, {"layer_norm", "native_layer_norm"}, [](Node &n) { norm<LayerNormOp>(n, 1e-5); });
  addAten(ops, {"linear"}, linear);
  addAten(ops, {"outer"}, [](Node &n) {
    Value column = n.unsqueeze(n.operand(0, n.resultType()), {1});
    n.output(n.mul(column, n.operand(1, n.resultType())));
  });
  addAten(ops, {"rms_norm"}, [](Node &n) { norm<RmsNormOp>(n, 0x1p-23); });
  addAten(ops, {"multi_margin_loss"}, multiMarginLoss);
  addAten(ops, {"scaled_dot_product_attention", "_scaled_dot_product_flash_attention_for_cpu"},
          attention);
  addAten(ops, {"_weight_norm"}, weightNorm);
}

} // namespace mlir::model::torch
