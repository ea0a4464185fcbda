#include "Options.h"
#include "model-mlir/Runtime/Delegate.h"
#include "model-mlir/Runtime/Vulkan.h"

#include <charconv>
#include <set>

namespace model_mlir::runner {

const char *const kUsage = R"(usage: model-run PROGRAM.mprog [options]

  --input NAME=FILE.npy  gives an input
  --dim NAME=N           sets a dimension, and makes up the inputs that were not given
  --make-up-inputs       makes them up without a --dim; other dimensions are 1, or their least
  --output-dir DIR       writes output number N to DIR/N.npy
  --method NAME          runs this method in place of the first
  --threads N            uses N threads; the default is one for each core
  --seed N               starts the random operators' generator
  --memory-limit MB      refuses to hold more than this for activations
  --packed-cache FILE    keeps the packed weights in FILE, for quicker loads
  --info                 describes the program, and does not run it
  --profile              prints the time of each operator
  --trace FILE.json      writes a trace that Perfetto opens
  --benchmark N          times N runs; with --json, prints the figures as JSON

  --list-devices         lists the Vulkan devices, and needs no program
  --device N|NAME        runs Vulkan regions on this device, by its number or a part of its name
  --validate             turns on Vulkan's validation layer; any message from it is an error
  --texture-limits X,Y,Z holds the device to smaller images, as model-compile's flag means it
  --buffer-limit BYTES   holds the device to smaller buffers
  --tuning NAME=N,...    changes the tile sizes and features that --list-devices --info shows
)";

static Result<int64_t> parseNumber(std::string_view text, int64_t least) {
  int64_t number = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < least)
    return makeError("expected a whole number of at least ", least, ", but got '", text, "'");
  return number;
}

static Status setValue(Options &options, std::string_view flag, std::string_view value) {
  const std::map<std::string_view, std::string *> texts = {{"--output-dir", &options.outputDir},
                                                           {"--method", &options.method},
                                                           {"--packed-cache", &options.packedCache},
                                                           {"--trace", &options.trace}};
  if (auto text = texts.find(flag); text != texts.end()) {
    *text->second = value;
    return {};
  }
  const std::map<std::string_view, const char *> settings = {
      {"--device", vulkan::kDeviceOption},
      {"--tuning", vulkan::kTuningOption},
      {"--texture-limits", vulkan::kTextureLimitsOption},
      {"--buffer-limit", vulkan::kBufferLimitOption}};
  if (auto setting = settings.find(flag); setting != settings.end()) {
    // The first of a name counts, and on a command line that should be the last.
    auto &list = options.instance.delegateOptions;
    list.emplace(list.begin(), setting->second, value);
    return {};
  }
  if (flag == "--input" || flag == "--dim") {
    size_t equals = value.rfind('=');
    if (equals == std::string_view::npos)
      return makeError("expected NAME=VALUE, but got '", value, "'");
    if (flag == "--input") {
      options.inputs.emplace_back(value);
      return {};
    }
    MODEL_ASSIGN(size, parseNumber(value.substr(equals + 1), 0));
    options.sources.dims[std::string(value.substr(0, equals))] = size;
    return {};
  }
  if (flag != "--threads" && flag != "--seed" && flag != "--memory-limit" && flag != "--benchmark")
    return makeError("there is no such option; see --help");
  MODEL_ASSIGN(number, parseNumber(value, flag == "--seed" ? 0 : 1));
  if (flag == "--threads")
    options.instance.threads = unsigned(std::min<int64_t>(number, INT32_MAX));
  else if (flag == "--seed")
    options.instance.seed = number;
  else if (flag == "--memory-limit")
    options.instance.memoryLimit = size_t(std::min<int64_t>(number, INT32_MAX)) << 20;
  else
    options.benchmarkRuns = number;
  return {};
}

Result<Options> parseOptions(std::span<char *> arguments) {
  Options options;
  const std::map<std::string_view, bool *> switches = {
      {"--make-up-inputs", &options.sources.makeUp},
      {"--info", &options.info},
      {"--profile", &options.profile},
      {"--json", &options.json},
      {"--list-devices", &options.listDevices},
      {"--help", &options.help},
      {"-h", &options.help}};
  for (size_t i = 0; i < arguments.size(); ++i) {
    std::string_view argument = arguments[i];
    if (auto found = switches.find(argument); found != switches.end()) {
      *found->second = true;
    } else if (argument == "--validate") {
      options.instance.delegateOptions.emplace_back(vulkan::kValidateOption, "on");
    } else if (!argument.starts_with('-')) {
      if (!options.program.empty())
        return makeError("expected one program, but got '", options.program, "' and '", argument,
                         "'");
      options.program = argument;
    } else {
      size_t equals = argument.find('=');
      std::string_view flag = argument.substr(0, equals);
      bool joined = equals != std::string_view::npos;
      if (!joined && ++i == arguments.size())
        return makeError(flag, ": there is no such option, or its value is missing; see --help");
      MODEL_TRY(setValue(options, flag, joined ? argument.substr(equals + 1) : arguments[i])
                    .within({flag}));
    }
  }
  if (options.program.empty() && !options.help && !options.listDevices)
    return makeError("no program was given; see --help");
  if (options.profile || !options.trace.empty())
    options.instance.delegateOptions.emplace_back(kProfileOption, "on");
  // Where only time matters and no input was given, there is nothing to mistake made-up inputs for.
  bool onlyTimes = options.benchmarkRuns || options.profile || !options.trace.empty();
  options.sources.makeUp |=
      !options.sources.dims.empty() || options.info || (onlyTimes && options.inputs.empty());
  return options;
}

Status resolveInputs(Options &options, const Signature &signature) {
  std::set<std::string_view> names;
  for (const Port &port : signature.inputs)
    names.insert(port.name);
  for (const std::string &input : options.inputs) {
    size_t equals = input.find('=');
    for (size_t later = equals; later != std::string::npos; later = input.find('=', later + 1))
      equals = names.contains({input.data(), later}) ? later : equals;
    const std::string name = input.substr(0, equals);
    if (!options.sources.files.emplace(name, input.substr(equals + 1)).second)
      return makeError("--input: '", name, "' is given twice");
  }
  return {};
}

} // namespace model_mlir::runner
