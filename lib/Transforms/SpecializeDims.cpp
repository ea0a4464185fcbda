#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::model {
#define GEN_PASS_DEF_SPECIALIZEDIMS
#include "model-mlir/Transforms/Passes.h.inc"

namespace {

std::optional<Interval> parseRange(StringRef text) {
  auto [low, high] = text.split(':');
  Interval range;
  if (low.getAsInteger(10, range.min) ||
      (text.contains(':') ? high : low).getAsInteger(10, range.max) || range.min < 0 ||
      range.min > range.max)
    return std::nullopt;
  return range;
}

struct SpecializeDims : impl::SpecializeDimsBase<SpecializeDims> {
  using Base::Base;

  LogicalResult specialize(func::FuncOp function, BlockArgument argument) {
    const unsigned index = argument.getArgNumber();
    SmallVector<DimAttr> old = dimsOfArgument(function, index);
    SmallVector<Attribute> kept;
    Shape shape = sizesOf(argument);
    const DimAttr *next = old.begin();
    for (int64_t &size : shape) {
      if (size != kDynamic)
        continue;
      DimAttr dim = *next++;
      known.insert(dim.getSymbol().getValue());
      const Interval asked = ranges.lookup(dim.getSymbol());
      const Interval range = {std::max(asked.min, dim.getMin()), std::min(asked.max, dim.getMax())};
      if (range.min > range.max)
        return emitError(function.getLoc()) << "dimension " << dim.getSymbol() << " must stay from "
                                            << dim.getMin() << " to " << dim.getMax();
      if (range.min == range.max && !assumed.contains(dim.getSymbol()) &&
          hasFlexibleUsers(argument))
        size = range.min;
      else
        kept.push_back(DimAttr::get(&getContext(), dim.getSymbol(), range.min, range.max));
    }
    if (old.empty())
      return success();
    argument.setType(tensorType(&getContext(), dtypeOf(argument), shape));
    function.setArgAttr(index, kDimsAttr, ArrayAttr::get(&getContext(), kept));
    if (kept.empty())
      function.removeArgAttr(index, kDimsAttr);
    return success();
  }

  LogicalResult specialize(func::FuncOp function) {
    // A symbol that an assumption names stays a symbol, with equal bounds.
    assumed.clear();
    if (auto assumptions = function->getAttrOfType<ArrayAttr>(kAssumeAttr))
      for (auto assumption : assumptions.getAsRange<AssumeAttr>())
        assumed.insert_range(assumption.getSymbols());
    for (BlockArgument argument : function.getArguments())
      if (failed(specialize(function, argument)))
        return failure();
    function.setType(FunctionType::get(&getContext(), function.front().getArgumentTypes(),
                                       function.getResultTypes()));
    return success();
  }

  LogicalResult run() {
    for (StringRef dim : dims) {
      auto [name, text] = dim.rsplit('=');
      std::optional<Interval> range = parseRange(text);
      if (!range)
        return emitError(getOperation().getLoc())
               << "expected NAME=N or NAME=MIN:MAX for a dimension, but got '" << dim << "'";
      ranges[name] = *range;
    }
    if (failed(forEachFunction(getOperation(),
                               [&](func::FuncOp function) { return specialize(function); })))
      return failure();
    for (StringRef name : ranges.keys())
      if (!known.contains(name))
        return emitError(getOperation().getLoc())
               << "there is no dynamic dimension '" << name << "'; the model has "
               << (known.empty() ? "none" : llvm::join(known, ", "));
    return success();
  }

  void runOnOperation() override {
    known.clear();
    if (!dims.empty() && failed(run()))
      signalPassFailure();
  }

  llvm::StringMap<Interval> ranges;
  llvm::SetVector<StringRef> known;
  DenseSet<Attribute> assumed;
};

} // namespace
} // namespace mlir::model
