// Runs a program on .npy files or made-up inputs.

#include "Info.h"
#include "Options.h"
#include "Printable.h"
#include "Profile.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Runtime/Npy.h"
#include "model-mlir/Runtime/PackedCache.h"
#include "model-mlir/Support/Machine.h"
#include "model-mlir/Support/Paths.h"

#include <chrono>
#include <cinttypes>
#include <cstdio>
#include <deque>
#include <numeric>

using namespace model_mlir;
using namespace model_mlir::runner;

namespace {

class Stopwatch {
public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  }

private:
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
};

void printElement(const Tensor &tensor, int64_t index) {
  if (isFloat(tensor.type))
    std::printf(" %g", loadElement<double>(tensor, index));
  else if (tensor.type == DType::U64)
    std::printf(" %" PRIu64, loadElement<uint64_t>(tensor, index));
  else
    std::printf(" %" PRId64, loadElement<int64_t>(tensor, index));
}

void printOutputs(const Signature &signature, std::span<const Tensor> outputs) {
  constexpr int64_t kShown = 5;
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::printf(
        "%s",
        printable(join({signature.outputs[i].name, ": ", outputs[i].describe(), " ="})).c_str());
    for (int64_t j = 0; j < std::min(kShown, outputs[i].size()); ++j)
      printElement(outputs[i], j);
    std::puts(outputs[i].size() > kShown ? " ..." : "");
  }
}

/// The files of `count` outputs, followed by those of an earlier run that had more.
std::vector<std::string> outputPaths(const std::string &folder, size_t count) {
  std::vector<std::string> paths;
  for (std::error_code ignored; !folder.empty();) {
    std::string path = join({folder, "/", paths.size(), ".npy"});
    if (paths.size() >= count && !std::filesystem::is_regular_file(toPath(path), ignored))
      break;
    paths.push_back(std::move(path));
  }
  return paths;
}

Status checkPaths(const Options &options, const Signature &signature) {
  std::vector<std::string> inputs = {options.program},
                           outputs = outputPaths(options.outputDir, signature.outputs.size());
  for (const auto &[name, path] : options.sources.files)
    inputs.push_back(path);
  outputs.insert(outputs.end(), {options.packedCache, options.trace});
  return checkDistinct(outputs, inputs);
}

Status writeOutputs(const std::string &folder, std::span<const Tensor> outputs) {
  std::error_code error;
  std::filesystem::create_directories(toPath(folder), error);
  if (error)
    return makeError("cannot create ", folder, ": ", error.message());
  const std::vector<std::string> paths = outputPaths(folder, outputs.size());
  std::deque<AtomicFile> files;
  for (size_t i = 0; i < outputs.size(); ++i) {
    writeNpy(outputs[i], files.emplace_back(paths[i]));
    MODEL_TRY(files.back().finish());
  }
  for (size_t i = paths.size(); i-- > outputs.size();)
    if (!std::filesystem::remove(toPath(paths[i]), error))
      return makeError("cannot remove ", paths[i], ", an earlier run's output: ", error.message());
  for (AtomicFile &file : files)
    MODEL_TRY(file.commit());
  return {};
}

Status run(Options &options) {
  if (options.listDevices)
    return printDevices(options.instance.delegateOptions, options.info);
  Profile profile;
  if (options.profile || !options.trace.empty())
    options.instance.observer = [&](const OperatorEvent &event) { profile.record(event); };
  Stopwatch loading;
  MODEL_ASSIGN(program, Program::load(options.program));
  MODEL_ASSIGN(method,
               options.method.empty() ? Result<size_t>(0U) : program->findMethod(options.method));
  MODEL_TRY(resolveInputs(options, program->signature(method)));
  MODEL_TRY(checkPaths(options, program->signature(method)));
  // This much is known even on a machine that cannot run the program.
  if (options.info)
    printProgram(*program);
  MODEL_ASSIGN(instance,
               options.packedCache.empty()
                   ? Instance::create(program, options.instance)
                   : createWithPackedCache(program, options.packedCache, options.instance));
  const double loadMs = loading.milliseconds();
  if (const std::string_view reason = instance->fallbackReason(); !reason.empty())
    std::fprintf(stderr, "model-run: note: the Vulkan regions run on the CPU: %s\n",
                 printable(reason).c_str());
  MODEL_ASSIGN(set, gatherInputs(program->signature(method), options.sources));
  if (options.info) {
    printMemory(*program, *instance, method, set.inputs);
    return {};
  }

  Stopwatch first;
  MODEL_ASSIGN(outputs, instance->run(set.inputs, method));
  const double firstMs = first.milliseconds();
  if (!options.outputDir.empty())
    MODEL_TRY(writeOutputs(options.outputDir, outputs));
  else if (!options.benchmarkRuns)
    printOutputs(program->signature(method), outputs);

  // The first run pays for planning and page faults, so a profile leaves it out.
  std::vector<double> times;
  profile.clear();
  for (int64_t i = 0; i < std::max<int64_t>(options.benchmarkRuns, bool(options.instance.observer));
       ++i) {
    Stopwatch watch;
    MODEL_TRY(instance->run(set.inputs, method).takeError());
    times.push_back(watch.milliseconds());
  }
  if (options.profile)
    profile.print(int64_t(times.size()));
  if (options.benchmarkRuns) {
    std::ranges::sort(times);
    std::printf(options.json ? "{\"load_ms\": %.3f, \"first_ms\": %.3f, \"median_ms\": %.3f, "
                               "\"mean_ms\": %.3f, \"peak_rss_mb\": %.1f}\n"
                             : "load %.3f ms, first run %.3f ms, median %.3f ms, mean %.3f ms, "
                               "peak memory %.1f MB\n",
                loadMs, firstMs, times[times.size() / 2],
                std::reduce(times.begin(), times.end()) / double(times.size()),
                double(peakMemory()) / 1e6);
  }
  return options.trace.empty() ? Status() : profile.writeTrace(options.trace);
}

} // namespace

int main(int argc, char **argv) {
  AtomicFile::handleSignals();
  MappedFile::surviveTruncation();
  Result<Options> options = parseOptions(toolArguments(argc, argv));
  if (options.ok() && options->help) {
    std::fputs(kUsage, stdout);
    return 0;
  }
  Status status = options.ok() ? run(*options) : options.takeError();
  if (!status.ok())
    std::fprintf(stderr, "model-run: error: %s\n", printable(status.message(), true).c_str());
  return status.ok() ? 0 : 1;
}
