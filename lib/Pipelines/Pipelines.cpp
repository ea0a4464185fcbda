#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/PTE/Passes.h"
#include "model-mlir/Partition/Prepare.h"
#include "model-mlir/Transforms/Passes.h"

namespace mlir::model {

static Result<SmallVector<const Backend *>> choose(const BackendRegistry &registry,
                                                   ArrayRef<std::string> names) {
  SmallVector<const Backend *> chosen;
  if (names.size() == 1 && names.front() == "none")
    return chosen;
  for (const std::string &name : names) {
    MODEL_ASSIGN(backend, registry.find(name));
    chosen.push_back(backend);
  }
  return chosen;
}

/// Each back end takes what it can of what those before it have left.
static Status addProgramPasses(OpPassManager &passes, ArrayRef<const Backend *> backends,
                               const CompileOptions &options) {
  Preparation preparation(passes, backends, options);
  for (const Backend *backend : backends) {
    MODEL_TRY(preparation.prepareFor(*backend));
    MODEL_TRY(backend->addPartition(passes, options));
  }
  return preparation.prepareForPlainKernels();
}

Status buildCompilePipeline(OpPassManager &passes, const CompileOptions &options,
                            const BackendRegistry &backends) {
  if (!llvm::is_contained<StringRef>({"", "f32", "f16"}, options.precision))
    return makeError("there is no precision '", options.precision, "'; give f32 or f16");
  MODEL_ASSIGN(chosen, choose(backends, options.backends));
  passes.addPass(createConvertTosaToModel());
  if (options.fromLinalg)
    passes.addPass(createConvertLinalgToModel());
  passes.addPass(createInlineModelCalls());
  passes.addPass(createRecomposeQuantized());
  passes.addPass(createSpecializeDims({llvm::to_vector(options.dims)}));
  return options.target == Target::Pte ? addPtePasses(passes, options)
                                       : addProgramPasses(passes, chosen, options);
}

} // namespace mlir::model
