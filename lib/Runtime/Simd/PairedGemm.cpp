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
constexpr int64_t kGroup = 6;
/// A tile's staged rows take turns by this many terms, so that one pointer reaches them all.
constexpr int64_t kChunk = 3 * kLanes, kRun = 8 * kChunk;
/// With fewer rows, reading the panels takes all the time, or widening them does.
static int64_t leastRows(DType type) { return type == DType::F32 ? 8 : 20; }
/// The root mean square that rows and columns are brought near.
constexpr float kTypical = 0x1p-6F;

/// What follows a panel. Weights of f32 have been scaled, and the others are when they are widened.
struct Columns {
  float excess[kPanel], factor[kPanel], inverse[kPanel], least[kPanel];
};
/// These follow a staged tile's sums, and its terms come next.
struct alignas(64) Row {
  float excess, inverse, least;
};
constexpr int64_t kHeader = kPanel + sizeof(Row) / sizeof(float);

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

template <typename Weight>
static HWY_INLINE void loadScaled(const Weight *row, const Vec (&factors)[kVectors],
                                  Vec (&b)[kVectors]) {
  loadRow(row, b);
  for (int v = 0; v < kVectors; ++v)
    b[v] = hn::Mul(b[v], factors[v]);
}

template <typename Weight>
static void scaleRows(const void *rows, int64_t count, const Columns &columns, float *to) {
  Vec factors[kVectors], b[kVectors];
  loadRow(columns.factor, factors);
  for (int64_t k = 0; k < count; ++k) {
    loadScaled(static_cast<const Weight *>(rows) + k * kPanel, factors, b);
    storeRow(b, to + k * kPanel);
  }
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
    columns.factor[i] = balance.factor;
    columns.inverse[i] = balance.inverse;
    columns.least[i] = balance.least;
  }
  loadRow(columns.factor, factors);
  for (int64_t k = 0; k < depth / kGroup * kGroup; k += 3) {
    loadScaled(panel + k * kPanel, factors, b);
    loadScaled(panel + (k + 1) * kPanel, factors, c);
    for (int v = 0; v < kVectors; ++v)
      excess[v] = k % 2 ? hn::NegMulAdd(b[v], c[v], excess[v]) : mulAdd(b[v], c[v], excess[v]);
  }
  storeRow(excess, columns.excess);
  if constexpr (std::is_same_v<Weight, float>)
    scaleRows<float>(panel, depth, columns, panel);
}

static void pack(const Matrix &matrix, int64_t depth, int64_t first, int64_t count, void *panel) {
  simd::pack(matrix, depth, first, count, panel);
  if (matrix.type == DType::F32)
    balancePanel(static_cast<float *>(panel), depth);
  else if (matrix.type == DType::BF16)
    balancePanel(static_cast<hwy::bfloat16_t *>(panel), depth);
  else
    balancePanel(static_cast<hwy::float16_t *>(panel), depth);
}

static int64_t panelBytes(DType type, int64_t depth) {
  return depth * kPanel * int64_t(byteWidth(type)) + int64_t(sizeof(Columns));
}

static int64_t stagedFloats(int64_t depth) { return kHeader + roundUp(depth, kChunk); }

/// The chunks of `x` are `from` apart, and those of `staged` are `to` apart.
static HWY_INLINE Row stageRow(const float *x, int64_t from, int64_t depth, float *staged,
                               int64_t to) {
  static constexpr auto kSigns = [] {
    std::array<float, kChunk> signs = {};
    for (size_t i = 0; i < signs.size(); i += 3)
      signs[i] = i % 2 ? -1 : 1;
    return signs;
  }();
  const int64_t whole = depth / kChunk, rest = depth % kChunk;
  auto upTo = [](int64_t end, int part) {
    return Partial{size_t(std::clamp<int64_t>(end - part * kLanes, 0, kLanes))};
  };
  Vec squares[3], products[3], last[3];
  for (int part = 0; part < 3; ++part) {
    const float *at = x + whole * from + part * kLanes;
    last[part] = upTo(rest, part).load(at);
    squares[part] = hn::Mul(last[part], last[part]);
    products[part] = hn::Mul(last[part], upTo(rest / kGroup * kGroup - 1, part).load(at + 1));
  }
  for (int64_t chunk = 0; chunk < whole; ++chunk) {
    for (int part = 0; part < 3; ++part) {
      const float *at = x + chunk * from + part * kLanes;
      const Vec value = Whole::load(at);
      squares[part] = mulAdd(value, value, squares[part]);
      products[part] = mulAdd(value, upTo(kChunk - 1, part).load(at + 1), products[part]);
    }
  }
  Vec excess = splat(0);
  for (int part = 0; part < 3; ++part)
    excess = mulAdd(products[part], Whole::load(&kSigns[part * kLanes]), excess);
  const Balance balance(
      hn::ReduceSum(kTag, hn::Add(squares[0], hn::Add(squares[1], squares[2]))), depth, 1.0F / 16,
      [&] {
        bool isZero = true;
        for (int64_t k = 0; k < depth; k += kLanes)
          isZero &= hn::AllTrue(
              kTag, hn::Eq(upTo(depth - k, 0).load(x + k / kChunk * from + k % kChunk), splat(0)));
        return isZero;
      });
  const Vec factor = splat(balance.factor);
  for (int64_t chunk = 0; chunk < whole; ++chunk)
    for (int part = 0; part < 3; ++part)
      Whole::store(hn::Mul(Whole::load(x + chunk * from + part * kLanes), factor),
                   staged + chunk * to + part * kLanes);
  for (int part = 0; part < 3 && rest; ++part)
    Whole::store(hn::Mul(last[part], factor), staged + whole * to + part * kLanes);
  return {hn::ReduceSum(kTag, excess) * balance.factor * balance.factor, balance.inverse,
          balance.least};
}

