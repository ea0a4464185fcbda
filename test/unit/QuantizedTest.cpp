// The quantized inner loops against their formulas, on every target that this CPU can run.

#include "Kernels/QuantizedWeight.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <random>

using namespace model_mlir;
using kernels::QuantizedWeight;

namespace {

class Quantized : public testing::TestWithParam<int64_t> {
protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::vector<float> floats(int64_t count, float low = -1, float high = 1) {
    std::vector<float> values(count);
    std::ranges::generate(values,
                          [&] { return std::uniform_real_distribution(low, high)(generator); });
    return values;
  }
  /// Half are extremes, whose products would saturate 16 bits.
  std::vector<uint8_t> bytes(int64_t count) {
    constexpr uint8_t kExtremes[] = {0, 127, 128, 255};
    std::vector<uint8_t> values(count);
    std::ranges::generate(values, [&] {
      return generator() % 2 ? uint8_t(generator()) : kExtremes[generator() % 4];
    });
    return values;
  }

  struct Case {
    int64_t rows, columns, features, bits, weightGroup, inputGroup;
    bool hasZeros;
  };

  void checkProduct(const Case &c) {
    using enum simd::ByteProducts;
    for (simd::ByteProducts products : {Widened, Pairs, Dots, ArmDots, ArmMatrices}) {
      SCOPED_TRACE(testing::Message() << c.bits << " bits, products " << int(products));
      if (simd::canMultiplyWith(products))
        checkProduct(c, products);
    }
  }

