// Each way to multiply that this CPU has, against sums in doubles.

#include "OnEachTarget.h"
#include "Simd/Simd.h"
#include "model-mlir/Ops/Scalars.h"

#include <functional>

using namespace model_mlir;

namespace {

struct Operands {
  int64_t rows, columns, depth;
  /// A row of `b` for each column.
  std::vector<float> a, b;
  int64_t taps = 1;
};

class Multipliers : public OnEachTarget {
protected:
  Operands make(int64_t rows, int64_t columns, int64_t depth) {
    return {rows, columns, depth, random(rows * depth), random(columns * depth)};
  }

  /// The error may be `share` of the root of the sum of the terms' squares.
  template <typename Stored>
  void check(const simd::Multiplier &multiplier, DType type, const Operands &o, double share,
             bool hasEpilogue) {
    const int64_t panel = simd::panelWidth(), bytes = multiplier.panelBytes(type, o.depth),
                  count = o.rows * o.columns;
    const std::vector<Stored> b(o.b.begin(), o.b.end());
    std::vector<float> panels(divideUp(o.columns, panel) * bytes / 4, NAN),
        room(multiplier.roomFor(o.rows, o.depth), NAN), c(count + 1, 7);
    for (int64_t first = 0; first < o.columns; first += panel)
      multiplier.pack({b.data(), type, 1, o.depth}, o.depth, first,
                      std::min(panel, o.columns - first), &panels[first / panel * bytes / 4]);
    const std::vector<float> bias = random(o.columns), residual = random(count);
    simd::Gemm product{o.rows,        o.columns, o.depth / o.taps, o.a.data(), o.depth,
                       panels.data(), c.data(),  o.columns,        type};
    if (hasEpilogue)
      product.epilogue = {bias.data(), residual.data(), Activation::Tanh, -0.9F, 2};
    // The taps lie backwards in a row.
    std::vector<int64_t> offsets;
    for (int64_t tap = o.taps - 1; tap >= 0; --tap)
      offsets.push_back(tap * product.depth);
    product.tapOffsets = offsets.data();
    product.taps = o.taps;
    product.multiply(multiplier, room.data());
    for (int64_t i = 0; i < count; ++i) {
      double sum = 0, squares = hasEpilogue;
      for (int64_t k = 0; k < o.depth; ++k) {
        const double term =
            double(o.a[i / o.columns * o.depth + offsets[k / product.depth] + k % product.depth]) *
            convert<double>(b[i % o.columns * o.depth + k]);
        sum += term;
        squares += term * term;
      }
      if (hasEpilogue)
        sum = std::max(std::tanh(sum + bias[i % o.columns] + residual[i]), -0.9);
      ASSERT_TRUE(std::isnan(sum)
                      ? std::isnan(c[i])
                      : c[i] == sum || std::abs(c[i] - sum) <= share * std::sqrt(squares))
          << "multiplier " << multiplier.id << ", " << o.rows << " x " << o.columns << " x "
          << o.depth << " at " << i << ": " << c[i] << " for " << sum;
    }
    ASSERT_EQ(c.back(), 7);
  }

  void checkAll(const Operands &o, bool hasEpilogue = false) {
    for (const simd::Multiplier *m : {&simd::kPlainMultiplier, simd::pairedMultiplier(),
                                      simd::bf16Multiplier(), simd::f16Multiplier()}) {
      if (!m)
        continue;
      const bool isPaired = m == simd::pairedMultiplier();
      const double share = m == &simd::kPlainMultiplier ? 2e-6 : isPaired ? 6e-6 : 2e-2;
      check<float>(*m, DType::F32, o, share, hasEpilogue);
      check<BFloat16>(*m, DType::BF16, o, share, hasEpilogue);
      if (hasEpilogue)
        check<Half>(*m, DType::F16, o, share, hasEpilogue);
    }
  }
};

/// The tests of other platforms read this.
TEST_P(Multipliers, SixteenBitsComeFromTheBestInstructions) {
  const simd::Multiplier *best =
      simd::bf16Multiplier() ? simd::bf16Multiplier() : simd::f16Multiplier();
  EXPECT_EQ(&simd::multiplierFor(64, 8, true), best ? best : &simd::kPlainMultiplier);
  EXPECT_EQ(&simd::multiplierFor(64, 8, false), &simd::kPlainMultiplier);
  std::printf("bf16 %d, f16 %d\n", simd::bf16Multiplier() != nullptr,
              simd::f16Multiplier() != nullptr);
}

TEST_P(Multipliers, EveryTile) {
  for (int64_t rows : {1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 14, 23})
    for (int64_t columns : {1, 15, 16, 40, 67, 114})
      checkAll(make(rows, columns, 5 * rows - 2), true);
}

TEST_P(Multipliers, LongSumsAndTaps) {
  for (auto [depth, taps] : {std::pair(768, 1), {1001, 7}, {147, 7}, {192, 3}}) {
    Operands o = make(41, 33, depth);
    o.taps = taps;
    // As after a ReLU, whose products of neighbours all have one sign.
    std::ranges::transform(o.a, o.a.begin(), [](float x) { return std::abs(x); });
    checkAll(o);
  }
}

TEST_P(Multipliers, RowsAndColumnsOfAnySize) {
  Operands o = make(22, 70, 100);
  const float sizes[] = {1, 1e-9F, 0, 3e7F, 1e-3F, 1e-17F, 1e17F};
  for (size_t i = 0; i < o.a.size(); ++i)
    o.a[i] *= sizes[i / 100 % 7];
  for (size_t i = 0; i < o.b.size(); ++i)
    o.b[i] *= sizes[i / 100 % 5];
  checkAll(o);
}

TEST_P(Multipliers, LargeFeaturesWithSmallWeights) {
  // In every row, in one row, and where only some columns ignore them.
  for (int variant = 0; variant < 3; ++variant) {
    Operands o = make(20, 64, 96);
    for (int64_t row = 0; row < (variant == 1 ? 1 : o.rows); ++row)
      o.a[row * o.depth + 3] = 1e4;
    for (int64_t column = 0; column < o.columns; column += variant == 2 ? 7 : 1)
      o.b[column * o.depth + 3] *= 1e-4F;
    checkAll(o);
  }
}

TEST_P(Multipliers, NotFinite) {
  Operands o = make(21, 130, 60);
  o.a[2 * 60 + 7] = NAN;
  o.a[9 * 60 + 1] = INFINITY;
  o.b[70 * 60 + 30] = -INFINITY;
  checkAll(o);
}

INSTANTIATE_TEST_SUITE_P(Targets, Multipliers, testing::ValuesIn(targets()));

} // namespace
