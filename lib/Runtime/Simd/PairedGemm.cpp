// A product with a third fewer multiplications, for cores that add and multiply in separate units.
//
// By Winograd's identity, a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1, and the last two
// terms belong to a row or a column alone. Of three terms, two go as such a pair and one as usual,
// which keeps both kinds of unit busy. Every other pair has the opposite signs, so that what is
// subtracted in the end does not grow faster than the sum.
//
// The identity rounds well only between numbers of like size, so each row and column is first
// scaled by a power of two. A tile whose sums still come out small beside that rounding, or that
// meets a NaN or an infinity, is computed again in the usual way.

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "Simd/PairedGemm.cpp"
#include <hwy/foreach_target.h>

#include "Simd/Staged-inl.h"

HWY_BEFORE_NAMESPACE();
namespace model_mlir::simd::HWY_NAMESPACE {

#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
namespace paired {

constexpr int kTileRows = 5;
/// Two pairs and two single terms.
constexpr int64_t kGroup = 6, kRun = 64 * kGroup;
/// With fewer rows, reading the panels takes all the time.
constexpr int64_t kLeastRows = 8;
/// The root mean square that rows and columns are brought near.
constexpr float kTypical = 0x1p-6F;

/// What follows a panel.
struct Columns {
  float excess[kPanel], inverse[kPanel], least[kPanel];
};
/// What follows a staged row's header. Its terms come next.
struct alignas(64) Row {
  float excess, inverse, least;
};
constexpr int64_t kTermsAt = kRowHeader + sizeof(Row) / sizeof(float);

struct Balance {
  /// A sum is trusted if it is above `share` of that of random terms. `isZero` is seldom asked.
  template <typename IsZero>
  Balance(float squares, int64_t depth, float share, const IsZero &isZero) {
    if (const float mean = squares / float(depth); mean > 0x1p-100F && mean < 0x1p100F) {
      const int32_t exponent = ((std::bit_cast<int32_t>(mean) >> 23) - 126) >> 1;
      factor = std::bit_cast<float>((127 - exponent) << 23) * kTypical;
      inverse = std::bit_cast<float>((127 + exponent) << 23) / kTypical;
      least = share * kTypical * kTypical * std::sqrt(float(depth));
    } else if (isZero()) {
      inverse = 0;
      least = -1;
    }
  }

