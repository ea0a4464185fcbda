#include "Estimates.h"
#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/PTE/Emit.h"
#include "model-mlir/Runtime/Tensor.h"

namespace mlir::model {

static double elementsOf(Value value) {
  double count = 1;
  for (int64_t size : isModelType(value.getType()) ? sizesOf(value) : Shape{0})
    count *= size == kDynamic ? 1 : double(size);
  return count;
}

/// A negative axis counts from the end.
static double sizeOf(Value value, int64_t axis) {
  const Shape sizes = sizesOf(value);
  return sizes.empty() ? 1
                       : double(std::max<int64_t>(sizes[(axis + sizes.size()) % sizes.size()], 1));
}

/// `def` is what the operation is or, if it is a call of ExecuTorch's, what it was made from.
static double multiplications(Operation *op, const OpDef *def) {
  using namespace ops;
  const OperandRange in = op->getOperands();
  const double results = elementsOf(op->getResult(0));
  auto is = [&](auto &...kinds) { return ((def == &kinds) || ...); };
  auto termsOf = [](Value weight) { return elementsOf(weight) / sizeOf(weight, 0); };
  if (is(kLinear, kQuantizedLinear, kMatmul, kIntegerMatmul))
    return results * sizeOf(in[0], -1);
  if (is(kAddmm))
    return results * sizeOf(in[in.size() == 3 ? 1 : 0], -1);
  if (auto conv = dyn_cast<SeparableConvOp>(op)) {
    auto pointwise = [&](Value weight, Value image) {
      return weight ? elementsOf(image) / sizeOf(image, -1) * elementsOf(weight) : 0;
    };
    return pointwise(conv.getExpand(), in[0]) + pointwise(conv.getWeight(), conv.getResult()) +
           pointwise(conv.getProject(), conv.getResult());
  }
  if (is(kConv, kQuantizedConv, kIntegerConv))
    return results * termsOf(in[1]);
  if (is(kConvTranspose))
    return elementsOf(in[0]) * termsOf(in[1]);
  if (is(kLstm, kGru, kRnn))
    return elementsOf(in[0]) * sizeOf(in[1], -1);
  return is(kAttention, kCachedAttention) ? 2 * results * sizeOf(in[1], -2) : 0;
}

/// As opposed to multiplying matrices, or only moving elements.
static bool worksOnEachElement(const OpDef *def) {
  using namespace ops;
  return def->has(OpFlags::Elementwise) ||
         llvm::is_contained({&kArgMax,    &kArgMaxPool,       &kArgMin,           &kAvgPool,
                             &kBatchNorm, &kCumulate,         &kLayerNorm,        &kLogSoftmax,
                             &kMaxPool,   &kQuantizedAvgPool, &kQuantizedMaxPool, &kQuantizedMean,
                             &kReduceMax, &kReduceMean,       &kReduceMin,        &kReduceProd,
                             &kReduceSum, &kResize,           &kRmsNorm,          &kRotaryEmbedding,
                             &kSoftmax},
                            def);
}

double arithmeticOf(Operation *op) {
  const OpDef *def = findOp(nameBeforeLowering(op).rsplit('.').second);
  if (!def || op->getNumResults() == 0 || op->getNumOperands() == 0)
    return 0;
  if (const double products = op->getNumOperands() > 1 ? multiplications(op, def) : 0; products > 0)
    return 2 * products;
  if (auto chain = dyn_cast<ChainOp>(op))
    return elementsOf(chain) * double(chain.getSteps().count(',') + 1);
  return worksOnEachElement(def)
             ? std::max(elementsOf(op->getOperand(0)), elementsOf(op->getResult(0)))
             : 0;
}

double costOf(Operation *op) {
  // A core does about this many operations in a product while it reads or writes one element.
  constexpr double kPerElement = 16;
  double elements = 0;
  for (Value result : op->getResults())
    elements += hasFlag(op, OpFlags::View) ? 0 : elementsOf(result);
  const double arithmetic = arithmeticOf(op);
  const OpDef *def = defOf(op);
  return kPerElement * elements + arithmetic * (def && worksOnEachElement(def) ? kPerElement : 1);
}

namespace {

struct Lifetime {
  Value value;
  int64_t first, last;
};

/// Follows values through views, and through the regions that the loader inlines.
struct Lifetimes {
  void alias(ValueRange values, ValueRange originals) {
    for (auto [value, original] : llvm::zip(values, originals))
      if (auto found = owners.find(original); found != owners.end())
        owners.try_emplace(value, size_t(found->second));
  }

  void visit(Operation &op) {
    if (auto delegate = dyn_cast<DelegateOp>(op);
        delegate && llvm::is_contained({"native", "xnnpack"}, delegate.getBackend())) {
      Block &body = delegate.getBody().front();
      alias(body.getArguments(), delegate.getInputs());
      for (Operation &inner : body.without_terminator())
        visit(inner);
      return alias(op.getResults(), body.getTerminator()->getOperands());
    }
    if (op.hasTrait<OpTrait::ConstantLike>() || isa<ComputeShapeOp, GetGlobalOp>(op))
      return;
    if (hasFlag(&op, OpFlags::View))
      return alias(op.getResults(), op.getOperands());
    op.walk([&](Operation *user) {
      for (Value operand : user->getOperands())
        if (auto found = owners.find(operand); found != owners.end())
          all[found->second].last = steps;
    });
    for (Value result : op.getResults()) {
      owners[result] = all.size();
      all.push_back({result, steps, steps});
    }
    ++steps;
  }

  std::vector<Lifetime> all;
  DenseMap<Value, size_t> owners;
  int64_t steps = 0;
};

} // namespace

llvm::json::Object describeArena(func::FuncOp function, ShapeAnalysis &sizes) {
  Lifetimes lifetimes;
  for (Operation &op : function.front())
    lifetimes.visit(op);
  struct Slot {
    double begin, end;
    int64_t last;
  };
  std::vector<Slot> live;
  llvm::json::Array blocks;
  double peak = 0;
  bool isDynamic = false;
  for (const auto &[value, first, last] : lifetimes.all) {
    if (!isModelType(value.getType()))
      continue;
    isDynamic |= llvm::is_contained(sizesOf(value), kDynamic);
    const double bytes = elementsOf(value) * double(byteWidth(dtypeOf(value)));
    const double room = std::ceil(bytes / Buffer::kPadding) * Buffer::kPadding;
    std::erase_if(live, [first = first](const Slot &slot) { return slot.last < first; });
    double begin = 0;
    auto next = live.begin();
    for (; next != live.end() && next->begin - begin < room; ++next)
      begin = next->end;
    live.insert(next, {begin, begin + room, last});
    peak = std::max(peak, begin + room);
    blocks.push_back(llvm::json::Array{first, last, begin, bytes,
                                       jsonText(sourceName(value.getLoc())),
                                       jsonText(sizes.describe(value))});
  }
  return llvm::json::Object{{"method", jsonText(function.getName())},
                            {"steps", lifetimes.steps},
                            {"bytes", peak},
                            {"dynamic", isDynamic},
                            {"blocks", std::move(blocks)}};
}

} // namespace mlir::model
