#include "RuntimeCalls.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Format/Container.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::model {

RuntimeCalls::RuntimeCalls(ModuleOp module, const std::shared_ptr<std::vector<std::byte>> &program,
                           const std::string &path, unsigned threads)
    : symbols(module), b(module.getLoc(), module.getContext()),
      size(path.empty() ? int64_t(program->size()) : 0), hash(openContainer(*program)->contentHash),
      threads(threads) {
  const Bytes bytes =
      path.empty() ? Bytes(*program) : std::as_bytes(std::span(path.c_str(), path.size() + 1));
  const auto type = RankedTensorType::get(int64_t(bytes.size()), b.getI8Type());
  source = addGlobal("model_program",
                     path.empty() ? borrowConstant(type, bytes, program, "model_program")
                                  : copyConstant(type, bytes),
                     /*isConstant=*/true);
  pool = addGlobal("model_pool", b.getI64TensorAttr(0), /*isConstant=*/false);
}

Operation *RuntimeCalls::addGlobal(StringRef name, ElementsAttr value, bool isConstant) {
  const ShapedType type = value.getShapedType();
  Operation *global = memref::GlobalOp::create(
      b, name, b.getStringAttr("private"), MemRefType::get(type.getShape(), type.getElementType()),
      value, isConstant, b.getI64IntegerAttr(kAlignment));
  symbols.insert(global);
  return global;
}

Value RuntimeCalls::index(int64_t number) {
  return arith::ConstantOp::create(b, b.getIndexAttr(number));
}

Value RuntimeCalls::addressOf(Value buffer) {
  return memref::ExtractAlignedPointerAsIndexOp::create(b, buffer);
}

Value RuntimeCalls::addressOf(Operation *global) {
  auto own = cast<memref::GlobalOp>(global);
  return addressOf(memref::GetGlobalOp::create(b, own.getType(), own.getSymName()).getResult());
}

Value RuntimeCalls::call(StringRef name, Type result, ValueRange arguments) {
  const SmallVector<Type, 1> results(result ? 1 : 0, result);
  if (!symbols.lookup(name)) {
    auto declared =
        func::FuncOp::create(b.getLoc(), name, b.getFunctionType(arguments.getTypes(), results));
    declared.setPrivate();
    symbols.insert(declared);
  }
  auto op = func::CallOp::create(b, name, results, arguments);
  return result ? op.getResult(0) : Value();
}

func::FuncOp RuntimeCalls::addCaller(Location location, size_t method, FunctionType type) {
  auto caller = func::FuncOp::create(location, "model_region", type);
  caller.setPrivate();
  // Once inlined, a buffer could be freed right after its address was taken.
  caller.setNoInline(true);
  symbols.insert(caller);
  b.setLoc(location);
  b.setInsertionPointToStart(caller.addEntryBlock());
  const Type word = b.getIndexType();
  const Value handle = call("modelCallBegin", word,
                            {addressOf(pool), addressOf(source), index(size),
                             arith::ConstantOp::create(b, b.getI64IntegerAttr(int64_t(hash))),
                             index(threads), index(int64_t(method))});
  for (auto [number, input] : llvm::enumerate(caller.getArguments())) {
    const Value which = index(int64_t(number));
    call("modelCallSetData", {}, {handle, which, addressOf(input)});
    for (auto [axis, stated] : llvm::enumerate(cast<MemRefType>(input.getType()).getShape()))
      if (ShapedType::isDynamic(stated))
        call("modelCallSetSize", {},
             {handle, which, index(int64_t(axis)), memref::DimOp::create(b, input, axis)});
  }
  const Value failed = call("modelCallRun", word, handle);
  cf::AssertOp::create(b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, failed, index(0)),
                       "a region failed");
  SmallVector<Value> outputs;
  for (auto [number, result] : llvm::enumerate(type.getResults())) {
    const Value which = index(int64_t(number));
    SmallVector<Value> sizes;
    for (auto [axis, stated] : llvm::enumerate(cast<MemRefType>(result).getShape()))
      if (ShapedType::isDynamic(stated))
        sizes.push_back(call("modelCallGetSize", word, {handle, which, index(int64_t(axis))}));
    outputs.push_back(memref::AllocOp::create(b, cast<MemRefType>(result), sizes,
                                              b.getI64IntegerAttr(kAlignment)));
    call("modelCallGetData", {}, {handle, which, addressOf(outputs.back())});
  }
  call("modelCallEnd", {}, handle);
  func::ReturnOp::create(b, outputs);
  b.clearInsertionPoint();
  return caller;
}

} // namespace mlir::model
