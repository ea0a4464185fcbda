// What the fuzzers share.

#ifndef MODEL_MLIR_TEST_FUZZ_FUZZER_H
#define MODEL_MLIR_TEST_FUZZ_FUZZER_H

#include "model-mlir/Runtime/Tensor.h"

#include <random>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
}
// NOLINTEND(readability-identifier-naming)

namespace model_mlir::fuzz {

using Random = std::minstd_rand;

/// A number of the kind that faults hide behind: a small one, or one beside a power of two.
inline int64_t edgeNumber(Random &random) {
  constexpr int kPowers[] = {4, 5, 6, 7, 8, 16, 31, 32, 40, 61, 62, 63};
  if (random() % 4)
    return int64_t(random() % 12) - 3;
  return int64_t((uint64_t(1) << kPowers[random() % std::size(kPowers)]) - random() % 2);
}

/// Has the sanitizer check that a tensor's bytes are all there.
inline void touch(const Tensor &tensor) {
  const std::vector<char> copy(tensor.as<char>(), tensor.as<char>() + tensor.bytes());
  [[maybe_unused]] const volatile char last = copy.empty() ? '\0' : copy.back();
}

} // namespace model_mlir::fuzz

#endif // MODEL_MLIR_TEST_FUZZ_FUZZER_H
