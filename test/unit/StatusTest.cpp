#include "model-mlir/Support/Status.h"

#include <gtest/gtest.h>

#include <array>

using namespace model_mlir;

TEST(Status, WritesNumbersOfAnyLength) {
  const std::array<int64_t, 3> sizes{INT64_MIN, 0, INT64_MAX};
  EXPECT_EQ(makeError("axis ", -1, " of ", std::span<const int64_t>(sizes)).message(),
            "axis -1 of [-9223372036854775808, 0, 9223372036854775807]");
}
