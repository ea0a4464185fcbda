#include "RoundWeights.h"
#include "model-mlir/Ops/Scalars.h"
#include "model-mlir/Ops/StoredIntegers.h"

#include <cstring>

namespace model_mlir {

/// Keeps a scale and its inverse normal numbers.
constexpr float kLeastScale = 0x1p-100F;

/// To the nearest integer, with ties to even, in a way that vectorises on any CPU.
static float roundWithin(float value, float low, float high) {
  constexpr float kRounder = 0x1.8p23F;
  value = value < low ? low : value;
  value = value > high ? high : value;
  return value + kRounder - kRounder;
}

static float extremeOf(std::span<const float> values) {
  float extreme = 0;
  for (float value : values)
    extreme = std::abs(value) > std::abs(extreme) ? value : extreme;
  return extreme;
}

/// With sixteen levels it pays to search: a scale that clips the greatest weight, or that lands the
/// levels on more of the others, often has less error than the one that just spans them.
static BFloat16 searchScale(std::span<const float> group, const float *importance, bool positive) {
  // The level that the greatest magnitude is put at. The negative side has one level more.
  constexpr float kLevels[] = {-8,    -8.2F, -8.4F, -8.6F, -8.9F, -9.3F, -7.8F, -7.6F,
                               -7.4F, -7.2F, -7,    -6.7F, 6.8F,  7,     7.3F,  7.6F};
  constexpr size_t kCount = std::size(kLevels);
  const float extreme = extremeOf(group);
  float scales[kCount], inverses[kCount], errors[kCount] = {};
  for (size_t i = 0; i < kCount; ++i) {
    // A positive scale leaves a positive extreme on the side with fewer levels.
    float scale = extreme / (kLevels[i] + float(positive && extreme > 0 && kLevels[i] < 0));
    scale = std::abs(scale) < kLeastScale ? kLeastScale : positive ? std::abs(scale) : scale;
    scales[i] = float(BFloat16(scale));
    inverses[i] = 1 / scales[i];
  }
  // Errors are taken relative to the extreme, so that their squares stay in range.
  const float unit = 1 / std::max(std::abs(extreme), kLeastScale);
  for (size_t k = 0; k < group.size(); ++k) {
    // A model suffers more from errors in its larger weights than their squares say.
    const float value = group[k], size = value * unit,
                factor = (importance ? importance[k] : 1) * std::sqrt(0.2F + size * size);
    for (size_t i = 0; i < kCount; ++i) {
      const float miss = (value - roundWithin(value * inverses[i], -8, 7) * scales[i]) * unit;
      errors[i] += factor * miss * miss;
    }
  }
  return BFloat16(scales[std::min_element(errors, errors + kCount) - errors]);
}

namespace {
struct Grid {
  int64_t bits;
  float scale;
};
} // namespace

/// The coarsest grid that a group lies on, with its extreme on the side that has one level more.
static std::optional<Grid> gridOf(std::span<const float> group) {
  const float extreme = extremeOf(group);
  if (extreme == 0)
    return Grid{4, kLeastScale};
  for (int level = 1; level <= 128; ++level) {
    const float scale = float(BFloat16(extreme / float(-level)));
    if (scale * float(-level) != extreme || std::abs(scale) < kLeastScale)
      continue;
    auto isOnGrid = [&](float value) {
      return roundWithin(value / scale, -128, 127) * scale == value;
    };
    if (!std::ranges::all_of(group, isOnGrid))
      continue;
    const int half = level + (std::ranges::find(group, -extreme) != group.end());
    return Grid{half <= 8 ? 4 : half <= 16 ? 5 : half <= 32 ? 6 : 8, scale};
  }
  return {};
}

int64_t exactBits(std::span<const float> row, int64_t groupSize) {
  int64_t bits = 0;
  for (size_t first = 0; first < row.size(); first += groupSize) {
    const std::optional<Grid> grid =
        gridOf(row.subspan(first, std::min<size_t>(groupSize, row.size() - first)));
    if (!grid)
      return 0;
    bits = std::max(bits, grid->bits);
  }
  return bits;
}

void roundRow(std::span<const float> row, const float *importance, WeightFormat format,
              uint8_t *integers, void *scales, RoundingError &error) {
  const bool isWhole = format.groupSize == 0;
  const size_t size = isWhole ? row.size() : format.groupSize;
  const float high = float((1 << (format.bits - 1)) - 1), low = isWhole ? -high : -high - 1;
  for (size_t first = 0; first < row.size(); first += size) {
    const auto group = row.subspan(first, std::min(size, row.size() - first));
    const std::optional<Grid> grid = format.isExact ? gridOf(group) : std::nullopt;
    float scale = 0;
    if (isWhole)
      scale = *static_cast<float *>(scales) =
          std::max(std::abs(extremeOf(group)) / 127, kLeastScale);
    else
      scale = float(static_cast<BFloat16 *>(scales)[first / size] =
                        grid ? BFloat16(grid->scale)
                             : searchScale(group, importance ? importance + first : nullptr,
                                           format.positiveScales));
    const float inverse = 1 / scale;
    float misses = 0, squares = 0;
    for (size_t k = first; k < first + group.size(); ++k) {
      const float exact = row[k] * inverse, integer = roundWithin(exact, low, high);
      storeInteger(integers, int64_t(k), format.bits, int(integer));
      misses += integer * scale == row[k] ? 0 : (exact - integer) * (exact - integer);
      squares += exact * exact;
    }
    error.squaredError += double(scale) * scale * misses;
    error.squaredWeights += double(scale) * scale * squares;
  }
}

template <typename T>
static void readAs(const Tensor &matrix, bool transposed, int64_t first, int64_t count,
                   float *rows) {
  const int64_t columns = matrix.shape[1];
  auto at = [&](int64_t index) {
    T element;
    std::memcpy(&element, matrix.as<std::byte>() + index * sizeof(T), sizeof(T));
    return float(element);
  };
  if (!transposed)
    for (int64_t i = 0; i < count * columns; ++i)
      rows[i] = at(first * columns + i);
  for (int64_t k = 0; transposed && k < matrix.shape[0]; ++k)
    for (int64_t row = 0; row < count; ++row)
      rows[row * matrix.shape[0] + k] = at(k * columns + first + row);
}

void readRows(const Tensor &matrix, bool transposed, int64_t first, int64_t count, float *rows) {
  const auto read = matrix.type == DType::F32   ? readAs<float>
                    : matrix.type == DType::F16 ? readAs<Half>
                                                : readAs<BFloat16>;
  read(matrix, transposed, first, count, rows);
}

} // namespace model_mlir
