#include "model-mlir/Pipelines/Report.h"
#include "Estimates.h"
#include "model-mlir/Dialect/Constants.h"
#include "model-mlir/Dialect/OpInfo.h"
#include "model-mlir/PTE/Emit.h"

#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/Format.h"

namespace mlir::model {

using llvm::json::Array;
using llvm::json::Object;

static bool isCounted(Operation *op) {
  return !isa<ModuleOp, FunctionOpInterface, DelegateOp, GlobalOp, GetGlobalOp>(op) &&
         !op->hasTrait<OpTrait::ConstantLike>() && !op->hasTrait<OpTrait::IsTerminator>();
}

int64_t countOperators(ModuleOp module) {
  int64_t count = 0;
  module.walk([&](Operation *op) { count += isCounted(op); });
  return count;
}

void Report::addWeight(ConstantOp constant, int64_t region) {
  const Tensor tensor{dtypeOf(constant.getType()), sizesOf(constant.getType())};
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant.getValue());
  const void *key =
      resource ? resource.getRawHandle().getResource() : constant.getValue().getAsOpaquePointer();
  const Weight fresh{sourceName(constant.getLoc()), tensor.describe(), int64_t(tensor.bytes()), {}};
  Weight &weight = weights.insert({key, fresh}).first->second;
  if (weight.owners.insert(region) && region >= 0)
    regions[region].ownedBytes += weight.bytes;
}

void Report::addOperator(Operation *op, int64_t region) {
  const StringRef name = nameBeforeLowering(op);
  shapeOperators +=
      llvm::is_contained({ComputeShapeOp::getOperationName(), ToShapeOp::getOperationName(),
                          ToTensorOp::getOperationName()},
                         name);
  auto reason = op->getAttrOfType<StringAttr>(kReasonAttr);
  entries.push_back({op, name.str(), sourceName(op->getLoc()),
                     reason        ? reason.str()
                     : region >= 0 ? ""
                                   : "no back end was asked for",
                     region});
  const double work = arithmeticOf(op);
  arithmetic += work;
  if (region < 0)
    return;
  delegatedArithmetic += work;
  ++regions[region].operators[name.str()];
  for (Type type : op->getResultTypes())
    if (const std::string encoding = encodingText(type); !encoding.empty())
      ++regions[region].storage[StringRef(encoding).take_while(llvm::isAlnum).str()];
}

Report::Report(ModuleOp compiled, int64_t importedOperators, Target target)
    : module(compiled), imported(importedOperators), quantized(describeQuantization(compiled)) {
  if (target == Target::Pte)
    kernels = pteKernels(compiled);
  compiled.walk<WalkOrder::PreOrder>([&](Operation *op) {
    const int64_t region =
        isa_and_nonnull<DelegateOp>(op->getParentOp()) ? int64_t(regions.size()) - 1 : -1;
    if (auto delegate = dyn_cast<DelegateOp>(op))
      regions.push_back({delegate.getBackend().str(), {}});
    else if (auto constant = dyn_cast<ConstantOp>(op))
      addWeight(constant, region);
    else if (isCounted(op))
      addOperator(op, region);
  });
}

double Report::delegatedPercent() const {
  return arithmetic > 0 ? std::floor(delegatedArithmetic / arithmetic * 1000) / 10 : 0;
}

static Object toObject(const std::map<std::string, int64_t> &counts) {
  Object object;
  for (const auto &[name, count] : counts)
    object[name] = count;
  return object;
}

Object Report::toJson() const {
  Array regionList, leftOutList, weightList;
  std::vector<Array> notes(regions.size());
  for (const Entry &entry : entries)
    if (!entry.reason.empty())
      (entry.region < 0 ? leftOutList : notes[entry.region])
          .push_back(Object{{"operator", entry.op},
                            {"location", jsonText(entry.location)},
                            {"reason", jsonText(entry.reason)}});
  for (auto [region, own] : llvm::zip(regions, notes))
    regionList.push_back(Object{{"backend", jsonText(region.backend)},
                                {"operators", toObject(region.operators)},
                                {"owned_bytes", region.ownedBytes},
                                {"storage", toObject(region.storage)},
                                {"notes", std::move(own)}});
  for (const auto &[value, weight] : weights) {
    Array owners;
    for (int64_t region : weight.owners)
      owners.push_back(
          region < 0 ? Object{{"owner", "program"}}
                     : Object{{"owner", jsonText(regions[region].backend)}, {"region", region}});
    weightList.push_back(Object{{"name", jsonText(weight.name)},
                                {"type", weight.type},
                                {"bytes", weight.bytes},
                                {"owners", std::move(owners)}});
  }
  Object all{
      {"operators",
       Object{{"imported", imported}, {"final", entries.size()}, {"shape", shapeOperators}}},
      {"arithmetic", Object{{"operations", arithmetic}, {"delegated_percent", delegatedPercent()}}},
      {"regions", std::move(regionList)},
      {"not_delegated", std::move(leftOutList)},
      {"weights", std::move(weightList)},
      {"quantized", Array(quantized)}};
  if (kernels)
    all["kernels"] = *kernels;
  return all;
}

