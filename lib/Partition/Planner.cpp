// Each operator gets a level: the number of times that a path to it must leave the back end. Within
// a level, the operators that the back end does not take come first. So whatever leaves a group of
// one level's operators can never come back to it, and any such group may be a region.

#include "model-mlir/Partition/Planner.h"
#include "Dependencies.h"
#include "model-mlir/Dialect/Constants.h"

#include "llvm/ADT/IntEqClasses.h"

namespace mlir::model {

Dependencies::Dependencies(Block &block) {
  std::optional<unsigned> lastEffect;
  for (Operation &op : block) {
    SmallVector<unsigned, 3> &edges = before.emplace_back();
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (auto producer = indices.find(operand.getDefiningOp()); producer != indices.end())
          edges.push_back(producer->second);
    });
    if (!isMemoryEffectFree(&op))
      if (std::optional<unsigned> previous = std::exchange(lastEffect, ops.size()))
        edges.push_back(*previous);
    indices[&op] = ops.size();
    ops.push_back(&op);
  }
}

static bool isOwned(OpOperand &use, const PartitionRules &rules) {
  return isConstant(use.get()) && !(rules.staysOutside && rules.staysOutside(use));
}

static const char *refusal(Operation *op, const PartitionRules &rules) {
  if (!defOf(op))
    return "the back end has no such operator";
  OpInfo info(op);
  OpOperand *use = op->getOpOperands().begin();
  for (OperandInfo &operand : info.infos)
    operand.owned = operand.present && isOwned(*use++, rules);
  if (!checkKernelTypes(info.use()).ok())
    return "no kernel takes its element types";
  const char *reason = rules.support.refusal(info.use());
  return reason || !rules.veto ? reason : rules.veto(op);
}

static void findBoundary(RegionPlan &region, const PartitionRules &rules) {
  const DenseSet<Operation *> members(region.ops.begin(), region.ops.end());
  for (Operation *op : region.ops) {
    for (OpOperand &use : op->getOpOperands())
      if (!members.contains(use.get().getDefiningOp()))
        (isOwned(use, rules) ? region.owned : region.inputs).insert(use.get());
    for (Value result : op->getResults())
      if (!llvm::all_of(result.getUsers(), [&](Operation *user) { return members.contains(user); }))
        region.outputs.push_back(result);
  }
}

PartitionPlan planPartition(Block &block, const PartitionRules &rules) {
  const Dependencies graph(block);
  const unsigned count = graph.ops.size();
  std::vector<const char *> reasons(count);
  std::vector<unsigned> levels(count);
  llvm::IntEqClasses groups(count);
  DenseMap<std::pair<Value, unsigned>, unsigned> firstReader;
  for (unsigned i = 0; i < count; ++i) {
    reasons[i] = refusal(graph.ops[i], rules);
    for (unsigned earlier : graph.before[i])
      levels[i] = std::max(levels[i], levels[earlier] + (reasons[i] && !reasons[earlier]));
    if (reasons[i])
      continue;
    for (unsigned earlier : graph.before[i])
      if (!reasons[earlier] && levels[earlier] == levels[i])
        groups.join(earlier, i);
    // Operators that read the same tensor, such as the projections of an attention, go together.
    for (Value operand : graph.ops[i]->getOperands())
      if (!isConstant(operand) && !isa<ShapeType>(operand.getType()))
        groups.join(firstReader.try_emplace({operand, levels[i]}, i).first->second, i);
  }
  groups.compress();

  std::vector<RegionPlan> candidates(groups.getNumClasses());
  auto isPlanned = [](Operation *op) { return defOf(op) || isa<CustomOp, IfOp, LoopOp>(op); };
  bool isWhole = rules.takesWholeBlocks;
  for (auto [op, reason] : llvm::zip(graph.ops, reasons))
    isWhole &= !reason || !(isPlanned(op) || isa<DelegateOp>(op)) || isa<ComputeShapeOp>(op);
  std::vector<bool> anchored(candidates.size());
  for (unsigned i = 0; i < count; ++i) {
    if (reasons[i])
      continue;
    candidates[groups[i]].ops.push_back(graph.ops[i]);
    if (isWhole || (rules.support.find(defOf(graph.ops[i])->name)->flags & SupportRow::Anchor))
      anchored[groups[i]] = true;
  }
  PartitionPlan plan;
  for (unsigned i = 0; i < count; ++i) {
    Operation *op = graph.ops[i];
    if (!anchored[groups[i]] && isPlanned(op))
      plan.leftOut.emplace_back(
          op, reasons[i] ? reasons[i]
                         : "a region for it would hold no operator that the back end speeds up");
  }
  for (size_t group = 0; group < candidates.size(); ++group)
    if (anchored[group])
      findBoundary(plan.regions.emplace_back(std::move(candidates[group])), rules);
  return plan;
}

} // namespace mlir::model
