// Tells MLIR's analyses how values flow through model.if and model.loop.

#include "model-mlir/Dialect/ModelDialect.h"

namespace mlir::model {

// MLIR 22 changed how a successor is named.
#if LLVM_VERSION_MAJOR < 22
using Target = RegionBranchPoint;
static RegionSuccessor exitTo(Operation *, ResultRange results) { return results; }
#else
using Target = RegionSuccessor;
static RegionSuccessor exitTo(Operation *op, ResultRange results) { return {op, results}; }
#endif

void IfOp::getSuccessorRegions(RegionBranchPoint point, SmallVectorImpl<RegionSuccessor> &regions) {
  if (point.isParent())
    regions.append({RegionSuccessor(&getThenRegion()), RegionSuccessor(&getElseRegion())});
  else
    regions.push_back(exitTo(*this, getResults()));
}

void IfOp::getRegionInvocationBounds(ArrayRef<Attribute>,
                                     SmallVectorImpl<InvocationBounds> &bounds) {
  bounds.assign(2, {0, 1});
}

bool IfOp::areTypesCompatible(Type a, Type b) { return areCompatible(a, b); }

/// Up to `count` of the values from `first` on. MLIR verifies the flow before the loop has verified
/// that they are all there.
template <typename Values> static Values atMost(const Values &values, size_t first, size_t count) {
  first = std::min<size_t>(first, values.size());
  return values.slice(first, std::min<size_t>(count, values.size() - first));
}

/// Only the carried values flow. The loop itself makes the counter and the stacks.
void LoopOp::getSuccessorRegions(RegionBranchPoint, SmallVectorImpl<RegionSuccessor> &regions) {
  const size_t carried = getCarried().size();
  regions.emplace_back(&getBody(), atMost(getBody().getArguments(), 1, carried));
  regions.push_back(exitTo(*this, atMost(getResults(), 0, carried)));
}

OperandRange LoopOp::getEntrySuccessorOperands(Target) { return getCarried(); }

bool LoopOp::areTypesCompatible(Type a, Type b) { return areCompatible(a, b); }

MutableOperandRange YieldOp::getMutableSuccessorOperands(Target) {
  auto loop = dyn_cast<LoopOp>((*this)->getParentOp());
  return loop ? atMost(getValuesMutable(), 1, loop.getCarried().size()) : getValuesMutable();
}

} // namespace mlir::model
