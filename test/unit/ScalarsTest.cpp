#include "model-mlir/Ops/Scalars.h"

#include <gtest/gtest.h>

using namespace model_mlir;

namespace {

template <typename Narrow> void checkRounding(uint16_t infinity) {
  auto fromBits = [](unsigned bits) { return float(std::bit_cast<Narrow>(uint16_t(bits))); };
  for (unsigned bits = 0; bits + 1 < infinity; ++bits) {
    const float value = fromBits(bits), between = value + (fromBits(bits + 1) - value) / 2;
    ASSERT_EQ(Narrow(value).bits, bits);
    ASSERT_EQ(Narrow(-value).bits, bits | 0x8000);
    ASSERT_EQ(Narrow(between).bits, bits + bits % 2) << "ties go to even";
  }
  EXPECT_EQ(Narrow(INFINITY).bits, infinity);
  EXPECT_TRUE(std::isnan(float(Narrow(NAN))));
}

TEST(Scalars, Half) {
  checkRounding<Half>(0x7C00);
  EXPECT_EQ(Half(1.0F).bits, 0x3C00);
  EXPECT_EQ(Half(65520.0F).bits, 0x7C00);
}

TEST(Scalars, BFloat16) { checkRounding<BFloat16>(0x7F80); }

TEST(Scalars, FloatsSaturateAndIntegersWrap) {
  EXPECT_EQ(convert<int8_t>(300.0F), 127);
  EXPECT_EQ(convert<int64_t>(-1e30), INT64_MIN);
  EXPECT_EQ(convert<uint8_t>(NAN), 0);
  EXPECT_EQ(convert<int32_t>(-2.9F), -2);
  EXPECT_EQ(convert<int8_t>(300), 44);
}

} // namespace
