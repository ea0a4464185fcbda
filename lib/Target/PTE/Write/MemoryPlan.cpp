#include "Write/MemoryPlan.h"
#include "Annotations.h"
#include "Kernels.h"
#include "model-mlir/Dialect/Constants.h"

namespace mlir::model::pte {

/// Buffers are aligned to a cache line, and an arena ends with one to spare: XNNPACK reads a little
/// past the end of its inputs.
constexpr uint64_t kLine = 64;

static uint64_t paddedSize(DType type, const Shape &shape) {
  return llvm::alignTo(std::max<int64_t>(*byteSize(type, shape.span()), 1), kLine);
}

StatePlan::StatePlan(ModuleOp module) {
  for (auto global : module.getOps<GlobalOp>()) {
    states[global.getSymName()] = {global, bytes, 0};
    bytes += paddedSize(dtypeOf(global.getType()), sizesOf(global.getType()));
  }
  bytes += bytes ? kLine : 0;
  for (auto function : module.getOps<func::FuncOp>()) {
    DenseSet<StringRef> used;
    function.walk([&](GetGlobalOp handle) { used.insert(handle.getGlobal()); });
    for (StringRef name : used)
      states[name].methods += function.isPublic();
  }
}

Value ownerOf(Value tensor) {
  const Value root = viewRoot(tensor);
  auto argument = dyn_cast<BlockArgument>(root);
  auto loop = argument ? dyn_cast<LoopOp>(argument.getOwner()->getParentOp()) : nullptr;
  return loop && argument.getArgNumber() ? loop.getResult(argument.getArgNumber() - 1) : root;
}

MemoryPlan::MemoryPlan(func::FuncOp function, const StatePlan &states) {
  for (Value argument : function.getArguments())
    define(argument, now);
  visit(function.front());
  shareStates(states);
  placeBuffers();
}

void MemoryPlan::define(Value tensor, unsigned moment) {
  const Value owner = ownerOf(tensor);
  if (!isa<RankedTensorType>(tensor.getType()) || isScalar(tensor) || isConstant(owner))
    return;
  Buffer &buffer = buffers.insert({owner, {moment, moment}}).first->second;
  buffer.size = std::max(buffer.size, paddedSize(dtypeOf(tensor), boundsOf(tensor)));
}

void MemoryPlan::visit(Block &block) {
  for (Operation &op : block) {
    ++now;
    for (Value result : op.getResults())
      define(result, now);
    if (isa<IfOp, LoopOp>(op))
      for (Region &region : op.getRegions())
        visit(region.front());
    if (isa<UpdateOp, WriteOp>(op))
      changes[op.getOperand(0).getDefiningOp<GetGlobalOp>().getGlobal()].push_back(now);

    SmallVector<Value> used = std::move(captured[&op]);
    llvm::append_range(used, op.getResults());
    // A tensor's sizes outlive its elements.
    if (auto call = dyn_cast<CustomOp>(op); !call || call.getKernel() != "aten::sym_size.int")
      llvm::append_range(used, op.getOperands());
    for (Value tensor : used) {
      auto *entry = buffers.find(ownerOf(tensor));
      if (entry == buffers.end())
        continue;
      entry->second.last = isa<func::ReturnOp>(op) ? UINT_MAX : now;
      // A later trip of a loop reads it again.
      if (entry->first.getParentBlock() != &block)
        captured[block.getParentOp()].push_back(entry->first);
    }
  }
}

void MemoryPlan::shareStates(const StatePlan &states) {
  for (auto &[tensor, buffer] : buffers) {
    auto read = tensor.getDefiningOp<ReadOp>();
    if (!read || buffer.last == UINT_MAX)
      continue;
    const StatePlan::State &state = states.of(read.getState());
    const SmallVector<unsigned> &moments = changes[GlobalOp(state.global).getSymName()];
    const unsigned *next = llvm::upper_bound(moments, buffer.first);
    // A dynamic view's bounds may multiply to more than the state holds.
    if ((next == moments.end() || *next > buffer.last) &&
        state.offset + buffer.size <= states.bytes)
      buffer.place = {kStateArena, state.offset};
  }
}

/// Takes the buffers in the order of their births, and gives each the smallest gap that holds it.
void MemoryPlan::placeBuffers() {
  std::map<uint64_t, const Buffer *> live;
  for (Buffer &buffer : llvm::make_second_range(buffers)) {
    if (buffer.place)
      continue;
    std::erase_if(live, [&](const auto &entry) { return entry.second->last < buffer.first; });
    uint64_t end = 0, smallest = UINT64_MAX;
    std::optional<uint64_t> best;
    for (const auto &[offset, other] : live) {
      if (const uint64_t gap = offset - end; gap >= buffer.size && gap < smallest) {
        best = end;
        smallest = gap;
      }
      end = offset + other->size;
    }
    buffer.place = {kScratchArena, best.value_or(end)};
    live[buffer.place->offset] = &buffer;
    bytes = std::max(bytes, buffer.place->offset + buffer.size);
  }
  bytes += kLine;
}

std::optional<Place> MemoryPlan::find(Value tensor) const {
  const auto *entry = buffers.find(ownerOf(tensor));
  return entry == buffers.end() ? std::nullopt : entry->second.place;
}

} // namespace mlir::model::pte
