#include "Options.h"
#include "model-mlir/Runtime/Vulkan.h"

#include <cmath>
#include <cstdlib>
#include <map>

namespace model_mlir::generate_tool {

const char *const kUsage = R"(usage: model-generate PROGRAM.mprog PROMPT [options]
       model-generate PROGRAM.mprog --chat [options]
       model-generate PROGRAM.mprog --audio FILE.wav [options]

`python -m model_mlir.generate MODEL -o PROGRAM.mprog` writes the program. A PROMPT or a FILE.wav
of - is the standard input. Put -- before a prompt that starts with two dashes.

  --chat                  takes a turn for each line of the standard input
  --system TEXT           sets the system prompt
  --history FILE.json     continues the chat in FILE, if there is one, and keeps it there
  --when-full error|drop  for a chat that outgrows the context: stops, or drops its oldest turns
  --raw                   leaves out the chat template, and lets PROMPT spell special tokens
  --json-schema FILE      holds each answer to the JSON schema in FILE
  --max-new-tokens N      ends an answer after N tokens; the default is 512

  --temperature T         samples; 0 takes the likeliest token. These defaults are the model's own
  --top-k N, --top-p P, --min-p P, --typical-p P
  --repetition-penalty X, --no-repeat-ngram-size N
  --seed N                makes sampling repeatable

  --language CODE         of the speech, such as fr; by default the model tells
  --task translate        writes English, whatever is spoken

  --threads N             uses N threads; the default is one for each core
  --device N|NAME         runs Vulkan regions on this device
  --packed-cache FILE     keeps the packed weights in FILE, for quicker loads
  --stats                 prints each answer's tokens and times to the standard error
)";

static Status setValue(Options &options, std::string_view flag, const std::string &value) {
  const std::map<std::string_view, std::optional<std::string> *> texts = {
      {"--system", &options.system},
      {"--audio", &options.audio},
      {"--history", &options.history},
      {"--json-schema", &options.jsonSchema},
      {"--packed-cache", &options.packedCache}};
  if (auto text = texts.find(flag); text != texts.end()) {
    *text->second = value;
    return value.empty() && flag != "--system" ? makeError("the name of a file is missing")
                                               : Status();
  }
  if (flag == "--device") {
    options.instance.delegateOptions = {{vulkan::kDeviceOption, value}};
    return {};
  }
  std::string name(flag.substr(2));
  std::ranges::replace(name, '-', '_');
  if (flag == "--when-full" || flag == "--language" || flag == "--task")
    return options.generate.set(name, value);
  if (flag != "--threads" && !GenerateOptions().set(name, 1).ok())
    return makeError("there is no such option; see --help");
  char *end = nullptr;
  const double number = std::strtod(value.c_str(), &end);
  if (value.empty() || *end)
    return makeError("expected a number, but got '", value, "'");
  if (flag != "--threads")
    return options.generate.set(name, number);
  if (!(number >= 0 && number <= kMaxThreads) || number != std::floor(number))
    return makeError("expected a whole number up to ", kMaxThreads, ", but got '", value, "'");
  options.instance.threads = unsigned(number);
  return {};
}

static Status checkCombination(const Options &options) {
  if (options.program.empty())
    return makeError("no program was given; see --help");
  if (!options.prompt && !options.chat && !options.audio)
    return makeError("give a prompt, --chat or --audio; see --help");
  const bool chats = options.chat || options.system || options.history;
  if (options.audio && (options.prompt || options.raw || chats))
    return makeError("--audio goes with no prompt, --chat, --system, --history or --raw");
  if (options.raw && chats)
    return makeError("--raw goes with no --chat, --system or --history");
  if (options.history == "-")
    return makeError("--history needs a file");
  const std::string outputs[] = {options.history.value_or(""), options.packedCache.value_or("")};
  const std::string inputs[] = {options.program, options.audio.value_or(""),
                                options.jsonSchema.value_or("")};
  return checkDistinct(outputs, inputs);
}

Result<Options> parseOptions(std::span<char *> arguments) {
  Options options;
  const std::map<std::string_view, bool *> switches = {{"--chat", &options.chat},
                                                       {"--raw", &options.raw},
                                                       {"--stats", &options.stats},
                                                       {"--help", &options.help},
                                                       {"-h", &options.help}};
  bool flagsEnded = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
    const auto found = switches.find(argument);
    if (flagsEnded || (!argument.starts_with("--") && found == switches.end())) {
      if (options.prompt)
        return makeError("expected one prompt, but got '", *options.prompt, "' and '", argument,
                         "'; put it in quotes");
      (options.program.empty() ? options.program : options.prompt.emplace()) = argument;
    } else if (found != switches.end()) {
      *found->second = true;
    } else if (argument == "--") {
      flagsEnded = true;
    } else {
      const size_t equals = argument.find('=');
      const std::string flag = argument.substr(0, equals);
      const bool joined = equals != std::string::npos;
      if (!joined && ++i == arguments.size())
        return makeError(flag, ": there is no such option, or its value is missing; see --help");
      MODEL_TRY(setValue(options, flag, joined ? argument.substr(equals + 1) : arguments[i])
                    .within({flag}));
    }
  }
  if (!options.help)
    MODEL_TRY(checkCombination(options));
  return options;
}

} // namespace model_mlir::generate_tool