void Report::printJson(raw_ostream &os) const {
  llvm::json::OStream(os, 2).value(toJson());
  os << "\n";
}

void Report::printHtml(raw_ostream &os, StringRef title) const {
  static constexpr StringLiteral kPage =
#include "ReportPage.inc"
      ;
  Array sequence, arenas;
  std::map<Operation *, ShapeAnalysis> analyses;
  auto sizesIn = [&](FunctionOpInterface function) -> ShapeAnalysis & {
    if (!function)
      return analyses[nullptr];
    auto [entry, isNew] =
        analyses.try_emplace(function, function, ShapeAnalysis::Options{.learn = false});
    if (isNew)
      visitThroughDelegates(entry->second, function.getFunctionBody());
    return entry->second;
  };
  for (const Entry &entry : entries) {
    Operation *op = entry.source;
    auto function = op->getParentOfType<FunctionOpInterface>();
    sequence.push_back(Object{
        {"method", jsonText(function ? function.getName() : "")},
        {"operator", entry.op},
        {"location", jsonText(entry.location)},
        {"type", op->getNumResults() ? jsonText(sizesIn(function).describe(op->getResult(0))) : ""},
        {"reason", jsonText(entry.reason)},
        {"region", entry.region}});
  }
  for (func::FuncOp function : ModuleOp(module).getOps<func::FuncOp>())
    if (!function.empty())
      arenas.push_back(describeArena(function, sizesIn(function)));
  Object all = toJson();
  all["model"] = jsonText(title);
  all["sequence"] = std::move(sequence);
  all["arenas"] = std::move(arenas);
  std::string data;
  llvm::raw_string_ostream(data) << llvm::json::Value(std::move(all));
  const auto [head, tail] = kPage.split("REPORT_DATA");
  os << head;
  // No name may end the script element that holds the data.
  llvm::interleave(llvm::split(data, '<'), os, "\\u003c");
  os << tail;
}

void Report::printSummary(raw_ostream &os) const {
  constexpr size_t kShownReasons = 3;
  os << "operators: " << imported << " imported, " << entries.size() << " after compiling, "
     << llvm::count_if(entries, [](const Entry &entry) { return entry.region >= 0; })
     << llvm::format(" delegated, with %g%% of the arithmetic\n", delegatedPercent());
  llvm::MapVector<StringRef, int64_t> byBackend;
  for (const Region &region : regions)
    ++byBackend[region.backend];
  os << "regions: " << (regions.empty() ? "none" : "");
  llvm::interleaveComma(byBackend, os,
                        [&](const auto &entry) { os << entry.second << " " << entry.first; });
  os << "\n";
  if (regions.empty())
    return;
  struct Kind {
    int64_t count = 0;
    double cost = 0;
  };
  std::map<std::string, Kind> kinds;
  double total = 0;
  for (const Entry &entry : entries) {
    const double cost = costOf(entry.source);
    total += cost;
    if (entry.region < 0) {
      Kind &kind = kinds[entry.op + " (" + entry.reason + ")"];
      kind = {kind.count + 1, kind.cost + cost};
    }
  }
  std::vector<std::pair<std::string, Kind>> ranked(kinds.begin(), kinds.end());
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const auto &kind) { return kind.second.cost; });
  for (const auto &[reason, kind] : ArrayRef(ranked).take_front(kShownReasons))
    os << "left out: " << kind.count << " " << reason
       << llvm::format(", about %.0f%% of the cost\n", 100 * kind.cost / std::max(total, 1.0));
}

} // namespace mlir::model
