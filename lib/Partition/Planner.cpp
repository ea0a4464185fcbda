// Each operator gets a level: the number of times that a path to it must leave the back end. Within
// a level, the operators that the back end does not take come first. So whatever leaves a group of
// one level's operators can never come back to it, and any such group may be a region.

#include "model-mlir/Partition/Planner.h"
#include "Dependencies.h"
#include "model-mlir/Dialect/Constants.h"

#include "llvm/ADT/IntEqClasses.h"

namespace mlir::model {

/// What an operation's effects are confined to: globals, or for an assertion a stand-in. It is
/// empty if they could be on anything.
static SmallVector<Attribute> subjectsOf(Operation *op) {
  if (isa<AssertOp>(op))
    return {UnitAttr::get(op->getContext())};
  SmallVector<Attribute> globals;
  for (Value operand : defOf(op) ? ValueRange(op->getOperands()) : ValueRange()) {
    if (auto named = operand.getDefiningOp<GetGlobalOp>())
      globals.push_back(named.getGlobalAttr());
    else if (isa<StateType>(operand.getType()))
      return {};
  }
  return globals;
}

Dependencies::Dependencies(Block &block) {
  // The last operation that could affect anything, and since then the last for each subject.
  std::optional<unsigned> fence;
  llvm::MapVector<Attribute, unsigned> lastEffects;
  for (Operation &op : block) {
    SmallVector<unsigned, 3> &edges = before.emplace_back();
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (auto producer = indices.find(operand.getDefiningOp()); producer != indices.end())
          edges.push_back(producer->second);
    });
    const unsigned index = ops.size();
    indices[&op] = index;
    ops.push_back(&op);
    if (isMemoryEffectFree(&op))
      continue;
    if (fence)
      edges.push_back(*fence);
    const SmallVector<Attribute> subjects = subjectsOf(&op);
    for (Attribute subject : subjects)
      if (unsigned &last = lastEffects.try_emplace(subject, index).first->second; last != index)
        edges.push_back(std::exchange(last, index));
    if (subjects.empty()) {
      llvm::append_range(edges, llvm::make_second_range(lastEffects));
      lastEffects.clear();
      fence = index;
    }
  }
}

/// A region has its own copy of a constant, and of the name of a global.
static bool isOwned(OpOperand &use, const PartitionRules &rules) {
  return use.get().getDefiningOp<GetGlobalOp>() ||
         (isConstant(use.get()) && !(rules.staysOutside && rules.staysOutside(use)));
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
