#include "States.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {

static SmallVector<Attribute> globalsOf(Operation *op) {
  SmallVector<Attribute> globals;
  for (Value operand : op->getOperands())
    if (auto named = operand.getDefiningOp<GetGlobalOp>())
      globals.push_back(named.getGlobalAttr());
  return globals;
}

/// Whether what goes into a state is made on the device, and what comes out is wanted there.
static bool hasNeighbour(Operation *op, function_ref<bool(Operation *)> takes) {
  if (!isa<ReadOp>(op)) {
    Operation *source = isa<CachedAttentionOp>(op) ? op : op->getOperands().back().getDefiningOp();
    return source && takes(source);
  }
  return llvm::any_of(op->getUsers(), takes);
}

StatePlaces::StatePlaces(ModuleOp module, function_ref<bool(Operation *, Bounds &)> takes) {
  if (module.getOps<GlobalOp>().empty())
    return;
  SmallVector<Operation *> users;
  DenseSet<Attribute> wanted;
  for (FunctionOpInterface function : functionsOf(module)) {
    Bounds bounds(function);
    auto isTaken = [&](Operation *op) {
      return !isa<DelegateOp>(op->getParentOp()) && takes(op, bounds);
    };
    // A failed run is undone from what each region's last run has kept.
    const bool runsOnce = SymbolTable::symbolKnownUseEmpty(function, module);
    function.walk([&](Operation *op) {
      for (Attribute global : globalsOf(op)) {
        users.push_back(op);
        if (!runsOnce || op->getBlock() != &function.front())
          onHost[global] = "its state is used in a loop, a branch or a function that is called";
        else if (!isTaken(op))
          onHost[global] = "another operator keeps its state on the CPU";
        else if (hasNeighbour(op, isTaken))
          wanted.insert(global);
      }
    });
  }
  for (Operation *op : users)
    for (Attribute global : globalsOf(op))
      if (!wanted.contains(global))
        onHost.try_emplace(global, "its state is made and used on the CPU");
  // An attention's keys and values stay together, and another attention may share either.
  for (size_t known = 0; std::exchange(known, onHost.size()) != onHost.size();)
    for (Operation *op : users)
      if (const char *reason = refusal(op))
        for (Attribute global : globalsOf(op))
          onHost.try_emplace(global, reason);
}

const char *StatePlaces::refusal(Operation *op) const {
  for (Value operand : op->getOperands()) {
    auto named = operand.getDefiningOp<GetGlobalOp>();
    if (const char *reason = named ? onHost.lookup(named.getGlobalAttr()) : nullptr)
      return reason;
    if (!named && isa<StateType>(operand.getType()))
      return "its state is an argument";
  }
  return nullptr;
}

} // namespace mlir::model
