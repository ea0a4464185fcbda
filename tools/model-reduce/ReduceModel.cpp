// MLIR's own reduction only erases, and in a model every result is used.

#include "ReduceModel.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Reducer/Tester.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::model {
#define GEN_PASS_DEF_REDUCEMODEL
#include "model-mlir/Reduce/Passes.h.inc"

namespace {

/// Constants stay for as long as they are used, since so much depends on an operand being one.
SmallVector<Operation *> cuttable(ModuleOp module) {
  SmallVector<Operation *> ops;
  for (auto function : module.getOps<func::FuncOp>())
    if (function.getBody().hasOneBlock() && ownsSignature(function))
      for (Operation &op : function.front().without_terminator())
        if (!op.hasTrait<OpTrait::ConstantLike>())
          ops.push_back(&op);
  return ops;
}

/// Returns each value that nothing else uses, and drops the constants and arguments that are
/// unused.
void closeUp(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  SmallVector<Value> results =
      llvm::filter_to_vector(terminator->getOperands(), llvm::IsaPred<OpResult>);
  terminator->setOperands(results);
  for (Operation &op : llvm::make_early_inc_range(function.front().without_terminator())) {
    if (op.hasTrait<OpTrait::ConstantLike>() && op.use_empty())
      op.erase();
    else if (op.use_empty())
      llvm::append_range(results, op.getResults());
  }
  terminator->setOperands(results);
  function.removeResAttrsAttr();
  function.setType(
      function.cloneTypeWith(function.getArgumentTypes(), terminator->getOperandTypes()));
  BitVector unused;
  for (Value argument : function.getArguments())
    unused.push_back(argument.use_empty());
  (void)function.eraseArguments(unused);
}

void cut(ArrayRef<Operation *> ops) {
  llvm::SetVector<func::FuncOp> functions;
  for (Operation *op : llvm::reverse(ops)) {
    auto function = cast<func::FuncOp>(op->getParentOp());
    functions.insert(function);
    for (Value result : op->getResults()) {
      (void)function.insertArgument(function.getNumArguments(), result.getType(), {}, op->getLoc());
      result.replaceAllUsesWith(function.getArguments().back());
    }
    op->erase();
  }
  llvm::for_each(functions, closeUp);
}

struct ReduceModel : impl::ReduceModelBase<ReduceModel> {
  using Base::Base;

  bool isInteresting(ModuleOp module) {
    return Tester(test, {}).isInteresting(module).first == Tester::Interestingness::True;
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!llvm::sys::fs::can_execute(test.getValue()) || !isInteresting(module)) {
      emitError(module.getLoc()) << "the test '" << test.getValue()
                                 << "' must be a program that exits with 1 on the input";
      return signalPassFailure();
    }
    // Ever shorter runs of operators, so that most go in a few tries.
    size_t count = cuttable(module).size();
    for (size_t length = llvm::bit_floor(count); length > 0; length /= 2) {
      for (size_t first = 0; first < count;) {
        OwningOpRef<ModuleOp> trial = module.clone();
        cut(ArrayRef<Operation *>(cuttable(*trial)).drop_front(first).take_front(length));
        if (isInteresting(*trial))
          module.getBodyRegion().takeBody(trial->getBodyRegion());
        else
          first += length;
        count = cuttable(module).size();
      }
    }
  }
};

} // namespace
} // namespace mlir::model
