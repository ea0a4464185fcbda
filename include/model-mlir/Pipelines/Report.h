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
  Report(ModuleOp compiled, int64_t importedOperators, Target target = Target::Program);

  void printJson(raw_ostream &os) const;
  /// A few lines for a person.
  void printSummary(raw_ostream &os) const;

private:
  struct Region {
    std::string backend;
    std::map<std::string, int64_t> operators;
    int64_t ownedBytes = 0;
  };
  struct LeftOut {
    std::string op, location, reason;
  };
  struct Weight {
    std::string name, type;
    int64_t bytes;
    /// Indices into `regions`; -1 for a use outside any.
    llvm::SetVector<int64_t> owners;
  };

  void addWeight(ConstantOp constant, int64_t region);

  int64_t imported, remaining, shapeOperators = 0;
  std::vector<Region> regions;
  std::vector<LeftOut> leftOut;
  llvm::MapVector<Attribute, Weight> weights;
  llvm::json::Array quantized;
  std::optional<std::vector<std::string>> kernels;
};

} // namespace mlir::model

#endif
