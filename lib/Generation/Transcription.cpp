// Whisper. Sound that is longer than one window is read as Transformers reads it: the model writes
// timestamps, and each window starts where the last whole segment of the one before it ended.

#include "Resampler.h"
#include "Sampler.h"

#include <cmath>

namespace model_mlir::generation {
namespace {

/// The logarithm of the least power, which silence has, and the range below the loudest that
/// counts.
constexpr float kSilence = -10, kRange = 8;

struct Speech {
  Status read(const Model &model) {
    for (const auto &[member, name] :
         {std::pair(&rate, "rate"), std::pair(&frameSize, "frame_size"), std::pair(&hop, "hop"),
          std::pair(&window, "window"), std::pair(&bands, "bands"), std::pair(&stride, "stride")})
      if (*member = model.count(join({"/speech/", name})); *member < 1 || *member > 1 << 16)
        return makeError("the program is damaged: its setting '", name, "' is invalid");
    if (window * std::max({frameSize, hop, bands}) > 1 << 24 || frameSize >= window * hop)
      return makeError("the program is damaged: its windows are invalid");
    noTimestamps = Token(model.count("/speech/no_timestamps"));
    latestStart = model.number("/speech/max_initial_timestamp")
                      ? model.count("/speech/max_initial_timestamp")
                      : window;
    endOfText = Token(model.count("/stop_tokens"));
    return {};
  }

  /// A frame takes `frameSize` samples, every `hop`. The encoder takes `window` frames, and a
  /// timestamp counts `stride` of them.
  int64_t rate = 0, frameSize = 0, hop = 0, window = 0, bands = 0, stride = 0, latestStart = 0;
  /// Text lies before the one, and timestamps after the other.
  Token endOfText = 0, noTimestamps = 0;
};

class Transcription final : public Job {
public:
  Transcription(Model &model, const Speech &speech, Audio audio)
      : model(model), speech(speech), sound(std::move(audio), speech.rate),
        stream(*model.tokenizer), length(std::max(sound.size(), speech.window * speech.hop)),
        frames(length / speech.hop), isLong(frames > speech.window), scanned(isLong ? 0 : frames) {}

  Status open(const GenerateOptions &options) {
    start = model.tokens("/start_tokens");
    languages = model.tokens("/speech/languages");
    const std::string &code = options.language;
    if (languages.empty() && (options.translate || !(code.empty() || code == "en")))
      return makeError("this model knows English alone");
    if (!languages.empty()) {
      if (!code.empty()) {
        const Tokens found = model.tokens("/speech/languages/" + code);
        if (found.empty())
          return makeError("the model knows no language '", code,
                           "'; give a code such as en or fr");
        start.push_back(found[0]);
        languages.clear();
      }
      afterLanguage = model.tokens(options.translate ? "/speech/translate" : "/speech/transcribe");
    }
    if (!isLong)
      afterLanguage.push_back(speech.noTimestamps);
    if (options.maxNewTokens == 0)
      return makeError("max_new_tokens must be 1 or more for speech");
    most = options.maxNewTokens.value_or(INT32_MAX);
    return sampler.open(model, options, 0);
  }

  Status advance(Step &step) override {
    if (sound.size() == 0)
      seek = frames;
    else if (scanned < frames)
      MODEL_TRY(measure(std::exchange(scanned, scanned + speech.window)));
    else if (tokens.empty())
      MODEL_TRY(beginWindow());
    else
      MODEL_TRY(extend(step));
    step.progress = double(std::min(seek, frames)) / double(frames);
    if (seek >= frames)
      step.stop = wasCut ? Stop::MaxNewTokens : Stop::End;
    return {};
  }

private:
  /// Puts the logarithms of the window's powers into `features`, a row for each band.
  Status measure(int64_t first) {
    const int64_t half = speech.frameSize / 2, size = std::min(speech.window, frames - first);
    const int64_t heard =
        std::clamp<int64_t>((sound.size() + half) / speech.hop + 1 - first, 1, size);
    const int64_t begin = std::max<int64_t>(first * speech.hop - speech.frameSize, 0);
    samples.resize(heard * speech.hop + 2 * speech.frameSize);
    MODEL_TRY(sound.read(begin, samples));
    framed.resize(heard * speech.frameSize);
    for (int64_t frame = 0; frame < heard; ++frame) {
      for (int64_t i = 0; i < speech.frameSize; ++i) {
        // The sound is mirrored at both ends.
        const int64_t at = std::abs((first + frame) * speech.hop - half + i);
        framed[frame * speech.frameSize + i] = samples[std::min(at, 2 * (length - 1) - at) - begin];
      }
    }
    MODEL_ASSIGN(powers,
                 model.run("features", {DType::F32, {heard, speech.frameSize}, framed.data()}));
    if (powers.type != DType::F32 || powers.size() != heard * speech.bands)
      return makeError("the program is damaged: its features do not match its settings");
    features.assign(speech.bands * speech.window, kSilence);
    for (int64_t frame = 0; frame < heard; ++frame) {
      for (int64_t band = 0; band < speech.bands; ++band) {
        const float power = powers.as()[frame * speech.bands + band];
        features[band * speech.window + frame] = power;
        loudest = std::max(loudest, power);
      }
    }
    return {};
  }

