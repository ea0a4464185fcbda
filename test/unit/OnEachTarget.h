// Runs a test on every instruction set that this CPU has.

#ifndef MODEL_MLIR_TEST_UNIT_ONEACHTARGET_H
#define MODEL_MLIR_TEST_UNIT_ONEACHTARGET_H

#include <algorithm>
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <random>

class OnEachTarget : public testing::TestWithParam<int64_t> {
protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::vector<float> random(int64_t count, float scale = 1) {
    std::vector<float> values(count);
    std::ranges::generate(values,
                          [&] { return std::uniform_real_distribution(-scale, scale)(generator); });
    return values;
  }

  std::mt19937 generator{1}; // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

/// The targets that the CPU has. Those that were not built fall back to the baseline.
inline std::vector<int64_t> targets() {
  std::vector<int64_t> list;
  for (int64_t rest = hwy::SupportedTargets(); rest; rest &= rest - 1)
    list.push_back(rest & -rest);
  return list;
}

#endif
