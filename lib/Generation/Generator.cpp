// The chat, and the answer that is being made.

#include "Model.h"

#include <chrono>

namespace model_mlir {

using namespace generation;

const char *nameOf(Stop stop) {
  constexpr const char *kNames[] = {"", "end", "max_new_tokens", "context_full", "cancelled"};
  return kNames[size_t(stop)];
}

struct Generator::State {
  void end() {
    job.reset();
    question.reset();
    isTurn = false;
  }

  void begin() {
    end();
    cancelled = false;
    model.statistics = {};
  }

  Status adopt(Result<std::unique_ptr<Job>> begun) {
    if (begun.ok())
      job = std::move(*begun);
    return begun.takeError();
  }

  /// The prompt for the last of `chat`, with room for an answer that already has that many tokens.
  Result<Tokens> fit(std::vector<Message> chat, size_t answered, bool drops) {
    auto isUsers = [](const Message &message) { return message.role == "user"; };
    auto dropTurn = [&] {
      const auto first = std::ranges::find_if(chat, isUsers);
      const auto second = std::find_if(first + 1, chat.end(), isUsers);
      const bool found = second != chat.end();
      chat.erase(first, found ? second : first);
      return found;
    };
    dropped = drops ? dropped : 0;
    for (size_t i = 0; i < dropped; ++i)
      dropTurn();
    MODEL_ASSIGN(prompt, model.tokenizer->encode(chat));
    // Dropping has all the rest read again, so it makes room for a while.
    const size_t goal = model.context - model.context / 4;
    if (drops && prompt.size() + answered > model.context) {
      while (prompt.size() + answered > goal) {
        // A long chat is not encoded again for each of its turns.
        const size_t turns = std::ranges::count_if(chat, isUsers);
        if (turns == 1)
          break;
        for (size_t left = prompt.size() > 4 * model.context ? turns / 8 + 1 : 1; left--;)
          dropped += dropTurn();
        MODEL_ASSIGN(shorter, model.tokenizer->encode(chat));
        prompt = std::move(shorter);
      }
    }
    if (prompt.size() + answered <= model.context)
      return std::move(prompt);
    const bool couldDrop = std::ranges::count_if(chat, isUsers) > 1;
    return makeError("the context is full: it holds ", model.context, " tokens, and ",
                     couldDrop ? "the chat" : "this turn", " has ", prompt.size() + answered,
                     couldDrop ? "; let it drop the oldest turns, or " : "; ",
                     "write the program with a larger --context");
  }

  Model model;
  std::vector<Message> messages;
  /// The oldest turns, which the model no longer sees.
  size_t dropped = 0;
  std::unique_ptr<Job> job;
  /// The job answers the user. Until its first token, `question` is not among the messages.
  bool isTurn = false;
  std::optional<std::string> question;
  std::atomic<bool> cancelled = false;
};

Generator::Generator() : state(std::make_unique<State>()) {}
Generator::~Generator() = default;

Result<std::unique_ptr<Generator>> Generator::create(const std::shared_ptr<const Program> &program,
                                                     const InstanceOptions &options,
                                                     const std::string &packedCache) {
  std::unique_ptr<Generator> generator(new Generator);
  MODEL_TRY(generator->state->model.open(program, options, packedCache));
  return generator;
}

const Tokenizer &Generator::tokenizer() const { return *state->model.tokenizer; }
const Instance &Generator::instance() const { return *state->model.instance; }
int64_t Generator::context() const { return int64_t(state->model.context); }
const Statistics &Generator::statistics() const { return state->model.statistics; }
const std::vector<Message> &Generator::messages() const { return state->messages; }

Status Generator::ask(std::string_view text, const GenerateOptions &options) {
  state->begin();
  Shorten shorten = [this](size_t) -> Result<Tokens> {
    return makeError("the context is full: it holds ", context(), " tokens");
  };
  if (tokenizer().hasChatTemplate()) {
    std::vector<Message> chat = state->messages;
    chat.push_back({"user", std::string(text)});
    shorten = [this, chat = std::move(chat), drops = options.dropOldestTurns](size_t answered) {
      return state->fit(chat, answered, drops);
    };
  }
  MODEL_ASSIGN(prompt, tokenizer().hasChatTemplate() ? shorten(0) : tokenizer().encode(text));
  // An encoder-decoder's answer does not share the context with its prompt.
  if (state->model.has("encode"))
    shorten = nullptr;
  MODEL_TRY(state->adopt(beginText(state->model, std::move(prompt), options, std::move(shorten))));
  state->isTurn = true;
  state->question = text;
  return {};
}

Status Generator::complete(Tokens prompt, const GenerateOptions &options) {
  state->begin();
  return state->adopt(beginText(state->model, std::move(prompt), options, nullptr));
}

Status Generator::transcribe(Audio audio, const GenerateOptions &options) {
  state->begin();
  return state->adopt(beginTranscript(state->model, std::move(audio), options));
}

Result<Step> Generator::next() {
  if (!state->job)
    return makeError("no answer has been begun, or it has ended");
  using Clock = std::chrono::steady_clock;
  Statistics &statistics = state->model.statistics;
  double &seconds = statistics.newTokens ? statistics.decodeSeconds : statistics.prefillSeconds;
  const Clock::time_point start = Clock::now();
  Step step;
  Status status = state->cancelled ? makeError("cancelled") : state->job->advance(step);
  seconds += std::chrono::duration<double>(Clock::now() - start).count();
  if (!status.ok()) {
    state->end();
    if (!state->cancelled)
      return status;
    return Step{.stop = Stop::Cancelled};
  }
  if (state->isTurn && step.token) {
    if (state->question) {
      state->messages.push_back({"user", *std::exchange(state->question, std::nullopt)});
      state->messages.push_back({"assistant", ""});
    }
    state->messages.back().content += step.text;
  }
  if (step.stop != Stop::None)
    state->end();
  return step;
}

Result<std::string> Generator::finish() {
  for (std::string text;;) {
    MODEL_ASSIGN(step, next());
    text += step.text;
    if (step.stop != Stop::None)
      return text;
  }
}

void Generator::cancel() {
  state->cancelled = true;
  state->model.instance->cancel();
}

Status Generator::setMessages(std::vector<Message> messages) {
  auto isSystem = [](const Message &message) { return message.role == "system"; };
  if (!tokenizer().hasChatTemplate() && std::ranges::any_of(messages, isSystem))
    return makeError("this model has no chat template, so it takes no system prompt");
  state->end();
  state->messages = std::move(messages);
  state->dropped = 0;
  return {};
}

Status Generator::setSystem(std::string_view text) {
  std::vector<Message> chat = state->messages;
  if (!chat.empty() && chat.front().role == "system")
    chat.erase(chat.begin());
  if (!text.empty())
    chat.insert(chat.begin(), {"system", std::string(text)});
  return setMessages(std::move(chat));
}

Status Generator::rewind(size_t turns) {
  std::vector<Message> chat = state->messages;
  for (size_t found = 0; found < turns; chat.pop_back()) {
    if (chat.empty())
      return makeError("cannot take back ", turns, " turns, since the chat has ", found);
    found += chat.back().role == "user";
  }
  return setMessages(std::move(chat));
}

} // namespace model_mlir
