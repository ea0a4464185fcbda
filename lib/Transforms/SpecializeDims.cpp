#include "model-mlir/Transforms/SpecializeDims.h"
#include "model-mlir/Transforms/Passes.h"
#include "model-mlir/Transforms/Rewriting.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::model {
#define GEN_PASS_DEF_SPECIALIZEDIMS
#include "model-mlir/Transforms/Passes.h.inc"

std::optional<Interval> parseRange(StringRef text) {
  auto [low, high] = text.split(':');
  Interval range;
  if (low.getAsInteger(10, range.min) ||
      (text.contains(':') ? high : low).getAsInteger(10, range.max) || range.min < 0 ||
      range.min > range.max)
    return std::nullopt;
  return range;
}

namespace {

struct SpecializeDims : impl::SpecializeDimsBase<SpecializeDims> {
  using Base::Base;

  /// What is asked of "size" holds for "size#2" too, unless that has a range of its own.
  Interval askedOf(StringRef symbol) const {
    return ranges.lookup(ranges.contains(symbol) ? symbol : symbol.rsplit('#').first);
  }

  LogicalResult specialize(FunctionOpInterface function, BlockArgument argument) {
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
      const Interval asked = askedOf(dim.getSymbol());
      const Interval range = {std::max(asked.min, dim.getMin()), std::min(asked.max, dim.getMax())};
      if (range.min > range.max)
        return emitError(function.getLoc()) << "dimension " << dim.getSymbol() << " must stay from "
                                            << dim.getMin() << " to " << dim.getMax();
      if (range.min == range.max && !assumed.contains(dim.getSymbol()) &&
          hasFlexibleUsers(argument) && mayRetype) {
        size = range.min;
        fixed.set(dim.getSymbol(), Builder(&getContext()).getI64IntegerAttr(size));
      } else {
        kept.push_back(DimAttr::get(&getContext(), dim.getSymbol(), range.min, range.max));
      }
    }
    if (old.empty())
      return success();
    argument.setType(tensorType(&getContext(), dtypeOf(argument), shape));
    function.setArgAttr(index, kDimsAttr, ArrayAttr::get(&getContext(), kept));
    if (kept.empty())
      function.removeArgAttr(index, kDimsAttr);
    return success();
  }

  LogicalResult specialize(FunctionOpInterface function) {
    // A symbol that an assumption names stays a symbol, with equal bounds.
    assumed.clear();
    if (auto assumptions = function->getAttrOfType<ArrayAttr>(kAssumeAttr))
      for (auto assumption : assumptions.getAsRange<AssumeAttr>())
        assumed.insert_range(assumption.getSymbols());
    mayRetype = ownsSignature(function);
    for (BlockArgument argument : function.getArguments().take_front(function.getNumArguments()))
      if (failed(specialize(function, argument)))
        return failure();
    if (mayRetype)
      function.setType(
          function.cloneTypeWith(function.front().getArgumentTypes(), function.getResultTypes()));
    return success();
  }

  /// The symbols that an earlier run made static.
  LogicalResult recallFixed() {
    fixed = getOperation()->getAttrOfType<DictionaryAttr>(kFixedDimsAttr);
    for (NamedAttribute entry : fixed) {
      known.insert(entry.getName());
      const Interval asked = askedOf(entry.getName());
      if (auto size = dyn_cast<IntegerAttr>(entry.getValue());
          size && (size.getValue().slt(asked.min) || size.getValue().sgt(asked.max)))
        return emitError(getOperation().getLoc())
               << "dimension " << entry.getName() << " is already fixed at "
               << size.getValue().getSExtValue();
    }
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
    if (failed(recallFixed()) ||
        failed(forEachFunction(getOperation(),
                               [&](FunctionOpInterface function) { return specialize(function); })))
      return failure();
    for (StringRef name : ranges.keys())
      if (!known.contains(name))
        return emitError(getOperation().getLoc())
               << "there is no dynamic dimension '" << name << "'; the model has "
               << (known.empty() ? "none" : llvm::join(known, ", "));
    if (!fixed.empty())
      getOperation()->setAttr(kFixedDimsAttr, fixed.getDictionary(&getContext()));
    return success();
  }

  void runOnOperation() override {
    known.clear();
    if (!dims.empty() && failed(run()))
      signalPassFailure();
  }

  llvm::StringMap<Interval> ranges;
  llvm::SetVector<StringRef> known;
  NamedAttrList fixed;
  // Of the current function.
  DenseSet<Attribute> assumed;
  bool mayRetype = false;
};

} // namespace
} // namespace mlir::model
