// Each vectorised routine against its formula in doubles, on every target that this CPU can run.

#include "Simd/Simd.h"
#include "OnEachTarget.h"
#include "model-mlir/Ops/Scalars.h"

#include <cfloat>
#include <numeric>

using namespace model_mlir;

namespace {

class Simd : public OnEachTarget {};

TEST_P(Simd, Depthwise) {
  constexpr int64_t kRows = 2;
  for (int round = 0; round < 300; ++round) {
    auto pick = [&](int64_t least, int64_t most) {
      return std::uniform_int_distribution(least, most)(generator);
    };
    const int64_t channels = pick(1, 70), taps = pick(1, 7), stride = pick(1, 2),
                  dilation = round % 4 ? 1 : 2, width = pick(13, 30),
                  before = pick(0, taps / 2 + 1),
                  pixels =
                      (before + width + pick(0, taps / 2) - (taps - 1) * dilation - 1) / stride + 1;
    const std::vector<float> input = random(kRows * width * channels),
                             weight = random(kRows * taps * channels), bias = random(channels),
                             residual = random(pixels * channels);
    const float *rows[] = {input.data(), &input[width * channels]},
                *weights[] = {weight.data(), &weight[taps * channels]};
    std::vector<float> y(pixels * channels + 1, 7);
    simd::depthwise({rows,
                     weights,
                     kRows,
                     channels,
                     width,
                     pixels,
                     taps,
                     stride,
                     dilation,
                     before,
                     y.data(),
                     {bias.data(), residual.data(), Activation::None, -1, 2}});
    for (int64_t i = 0; i < pixels * channels; ++i) {
      const int64_t c = i % channels;
      double sum = bias[c] + residual[i];
      for (int64_t row = 0; row < kRows; ++row)
        for (int64_t tap = 0; tap < taps; ++tap)
          if (int64_t x = i / channels * stride + tap * dilation - before; x >= 0 && x < width)
            sum += double(rows[row][x * channels + c]) * weights[row][tap * channels + c];
      ASSERT_NEAR(y[i], std::clamp(sum, -1.0, 2.0), 1e-5) << "round " << round;
    }
    ASSERT_EQ(y.back(), 7);
  }
}

TEST_P(Simd, Activations) {
  const std::pair<Activation, double (*)(double)> formulas[] = {
      {Activation::Gelu, [](double x) { return x / 2 * std::erfc(-x / std::sqrt(2)); }},
      {Activation::GeluTanh,
       [](double x) {
         return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
       }},
      {Activation::HardSwish, [](double x) { return x * std::clamp(x / 6 + 0.5, 0.0, 1.0); }},
      {Activation::Sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {Activation::Silu, [](double x) { return x / (1 + std::exp(-x)); }},
      {Activation::Tanh, [](double x) { return std::tanh(x); }}};
  std::vector<float> x = random(1001, 8), y(1010);
  x.insert(x.end(), {0, 1e-6F, -0.3F, 100, -100, 1e10F, -1e10F, INFINITY, NAN});
  for (auto [activation, formula] : formulas) {
    simd::activate(x.data(), y.data(), int64_t(x.size()), activation);
    for (size_t i = 0; i < x.size() - 2; ++i)
      ASSERT_NEAR(y[i], formula(x[i]), 5e-7 * std::max(std::abs(x[i]), 1.0F))
          << int(activation) << " at " << x[i];
    EXPECT_EQ(y[x.size() - 2], formula(INFINITY));
    EXPECT_TRUE(std::isnan(y.back()));
  }
}

TEST_P(Simd, SoftmaxAndNorms) {
  for (int64_t count : {1, 7, 64, 133}) {
    std::vector<float> x = random(count, 20), y(count), z(count);
    double terms = 0, mean = 0, variance = 0;
    for (float value : x) {
      terms += std::exp(value * 0.5);
      mean += value / double(count);
    }
    for (float value : x)
      variance += (value - mean) * (value - mean) / double(count);
    const float total = simd::softmaxTerms(x.data(), nullptr, 0.5F, y.data(), count).total;
    simd::normalize(x.data(), nullptr, nullptr, z.data(), count, 0.1F, true);
    for (int64_t i = 0; i < count; ++i) {
      ASSERT_NEAR(y[i] / total, std::exp(x[i] * 0.5) / terms, 1e-6);
      ASSERT_NEAR(z[i], (x[i] - mean) / std::sqrt(variance + 0.1), 1e-5);
    }
    const std::vector<float> masked(count, -INFINITY);
    EXPECT_EQ(simd::softmaxTerms(x.data(), masked.data(), 1, y.data(), count).total, 0);
    simd::softmax(masked.data(), y.data(), count);
    EXPECT_TRUE(std::isnan(y[0]));
  }
}

TEST_P(Simd, Functions) {
  using enum Elementwise;
  const std::pair<Elementwise, double (*)(double)> formulas[] = {
      {Abs, [](double x) { return std::abs(x); }},
      {Ceil, [](double x) { return std::ceil(x); }},
      {Cos, [](double x) { return std::cos(x); }},
      {Erf, [](double x) { return std::erf(x); }},
      {Expm1, [](double x) { return std::expm1(x); }},
      {Log1p, [](double x) { return std::log1p(x); }},
      {Sign, [](double x) { return x > 0   ? 1
                                   : x < 0 ? -1
                                           : x; }},
      {Floor, [](double x) { return std::floor(x); }},
      {Log, [](double x) { return std::log(x); }},
      {Neg, [](double x) { return -x; }},
      {Round, [](double x) { return std::nearbyint(x); }},
      {Rsqrt, [](double x) { return 1 / std::sqrt(x); }},
      {Sin, [](double x) { return std::sin(x); }},
      {Sqrt, [](double x) { return std::sqrt(x); }}};
  std::vector<float> x;
  for (float scale : {1e-3F, 2.0F, 100.0F, 8e3F, 6e4F, 1e9F})
    std::ranges::copy(random(512, scale), std::back_inserter(x));
  // Logarithms take the quick way only where a whole vector is positive.
  for (float scale : {2.0F, 1e-30F, 1e30F})
    std::ranges::transform(random(512, scale), std::back_inserter(x),
                           [](float v) { return std::abs(v); });
  for (int quarter = -256; quarter < 256; ++quarter)
    x.push_back(float(quarter * M_PI / 2));
  for (float special : {0.0F, -0.0F, 1.0F, -0.5F, 2.5F, -0.25F, 8388609.0F, FLT_MAX, 1e-40F,
                        INFINITY, -INFINITY, NAN})
    x.insert(x.end(), 17, special);
  std::vector<float> y(x.size());
  for (auto [function, formula] : formulas) {
    simd::apply(function, {{{x.data()}, {x.data()}}}, y.data(), int64_t(x.size()));
    for (size_t i = 0; i < x.size(); ++i) {
      const auto expected = float(formula(x[i]));
      ASSERT_TRUE(std::isnan(expected) ? std::isnan(y[i])
                  : std::isnormal(expected)
                      ? std::abs(y[i] - expected) <= 4e-7F * std::abs(expected)
                      : y[i] == expected && std::signbit(y[i]) == std::signbit(expected))
          << nameOf(function) << " of " << x[i] << " is " << expected << ", not " << y[i];
    }
  }
}

TEST_P(Simd, Softplus) {
  std::vector<float> x = random(999, 30);
  x.insert(x.end(), {0, -80, 1e30F, INFINITY, -INFINITY, NAN});
  std::vector<float> y(x.size());
  simd::apply(Elementwise::Softplus, {{{x.data()}}}, y.data(), int64_t(x.size()));
  for (size_t i = 0; i + 3 < x.size(); ++i) {
    const double expected = std::max(x[i], 0.0F) + std::log1p(std::exp(-std::abs(double(x[i]))));
    // The second term is what half a unit in the last place of x changes.
    ASSERT_NEAR(y[i], expected, expected * (4e-7 + 0x1p-24 * std::max(0.0F, -x[i]))) << x[i];
  }
  EXPECT_EQ(y.end()[-3], INFINITY);
  EXPECT_EQ(y.end()[-2], 0);
  EXPECT_TRUE(std::isnan(y.back()));
}

TEST_P(Simd, RowsWithGaps) {
  constexpr int64_t kRows = 3, kWidth = 21, kFrom = 25, kTo = 23;
  const std::vector<float> x = random(kRows * kFrom), across = random(kWidth), down = {0, 1, NAN};
  std::vector<float> y(kRows * kTo, 7);
  simd::apply(Elementwise::Where, {{{down.data(), 0, 1}, {x.data(), 1, kFrom}, {across.data()}}},
              y.data(), kWidth, kRows, kTo);
  for (int64_t row = 0; row < kRows; ++row)
    for (int64_t i = 0; i < kTo; ++i)
      ASSERT_EQ(y[row * kTo + i], i >= kWidth ? 7 : row ? x[row * kFrom + i] : across[i]);
}

TEST_P(Simd, Interleaves) {
  for (int64_t rows : {2, 3, 4}) {
    for (int64_t columns : {5, 16, 37}) {
      const std::vector<float> x = random(rows * (columns + 1));
      std::vector<float> y(rows * columns + 1, 7);
      simd::transpose(x.data(), columns + 1, y.data(), rows, rows, columns);
      for (int64_t i = 0; i < rows * columns; ++i)
        ASSERT_EQ(y[i], x[i % rows * (columns + 1) + i / rows]);
      EXPECT_EQ(y.back(), 7);
    }
  }
}

TEST_P(Simd, Extremes) {
  for (int64_t count : {2, 17, 133}) {
    std::vector<float> x = random(count);
    for (float &value : x)
      value -= 2;
    EXPECT_EQ(simd::extreme(x.data(), count, true), std::ranges::max(x));
    EXPECT_EQ(simd::extreme(x.data(), count, false), std::ranges::min(x));
    x[count / 3] = NAN;
    EXPECT_TRUE(std::isnan(simd::extreme(x.data(), count, true)));
  }
}

TEST_P(Simd, Halves) {
  std::vector<uint16_t> all(1 << 16), back(all.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<float> wide(all.size());
  simd::widenHalves(all.data(), wide.data(), int64_t(all.size()) - 1);
  for (size_t i = 0; i + 1 < all.size(); ++i) {
    const auto expected = float(std::bit_cast<Half>(all[i]));
    ASSERT_TRUE(std::isnan(expected) ? std::isnan(wide[i]) : wide[i] == expected) << i;
    wide[i] = std::isnan(expected) ? 65520 : expected * (1 + float(i % 5) / 4096);
  }
  simd::narrowToHalves(wide.data(), back.data(), int64_t(all.size()) - 1);
  for (size_t i = 0; i + 1 < all.size(); ++i)
    ASSERT_EQ(back[i], Half(wide[i]).bits) << wide[i];
}

TEST_P(Simd, Transpose) {
  for (int64_t rows : {1, 4, 16, 37}) {
    for (int64_t columns : {3, 8, 22}) {
      const std::vector<float> x = random(rows * (columns + 1));
      std::vector<float> y(columns * (rows + 2), 7);
      simd::transpose(x.data(), columns + 1, y.data(), rows + 2, rows, columns);
      for (int64_t i = 0; i < columns * (rows + 2); ++i)
        ASSERT_EQ(y[i],
                  i % (rows + 2) < rows ? x[i % (rows + 2) * (columns + 1) + i / (rows + 2)] : 7);
    }
  }
}

TEST_P(Simd, FewRows) {
  for (int64_t count = 1; count <= simd::FewVectors::kMost; ++count) {
    const int64_t rows = 9 + count, width = 23 * count;
    std::vector<float> matrix = random(rows * width), dots(count * rows + 1),
                       sums(count * width + 1);
    const std::vector<Half> halves(matrix.begin(), matrix.end());
    std::ranges::transform(halves, matrix.begin(), convert<float, Half>);
    const std::vector<float> x = random(count * width);
    for (const simd::Matrix &m : {simd::Matrix{matrix.data(), DType::F32, width, 1},
                                  simd::Matrix{halves.data(), DType::F16, width, 1}}) {
      simd::dotRows({x.data(), count, width}, m, rows, width, dots.data(), rows);
      simd::weighRows({x.data(), count, width}, m, rows, width, sums.data(), width);
      std::vector<double> exactDots(dots.size()), exactSums(sums.size());
      for (int64_t v = 0; v < count; ++v) {
        for (int64_t i = 0; i < rows * width; ++i) {
          exactDots[v * rows + i / width] += double(x[v * width + i % width]) * matrix[i];
          exactSums[v * width + i % width] += double(x[v * width + i / width]) * matrix[i];
        }
      }
      for (size_t i = 0; i < dots.size(); ++i)
        ASSERT_NEAR(dots[i], exactDots[i], 1e-5);
      for (size_t i = 0; i < sums.size(); ++i)
        ASSERT_NEAR(sums[i], exactSums[i], 1e-5);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Simd, testing::ValuesIn(targets()));

} // namespace