static void stage(const Gemm &p) {
  if (p.rows < leastRows(p.panelType))
    return;
  const int64_t depth = p.terms();
  forStagedTiles(p, [&](int64_t first, int64_t rows, float *tile) HWY_ATTR {
    for (int64_t row = 0; row < rows; ++row) {
      float *staged = tile + rows * kHeader + row * kChunk;
      const float *terms = staged;
      forTaps(p, first + row, [&](const float *x, int64_t at, int64_t count) HWY_ATTR {
        terms = count == depth ? x : staged;
        for (int64_t piece = 0; count > 0 && terms == staged;
             x += piece, at += piece, count -= piece) {
          piece = std::min(count, kChunk - at % kChunk);
          float *to = staged + at / kChunk * rows * kChunk + at % kChunk;
          forVectors(piece, [&](int64_t i, auto lanes)
                                HWY_ATTR { lanes.store(lanes.load(x + i), to + i); });
        }
      });
      reinterpret_cast<Row *>(tile + rows * kPanel)[row] =
          stageRow(terms, terms == staged ? rows * kChunk : kChunk, depth, staged, rows * kChunk);
    }
  });
}

static const Columns &columnsOf(const Gemm &p, const void *panel) {
  return reinterpret_cast<const Columns *>(static_cast<const char *>(panel) +
                                           panelBytes(p.panelType, p.terms()))[-1];
}

/// For a problem of one panel.
static void multiplyAsUsual(Gemm p) {
  if (p.panelType == DType::F32)
    p.columnScales = columnsOf(p, p.panels).inverse;
  simd::gemm(p);
}

static HWY_NOINLINE void computeAgain(const Tile &tile, int64_t rows) {
  Gemm part = tile.problem.block(tile.row, rows, tile.column, tile.width);
  part.epilogue = {part.epilogue.bias, part.epilogue.residual, Activation::None, tile.clamp.min,
                   tile.clamp.max};
  part.prefetches = false;
  multiplyAsUsual(part);
}

// The inner loop has no register to spare, and compilers spill in it unless it is spelled out.

static HWY_INLINE Vec broadcast(const float &term) {
  Vec all;
  asm volatile("vbroadcastss %1, %0" : "=v"(all.raw) : "m"(term));
  return all;
}

template <int Vectors> static HWY_INLINE void loadTerms(const float *row, Vec (&b)[Vectors]) {
  for (int v = 0; v < Vectors; ++v)
    asm volatile("vmovups %1, %0"
                 : "=v"(b[v].raw)
                 : "m"(reinterpret_cast<const __m512_u *>(row)[v]));
}

static HWY_INLINE void addSingle(Vec &sum, Vec a, Vec b) {
  asm volatile("vfmadd231ps %1, %2, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
}

/// Adds (a0 + b1)(b0 + a1), or the same with differences.
template <bool Opposite> static HWY_INLINE void addPair(Vec &sum, Vec a0, Vec a1, Vec b0, Vec b1) {
  auto factor = [](Vec x, Vec y) HWY_ATTR {
    Vec result;
    if constexpr (Opposite)
      asm volatile("vsubps %2, %1, %0" : "=v"(result.raw) : "v"(x.raw), "v"(y.raw));
    else
      asm volatile("vaddps %2, %1, %0" : "=v"(result.raw) : "v"(x.raw), "v"(y.raw));
    return result;
  };
  addSingle(sum, factor(a0, b1), factor(b0, a1));
}

template <int Rows, int Vectors>
static HWY_INLINE bool areTrusted(const Vec (&sums)[Rows][Vectors], const Row *rows,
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
    trusted &= hn::CountTrue(kTag, hn::Gt(byRow, splat(rows[r].least))) >= kLanes / 2;
  }
  for (int v = 0; v < Vectors; ++v)
    trusted &= hn::AllTrue(kTag, hn::Gt(byColumn[v], Whole::load(columns.least + v * kLanes)));
  return trusted;
}

