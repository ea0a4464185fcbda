#include "Kernels/Define.h"

#include <cmath>
#include <numbers>

namespace model_mlir::kernels {
namespace {

/// SplitMix64, which gives the same numbers on every platform.
float nextUniform(uint64_t &state, uint64_t seed) {
  uint64_t bits = (state += 0x9E3779B97F4A7C15) ^ (seed * 0xD6E8FEB86659FD93);
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return float((bits ^ bits >> 31) >> 40) * 0x1p-24F;
}

Status random(const Call &call) {
  const auto &attrs = call.attrs<RandomAttrs>();
  auto next = [&] { return nextUniform(call.resources->randomState, attrs.seed); };
  std::generate_n(call.output().as(), call.output().size(), [&] {
    const float first = next();
    if (attrs.distribution == Distribution::Uniform)
      return first;
    return std::sqrt(-2 * std::log(1 - first)) * std::cos(2 * std::numbers::pi_v<float> * next());
  });
  return {};
}

} // namespace

PLAIN_KERNEL(Random, random, random);

} // namespace model_mlir::kernels
