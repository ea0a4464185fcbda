// Writes a function as an execution plan: a table of values and one chain of instructions.

#include "Annotations.h"
#include "Kernels.h"
#include "Write/Writers.h"

namespace mlir::model::pte {
namespace {

using flatbuffers::Offset;
using Id = int32_t;
using Ids = std::vector<Id>;

et::ScalarType scalarType(DType type) {
  switch (type) {
  case DType::F32: return et::ScalarType::FLOAT;
  case DType::F64: return et::ScalarType::DOUBLE;
  case DType::F16: return et::ScalarType::HALF;
  case DType::BF16: return et::ScalarType::BFLOAT16;
  case DType::I8: return et::ScalarType::CHAR;
  case DType::I16: return et::ScalarType::SHORT;
  case DType::I32: return et::ScalarType::INT;
  case DType::I64: return et::ScalarType::LONG;
  case DType::U8: return et::ScalarType::BYTE;
  default: return et::ScalarType::BOOL;
  }
}

class MethodWriter {
public:
  MethodWriter(func::FuncOp function, ProgramParts &parts)
      : function(function), parts(parts), builder(parts.builder), memory(function, parts.states) {}

  Offset<et::ExecutionPlan> write() {
    const Ids inputs = idsOf(function.getArguments());
    writeBlock(function.front());
    const Ids outputs = idsOf(function.front().back().getOperands());
    const std::vector chains = {et::CreateChainDirect(builder, &inputs, &outputs, &instructions)};
    std::vector<int64_t> arenas = {0, int64_t(memory.scratchBytes())};
    if (parts.states.bytes)
      arenas.push_back(int64_t(parts.states.bytes));
    return et::CreateExecutionPlanDirect(builder, function.getName().str().c_str(), &values,
                                         &inputs, &outputs, &chains, &operators, &delegates,
                                         &arenas);
  }

private:
  //===--------------------------------------------------------------------===//
  // Values
  //===--------------------------------------------------------------------===//

  template <typename T> Id add(Offset<T> value) {
    values.push_back(
        et::CreateEValue(builder, et::KernelTypesTraits<T>::enum_value, value.Union()));
    return Id(values.size() - 1);
  }
  /// A scalar that instructions set.
  Id variable() { return add(et::CreateInt(builder, 0)); }

  Id literal(Attribute attribute) {
    auto [entry, isNew] = literals.try_emplace(attribute);
    if (!isNew)
      return entry->second;
    if (auto flag = dyn_cast<BoolAttr>(attribute))
      return entry->second = add(et::CreateBool(builder, flag.getValue()));
    if (auto integer = dyn_cast<IntegerAttr>(attribute))
      return entry->second = add(et::CreateInt(builder, integer.getInt()));
    if (auto real = dyn_cast<FloatAttr>(attribute))
      return entry->second = add(et::CreateDouble(builder, real.getValueAsDouble()));
    if (auto text = dyn_cast<StringAttr>(attribute))
      return entry->second = add(et::CreateStringDirect(builder, text.str().c_str()));
    return entry->second = add(et::CreateNull(builder));
  }
  Id integer(int64_t number) { return literal(Builder(function).getI64IntegerAttr(number)); }
  Id boolean(bool flag) { return literal(Builder(function).getBoolAttr(flag)); }
  Id none() { return literal(Builder(function).getUnitAttr()); }

  Id list(char kind, const Ids &items) {
    if (kind == 'A')
      return add(et::CreateTensorListDirect(builder, &items));
    if (kind == 'O')
      return add(et::CreateOptionalTensorListDirect(builder, &items));
    const std::vector<int64_t> wide(items.begin(), items.end());
    return add(et::CreateIntListDirect(builder, &wide));
  }

