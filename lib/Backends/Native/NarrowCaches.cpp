#include "model-mlir/Backends/Native/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_NARROWCACHES
#include "model-mlir/Backends/Native/Passes.h.inc"

namespace {

struct NarrowCaches : impl::NarrowCachesBase<NarrowCaches> {
  /// Whether the model's own rounding is coarser than that of f16.
  bool isRough() {
    return llvm::any_of(undelegatedOps(getOperation()), [](Operation *op) {
      auto attention = dyn_cast<CachedAttentionOp>(op);
      return isa<QuantizedLinearOp>(op) || (attention && attention.getRelaxed());
    });
  }

  static SmallVector<Operation *> usersOf(ArrayRef<GetGlobalOp> names) {
    SmallVector<Operation *> users;
    for (GetGlobalOp name : names)
      llvm::append_range(users, name->getUsers());
    return users;
  }

  static bool isCache(GlobalOp global, ArrayRef<Operation *> users) {
    return global.getType().getElementType().isF32() && !global.getInitial() &&
           llvm::any_of(users, llvm::IsaPred<CachedAttentionOp>) &&
           llvm::all_of(users, [](Operation *user) {
             return isa<CachedAttentionOp, UpdateOp>(user) && !user->getParentOfType<DelegateOp>();
           });
  }

  void narrow(GlobalOp global, ArrayRef<GetGlobalOp> names) {
    global.setType(global.getType().clone(Float16Type::get(&getContext())));
    for (GetGlobalOp name : names)
      name.getResult().setType(StateType::get(&getContext(), global.getType()));
    for (Operation *user : usersOf(names)) {
      if (auto update = dyn_cast<UpdateOp>(user)) {
        OpBuilder builder(update);
        update.getUpdatesMutable().assign(
            GraphBuilder(builder, update.getLoc()).cast(update.getUpdates(), DType::F16));
      }
    }
  }

  void runOnOperation() override {
    if (!isRough())
      return;
    DenseMap<Attribute, SmallVector<GetGlobalOp>> names;
    getOperation().walk([&](GetGlobalOp name) { names[globalOf(name)].push_back(name); });
    DenseSet<Attribute> caches;
    for (auto global : getOperation().getOps<GlobalOp>())
      if (isCache(global, usersOf(names[global.getSymNameAttr()])))
        caches.insert(global.getSymNameAttr());
    // Keys and their values have one type.
    for (size_t before = 0; std::exchange(before, caches.size()) != caches.size();)
      getOperation().walk([&](CachedAttentionOp op) {
        if (!caches.contains(globalOf(op.getKeys())) || !caches.contains(globalOf(op.getValues())))
          for (Value state : {op.getKeys(), op.getValues()})
            caches.erase(globalOf(state));
      });
    for (auto global : getOperation().getOps<GlobalOp>())
      if (caches.contains(global.getSymNameAttr()))
        narrow(global, names[global.getSymNameAttr()]);
  }
};

} // namespace
} // namespace mlir::model
