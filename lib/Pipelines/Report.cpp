#include "model-mlir/Pipelines/Report.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/PTE/Emit.h"

#include "llvm/Support/JSON.h"

namespace mlir::model {

static bool isCounted(Operation *op) {
  return !isa<ModuleOp, func::FuncOp, DelegateOp, GlobalOp, GetGlobalOp>(op) &&
         !op->hasTrait<OpTrait::ConstantLike>() && !op->hasTrait<OpTrait::IsTerminator>();
}

int64_t countOperators(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) { count += isCounted(op); });
  return count;
}

void Report::addWeight(ConstantOp constant, int64_t region) {
  const Tensor tensor{dtypeOf(constant.getType()), sizesOf(constant.getType())};
  Weight &weight =
      weights
          .insert({constant.getValue(),
                   {sourceName(constant.getLoc()), tensor.describe(), int64_t(tensor.bytes()), {}}})
          .first->second;
  if (weight.owners.insert(region) && region >= 0)
    regions[region].ownedBytes += weight.bytes;
}

Report::Report(ModuleOp compiled, int64_t importedOperators, Target target)
    : imported(importedOperators), remaining(countOperators(compiled)),
      quantized(describeQuantization(compiled)) {
  if (target == Target::Pte)
    kernels = pteKernels(compiled);
  compiled.walk<WalkOrder::PreOrder>([&](Operation *op) {
    const bool isDelegated = isa_and_nonnull<DelegateOp>(op->getParentOp());
    const std::string name = nameBeforeLowering(op).str();
    if (auto delegate = dyn_cast<DelegateOp>(op))
      regions.push_back({delegate.getBackend().str(), {}});
    else if (auto constant = dyn_cast<ConstantOp>(op))
      addWeight(constant, isDelegated ? int64_t(regions.size()) - 1 : -1);
    if (!isCounted(op))
      return;
    shapeOperators +=
        llvm::is_contained({ComputeShapeOp::getOperationName(), ToShapeOp::getOperationName(),
                            ToTensorOp::getOperationName()},
                           name);
    auto reason = op->getAttrOfType<StringAttr>(kReasonAttr);
    if (isDelegated)
      ++regions.back().operators[name];
    else
      leftOut.push_back(
          {name, sourceName(op->getLoc()), reason ? reason.str() : "no back end was asked for"});
  });
}

void Report::printJson(raw_ostream &os) const {
  using llvm::json::Array;
  using llvm::json::Object;
  auto text = [](const std::string &bytes) {
    return llvm::json::isUTF8(bytes) ? bytes : llvm::json::fixUTF8(bytes);
  };
  Array regionList, leftOutList, weightList;
  for (const Region &region : regions) {
    Object counts;
    for (const auto &[name, count] : region.operators)
      counts[name] = count;
    regionList.push_back(Object{{"backend", text(region.backend)},
                                {"operators", std::move(counts)},
                                {"owned_bytes", region.ownedBytes}});
  }
  for (const LeftOut &op : leftOut)
    leftOutList.push_back(
        Object{{"operator", op.op}, {"location", text(op.location)}, {"reason", text(op.reason)}});
  for (const auto &[value, weight] : weights) {
    Array owners;
    for (int64_t region : weight.owners)
      owners.push_back(region < 0
                           ? Object{{"owner", "program"}}
                           : Object{{"owner", text(regions[region].backend)}, {"region", region}});
    weightList.push_back(Object{{"name", text(weight.name)},
                                {"type", weight.type},
                                {"bytes", weight.bytes},
                                {"owners", std::move(owners)}});
  }
  Object all{{"operators",
              Object{{"imported", imported}, {"final", remaining}, {"shape", shapeOperators}}},
             {"regions", std::move(regionList)},
             {"not_delegated", std::move(leftOutList)},
             {"weights", std::move(weightList)},
             {"quantized", Array(quantized)}};
  if (kernels)
    all["kernels"] = *kernels;
  llvm::json::OStream(os, 2).value(std::move(all));
  os << "\n";
}

void Report::printSummary(raw_ostream &os) const {
  constexpr size_t kShownReasons = 3;
  os << "operators: " << imported << " imported, " << remaining << " after compiling, "
     << remaining - int64_t(leftOut.size()) << " delegated\n";
  llvm::MapVector<StringRef, int64_t> byBackend;
  for (const Region &region : regions)
    ++byBackend[region.backend];
  os << "regions: " << (regions.empty() ? "none" : "");
  llvm::interleaveComma(byBackend, os,
                        [&](const auto &entry) { os << entry.second << " " << entry.first; });
  os << "\n";
  if (regions.empty())
    return;
  std::map<std::string, int64_t> counts;
  for (const LeftOut &op : leftOut)
    ++counts[op.op + " (" + op.reason + ")"];
  std::vector<std::pair<std::string, int64_t>> reasons(counts.begin(), counts.end());
  llvm::sort(reasons, [](const auto &a, const auto &b) {
    return std::tie(b.second, a.first) < std::tie(a.second, b.first);
  });
  for (const auto &[reason, count] : ArrayRef(reasons).take_front(kShownReasons))
    os << "left out: " << count << " " << reason << "\n";
}

} // namespace mlir::model