  Id tensor(DType type, const Shape &bounds, bool isDynamic, std::optional<Place> place,
            uint32_t buffer = 0, StringRef name = {}, bool channelsLast = false) {
    const std::vector<int32_t> sizes(bounds.begin(), bounds.end());
    const SmallVector<uint8_t> axes = dimOrder(int64_t(sizes.size()), channelsLast);
    const std::vector<uint8_t> order(axes.begin(), axes.end());
    const auto allocation =
        place ? et::CreateAllocationDetails(builder, place->arena, uint32_t(place->offset),
                                            uint32_t(place->offset >> 32))
              : 0;
    const auto extra =
        name.empty() ? 0 : et::CreateExtraTensorInfoDirect(builder, name.str().c_str());
    return add(et::CreateTensorDirect(builder, scalarType(type), &sizes, &order, buffer, allocation,
                                      isDynamic ? et::TensorShapeDynamism::DYNAMIC_BOUND
                                                : et::TensorShapeDynamism::STATIC,
                                      extra));
  }

  /// Loading a method sets the states that have data. One that starts as zeros and that several
  /// methods share has none, so that loading the second does not undo the work of the first.
  Id state(Value handle) {
    auto [global, offset, methods] = parts.states.of(handle);
    auto [entry, isNew] = literals.try_emplace(SymbolRefAttr::get(global));
    if (!isNew)
      return entry->second;
    const Type type = global.getType();
    const Bytes bytes =
        global.getInitial()
            ? parts.data.hold(*ConstantData::of(global.getInitialAttr(), type))
            : parts.data.hold(std::vector<std::byte>(
                  methods > 1 ? 0 : *byteSize(dtypeOf(type), sizesOf(type).span())));
    const bool isZero = llvm::all_of(bytes, [](std::byte byte) { return byte == std::byte(0); });
    return entry->second = tensor(dtypeOf(type), sizesOf(type), false, Place{kStateArena, offset},
                                  isZero && methods > 1 ? 0 : parts.data.addInitialState(bytes),
                                  global.getSymName());
  }

  Id define(Value value) {
    if (isa<StateType>(value.getType()))
      return state(value);
    if (isScalar(value))
      return variable();
    if (isConstant(value))
      return tensor(dtypeOf(value), sizesOf(value), false, std::nullopt,
                    parts.data.addConstant(parts.data.hold(*ConstantData::of(value))));
    // A loop's stack grows to its size.
    return tensor(dtypeOf(value), boundsOf(value),
                  !isStatic(sizesOf(value)) || value.getDefiningOp<LoopOp>(), memory.find(value), 0,
                  {}, isChannelsLast(value));
  }

  Id idOf(Value value) {
    auto known = ids.find(value);
    if (known != ids.end())
      return known->second;
    const Id id = define(value);
    return ids[value] = id;
  }
  Ids idsOf(ValueRange range) {
    Ids all;
    for (Value value : range)
      all.push_back(idOf(value));
    return all;
  }
  /// A number of trips or a condition, which is a scalar or a constant.
  Id scalarOf(Value value) {
    if (!isConstant(value))
      return idOf(value);
    const int64_t number = constantInts(value)->front();
    return dtypeOf(value) == DType::Bool ? boolean(number) : integer(number);
  }

  //===--------------------------------------------------------------------===//
  // Instructions
  //===--------------------------------------------------------------------===//

  template <typename T> Offset<et::Instruction> instruction(Offset<T> arguments) {
    return et::CreateInstruction(builder, et::InstructionArgumentsTraits<T>::enum_value,
                                 arguments.Union());
  }

  void call(StringRef kernel, const Ids &arguments) {
    auto [entry, isNew] = operatorIndices.try_emplace(kernel, Id(operators.size()));
    if (isNew) {
      auto [name, overload] = kernel.split('.');
      operators.push_back(
          et::CreateOperatorDirect(builder, name.str().c_str(), overload.str().c_str()));
      parts.kernels.insert(kernel.str());
    }
    instructions.push_back(
        instruction(et::CreateKernelCallDirect(builder, entry->second, &arguments)));
  }
  void copy(Id from, Id to) { call("aten::clone.out", {from, none(), to, to}); }
  void move(Id from, Id to) {
    instructions.push_back(instruction(et::CreateMoveCall(builder, from, to)));
  }

