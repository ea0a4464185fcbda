// Compiles a model into a program.

#include "OptionFlags.h"
#include "Progress.h"
#include "model-mlir/Pipelines/Pipelines.h"
#include "model-mlir/Pipelines/Report.h"
#include "model-mlir/Pipelines/Tools.h"
#include "model-mlir/Target/Program.h"
#include "model-mlir/Verify/Verify.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/InitLLVM.h"

#include <filesystem>
#include <list>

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
  OptionFlags options{category};
  cl::opt<DynamicLinear> dynamicLinear{
      "dynamic-linear",
      cl::ValueOptional,
      cl::desc("Leaves the weights of f32 linears unpacked"),
      cl::init(DynamicLinear::Off),
      cl::cat(category),
      cl::values(
          clEnumValN(DynamicLinear::All, "", ""),
          clEnumValN(DynamicLinear::Shared, "shared", "Only those that have several users"))};
  cl::list<std::string> customOps{
      "custom-op", cl::desc("An ONNX operator whose kernel the application registers"),
      cl::value_desc("domain.Name"), cl::cat(category)};
  cl::list<std::string> attachments{"attach", cl::desc("Stores a file in the program, by name"),
                                    cl::value_desc("NAME=file"), cl::cat(category)};
  cl::list<std::string> reports{"report", cl::desc("Writes what was delegated, and why not"),
                                cl::value_desc("file.html|file.json"), cl::cat(category)};
  cl::opt<std::string> emitIr{"emit-ir", cl::desc("Writes the final IR, without the weights' data"),
                              cl::value_desc("file.mlir"), cl::cat(category)};
  cl::opt<bool> verify{"verify", cl::desc("Compares the program with the unoptimised model"),
                       cl::cat(category)};
  cl::list<std::string> inputs{"input", cl::desc("An input for --verify; the others are made up"),
                               cl::value_desc("NAME=file.npy"), cl::cat(category)};
  cl::opt<double> tolerance{
      "tolerance", cl::desc("What --verify allows, as a share of an output's largest magnitude"),
      cl::value_desc("share"), cl::cat(category)};
  cl::opt<bool> quiet{"quiet", cl::desc("Prints no summary"), cl::cat(category)};
  // The Python package compiles for a second target later, when the model's files may have changed.
  cl::opt<std::string> snapshot{"snapshot", cl::Hidden,
                                cl::desc("Writes the imported IR as bytecode, and prints the paths "
                                         "that were read, each ended by a zero byte")};
};

/// Every file that the command may read, given those of the model.
std::vector<std::string> allSources(const Flags &flags, const CompileOptions &options,
                                    std::vector<std::string> paths) {
  namespace fs = std::filesystem;
  for (StringRef input : flags.inputs)
    for (size_t equals = 0; (equals = input.find('=', equals) + 1) != 0;)
      paths.push_back(input.substr(equals).str());
  for (StringRef attachment : flags.attachments)
    paths.push_back(attachment.split('=').second.str());
  std::error_code error;
  for (fs::recursive_directory_iterator entry(options.quantize.calibration, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error))
    if (hasSuffix(entry->path().native(), ".npy"))
      paths.push_back(entry->path());
  return paths;
}

Status checkOutputs(const Flags &flags, const std::string &output, ArrayRef<std::string> sources) {
  std::vector<std::string> paths = {output, flags.emitIr, flags.snapshot};
  llvm::append_range(paths, flags.reports);
  return checkDistinct(paths, sources);
}

Status writeSnapshot(ModuleOp module, const std::string &path) {
  AtomicFile file(path);
  if (FileStream stream(file); failed(writeBytecodeToFile(module, stream)))
    return makeError("cannot write ", path);
  return file.commit();
}

Status checkFlags(const Flags &flags, const std::string &output) {
  MODEL_TRY(checkOutputs(flags, output, flags.input.getValue()));
  if (!flags.verify)
    return flags.inputs.empty() && !flags.tolerance.getNumOccurrences()
               ? Status()
               : makeError("--input and --tolerance go with --verify");
  if (hasSuffix(output, ".pte"))
    return makeError("--verify runs .mprog programs, and cannot run ", output);
  if (flags.input == "-")
    return makeError("--verify reads the model several times, so it needs a file");
  for (const std::string &input : flags.inputs)
    if (!llvm::is_contained(input, '='))
      return makeError("--input takes NAME=file.npy, but got ", input);
  return flags.tolerance >= 0 ? Status() : makeError("--tolerance cannot be negative");
}

Result<Attachments> readAttachments(const Flags &flags, Target target) {
  Attachments attachments;
  for (StringRef attachment : flags.attachments) {
    const auto [name, path] = attachment.split('=');
    if (target != Target::Program)
      return makeError("--attach goes with .mprog programs");
    if (name.empty() || path.empty())
      return makeError("--attach takes NAME=file, but got ", attachment.str());
    Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path.str());
    MODEL_TRY(file.takeError().within({path.str()}));
    const Bytes bytes = (*file)->bytes();
    if (!attachments
             .try_emplace(name.str(), reinterpret_cast<const char *>(bytes.data()), bytes.size())
             .second)
      return makeError("--attach: '", name.str(), "' is given twice");
  }
  return attachments;
}