  void checkProduct(const Case &c, simd::ByteProducts products) {
    const int64_t groups = c.weightGroup ? divideUp(c.features, c.weightGroup) : 1,
                  rowBytes = divideUp(c.features * c.bits, 8), width = simd::panelWidth();
    std::vector<uint8_t> integers = bytes(c.columns * rowBytes), zeros = bytes(c.columns * groups);
    // Much of a real weight is so small that its products add up within 16 bits.
    const bool isNarrow = !c.inputGroup && c.bits == 8 && c.rows % 3;
    for (int64_t i = 0; i < c.columns * rowBytes && isNarrow; ++i) {
      const int reach = i % rowBytes / 4 % 5 ? 32 : 64;
      integers[i] = uint8_t(int8_t(integers[i]) * (reach + (generator() % 300 == 0)) / 127);
    }
    // The greatest sums come from rows and columns that are all extremes.
    std::fill_n(integers.begin(), isNarrow ? 0 : rowBytes, c.bits == 8 ? 128 : 255);
    std::vector<BFloat16> narrow;
    std::vector<float> wide;
    for (float scale : floats(c.columns * groups))
      wide.push_back(float(narrow.emplace_back(scale)));
    const Tensor stored{DType::U8, {c.columns, rowBytes}, integers.data()},
        scales = c.rows % 2 ? Tensor{DType::BF16, {c.columns, groups}, narrow.data()}
                            : Tensor{DType::F32, {c.columns, groups}, wide.data()};
    const QuantizedWeight weight(stored, scales,
                                 c.hasZeros ? reinterpret_cast<int8_t *>(zeros.data()) : nullptr,
                                 c.features, c.bits, c.weightGroup);
    simd::PanelLayout layout =
        c.inputGroup ? weight.groupedLayout(c.inputGroup) : weight.wholeLayout();
    layout.products = products;
    const bool isSigned = layout.inputType() == DType::I8;
    std::vector<std::byte> panels(divideUp(c.columns, width) * layout.bytes());
    for (int64_t first = 0; first < c.columns; first += width)
      weight.pack(layout, first, std::min(width, c.columns - first),
                  &panels[first / width * layout.bytes()]);

    const int64_t stride = roundUp(layout.runs * layout.depth, 8);
    std::vector<uint8_t> a = bytes(c.rows * stride);
    std::vector<simd::Rounding> roundings(c.rows * layout.runs);
    std::vector<float> x = floats(c.rows * c.features), y(c.rows * c.columns + 1, 7);
    std::fill_n(x.begin(), c.features, -1);
    std::fill_n(a.begin(), c.features, isSigned ? 128 : 255);
    for (int64_t row = 0; row < c.rows; ++row) {
      float *real = &x[row * c.features];
      auto *rounded = reinterpret_cast<int8_t *>(&a[row * stride]);
      if (c.inputGroup)
        simd::roundGroups(real, c.features, c.inputGroup, rounded, &roundings[row * layout.runs]);
      else
        roundings[row] = {0.01F * float(row + 1), int32_t(generator() % 256) - 128 * isSigned};
      for (int64_t k = 0; k < c.features; ++k) {
        const auto [scale, offset] = roundings[row * layout.runs + k / layout.depth];
        if (c.inputGroup) {
          ASSERT_NEAR(rounded[k] * scale, real[k], scale * 0.5001);
        }
        real[k] =
            float((isSigned ? rounded[k] : a[row * stride + k]) - (c.inputGroup ? 0 : offset)) *
            scale;
      }
    }
    simd::integerGemm({c.rows,
                       c.columns,
                       a.data(),
                       stride,
                       roundings.data(),
                       layout.runs,
                       layout,
                       panels.data(),
                       {y.data(), {}, c.columns}});
    ASSERT_EQ(y.back(), 7);

    std::vector<float> expanded(c.features * width), first(width);
    if (c.inputGroup) {
      simd::expandPanel(layout, panels.data(), expanded.data());
      simd::multiplyByPanel(x.data(), layout, panels.data(), first.data());
    }
    for (int64_t i = 0; i < c.rows * c.columns; ++i) {
      const int64_t column = i % c.columns;
      const bool inFirstPanel = c.inputGroup && i < std::min(c.columns, width);
      double sum = 0, size = 0;
      for (int64_t k = 0; k < c.features; ++k) {
        const int64_t group = column * groups + (c.weightGroup ? k / c.weightGroup : 0);
        int stored = 0;
        for (int64_t bit = k * c.bits; bit < (k + 1) * c.bits; ++bit)
          stored |= (integers[column * rowBytes + bit / 8] >> bit % 8 & 1) << (bit - k * c.bits);
        const float real = float((c.bits == 8 ? int8_t(stored) : stored - (1 << c.bits) / 2) -
                                 (c.hasZeros ? int8_t(zeros[group]) : 0)) *
                           wide[group];
        ASSERT_TRUE(!inFirstPanel || expanded[k * width + column] == real);
        sum += double(real) * x[i / c.columns * c.features + k];
        size += std::abs(real * x[i / c.columns * c.features + k]);
      }
      ASSERT_NEAR(y[i], sum, 1e-6 * size) << c.rows << " x " << c.columns << " x " << c.features;
      ASSERT_TRUE(!inFirstPanel || std::abs(first[i] - sum) <= 1e-6 * size);
    }
  }

