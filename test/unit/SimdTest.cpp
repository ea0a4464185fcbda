// Each vectorised routine against its formula in doubles, on every target that this CPU can run.

#include "Simd/Simd.h"
#include "model-mlir/Ops/Scalars.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <random>

using namespace model_mlir;

namespace {

class Simd : public testing::TestWithParam<int64_t> {
protected:
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  std::vector<float> random(int64_t count, float scale = 1) {
    std::vector<float> values(count);
    std::ranges::generate(values,
                          [&] { return std::uniform_real_distribution(-scale, scale)(generator); });
    return values;
  }

  template <typename Stored>
  void checkGemm(DType type, int64_t rows, int64_t columns, int64_t depth) {
    const std::vector<float> a = random(rows * depth), bias = random(columns),
                             residual = random(rows * columns);
    std::vector<Stored> b, panels(depth * roundUp(columns, simd::panelWidth()));
    std::ranges::transform(random(columns * depth), std::back_inserter(b), convert<Stored, float>);
    simd::pack({b.data(), type, 1, depth}, depth, 0, columns, panels.data());
    std::vector<float> c(rows * columns + 1, 7);
    simd::gemm({rows,
                columns,
                depth,
                a.data(),
                depth,
                panels.data(),
                c.data(),
                columns,
                type,
                {bias.data(), residual.data(), Activation::None, -1, 2}});
    for (int64_t i = 0; i < rows * columns; ++i) {
      double sum = bias[i % columns] + residual[i];
      for (int64_t k = 0; k < depth; ++k)
        sum += double(a[i / columns * depth + k]) * convert<double>(b[i % columns * depth + k]);
      ASSERT_NEAR(c[i], std::clamp(sum, -1.0, 2.0), 1e-5)
          << rows << " x " << columns << " x " << depth;
    }
    ASSERT_EQ(c.back(), 7);
  }

  std::mt19937 generator{1}; // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

TEST_P(Simd, Gemm) {
  for (int64_t rows = 1; rows <= 14; ++rows) {
    for (int64_t columns : {1, 15, 16, 67, 130}) {
      checkGemm<float>(DType::F32, rows, columns, rows + 2);
      checkGemm<BFloat16>(DType::BF16, rows, columns, 19);
      checkGemm<Half>(DType::F16, rows, columns, 8);
    }
  }
}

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
    const float total = simd::softmaxTerms(x.data(), nullptr, 0.5F, y.data(), count);
    simd::normalize(x.data(), nullptr, nullptr, z.data(), count, 0.1F, true);
    for (int64_t i = 0; i < count; ++i) {
      ASSERT_NEAR(y[i] / total, std::exp(x[i] * 0.5) / terms, 1e-6);
      ASSERT_NEAR(z[i], (x[i] - mean) / std::sqrt(variance + 0.1), 1e-5);
    }
    const std::vector<float> masked(count, -INFINITY);
    EXPECT_EQ(simd::softmaxTerms(x.data(), masked.data(), 1, y.data(), count), 0);
    simd::softmax(masked.data(), y.data(), count);
    EXPECT_TRUE(std::isnan(y[0]));
  }
}

/// The targets that the CPU has. Those that were not built fall back to the baseline.
std::vector<int64_t> targets() {
  std::vector<int64_t> list;
  for (int64_t rest = hwy::SupportedTargets(); rest; rest &= rest - 1)
    list.push_back(rest & -rest);
  return list;
}

INSTANTIATE_TEST_SUITE_P(Targets, Simd, testing::ValuesIn(targets()));

} // namespace
