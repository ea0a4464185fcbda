// Each operator starts as a group of its own, with the storages that fit it. Going from the largest
// value to the smallest, the groups on its two sides merge if they have a storage in common. So the
// conversions that remain fall on small values.

#include "Tag.h"
#include "model-mlir/Transforms/Rewriting.h"
#include "model-mlir/Vulkan/Passes.h"

#include "llvm/ADT/IntEqClasses.h"

namespace mlir::model {
#define GEN_PASS_DEF_TAGVULKAN
#include "model-mlir/Vulkan/Passes.h.inc"

namespace {

using vulkan::Storage;
using vulkan::StorageSet;

class Tagger {
public:
  Tagger(DelegateOp region, Bounds &bounds) : body(region.getBody().front()), bounds(bounds) {}

  LogicalResult run(const vulkan::Limits &limits, StorageSet preferred) {
    // State and quantized weights serve buffers only, and a model has them in every layer.
    const bool hasBuffers = llvm::any_of(body, llvm::IsaPred<CachedAttentionOp, QuantizedLinearOp>);
    for (Operation &op : body.without_terminator()) {
      if (op.hasTrait<OpTrait::ConstantLike>() || isa<GetGlobalOp>(op))
        continue;
      Result<Fit> fit = findFit(&op, bounds, limits);
      if (!fit.ok())
        return op.emitOpError("cannot run on Vulkan: ") << StringRef(fit.message());
      StorageSet storages = fit->storages;
      if (storages & preferred)
        storages &= preferred;
      else if (hasBuffers && isa<LinearOp, MatmulOp, AttentionOp>(op) &&
               (storages & setOf(Storage::Buffer)))
        storages = setOf(Storage::Buffer);
      // Otherwise a convolution and a linear would agree on buffers, to save one conversion.
      else if (fit->usage.storages != vulkan::kAnyStorage && (storages & vulkan::kTextures))
        storages &= vulkan::kTextures;
      nodes.push_back({&op, OpInfo(&op).operands, std::move(*fit), storages});
    }
    groups.grow(nodes.size());
    mergeGroups();
    for (auto [index, node] : llvm::enumerate(nodes))
      addTexels(leader(index), node.op);
    for (auto [index, node] : llvm::enumerate(nodes))
      apply(node, cheapest(leader(index)));
    for (Operation &op : llvm::make_early_inc_range(body))
      if (isa<ConstantOp>(op) && op.use_empty())
        op.erase();
    return success();
  }

private:
  struct Node {
    Operation *op;
    SmallVector<Value> operands;
    Fit fit;
    /// These two are of the whole group, in its leader.
    StorageSet storages;
    std::array<int64_t, 3> textureBytes = {};
  };

  Node &leader(size_t node) { return nodes[groups.findLeader(node)]; }

  void mergeGroups() {
    struct Edge {
      int64_t elements;
      unsigned from, to;
    };
    std::vector<Edge> edges;
    // The operator that gives a value, or the first that reads an argument.
    DenseMap<Value, unsigned> sources;
    for (auto [index, node] : llvm::enumerate(nodes)) {
      for (auto [position, operand] : llvm::enumerate(node.operands))
        if (operand && !isConstant(operand) &&
            node.fit.usage.role(position) == vulkan::Role::Tensor)
          edges.push_back({byteSize(DType::U8, bounds.of(operand).span()).value_or(INT64_MAX),
                           sources.try_emplace(operand, index).first->second, unsigned(index)});
      for (Value result : node.op->getResults())
        sources[result] = index;
    }
    llvm::sort(edges, [](const Edge &a, const Edge &b) {
      return std::tie(b.elements, a.to, a.from) < std::tie(a.elements, b.to, b.from);
    });
    for (const Edge &edge : edges) {
      if (StorageSet common = leader(edge.from).storages & leader(edge.to).storages) {
        // What join returns is a member of the group, but not always its leader.
        groups.join(edge.from, edge.to);
        leader(edge.from).storages = common;
      }
    }
  }

  void addTexels(Node &group, Operation *op) {
    for (auto [storage, bytes] : llvm::zip(vulkan::kTensorStorages, group.textureBytes))
      if (group.storages & setOf(storage))
        bytes += vulkan::extentsOf(storage, bounds.of(op->getResult(0)))->bytes();
  }

