#include "Dependencies.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Partition/Planner.h"
#include "model-mlir/Transforms/FoldShapes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/IR/IRMapping.h"

#include <numeric>
#include <queue>

namespace mlir::model {

/// Orders a block so that each region's operators stand together, otherwise moving little.
static void gatherRegions(Block &block, const PartitionPlan &plan) {
  const Dependencies graph(block);
  const unsigned count = graph.ops.size();
  // A region is one node, numbered as its first operator.
  std::vector<unsigned> nodes(count), waiting(count);
  std::iota(nodes.begin(), nodes.end(), 0);
  for (const RegionPlan &region : plan.regions)
    for (Operation *op : region.ops)
      nodes[graph.indices.at(op)] = graph.indices.at(region.ops.front());
  std::vector<SmallVector<unsigned, 2>> members(count), after(count);
  for (unsigned i = 0; i < count; ++i) {
    members[nodes[i]].push_back(i);
    for (unsigned earlier : graph.before[i]) {
      if (nodes[earlier] != nodes[i]) {
        after[nodes[earlier]].push_back(nodes[i]);
        ++waiting[nodes[i]];
      }
    }
  }
  std::priority_queue<unsigned, std::vector<unsigned>, std::greater<>> ready;
  for (unsigned i = 0; i < count; ++i)
    if (nodes[i] == i && !waiting[i])
      ready.push(i);
  while (!ready.empty()) {
    const unsigned node = ready.top();
    ready.pop();
    for (unsigned member : members[node])
      graph.ops[member]->moveBefore(&block, block.end());
    for (unsigned later : after[node])
      if (--waiting[later] == 0)
        ready.push(later);
  }
}

/// `outlined` maps the results of earlier regions to their delegates' results.
static void outline(const RegionPlan &region, const PartitionRules &rules, IRMapping &outlined) {
  OpBuilder builder(region.ops.front());
  const Location location = region.ops.front()->getLoc();
  auto inputs = llvm::map_to_vector(region.inputs,
                                    [&](Value input) { return outlined.lookupOrDefault(input); });
  auto delegate = DelegateOp::create(builder, location, ValueRange(region.outputs).getTypes(),
                                     StringRef(rules.support.backend), inputs);
  Block *body = builder.createBlock(&delegate.getBody());
  DenseMap<Value, Value> arguments, copies;
  for (Value input : inputs)
    arguments[input] = body->addArgument(input.getType(), input.getLoc());
  for (Value constant : region.owned)
    copies[constant] = builder.clone(*constant.getDefiningOp())->getResult(0);
  for (Operation *op : region.ops) {
    op->removeDiscardableAttr(kReasonAttr);
    SmallVector<Value> operands;
    for (OpOperand &use : op->getOpOperands()) {
      Value copy =
          rules.staysOutside && rules.staysOutside(use) ? Value() : copies.lookup(use.get());
      operands.push_back(copy ? copy : arguments.lookup_or(use.get(), use.get()));
    }
    op->setOperands(operands);
    op->moveBefore(body, body->end());
  }
  for (auto [output, result] : llvm::zip(region.outputs, delegate.getResults())) {
    Value(output).replaceUsesWithIf(
        result, [&](OpOperand &use) { return use.getOwner()->getBlock() != body; });
    outlined.map(output, result);
  }
  YieldOp::create(builder, location, region.outputs);
}

/// An operator has one reason for each back end: the last that it gave.
static void addReason(Operation *op, StringRef backend, StringRef reason) {
  const std::string prefix = (backend + ": ").str(), own = prefix + reason.str();
  SmallVector<StringRef> reasons;
  if (auto earlier = op->getAttrOfType<StringAttr>(kReasonAttr))
    earlier.getValue().split(reasons, "; ");
  auto *place = llvm::find_if(reasons, [&](StringRef text) { return text.starts_with(prefix); });
  *(place == reasons.end() ? &reasons.emplace_back() : place) = own;
  op->setAttr(kReasonAttr, StringAttr::get(op->getContext(), llvm::join(reasons, "; ")));
}

static void partitionBlock(Block &block, const PartitionRules &rules, bool remarks) {
  for (Operation &op : block)
    if (!isa<DelegateOp>(op))
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          partitionBlock(inner, rules, remarks);
  if (llvm::none_of(block,
                    [](Operation &op) { return isa_and_nonnull<ModelDialect>(op.getDialect()); }))
    return;
  const PartitionPlan plan = planPartition(block, rules);
  for (auto [op, reason] : plan.leftOut) {
    addReason(op, rules.support.backend, reason);
    if (remarks)
      emitRemark(op->getLoc()) << op->getName() << " is not delegated to "
                               << StringRef(rules.support.backend) << ": " << reason;
  }
  gatherRegions(block, plan);
  IRMapping outlined;
  for (const RegionPlan &region : plan.regions)
    outline(region, rules, outlined);
}

void partition(FunctionOpInterface function, const PartitionRules &rules, bool remarks) {
  adoptAllConstants(function);
  hoistShapeReads(function);
  eraseDeadOps(function);
  for (Block &block : function.getFunctionBody())
    partitionBlock(block, rules, remarks);
  eraseDeadOps(function);
}

} // namespace mlir::model
