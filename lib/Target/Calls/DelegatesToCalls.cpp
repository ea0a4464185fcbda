#include "RuntimeCalls.h"
#include "model-mlir/Dialect/GraphBuilder.h"
#include "model-mlir/Lowering/Passes.h"
#include "model-mlir/Target/Program.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::model {
#define GEN_PASS_DEF_CONVERTDELEGATESTOCALLS
#include "model-mlir/Lowering/Passes.h.inc"

namespace {

RankedTensorType asTensor(Type type) {
  return tensorType(type.getContext(), dtypeOf(type), sizesOf(type));
}

MemRefType asBuffer(Type type) {
  const RankedTensorType tensor = asTensor(type);
  return MemRefType::get(tensor.getShape(), tensor.getElementType());
}

/// A method that holds nothing but a copy of the region.
void addMethod(OpBuilder &builder, DelegateOp region, size_t number) {
  const SmallVector<Type> inputs(llvm::map_range(region.getOperandTypes(), asTensor));
  auto method = func::FuncOp::create(builder, region.getLoc(), join({"region", number}),
                                     builder.getFunctionType(inputs, region.getResultTypes()));
  OpBuilder inside = OpBuilder::atBlockBegin(method.addEntryBlock());
  Operation *copy = inside.clone(*region);
  copy->setOperands(method.getArguments());
  func::ReturnOp::create(inside, region.getLoc(), copy->getResults());
}

void replaceByCall(DelegateOp region, RuntimeCalls &runtime, size_t number) {
  ImplicitLocOpBuilder b(region.getLoc(), region);
  SmallVector<Value> buffers;
  for (Value input : region.getInputs()) {
    if (isa<ShapeType>(input.getType()))
      input = GraphBuilder(b, b.getLoc()).op<ToTensorOp>(input);
    buffers.push_back(bufferization::ToBufferOp::create(b, asBuffer(input.getType()), input,
                                                        /*read_only=*/true));
  }
  const SmallVector<Type> results(llvm::map_range(region.getResultTypes(), asBuffer));
  const func::FuncOp callee = runtime.addCaller(
      b.getLoc(), number, b.getFunctionType(ValueRange(buffers).getTypes(), results));
  auto call = func::CallOp::create(b, callee, buffers);
  inheritHostAttributes(call, region);
  for (auto [old, buffer] : llvm::zip(region.getResults(), call.getResults()))
    old.replaceAllUsesWith(bufferization::ToTensorOp::create(b, old.getType(), buffer,
                                                             /*restrict=*/true, /*writable=*/true));
  region.erase();
}

struct ConvertDelegatesToCalls : impl::ConvertDelegatesToCallsBase<ConvertDelegatesToCalls> {
  using Base::Base;

  LogicalResult convert(ModuleOp module) {
    SmallVector<DelegateOp> regions;
    module.walk([&](DelegateOp region) { regions.push_back(region); });
    if (regions.empty())
      return success();
    // One program, so that the regions share their weights, packed or not, and their threads.
    OwningOpRef<ModuleOp> methods = ModuleOp::create(module.getLoc());
    OpBuilder builder = OpBuilder::atBlockBegin(methods->getBody());
    for (auto [number, region] : llvm::enumerate(regions)) {
      if (!llvm::all_of(region.getResultTypes(), llvm::IsaPred<RankedTensorType>) ||
          !isMemoryEffectFree(region))
        return emitError(region.getLoc(),
                         "a region that uses state, or gives a shape, cannot be called");
      if (SymbolTable::getNearestSymbolTable(region) != module)
        return emitError(region.getLoc(), "a region lies in an inner module; run the pass on that");
      addMethod(builder, region, number);
    }
    auto bytes = std::make_shared<std::vector<std::byte>>();
    if (failed(emitProgram(*methods, [&](Bytes piece) { llvm::append_range(*bytes, piece); })))
      return failure();
    if (!program.empty()) {
      AtomicFile file(program);
      file.write(Bytes(*bytes));
      if (failed(check(module.getLoc(), file.commit())))
        return failure();
    }
    RuntimeCalls runtime(module, bytes, program, threads);
    for (auto [number, region] : llvm::enumerate(regions))
      replaceByCall(region, runtime, number);
    return success();
  }

  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }
};

} // namespace
} // namespace mlir::model
