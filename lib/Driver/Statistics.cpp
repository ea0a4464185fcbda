// A release build of LLVM has the counters of its passes compiled out, so these are counted around
// each pass.

#include "model-mlir/Pipelines/Tools.h"

#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"

namespace mlir::model {
namespace {

class Statistics : public PassInstrumentation {
public:
  ~Statistics() override {
    llvm::errs() << "Pass statistics: the operations that each pass added and removed\n";
    for (const auto &[pass, changes] : passes) {
      llvm::errs() << pass << "\n";
      for (const auto &[name, change] : changes)
        if (change != 0)
          llvm::errs() << "  (S) " << llvm::format_decimal(std::abs(change), 6) << " " << name
                       << (change > 0 ? " added\n" : " removed\n");
    }
  }

  void runBeforePass(Pass *pass, Operation *root) override { count(pass, root, -1); }
  void runAfterPass(Pass *pass, Operation *root) override { count(pass, root, 1); }
  void runAfterPassFailed(Pass *pass, Operation *root) override { count(pass, root, 1); }

private:
  /// A pass that runs several times has one entry. One that runs others includes their work.
  void count(Pass *pass, Operation *root, int64_t sign) {
    // MLIR's own nesting is a pass too, with no name.
    if (pass->getArgument().empty())
      return;
    auto &changes = passes[pass->getArgument()];
    root->walk([&](Operation *op) { changes[op->getName().getStringRef().str()] += sign; });
  }

  llvm::MapVector<StringRef, std::map<std::string, int64_t>> passes;
};

} // namespace

void applyStatisticsOption(PassManager &passes) {
  const llvm::cl::Option *flag = llvm::cl::getRegisteredOptions().lookup("mlir-pass-statistics");
  if (flag && static_cast<const llvm::cl::opt<bool> *>(flag)->getValue())
    passes.addInstrumentation(std::make_unique<Statistics>());
}

} // namespace mlir::model
