// Gives the passes and the pipeline their names on a command line.

#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/Lowering/Passes.h"
#include "model-mlir/PTE/Passes.h"
#include "model-mlir/Partition/Passes.h"
#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Transforms/Passes.h"

namespace mlir::model {
namespace {

class PipelineFlags : public PassPipelineOptions<PipelineFlags> {
public:
  PipelineFlags() {
    forEachOption(options, [&](auto &field, const OptionText &text) { declare(field, text); });
  }

  /// Call it after parsing.
  const CompileOptions &read() {
    for (const auto &reader : readers)
      reader();
    options.dynamicLinear = dynamicLinear || sharedOnly;
    options.fromLinalg = fromLinalg;
    options.sharedOnly = sharedOnly;
    options.target = pte ? Target::Pte : Target::Program;
    return options;
  }

private:
  template <typename T> void declare(T &field, const OptionText &text) {
    auto flag = std::make_shared<Option<T>>(*this, text.name, llvm::cl::desc(text.description));
    readers.emplace_back([&field, flag] { field = flag->getValue(); });
  }
  template <typename T> void declare(std::vector<T> &field, const OptionText &text) {
    auto flag = std::make_shared<ListOption<T>>(*this, text.name, llvm::cl::desc(text.description));
    readers.emplace_back([&field, flag] {
      if (!flag->empty())
        field.assign(flag->begin(), flag->end());
    });
  }

  CompileOptions options;
  std::vector<std::function<void()>> readers;
  // For these, model-compile has the value of --dynamic-linear and the suffix of its output.
  Option<bool> dynamicLinear{*this, "dynamic-linear",
                             llvm::cl::desc("Leave linear weights unpacked")};
  Option<bool> sharedOnly{*this, "shared-only", llvm::cl::desc("Do so only for shared weights")};
  Option<bool> fromLinalg{*this, "from-linalg",
                          llvm::cl::desc("Convert Linalg first, as model-compile does")};
  Option<bool> pte{*this, "pte", llvm::cl::desc("Prepare for model-translate --emit-pte")};
};

void registerAll(const BackendRegistry &backends) {
  registerConversionPasses();
  registerGenericPasses();
  registerQuantizationPasses();
  registerPartitionPasses(backends);
  registerBuiltinBackendPasses();
  registerPtePasses();
  registerLoweringPasses();
  auto build = [=](OpPassManager &passes, StringRef text,
                   function_ref<LogicalResult(const Twine &)> onError) {
    PipelineFlags flags;
    if (failed(flags.parseFromString(text)))
      return failure();
    Status status = buildCompilePipeline(passes, flags.read(), backends);
    return status.ok() ? success() : onError(status.message());
  };
  registerPassPipeline("model-pipeline", "The passes that model-compile runs", build,
                       [](function_ref<void(const mlir::detail::PassOptions &)> describe) {
                         describe(PipelineFlags());
                       });
}

} // namespace

void registerPassesAndPipelines(const BackendRegistry &backends) {
  [[maybe_unused]] static const bool once = (registerAll(backends), true);
}

} // namespace mlir::model
