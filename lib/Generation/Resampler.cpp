#include "Resampler.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace model_mlir::generation {

/// The filter is a sinc under Blackman's window, which stops 74 dB.
constexpr double kZeroCrossings = 32, kPassed = 0.96;
constexpr int64_t kMostPhases = 1024, kLanes = 8;

Resampler::Resampler(Audio given, int64_t rate) : audio(std::move(given)), rate(rate) {
  if (audio.rate == rate)
    return;
  using std::numbers::pi;
  const double cutoff = kPassed * std::min(1.0, double(rate) / audio.rate);
  const double reach = kZeroCrossings / cutoff;
  // From a high rate, the samples themselves lie close enough.
  phases = std::min(rate / std::gcd(rate, int64_t(audio.rate)), int64_t(kMostPhases * cutoff) + 1);
  taps = (2 * int64_t(reach) / kLanes + 2) * kLanes;
  filters.resize(phases * taps);
  for (int64_t i = 0; i < phases * taps; ++i) {
    const int64_t phase = i / taps, whole = i % taps - taps / 2;
    const double distance = double(whole) - double(phase) / double(phases);
    const double turn = pi * distance / reach, angle = pi * distance * cutoff;
    const double window = 0.42 + 0.5 * std::cos(turn) + 0.08 * std::cos(2 * turn);
    filters[i] = std::abs(distance) < reach
                     ? float(cutoff * window * (angle == 0 ? 1 : std::sin(angle) / angle))
                     : 0;
  }
}

Status Resampler::read(int64_t first, std::span<float> samples) {
  const int64_t count = std::clamp<int64_t>(size() - first, 0, int64_t(samples.size()));
  std::ranges::fill(samples, 0.0F);
  const int64_t begin = first * audio.rate / rate - taps / 2, frames = audio.frames();
  source.assign(count * audio.rate / rate + taps + 2, 0);
  for (int64_t i = std::max<int64_t>(begin, 0); i < std::min(begin + std::ssize(source), frames);
       ++i) {
    source[i - begin] = audio.at(i);
    if (!(std::abs(source[i - begin]) < 1e10F))
      return makeError("sample ", i, " of the sound is not finite, or far too large");
  }
  if (audio.file) {
    MODEL_TRY(audio.file->checkUnchanged());
    audio.file->release(audio.data);
  }
  if (taps == 1) {
    std::copy_n(source.begin(), count, samples.begin());
    return {};
  }
  for (int64_t i = 0; i < count; ++i) {
    const int64_t place = (first + i) * audio.rate;
    const float *around = &source[place / rate - taps / 2 - begin];
    const float *filter = &filters[place % rate * phases / rate * taps];
    float sums[kLanes] = {};
    for (int64_t tap = 0; tap < taps; tap += kLanes)
      for (int64_t lane = 0; lane < kLanes; ++lane)
        sums[lane] += around[tap + lane] * filter[tap + lane];
    samples[i] = std::accumulate(sums, sums + kLanes, 0.0F);
  }
  return {};
}

} // namespace model_mlir::generation