FailureOr<uint64_t> writeWith(const Attachments &attachments, ModuleOp module, AtomicFile &file) {
  uint64_t size = 0;
  auto write = [&](Bytes bytes) {
    file.write(bytes);
    size += bytes.size();
  };
  if (failed(emitProgram(module, write, kBuiltinSupport, attachments)))
    return failure();
  return size;
}

OwningOpRef<ModuleOp> import(const Flags &flags, const CompileOptions &options,
                             MLIRContext *context) {
  return readModel(flags.input, context,
                   {{flags.customOps.begin(), flags.customOps.end()}, options.dims});
}

Result<double> verify(ModuleOp compiled, const Flags &flags, const CompileOptions &options) {
  VerifyOptions verification{
      [&](MLIRContext *context) { return import(flags, options, context); },
      [&](OpPassManager &passes) { return buildCompilePipeline(passes, options); }};
  for (StringRef input : flags.inputs)
    verification.inputs[input.split('=').first.str()] = input.split('=').second;
  if (flags.tolerance.getNumOccurrences())
    verification.tolerance = flags.tolerance;
  Result<double> difference = verifyCompilation(compiled, verification);
  MODEL_TRY(difference.takeError().within({"verifying ", flags.input.getValue()}));
  return difference;
}

/// Replaces no file until all of them are written.
Status commitAll(AtomicFile &program, ModuleOp module, const Report &report, const Flags &flags) {
  MODEL_TRY(checkSourcesUnchanged(module.getContext()));
  std::list<AtomicFile> files;
  for (const std::string &path : flags.reports) {
    FileStream stream(files.emplace_back(path));
    if (hasSuffix(path, ".html") || hasSuffix(path, ".htm"))
      report.printHtml(stream, std::filesystem::path(flags.input.getValue()).filename().string());
    else
      report.printJson(stream);
  }
  if (!flags.emitIr.empty()) {
    FileStream stream(files.emplace_back(flags.emitIr));
    module.print(stream, OpPrintingFlags().elideLargeElementsAttrs(16).elideLargeResourceString(0));
  }
  for (AtomicFile &file : files)
    MODEL_TRY(file.finish());
  for (AtomicFile &file : files)
    MODEL_TRY(file.commit());
  return program.commit();
}

LogicalResult compile(Flags &flags, MLIRContext *context) {
  const std::string output = flags.output.empty() ? std::filesystem::path(flags.input.getValue())
                                                        .filename()
                                                        .replace_extension(".mprog")
                                                        .string()
                                                  : flags.output.getValue();
  CompileOptions options = flags.options.read();
  options.dynamicLinear = flags.dynamicLinear != DynamicLinear::Off;
  options.sharedOnly = flags.dynamicLinear == DynamicLinear::Shared;
  options.fromLinalg = true;
  options.target = hasSuffix(output, ".pte") ? Target::Pte : Target::Program;
  PassManager passes(context);
  Result<Attachments> attachments = readAttachments(flags, options.target);
  if (failed(check(context, checkFlags(flags, output))) ||
      failed(check(context, attachments.takeError())) ||
      failed(check(context, buildCompilePipeline(passes, options))) ||
      failed(applyPassManagerCLOptions(passes)))
    return failure();
  applyDefaultTimingPassManagerCLOptions(passes);
  applyStatisticsOption(passes);
  Progress progress(context);
  progress.follow(passes);
  progress.begin("importing");
  OwningOpRef<ModuleOp> module = import(flags, options, context);
  if (!module)
    return failure();
  const std::vector<std::string> sources =
      allSources(flags, options, filesRead(flags.input, context));
  if (failed(check(context, checkOutputs(flags, output, sources))))
    return failure();
  if (!flags.snapshot.empty()) {
    if (failed(check(context, writeSnapshot(*module, flags.snapshot))))
      return failure();
    for (const std::string &path : sources)
      llvm::outs() << path << '\0';
  }
  const int64_t imported = countOperators(*module);
  if (failed(passes.run(*module)))
    return failure();

  progress.begin("writing");
  AtomicFile program(output);
  FailureOr<uint64_t> bytes = attachments->empty() ? writeProgram(*module, program, options.target)
                                                   : writeWith(*attachments, *module, program);
  if (failed(bytes) || failed(check(context, program.finish())))
    return failure();
  progress.begin("verifying");
  Result<double> difference = flags.verify ? verify(*module, flags, options) : 0.0;
  const Report report(*module, imported, options.target);
  if (failed(check(context, difference.takeError())) ||
      failed(check(context, commitAll(program, *module, report, flags))))
    return failure();
  progress.finish();
  if (!flags.quiet) {
    report.printSummary(llvm::errs());
    if (flags.verify)
      llvm::errs() << llvm::format("verified: the outputs differ by at most %.2g\n", *difference);
    llvm::errs() << "wrote " << output << llvm::format(", %.3g MB\n", double(*bytes) / 1e6);
  }
  return success();
}

} // namespace

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  handleToolSignals();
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
