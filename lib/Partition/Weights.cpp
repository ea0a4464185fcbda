#include "model-mlir/Partition/Weights.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"

namespace mlir::model {

llvm::MapVector<Attribute, SmallVector<LayerOpInterface>> usersByWeight(ModuleOp module) {
  llvm::MapVector<Attribute, SmallVector<LayerOpInterface>> users;
  adoptAllConstants(module);
  module.walk([&](LayerOpInterface layer) {
    if (auto weight = layer.getWeight().getDefiningOp<ConstantOp>();
        weight && isa<LinearOp, ConvOp>(layer))
      users[weight.getValue()].push_back(layer);
  });
  return users;
}

DenseSet<Operation *> findDynamicLinears(ModuleOp module, bool dynamicLinear, bool sharedOnly) {
  DenseSet<Operation *> linears;
  if (!dynamicLinear && !sharedOnly)
    return linears;
  for (const auto &[weight, users] : usersByWeight(module))
    for (LayerOpInterface user : users)
      if (isa<LinearOp>(user) && dtypeOf(user.getWeight()) == DType::F32 &&
          (!sharedOnly || users.size() > 1))
        linears.insert(user);
  return linears;
}

} // namespace mlir::model
