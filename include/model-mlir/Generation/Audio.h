// Sound to transcribe, at any rate and with any number of channels.

#ifndef MODEL_MLIR_GENERATION_AUDIO_H
#define MODEL_MLIR_GENERATION_AUDIO_H

#include "model-mlir/Support/Files.h"

namespace model_mlir {

/// Samples as they are stored, with the channels of each frame side by side.
struct Audio {
  enum class Encoding : uint8_t { Integer, Float, ALaw, MuLaw };

  /// Maps a WAV file, so its length takes no memory. Errors name it.
  static Result<Audio> load(const std::string &path);
  /// These two borrow their argument, unless `owner` is then set.
  static Result<Audio> fromWav(Bytes file);
  static Audio fromSamples(std::span<const float> samples, uint32_t rate, uint32_t channels = 1) {
    return {std::as_bytes(samples), Encoding::Float, sizeof(float), channels, rate};
  }

  Status check() const;
  int64_t frames() const { return int64_t(data.size() / width / channels); }
  /// The mean of a frame's channels, from -1 to 1.
  float at(int64_t frame) const;

  Bytes data;
  Encoding encoding = Encoding::Integer;
  /// The bytes of one sample.
  uint32_t width = 2;
  uint32_t channels = 1, rate = 16000;
  std::shared_ptr<const void> owner = nullptr;
  /// If `data` lies in a mapping, which `owner` then holds.
  const MappedFile *file = nullptr;
};

} // namespace model_mlir

#endif
