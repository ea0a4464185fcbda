// What the compiler decided, read from the final IR.

#ifndef MODEL_MLIR_PIPELINES_REPORT_H
#define MODEL_MLIR_PIPELINES_REPORT_H

#include "model-mlir/Pipelines/Pipelines.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::model {

/// Leaves out constants, terminators and model.delegate, and includes what is inside regions.
int64_t countOperators(ModuleOp module);

class Report {
public:
  /// The module must outlive the report.
  Report(ModuleOp compiled, int64_t importedOperators, Target target = Target::Program);

  void printJson(raw_ostream &os) const;
  /// One page that needs no other file.
  void printHtml(raw_ostream &os, StringRef title) const;
  /// A few lines for a person.
  void printSummary(raw_ostream &os) const;

private:
  struct Region {
    std::string backend;
    std::map<std::string, int64_t> operators;
    int64_t ownedBytes = 0;
    /// Counts the results by the first word of their encoding.
    std::map<std::string, int64_t> storage = {};
  };
  struct Entry {
    Operation *source;
    std::string op, location, reason;
    /// An index into `regions`, or -1.
    int64_t region;
  };
  struct Weight {
    std::string name, type;
    int64_t bytes;
    /// Indices into `regions`; -1 for a use outside any.
    llvm::SetVector<int64_t> owners;
  };

  void addWeight(ConstantOp constant, int64_t region);

  void addOperator(Operation *op, int64_t region);
  /// Rounded down to a tenth, so that 100 means all of it.
  double delegatedPercent() const;
  llvm::json::Object toJson() const;

  ModuleOp module;
  int64_t imported, shapeOperators = 0;
  double arithmetic = 0, delegatedArithmetic = 0;
  std::vector<Region> regions;
  std::vector<Entry> entries;
  /// By resource, which constants of several shapes may share, or else by attribute.
  llvm::MapVector<const void *, Weight> weights;
  llvm::json::Array quantized;
  std::optional<std::vector<std::string>> kernels;
};

} // namespace mlir::model

#endif