template <int Rows, int Vectors> static void runPass(const Pass &pass) {
  const Tile &tile = pass.tile;
  if (pass.isLast())
    prefetchResult<Rows, Vectors>(tile);
  const auto *panel = static_cast<const float *>(pass.terms);
  const float *a = pass.staged + Rows * (kHeader + pass.first);
  Vec sums[Rows][Vectors];
  for (int r = 0; r < Rows; ++r) {
    for (Vec &sum : sums[r])
      sum = splat(0);
  }
  auto load = [&](Vec(&b)[Vectors])
                  HWY_ATTR { loadTerms(std::exchange(panel, panel + kPanel), b); };
  auto single = [&](int64_t k) HWY_ATTR {
    Vec b[Vectors];
    load(b);
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      const Vec term = broadcast(a[r * kChunk + k]);
      for (int v = 0; v < Vectors; ++v)
        addSingle(sums[r][v], term, b[v]);
    }
  };
  auto pair = [&]<bool Opposite>(int64_t k) HWY_ATTR {
    Vec b0[Vectors], b1[Vectors];
    load(b0);
    load(b1);
    HWY_UNROLL(8)
    for (int r = 0; r < Rows; ++r) {
      const Vec a0 = broadcast(a[r * kChunk + k]), a1 = broadcast(a[r * kChunk + k + 1]);
      for (int v = 0; v < Vectors; ++v)
        addPair<Opposite>(sums[r][v], a0, a1, b0[v], b1[v]);
    }
  };
  const char *prefetch = tile.prefetch;
  const int64_t step = tile.prefetchStep;
  HWY_UNROLL(1)
  for (int64_t groups = pass.count / kGroup, inChunk = kChunk / kGroup; groups > 0; --groups) {
    for (int i = 0; i < kGroup; ++i, prefetch += step)
      __builtin_prefetch(prefetch, 0, 2);
    pair.template operator()<false>(0);
    single(2);
    pair.template operator()<true>(3);
    single(5);
    a += kGroup;
    if (--inChunk == 0) {
      inChunk = kChunk / kGroup;
      a += (Rows - 1) * kChunk;
    }
  }
  HWY_UNROLL(1)
  for (int64_t k = 0; k < pass.count % kGroup; ++k)
    single(k);
  if (!completes(pass, sums))
    return;

  const Columns &columns = columnsOf(tile.problem, tile.panel);
  const auto *rows = reinterpret_cast<const Row *>(pass.staged + Rows * kPanel);
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r) {
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = hn::Sub(
          sums[r][v], hn::Add(splat(rows[r].excess), Whole::load(columns.excess + v * kLanes)));
  }
  if (HWY_UNLIKELY(!areTrusted(sums, rows, columns)))
    return computeAgain(tile, Rows);
  HWY_UNROLL(8)
  for (int r = 0; r < Rows; ++r)
    for (int v = 0; v < Vectors; ++v)
      sums[r][v] = hn::Mul(
          sums[r][v], hn::Mul(splat(rows[r].inverse), Whole::load(columns.inverse + v * kLanes)));
  storeTile(tile, sums);
}

/// `nextRows` gives three rows or more.
template <int Vectors>
constexpr PassKernel kPasses[] = {nullptr, nullptr, runPass<3, Vectors>, runPass<4, Vectors>,
                                  runPass<5, Vectors>};

static void run(const Gemm &p) {
  if (p.rows < leastRows(p.panelType)) {
    for (int64_t column = 0; column < p.columns; column += kPanel)
      multiplyAsUsual(p.block(0, p.rows, column, kPanel));
    return;
  }
  static constexpr const PassKernel *kByVectors[] = {kPasses<1>, kPasses<2>, kPasses<3>,
                                                     kPasses<4>};
  runPasses(p, kPanel * int64_t(byteWidth(p.panelType)), kRun, [&](Pass &pass) {
    if (p.panelType != DType::F32) {
      float *wide = p.staged + p.rows * stagedFloats(pass.depth);
      (p.panelType == DType::BF16 ? scaleRows<hwy::bfloat16_t>
                                  : scaleRows<hwy::float16_t>)(pass.terms, pass.count,
                                                               columnsOf(p, pass.tile.panel), wide);
      pass.terms = wide;
    }
    return kByVectors[(pass.tile.width - 1) / kLanes];
  });
}

constexpr Multiplier kMultiplier = {'P',          kTileRows, panelBytes, pack,
                                    stagedFloats, stage,     run,        kRun * 3 / 2 * kPanel};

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
