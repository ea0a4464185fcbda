// Compiles a model into a program.

#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Pipelines/Report.h"
#include "model-mlir/Pipelines/Tools.h"

#include "mlir/IR/AsmState.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"

#include <filesystem>

using namespace mlir;
using namespace mlir::model;
namespace cl = llvm::cl;

namespace {

enum class DynamicLinear : uint8_t { Off, All, Shared };

struct Flags {
  cl::OptionCategory category{"model-compile options"};
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("<model.onnx, .pt2 or .mlir>"),
                             cl::cat(category)};
  cl::opt<std::string> output{
      "o",
      cl::desc("The program to write, .mprog or .pte; the default is the model's name with .mprog"),
      cl::value_desc("file"), cl::cat(category)};
  cl::list<std::string> backends{"backends", cl::CommaSeparated,
                                 cl::desc("vulkan, native and xnnpack in order of preference, or "
                                          "none; the default is native,xnnpack"),
                                 cl::value_desc("list"), cl::cat(category)};
  cl::list<std::string> dims{"dim", cl::desc("Fixes or bounds a dynamic dimension"),
                             cl::value_desc("NAME=N|NAME=MIN:MAX"), cl::cat(category)};
  cl::opt<DynamicLinear> dynamicLinear{
      "dynamic-linear",
      cl::ValueOptional,
      cl::desc("Leaves the weights of f32 linears unpacked"),
      cl::init(DynamicLinear::Off),
      cl::cat(category),
      cl::values(
          clEnumValN(DynamicLinear::All, "", ""),
          clEnumValN(DynamicLinear::Shared, "shared", "Only those that have several users"))};
  cl::list<int64_t> textureLimits{
      "texture-limits", cl::CommaSeparated,
      cl::desc("The largest Vulkan image; the default is 16384,16384,2048"),
      cl::value_desc("X,Y,Z"), cl::cat(category)};
  cl::opt<int64_t> bufferLimit{"buffer-limit", cl::desc("The largest Vulkan buffer"),
                               cl::value_desc("bytes"), cl::cat(category)};
  cl::list<std::string> vulkanAllow{"vulkan-allow", cl::CommaSeparated,
                                    cl::desc("The only operators that Vulkan may take"),
                                    cl::value_desc("list"), cl::cat(category)};
  cl::list<std::string> vulkanRefuse{"vulkan-refuse", cl::CommaSeparated,
                                     cl::desc("Operators that Vulkan must leave"),
                                     cl::value_desc("list"), cl::cat(category)};
  cl::opt<std::string> quantize{"quantize", cl::desc("Quantizes the weights"),
                                cl::value_desc("int8|int4"), cl::cat(category)};
  cl::opt<int64_t> groupSize{"group-size", cl::desc("The int4 weights that share a scale"),
                             cl::value_desc("N"), cl::cat(category)};
  cl::list<std::string> quantizeSkip{"quantize-skip", cl::desc("A layer to leave unquantized"),
                                     cl::value_desc("name"), cl::cat(category)};
  cl::opt<std::string> calibrate{
      "calibrate", cl::desc("Quantizes activations too, to their ranges on these .npy inputs"),
      cl::value_desc("folder"), cl::cat(category)};
  cl::list<std::string> customOps{
      "custom-op", cl::desc("An ONNX operator whose kernel the application registers"),
      cl::value_desc("domain.Name"), cl::cat(category)};
  cl::opt<std::string> report{"report", cl::desc("Writes what was delegated, and why not"),
                              cl::value_desc("file.json"), cl::cat(category)};
  cl::opt<bool> quiet{"quiet", cl::desc("Prints no summary"), cl::cat(category)};
};

Status checkPaths(const Flags &flags, const std::string &output) {
  std::error_code ignored;
  for (const std::string &path : {output, flags.report.getValue()})
    if (std::filesystem::equivalent(flags.input.getValue(), path, ignored))
      return makeError(path, " is the model itself");
  if (flags.report == output || flags.report.ends_with(".html"))
    return makeError(flags.report.getValue(), ": the report needs a .json file of its own");
  return {};
}

LogicalResult compile(Flags &flags, MLIRContext *context) {
  const std::string output = flags.output.empty() ? std::filesystem::path(flags.input.getValue())
                                                        .filename()
                                                        .replace_extension(".mprog")
                                                        .string()
                                                  : flags.output.getValue();
  CompileOptions options{
      .dims = {flags.dims.begin(), flags.dims.end()},
      .dynamicLinear = flags.dynamicLinear != DynamicLinear::Off,
      .sharedOnly = flags.dynamicLinear == DynamicLinear::Shared,
      .target = output.ends_with(".pte") ? Target::Pte : Target::Program,
      .vulkan = {flags.textureLimits, flags.bufferLimit, flags.vulkanAllow, flags.vulkanRefuse},
      .quantize = {flags.quantize, flags.groupSize, flags.quantizeSkip, flags.calibrate}};
  if (!flags.backends.empty())
    options.backends.assign(flags.backends.begin(), flags.backends.end());
  PassManager passes(context);
  if (failed(check(context, checkPaths(flags, output))) ||
      failed(check(context, buildCompilePipeline(passes, options))) ||
      failed(applyPassManagerCLOptions(passes)))
    return failure();
  applyDefaultTimingPassManagerCLOptions(passes);
  OwningOpRef<ModuleOp> module =
      readModel(flags.input, context, {{flags.customOps.begin(), flags.customOps.end()}});
  if (!module)
    return failure();
  const int64_t imported = countOperators(*module);
  if (failed(passes.run(*module)))
    return failure();

  AtomicFile program(output);
  FailureOr<uint64_t> bytes = writeProgram(*module, program, options.target);
  if (failed(bytes) || failed(check(context, program.finish())))
    return failure();
  const Report report(*module, imported, options.target);
  if (!flags.report.empty()) {
    AtomicFile file(flags.report);
    FileStream stream(file);
    report.printJson(stream);
    stream.flush();
    if (failed(check(context, file.commit())))
      return failure();
  }
  if (failed(check(context, program.commit())))
    return failure();
  if (!flags.quiet) {
    report.printSummary(llvm::errs());
    llvm::errs() << "wrote " << output << llvm::format(", %.3g MB\n", double(*bytes) / 1e6);
  }
  return success();
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  Flags flags;
  registerAsmPrinterCLOptions();
  registerPassesAndPipelines();
  registerPassManagerCLOptions();
  registerDefaultTimingManagerCLOptions();
  cl::HideUnrelatedOptions(flags.category);
  cl::ParseCommandLineOptions(argc, argv, "Compiles a model into a program for model-run\n");
  MLIRContext context(MLIRContext::Threading::DISABLED);
  const ToolDiagnostics diagnostics(&context, "model-compile");
  return failed(compile(flags, &context));
}