  std::mt19937 generator{1}; // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

TEST_P(Quantized, Products) {
  for (int64_t rows = 1; rows <= 13; ++rows) {
    for (int64_t bits : {4, 8}) {
      for (bool hasZeros : {false, true}) {
        checkProduct({rows, 5 + 11 * rows, 60 + rows, bits, 0, 0, hasZeros});
        checkProduct({rows, 67, 130 + rows, bits, 0, 64, hasZeros});
        checkProduct({rows, 17, 192 - rows, bits, 8 * rows, 8 * rows, hasZeros});
      }
    }
  }
}

TEST_P(Quantized, ProductsOfFiveAndSixBits) {
  for (int64_t rows = 1; rows <= 13; ++rows)
    for (int64_t bits : {5, 6})
      checkProduct({rows, 5 + 5 * rows, 140 - rows, bits, 32 + rows % 3 * 32, 32 + rows % 3 * 32,
                    rows % 4 == 0});
}

TEST_P(Quantized, ProductsInSeveralBandsAndParts) {
  for (int64_t bits : {4, 5, 6, 8}) {
    checkProduct({135, 3, 70, bits, 32, 32, false});
    checkProduct({29, 3, 1100, bits, 32, 32, false});
    checkProduct({9, 3, 2100, bits, 2048, 2048, false});
  }
  checkProduct({29, 3, 1100, 8, 0, 32, false});
  checkProduct({271, 3, 70, 8, 0, 0, true});
}

TEST_P(Quantized, Conversions) {
  for (const Uniform type : {Uniform{0.25F, 7, DType::U8}, Uniform{0.5F, -33, DType::I8}}) {
    auto nearest = [&](float value) {
      return uint8_t(int(std::clamp<float>(std::nearbyint(value / type.scale) + type.zeroPoint,
                                           type.lowest(), type.lowest() + 255)));
    };
    auto real = [&](uint8_t byte) {
      return float((type.type == DType::I8 ? int8_t(byte) : byte) - type.zeroPoint) * type.scale;
    };
    std::vector<float> x = floats(70, -90, 90);
    x.insert(x.end(), {0.125F, 0.375F, 0.25F, 0.75F, -0.25F, 1e30F, -INFINITY, 0});
    const auto count = int64_t(x.size());
    std::vector<uint8_t> y(count + 1, 99), residual = bytes(count);
    std::vector<float> back(count), bias = floats(count / 2), sums = x;
    simd::quantize(x.data(), type, y.data(), count);
    simd::dequantize(y.data(), type, back.data(), count);
    for (int64_t i = 0; i < count; ++i) {
      ASSERT_EQ(y[i], nearest(x[i])) << x[i];
      ASSERT_EQ(back[i], real(y[i]));
    }
    simd::deliver(
        sums.data(), 2, count / 2, count / 2,
        {y.data(), type, count / 2, bias.data(), residual.data(), type, Activation::None, -1, 40});
    for (int64_t i = 0; i < count; ++i)
      ASSERT_EQ(y[i], nearest(std::clamp(x[i] + bias[i % (count / 2)] + real(residual[i]), -1.0F,
                                         40.0F)));
    ASSERT_EQ(y.back(), 99);
  }
}

TEST_P(Quantized, Ranges) {
  std::vector<float> x = floats(37, 1, 2);
  EXPECT_EQ(simd::rangeOf(x.data(), 37).low, 0);
  EXPECT_EQ(simd::rangeOf(x.data(), 37).high, *std::ranges::max_element(x));
  for (float odd : {NAN, -INFINITY}) {
    x[20] = odd;
    EXPECT_TRUE(std::isnan(simd::rangeOf(x.data(), 37).spanned().scale));
  }
}

TEST_P(Quantized, TablesAndMaxima) {
  constexpr int64_t kCount = 333;
  const std::vector<uint8_t> table = bytes(256), a = bytes(kCount), b = bytes(kCount);
  const uint8_t *rows[] = {a.data(), b.data()};
  std::vector<uint8_t> mapped(kCount), asUnsigned(kCount), asSigned(kCount);
  simd::lookUp(a.data(), table.data(), mapped.data(), kCount);
  simd::greatestBytes(rows, 2, DType::U8, asUnsigned.data(), kCount);
  simd::greatestBytes(rows, 2, DType::I8, asSigned.data(), kCount);
  for (int64_t i = 0; i < kCount; ++i) {
    ASSERT_EQ(mapped[i], table[a[i]]);
    ASSERT_EQ(asUnsigned[i], std::max(a[i], b[i]));
    ASSERT_EQ(int8_t(asSigned[i]), std::max(int8_t(a[i]), int8_t(b[i])));
  }
}

/// Each target with all the lesser ones, as a real CPU has them: not every file is built for all.
std::vector<int64_t> targets() {
  std::vector<int64_t> list;
  for (int64_t rest = hwy::SupportedTargets(); rest; rest &= rest - 1)
    list.push_back(rest);
  return list;
}

INSTANTIATE_TEST_SUITE_P(Targets, Quantized, testing::ValuesIn(targets()));

} // namespace
