// Answers a prompt, chats, or transcribes sound. The standard output gets the answers alone.

#include "../model-run/Printable.h"
#include "Options.h"
#include "model-mlir/Support/Machine.h"
#include "model-mlir/Support/Paths.h"

#include <chrono>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstring>

using namespace model_mlir;
using namespace model_mlir::generate_tool;
using runner::printable;

namespace {

void note(std::string_view text) {
  std::fprintf(stderr, "model-generate: note: %s\n", printable(text).c_str());
}

Status write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout))
    return makeError("cannot write the answer: ", std::strerror(errno));
  return {};
}

/// Up to the end, or to a line's. Nothing if the input has ended.
std::optional<std::string> readInput(bool oneLine) {
  std::string text;
  for (int c; (c = std::getchar()) != EOF; text += char(c))
    if (oneLine && c == '\n')
      return text;
  return text.empty() ? std::nullopt : std::optional(text);
}

/// Without what editors put around a text.
std::string tidy(std::string text) {
  if (text.starts_with("\xef\xbb\xbf"))
    text.erase(0, 3);
  for (const char end : {'\n', '\r'})
    if (text.ends_with(end))
      text.pop_back();
  return text;
}

Result<std::string> readFile(const std::string &path) {
  Result<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  MODEL_TRY(file.takeError().within({path}));
  const Bytes bytes = (*file)->bytes();
  return std::string(reinterpret_cast<const char *>(bytes.data()), bytes.size());
}

/// While it lives, Ctrl-C ends the answer and not the process.
class CancelOnInterrupt {
public:
  explicit CancelOnInterrupt(Generator &generator) {
    running = &generator;
    // NOLINTNEXTLINE(bugprone-signal-handler): it only sets atomic flags.
    before = std::signal(SIGINT, [](int) { running->cancel(); });
  }
  CancelOnInterrupt(const CancelOnInterrupt &) = delete;
  ~CancelOnInterrupt() { std::signal(SIGINT, before); }

private:
  static inline Generator *running = nullptr;
  void (*before)(int);
};

class Session {
public:
  Session(const Options &options, Generator &generator) : options(options), generator(generator) {}

  Status run() {
    if (options.audio)
      return transcribe(*options.audio);
    MODEL_TRY(restore());
    if (options.system)
      MODEL_TRY(generator.setSystem(*options.system));
    if (options.prompt)
      MODEL_TRY(
          answer(options.prompt == "-" ? tidy(readInput(false).value_or("")) : *options.prompt));
    return options.chat ? chat() : Status();
  }

private:
  Status chat() {
    const bool isInteractive = isTerminal(stdin);
    while (true) {
      if (isInteractive)
        std::fputs("> ", stderr);
      const std::optional<std::string> line = readInput(true);
      if (!line)
        return {};
      const std::string text = tidy(*line);
      if (text.find_first_not_of(" \t") == std::string::npos)
        continue;
      std::optional<CancelOnInterrupt> cancels;
      if (isInteractive)
        cancels.emplace(generator);
      MODEL_TRY(answer(text));
    }
  }

  Status answer(const std::string &text) {
    if (options.raw) {
      MODEL_ASSIGN(tokens, generator.tokenizer().encode(text, true));
      MODEL_TRY(generator.complete(std::move(tokens), options.generate));
      return stream();
    }
    MODEL_TRY(generator.ask(text, options.generate));
    Status status = stream();
    MODEL_TRY(save());
    return status;
  }

  Status transcribe(const std::string &path) {
    const std::string piped = path == "-" ? readInput(false).value_or("") : "";
    MODEL_ASSIGN(audio,
                 path == "-" ? Audio::fromWav(std::as_bytes(std::span(piped))) : Audio::load(path));
    MODEL_TRY(generator.transcribe(audio, options.generate));
    return stream(double(audio.frames()) / audio.rate);
  }

  /// With the seconds of a sound, it reports the progress through them.
  Status stream(double seconds = 0) {
    double reported = 0;
    while (true) {
      Result<Step> step = generator.next();
      const bool ends = !step.ok() || step->stop != Stop::None;
      if (step.ok() || generator.statistics().newTokens)
        MODEL_TRY(write(ends ? step->text + "\n" : step->text));
      MODEL_TRY(step.takeError());
      if (seconds > 0 && step->progress > std::exchange(reported, step->progress))
        std::fprintf(stderr, "%smodel-generate: %.0f%%, %.0f of %.0f s\n",
                     !ends && isTerminal(stdout) ? "\n" : "", 100 * reported, reported * seconds,
                     seconds);
      if (ends)
        return report(step->stop);
    }
  }

  Status report(Stop stop) const {
    const Statistics &counts = generator.statistics();
    if (options.stats)
      std::fprintf(stderr,
                   "prompt: %" PRId64 " tokens, %" PRId64 " reused, %.1f ms; answer: %" PRId64
                   " tokens, %.1f ms; peak memory: %.1f MB\n",
                   counts.promptTokens, counts.reusedTokens, 1e3 * counts.prefillSeconds,
                   counts.newTokens, 1e3 * counts.decodeSeconds, double(peakMemory()) / 1e6);
    if (stop != Stop::MaxNewTokens && stop != Stop::ContextFull)
      return {};
    const std::string cut =
        join({"the answer was cut at ", counts.newTokens, " tokens; ",
              stop == Stop::ContextFull ? "the context is full" : "--max-new-tokens allows more"});
    if (options.jsonSchema)
      return makeError("the JSON is not whole: ", cut);
    if (stop == Stop::ContextFull || !options.generate.maxNewTokens)
      note(cut);
    return {};
  }

  Status restore() {
    if (std::error_code ignored;
        !options.history || !std::filesystem::exists(toPath(*options.history), ignored))
      return save();
    MODEL_ASSIGN(json, readFile(*options.history));
    Result<std::vector<Message>> messages = readChat(json.empty() ? "[]" : json);
    MODEL_TRY(messages.takeError().within({*options.history}));
    return generator.setMessages(std::move(*messages));
  }

  Status save() const {
    if (!options.history)
      return {};
    MODEL_ASSIGN(json, writeChat(generator.messages()));
    AtomicFile file(*options.history);
    file.write(json);
    return file.commit();
  }

  const Options &options;
  Generator &generator;
};

Status run(Options &options) {
  if (options.jsonSchema) {
    MODEL_ASSIGN(schema, readFile(*options.jsonSchema));
    if (schema.empty())
      return makeError(*options.jsonSchema, ": it is empty");
    options.generate.jsonSchema = schema;
  }
  const auto start = std::chrono::steady_clock::now();
  MODEL_ASSIGN(program, Program::load(options.program));
  auto generator = Generator::create(program, options.instance, options.packedCache.value_or(""));
  MODEL_TRY(generator.takeError().within({options.program}));
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
  if (options.stats)
    std::fprintf(stderr, "load: %.1f ms\n", took.count());
  if (const std::string_view reason = (*generator)->instance().fallbackReason(); !reason.empty())
    note(join({"the Vulkan regions run on the CPU: ", reason}));
  return Session(options, **generator).run();
}

} // namespace

int main(int argc, char **argv) {
  AtomicFile::handleSignals();
  MappedFile::surviveTruncation();
  readInputAsBytes();
  Result<Options> options = parseOptions(toolArguments(argc, argv));
  if (options.ok() && options->help) {
    std::fputs(kUsage, stdout);
    return 0;
  }
  const Status status = options.ok() ? run(*options) : options.takeError();
  if (!status.ok())
    std::fprintf(stderr, "model-generate: error: %s\n", printable(status.message(), true).c_str());
  return status.ok() ? 0 : 1;
}
