// Gives any part of a sound as one channel at another rate.

#ifndef MODEL_MLIR_GENERATION_RESAMPLER_H
#define MODEL_MLIR_GENERATION_RESAMPLER_H

#include "model-mlir/Generation/Audio.h"

#include <vector>

namespace model_mlir::generation {

class Resampler {
public:
  Resampler(Audio audio, int64_t rate);

  int64_t size() const { return (audio.frames() * rate + audio.rate - 1) / audio.rate; }
  /// There is silence after the end.
  Status read(int64_t first, std::span<float> samples);

private:
  Audio audio;
  int64_t rate, phases = 1, taps = 1;
  /// For each place between two of the sound's samples, the weights of those around it.
  std::vector<float> filters = {1};
  std::vector<float> source;
};

} // namespace model_mlir::generation

#endif
