#include "Fusion/Fusion.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

namespace mlir::model {
#define GEN_PASS_DEF_UPDATEINPLACE
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

class StateRewriter {
public:
  explicit StateRewriter(FunctionOpInterface function) : function(function), rewriter(function) {}

  void run() {
    if (!findAccesses() || accesses.empty())
      return;
    for (const auto &[global, ops] : accesses)
      if (ops.size() == 2 && isa<ReadOp>(ops[0]) && isa<WriteOp>(ops[1]))
        updateInPlace(cast<ReadOp>(ops[0]), cast<WriteOp>(ops[1]));
    findAccesses();
    ShapeAnalysis analysis(function, {.learn = false});
    for (AttentionOp attention : llvm::to_vector(function.front().getOps<AttentionOp>()))
      attendInPlace(attention, analysis);
    eraseDeadOps(function);
  }

private:
  /// Gives false if state may be reached other than by the function's own top-level operators.
  bool findAccesses() {
    accesses.clear();
    return !function
                .walk([&](Operation *op) {
                  for (Value operand : op->getOperands()) {
                    if (!isa<StateType>(operand.getType()))
                      continue;
                    if (!globalOf(operand) || !defOf(op) || op->getBlock() != &function.front())
                      return WalkResult::interrupt();
                    accesses[globalOf(operand)].push_back(op);
                  }
                  return isa<CallOpInterface>(op) ? WalkResult::interrupt() : WalkResult::advance();
                })
                .wasInterrupted();
  }

  /// write(s, put(read(s), ...)) -> update(s, ...)
  /// Each link of the chain becomes an update, and its other users get a snapshot from after it.
  void updateInPlace(ReadOp read, WriteOp write) {
    SmallVector<PutOp> chain;
    Value start = write.getValue();
    while (auto put = start.getDefiningOp<PutOp>()) {
      chain.push_back(put);
      start = put.getInput();
    }
    if (start != read.getResult())
      return;
    rewriter.eraseOp(write);
    for (PutOp put : chain) {
      rewriter.setInsertionPoint(put);
      GraphBuilder b(rewriter, put.getLoc());
      b.create<UpdateOp>(read.getState(), put.getIndices(), put.getUpdates(), put.getAxis());
      (void)replaceOp(rewriter, put, b.op<ReadOp>(read.getState()));
    }
  }

  bool startsFinite(Value state) {
    auto global = SymbolTable::lookupNearestSymbolFrom<GlobalOp>(function, globalOf(state));
    return !global.getInitial() ||
           isFiniteConstant(ConstantData::of(global.getInitialAttr(), global.getType()));
  }

  /// The state that `merged` is a snapshot of, if it still holds the same at `user`.
  Value currentState(Value merged, AttentionOp user, ShapeAnalysis &analysis) {
    Value heads = unmergedHeads(analysis, merged, user.getKvHeads());
    auto read = heads ? heads.getDefiningOp<ReadOp>() : nullptr;
    if (!read || dtypeOf(heads) != DType::F32 || !startsFinite(read.getState()))
      return {};
    const bool isStale = llvm::any_of(accesses[globalOf(read.getState())], [&](Operation *op) {
      return isa<UpdateOp, WriteOp>(op) && read->isBeforeInBlock(op) && op->isBeforeInBlock(user);
    });
    return isStale ? Value() : read.getState();
  }

  /// attention(q, read(k), read(v)) -> cached_attention(q, k, v)
  void attendInPlace(AttentionOp op, ShapeAnalysis &analysis) {
    Value keys = currentState(op.getKey(), op, analysis),
          values = currentState(op.getValue(), op, analysis);
    if (!keys || !values || op.getPastKey())
      return;
    rewriter.setInsertionPoint(op);
    GraphBuilder b(rewriter, op.getLoc());
    Value cached = b.op<CachedAttentionOp>(op.getQuery(), keys, values, op.getMask(), op.getHeads(),
                                           op.getKvHeads(), op.getScale(), op.getCausal(),
                                           op.getZeroMaskedRows());
    analysis.forget(op);
    (void)replaceOp(rewriter, op, cached);
  }

  FunctionOpInterface function;
  IRRewriter rewriter;
  /// The operators that name each global, in order.
  llvm::MapVector<Attribute, SmallVector<Operation *>> accesses;
};

struct UpdateInPlace : impl::UpdateInPlaceBase<UpdateInPlace> {
  void runOnOperation() override {
    for (FunctionOpInterface function : functionsOf(getOperation()))
      StateRewriter(function).run();
  }
};

} // namespace
} // namespace mlir::model
