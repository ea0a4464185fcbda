// The one planner that outlines regions for every back end.

#ifndef MODEL_MLIR_PARTITION_PLANNER_H
#define MODEL_MLIR_PARTITION_PLANNER_H

#include "model-mlir/Dialect/OpInfo.h"

#include <functional>

namespace mlir::model {

struct PartitionRules {
  const SupportTable &support;
  /// Whether a constant stays outside the region, unpacked. By default the region owns it.
  std::function<bool(OpOperand &)> staysOutside = nullptr;
  /// Gives a reason to leave out an operator that the table takes, or null.
  std::function<const char *(Operation *)> veto = nullptr;
  /// Needs no anchor in a block whose every operator the back end takes, apart from those that
  /// compute shapes: no region there is a detour from the CPU's work.
  bool takesWholeBlocks = false;
};

struct RegionPlan {
  /// In their order in the block.
  SmallVector<Operation *> ops;
  llvm::SetVector<Value> inputs, owned;
  SmallVector<Value> outputs;
};

struct PartitionPlan {
  std::vector<RegionPlan> regions;
  /// The dialect's operators that no region has, and why.
  SmallVector<std::pair<Operation *, const char *>> leftOut;
};

/// Leaves the IR as it is. With each region as one node, the block's graph stays acyclic.
PartitionPlan planPartition(Block &block, const PartitionRules &rules);

/// Plans and outlines every block of a function, in any operation's regions. The reason for each
/// operator that is left out goes into its `model.reason`, and with `remarks` into a remark.
void partition(FunctionOpInterface function, const PartitionRules &rules, bool remarks = false);

} // namespace mlir::model

#endif
