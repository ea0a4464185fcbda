#include "DimensionNames.h"
#include "model-mlir/Dialect/Analysis/ShapeAnalysis.h"

namespace mlir::model::onnx {

bool isPlaceholder(StringRef name) {
  return llvm::is_contained<StringRef>({"*", "any", "dyn", "dynamic", "unk", "unknown"},
                                       name.lower());
}

void separate(func::FuncOp function, const Separations &names) {
  llvm::StringMap<int64_t> overall;
  for (unsigned index = 0; index < function.getNumArguments(); ++index) {
    llvm::StringMap<int64_t> own;
    SmallVector<Attribute> dims;
    for (DimAttr dim : dimsOfArgument(function, index)) {
      const StringRef name = dim.getSymbol();
      auto found = names.find(std::string_view(name));
      const int64_t number = isPlaceholder(name)                ? ++overall[name]
                             : found == names.end()             ? 1
                             : found->second == Separation::All ? ++overall[name]
                                                                : ++own[name];
      dims.push_back(
          number == 1 ? dim
                      : DimAttr::get(dim.getContext(),
                                     StringAttr::get(dim.getContext(), name + "#" + Twine(number)),
                                     dim.getMin(), dim.getMax()));
    }
    if (!dims.empty())
      function.setArgAttr(index, kDimsAttr, ArrayAttr::get(function.getContext(), dims));
  }
}

namespace {

struct Axis {
  Value argument;
  size_t number;
};

/// Whether a result has a size of an operand only as long as the axes share their symbol, as
/// after a broadcast.
bool losesEquality(Operation *op, ShapeAnalysis &joined, ShapeAnalysis &apart) {
  auto equalSizes = [&](ShapeAnalysis &analysis, Value result) {
    int64_t count = 0;
    for (Value operand : op->getOperands()) {
      const Dims from = analysis.shapeOf(operand), to = analysis.shapeOf(result);
      for (auto [a, b] : llvm::zip(llvm::reverse(from), llvm::reverse(to)))
        count += a.is(b);
    }
    return count;
  };
  return (hasFlag(op, OpFlags::Elementwise) || isa<ExpandOp, MatmulOp>(op)) &&
         equalSizes(apart, op->getResult(0)) < equalSizes(joined, op->getResult(0));
}

bool areUnrelated(func::FuncOp function, ShapeAnalysis &joined, const Separations &name,
                  ArrayRef<Axis> axes) {
  const ArrayAttr attributes = function.getArgAttrsAttr();
  separate(function, name);
  ShapeAnalysis apart(function, {.learn = true, .assumeNonEmpty = true});
  DenseSet<Attribute> symbols;
  DenseSet<int64_t> sizes;
  for (auto [argument, number] : axes) {
    symbols.insert(dimsOfArgument(
        function, cast<BlockArgument>(argument)
                      .getArgNumber())[llvm::count(sizesOf(argument).slice(0, number), kDynamic)]);
    sizes.insert(apart.shapeOf(argument)[number].value());
  }
  function.setArgAttrsAttr(attributes);
  return symbols.size() > 1 && sizes.size() == symbols.size() &&
         !function
              .walk([&](Operation *op) {
                return losesEquality(op, joined, apart) ? WalkResult::interrupt()
                                                        : WalkResult::advance();
              })
              .wasInterrupted();
}

} // namespace

Separations findUnrelated(func::FuncOp function) {
  // Each name costs an analysis or two.
  constexpr size_t kMostNames = 16;
  std::map<std::string, SmallVector<Axis>> uses;
  for (BlockArgument argument : function.getArguments()) {
    const SmallVector<DimAttr> dims = dimsOfArgument(function, argument.getArgNumber());
    const DimAttr *next = dims.begin();
    for (auto [number, size] : llvm::enumerate(sizesOf(argument)))
      if (const DimAttr *dim = size == kDynamic ? next++ : nullptr;
          dim && dim->getMin() != dim->getMax())
        uses[dim->getSymbol().str()].push_back({argument, number});
  }
  std::erase_if(uses, [](const auto &entry) { return entry.second.size() < 2; });
  if (uses.empty() || uses.size() > kMostNames)
    return {};
  // These name only the first symbol of each name.
  const Attribute assumptions = function->removeAttr(kAssumeAttr);
  ShapeAnalysis joined(function, {.learn = true, .assumeNonEmpty = true});
  Separations found;
  for (const auto &[name, axes] : uses) {
    const bool repeats = std::ranges::adjacent_find(axes, {}, &Axis::argument) != axes.end();
    if (areUnrelated(function, joined, {{name, Separation::All}}, axes))
      found[name] = Separation::All;
    else if (repeats && areUnrelated(function, joined, {{name, Separation::WithinEachInput}}, axes))
      found[name] = Separation::WithinEachInput;
  }
  if (assumptions)
    function->setAttr(kAssumeAttr, assumptions);
  return found;
}

} // namespace mlir::model::onnx