  /// The texture that wastes least on padding, or else a buffer.
  static Storage cheapest(const Node &group) {
    Storage best = Storage::Buffer;
    int64_t least = INT64_MAX;
    for (auto [storage, bytes] : llvm::zip(vulkan::kTensorStorages, group.textureBytes))
      if ((group.storages & setOf(storage)) && bytes < least)
        std::tie(best, least) = std::pair(storage, bytes);
    return best;
  }

  RankedTensorType encoded(Value value, Storage storage) {
    const Shape most = bounds.of(value);
    const bool hasBounds = isStatic(most) && !isStatic(sizesOf(value));
    return cast<RankedTensorType>(value.getType())
        .cloneWithEncoding(
            VulkanAttr::get(value.getContext(), storage, /*half=*/false, /*fused=*/false,
                            hasBounds ? ArrayRef(most.begin(), most.end()) : ArrayRef<int64_t>()));
  }

  void assign(Value value, Storage storage) {
    value.setType(encoded(value, storage));
    assigned.insert(value);
    versions[{value, unsigned(storage)}] = value;
  }

  /// The host writes an argument, and each use of a constant, in whatever way its reader wants.
  Value stored(Value value, Storage storage, Operation *user) {
    if (storage == Storage::Host)
      return value;
    if (isa<BlockArgument>(value) && !assigned.contains(value))
      assign(value, storage);
    Value &version = versions[{value, unsigned(storage)}];
    if (version)
      return version;
    OpBuilder builder(user);
    const RankedTensorType type = encoded(value, storage);
    if (auto constant = value.getDefiningOp<ConstantOp>())
      version = ConstantOp::create(builder, constant.getLoc(), type,
                                   reshapeConstant(constant.getValue(), type));
    else
      version = RelayoutOp::create(builder, user->getLoc(), type, value);
    return version;
  }

  void apply(const Node &node, Storage storage) {
    OpOperand *use = node.op->getOpOperands().begin();
    for (auto [position, operand] : llvm::enumerate(node.operands)) {
      const Storage wanted = node.fit.usage.storageOf(position, storage);
      if (operand)
        use++->set(
            stored(operand, wanted == Storage::PackedTexture ? node.fit.weight : wanted, node.op));
    }
    for (Value result : node.op->getResults())
      assign(result, storage);
    if (!node.fit.weightReason.empty())
      node.op->setAttr(kReasonAttr, StringAttr::get(node.op->getContext(), node.fit.weightReason));
  }

  Block &body;
  Bounds &bounds;
  std::vector<Node> nodes;
  llvm::IntEqClasses groups;
  DenseSet<Value> assigned;
  /// Each value in each storage that it is needed in.
  DenseMap<std::pair<Value, unsigned>, Value> versions;
};

struct TagVulkan : impl::TagVulkanBase<TagVulkan> {
  using Base::Base;

  LogicalResult run(ModuleOp module) {
    vulkan::Limits limits;
    Result<vulkan::Encoding> preferred = vulkan::Encoding::parse(prefer.getValue());
    if (failed(check(module.getLoc(), limits.set(*textureLimits, bufferLimit))) ||
        failed(check(module.getLoc(), preferred.takeError())))
      return failure();
    return forEachFunction(module, [&](FunctionOpInterface function) {
      return tagVulkanRegions(function, limits, setOf(preferred->storage));
    });
  }

  void runOnOperation() override {
    if (failed(run(getOperation())))
      signalPassFailure();
  }
};

} // namespace

VulkanAttr storageOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? dyn_cast_or_null<VulkanAttr>(type.getEncoding()) : nullptr;
}

void mark(Value value, bool half, bool fused) {
  const VulkanAttr old = storageOf(value);
  const RankedTensorType type = cast<RankedTensorType>(value.getType())
                                    .cloneWithEncoding(VulkanAttr::get(
                                        value.getContext(), old.getStorage(), old.getHalf() || half,
                                        old.getFused() || fused, old.getBounds()));
  value.setType(type);
  if (auto constant = value.getDefiningOp<ConstantOp>())
    constant.setValueAttr(reshapeConstant(constant.getValue(), type));
}

LogicalResult tagVulkanRegions(FunctionOpInterface function, const vulkan::Limits &limits,
                               StorageSet preferred) {
  Bounds bounds(function);
  for (DelegateOp region : vulkanRegions(function, /*areTagged=*/false))
    if (failed(Tagger(region, bounds).run(limits, preferred)))
      return failure();
  return success();
}

} // namespace mlir::model