  float factor = 1, inverse = 1, least = INFINITY;
};

static HWY_INLINE void storeRow(const Vec (&b)[kVectors], float *row) {
  for (int v = 0; v < kVectors; ++v)
    Whole::store(b[v], row + v * kLanes);
}

static HWY_INLINE void storeRow(const Vec (&b)[kVectors], hwy::bfloat16_t *row) {
  const hn::RebindToUnsigned<Tag> words;
  for (int v = 0; v < kVectors; v += 2)
    hn::StoreU(hn::OrAnd(hn::ShiftRight<16>(hn::BitCast(words, b[v])), hn::BitCast(words, b[v + 1]),
                         hn::Set(words, 0xFFFF0000)),
               words, reinterpret_cast<uint32_t *>(row + v * kLanes));
}

template <typename Weight> static void balancePanel(Weight *panel, int64_t depth) {
  Vec squares[kVectors], greatest[kVectors], factors[kVectors], excess[kVectors], b[kVectors],
      c[kVectors];
  for (int v = 0; v < kVectors; ++v)
    squares[v] = greatest[v] = excess[v] = splat(0);
  for (int64_t k = 0; k < depth; ++k) {
    loadRow(panel + k * kPanel, b);
    for (int v = 0; v < kVectors; ++v) {
      squares[v] = mulAdd(b[v], b[v], squares[v]);
      greatest[v] = hn::Or(greatest[v], hn::Abs(b[v]));
    }
  }
  Columns &columns = *reinterpret_cast<Columns *>(panel + depth * kPanel);
  float sums[kPanel], bits[kPanel];
  storeRow(squares, sums);
  storeRow(greatest, bits);
  for (int64_t i = 0; i < kPanel; ++i) {
    const Balance balance(sums[i], depth, 1.0F / 256, [&] { return bits[i] == 0; });
    sums[i] = balance.factor;
    columns.inverse[i] = balance.inverse;
    columns.least[i] = balance.least;
  }
  loadRow(sums, factors);
  for (int64_t k = 0; k < depth; ++k) {
    loadRow(panel + k * kPanel, b);
    for (int v = 0; v < kVectors; ++v)
      b[v] = hn::Mul(b[v], factors[v]);
    storeRow(b, panel + k * kPanel);
    if (k % 3 != 1 || k >= depth / kGroup * kGroup)
      continue;
    loadRow(panel + (k - 1) * kPanel, c);
    for (int v = 0; v < kVectors; ++v)
      excess[v] = k % 2 ? mulAdd(b[v], c[v], excess[v]) : hn::NegMulAdd(b[v], c[v], excess[v]);
  }
  storeRow(excess, columns.excess);
}

static void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panel) {
  simd::pack(matrix, depth, first, count, panel);
  if (matrix.type == DType::F32)
    balancePanel(static_cast<float *>(panel), depth);
  else
    balancePanel(static_cast<hwy::bfloat16_t *>(panel), depth);
}

static int64_t panelBytes(DType type, int64_t depth) {
  return depth * kPanel * int64_t(byteWidth(type)) + int64_t(sizeof(Columns));
}

static int64_t stagedFloats(int64_t depth) { return kTermsAt + roundUp(depth, 16); }

static void stageRow(const float *x, int64_t depth, float *staged) {
  static constexpr auto kSigns = [] {
    std::array<float, 3 * kLanes> signs = {};
    for (size_t i = 0; i < signs.size(); i += 3)
      signs[i] = i % 2 ? -1 : 1;
    return signs;
  }();
  Vec squares[3], products[3];
  for (int part = 0; part < 3; ++part)
    squares[part] = products[part] = splat(0);
  int64_t i = 0;
  for (; i + 3 * kLanes < depth; i += 3 * kLanes) {
    for (int part = 0; part < 3; ++part) {
      const Vec value = Whole::load(x + i + part * kLanes);
      squares[part] = mulAdd(value, value, squares[part]);
      products[part] = mulAdd(value, Whole::load(x + i + part * kLanes + 1), products[part]);
    }
  }
  Vec excess = splat(0);
  for (int part = 0; part < 3; ++part, i += kLanes) {
    auto upTo = [&](int64_t end) {
      return Partial{size_t(std::clamp<int64_t>(end - i, 0, kLanes))};
    };
    const Vec value = upTo(depth).load(x + i),
              next = upTo(depth / kGroup * kGroup - 1).load(x + i + 1);
    squares[part] = mulAdd(value, value, squares[part]);
    excess =
        mulAdd(mulAdd(value, next, products[part]), Whole::load(&kSigns[part * kLanes]), excess);
  }
  const Balance balance(
      hn::ReduceSum(kTag, hn::Add(squares[0], hn::Add(squares[1], squares[2]))), depth, 1.0F / 16,
      [&] { return std::all_of(x, x + depth, [](float term) { return term == 0; }); });
  *reinterpret_cast<Row *>(staged + kRowHeader) = {hn::ReduceSum(kTag, excess) * balance.factor *
                                                       balance.factor,
                                                   balance.inverse, balance.least};
  forVectors(depth, [&](int64_t at, auto lanes) HWY_ATTR {
    Whole::store(hn::Mul(lanes.load(x + at), splat(balance.factor)), staged + kTermsAt + at);
  });
}

static void stage(const Gemm &p) {
  const int64_t depth = p.terms();
  for (int64_t row = 0; row < p.rows && p.rows >= kLeastRows; ++row) {
    float *staged = p.staged + row * stagedFloats(depth);
    const float *terms = staged + kTermsAt;
    forTaps(p, row, [&](const float *x, int64_t at, int64_t count) HWY_ATTR {
      if (count == depth)
        terms = x;
      else
        forVectors(count, [&](int64_t i, auto lanes) HWY_ATTR {
          lanes.store(lanes.load(x + i), staged + kTermsAt + at + i);
        });
    });
    stageRow(terms, depth, staged);
  }
}

static const Columns &columnsOf(const Gemm &p) {
  return reinterpret_cast<const Columns *>(static_cast<const char *>(p.panels) +
                                           panelBytes(p.panelType, p.terms()))[-1];
}

/// For a problem of one panel.
static void multiplyAsUsual(Gemm p) {
  p.columnScales = columnsOf(p).inverse;
  simd::gemm(p);
}

static HWY_NOINLINE void computeAgain(const Tile &tile, int64_t rows) {
  Gemm part = tile.problem.block(tile.row, rows, tile.column, tile.width);
  part.epilogue = {part.epilogue.bias, part.epilogue.residual, Activation::None, tile.clamp.min,
                   tile.clamp.max};
  part.prefetches = false;
  multiplyAsUsual(part);
}

/// Has a value computed here and not earlier or later, since no register is to spare.
static HWY_INLINE Vec now(Vec value) {
  asm volatile("" : "+v"(value.raw));
  return value;
}

template <int Rows, int Vectors>
static HWY_INLINE bool areTrusted(const Vec (&sums)[Rows][Vectors], const Row *const (&rows)[Rows],
                                  const Columns &columns) {
  Vec byColumn[Vectors];
  bool trusted = true;
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r) {
    Vec byRow = splat(0);
    for (int v = 0; v < Vectors; ++v) {
      const Vec size = hn::Abs(sums[r][v]);
      byRow = v ? hn::Max(byRow, size) : size;
      byColumn[v] = r ? hn::Max(byColumn[v], size) : size;
    }
    trusted &= hn::CountTrue(kTag, hn::Gt(byRow, splat(rows[r]->least))) >= kLanes / 2;
  }
  for (int v = 0; v < Vectors; ++v)
    trusted &= hn::AllTrue(kTag, hn::Gt(byColumn[v], Whole::load(columns.least + v * kLanes)));
  return trusted;
}

