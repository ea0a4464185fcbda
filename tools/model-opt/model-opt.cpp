// mlir-opt with the model dialect, except that it replaces neither its input nor, when it fails, an
// earlier output.

#include "model-mlir/Conversion/Passes.h"
#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Pipelines/Tools.h"

#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::model;

static Status optimizeInto(const std::string &input, const std::string &output,
                           DialectRegistry &registry, const MlirOptMainConfig &config) {
  MODEL_TRY(checkDistinct({&output, 1}, {&input, 1}));
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> source = openInputFile(input, &problem);
  if (!source)
    return makeError(problem);
  AtomicFile file(output);
  if (FileStream stream(file); failed(MlirOptMain(stream, std::move(source), registry, config)))
    return makeError(output == "-" ? "the output" : output, " was not written");
  return file.commit();
}

int main(int argc, char **argv) {
  registerTransformsPasses();
  registerPassesAndPipelines();
  DialectRegistry registry;
  registerInputDialects(registry);
  const auto [input, output] =
      registerAndParseCLIOptions(argc, argv, "The model dialect's optimizer\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  config.setPassPipelineSetupFn([given = config](PassManager &passes) {
    applyStatisticsOption(passes);
    return given.setupPassPipeline(passes);
  });
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, input, output, registry));
  const llvm::InitLLVM init(argc, argv);
  handleToolSignals();
  const Status status = optimizeInto(input, output, registry, config);
  if (!status.ok())
    llvm::errs() << "model-opt: error: " << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