  /// A jump that is taken unless a condition holds. `land` gives it its destination.
  struct Jump {
    size_t index;
    Id condition;
  };
  Jump jumpUnless(Id condition) {
    instructions.emplace_back();
    return {instructions.size() - 1, condition};
  }
  void land(Jump jump, size_t destination) {
    instructions[jump.index] =
        instruction(et::CreateJumpFalseCall(builder, jump.condition, Id(destination)));
  }

  Id argument(Operation *op, char kind, Attribute attribute) {
    if (Value operand = operandNamed(op, attribute))
      return idOf(operand);
    auto items = dyn_cast<ArrayAttr>(attribute);
    if (!items)
      return literal(attribute);
    Ids all;
    for (Attribute item : items)
      all.push_back(argument(op, kind, item));
    return list(kind, all);
  }

  void writeCall(CustomOp op) {
    const Kernel &kernel = *kernelOf(op);
    // A static view is only a second tensor in the same place.
    if (kernel.returns == Returns::View && isStatic(sizesOf(op.getOperand(0))) &&
        isStatic(sizesOf(op.getResult(0))) && memory.find(op.getResult(0)))
      return;
    Ids arguments;
    for (auto [kind, attribute] :
         llvm::zip(kernel.signature, op.getOptions().getAs<ArrayAttr>(kArgumentsOption)))
      arguments.push_back(argument(op, kind, attribute));
    const Ids outputs = idsOf(op.getResults());
    llvm::append_range(arguments, outputs);
    if (kernel.returns == Returns::Tensors)
      arguments.push_back(outputs.size() == 1 ? outputs[0] : list('A', outputs));
    call(kernel.name, arguments);
  }

  void writeDelegate(DelegateOp op) {
    Ids arguments = idsOf(op.getInputs());
    llvm::append_range(arguments, idsOf(op.getResults()));
    instructions.push_back(
        instruction(et::CreateDelegateCallDirect(builder, Id(delegates.size()), &arguments)));
    const auto graph = et::CreateBackendDelegateDataReference(builder, et::DataLocation::SEGMENT,
                                                              parts.placeDelegate(op));
    const std::vector<Offset<et::CompileSpec>> specs;
    delegates.push_back(et::CreateBackendDelegateDirect(builder, "XnnpackBackend", graph, &specs));
  }

  void copyAll(ValueRange from, ValueRange to) {
    for (auto [source, target] : llvm::zip(from, to))
      if (const Id id = idOf(source); id != idOf(target))
        copy(id, idOf(target));
  }

  void writeIf(IfOp op) {
    Jump skip = jumpUnless(scalarOf(op.getCondition()));
    for (Region &region : op->getRegions()) {
      writeBlock(region.front());
      copyAll(region.front().back().getOperands(), op.getResults());
      const Jump pending = skip;
      if (&region == &op.getThenRegion())
        skip = jumpUnless(boolean(false));
      land(pending, instructions.size());
    }
  }

  /// Leaves a loop's stack with no slice, and ready for those of this one's sizes or of the bounds.
  void clearStack(Value stack, Value slice = {}) {
    Ids sizes = {integer(0)};
    for (int64_t axis = 1; axis < rankOf(stack); ++axis) {
      sizes.push_back(slice ? variable() : integer(boundsOf(stack)[axis]));
      if (slice)
        call("aten::sym_size.int", {idOf(slice), integer(axis - 1), sizes.back()});
    }
    call("aten::full.out", {list('L', sizes), integer(0), idOf(stack), idOf(stack)});
  }