  Status beginWindow() {
    MODEL_TRY(measure(seek));
    for (int64_t i = 0; i < std::ssize(features); ++i)
      features[i] =
          seek + i % speech.window < frames ? (std::max(features[i], loudest - kRange) + 4) / 4 : 0;
    MODEL_TRY(model.encode({DType::F32, {1, speech.bands, speech.window}, features.data()}));
    if (!languages.empty()) {
      MODEL_ASSIGN(scores, scoresAfter(start));
      start.push_back(std::ranges::max(languages, {}, [&](Token token) {
        return token < scores.size() ? scores[token] : -INFINITY;
      }));
      languages.clear();
    }
    tokens = start;
    tokens.insert(tokens.end(), afterLanguage.begin(), afterLanguage.end());
    prompt = tokens.size();
    return {};
  }

  Result<std::span<float>> scoresAfter(std::span<const Token> wanted) {
    while (true) {
      MODEL_ASSIGN(progress, model.feed(wanted));
      if (progress == 1)
        return model.scores();
    }
  }

  bool isTimestamp(Token token) const { return token > speech.noTimestamps; }

  /// Timestamps open and close each segment, and never go back.
  void keepToSegments(std::span<float> scores, std::span<const Token> answer) const {
    const size_t zero = std::min<size_t>(speech.noTimestamps + 1, scores.size());
    forbid(scores, speech.noTimestamps, zero);
    if (answer.empty()) {
      forbid(scores, 0, zero);
      forbid(scores, zero + speech.latestStart + 1);
      return;
    }
    const bool afterOne = isTimestamp(answer.back());
    const bool hasClosed = afterOne && answer.size() > 1 && !isTimestamp(answer.end()[-2]);
    if (hasClosed)
      forbid(scores, 0, speech.endOfText);
    else if (afterOne)
      forbid(scores, zero);
    forbid(scores, zero, std::ranges::max(answer) + !hasClosed);
    // One comes when they are together likelier than any word.
    const float word = std::ranges::max(scores.first(zero));
    double together = 0;
    for (const float score : scores.subspan(zero))
      together += std::exp(double(score) - word);
    if (together > 1)
      forbid(scores, 0, zero);
  }

  Status extend(Step &step) {
    MODEL_ASSIGN(scores, scoresAfter(tokens));
    MODEL_TRY(sampler.adjust(scores, tokens, tokens.size() - prompt));
    if (isLong)
      keepToSegments(scores, std::span(tokens).subspan(prompt));
    MODEL_ASSIGN(token, sampler.choose(scores));
    ++model.statistics.newTokens;
    if (!sampler.stopsAt(token)) {
      tokens.push_back(token);
      if (tokens.size() < model.context && tokens.size() - prompt < most)
        return {};
      wasCut |= tokens.size() - prompt >= most;
    }
    return endWindow(step);
  }

  Status endWindow(Step &step) {
    Tokens answer(tokens.begin() + ptrdiff_t(prompt), tokens.end());
    tokens.clear();
    int64_t advance = speech.window;
    const size_t size = answer.size();
    // After a segment that closes and none that opens, there is no more speech in the window.
    // Otherwise what follows the last whole segment is left to the next one.
    if (size < 2 || !isTimestamp(answer[size - 1]) || isTimestamp(answer[size - 2])) {
      for (size_t end = size; end >= 2; --end) {
        if (isTimestamp(answer[end - 1]) && isTimestamp(answer[end - 2])) {
          advance = std::max<int64_t>(answer[end - 2] - speech.noTimestamps - 1, 1) * speech.stride;
          answer.resize(end);
          break;
        }
      }
    }
    seek += advance;
    std::erase_if(answer, [&](Token token) { return token >= speech.endOfText; });
    MODEL_ASSIGN(text, stream.add(answer, seek >= frames));
    step.text = text.substr(hasSpoken ? 0 : std::min(text.find_first_not_of(' '), text.size()));
    hasSpoken |= !step.text.empty();
    return {};
  }

  Model &model;
  const Speech speech;
  Resampler sound;
  Sampler sampler;
  TextStream stream;
  /// In samples and in frames, with the silence that fills a single window.
  const int64_t length, frames;
  const bool isLong;
  /// Features are relative to the loudest of the whole sound, so a first pass looks for that.
  int64_t scanned;
  float loudest = kSilence;
  /// The first frame of the window.
  int64_t seek = 0;
  std::vector<float> samples, framed, features;
  /// `languages` are those to choose from, until `start` has one.
  Tokens start, languages, afterLanguage;
  /// Of the window, after `prompt` that are given. Empty between windows.
  Tokens tokens;
  size_t prompt = 0;
  uint64_t most = 0;
  bool hasSpoken = false, wasCut = false;
};

} // namespace

Result<std::unique_ptr<Job>> beginTranscript(Model &model, Audio audio,
                                             const GenerateOptions &options) {
  if (!model.has("features"))
    return makeError("this model takes text, and cannot transcribe sound");
  if (!options.jsonSchema.empty())
    return makeError("a transcript cannot be held to a JSON schema");
  MODEL_TRY(audio.check());
  Speech speech;
  MODEL_TRY(speech.read(model));
  auto job = std::make_unique<Transcription>(model, speech, std::move(audio));
  MODEL_TRY(job->open(options));
  return std::move(job);
}

} // namespace model_mlir::generation