template <typename Weight, int Rows, int Vectors> static void runPass(const Pass &pass) {
  const Tile &tile = pass.tile;
  if (pass.isLast())
    prefetchResult<Rows, Vectors>(tile);
  const Weight *panel = static_cast<const Weight *>(tile.panel) + pass.first * kPanel;
  const float *a[Rows];
  Vec sums[Rows][Vectors];
  for (int r = 0; r < Rows; ++r) {
    a[r] = pass.staged + r * pass.stride + kTermsAt + pass.first;
    for (Vec &sum : sums[r])
      sum = splat(0);
  }
  auto load = [&](Vec(&b)[Vectors]) HWY_ATTR {
    loadRow(panel, b);
    panel += kPanel;
    for (Vec &part : b)
      part = now(part);
  };
  auto single = [&](int64_t k) HWY_ATTR {
    Vec b[Vectors];
    load(b);
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      const Vec term = now(splat(a[r][k]));
      for (int v = 0; v < Vectors; ++v)
        sums[r][v] = now(mulAdd(term, b[v], sums[r][v]));
    }
  };
  auto pair = [&]<bool Opposite>(int64_t k) HWY_ATTR {
    Vec b0[Vectors], b1[Vectors];
    load(b0);
    load(b1);
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      const Vec a0 = now(splat(a[r][k])), a1 = now(splat(a[r][k + 1]));
      for (int v = 0; v < Vectors; ++v)
        sums[r][v] = now(Opposite ? mulAdd(hn::Sub(a0, b1[v]), hn::Sub(b0[v], a1), sums[r][v])
                                  : mulAdd(hn::Add(a0, b1[v]), hn::Add(b0[v], a1), sums[r][v]));
    }
  };
  const char *prefetch = tile.prefetch;
  const int64_t step = tile.prefetchStep, count = pass.count;
  int64_t k = 0;
  HWY_UNROLL(1)
  for (; k + kGroup <= count; k += kGroup) {
    for (int i = 0; i < kGroup; ++i, prefetch += step)
      __builtin_prefetch(prefetch, 0, 2);
    pair.template operator()<false>(k);
    single(k + 2);
    pair.template operator()<true>(k + 3);
    single(k + 5);
  }
  HWY_UNROLL(1)
  for (; k < count; ++k)
    single(k);
  if (!completes(pass, sums))
    return;

  const Columns &columns = *reinterpret_cast<const Columns *>(panel);
  const Row *rows[Rows];
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r) {
    rows[r] = reinterpret_cast<const Row *>(pass.staged + r * pass.stride + kRowHeader);
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = hn::Sub(
          sums[r][v], hn::Add(splat(rows[r]->excess), Whole::load(columns.excess + v * kLanes)));
  }
  if (HWY_UNLIKELY(!areTrusted(sums, rows, columns)))
    return computeAgain(tile, Rows);
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r)
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = hn::Mul(
          sums[r][v], hn::Mul(splat(rows[r]->inverse), Whole::load(columns.inverse + v * kLanes)));
  storeTile(tile, sums);
}

/// By rows, of which `nextRows` gives three or more.
template <typename Weight, int Vectors>
constexpr PassKernel kPasses[] = {runPass<Weight, 3, Vectors>, runPass<Weight, 4, Vectors>,
                                  runPass<Weight, 5, Vectors>};

static void run(const Gemm &p) {
  if (p.rows < kLeastRows) {
    for (int64_t column = 0; column < p.columns; column += kPanel)
      multiplyAsUsual(p.block(0, p.rows, column, kPanel));
    return;
  }
  static constexpr const PassKernel *kByVectors[] = {kPasses<float, 1>, kPasses<float, 2>,
                                                     kPasses<float, 3>, kPasses<float, 4>};
  runPasses(p, kPanel * int64_t(byteWidth(p.panelType)), kRun, [&](int64_t rows, int64_t vectors) {
    return (p.panelType == DType::F32 ? kByVectors[vectors - 1]
                                      : kPasses<hwy::bfloat16_t, kVectors>)[rows - 3];
  });
}

constexpr Multiplier kMultiplier = {'P', kTileRows, panelBytes, pack, stagedFloats, stage, run};

} // namespace paired

const Multiplier *pairedMultiplier() { return &paired::kMultiplier; }
#else
const Multiplier *pairedMultiplier() { return nullptr; }
#endif

} // namespace model_mlir::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace model_mlir::simd {

HWY_EXPORT(pairedMultiplier);
const Multiplier *pairedMultiplier() { return HWY_DYNAMIC_DISPATCH(pairedMultiplier)(); }

} // namespace model_mlir::simd
#endif