  void writeLoop(LoopOp op) {
    Block &body = op.getBody().front();
    const size_t carried = op.getCarried().size();
    const Id counter = idOf(body.getArgument(0)), proceed = variable(), inRange = variable();
    for (auto [inside, result] : llvm::zip(body.getArguments().drop_front(), op.getResults())) {
      const Id id = idOf(result);
      ids[inside] = id;
    }
    copyAll(op.getCarried(), op.getResults());
    const ValueRange stacks = op.getResults().drop_front(carried);
    for (Value stack : stacks)
      clearStack(stack);
    move(integer(0), counter);
    move(scalarOf(op.getCondition()), proceed);

    const size_t top = instructions.size();
    call("executorch_prim::lt.Scalar", {counter, scalarOf(op.getTrips()), inRange});
    const std::array exits = {jumpUnless(inRange), jumpUnless(proceed)};
    writeBlock(body);
    const ValueRange yields = body.back().getOperands();
    for (auto [stack, slice] : llvm::zip(stacks, yields.drop_front(1 + carried))) {
      if (!isStatic(sizesOf(slice))) {
        call("executorch_prim::lt.Scalar", {counter, integer(1), inRange});
        const Jump later = jumpUnless(inRange);
        clearStack(stack, slice);
        land(later, instructions.size());
      }
      call("executorch_prim::et_copy_index.tensor", {idOf(stack), idOf(slice), counter});
    }
    copyAll(yields.slice(1, carried), op.getResults());
    move(scalarOf(yields.front()), proceed);
    call("executorch_prim::add.Scalar", {counter, integer(1), counter});
    land(jumpUnless(boolean(false)), top);
    for (Jump exit : exits)
      land(exit, instructions.size());
  }

  void writeStateOp(Operation *op) {
    const Id target = idOf(op->getOperand(0));
    if (auto read = dyn_cast<ReadOp>(op)) {
      if (memory.copies(read))
        copy(target, idOf(read));
      else
        ids[read] = target;
    } else if (auto update = dyn_cast<UpdateOp>(op)) {
      Ids selectors(update.getAxis(), none());
      selectors.push_back(idOf(update.getIndices()));
      call("aten::index_put_",
           {target, list('O', selectors), idOf(update.getUpdates()), boolean(false), target});
    } else {
      copy(idOf(cast<WriteOp>(op).getValue()), target);
    }
  }

  /// ExecuTorch has no instruction that fails, so this asks a kernel for an axis that is not there.
  void writeAssertion(AssertOp op) {
    const Jump fails = jumpUnless(idOf(op.getCondition())), holds = jumpUnless(boolean(false));
    land(fails, instructions.size());
    if (!unusable)
      unusable = tensor(DType::U8, {1}, false, std::nullopt,
                        parts.data.addConstant(parts.data.hold(std::vector<std::byte>(1))));
    call("aten::select_copy.int_out", {*unusable, integer(1), integer(0), *unusable, *unusable});
    land(holds, instructions.size());
  }

  void writeBlock(Block &block) {
    for (Operation &op : block) {
      if (auto custom = dyn_cast<CustomOp>(op))
        writeCall(custom);
      else if (auto delegate = dyn_cast<DelegateOp>(op))
        writeDelegate(delegate);
      else if (auto branch = dyn_cast<IfOp>(op))
        writeIf(branch);
      else if (auto loop = dyn_cast<LoopOp>(op))
        writeLoop(loop);
      else if (isa<ReadOp, UpdateOp, WriteOp>(op))
        writeStateOp(&op);
      else if (auto assertion = dyn_cast<AssertOp>(op))
        writeAssertion(assertion);
    }
  }

  func::FuncOp function;
  ProgramParts &parts;
  flatbuffers::FlatBufferBuilder &builder;
  const MemoryPlan memory;

  std::vector<Offset<et::EValue>> values;
  DenseMap<Value, Id> ids;
  DenseMap<Attribute, Id> literals;
  std::optional<Id> unusable;
  std::vector<Offset<et::Instruction>> instructions;
  std::vector<Offset<et::Operator>> operators;
  llvm::StringMap<Id> operatorIndices;
  std::vector<Offset<et::BackendDelegate>> delegates;
};

} // namespace

Offset<et::ExecutionPlan> writeMethod(func::FuncOp function, ProgramParts &parts) {
  return MethodWriter(function, parts).write();
}

} // namespace mlir::model::pte
